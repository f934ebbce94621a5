"""Keeps yfinance's WebSocket open, on threads of its own, so it works beside a notebook's event loop too."""

import contextlib
import threading
import time
import warnings
from collections.abc import Iterator

import yfinance as yf

from graphstream_plugins.sources.yahoo import library
from graphstream_plugins.sources.yahoo.ticks import Ticks

_RENEW = 15  # seconds between subscriptions, as in yfinance's asynchronous client
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60

# yfinance shows its users a notice from websockets that only its authors can act on.
warnings.filterwarnings("ignore", r"connect\(\) must be used", DeprecationWarning, "yfinance")


@contextlib.contextmanager
def listening(tickers: list[str], ticks: Ticks, url: str | None) -> Iterator[None]:
    """Pass ticks on for as long as the block runs. A dropped connection is opened again, with back-off."""
    stop = threading.Event()
    keeper = threading.Thread(target=_keep_open, args=(tickers, ticks, url, stop), name="yahoo-keeper", daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stop.set()
        keeper.join(2)


def _keep_open(tickers: list[str], ticks: Ticks, url: str | None, stop: threading.Event) -> None:
    library.hush_this_thread()
    pause = _FIRST_WAIT
    while not stop.is_set():
        began = time.monotonic()
        socket = yf.WebSocket(url, verbose=False) if url else yf.WebSocket(verbose=False)
        with contextlib.suppress(Exception), socket:  # whatever the fault, polling covers for it until the next try
            _listen(socket, tickers, ticks, stop)
        pause = _FIRST_WAIT if time.monotonic() - began > _LONGEST_WAIT else pause
        stop.wait(pause)
        pause = min(2 * pause, _LONGEST_WAIT)


def _listen(socket: yf.WebSocket, tickers: list[str], ticks: Ticks, stop: threading.Event) -> None:
    def read() -> None:
        library.hush_this_thread()
        with contextlib.suppress(Exception):  # it returns or raises on a drop, by a setting of the whole process
            socket.listen(ticks.add)

    socket.subscribe(tickers)
    ticks.restart(connected=True)
    reader = threading.Thread(target=read, name="yahoo-reader", daemon=True)
    try:
        reader.start()
        renewed = time.monotonic()
        while not stop.wait(0.1) and reader.is_alive():
            if time.monotonic() - renewed > _RENEW:
                socket.subscribe(tickers)
                renewed = time.monotonic()
    finally:
        ticks.restart(connected=False)
