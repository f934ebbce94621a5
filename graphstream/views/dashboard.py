"""The page, served live."""

import asyncio
import contextlib
import ipaddress
import logging
import socket
import threading
import time
import webbrowser
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

from bokeh.document import Document
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado import httpserver, httputil, ioloop, netutil, web

from graphstream.core.graph import Graph
from graphstream.core.sink import Sink
from graphstream.core.source import Source
from graphstream.errors import GraphstreamError, check_number
from graphstream.views.page import View
from graphstream.views.recording import Recording

_REFRESH_MS = 400


class Dashboard(Sink):
    """Serves the latest 1,000 snapshots from a thread of its own, and goes on after the stream ends, until `stop`.

    Parameters
    ----------
    host, port
        Where to listen. Port 0 is any free one. Whoever can reach the address can see the network.
    browser
        Open the page in the user's browser.
    patience
        Seconds without a snapshot after which a live feed is called stalled, unless its own pace is slower.
    """

    wants_events = True

    def __init__(self, host: str = "127.0.0.1", port: int = 0, browser: bool = False, patience: float = 15):
        check_number("port", port, 0, 65535, whole=True)
        self.host, self.port, self.browser, self.patience = host, port, browser, patience
        self.url = ""
        self._recording = Recording(1_000, rolling=True)
        self._lock = threading.Lock()  # held only to add a frame or to copy the list, never while sending
        self._thread: threading.Thread | None = None
        self._ended = ""
        self._latest = self._pace = 0.0

    def open(self, source: Source) -> None:
        self._source, self._ended, self._latest = source, "", time.monotonic()
        if self._thread:
            return
        try:
            sockets = netutil.bind_sockets(self.port, self.host)
        except OSError as error:
            where = f"{self.host}:{self.port}"
            raise GraphstreamError(
                f"Cannot serve at {where}: {error.strerror}. Choose another host or port."
            ) from error
        started: Future[None] = Future()
        thread = threading.Thread(target=lambda: asyncio.run(self._serve(sockets, started)), daemon=True)
        thread.start()
        started.result()
        self._thread = thread
        name = socket.gethostname() if self.host in ("", "0.0.0.0", "::") else self.host
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{sockets[0].getsockname()[1]}/"
        logging.getLogger("graphstream").warning("The dashboard is at %s", self.url)
        if self.browser:
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()

    def write(self, graph: Graph) -> None:
        now = time.monotonic()
        self._pace, self._latest = now - self._latest, now
        with self._lock:
            self._recording.add(graph)

    def close(self) -> None:
        self._ended = "The stream has ended."

    def abort(self) -> None:
        self.stop()

    def wait(self) -> None:
        """Serve until Ctrl-C."""
        with contextlib.suppress(KeyboardInterrupt):
            while thread := self._thread:
                thread.join(0.5)
        self.stop()

    def stop(self) -> None:
        """Stop serving."""
        thread, self._thread = self._thread, None
        if thread:
            self._loop.call_soon_threadsafe(self._stopping.set)
            thread.join(5)

    async def _serve(self, sockets: list[socket.socket], started: Future[None]) -> None:
        try:
            self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
            application = _SameOrigin(self._attend, self.host)
            listener = httpserver.HTTPServer(application)
            listener.add_sockets(sockets)
            server = BaseServer(ioloop.IOLoop.current(), application, listener)
            server.start()
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(None)
        await self._stopping.wait()
        server.stop()
        await listener.close_all_connections()

    def _attend(self, document: Document) -> None:
        """Give a browser its own page. Bokeh skips a refresh while that browser still has the last to take."""
        view = View()

        def refresh() -> None:
            with self._lock:
                recording = self._recording.copy()
            state, trouble = self._state(recording.count)
            view.show(recording, state, self._source.report.lines(), trouble)

        refresh()
        view.attach(document)
        document.add_periodic_callback(refresh, _REFRESH_MS)

    def _state(self, count: int) -> tuple[str, bool]:
        """The state of the feed in words, and whether it calls for attention."""
        status = f" The feed says: {self._source.status}" if self._source.status else ""
        silence = time.monotonic() - self._latest
        if self._ended:
            return self._ended + " It gave too few rows for a graph." * (not count), not count
        if not count:
            return f"Warming up: the first graph comes once the learner has enough rows.{status}", True
        if self._source.live and silence > max(self.patience, 3 * self._pace):
            span = f"{silence:.0f} s" if silence < 120 else f"{silence / 60:,.0f} min"
            return f"No new snapshot for {span}: the feed is quiet or has stalled.{status}", True
        return f"{'Live' if self._source.live else 'Learning'}.{status}", False


class _SameOrigin(BokehTornado):
    """Refuses requests from another site's page, and under a name that another site could point at this machine."""

    def __init__(self, attend: Any, host: str):
        super().__init__(attend, extra_websocket_origins=["*"], include_headers=[], include_cookies=[])
        self._names = {"localhost", host.lower(), socket.gethostname().lower()}

    def find_handler(self, request: httputil.HTTPServerRequest, **options: Any) -> Any:
        origin = request.headers.get("Origin")
        same = origin is None or urlsplit(origin).netloc.lower() == request.host.lower()
        embedded = request.headers.get("Sec-Fetch-Site") == "cross-site" and (
            request.headers.get("Sec-Fetch-Dest") != "document"
        )
        if same and not embedded and (request.host_name in self._names or _is_address(request.host_name)):
            return super().find_handler(request, **options)
        return self.get_handler_delegate(request, web.ErrorHandler, {"status_code": 403})


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
