"""Robust standardisation, for kernels that expect values in standard deviations."""

import numpy as np

from graphstream.numeric.compiled import compiled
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
    series = np.array(values.T, float, order="C")
    series.sort(axis=1)  # NumPy's sort is vectorised, and puts NaN last
    centre = np.zeros(len(series))
    spread = np.zeros(len(series))
    _fit_sorted(series, centre, spread)
    return centre, spread


@compiled
def _fit_sorted(series: Array, centre: Array, spread: Array) -> None:
    for i in range(len(series)):
        count = series.shape[1]
        while count and np.isnan(series[i, count - 1]):
            count -= 1
        if not count:
            continue
        values = series[i, :count]
        last = count - 1
        median = values[last // 2] / 2 + values[count // 2] / 2
        unit = _distance(values, median, last - int(_UNIT_QUANTILE * last))
        if unit == 0:
            # A series that nearly always stands still takes its unit from the rows that move.
            moves = 0
            for t in range(count):
                moves += values[t] != median
            unit = _distance(values, median, moves // 2)
        centre[i] = median
        if not _ROUNDING * abs(median) < unit < np.inf:
            continue
        total = 0.0
        squares = 0.0
        for t in range(count):
            fenced = min(max((values[t] - median) / unit, -_FENCE), _FENCE)
            total += fenced
            squares += fenced * fenced
        mean = total / count
        centre[i] += unit * mean
        spread[i] = unit * np.sqrt(squares / count - mean**2)


@compiled
def _distance(values: Array, median: float, skipped: int) -> float:
    """The largest distance of sorted values from their median, but for the `skipped` furthest."""
    low = 0
    high = len(values) - 1
    for _ in range(skipped):
        if median - values[low] > values[high] - median:
            low += 1
        else:
            high -= 1
    return max(median - values[low], values[high] - median)


def observed_mean(values: Array) -> Array:
    """The mean of each column over the values that are there, and 0 where none is."""
    count = np.count_nonzero(~np.isnan(values), axis=0)
    return np.nansum(values, axis=0) / np.maximum(count, 1)


def standardize(values: Array, centre: Array, spread: Array) -> Array:
    """(rows, nodes) values in standard deviations. Those of a column with no spread are missing."""
    return _standardize(np.ascontiguousarray(values, float), centre, spread)


@compiled
def _standardize(values: Array, centre: Array, spread: Array) -> Array:
    deviations = np.empty(values.shape)
    for t in range(len(values)):
        for i in range(len(centre)):
            deviations[t, i] = (values[t, i] - centre[i]) / spread[i] if spread[i] > 0 else np.nan
    return deviations
