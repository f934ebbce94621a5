"""The source ``yahoo:AAPL,MSFT``."""

import contextlib
import os
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import platformdirs

import graphstream as gs
from graphstream.errors import check_flag
from graphstream_plugins.cleanup import Cleaner, mark_overlap, read_sectors
from graphstream_plugins.sources.yahoo.cache import Cache
from graphstream_plugins.sources.yahoo.client import Client
from graphstream_plugins.sources.yahoo.feed import Feed
from graphstream_plugins.sources.yahoo.listener import listening
from graphstream_plugins.sources.yahoo.span import interval_named, span
from graphstream_plugins.sources.yahoo.tickers import read_tickers
from graphstream_plugins.sources.yahoo.ticks import Ticks

_NOTHING = gs.Block(pd.DatetimeIndex([]), (), np.empty((0, 0)))


class Yahoo(gs.Source):
    """Returns of adjusted closes from Yahoo Finance, past and live.

    Parameters
    ----------
    tickers
        Yahoo's symbols, in a list or joined by commas, or ``@FILE``.
    interval
        The length of a bar: 1m, 2m, 5m, 15m, 30m, 1h, 90m or 1d. The default is 1d, or 1m with `stream`.
    start, end, period
        The range: ISO dates or times, of which `end` is not included, or a period such as ``"2y"`` in place of `start`.
    follow
        Go on after the history, with each bar as it becomes final.
    stream
        Follow by ticks from Yahoo's WebSocket, and poll only for the bars that they cannot give.
    cache
        A folder, True for the user's cache folder, or False. It is on by default, unless a `session` is given.
    sectors
        A file or a mapping of labels. By default, those in the file of tickers.
    values, measure, jumps
        The options of the price clean-up.
    session, url, clock
        The HTTP session for yfinance, the address of the WebSocket, and what stands for the module ``time``.
    """

    names_its_series = True

    def __init__(
        self,
        tickers: Any,
        interval: str | None = None,
        start: Any = None,
        end: Any = None,
        period: str | None = None,
        follow: bool = False,
        stream: bool = False,
        cache: bool | str | os.PathLike[str] | None = None,
        sectors: Any = None,
        values: str = "prices",
        measure: str = "returns",
        jumps: str = "drop",
        session: Any = None,
        url: str | None = None,
        clock: Any = time,
    ) -> None:
        super().__init__()
        check_flag("follow", follow)
        check_flag("stream", stream)
        self.interval = interval_named(interval or ("1m" if stream else "1d"))
        if stream and self.interval.daily:
            raise gs.GraphstreamError(
                "Ticks make intraday bars only. Give an interval such as 1m, or leave out stream."
            )
        if values == "returns":
            raise gs.GraphstreamError("Yahoo gives prices, which become returns by default. Leave out 'values'.")
        self.cleaning = {"values": values, "measure": measure, "jumps": jumps}
        self.range = (start, end, period)
        Cleaner(gs.Report(), **self.cleaning)  # these two refuse a wrong option before any request
        span(self.interval, *self.range, clock.time(), gs.Report())
        self.tickers, listed, self.files = read_tickers(tickers)
        self.sectors = {str(name).upper(): label for name, label in (listed | read_sectors(sectors)).items()}
        self.files += [Path(sectors)] if isinstance(sectors, str | os.PathLike) else []
        self.cache = _folder(session is None if cache is None else cache)
        self.live, self.stream, self.session, self.url, self.clock = follow or stream, stream, session, url, clock
        self.every = 1 if self.live else gs.Source.every
        self._closes: dict[Any, str] = {}
        self._behind = False

    def blocks(self) -> Generator[gs.Block, None, None]:
        self.report.restart()
        start, end = span(self.interval, *self.range, self.clock.time(), self.report)
        feed = Feed(Client(self, self.interval, self.session, self.clock), self.tickers, start, end)
        cleaner, last = Cleaner(self.report, **self.cleaning), None
        try:
            with contextlib.closing(self._frames(feed)) as frames:
                for frame in frames:
                    if frame is None or frame.empty:
                        if self.live:
                            yield _NOTHING
                        continue
                    self._closes = {ticker: hours.closing for ticker, hours in feed.hours.items()}
                    block = cleaner.clean(self._block(frame, last))
                    if last is None:
                        cleaner.summarise()
                        self.length = None if self.live else len(block)
                    yield from self._queued(block, history=last is None) if self.live else [block]
                    last = frame.index[-1]
        finally:
            self.status, self._behind = "", False

    def behind(self) -> bool:
        return self._behind

    def identity(self) -> dict[str, Any]:
        return {"source": "yahoo", "tickers": sorted(self.tickers), "interval": self.interval.name, **self.cleaning}

    def mark(self, graph: gs.Graph) -> None:
        super().mark(graph)
        if self.interval.daily:
            mark_overlap(graph, self._closes)

    def _frames(self, feed: Feed) -> Generator[pd.DataFrame | None, None, None]:
        self.status = "downloading"
        history = yield from feed.history(Cache(self.cache, self.interval.name, self.report))
        if history.empty and not self.live:
            raise gs.GraphstreamError(f"Yahoo has no finished {self.interval.name} bars in that range. Widen it.")
        self.status = "warming up"
        yield history
        if self.stream:
            ticks = Ticks(self.interval.step, feed.hours, self.clock, self.report)
            with listening(feed.tickers, ticks, self.url):
                yield from feed.follow(ticks)
        elif self.live:
            yield from feed.follow(None)

    def _block(self, frame: pd.DataFrame, last: int | None) -> gs.Block:
        labels, gaps = frame.index.to_numpy(), None
        if not self.interval.daily:
            steps = np.diff(labels, prepend=labels[0] - self.interval.step if last is None else last)
            if last is None and np.count_nonzero(steps < self.interval.step) > 0.05 * len(steps):
                raise gs.GraphstreamError(
                    f"The {self.interval.name} bars of these exchanges start at different minutes, so they cannot be "
                    "aligned. Give interval=15m or 5m."
                )
            gaps = steps > self.interval.step
        times = pd.to_datetime(labels, unit="s", utc=not self.interval.daily).as_unit("us").rename("time")
        return gs.Block(times, tuple(frame.columns), frame.to_numpy(float), gaps)

    def _queued(self, block: gs.Block, history: bool) -> Iterator[gs.Block]:
        """Rows that came together earn one snapshot, at the last. The history earns those that it would unfollowed."""
        stride = gs.Source.every if history else max(len(block), 1)
        for at in range(0, len(block), stride):
            rows = block[at : at + stride]
            for self._behind, part in ((True, rows[:-1]), (False, rows[-1:])):
                if len(part):
                    yield part


def _folder(cache: Any) -> Path | None:
    if isinstance(cache, str | os.PathLike):
        return Path(cache).expanduser()
    check_flag("cache", cache)
    return platformdirs.user_cache_path("graphstream") / "yahoo" if cache else None
