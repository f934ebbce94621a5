"""Numbers the rows of a table whose times do not tell them apart."""

import math

import numpy as np
import pandas as pd
import pyarrow as pa

from graphstream import Block
from graphstream.typing import Array
from graphstream_plugins.sources.files.times.spacing import steps_between

_COARSEST_CLOCK = 1.0  # seconds between two ticks of a recorder's clock
_FEWEST_TIES = 2  # rows that repeat a stamp with other values; one may be a correction
_FALLING_SHARE = 0.05  # of steps, as stamps of arrival jitter
_STUDIED_ROWS = 1024  # two seconds at the usual rates of EEG
_LONGEST_EVEN = 1.5  # usual steps; one missing row is a pause


def has_coarse_clock(block: Block) -> bool:
    """Whether samples come faster than their stamps change, as when packets are stamped."""
    block = block[:_STUDIED_ROWS]
    steps = steps_between(block.times)
    if np.count_nonzero(steps == 0) < _FEWEST_TIES:
        return False
    before = block.values[:-1]
    after = block.values[1:]
    changes = ((after > before) | (after < before)).any(axis=1)
    if np.count_nonzero(changes & (steps == 0)) < _FEWEST_TIES or not (steps > 0).any():
        return False
    ticks_fast = np.median(steps[steps > 0]) <= _COARSEST_CLOCK
    return bool(ticks_fast and np.mean(steps < 0) <= _FALLING_SHARE)


def steps_within_part(times: pd.Index, is_coarse: bool) -> tuple[float, float]:
    """The bounds of a step from row to row that is no gap, going by the first times."""
    if is_coarse:
        return -2 * _COARSEST_CLOCK, 2 * _COARSEST_CLOCK
    steps = steps_between(times[:_STUDIED_ROWS])
    rises = steps[steps > 0]
    usual = float(np.median(rises)) if len(rises) else math.inf
    is_even = np.mean(rises <= _LONGEST_EVEN * usual) > 1 - _FALLING_SHARE if len(rises) else False
    return 0, _LONGEST_EVEN * usual if is_even else math.inf


class Numbering:
    """Counts the rows of one pass, and marks a gap where a part ends or the clock leaps.

    Parameters
    ----------
    first
        The number of the first row.
    steps
        The bounds of a step that is no gap.
    """

    def __init__(self, first: int = 0, steps: tuple[float, float] = (0, math.inf)):
        self.count = first
        self._steps = steps
        self._last_time: pd.Index | None = None
        self._last_parts: dict[int, object] = {}

    def take(
        self, n_rows: int, times: pd.Index | None, parts: list[pa.Array]
    ) -> tuple[pd.RangeIndex, Array | None]:
        """The numbers of the next rows, and their gaps, if there are any."""
        index = pd.RangeIndex(self.count, self.count + n_rows)
        self.count += n_rows
        gaps = np.zeros(n_rows, bool)
        if times is not None:
            gaps |= self._leaps(times)
        for column, cells in enumerate(parts):
            labels = cells.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)
            gaps[0] |= self._last_parts.get(column, labels[0]) != labels[0]
            gaps[1:] |= labels[1:] != labels[:-1]
            self._last_parts[column] = labels[-1]
        return index, gaps if gaps.any() else None

    def _leaps(self, times: pd.Index) -> Array:
        previous = times[:1] if self._last_time is None else self._last_time
        self._last_time = times[-1:]
        steps = steps_between(previous.append(times))
        shortest, longest = self._steps
        return np.asarray((steps < shortest) | (steps > longest))
