"""Highs and lows to range-based variances."""

import math

import numpy as np

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup.reporting import report_cells

_PARKINSON = 4 * math.log(2)  # the mean squared range of a Brownian motion of unit variance


def log_range_variance(highs: Block, lows: Array, report: Report) -> Block:
    """The logarithm of each bar's Parkinson variance, ``log(high / low)² / (4 log 2)``.

    Give the result to a `Cleaner` with ``measure="range"``.

    Parameters
    ----------
    highs
        The high of each bar.
    lows
        The lows, in the shape of ``highs.values``.
    report
        Where the bars with a range of zero, or an invalid one, are named. They become missing.

    References
    ----------
    Parkinson (1980). The extreme value method for estimating the variance of the rate of return.

    Examples
    --------
    >>> import pandas as pd
    >>> highs = Block(pd.RangeIndex(2), ("XYZ",), np.array([[102.0], [101.0]]))
    >>> lows = np.array([[100.0], [101.0]])
    >>> log_range_variance(highs, lows, Report()).values.round(2).ravel().tolist()
    [-8.86, nan]
    """
    with np.errstate(all="ignore"):
        log_range = np.log(highs.values / lows)
        values = np.log(log_range**2 / _PARKINSON)
    valid = (lows > 0) & (highs.values > lows) & np.isfinite(values)
    blank = np.isnan(highs.values) & np.isnan(lows)
    step = "Bars whose range from low to high is zero or invalid are missing"
    report_cells(report, step, highs, ~valid & ~blank)
    return Block(highs.times, highs.nodes, np.where(valid, values, np.nan), highs.gaps)
