"""Final prices in time order: the history, and then each new bar, by polling or from ticks."""

import dataclasses
import math
from collections.abc import Generator, Iterator, Mapping

import pandas as pd

import graphstream as gs
from graphstream_plugins.sources.yahoo.bars import Bars
from graphstream_plugins.sources.yahoo.cache import Cache
from graphstream_plugins.sources.yahoo.client import HEARTBEAT, Client
from graphstream_plugins.sources.yahoo.history import NAMED_TICKERS, Downloader
from graphstream_plugins.sources.yahoo.hours import DELAY, TradingHours
from graphstream_plugins.sources.yahoo.lateness import LateCloses, late_closes, silent_tickers
from graphstream_plugins.sources.yahoo.schedule import STEADY_RATE, Schedule
from graphstream_plugins.sources.yahoo.span import DAY, Span
from graphstream_plugins.sources.yahoo.ticks import TickAggregator

_TICK_TIMEOUT = 30  # seconds that ticks get to finish a bar before it is polled for
_SEAM_POLLS = 3  # that may follow each other closely, as they must until ticks take over
_DAILY_OVERLAP = 14 * DAY  # of a poll with the rows given, to reach back past any closure


class FinalBars:
    """Gives out each bar once it can no longer change, on any of the tickers' exchanges.

    Frames have a row for each label and a column for each ticker. They hold closes or, with
    `ranges`, each high divided by its low. The generators yield None while they wait.

    Attributes
    ----------
    tickers
        After the history, only those that Yahoo knows.
    hours
        The trading hours of each ticker that has answered.
    next_row_at
        When the next row is expected, once the bars are followed.
    """

    def __init__(self, client: Client, tickers: list[str], span: Span, ranges: bool) -> None:
        self.client = client
        self.tickers = tickers
        self.ranges = ranges
        self.interval = client.interval
        self.clock = client.clock
        self.hours: dict[str, TradingHours] = {}
        self.next_row_at: float | None = None
        self._downloader = Downloader(client, span)
        self._schedule = Schedule(self.hours, self.interval, span.end)
        self._given_until = -math.inf  # every bar with a label up to this has been given out
        self._last_row = span.start  # the last label that had a price
        self._last_prices: dict[str, float] = {}  # the same, for each ticker
        self._last_poll = -math.inf
        self._n_polls = 0  # since ticks last made a bar
        self._n_asked = 0  # by the last poll

        # Daily bars only: each ticker's last reply, which stands while it is not asked again.
        self._replies: dict[str, Bars] = {}
        self._replies_final = -math.inf
        self._late = LateCloses([])

    def history(self, cache: Cache) -> Generator[None, None, pd.DataFrame]:
        """The final bars so far."""
        now = self.clock.time()
        replies, final = yield from self._downloader.history(self.tickers, cache, now)
        self.tickers = [ticker for ticker in self.tickers if ticker not in self.client.unknown]
        self._last_prices = dict.fromkeys(self.tickers, -math.inf)
        self._last_poll = now
        return self._give_out(replies, final, now)

    def follow(self, ticks: TickAggregator | None) -> Iterator[pd.DataFrame | None]:
        """New bars as they become final.

        A polled frame starts with rows that were given already, at Yahoo's present scale.
        """
        last_wanted = self._downloader.last_wanted
        while self._given_until < last_wanted:
            now = self.clock.time()
            if ticks is not None:
                frame, self._given_until = ticks.take(self._given_until)
                if frame is not None:
                    self._n_polls = 0
                    self._note_prices(frame)
                    self._describe(now, streaming=True)
                    yield frame.loc[:last_wanted].reindex(columns=self.tickers)
                    continue

            streaming = ticks is not None and self._is_streaming(ticks, now)
            if not streaming and now >= self._next_poll():
                frame = yield from self._poll(now)
                self._describe(self.clock.time(), streaming)
                yield frame
            elif streaming and now > self._last_poll + DELAY and self._schedule.should_be_open(now):
                yield from self._refresh_hours(now)
            else:
                self._describe(now, streaming)
                yield from self.client.wait(now + HEARTBEAT)

    def _is_streaming(self, ticks: TickAggregator, now: float) -> bool:
        """Whether ticks can be relied on for the next bar."""
        next_bar_ends = self._given_until + 2 * self.interval.step
        return ticks.covers(self._given_until) and now <= next_bar_ends + _TICK_TIMEOUT

    def _next_poll(self) -> float:
        due = self._schedule.next_poll(self._given_until, self._last_poll)
        if self._n_polls < _SEAM_POLLS:
            return due
        return max(due, self._last_poll + self._n_asked / STEADY_RATE)

    def _describe(self, now: float, streaming: bool) -> None:
        """Bring up to date what the source says of itself."""
        self.next_row_at = self._schedule.next_row(self._given_until)
        if not streaming:
            self.next_row_at = max(self.next_row_at, self._next_poll())

        if streaming and self._schedule.should_be_open(now):
            state = "live, streaming"
        else:
            state = "live" if self._schedule.is_trading(now) else "markets closed"
        troubles = []
        if self._late.tickers:
            troubles.append(f"waiting for the close of {_named(self._late.tickers)}")
        silent = silent_tickers(self._last_prices, self.hours, self.interval, self._given_until)
        if silent:
            troubles.append(f"no recent price of {_named(silent)}")
        self.client.source.trouble = "; ".join(troubles)
        self.client.source.status = "; ".join([state, *troubles])

    def _poll(self, now: float) -> Generator[None, None, pd.DataFrame]:
        asked = self._worth_asking(now)
        self._last_poll = now
        self._n_polls += 1
        self._n_asked = len(asked)
        start = self._last_row - _DAILY_OVERLAP if self.interval.daily else self._last_row
        fresh = yield from self._downloader.latest(asked, start, now)

        replies = dict(self._replies)
        for ticker, bars in fresh.items():
            # The overlap has prices, so an empty reply is a mistake that must not erase them.
            if ticker not in replies or bars.closes.notna().any():
                replies[ticker] = bars
        return self._give_out(replies, self._downloader.last_final(replies.values(), now), now)

    def _worth_asking(self, now: float) -> list[str]:
        """The tickers that can have a new bar, or a late one."""
        known_until = max(self._given_until, self._replies_final)
        idle = self._schedule.without_news(known_until, now).difference(self._late.tickers)
        asked = [ticker for ticker in self.tickers if ticker not in idle]
        # One more is asked, so that a late ticker's failure is not taken for an outage.
        if self._late.tickers or not self.hours.keys() & asked:
            asked += [ticker for ticker in self.tickers if ticker in idle][:1]
        return asked

    def _refresh_hours(self, now: float) -> Generator[None, None, None]:
        """Ask one ticker of each exchange for its session, which may end early today."""
        self._last_poll = now
        sound_first = sorted(self.hours, key=self._last_prices.__getitem__, reverse=True)
        witnesses: dict[TradingHours, str] = {}
        for ticker in sound_first:
            witnesses.setdefault(self.hours[ticker], ticker)
        replies = yield from self._downloader.latest(list(witnesses.values()), self._last_row, now)
        for ticker, hours in self.hours.items():
            if reply := replies.get(witnesses[hours]):
                self.hours[ticker] = reply.hours

    def _give_out(self, replies: Mapping[str, Bars], final: float, now: float) -> pd.DataFrame:
        """The frame of these bars up to the label `final`, which from now on count as given."""
        if self.interval.daily:
            final = self._await_late_closes(replies, final, now)
        self._given_until = max(self._given_until, final)
        columns = {}
        for ticker, bars in replies.items():
            self.hours[ticker] = bars.hours
            column = bars.ranges if self.ranges else bars.closes
            columns[ticker] = column.loc[: self._given_until]
        frame = pd.concat(columns, axis=1, sort=True).dropna(how="all")
        self._note_prices(frame)
        return frame.reindex(columns=self.tickers)

    def _await_late_closes(self, replies: Mapping[str, Bars], final: float, now: float) -> float:
        """Keep the ends of these replies, and return the last day that lacks no close."""
        recent = final - 2 * _DAILY_OVERLAP
        self._replies = {
            ticker: dataclasses.replace(bars, table=bars.table.loc[recent:final])
            for ticker, bars in replies.items()
        }
        self._replies_final = final
        self._late = late_closes(replies, final, now)
        if self._late.tickers:
            step = "The last day is held back, since Yahoo has no close yet for"
            self.client.source.report.add(step, len(self._late.tickers), self._late.tickers)
        return min(final, self._late.day - DAY)

    def _note_prices(self, frame: pd.DataFrame) -> None:
        if frame.empty:
            return
        self._last_row = max(self._last_row, int(frame.index[-1]))
        present = frame.notna()
        last_labels = present[::-1].idxmax()[present.any()]
        for ticker, label in last_labels.items():
            self._last_prices[ticker] = max(self._last_prices[ticker], label)


def _named(tickers: list[str]) -> str:
    return gs.listing(tickers, NAMED_TICKERS)
