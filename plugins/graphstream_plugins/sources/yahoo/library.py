"""Makes yfinance raise its errors, and keeps it from printing them, for our own calls."""

import contextlib
import logging
import threading
from collections.abc import Iterator

import yfinance as yf

_thread = threading.local()
_lock = threading.Lock()
_settings: list[bool] = []  # what each call in progress found; the first is the user's own

logging.getLogger("yfinance").addFilter(lambda record: record.levelno < logging.WARNING or not vars(_thread))


def hush_this_thread() -> None:
    """Drop yfinance's warnings on this thread. What goes wrong is told in our own words."""
    _thread.hushed = True


@contextlib.contextmanager
def raising() -> Iterator[None]:
    """Left to itself, yfinance gives the same empty frame for no bars, no such ticker and no network."""
    with _lock:
        _settings.append(yf.config.debug.hide_exceptions)
        yf.config.debug.hide_exceptions = False
    try:
        yield
    finally:
        with _lock:
            yf.config.debug.hide_exceptions = _settings.pop()


def forget_replies() -> None:
    """yfinance remembers failed replies too, and would give them again to a retry."""
    yf.data.YfData.cache_get.cache_clear()
