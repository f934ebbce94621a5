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
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from bokeh.document import Document
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado import httpserver, httputil, ioloop, netutil, web

from graphstream.core.graph import Graph
from graphstream.core.sink import Sink
from graphstream.core.source import Source
from graphstream.errors import GraphstreamError, check_number
from graphstream.views.buffer import FrameBuffer
from graphstream.views.page import View

_REFRESH_MS = 400  # quick enough to look live, and a page has time to redraw in between
_FRAMES = 1_000
_STALLED_INTERVALS = 3  # a feed that is this many times slower than it last was has stalled
_STOP_SECONDS = 5  # a browser that hangs on does not keep the program from ending
_WAKE_SECONDS = 0.5  # on Windows, Ctrl-C does not interrupt a wait without a limit
_EVERY_INTERFACE = ("", "0.0.0.0", "::")


class _State(NamedTuple):
    """The state of the feed in words, and whether it calls for attention."""

    words: str
    trouble: bool


class Dashboard(Sink):
    """A sink that serves the latest 1,000 snapshots as a live page.

    It serves from a thread of its own, and goes on after the stream ends, until `stop`.

    Parameters
    ----------
    host, port
        Where to listen. Port 0 is any free one. Whoever can reach the address can see the network.
    browser
        Open the page in the user's browser.
    patience
        Seconds without a snapshot after which a live feed is called stalled, unless its own pace
        is slower.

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
    >>> dashboard.stop()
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
        self._buffer = FrameBuffer(_FRAMES, rolling=True)
        self._lock = threading.Lock()  # held to add a frame or copy the list, never while sending
        self._thread: threading.Thread | None = None
        self._ended = False
        self._last_write = 0.0
        self._last_interval = 0.0

    def open(self, source: Source) -> None:
        """Start to serve, unless an earlier run has, and note the address."""
        self._source = source
        self._ended = False
        self._last_write = time.monotonic()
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
        serving = self._serve(sockets, started)
        thread = threading.Thread(target=asyncio.run, args=(serving,), daemon=True)
        thread.start()
        started.result()  # raises here what went wrong there
        self._thread = thread
        self.url = _url(self.host, port=sockets[0].getsockname()[1])
        logging.getLogger("graphstream").warning("The dashboard is at %s", self.url)
        if self.browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()

    def write(self, graph: Graph) -> None:
        """Add a snapshot. This never waits for a browser."""
        now = time.monotonic()
        self._last_interval = now - self._last_write
        self._last_write = now
        with self._lock:
            self._buffer.add(graph)

    def close(self) -> None:
        """Say on the page that the stream has ended, and go on serving."""
        self._ended = True

    def abort(self) -> None:
        """Stop serving, since the run has failed."""
        self.stop()

    def wait(self) -> None:
        """Serve until Ctrl-C."""
        with contextlib.suppress(KeyboardInterrupt):
            while thread := self._thread:
                thread.join(_WAKE_SECONDS)
        self.stop()

    def stop(self) -> None:
        """Stop serving."""
        thread = self._thread
        self._thread = None
        if thread:
            self._loop.call_soon_threadsafe(self._stopping.set)
            thread.join(_STOP_SECONDS)

    async def _serve(self, sockets: list[socket.socket], started: Future[None]) -> None:
        try:
            self._loop = asyncio.get_running_loop()
            self._stopping = asyncio.Event()
            application = _SameOrigin(self._make_page, self.host)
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

    def _make_page(self, document: Document) -> None:
        """Give a browser its own page. Bokeh skips a refresh while the last is still on its way."""
        view = View()

        def refresh() -> None:
            with self._lock:
                buffer = self._buffer.copy()
            state = self._state(buffer.count)
            view.show(buffer, state.words, self._source.report.lines(), state.trouble)

        refresh()
        view.attach(document)
        document.add_periodic_callback(refresh, _REFRESH_MS)

    def _state(self, snapshots: int) -> _State:
        if self._ended and snapshots:
            return _State("The stream has ended.", trouble=False)
        if self._ended:
            return _State("The stream has ended. It gave too few rows for a graph.", trouble=True)
        status = f" The feed says: {self._source.status}" if self._source.status else ""
        if not snapshots:
            words = "Warming up: the first graph comes once the learner has enough rows."
            return _State(words + status, trouble=True)
        if not self._source.live:
            return _State(f"Learning.{status}", trouble=False)
        silence = time.monotonic() - self._last_write
        if silence > max(self.patience, _STALLED_INTERVALS * self._last_interval):
            span = f"{silence:.0f} s" if silence < 120 else f"{silence / 60:,.0f} min"
            words = f"No new snapshot for {span}: the feed is quiet or has stalled."
            return _State(words + status, trouble=True)
        return _State(f"Live.{status}", trouble=False)


class _SameOrigin(BokehTornado):
    """Refuses requests from another site's page, or under a name that such a site could own."""

    def __init__(self, make_page: Any, host: str):
        # Bokeh's own check of origins knows neither a forwarded port nor the machine's addresses.
        super().__init__(
            make_page, extra_websocket_origins=["*"], include_headers=[], include_cookies=[]
        )
        self._names = {"localhost", host.lower(), socket.gethostname().lower()}

    def find_handler(self, request: httputil.HTTPServerRequest, **options: Any) -> Any:
        # A site can point a name of its own at this machine (DNS rebinding), but not an address.
        known_host = request.host_name in self._names or _is_address(request.host_name)
        if known_host and not _is_from_another_site(request):
            return super().find_handler(request, **options)
        return self.get_handler_delegate(request, web.ErrorHandler, {"status_code": 403})


def _is_from_another_site(request: httputil.HTTPServerRequest) -> bool:
    """Whether another site's page calls or embeds this one. Following a link to it is neither."""
    origin = request.headers.get("Origin")
    if origin is not None and urlsplit(origin).netloc.lower() != request.host.lower():
        return True
    cross_site = request.headers.get("Sec-Fetch-Site") == "cross-site"
    return cross_site and request.headers.get("Sec-Fetch-Dest") != "document"


def _url(host: str, port: int) -> str:
    name = socket.gethostname() if host in _EVERY_INTERFACE else host
    if ":" in name:  # an IPv6 address
        name = f"[{name}]"
    return f"http://{name}:{port}/"


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
