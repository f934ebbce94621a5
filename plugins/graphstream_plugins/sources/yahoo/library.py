"""Makes yfinance raise its errors, and keeps it from printing them, for our own calls."""

import contextlib
import logging
import threading
from collections.abc import Iterator

import yfinance as yf

_this_thread = threading.local()
_lock = threading.Lock()
_saved_settings: list[bool] = []  # what each call in progress found; the first is the user's own


def _should_log(record: logging.LogRecord) -> bool:
    return record.levelno < logging.WARNING or not getattr(_this_thread, "silenced", False)


logging.getLogger("yfinance").addFilter(_should_log)


def silence_this_thread() -> None:
    """Drop yfinance's warnings on this thread. What goes wrong is told in our own words."""
    _this_thread.silenced = True


@contextlib.contextmanager
def raising() -> Iterator[None]:
    """Make yfinance raise, and restore the user's setting once the last such call has ended.

    Left to itself, it gives the same empty frame for no bars, no such ticker and no network.
    """
    with _lock:
        _saved_settings.append(yf.config.debug.hide_exceptions)
        yf.config.debug.hide_exceptions = False
    try:
        yield
    finally:
        with _lock:
            yf.config.debug.hide_exceptions = _saved_settings.pop()


def forget_replies() -> None:
    """Empty yfinance's memory of replies, which would give a failed or incomplete one again."""
    yf.data.YfData.cache_get.cache_clear()


def open_cache() -> None:
    """Open yfinance's cache of time zones before any thread does.

    Threads race to create its folder, and the loser turns the cache off, which doubles every later
    request. A cache that cannot be opened fails again in a request, where the fault is reported.
    """
    with contextlib.suppress(Exception):
        yf.cache.get_tz_cache().initialise()
