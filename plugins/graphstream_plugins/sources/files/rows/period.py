"""Keeps the rows between the options ``start`` and ``end``."""

from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block
from graphstream.errors import GraphstreamError, check_date


class Period:
    """The times that a user asked for. Either end may be None.

    Attributes
    ----------
    seen
        The first and the last time met, for the message that no row lies in the period.
    """

    def __init__(self, start: Any, end: Any):
        self.is_bounded = start is not None or end is not None
        self.seen: tuple[Any, Any] | None = None
        self._start = start
        self._end = end

    def select(self, block: Block | None) -> Block | None:
        """The rows within the period. A quiet second's None passes through."""
        if not (block and self.is_bounded):
            return block
        times = block.times
        dated = isinstance(times, pd.DatetimeIndex)
        if dated:
            check_date("start", self._start)
            check_date("end", self._end)
        first, _ = self.seen or (times[0], None)
        self.seen = (first, times[-1])

        kept = np.ones(len(block), bool)
        try:
            if self._start is not None:
                kept &= times >= _as_time(self._start, times, is_end=False)
            if self._end is not None:
                kept &= times <= _as_time(self._end, times, is_end=True)
        except (ValueError, TypeError):
            example = "2024-01-31" if dated else "100"
            message = f"start and end must be times like those of the table, such as {example}."
            raise GraphstreamError(message) from None
        return block[kept]


def _as_time(given: Any, times: pd.Index, is_end: bool) -> Any:
    """A limit that compares with these times. As an end, a day or a month includes all of it."""
    if not isinstance(times, pd.DatetimeIndex):
        return float(given)
    text = str(given)
    stamp = pd.Timestamp(text)
    if is_end and stamp.tz is None and ":" not in text:
        stamp = pd.Period(text).end_time
    if stamp.tz is None or times.tz is None:
        return stamp.tz_localize(times.tz)
    return stamp
