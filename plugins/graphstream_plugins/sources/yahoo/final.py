"""Final prices in time order: the history, and then each new bar, by polling or from ticks."""

import dataclasses
import math
from collections.abc import Generator, Iterable, Iterator, Mapping

import pandas as pd

import graphstream as gs
from graphstream_plugins.sources.yahoo.bars import Bars
from graphstream_plugins.sources.yahoo.cache import Cache, CachedBars
from graphstream_plugins.sources.yahoo.client import HEARTBEAT, Client
from graphstream_plugins.sources.yahoo.hours import DELAY, GRACE, TradingHours
from graphstream_plugins.sources.yahoo.span import DAY, MINUTE, Span
from graphstream_plugins.sources.yahoo.ticks import TickAggregator

_TICK_TIMEOUT = 30  # seconds that ticks get to finish a bar before it is polled for
_POLL_OFFSET = GRACE + 1  # seconds after a round time, so that a bar that ends on it is final
_LONGEST_OPEN_WAIT = 5 * MINUTE  # between intraday polls, while a market is open
_CLOSED_WAIT = 15 * MINUTE  # between intraday polls, while all are closed
_NAMED_TICKERS = 10  # that fit a message of one line


class FinalBars:
    """Gives out each bar once it can no longer change, on any of the tickers' exchanges.

    Frames have a row for each label and a column for each ticker. The generators yield None while
    they wait.

    Attributes
    ----------
    tickers
        After the history, only those that Yahoo knows.
    hours
        The trading hours of each ticker that has answered.
    """

    def __init__(self, client: Client, tickers: list[str], span: Span) -> None:
        self.client = client
        self.tickers = tickers
        self.span = span
        self.interval = client.interval
        self.clock = client.clock
        self.hours: dict[str, TradingHours] = {}
        self._last_wanted = span.end - self.interval.step  # the label of the span's last bar
        self._given_until = -math.inf  # every bar with a label up to this has been given out
        self._last_row = span.start  # the last label that had a price

    def history(self, cache: Cache) -> Generator[None, None, pd.DataFrame]:
        """The final bars so far, from the cache where it has them."""
        now = self.clock.time()
        cached = {}
        for ticker in self.tickers:
            if entry := cache.read(ticker, self.span.start):
                cached[ticker] = entry
        current = {
            ticker: entry for ticker, entry in cached.items() if self._is_current(entry, now)
        }
        if 0 < len(current) < len(self.tickers):
            # A sound ticker is asked for too, so that another's failure is not taken for an outage.
            current.popitem()

        stale = [ticker for ticker in self.tickers if ticker not in current]
        fetched = yield from self._refresh(stale, cached, cache, now)
        bars = {ticker: entry.bars for ticker, entry in current.items()} | fetched
        self._drop_unknown(any_known=bool(bars))

        finals = [entry.last for entry in current.values()]
        finals.append(self._last_final(fetched.values(), now))
        return self._give_out(bars, min(finals))

    def follow(self, ticks: TickAggregator | None) -> Iterator[pd.DataFrame | None]:
        """New bars as they become final.

        A polled frame starts with the last row that was given, at Yahoo's present scale.
        """
        last_poll = self.clock.time()
        while self._given_until < self._last_wanted:
            now = self.clock.time()
            if ticks is not None:
                frame, self._given_until = ticks.take(self._given_until)
                if frame is not None:
                    self._last_row = int(frame.index[-1])
                    yield frame.loc[: self._last_wanted].reindex(columns=self.tickers)
                    continue

            streaming = ticks is not None and self._is_streaming(ticks, now)
            if now >= self._next_poll(last_poll, streaming):
                last_poll = now
                frame = yield from self._poll(now)
                yield frame
            else:
                self.client.source.status = self._status(now, streaming)
                yield from self.client.wait(now + HEARTBEAT)

    def _is_current(self, cached: CachedBars, now: float) -> bool:
        """Whether no later bar could be final, even if Yahoo had shown every trade until now."""
        best_case = dataclasses.replace(cached.bars, last_trade=now)
        return cached.last >= self._last_final([best_case], now)

    def _refresh(
        self, tickers: list[str], cached: Mapping[str, CachedBars], cache: Cache, now: float
    ) -> Generator[None, None, dict[str, Bars]]:
        """Download what the cache lacks of these tickers, and store each as it arrives."""
        starts = dict.fromkeys(tickers, self.span.start)
        earlier = {}
        # Only intraday bars are extended. All the daily ones cost one request, as the latest
        # would, and they bring Yahoo's corrections.
        if not self.interval.daily:
            for ticker in starts.keys() & cached.keys():
                closes = cached[ticker].bars.closes
                if len(closes):
                    earlier[ticker] = closes
                    starts[ticker] = int(closes.index[-1])

        fetched = {}

        def keep(ticker: str, bars: Bars) -> None:
            if ticker in earlier:
                bars = bars.after(earlier[ticker])
            fetched[ticker] = bars
            cache.write(ticker, CachedBars(bars, self.span.start, self._last_final([bars], now)))

        yield from self.client.download(starts, self._request_end(now), keep, persist=False)
        return fetched

    def _drop_unknown(self, any_known: bool) -> None:
        unknown = [ticker for ticker in self.tickers if ticker in self.client.unknown]
        if not unknown:
            return
        if not any_known:
            raise gs.GraphstreamError(
                f"Yahoo does not know {gs.listing(unknown, _NAMED_TICKERS)}. "
                "Use its own symbols, such as BRK-B or SAP.DE."
            )
        step = f"Yahoo does not know these tickers, and the rest go on: {', '.join(unknown)}"
        self.client.source.report.add(step)
        self.tickers = [ticker for ticker in self.tickers if ticker not in self.client.unknown]

    def _is_streaming(self, ticks: TickAggregator, now: float) -> bool:
        """Whether ticks can be relied on for the next bar."""
        next_bar_ends = self._given_until + 2 * self.interval.step
        return ticks.covers(self._given_until) and now <= next_bar_ends + _TICK_TIMEOUT

    def _is_trading(self, now: float) -> bool:
        return any(hours.is_active(now) for hours in self.hours.values())

    def _status(self, now: float, streaming: bool) -> str:
        if not self._is_trading(now):
            return "markets closed"
        return "live, streaming" if streaming else "live"

    def _next_poll(self, last_poll: float, streaming: bool) -> float:
        """Polls fall just after round times, as the ends of bars and the opens of markets do."""
        if self.interval.daily or streaming:
            period = DELAY
        elif self._is_trading(last_poll):
            period = min(self.interval.step, _LONGEST_OPEN_WAIT)
        else:
            period = _CLOSED_WAIT
        periods_so_far = (last_poll - _POLL_OFFSET) // period
        return (periods_so_far + 1) * period + _POLL_OFFSET

    def _poll(self, now: float) -> Generator[None, None, pd.DataFrame]:
        start = max(self._last_row, self.interval.earliest(now))
        starts = dict.fromkeys(self.tickers, start)
        end = self._request_end(now)
        bars: dict[str, Bars] = {}
        yield from self.client.download(starts, end, bars.__setitem__, persist=True)
        return self._give_out(bars, self._last_final(bars.values(), now))

    def _request_end(self, now: float) -> int:
        """A time past the bar in progress. An exchange's date may be a day ahead of UTC's."""
        margin = 2 * DAY if self.interval.daily else self.interval.step
        return int(min(self.span.end, now + margin))

    def _last_final(self, replies: Iterable[Bars], now: float) -> float:
        """The last label that is final in all these replies, which were asked for at `now`."""
        # A quiet ticker is as far along as the others of its exchange.
        last_trades: dict[TradingHours, float] = {}
        for bars in replies:
            last_trades[bars.hours] = max(bars.last_trade, last_trades.get(bars.hours, 0))

        final = self._last_wanted
        for hours, last_trade in last_trades.items():
            if self.interval.daily:
                final = min(final, hours.last_final_day(now))
            else:
                final = min(final, hours.complete_until(last_trade, now) - self.interval.step)
        return final

    def _give_out(self, replies: Mapping[str, Bars], final: float) -> pd.DataFrame:
        """The frame of these bars up to the label `final`, which from now on count as given."""
        self._given_until = max(self._given_until, final)
        closes = {}
        for ticker, bars in replies.items():
            self.hours[ticker] = bars.hours
            closes[ticker] = bars.closes.loc[: self._given_until]
        frame = pd.concat(closes, axis=1, sort=True).reindex(columns=self.tickers)
        if len(frame):
            self._last_row = max(self._last_row, int(frame.index[-1]))
        return frame
