"""Asks for many tickers at once, and backs off when Yahoo or the network fails."""

import threading
from collections import Counter
from collections.abc import Callable, Generator, Mapping
from multiprocessing.pool import (
    ThreadPool,  # its threads are daemons, so Ctrl-C waits for no request
)
from typing import Any

import graphstream as gs
from graphstream_plugins.sources.yahoo import library
from graphstream_plugins.sources.yahoo.bars import Bars, Failure, fetch
from graphstream_plugins.sources.yahoo.span import Interval

_THREADS = 4
_STRIKES = 4  # failures of one ticker, while others answer, before the rest go on without it
_LONGEST_WAIT = 120
_TRIES = {"limited": 6, "offline": 2, "broken": 3, "unknown": 3}  # before the first rows; after them, without end
_TROUBLE = {
    "limited": ("Yahoo is limiting requests", "Wait a few minutes and try again, or track fewer tickers."),
    "offline": ("Yahoo cannot be reached", "Check the network connection."),
    **dict.fromkeys(("broken", "unknown"), ("Yahoo's replies hold no prices", "Try again later.")),
}


class Client:
    """Each method is a generator that yields about once a second while it waits, and keeps `source.status`."""

    def __init__(self, source: gs.Source, interval: Interval, session: Any, clock: Any) -> None:
        self.source, self.interval, self.session, self.clock = source, interval, session, clock
        self.unknown: set[str] = set()
        self._answered: set[str] = set()
        self._ailing: set[str] = set()

    def gather(
        self, starts: Mapping[str, int], end: int, patient: bool, keep: Callable[[str, Bars], None]
    ) -> Generator[None, None, None]:
        """Pass the bars of each ticker to `keep`. One that is unknown, or alone in failing, is named and left out."""
        pending, strikes, outages = list(starts), Counter[str](), 0
        witness: list[str] = []  # a ticker that has answered, asked again to tell an outage from one ticker's fault
        while pending:
            replies = yield from self._round({ticker: starts[ticker] for ticker in witness + pending}, end)
            good = {ticker: reply for ticker, reply in replies.items() if isinstance(reply, Bars)}
            failed = {ticker: reply for ticker, reply in replies.items() if isinstance(reply, Failure)}
            for ticker in filter(good.__contains__, pending):
                keep(ticker, good[ticker])
                outages = 0
            self._answered.update(good)
            self._ailing.difference_update(good)
            witness = witness or list(good)[:1]
            self.unknown.update(t for t, why in failed.items() if why.kind == "unknown" and t not in self._answered)
            limited = any(why.kind == "limited" for why in failed.values())
            if good and not limited:
                strikes.update(failed.keys())
                self._set_aside({t: why for t, why in failed.items() if strikes[t] >= _STRIKES or t in self._ailing})
            done = {*good, *self.unknown, *(self._ailing.intersection(failed) if good and not limited else ())}
            if pending := [ticker for ticker in pending if ticker not in done]:
                why = Failure("limited") if limited else next(failed[t] for t in failed if t not in self.unknown)
                outages += 1
                yield from self._back_off(why, outages, hopeful=patient or bool(good and not limited))

    def wait(self, until: float) -> Generator[None, None, None]:
        while (left := until - self.clock.time()) > 0:
            yield
            self.clock.sleep(min(left, 1))

    def _set_aside(self, failed: Mapping[str, Failure]) -> None:
        if fresh := [f"{ticker} ({why.cause})" for ticker, why in failed.items() if ticker not in self._ailing]:
            self.source.report.add("Yahoo keeps failing on some tickers, and the rest go on", len(fresh), fresh)
        self._ailing.update(failed)

    def _back_off(self, why: Failure, count: int, hopeful: bool) -> Generator[None, None, None]:
        trouble, mend = _TROUBLE[why.kind]
        if not hopeful and count >= _TRIES[why.kind]:
            raise gs.GraphstreamError(f"{trouble}{f' ({why.cause})' if why.cause else ''}. {mend}")
        pause = min(2 ** min(count - 1, 10), _LONGEST_WAIT)
        self.source.status = f"{trouble}; trying again in {pause} s"
        if hopeful or why.kind == "limited":
            self.source.report.add("Requests were repeated after a wait", 1, [trouble])
        yield from self.wait(self.clock.time() + pause)

    def _round(self, starts: Mapping[str, int], end: int) -> Generator[None, None, dict[str, Bars | Failure]]:
        """One try at each ticker. It stops early at a rate limit, or when there is plainly no network."""
        replies: dict[str, Bars | Failure] = {}
        halt = threading.Event()

        def ask(ticker: str) -> None:
            if not halt.is_set():
                reply = replies[ticker] = fetch(ticker, self.interval, starts[ticker], end, self.session)
                kinds = [getattr(r, "kind", "") for r in list(replies.values())[:_THREADS]]
                if reply == Failure("limited") or kinds == ["offline"] * _THREADS:
                    halt.set()

        with ThreadPool(min(_THREADS, len(starts)), library.hush_this_thread) as pool:
            try:
                job = pool.map_async(ask, starts, chunksize=1)
                job.wait(1)
                while not job.ready():
                    self.source.status = f"downloading ({len(replies):,} of {len(starts):,})"
                    yield
                    job.wait(1)
            finally:
                halt.set()
        job.get()
        return {ticker: replies[ticker] for ticker in starts if ticker in replies}
