"""Final prices in time order: the history, and then each new bar, by polling or from ticks."""

import math
from collections.abc import Generator, Iterator, Mapping

import pandas as pd

import graphstream as gs
from graphstream_plugins.sources.yahoo.bars import Bars
from graphstream_plugins.sources.yahoo.cache import Cache, Held
from graphstream_plugins.sources.yahoo.client import Client
from graphstream_plugins.sources.yahoo.hours import DELAY, SETTLE, Hours
from graphstream_plugins.sources.yahoo.span import DAY
from graphstream_plugins.sources.yahoo.ticks import Ticks

_STALLED = 30  # seconds that ticks get to finish a bar before it is polled for
_BUSY, _IDLE = 300, 900  # the most seconds between intraday polls, with a market open and with all closed


class Feed:
    """Frames have a row for each label and a column for each ticker. Generators yield None while they wait.

    Attributes
    ----------
    settled
        Every bar with a label up to this one has been given out.
    """

    def __init__(self, client: Client, tickers: list[str], start: int, end: float) -> None:
        self.client, self.tickers, self.start, self.end = client, tickers, start, end
        self.interval, self.clock, self.source = client.interval, client.clock, client.source
        self.hours: dict[str, Hours] = {}
        self.settled = -math.inf
        self._last_row = start

    def history(self, cache: Cache) -> Generator[None, None, pd.DataFrame]:
        """The final bars so far."""
        now = self.clock.time()
        held = {ticker: found for ticker in self.tickers if (found := cache.read(ticker, self.start))}
        whole = {ticker: h for ticker, h in held.items() if h.last >= self._final({ticker: h.bars}, now, best=True)}
        if 0 < len(whole) < len(self.tickers):
            whole.popitem()  # a sound ticker is asked for too, so that another's failure is not taken for an outage
        bars = {ticker: found.bars for ticker, found in whole.items()}
        # All the daily bars cost one request, as the latest would, and they bring Yahoo's corrections.
        older = {t: h.bars.closes for t, h in held.items() if len(h.bars.closes) and not self.interval.daily}

        def keep(ticker: str, new: Bars) -> None:
            bars[ticker] = new.after(older[ticker]) if ticker in older else new
            cache.write(ticker, Held(bars[ticker], self.start, self._final({ticker: new}, now)))

        starts = {t: int(older[t].index[-1]) if t in older else self.start for t in self.tickers if t not in whole}
        yield from self.client.gather(starts, self._horizon(now), patient=False, keep=keep)
        if unknown := [ticker for ticker in self.tickers if ticker in self.client.unknown]:
            if not bars:
                raise gs.GraphstreamError(
                    f"Yahoo does not know {', '.join(unknown[:10])}. Use its own symbols, such as BRK-B or SAP.DE."
                )
            self.source.report.add(f"Yahoo does not know these tickers, and the rest go on: {', '.join(unknown)}")
        self.tickers = [ticker for ticker in self.tickers if ticker not in self.client.unknown]
        fetched = {ticker: found for ticker, found in bars.items() if ticker not in whole}
        return self._table(bars, min([self._final(fetched, now), *(found.last for found in whole.values())]))

    def follow(self, ticks: Ticks | None) -> Iterator[pd.DataFrame | None]:
        """New bars as they become final. A polled frame starts with the last row given, at Yahoo's present scale."""
        polled = self.clock.time()
        while self.settled < self.end - self.interval.step:
            now, frame = self.clock.time(), None
            if ticks:
                frame, self.settled = ticks.take(self.settled)
            overdue = now > self.settled + 2 * self.interval.step + _STALLED
            streaming = ticks is not None and ticks.since <= self.settled and not overdue
            if frame is not None:
                self._last_row = int(frame.index[-1])
                yield frame.loc[: self.end - self.interval.step].reindex(columns=self.tickers)
            elif now >= self._next_poll(polled, streaming):
                polled = now
                yield (yield from self._poll(now))
            else:
                trading = any(hours.active(now) for hours in self.hours.values())
                self.source.status = ("live, streaming" if streaming else "live") if trading else "markets closed"
                yield from self.client.wait(now + 1)

    def _next_poll(self, polled: float, streaming: bool) -> float:
        """Polls fall just after round times, as the ends of bars and the opens of markets do."""
        if self.interval.daily or streaming:
            every = DELAY
        else:
            trading = any(hours.active(polled) for hours in self.hours.values())
            every = min(self.interval.step, _BUSY) if trading else _IDLE
        return ((polled - SETTLE - 1) // every + 1) * every + SETTLE + 1

    def _poll(self, now: float) -> Generator[None, None, pd.DataFrame]:
        bars: dict[str, Bars] = {}
        starts = dict.fromkeys(self.tickers, max(self._last_row, self.interval.earliest(now)))
        yield from self.client.gather(starts, self._horizon(now), patient=True, keep=bars.__setitem__)
        return self._table(bars, self._final(bars, now))

    def _horizon(self, now: float) -> int:
        return int(min(self.end, now + (2 * DAY if self.interval.daily else self.interval.step)))

    def _final(self, bars: Mapping[str, Bars], now: float, best: bool = False) -> float:
        """The last label that is final in all these replies, asked for at `now`. With `best`, that it could be."""
        heard: dict[Hours, float] = {}  # a quiet ticker is as far along as the others of its exchange
        for found in bars.values():
            heard[found.hours] = now if best else max(found.traded, heard.get(found.hours, 0))
        step = self.interval.step
        finals = (
            hours.last_final_day(now) if self.interval.daily else hours.complete_until(traded, now) - step
            for hours, traded in heard.items()
        )
        return min([self.end - step, *finals])

    def _table(self, bars: Mapping[str, Bars], final: float) -> pd.DataFrame:
        self.hours.update({ticker: found.hours for ticker, found in bars.items()})
        self.settled = max(self.settled, final)
        closes = {ticker: found.closes.loc[: self.settled] for ticker, found in bars.items()}
        frame = pd.concat(closes, axis=1, sort=True).reindex(columns=self.tickers)
        if len(frame):
            self._last_row = max(self._last_row, int(frame.index[-1]))
        return frame
