"""Robust standardisation, for kernels that expect values in standard deviations."""

import numpy as np

from graphstream.typing import Array

_UNIT_QUANTILE = 0.9  # of the distances from the median; a tenth of the values may be wild
_FENCE = 5.0  # times that unit: 8 deviations of a normal series
_ROUNDING = 1e-13  # a series that varies by less, relative to its level, is constant


def fit_scale(values: Array) -> tuple[Array, Array]:
    """The centre and spread of each column: its mean and deviation, with wild values fenced in.

    The spread of a constant column is 0, and an empty one has centre 0 too.

    Examples
    --------
    >>> fit_scale(np.array([[1.0, 5.0], [3.0, 5.0], [np.nan, 5.0]]))
    (array([2., 5.]), array([1., 0.]))
    """
    # One sort serves all the columns, whatever their holes; nanmedian would loop over them.
    series = np.sort(values.T, axis=1)  # NaN goes last
    count = np.count_nonzero(~np.isnan(series), axis=1)
    column = np.arange(len(series))
    last = np.maximum(count - 1, 0)
    median = series[column, last // 2] / 2 + series[column, (last + 1) // 2] / 2
    series -= median[:, None]

    distance = np.sort(np.abs(series), axis=1)
    unit = distance[column, (_UNIT_QUANTILE * last).astype(int)]
    # A series that nearly always stands still takes its unit from the rows on which it moves.
    moves = np.count_nonzero(distance > 0, axis=1)
    unit = np.where(unit > 0, unit, distance[column, last - moves // 2])
    varies = unit > _ROUNDING * np.abs(median)

    with np.errstate(all="ignore"):  # constant and empty columns divide by zero
        fenced = np.clip(series / unit[:, None], -_FENCE, _FENCE)
        np.nan_to_num(fenced, copy=False)
        mean = fenced.sum(1) / count
        mean_square = np.einsum("ij,ij->i", fenced, fenced) / count
        centre = np.nan_to_num(median + unit * mean)
        spread = np.where(varies, unit * np.sqrt(mean_square - mean**2), 0.0)
    return centre, spread


def observed_mean(values: Array) -> Array:
    """The mean of each column over the values that are there, and 0 where none is."""
    count = np.count_nonzero(~np.isnan(values), axis=0)
    return np.nansum(values, axis=0) / np.maximum(count, 1)


def standardize(values: Array, centre: Array, spread: Array) -> Array:
    """Values in standard deviations. Those of a column with no spread are missing."""
    with np.errstate(over="ignore"):
        return (values - centre) / np.where(spread > 0, spread, np.nan)
