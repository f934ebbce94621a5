"""Turns the rows of trials into one sample, which does not depend on the order they came in."""

import numpy as np

from graphstream.svarm.features.scaling import observed_mean
from graphstream.typing import Array

MOST_POOLED_ROWS = 500_000  # over half an hour at 256 Hz; sums in single precision still hold
# Taking out the mean of n trials inflates a chi-squared statistic by n / (n − 1).
FEWEST_FOR_EVOKED = 20


def pool(values: Array, gaps: Array) -> tuple[Array, Array]:
    """The same (rows, nodes) trials in an order of their own, and without their evoked response.

    Sorting makes every later stage blind to the order, down to its rounding errors. The order goes
    by the trials' first values, so that units do not change it.

    >>> pool(np.array([[3.0], [4.0], [1.0], [2.0]]), np.array([0, 0, 1, 0], bool))[0].ravel()
    array([1., 2., 3., 4.])
    """
    trials = np.split(values, np.flatnonzero(gaps[1:]) + 1)
    trials.sort(key=lambda trial: (np.nan_to_num(trial[0]).tolist(), trial.tobytes()))
    lengths = [len(trial) for trial in trials]
    pooled = np.concatenate(trials)
    if len(trials) >= FEWEST_FOR_EVOKED and min(lengths) == max(lengths):
        stacked = pooled.reshape(len(trials), lengths[0], -1)
        pooled = without_evoked(stacked).reshape(pooled.shape)
    edges = np.zeros(len(pooled), bool)
    edges[np.cumsum(lengths[:-1], dtype=int)] = True
    return pooled, edges


def without_evoked(trials: Array) -> Array:
    """The (trials, rows, nodes) values, less the course that all trials share. Levels stay.

    An event that reaches two series at different delays would else link them (Ding et al., 2000).
    """
    evoked = observed_mean(trials)
    induced: Array = trials - (evoked - evoked.mean(axis=0))
    return induced
