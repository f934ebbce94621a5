"""The source ``yahoo:AAPL,MSFT``."""

import contextlib
import functools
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
from graphstream.typing import Array
from graphstream_plugins.cleanup import Cleaner, log_range_variance, mark_overlap, read_sectors
from graphstream_plugins.cleanup.calendars import LONGEST_CLOSURE
from graphstream_plugins.sources.yahoo.cache import Cache
from graphstream_plugins.sources.yahoo.client import Client
from graphstream_plugins.sources.yahoo.final import FinalBars
from graphstream_plugins.sources.yahoo.listener import listening
from graphstream_plugins.sources.yahoo.schedule import polling_keeps_up
from graphstream_plugins.sources.yahoo.span import SpanOptions, interval_named
from graphstream_plugins.sources.yahoo.tickers import read_tickers
from graphstream_plugins.sources.yahoo.ticks import TickAggregator

_NO_ROWS = gs.Block(pd.DatetimeIndex([]), (), np.empty((0, 0)))
_MOST_TICKERS = 0.75  # with this share trading, the clean-up skips no row
_MOST_MISALIGNED = 0.05  # the share of rows that may come early, as after a session's odd start


class Yahoo(gs.Source):
    """Returns of adjusted closes from Yahoo Finance, past and live.

    Parameters
    ----------
    tickers
        Yahoo's symbols, in a list or joined by commas, or ``@FILE``.
    interval
        The length of a bar: 1m, 2m, 5m, 15m, 30m, 1h, 90m or 1d. The default is 1d, or 1m with
        `stream`.
    start, end, period
        The range: ISO dates or times, of which `end` is not included, or a period such as
        ``"2y"`` in place of `start`.
    follow
        Go on after the history, with each bar as it becomes final.
    stream
        Follow by ticks from Yahoo's WebSocket, and poll only for the bars that they cannot give.
        By default, `follow` does so when polling could not keep up with the tickers.
    cache
        A folder, True for the user's cache folder, or False. It is on by default, unless a
        `session` is given.
    sectors
        A file or a mapping of labels. By default, those in the file of tickers.
    values, measure, jumps
        The options of the price clean-up.
    session, url, clock
        The HTTP session for yfinance, the address of the WebSocket, and what stands for the
        module ``time``.

    Examples
    --------
    Nothing is requested until rows are read.

    >>> source = gs.open_source("yahoo:aapl,msft", interval="5m", period="10d")
    >>> source.tickers
    ['AAPL', 'MSFT']
    """

    def __init__(
        self,
        tickers: Any,
        interval: str | None = None,
        start: Any = None,
        end: Any = None,
        period: str | None = None,
        follow: bool = False,
        stream: bool | None = None,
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
        if stream is not None:
            check_flag("stream", stream)
        self.interval = interval_named(interval or ("1m" if stream else "1d"))
        if stream and self.interval.daily:
            raise gs.GraphstreamError(
                "Ticks make intraday bars only. Give an interval such as 1m, or leave out stream."
            )
        if stream and measure == "range":
            raise gs.GraphstreamError(
                "Ticks are samples that miss a bar's high and low, so measure=range needs polling. "
                "Give follow in place of stream."
            )
        if values == "returns":
            raise gs.GraphstreamError(
                "Yahoo gives prices, which become returns by default. Leave out 'values'."
            )
        self.cleaning = {"values": values, "measure": measure, "jumps": jumps}
        self.span_options = SpanOptions(start, end, period)
        # These two refuse a wrong option before any request is made.
        self._cleaner()
        self.span_options.resolve(self.interval, clock.time(), gs.Report())

        listed = read_tickers(tickers)
        self.tickers = listed.symbols
        self.series = self.tickers
        self.files = listed.files
        if isinstance(sectors, str | os.PathLike):
            self.files.append(Path(sectors))
        labels = listed.sectors | read_sectors(sectors)
        self.sectors = {str(ticker).upper(): label for ticker, label in labels.items()}

        if cache is None:
            cache = session is None  # another session may serve other prices than Yahoo's
        self.cache = _cache_folder(cache)
        self.live = follow or bool(stream)
        self.every = 1 if self.live else gs.Source.every
        self.session = session
        self.url = url
        self.stream = self._needs_stream() if stream is None else stream
        self.clock = clock
        self._closes: dict[Any, str] = {}
        self._behind = False
        self._bars: FinalBars | None = None

    def blocks(self) -> Generator[gs.Block, None, None]:
        """The history, and then each new bar if the source is followed."""
        self.report.restart()
        span = self.span_options.resolve(self.interval, self.clock.time(), self.report)
        client = Client(self, self.interval, self.session, self.clock)
        bars = FinalBars(client, self.tickers, span, ranges=self._tracks_ranges)
        self._bars = bars
        cleaner = self._cleaner()
        last_label = None
        try:
            with contextlib.closing(self._frames(bars)) as frames:
                for frame in frames:
                    if frame is None or frame.empty:
                        if self.live:
                            yield _NO_ROWS
                        continue
                    self._closes = {ticker: hours.closing for ticker, hours in bars.hours.items()}
                    block = cleaner.clean(self._prices(frame, last_label))
                    is_history = last_label is None
                    last_label = frame.index[-1]
                    if is_history:
                        cleaner.summarise()
                    if self.live:
                        yield from self._split_at_snapshots(block, is_history)
                    else:
                        self.length = len(block)
                        yield block
        finally:
            self.status = ""
            self.trouble = ""
            self._bars = None
            self._behind = False

    @functools.cached_property
    def title(self) -> str:
        """The vendor and the length of the bars."""
        return f"Yahoo Finance, {self.interval.name} bars"

    def behind(self) -> bool:
        """Whether more rows came together with those just given."""
        return self._behind

    def next_row_in(self) -> float | None:
        """The seconds until the next bar should be final, over any night or weekend between."""
        bars = self._bars
        if bars is None or bars.next_row_at is None:
            return None
        return float(bars.next_row_at - self.clock.time())

    def identity(self) -> dict[str, Any]:
        """What gives the rows their meaning. Tickers may come and go, so they are no part of it."""
        return {"source": "yahoo", "interval": self.interval.name, **self.cleaning}

    def mark(self, graph: gs.Graph) -> None:
        super().mark(graph)
        if self.interval.daily:
            mark_overlap(graph, self._closes)

    @property
    def _tracks_ranges(self) -> bool:
        return self.cleaning["measure"] == "range"

    def _cleaner(self) -> Cleaner:
        return Cleaner(self.report, **self.cleaning, adjusted=True)

    def _needs_stream(self) -> bool:
        # The WebSocket would go round a session's proxy, so that takes the user's own word.
        reachable = self.session is None or self.url is not None
        if not (self.live and reachable) or self._tracks_ranges:
            return False
        return not polling_keeps_up(len(self.tickers), self.interval)

    def _frames(self, bars: FinalBars) -> Generator[pd.DataFrame | None, None, None]:
        """Frames of final prices, and None while waiting for them."""
        self.status = "downloading"
        history = yield from bars.history(Cache(self.cache, self.interval.name, self.report))
        if history.empty and not self.live:
            raise gs.GraphstreamError(
                f"Yahoo has no finished {self.interval.name} bars in that range. Widen it."
            )
        if self.memory and self.span_options.start is None:
            history = _from_a_full_row(history)
        if self.memory is not None:
            self.memory = {"has_run": True}
        self.status = "warming up"
        yield history
        if self.stream:
            self.report.add(
                "New bars are made from ticks, which can differ a little from Yahoo's own"
            )
            ticks = TickAggregator(
                bars.tickers, self.interval.step, bars.hours, self.clock, self.report
            )
            with listening(ticks, self.url):
                yield from bars.follow(ticks)
        elif self.live:
            if not polling_keeps_up(len(bars.tickers), self.interval):
                self.report.add(
                    "These are too many tickers to poll for each bar, so bars will come several at "
                    "a time (a longer interval avoids it)"
                )
            yield from bars.follow(None)

    def _prices(self, frame: pd.DataFrame, last_label: int | None) -> gs.Block:
        labels = frame.index.to_numpy()
        intraday = not self.interval.daily
        times = pd.to_datetime(labels, unit="s", utc=intraday).as_unit("us").rename("time")
        gaps = self._intraday_gaps(labels, last_label) if intraday else None
        block = gs.Block(times, tuple(frame.columns), frame.to_numpy(float), gaps)
        if not self._tracks_ranges:
            return block
        if last_label is not None:  # ranges need no overlap, and a bad one is named only once
            block = block[labels > last_label]
        lows = np.where(np.isnan(block.values), np.nan, 1.0)  # the highs are in units of the lows
        return log_range_variance(block, lows, self.report)

    def _intraday_gaps(self, labels: Array, last_label: int | None) -> Array:
        """True on each row that does not come straight after the one before."""
        step = self.interval.step
        if last_label is not None:
            return np.diff(labels, prepend=last_label) > step
        steps = np.diff(labels, prepend=labels[0] - step)
        if np.count_nonzero(steps < step) > _MOST_MISALIGNED * len(steps):
            raise gs.GraphstreamError(
                f"The {self.interval.name} bars of these exchanges start at different minutes, "
                "so they cannot be aligned. Give interval=15m or 5m."
            )
        return steps > step

    def _split_at_snapshots(self, block: gs.Block, is_history: bool) -> Iterator[gs.Block]:
        """Give the rows in parts, and be `behind` on all but those that earn a snapshot.

        Rows that came together earn one, at the last. The history earns those that it would if the
        source were not followed.
        """
        stride = gs.Source.every if is_history else max(len(block), 1)
        for start in range(0, len(block), stride):
            rows = block[start : start + stride]
            if len(rows) > 1:
                self._behind = True
                yield rows[:-1]
            self._behind = False
            yield rows[-1:]


def _from_a_full_row(history: pd.DataFrame) -> pd.DataFrame:
    """The history from its first row on which most tickers trade.

    A period's start moves with each run. If it fell in a coin's night or weekend, the clean-up
    would not know of the stocks yet, and a store would take those rows for a revision.
    """
    if history.empty:
        return history
    counts = history.loc[: history.index[0] + LONGEST_CLOSURE].count(axis=1)
    return history.loc[(counts >= _MOST_TICKERS * counts.max()).idxmax() :]


def _cache_folder(cache: Any) -> Path | None:
    if isinstance(cache, str | os.PathLike):
        return Path(cache).expanduser()
    check_flag("cache", cache)
    return platformdirs.user_cache_path("graphstream") / "yahoo" if cache else None
