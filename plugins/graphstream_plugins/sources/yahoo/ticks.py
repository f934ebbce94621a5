"""Gathers ticks into bars by the time of the trade."""

import math
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream_plugins.sources.yahoo.hours import GRACE, TradingHours

# These bound what waits for a slow learner. Past them, the bars are dropped and polled for later.
_MOST_BARS = 1000
_MOST_LATE_TICKS = 100_000

_MOST_SYMBOLS = 100  # that one connection serves; Yahoo ignores the rest without a word
_CLOCK_SKEW = 60  # seconds by which a tick may be ahead of this machine's clock
_REGULAR_SESSION = 1  # Yahoo's code for it


class _Trade(NamedTuple):
    time: float
    price: float


class TickAggregator:
    """One thread adds ticks while another takes bars.

    A bar is made of ticks only if every connection lasted from before its start until it, and each
    open exchange, had sent a later tick. Every other bar is left to polling.

    Attributes
    ----------
    subscriptions
        The tickers of each connection.
    """

    def __init__(
        self,
        tickers: list[str],
        step: int,
        hours: Mapping[str, TradingHours],
        clock: Any,
        report: gs.Report,
    ) -> None:
        self.step = step
        self.hours = hours
        self.clock = clock
        self.report = report
        self._lock = threading.RLock()
        self._taken_until = -math.inf
        self._late_tickers: list[str] = []  # one entry for each late tick
        self.subscriptions = _spread(tickers, hours)
        self._connection_of = {
            ticker: connection
            for connection, tickers in enumerate(self.subscriptions)
            for ticker in tickers
        }
        self._open: set[int] = set()
        self.restart(connected=False)

    def restart(self, connected: bool, connection: int = 0) -> None:
        """Forget the bars in progress, since a connection has opened or dropped."""
        with self._lock:
            if connected:
                self._open.add(connection)
            else:
                self._open.discard(connection)
            self._forget()

    def _forget(self) -> None:
        with self._lock:
            all_open = len(self._open) == len(self.subscriptions)
            self._connected_at = self.clock.time() if all_open else math.inf
            self._bars: dict[int, dict[str, _Trade]] = {}  # by label, and then by ticker
            self._last_tick: dict[str | int, float] = {}  # by exchange, and by connection

    def covers(self, label: float) -> bool:
        """Whether every connection has lasted since this label."""
        return self._connected_at <= label

    def add(self, tick: Mapping[str, Any]) -> None:
        """Take a decoded tick.

        Each bar keeps the price of its latest trade, so order and repeats do not matter.
        """
        ticker = tick.get("id", "")
        hours = self.hours.get(ticker)
        time = int(tick.get("time", 0)) / 1000
        # Yahoo's bars have single precision too, so an unchanged price gives a return of zero.
        price = float(np.float32(tick.get("price", 0)))
        plausible = 0 < price < math.inf and 0 < time < self.clock.time() + _CLOCK_SKEW
        if hours is None or not plausible:
            return

        opens = hours.session(time).opens
        label = round(time - (time - opens) % self.step)
        regular = time >= opens and tick.get("market_hours", _REGULAR_SESSION) == _REGULAR_SESSION
        with self._lock:
            for sender in (hours.venue, self._connection_of[ticker]):
                self._last_tick[sender] = max(time, self._last_tick.get(sender, time))
            if regular and self.covers(label):
                self._record(label, ticker, _Trade(time, price))

    def take(self, given_until: float) -> tuple[pd.DataFrame | None, float]:
        """The finished bars after a label, if any, and the label up to which all is now done."""
        with self._lock:
            final = self._last_final(given_until)
            labels = sorted(label for label in self._bars if label <= final)
            bars = {label: self._bars.pop(label) for label in labels}
            self._taken_until = final
            late = self._late_tickers
            self._late_tickers = []
        if late:
            step = "Ticks that came after their bar was final are left out"
            self.report.add(step, len(late), late)

        rows = {}
        for label, trades in bars.items():
            if label > given_until:  # polling has supplied the others
                rows[label] = {ticker: trade.price for ticker, trade in trades.items()}
        if not rows:
            return None, final
        return pd.DataFrame.from_dict(rows, orient="index").sort_index(), final

    def _record(self, label: int, ticker: str, trade: _Trade) -> None:
        if label <= self._taken_until:
            self._late_tickers.append(ticker)
        else:
            bar = self._bars.setdefault(label, {})
            if ticker not in bar or trade.time >= bar[ticker].time:
                bar[ticker] = trade
        if len(self._bars) > _MOST_BARS or len(self._late_tickers) > _MOST_LATE_TICKS:
            self._forget()
            self._late_tickers = []

    def _last_final(self, given_until: float) -> float:
        """The label up to which each exchange and connection has a later tick, or is closed."""
        if not self.covers(given_until):
            return given_until
        next_bar_starts = given_until + self.step
        complete_until = self.clock.time() - GRACE
        for connection, tickers in enumerate(self.subscriptions):
            for hours in {self.hours[ticker] for ticker in tickers if ticker in self.hours}:
                last_tick = min(self._last_tick.get(key, 0) for key in (hours.venue, connection))
                shown = max(last_tick - GRACE, next_bar_starts)
                complete_until = min(complete_until, hours.next_trading(shown))
        return max(given_until, complete_until - self.step)


def _spread(tickers: list[str], hours: Mapping[str, TradingHours]) -> list[list[str]]:
    """Equal shares of the tickers, so that no connection is left with a few that seldom trade."""
    tickers = sorted(tickers, key=lambda ticker: hours[ticker].venue if ticker in hours else "")
    n_connections = math.ceil(len(tickers) / _MOST_SYMBOLS)
    return [share.tolist() for share in np.array_split(tickers, n_connections)]
