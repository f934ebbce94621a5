"""Holds Ctrl-C back while a step is half done."""

import functools
import inspect
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from graphstream.errors import Forced

Item = TypeVar("Item")

# A signal this soon after another is the same one: launchers forward what the terminal also sends.
_DUPLICATE_SECONDS = 0.5


class DeferredInterrupts:
    """Lets SIGINT and SIGTERM reach their handlers only where a generator can safely stop."""

    def __init__(self) -> None:
        self._allowed = False
        self._last_signal_time = -_DUPLICATE_SECONDS
        self._pending: Callable[[], object] | None = None

    def guard(self, items: Generator[Item, None, None]) -> Generator[Item, None, None]:
        """Run a generator with signals held back. While its consumer runs, they are not."""
        with closing(items):
            while not _has_ended(items):
                try:
                    while (item := self._advance(items)) is not None:
                        yield item
                except KeyboardInterrupt:
                    if _has_ended(items):
                        raise
                    # It came between two steps, unseen by the generator. Raise it again where the
                    # generator allows it, so that the run ends in order.
                    self._pending = _raise_interrupt
        self._deliver()

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Deliver a signal that is waiting, and any that comes within the block."""
        try:
            self._allowed = True
            self._deliver()
            yield
        finally:
            self._allowed = False

    def _advance(self, items: Iterator[Item]) -> Item | None:
        with self._deferred():
            return next(items, None)

    @contextmanager
    def _deferred(self) -> Iterator[None]:
        handlers: dict[int, Any] = {}
        try:
            # Only the main thread gets signals, and only it may set their handlers.
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    if callable(handler := signal.getsignal(number)):
                        handlers[number] = handler
                        signal.signal(number, functools.partial(self._catch, handler))
            yield
        finally:
            for taken, handler in reversed(handlers.items()):
                signal.signal(taken, handler)

    def _catch(self, handler: Callable[..., object], number: int, frame: Any) -> None:
        now = time.monotonic()
        if now - self._last_signal_time < _DUPLICATE_SECONDS:
            return
        self._last_signal_time = now
        if self._pending and number == signal.SIGINT:
            raise Forced
        self._pending = functools.partial(handler, number, frame)
        if self._allowed:
            self._deliver()

    def _deliver(self) -> None:
        handler = self._pending
        self._pending = None
        if handler:
            handler()


def _has_ended(generator: Generator[Any, None, None]) -> bool:
    return inspect.getgeneratorstate(generator) == inspect.GEN_CLOSED


def _raise_interrupt() -> None:
    raise KeyboardInterrupt
