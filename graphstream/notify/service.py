"""Sends a message through apprise, and keeps the URL out of every log and error."""

import contextlib
import contextvars
import logging
import os
import re
import urllib.parse
from collections.abc import Iterator

from graphstream.errors import GraphstreamError

_LIBRARIES = ("apprise", "urllib3", "requests", "oauthlib")  # these log the addresses that they use
_WEBHOOKS = {"http": "json", "https": "jsons"}
# Discord acts on these even in plain text. A space of no width disarms them.
_MENTION = re.compile(r"@(?=everyone|here|[!&]?\d+>)")

_is_ours = contextvars.ContextVar("is_ours", default=False)  # apprise's threads inherit it


class Service:
    """One destination.

    Attributes
    ----------
    name
        The kind of service, such as Slack, which is all that may be said of it.
    """

    def __init__(self, url: str):
        try:
            import apprise
        except ImportError:
            raise GraphstreamError(
                "Notifications need apprise. Install it with: pip install 'graphstream[notify]'"
            ) from None
        url = _from_environment(url)
        service = None
        with _unlogged(), contextlib.suppress(Exception):  # an error may quote the URL
            service = apprise.Apprise.instantiate(url.strip())
            if service is None:
                service = apprise.Apprise.instantiate(_as_webhook(url.strip()))
        if service is None:
            raise GraphstreamError(
                "The URL to notify is not one that apprise can use. Write it like "
                "https://HOST/PATH, slack://TOKEN/CHANNEL or mailtos://USER:PASSWORD@HOST."
            )
        self.name = str(service.service_name)
        self._apprise = apprise.Apprise(service)

    def send(self, title: str, body: str) -> bool:
        """Try once to deliver plain text, and say whether it arrived."""
        body = _MENTION.sub("@\N{ZERO WIDTH SPACE}", body)
        with _unlogged(), contextlib.suppress(Exception):
            return bool(self._apprise.notify(body, title, body_format="text"))
        return False


def _from_environment(url: str) -> str:
    """What ``env:NAME`` stands for. Other users can see a command's arguments, but not that."""
    if not str(url).startswith("env:"):
        return url
    if found := os.environ.get(url.removeprefix("env:")):
        return found
    # The name is not quoted, since the shell may have put the URL in its place.
    raise GraphstreamError(
        "The environment variable that env: names is not set. Export it, and give its name "
        "without a dollar sign."
    )


def _as_webhook(url: str) -> str:
    """A web address, as the URL with which apprise posts JSON to it."""
    parts = urllib.parse.urlsplit(url)
    # apprise passes on the arguments that start with a minus, and takes the rest as its own.
    query = "&".join(f"-{argument}" for argument in parts.query.split("&") if argument)
    return parts._replace(scheme=_WEBHOOKS[parts.scheme], query=query).geturl()


def _is_not_ours(record: logging.LogRecord) -> bool:
    return not _is_ours.get()


@contextlib.contextmanager
def _unlogged() -> Iterator[None]:
    """Drop what the libraries log of our own calls. A filter sees no child logger's records."""
    for name in list(logging.root.manager.loggerDict):
        if name.startswith(_LIBRARIES):
            logging.getLogger(name).addFilter(_is_not_ours)
    token = _is_ours.set(True)
    try:
        yield
    finally:
        _is_ours.reset(token)
