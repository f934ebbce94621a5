"""Finds the pauses in a stream's times: nights between intraday bars, outages, missing weeks."""

import numpy as np
import pandas as pd

from graphstream.typing import Array

_MEMORY = 15  # steps that set the usual one
_DAY = 86_400.0
_HOLIDAYS = 10 * _DAY  # no exchange closes for longer in the ordinary way


class Pauses:
    """A pause is a step much longer than the usual one before it. Weekends and holidays between days are none."""

    def __init__(self) -> None:
        self._recent = np.full(_MEMORY, np.nan)
        self._last = np.zeros(0, np.int64)

    def find(self, times: pd.Index) -> Array:
        """True on each row that comes after a pause."""
        dated = isinstance(times, pd.DatetimeIndex)
        ticks = (times if times.unit == "us" else times.as_unit("us")).asi8 if dated else times.to_numpy()
        steps = np.diff(ticks, prepend=self._last if len(self._last) else ticks[:1]) / (1e6 if dated else 1)
        if not len(self._last):
            steps[0] = np.nan
        history = np.concatenate([self._recent, steps])
        self._recent, self._last = history[-_MEMORY:].copy(), ticks[-1:].copy()
        pauses = np.zeros(len(times), bool)
        shortest = np.fmin.reduce(history)
        rows = np.flatnonzero(steps > (_HOLIDAYS if dated and shortest >= 0.8 * _DAY else 1.5 * shortest))
        if len(rows):
            windows = np.lib.stride_tricks.sliding_window_view(history, _MEMORY)[rows]
            pauses[rows] = steps[rows] > _longest_ordinary(windows, dated)
        return pauses


def _longest_ordinary(windows: Array, dated: bool) -> Array:
    """The longest step that is no pause, after each window of steps."""
    counts = np.isfinite(windows).sum(1)
    usual = np.sort(windows, axis=1)[np.arange(len(windows)), np.maximum(counts - 1, 0) // 2]
    even = (np.abs(windows - usual[:, None]) <= 0.01 * usual[:, None]).sum(1) >= np.maximum(0.66 * counts, 2)
    longest = np.where(even, 1.5, 50) * usual
    return np.where(usual >= 0.8 * _DAY, np.maximum(2.5 * usual, _HOLIDAYS), longest) if dated else longest
