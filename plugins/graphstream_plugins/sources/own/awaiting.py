"""Reads an asynchronous iterable from ordinary code."""

import asyncio
import concurrent.futures
import threading
from collections.abc import AsyncIterable, AsyncIterator, Generator
from typing import Any

QUIET = object()
"""Stands for a second in which no item came."""

_END = object()
_LONGEST_WAIT = 1.0  # seconds, so that the event loop of `track` stays responsive


def awaited(items: AsyncIterable[Any]) -> Generator[Any, None, None]:
    """Each item when it is asked for, and `QUIET` for each second without one.

    The iterable runs in an event loop on a thread of its own, since the caller's thread may be
    running one already, as in a notebook.
    """
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=_serve, args=[loop], daemon=True)
    thread.start()
    try:
        iterator = aiter(items)
        while True:
            coming = asyncio.run_coroutine_threadsafe(_next(iterator), loop)
            while not concurrent.futures.wait([coming], _LONGEST_WAIT).done:
                yield QUIET
            if coming.result() is _END:
                return
            yield coming.result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    # On leaving, the runner cancels what still waits and lets generators run their `finally`.
    with asyncio.Runner(loop_factory=lambda: loop):
        loop.run_forever()


async def _next(iterator: AsyncIterator[Any]) -> Any:
    return await anext(iterator, _END)
