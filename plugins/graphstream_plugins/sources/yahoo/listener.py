"""Keeps yfinance's WebSockets open.

It runs on threads of its own, so that it works beside a notebook's event loop too.
"""

import contextlib
import threading
import time
import warnings
from collections.abc import Iterator

import yfinance as yf

from graphstream_plugins.sources.yahoo import library
from graphstream_plugins.sources.yahoo.ticks import TickAggregator

# All in seconds.
_RENEWAL = 15  # between subscriptions, as in yfinance's asynchronous client
_FIRST_WAIT = 0.5  # before a dropped connection is opened again; each failure doubles it
_LONGEST_WAIT = 60
_CHECK_EVERY = 0.1  # how soon a drop is noticed
_CLOSING_TIME = 2  # the longest that the end of a run waits for the connection to close

# yfinance shows its users a notice from websockets that only its authors can act on.
warnings.filterwarnings("ignore", r"connect\(\) must be used", DeprecationWarning, "yfinance")


@contextlib.contextmanager
def listening(ticks: TickAggregator, url: str | None) -> Iterator[None]:
    """Pass ticks on while the block runs. A dropped connection is opened again, with back-off."""
    stop = threading.Event()
    keepers = [
        threading.Thread(
            target=_keep_open, args=(connection, ticks, url, stop), name="yahoo-keeper", daemon=True
        )
        for connection in range(len(ticks.subscriptions))
    ]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stop.set()
        deadline = time.monotonic() + _CLOSING_TIME
        for keeper in keepers:
            keeper.join(deadline - time.monotonic())


def _keep_open(
    connection: int, ticks: TickAggregator, url: str | None, stop: threading.Event
) -> None:
    library.silence_this_thread()
    wait = _FIRST_WAIT
    while not stop.is_set():
        began = time.monotonic()
        socket = yf.WebSocket(url, verbose=False) if url else yf.WebSocket(verbose=False)
        # Whatever the fault, polling covers for it until the next try.
        with contextlib.suppress(Exception), socket:
            _listen(socket, connection, ticks, stop)
        if time.monotonic() - began > _LONGEST_WAIT:  # it was sound, so this is a new outage
            wait = _FIRST_WAIT
        stop.wait(wait)
        wait = min(2 * wait, _LONGEST_WAIT)


def _listen(
    socket: yf.WebSocket, connection: int, ticks: TickAggregator, stop: threading.Event
) -> None:
    """Renew the subscription until the connection drops or the run stops."""
    tickers = ticks.subscriptions[connection]
    socket.subscribe(tickers)
    ticks.restart(connected=True, connection=connection)
    reader = threading.Thread(target=_read, args=(socket, ticks), name="yahoo-reader", daemon=True)
    try:
        reader.start()
        renewed = time.monotonic()
        while not stop.wait(_CHECK_EVERY) and reader.is_alive():
            if time.monotonic() - renewed > _RENEWAL:
                socket.subscribe(tickers)
                renewed = time.monotonic()
    finally:
        ticks.restart(connected=False, connection=connection)


def _read(socket: yf.WebSocket, ticks: TickAggregator) -> None:
    library.silence_this_thread()
    # On a drop, yfinance either returns or raises, by a setting of the whole process.
    with contextlib.suppress(Exception):
        socket.listen(ticks.add)
