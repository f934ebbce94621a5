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
_ECHO = 0.5  # seconds within which a signal is the last one again: launchers forward what the terminal also sends


class Gate:
    """Lets SIGINT and SIGTERM reach their handlers only where a generator says that it can stop."""

    def __init__(self) -> None:
        self._open = False
        self._last = -_ECHO
        self._waiting: Callable[[], object] | None = None

    def guard(self, items: Generator[Item, None, None]) -> Generator[Item, None, None]:
        """Run a generator with signals held back. While its consumer runs, they are not."""
        with closing(items):
            while inspect.getgeneratorstate(items) != inspect.GEN_CLOSED:
                try:
                    while True:
                        with self._held():
                            item = next(items, None)
                        if item is None:
                            break
                        yield item
                except KeyboardInterrupt:
                    if inspect.getgeneratorstate(items) == inspect.GEN_CLOSED:
                        raise
                    self._waiting = functools.partial(
                        signal.default_int_handler, signal.SIGINT, None
                    )  # between two steps
        self._deliver()

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Deliver a signal that is waiting, and any that comes within the block."""
        try:
            self._open = True
            self._deliver()
            yield
        finally:
            self._open = False

    @contextmanager
    def _held(self) -> Iterator[None]:
        handlers: dict[int, Any] = {}
        try:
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
        if time.monotonic() - self._last < _ECHO:
            return
        self._last = time.monotonic()
        if self._waiting and number == signal.SIGINT:
            raise Forced
        self._waiting = functools.partial(handler, number, frame)
        if self._open:
            self._deliver()

    def _deliver(self) -> None:
        waiting, self._waiting = self._waiting, None
        if waiting:
            waiting()
