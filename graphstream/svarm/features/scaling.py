"""Robust standardisation, for kernels that expect values in standard deviations."""

import warnings

import numpy as np

from graphstream.typing import Array

_FENCE = 5.0  # times the ninth decile of the distances from the median: 8 deviations of a normal series


def fit_scale(values: Array) -> tuple[Array, Array]:
    """The centre and the spread of each column: its mean and deviation, once wild values are fenced in.

    The spread of a constant column is 0, and an empty one has centre 0 too.
    """
    series = np.sort(values.T, axis=1)  # NaN goes last
    count = np.count_nonzero(series == series, axis=1)
    column = np.arange(len(series))
    last = np.maximum(count - 1, 0)
    median = series[column, last // 2] / 2 + series[column, (last + 1) // 2] / 2
    series -= median[:, None]
    distance = np.sort(np.abs(series), axis=1)
    unit = distance[column, (0.9 * last).astype(int)]
    # A series that nearly always stands still takes its unit from the rows on which it moves.
    moves = np.count_nonzero(distance > 0, axis=1)
    unit = np.where(unit > 0, unit, distance[column, last - moves // 2])
    varies = unit > 1e-13 * np.abs(median)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        fenced = np.nan_to_num(np.clip(series / unit[:, None], -_FENCE, _FENCE), copy=False)
        mean = fenced.sum(1) / count
        spread = np.sqrt(np.einsum("ij,ij->i", fenced, fenced) / count - mean**2)
        return np.nan_to_num(median + unit * mean), np.where(varies, unit * spread, 0.0)


def observed_mean(values: Array) -> Array:
    """The mean of each column over the values that are there, and 0 where none is."""
    return np.nansum(values, axis=0) / np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)


def standardize(values: Array, centre: Array, spread: Array) -> Array:
    """Values in standard deviations. Those of a column with no spread are missing."""
    with np.errstate(over="ignore"):
        return (values - centre) / np.where(spread > 0, spread, np.nan)
