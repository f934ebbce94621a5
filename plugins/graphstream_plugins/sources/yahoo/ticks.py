"""Gathers ticks into bars by the time of the trade."""

import math
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream_plugins.sources.yahoo.hours import SETTLE, Hours

_MOST_BARS = 1000  # bars that wait for a slow learner; past that, they are polled for later
_AHEAD = 60  # seconds by which a tick may be ahead of this machine's clock
_REGULAR = 1  # Yahoo's code for the regular session


class Ticks:
    """One thread adds ticks while another takes bars.

    A bar is made of ticks only if one connection lasted from before its start until each open exchange had sent
    a later tick. Every other bar is left to polling.
    """

    def __init__(self, step: int, hours: Mapping[str, Hours], clock: Any, report: gs.Report) -> None:
        self.step, self.hours, self.clock, self.report = step, hours, clock, report
        self._lock = threading.RLock()
        self._taken = -math.inf
        self._late: list[str] = []
        self.restart(connected=False)

    def restart(self, connected: bool) -> None:
        """The connection has opened or dropped."""
        with self._lock:
            self.since = self.clock.time() if connected else math.inf
            self._bars: dict[int, dict[str, tuple[float, float]]] = {}
            self._heard: dict[str, float] = {}

    def add(self, tick: Mapping[str, Any]) -> None:
        """Take a decoded frame. Each bar keeps the price of its latest trade, so order and repeats do not matter."""
        ticker, time = tick.get("id", ""), int(tick.get("time", 0)) / 1000
        price = float(np.float32(tick.get("price", 0)))  # as in Yahoo's bars, so that an unchanged price returns zero
        hours = self.hours.get(ticker)
        if hours is None or not 0 < price < math.inf or not 0 < time < self.clock.time() + _AHEAD:
            return
        opens = hours.session(time)[0]
        label = int(time - (time - opens) % self.step + 0.5)
        with self._lock:
            self._heard[hours.venue] = max(time, self._heard.get(hours.venue, time))
            if time < opens or tick.get("market_hours", _REGULAR) != _REGULAR or label < self.since:
                return
            if label <= self._taken:
                self._late.append(ticker)
            elif time >= (bar := self._bars.setdefault(label, {})).get(ticker, (0, 0))[0]:
                bar[ticker] = time, price
            if len(self._bars) > _MOST_BARS or len(self._late) > 100 * _MOST_BARS:
                self.restart(connected=True)
                self._late = []

    def take(self, settled: float) -> tuple[pd.DataFrame | None, float]:
        """The finished bars with labels after `settled`, if any, and the label up to which all is now done."""
        with self._lock:
            last = settled
            if self.since <= settled:
                start = settled + self.step
                ends = (h.resumes(max(self._heard.get(h.venue, 0) - SETTLE, start)) for h in set(self.hours.values()))
                last = max(settled, min(*ends, self.clock.time() - SETTLE) - self.step)
            bars = {label: self._bars.pop(label) for label in sorted(self._bars) if label <= last}
            late, self._late, self._taken = self._late, [], last
        if late:
            self.report.add("Ticks that came after their bar was final are left out", len(late), late)
        rows = {at: {t: price for t, (_, price) in bar.items()} for at, bar in bars.items() if at > settled}
        return (pd.DataFrame.from_dict(rows, orient="index").sort_index() if rows else None), last
