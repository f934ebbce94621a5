"""A stream of snapshots, kept for pictures in bounded memory."""

import copy
from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from numbers import Real
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.core.rows import positions
from graphstream.events import Event, describe, watched
from graphstream.times import format_time
from graphstream.typing import Array
from graphstream.views.frames import Frame
from graphstream.views.spectra import Spectrum, has_spectrum, most_spectra

_MOST_MARKS = 2_000  # of each kind; a timeline has fewer pixels than that
_MOST_CHANGES = 50_000  # about 10 MB of memory, and under 1 MB of the page

Item = TypeVar("Item")


class Mark(NamedTuple):
    """An alert or an annotation, with the number of the first snapshot at or after it."""

    number: int
    time: Any
    label: str
    text: str


class Change(NamedTuple):
    """An event in words, with its snapshot's number and the nodes that it concerns."""

    number: int
    time: Any
    kind: str
    words: str
    nodes: tuple[Hashable, ...]


@dataclass
class Thinned(Generic[Item]):
    """The first item of a stream, one in every `stride` after it, and the last."""

    items: list[Item] = field(default_factory=list)
    count: int = 0
    stride: int = 1

    def add(self, item: Item, most: int) -> None:
        """Take the next item, and double the stride rather than keep more than `most`."""
        if (self.count - 1) % self.stride:  # the last was kept only for being the last
            self.items.pop()
        if len(self.items) >= most:
            self.items = self.items[::2]
            self.stride *= 2
        self.items.append(item)
        self.count += 1


class FrameBuffer:
    """What pictures need of a stream of snapshots, in bounded memory: a small frame of each.

    Parameters
    ----------
    most
        The most frames to keep. Past it, every second one is kept, then every fourth, and so on.
        The first and the last snapshot always have a frame.

    Attributes
    ----------
    nodes
        Every node seen so far. Frames number their nodes by this list.
    title
        What the data are, as their source says.
    sampled
        Whether the series are signals, with times in seconds.
    alerts, annotations, changes
        The latest of the monitor's alerts, the source's marks, and all events.

    Examples
    --------
    >>> import graphstream as gs
    >>> edges = gs.edge_table([0], [1], 1, [0.5], True)
    >>> buffer = FrameBuffer(most=4)
    >>> for time in range(7):
    ...     buffer.add(gs.Graph("AB", edges, directed=True, time=time))
    >>> buffer.count, [frame.time for frame in buffer.frames]
    (7, [0, 2, 4, 6])
    >>> buffer.copy().count, buffer.axis([0, 6]).tolist(), buffer.label(6)
    (7, [0.0, 6.0], 'row 6')
    """

    def __init__(self, most: int = 1_200):
        self.most = most
        self.nodes: list[Hashable] = []
        self.sectors: dict[Hashable, str] = {}
        self.alerts: deque[Mark] = deque(maxlen=_MOST_MARKS)
        self.annotations: deque[Mark] = deque(maxlen=_MOST_MARKS)
        self.changes: deque[Change] = deque(maxlen=_MOST_CHANGES)
        self.title = ""
        self.learner = ""
        self.sampled = False
        self._frames: Thinned[Frame] = Thinned()
        self._spectra: Thinned[Spectrum] = Thinned()
        self._alert: Event | None = None

    @classmethod
    def of(cls, graphs: Iterable[Graph]) -> Self:
        """The buffer of snapshots that are already at hand.

        Examples
        --------
        >>> import graphstream as gs
        >>> FrameBuffer.of(gs.track("svar:nodes=3,rows=200", every=100)).count
        2
        """
        buffer = cls()
        for graph in watched(graphs):
            buffer.add(graph)
        return buffer

    @property
    def frames(self) -> list[Frame]:
        """The frames that are kept, in order."""
        return self._frames.items

    @property
    def spectra(self) -> list[Spectrum]:
        """The linear models that are kept, for a `RollingVAR` of a sampled signal."""
        return self._spectra.items

    @property
    def count(self) -> int:
        """The snapshots seen, kept or not."""
        return self._frames.count

    @property
    def stride(self) -> int:
        """The snapshots that one frame stands for."""
        return self._frames.stride

    @property
    def dated(self) -> bool:
        """Whether times are dates, not numbers."""
        return bool(self.frames) and isinstance(self.frames[0].time, datetime)

    def add(self, graph: Graph) -> None:
        """Take the next snapshot, with its annotations and any `events`."""
        graph = replace(graph, time=self._drawable(graph.time))
        present = np.arange(len(self.nodes), dtype=np.int32)
        if graph.nodes != self.nodes:
            self.nodes = list(dict.fromkeys([*self.nodes, *graph.nodes]))
            present = positions(graph.nodes, self.nodes)
        self.sectors = self.sectors | graph.sectors  # a new dict: copies share the old one
        self.title = graph.lineage.get("title", self.title)
        self.learner = graph.info.get("learner", "")
        self.sampled = "rate" in graph.info
        for event in sorted(graph.events or (), key=_importance):
            self._note(event, graph.time)
        for time, text in graph.annotations:
            self.annotations.append(Mark(self.count, self._drawable(time), str(text), str(text)))
        if has_spectrum(graph):
            spectrum = Spectrum.of(graph, self.count, present)
            self._spectra.add(spectrum, most_spectra(len(present)))
        alert = graph.last_alert or self._alert  # version 1 has its alerts only as events
        self._frames.add(Frame.of(graph, self.count, present, alert), self.most)

    def copy(self) -> Self:
        """The buffer as it is now, for another thread to read."""
        twin = copy.copy(self)
        twin._frames = replace(self._frames, items=self.frames.copy())
        twin._spectra = replace(self._spectra, items=self.spectra.copy())
        twin.alerts = self.alerts.copy()
        twin.annotations = self.annotations.copy()
        twin.changes = self.changes.copy()
        return twin

    def axis(self, times: Iterable[Any]) -> Array:
        """Times as an axis takes them: numbers, or dates by the clock on the wall."""
        if self.dated:
            stamps = [pd.Timestamp(time).tz_localize(None).to_datetime64() for time in times]
            return np.array(stamps, "datetime64[ms]")
        return np.array(list(times), float)

    def label(self, time: Any) -> str:
        """A time in words, with its zone if it has one."""
        if not isinstance(time, datetime):
            return format_time(time, seconds=self.sampled)
        stamp = pd.Timestamp(time)
        return f"{stamp.tz_localize(None)} {stamp.tzname()}" if stamp.tz else format_time(stamp)

    def _drawable(self, time: Any) -> Any:
        """An index of text or periods becomes dates if it can, and else the snapshot's number."""
        if isinstance(time, datetime | Real):
            return time
        stamp = pd.to_datetime(str(time), format="ISO8601", errors="coerce")
        return self.count if pd.isna(stamp) else stamp

    def _note(self, event: Event, time: Any) -> None:
        words = describe(event)
        if event["type"] == "regime_changed":
            time = self._drawable(event.get("time", time))
            nodes = tuple(event.get("series", ()))
            self._alert = event | {"time": time}
            self.alerts.append(Mark(self.count, time, words.partition(",")[0], words))
        else:
            nodes = (event["target"], *event.get("members", [event.get("source")]))
        self.changes.append(Change(self.count, time, event["type"], words, nodes))


def _importance(event: Event) -> tuple[bool, float]:
    """Sorts alerts last, and before them leads, each by weight: the page lists the latest first."""
    return bool(event.get("lag", True)), abs(event.get("weight", np.inf))
