"""A permutation test of the difference between two groups, for many measures at once."""

import numpy as np

from graphstream.typing import Array

_ENOUGH = 40  # relabellings as extreme as the true one: the p-value is then known to a sixth
_CELLS = 2**21  # statistics computed at once, which bounds the memory
_TIES = 1e-9  # the share by which rounding may set two equal statistics apart


def permutation_p_values(
    measures: Array, first: int, permutations: int, random: np.random.Generator
) -> Array:
    """The two-sided p-value of Welch's t for each column, between its `first` rows and the rest.

    A column stops early once its p-value is clearly large, which keeps it exact (Besag and
    Clifford, 1991). So only the few small p-values cost all the permutations.

    >>> measures = np.array([[1.0, 2, 3, 4, 11, 12, 13, 14]]).T
    >>> permutation_p_values(measures, 4, 9999, np.random.default_rng(0)).round(2) < 0.05
    array([ True])
    """
    measures = measures - measures.mean(0)
    labels = (np.arange(len(measures)) < first).astype(float)
    bars = _squared_t(labels[None], measures)[0] * (1 - _TIES)
    extremes = np.zeros(len(bars), int)
    p_values = np.ones(len(bars))
    undecided = np.arange(len(bars))
    drawn = 0
    while drawn < permutations and len(undecided):
        room = max(_CELLS // max(len(undecided), len(labels)), 1)
        count = min(room, permutations - drawn, 4 * _ENOUGH + drawn)
        shuffled = random.permuted(np.tile(labels, (count, 1)), axis=1)
        as_extreme = _squared_t(shuffled, measures[:, undecided]) >= bars[undecided]
        running = extremes[undecided] + as_extreme.cumsum(0)
        extremes[undecided] = running[-1]
        done = running[-1] >= _ENOUGH
        needed = drawn + 1 + (running[:, done] >= _ENOUGH).argmax(0)
        p_values[undecided[done]] = _ENOUGH / needed
        undecided = undecided[~done]
        drawn += count
    p_values[undecided] = (extremes[undecided] + 1) / (permutations + 1)
    return p_values


def _squared_t(labels: Array, centred: Array) -> Array:
    """Welch's statistic, squared, for each row of labels and each column of centred measures."""
    first = labels[0].sum()
    second = len(centred) - first
    squares = np.square(centred)
    sums = labels @ centred  # those of the second group are their negatives
    first_squares = labels @ squares
    second_squares = squares.sum(0) - first_squares
    variances = (first_squares - sums**2 / first) / (first * (first - 1))
    variances += (second_squares - sums**2 / second) / (second * (second - 1))
    statistics: Array = np.square(sums / first + sums / second) / np.maximum(variances, 1e-150)
    return statistics
