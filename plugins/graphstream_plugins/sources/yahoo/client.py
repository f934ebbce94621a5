"""Asks for many tickers at once, and backs off when Yahoo or the network fails."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Any, NamedTuple

import graphstream as gs
from graphstream_plugins.sources.yahoo import library
from graphstream_plugins.sources.yahoo.bars import Bars, Failure, Fault, fetch
from graphstream_plugins.sources.yahoo.span import Interval

_THREADS = 4  # few, since Yahoo limits the rate of requests
# Yahoo is reported to refuse a client after some 950 tickers in one go, so long lists are paced.
_BURST = 200  # tickers that are asked for without a wait
_RATE = 5  # tickers a second after those
_BATCH = 50  # tickers between two looks at the pace
_HANG = 5  # seconds without any reply, after which the user is told
_MOST_FAILURES = 4  # of one ticker while others answer; then the rest go on without it
_LONGEST_WAIT = 120  # seconds, so that the end of an outage is noticed soon
HEARTBEAT = 1  # seconds between yields while waiting, as the event loop expects of a live source


class _Policy(NamedTuple):
    """What the user is told of a fault, and how often it is tried before the first rows."""

    trouble: str
    advice: str
    tries: int


_NO_PRICES = _Policy("Yahoo's replies hold no prices", "Try again later.", tries=3)
_POLICIES = {
    Fault.RATE_LIMIT: _Policy(
        "Yahoo is limiting requests",
        "Wait a few minutes and try again, or track fewer tickers.",
        tries=6,
    ),
    Fault.OFFLINE: _Policy("Yahoo cannot be reached", "Check the network connection.", tries=2),
    Fault.BAD_REPLY: _NO_PRICES,
    Fault.UNKNOWN_TICKER: _NO_PRICES,  # said of a ticker that has answered before
}


@dataclass
class _Round:
    """The outcome of one try at each of some tickers."""

    bars: dict[str, Bars] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)

    @property
    def rate_limited(self) -> bool:
        return any(failure.fault is Fault.RATE_LIMIT for failure in self.failures.values())

    @property
    def yahoo_is_up(self) -> bool:
        """Whether each failure can be put down to its own ticker."""
        return bool(self.bars) and not self.rate_limited


class Client:
    """Makes the requests of one pass over a source.

    Each method is a generator that yields about once a second while it waits, and keeps the
    source's status and trouble up to date.

    Attributes
    ----------
    unknown
        The tickers that Yahoo does not know.
    """

    def __init__(self, source: gs.Source, interval: Interval, session: Any, clock: Any) -> None:
        self.source = source
        self.interval = interval
        self.session = session
        self.clock = clock
        self.unknown: set[str] = set()
        self._answered: set[str] = set()
        self._failing: set[str] = set()  # no one waits for these, until they answer again
        self._paid_until = -math.inf  # when the requests so far would have ended, at `_RATE`

    def download(
        self, starts: Mapping[str, int], end: int, keep: Callable[[str, Bars], None], persist: bool
    ) -> Generator[None, None, None]:
        """Pass each ticker's bars to `keep`. One that is unknown, or alone in failing, is left out.

        With `persist`, an outage is waited out, however long it lasts.
        """
        pending = list(starts)
        failure_counts: Counter[str] = Counter()
        n_waits = 0
        # A ticker that has answered is asked again, to tell an outage from one ticker's fault.
        control: list[str] = []
        while pending:
            asked = {ticker: starts[ticker] for ticker in control + pending}
            outcome = yield from self._try_each(asked, end)
            for ticker in pending:
                if ticker in outcome.bars:
                    keep(ticker, outcome.bars[ticker])
                    n_waits = 0
            control = control or list(outcome.bars)[:1]

            done = self._record(outcome, failure_counts)
            pending = [ticker for ticker in pending if ticker not in done]
            if pending:
                n_waits += 1
                failure = self._main_failure(outcome)
                yield from self._back_off(failure, n_waits, persist or outcome.yahoo_is_up)
        self.source.trouble = ""

    def wait(self, until: float) -> Generator[None, None, None]:
        """Let the time pass."""
        while (left := until - self.clock.time()) > 0:
            yield
            self.clock.sleep(min(left, HEARTBEAT))

    def _record(self, outcome: _Round, failure_counts: Counter[str]) -> set[str]:
        """Note what a round shows of each ticker, and return those that need no further try."""
        self._answered.update(outcome.bars)
        self._failing.difference_update(outcome.bars)
        for ticker, failure in outcome.failures.items():
            if failure.fault is Fault.UNKNOWN_TICKER and ticker not in self._answered:
                self.unknown.add(ticker)
        done = self.unknown.union(outcome.bars)
        if not outcome.yahoo_is_up:
            return done

        named = []
        for ticker, failure in outcome.failures.items():
            failure_counts[ticker] += 1
            if failure_counts[ticker] >= _MOST_FAILURES and ticker not in self._failing:
                self._failing.add(ticker)
                named.append(f"{ticker} ({failure.cause})")
        if named:
            step = "Yahoo keeps failing on some tickers, and the rest go on"
            self.source.report.add(step, len(named), named)
        return done | self._failing.intersection(outcome.failures)

    def _main_failure(self, outcome: _Round) -> Failure:
        if outcome.rate_limited:
            return Failure(Fault.RATE_LIMIT)
        failures = outcome.failures.items()
        return next(failure for ticker, failure in failures if ticker not in self.unknown)

    def _back_off(
        self, failure: Failure, n_waits: int, persist: bool
    ) -> Generator[None, None, None]:
        """Wait twice as long as the last time, or give up."""
        policy = _POLICIES[failure.fault]
        trouble = f"{policy.trouble} ({failure.cause})" if failure.cause else policy.trouble
        if not persist and n_waits >= policy.tries:
            raise gs.GraphstreamError(f"{trouble}. {policy.advice}")
        seconds = min(2 ** (n_waits - 1), _LONGEST_WAIT)
        self.source.trouble = trouble
        self.source.status = f"{trouble}; trying again in {seconds} s"
        if persist or failure.fault is Fault.RATE_LIMIT:
            self.source.report.add("Requests were repeated after a wait", 1, [policy.trouble])
        yield from self.wait(self.clock.time() + seconds)

    def _try_each(self, starts: Mapping[str, int], end: int) -> Generator[None, None, _Round]:
        """One try at each ticker. It stops early at a rate limit, or when there is no network."""
        replies: dict[str, Bars | Failure] = {}
        halt = threading.Event()
        library.forget_replies()
        library.open_cache()

        def ask(ticker: str) -> None:
            if halt.is_set():
                return
            reply = fetch(ticker, self.interval, starts[ticker], end, self.session)
            replies[ticker] = reply
            if _has_fault(reply, Fault.RATE_LIMIT) or _is_offline(list(replies.values())):
                halt.set()

        # Unlike an executor's threads, this pool's are daemons, so Ctrl-C waits for no request.
        with ThreadPool(min(_THREADS, len(starts)), library.silence_this_thread) as pool:
            try:
                tickers = list(starts)
                for first in range(0, len(tickers), _BATCH):
                    batch = tickers[first : first + _BATCH]
                    yield from self._keep_pace(len(batch))
                    job = pool.map_async(ask, batch, chunksize=1)
                    yield from self._watch(job, replies, len(tickers))
                    if halt.is_set():
                        break
            finally:
                halt.set()

        outcome = _Round()
        for ticker in starts:  # in the order of asking, whichever thread was first
            reply = replies.get(ticker)
            if isinstance(reply, Bars):
                outcome.bars[ticker] = reply
            elif isinstance(reply, Failure):
                outcome.failures[ticker] = reply
        return outcome

    def _keep_pace(self, n_tickers: int) -> Generator[None, None, None]:
        """Wait until these many more tickers may be asked for."""
        self._paid_until = max(self._paid_until, self.clock.time()) + n_tickers / _RATE
        yield from self.wait(self._paid_until - _BURST / _RATE)

    def _watch(
        self, job: "AsyncResult[Any]", replies: Mapping[str, Any], n_tickers: int
    ) -> Generator[None, None, None]:
        """Wait for the threads, and say how they are getting on."""
        trouble_before = self.source.trouble
        n_replies = len(replies)
        last_reply = time.monotonic()
        job.wait(HEARTBEAT)
        while not job.ready():
            if len(replies) > n_replies:
                n_replies = len(replies)
                last_reply = time.monotonic()
            if time.monotonic() - last_reply > _HANG:
                self.source.status = self.source.trouble = "Yahoo is not answering"
            else:
                self.source.trouble = trouble_before
                self.source.status = f"downloading ({n_replies:,} of {n_tickers:,})"
            yield
            job.wait(HEARTBEAT)
        job.get()  # raises what a thread raised


def _has_fault(reply: Bars | Failure, fault: Fault) -> bool:
    return isinstance(reply, Failure) and reply.fault is fault


def _is_offline(replies: list[Bars | Failure]) -> bool:
    """Whether the first requests, one for each thread, all found no network."""
    first = replies[:_THREADS]
    return len(first) == _THREADS and all(_has_fault(reply, Fault.OFFLINE) for reply in first)
