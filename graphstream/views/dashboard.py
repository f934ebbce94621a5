"""The page, served live."""

import contextlib
import logging
import threading
import webbrowser
from typing import Any

from graphstream.core.graph import Graph
from graphstream.core.sink import Sink
from graphstream.core.source import Source
from graphstream.errors import check_number, writable
from graphstream.views import packing
from graphstream.views.buffer import FrameBuffer
from graphstream.views.health import Health, State
from graphstream.views.placement import Placement, arrange
from graphstream.views.report import render_page
from graphstream.views.server import Events, Server

_REFRESH_SECONDS = 0.4  # quick enough to look live, and a page has time to redraw in between
_FRAMES = 1_000
_GROWTH = 1.25  # of the history, after which its nodes are clustered afresh
_WAKE_SECONDS = 0.5  # on Windows, Ctrl-C does not interrupt a wait without a limit


class Dashboard(Sink):
    """A sink that serves the snapshots as a live page.

    It serves from threads of its own, and goes on after the stream ends, until `stop`.

    Parameters
    ----------
    host, port
        Where to listen. Port 0 is 8650, or the next free one. Whoever can reach the address can
        see the network.
    browser
        Open the page in the user's browser.
    patience
        The seconds that a row may be late before the feed is called stalled. Where the source does
        not say when a row is due, the seconds without a snapshot, unless its own pace is slower.

    Attributes
    ----------
    url
        The address of the page, once the run has begun.

    Examples
    --------
    >>> import graphstream as gs
    >>> dashboard = Dashboard()
    >>> graphs = list(gs.track("market:nodes=8,rows=100", "laplacian:window=100", out=dashboard))
    >>> dashboard.url.startswith("http://127.0.0.1:")
    True
    >>> dashboard.stop()  # or dashboard.wait(), to serve until Ctrl-C
    """

    wants_events = True

    def __init__(
        self, host: str = "127.0.0.1", port: int = 0, browser: bool = False, patience: float = 15
    ):
        check_number("port", port, 0, 65535, whole=True)
        self.host = host
        self.port = port
        self.browser = browser
        self.patience = patience
        self.url = ""
        self._buffer = FrameBuffer(_FRAMES)
        self._lock = threading.Lock()  # held to add a frame or copy the list, never while sending
        self._server: Server | None = None
        self._stopping = threading.Event()

    def open(self, source: Source) -> None:
        """Start to serve, unless an earlier run has, and note the address."""
        self._health = Health(source)
        if self._server:
            return
        self._stopping.clear()
        self._server = Server.start(self.host, self.port, render_page(None), self._events)
        self.url = self._server.url
        logging.getLogger("graphstream").warning("The dashboard is at %s", self.url)
        if self.browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()

    def write(self, graph: Graph) -> None:
        """Add a snapshot. This never waits for a browser."""
        with self._lock:
            self._health.note_snapshot(graph.time)
            self._buffer.add(graph)

    def close(self) -> None:
        """Say on the page how the run ended, and go on serving."""
        self._health.end(self.stopped_by)

    def abort(self) -> None:
        """Tell the open pages why the run has failed, and stop serving."""
        if self._server:
            self.close()
            self.stop()

    def wait(self) -> None:
        """Serve until Ctrl-C."""
        with contextlib.suppress(KeyboardInterrupt):
            while self._server:
                self._stopping.wait(_WAKE_SECONDS)
        self.stop()

    def stop(self) -> None:
        """Tell the open pages, and stop serving."""
        server = self._server
        self._server = None
        self._stopping.set()
        if server:
            server.stop()

    def _events(self) -> Events:
        """All that one page needs: the history so far, and then what is new, until `stop`."""
        sent = 0
        placement: Placement | None = None
        while True:
            is_last = self._stopping.is_set()
            with self._lock:
                news = self._buffer.copy() if self._buffer.count > sent else None
            if news and news.nodes:
                for piece in packing.pieces(news, sent):
                    yield "piece", piece
                if placement is None or _is_outgrown(placement, news):
                    placement = arrange(news, placement)
                yield "head", packing.head(news, placement)
                sent = news.count
            yield "feed", self._feed(is_last)
            if is_last:
                return
            self._stopping.wait(_REFRESH_SECONDS)

    def _feed(self, is_last: bool) -> dict[str, Any]:
        source = self._health.source
        return {
            "title": writable(source.title),
            "state": self._state(is_last)._asdict(),
            "cleanup": list(map(writable, source.report.lines())),
            "isLast": is_last,
        }

    def _state(self, is_last: bool) -> State:
        state = self._health.state(self.patience)
        if is_last and state.level != "failed":
            words = "The program was stopped, so this page no longer changes."
            return State("Stopped", words, "warning")
        return state


def _is_outgrown(placement: Placement, buffer: FrameBuffer) -> bool:
    has_newcomers = len(buffer.nodes) > len(placement.nodes)
    return has_newcomers or not placement.informed or buffer.count >= _GROWTH * placement.snapshots
