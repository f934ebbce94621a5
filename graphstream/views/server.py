"""A web server for one page and its stream of events, which refuses other sites."""

import contextlib
import errno
import ipaddress
import json
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Generator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

from graphstream.errors import GraphstreamError

Events = Generator[tuple[str, Any], None, None]
"""Each event's name, and its content for JSON."""

_USUAL_PORTS = range(8650, 8660)  # so that the same command gives the same address
_EVERY_INTERFACE = ("", "0.0.0.0", "::")
_POLL_SECONDS = 0.05  # for the request to shut down
_SEND_SECONDS = 30  # a browser that reads nothing for so long is dropped, and connects again
_STOP_SECONDS = 2  # a browser that hangs does not keep the program from ending


class Server(socketserver.ThreadingTCPServer):
    """Serves `page` at / and a new run of `events` to each request of /events, from threads."""

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows it would share a port that is in use

    def __init__(self, host: str, port: int, page: str, events: Callable[[], Events]):
        self.page = page.encode()
        self.events = events
        self.names = {"localhost", host.lower(), socket.gethostname().lower()}
        self.streams: set[threading.Thread] = set()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        name = socket.gethostname() if host in _EVERY_INTERFACE else host
        if ":" in name:
            name = f"[{name}]"
        self.url = f"http://{name}:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=[_POLL_SECONDS], daemon=True).start()

    @classmethod
    def start(cls, host: str, port: int, page: str, events: Callable[[], Events]) -> "Server":
        """Serve at the port or, if that is 0, at the first free one of the usual ports."""
        for candidate in [port] if port else [*_USUAL_PORTS, 0]:
            try:
                return cls(host, candidate, page, events)
            except OSError as error:
                refusal = error
                if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                    break
        raise GraphstreamError(
            f"Cannot serve at {host}:{candidate}: {refusal.strerror}. Choose another host or port."
        ) from refusal

    def stop(self) -> None:
        """Stop listening, and give the streams a moment to send their last events."""
        self.shutdown()
        self.server_close()
        for stream in self.streams.copy():
            stream.join(_STOP_SECONDS)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = _SEND_SECONDS

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the browser has gone
            super().handle()

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not self._is_for_this_host() or self._is_from_another_site():
            self.send_error(HTTPStatus.FORBIDDEN)
        elif path == "/":
            self._begin("text/html")
            self.wfile.write(self.server.page)
        elif path == "/events":
            self._stream()
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are no news to the user."""

    def _begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()

    def _stream(self) -> None:
        self.server.streams.add(threading.current_thread())
        try:
            self._begin("text/event-stream")
            for name, content in self.server.events():
                self.wfile.write(f"event: {name}\ndata: {json.dumps(content)}\n\n".encode())
        finally:
            self.server.streams.discard(threading.current_thread())

    def _is_for_this_host(self) -> bool:
        """A site can point a name of its own at this machine (DNS rebinding), but no address."""
        try:
            name = urlsplit(f"//{self.headers.get('Host', '')}").hostname or ""
            if name not in self.server.names:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def _is_from_another_site(self) -> bool:
        """Whether another site's page calls or embeds this one. To follow a link is neither."""
        origin = self.headers.get("Origin")
        if (
            origin is not None
            and origin.partition("://")[2].lower() != self.headers["Host"].lower()
        ):
            return True
        cross_site = self.headers.get("Sec-Fetch-Site") == "cross-site"
        return cross_site and self.headers.get("Sec-Fetch-Dest") != "document"
