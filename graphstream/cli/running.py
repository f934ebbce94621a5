"""What the commands that show snapshots share."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from graphstream.cli import console, exits


@contextlib.contextmanager
def dashboard(serve: bool, host: str, port: int) -> Iterator[list[Any]]:
    """The dashboard as a list of one sink, or of none. It outlasts the block until Ctrl-C."""
    if not serve:
        yield []
        return
    from graphstream.views.dashboard import Dashboard

    sink = Dashboard(host=host, port=port, browser=sys.stderr.isatty())
    try:
        yield [sink]
        if not exits.received:
            with contextlib.suppress(KeyboardInterrupt):
                console.note(f"The rows have ended. The dashboard stays at {sink.url} until Ctrl-C.")
                sink.wait()
    finally:
        sink.stop()
