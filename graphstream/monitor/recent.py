"""A learner's latest rows as it was given them, with their gaps and their times."""

import datetime as dt
import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graphstream.monitor.ring import Ring
from graphstream.state.schema import record
from graphstream.typing import Array

_MOST_ROWS = 4096  # sixteen years of days
_MOST_VALUES = 2**22  # 32 MB: past a thousand series, fewer rows are kept,
_FEWEST_ROWS = 384  # but never fewer than connectedness looks back

SPACING_ROWS = 16
"""The rows whose times tell how far apart a stream's rows are."""


@record("monitor.recent")
@dataclass
class Recent:
    """The latest rows, which are the same however they were cut into blocks.

    Attributes
    ----------
    values
        (rows, nodes) floats, with NaN for missing values and before a node joined.
    stop
        The number of the next row, counted from 0 as the learner does.
    gaps
        The numbers of the rows that no lag may reach back from, perhaps with the next row's.
    times
        By a row's number, its time, or an index of the times from that row on.

    Examples
    --------
    >>> recent = Recent()
    >>> recent.reindex(np.array([-1]))
    >>> recent.append(np.array([[1.0], [2.0]]), first=0)
    >>> recent.mark_gap()
    >>> recent.append(np.array([[3.0]]), first=2)
    >>> recent.values.last(2).tolist(), recent.last_gaps(2).tolist()
    ([[2.0], [3.0]], [False, True])
    """

    values: Ring = field(default_factory=lambda: Ring(np.zeros((0, 0)), _MOST_ROWS))
    stop: int = 0
    gaps: list[int] = field(default_factory=list)
    times: dict[int, Any] = field(default_factory=dict)

    @property
    def start(self) -> int:
        """The number of the oldest row that is held."""
        return self.stop - self.values.held

    def append(self, values: Array, first: int) -> None:
        """Keep consecutive rows, the first of which has this number."""
        self.values.append(values)
        self.stop = first + len(values)
        if first // _FEWEST_ROWS != self.stop // _FEWEST_ROWS:  # often enough to tidy up
            self.gaps = [row for row in self.gaps if row >= self.start]
            self.forget_times(self.start)

    def mark_gap(self) -> None:
        """Say that the next row does not follow the last."""
        if self.stop not in self.gaps[-1:]:
            self.gaps.append(self.stop)

    def reindex(self, origin: Array) -> None:
        """Follow a change of nodes. `origin` has each one's former position, or −1."""
        affordable = _MOST_VALUES // max(len(origin), 1)
        self.values.reindex(origin, min(max(affordable, _FEWEST_ROWS), _MOST_ROWS))

    def last_gaps(self, count: int) -> Array:
        """For each of the last `count` rows, whether a gap comes before it."""
        first = self.stop - count
        flags = np.zeros(count + 1, bool)  # with a place for the next row
        for row in itertools.takewhile(lambda row: row >= first, reversed(self.gaps)):
            flags[row - first] = True
        return flags[:count]

    def time_of(self, row: int) -> Any:
        """A row's time, or its number if it has none."""
        for first, times in reversed(self.times.items()):
            if first <= row < first + _length(times):
                return times[row - first] if isinstance(times, pd.Index) else times
        return row

    def spacing(self) -> float | None:
        """The usual seconds between the earliest rows whose times are dates or seconds."""
        times: list[Any] = []
        for entry in self.times.values():
            if isinstance(entry, pd.Index):
                if entry.dtype.kind not in "iu":
                    times += list(entry[:SPACING_ROWS])
            else:
                times.append(entry)
            if len(times) >= SPACING_ROWS:
                break
        seconds = [_seconds(time) for time in times[:SPACING_ROWS]]
        if len(seconds) < SPACING_ROWS or None in seconds:
            return None
        step = float(np.median(np.diff(np.array(seconds))))
        return step if step > 0 else None

    def forget_times(self, before: int) -> None:
        """Drop the times of the rows before this one."""
        for first in list(itertools.takewhile(lambda first: first < before, self.times)):
            times = self.times[first]
            if first + _length(times) <= before:
                del self.times[first]
            elif before - first >= _FEWEST_ROWS:  # cutting an index is slow, so a little may stay
                del self.times[first]
                self.times = {before: times[before - first :]} | self.times


def _length(times: Any) -> int:
    return len(times) if isinstance(times, pd.Index) else 1


def _seconds(time: Any) -> float | None:
    if isinstance(time, dt.datetime) and time is not pd.NaT:
        return time.timestamp()
    return time if isinstance(time, float) else None
