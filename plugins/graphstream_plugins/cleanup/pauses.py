"""Finds the pauses in a stream's times: nights between intraday bars, outages, missing weeks."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from graphstream.typing import Array

_MEMORY = 15  # steps that set the usual one
_MICROSECONDS = 1e6  # in a second
_DAY = 86_400.0
_DAILY = 0.8 * _DAY  # the shortest step of daily rows, whose time of day may shift
_HOLIDAYS = 10 * _DAY  # no exchange closes for longer in the ordinary way

# Rows are evenly spaced if two thirds of the steps, and two at least, are within 1% of the usual.
_EVEN_TOLERANCE = 0.01
_EVEN_SHARE = 0.66
_FEWEST_EVEN = 2

# The longest step that is no pause, in usual steps.
_LONGEST_EVEN = 1.5  # one missing row is a pause
_LONGEST_UNEVEN = 50  # trades come in bursts, with long lulls between
_LONGEST_DAILY = 2.5  # one missing week or month is none


class PauseDetector:
    """A pause is a step much longer than the usual one before it.

    Weekends and holidays between daily rows are no pauses.
    """

    def __init__(self) -> None:
        self._recent_steps = np.full(_MEMORY, np.nan)
        self._last_time: Array | None = None

    def find(self, times: pd.Index) -> Array:
        """True on each of the next rows that comes after a pause."""
        dated = isinstance(times, pd.DatetimeIndex)
        steps = self._steps(times)
        history = np.concatenate([self._recent_steps, steps])
        self._recent_steps = history[-_MEMORY:].copy()

        # A bound from the shortest step clears most rows, so that few need a median of their own.
        shortest = np.fmin.reduce(history)
        bound = _HOLIDAYS if dated and shortest >= _DAILY else _LONGEST_EVEN * shortest
        rows = np.flatnonzero(steps > bound)

        pauses = np.zeros(len(times), bool)
        if len(rows):
            windows = sliding_window_view(history, _MEMORY)[rows]
            pauses[rows] = steps[rows] > _longest_ordinary(windows, dated)
        return pauses

    def _steps(self, times: pd.Index) -> Array:
        """The step that leads to each row, in seconds for dates. A stream's first row has none."""
        if isinstance(times, pd.DatetimeIndex):
            if times.unit != "us":
                times = times.as_unit("us")
            numbers = times.asi8
            scale = _MICROSECONDS
        else:
            numbers = times.to_numpy()
            scale = 1.0

        if self._last_time is None:
            steps = np.append(np.nan, np.diff(numbers))
        else:
            steps = np.diff(numbers, prepend=self._last_time)
        self._last_time = numbers[-1:].copy()
        return steps / scale


def _longest_ordinary(windows: Array, dated: bool) -> Array:
    """The longest step that is no pause, after each window of steps."""
    counts = np.isfinite(windows).sum(axis=1)
    middle = np.maximum(counts - 1, 0) // 2
    usual = np.sort(windows, axis=1)[np.arange(len(windows)), middle]  # missing steps sort last

    near_usual = np.abs(windows - usual[:, None]) <= _EVEN_TOLERANCE * usual[:, None]
    even = near_usual.sum(axis=1) >= np.maximum(_EVEN_SHARE * counts, _FEWEST_EVEN)
    longest = np.where(even, _LONGEST_EVEN, _LONGEST_UNEVEN) * usual
    if not dated:
        return longest
    longest_daily = np.maximum(_LONGEST_DAILY * usual, _HOLIDAYS)
    return np.where(usual >= _DAILY, longest_daily, longest)
