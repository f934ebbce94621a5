"""How a feed is doing, in the words of the dashboard."""

import math
import statistics
import time
from collections import deque
from datetime import datetime
from typing import Any, Literal, NamedTuple

import pandas as pd

from graphstream.core.source import Source
from graphstream.errors import GraphstreamError

_STALLED_INTERVALS = 3  # a feed that is this many times slower than it last was has stalled
_RECENT = 5  # snapshots, whose median spacing is the feed's own: a night is then left out
_LONG_WAIT = 900  # seconds until the next row, past which "Live" would mislead
_DAY = 86_400
_MOST_LETTERS = 300  # of an error's message, which may hold a whole array


class State(NamedTuple):
    """A word or two, the sentence behind it, and how much attention it calls for."""

    label: str
    words: str
    level: Literal["fine", "warning", "failed", "over"]


class Health:
    """Follows one run, from its source and from the pace of its snapshots."""

    def __init__(self, source: Source):
        self.source = source
        self.ending: State | None = None
        self._times: deque[Any] = deque(maxlen=_RECENT + 1)
        self._last_write = time.monotonic()
        self._last_interval = 0.0

    def note_snapshot(self, data_time: Any) -> None:
        """A snapshot has come."""
        now = time.monotonic()
        self._last_interval = now - self._last_write
        self._last_write = now
        self._times.append(data_time)

    def end(self, error: BaseException | None) -> None:
        """The run is over, through this error if there is one."""
        if isinstance(error, Exception):
            kind = "" if isinstance(error, GraphstreamError) else f"{type(error).__name__}: "
            self.ending = State("Failed", f"{kind}{str(error)[:_MOST_LETTERS]}", "failed")
        elif error is not None:
            self.ending = State("Stopped", "The run was stopped before its last row.", "warning")
        elif self._times:
            self.ending = State("Ended", "The stream has ended.", "over")
        else:
            self.ending = State("Ended", "The stream gave too few rows for a graph.", "warning")

    def state(self, patience: float) -> State:
        """The state now. A row or a snapshot may be `patience` seconds late."""
        if self.ending:
            return self.ending
        source = self.source
        says = f" The feed says: {source.status}" if source.status else ""
        if trouble := source.trouble:
            return State(
                "Trouble", source.status if trouble in source.status else trouble, "warning"
            )
        due = source.next_row_in()
        if due == math.inf:
            return State("Ended", f"No run is adding rows.{says}", "over")
        if due is not None and -due > patience:
            return State("Stalled", f"The next row is {_span(-due)} late.{says}", "warning")
        if not self._times:
            words = "The first graph comes once the learner has enough rows."
            return State("Warming up", words + says, "warning")
        if not source.live:
            return State("Learning", says.strip(), "fine")
        if due is not None:
            words = f"The next row is due in {_span(due)}." if due > 0 else "The next row is due."
            return State("Waiting" if due > _LONG_WAIT else "Live", words + says, "fine")
        silence = time.monotonic() - self._last_write
        usual = max(self._last_interval, self._spacing())
        if silence > max(patience, _STALLED_INTERVALS * usual):
            words = f"No new snapshot for {_span(silence)}: the feed is quiet or has stalled."
            return State("Stalled", words + says, "warning")
        return State("Live", says.strip(), "fine")

    def _spacing(self) -> float:
        """The seconds between snapshots by their own times, which a burst of history still shows.

        Old daily rows are a replay, whose times say nothing of its pace.
        """
        times = list(self._times)
        if len(times) < 2 or not all(isinstance(each, datetime) for each in times):
            return 0
        seconds = pd.Series([pd.Timestamp(each).timestamp() for each in times])
        spacing = float(statistics.median(seconds.diff().dropna()))
        age = time.time() - seconds.iloc[-1]
        is_replay = spacing >= _DAY and age > _STALLED_INTERVALS * spacing + _DAY
        return 0 if is_replay else spacing


def _span(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.0f} h"
