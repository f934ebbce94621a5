"""The dashboard, for the commands that take ``--serve``."""

import contextlib
import sys
from collections.abc import Iterator

from graphstream.cli import console, exits
from graphstream.core.sink import Sink


@contextlib.contextmanager
def dashboard(serve: bool, host: str, port: int) -> Iterator[list[Sink]]:
    """The dashboard as a list of one sink, or of none. It outlasts the block until Ctrl-C."""
    if not serve:
        yield []
        return
    from graphstream.views.dashboard import Dashboard  # SciPy is slow to import

    sink = Dashboard(host=host, port=port, browser=sys.stderr.isatty())
    try:
        yield [sink]
        if not exits.received:
            with contextlib.suppress(KeyboardInterrupt):
                console.note(
                    f"The rows have ended. The dashboard stays at {sink.url} until Ctrl-C."
                )
                sink.wait()
    finally:
        sink.stop()
