"""Gathers a run's new events into few messages, which a thread of its own delivers."""

import logging
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from graphstream.core.graph import Graph
from graphstream.core.sink import Messenger
from graphstream.core.source import Source
from graphstream.errors import check_flag
from graphstream.events import Event, describe
from graphstream.notify.service import Service
from graphstream.times import format_time

_LINES = 10  # of each kind of event in one message, which then fits a phone's screen
_LONGEST_LINE = 300  # characters, whatever the series are called

# All in seconds.
_GATHERING = 2.0  # for the events that follow the first closely, as those of a back-fill do
_BETWEEN_MESSAGES = 60.0
_FIRST_RETRY = 1.0  # each failure doubles it
_LONGEST_RETRY = 300.0
_CLOSING_TIME = 15.0  # the longest that the end of a run waits for its last message

_CLOSING_TRIES = 3

_log = logging.getLogger("graphstream")


@dataclass
class _Backlog:
    """The number of unsent events of one kind, and the latest of them."""

    noun: str
    count: int = 0
    latest: deque[Event] = field(default_factory=lambda: deque(maxlen=_LINES))

    def add(self, events: list[Event]) -> None:
        self.count += len(events)
        self.latest.extend(events)

    def drop_oldest(self, count: int) -> None:
        self.count -= count
        while len(self.latest) > self.count:
            self.latest.popleft()

    def heading(self) -> str:
        return f"1 {self.noun}" if self.count == 1 else f"{self.count:,} {self.noun}s"

    def lines(self) -> list[str]:
        """The newest first."""
        lines = [_line(event) for event in reversed(self.latest)]
        if self.count > len(lines):
            lines.append(f"Earlier {self.noun}s, not listed: {self.count - len(lines):,}")
        return lines


class Notifier(Messenger):
    """Sends a run's alerts by mail, to a chat or to a webhook. It needs the extra ``notify``.

    A live run sends at most one message a minute, and any other sends one at its end. Of a store's
    earlier runs, only what they could not deliver is sent. A failure is logged, and never stops
    the run.

    Parameters
    ----------
    url
        A URL of apprise, the address of a webhook, or ``env:NAME`` for an environment variable that
        holds one. It is never shown or stored.
    edges
        Send the edges that appear and vanish too.

    Examples
    --------
    Nothing is sent until it is given to `track`, as ``out=[notifier]``.

    >>> Notifier("https://example.com/hooks/secret", edges=True)
    <Notifier to JSON>
    """

    def __init__(self, url: str, edges: bool = False):
        check_flag("edges", edges)
        self.edges = edges
        self._service = Service(url)
        self._alerts = _Backlog("alert")  # the nouns are keys in a store
        self._changes = _Backlog("edge event")
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._ending = threading.Event()
        self._courier: threading.Thread | None = None
        self._live = False

    def __repr__(self) -> str:
        return f"<Notifier to {self._service.name}>"

    @property
    def channel(self) -> str:
        """The kind of service."""
        return self._service.name

    def owed(self, coming: Graph | None = None) -> dict[str, Any]:
        """The `count` and the `latest` of each kind of unsent event, for a store to keep."""
        owed = {}
        with self._lock:
            for backlog, events in self._sorted(coming):
                if count := backlog.count + len(events):
                    latest = [*backlog.latest, *events][-_LINES:]
                    owed[backlog.noun] = {"count": count, "latest": latest}
        return owed

    def take_over(self, owed: dict[str, Any]) -> None:
        """Send what an earlier run of a store could not."""
        with self._lock:
            for backlog in (self._alerts, self._changes):
                if backlog.noun in owed:
                    backlog.count = owed[backlog.noun]["count"]
                    backlog.latest = deque(owed[backlog.noun]["latest"], maxlen=_LINES)

    def open(self, source: Source) -> None:
        """Start the thread that delivers."""
        self._live = source.live
        self._ending.clear()
        self._courier = threading.Thread(target=self._deliver, name="notifier", daemon=True)
        self._courier.start()
        self._wake_if_live()

    def write(self, graph: Graph) -> None:
        """Note a snapshot's events. It never waits for the network."""
        with self._lock:
            for backlog, events in self._sorted(graph):
                backlog.add(events)
        self._wake_if_live()

    def close(self) -> None:
        """Send what is left, within a bounded time, and say so if it could not be sent."""
        if self._courier is None:
            return
        self._ending.set()
        self._wake.set()
        self._courier.join(_CLOSING_TIME)
        self._courier = None
        if unsent := self._unsent():
            note = "The notification of %s could not be delivered to %s. Check its URL and network."
            _log.warning(note, unsent, self._service.name)

    def abort(self) -> None:
        """Send what is left all the same, since the next run may be long in coming."""
        self.close()

    def _sorted(self, graph: Graph | None) -> list[tuple[_Backlog, list[Event]]]:
        """Each backlog, with the events of a snapshot that belong in it."""
        events = (graph.events or []) if graph else []
        alerts = [event for event in events if event["type"] == "regime_changed"]
        changes = [event for event in events if self.edges and event["type"] != "regime_changed"]
        return [(self._alerts, alerts), (self._changes, changes)]

    def _wake_if_live(self) -> None:
        if self._live and self._unsent():
            self._wake.set()

    def _unsent(self) -> str:
        """Such as "2 alerts and 1 edge event", or nothing."""
        backlogs = (self._alerts, self._changes)
        return " and ".join(backlog.heading() for backlog in backlogs if backlog.count)

    def _deliver(self) -> None:
        retry = _FIRST_RETRY
        while self._wake.wait() and not self._ending.wait(_GATHERING):
            self._wake.clear()
            if self._send():
                retry = _FIRST_RETRY
                pause = _BETWEEN_MESSAGES
            else:
                if retry == _FIRST_RETRY:
                    note = "A notification to %s failed. The run goes on, and it is tried again."
                    _log.warning(note, self._service.name)
                pause = retry
                retry = min(2 * retry, _LONGEST_RETRY)
                self._wake.set()
            if self._ending.wait(pause):
                break

        for attempt in range(_CLOSING_TRIES):
            time.sleep(attempt * _FIRST_RETRY)
            if self._send():
                return

    def _send(self) -> bool:
        """Try once to send the backlog. False if it is still unsent."""
        with self._lock:
            unsent = self._unsent()
            lines = self._alerts.lines() + self._changes.lines()
            n_alerts = self._alerts.count
            n_changes = self._changes.count
        if unsent and not self._service.send(f"graphstream: {unsent}", "\n".join(lines)):
            return False
        with self._lock:
            self._alerts.drop_oldest(n_alerts)
            self._changes.drop_oldest(n_changes)
        return True


def _line(event: Event) -> str:
    """One line, though a series' name may hold line breaks and control characters."""
    text = f"{format_time(event['time'])}: {describe(event)}"
    return "".join(char if char.isprintable() else " " for char in text[:_LONGEST_LINE])
