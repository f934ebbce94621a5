"""A stream of snapshots, kept for pictures in bounded memory."""

import copy
from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import replace
from datetime import datetime
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.core.rows import positions
from graphstream.events import watched
from graphstream.typing import Array
from graphstream.views.frames import MOST_CHANGES, Frame

_MOST_MARKS = 2_000  # of each kind; a timeline has fewer pixels than that


class FrameBuffer:
    """What pictures need of a stream of snapshots, in bounded memory: a small frame of each.

    Parameters
    ----------
    most
        The most frames to keep, an even number. Past it, every second one is kept, then every
        fourth, and so on. The last snapshot always has a frame.
    rolling
        Keep the latest frames instead.

    Attributes
    ----------
    count
        The snapshots seen, kept or not.
    stride
        The snapshots that one frame stands for.
    nodes
        Every node seen so far. Frames number their nodes by this list.
    sampled
        Whether the series are signals, with times in seconds.
    alerts, annotations
        The times of regime changes, and the source's (time, text) marks.

    Examples
    --------
    >>> import graphstream as gs
    >>> edges = gs.edge_table([0], [1], 1, [0.5], True)
    >>> buffer = FrameBuffer(most=4)
    >>> for time in range(8):
    ...     buffer.add(gs.Graph("AB", edges, directed=True, time=time))
    >>> buffer.count, [frame.time for frame in buffer.frames]
    (8, [1, 3, 5, 7])
    """

    def __init__(self, most: int = 1_200, rolling: bool = False):
        self.most = most
        self.rolling = rolling
        self.frames: list[Frame] = []
        self.nodes: list[Hashable] = []
        self.sectors: dict[Hashable, str] = {}
        self.alerts: deque[Any] = deque(maxlen=_MOST_MARKS)
        self.annotations: deque[tuple[Any, str]] = deque(maxlen=_MOST_MARKS)
        self.learner = ""
        self.sampled = False
        self.count = 0
        self.stride = 1

    @classmethod
    def of(cls, graphs: Iterable[Graph]) -> Self:
        """The buffer of snapshots that are already at hand."""
        buffer = cls()
        for graph in watched(graphs):
            buffer.add(graph)
        return buffer

    def add(self, graph: Graph) -> None:
        """Take the next snapshot. Its `events`, if it has any, become the frame's changes."""
        graph = self._with_drawable_time(graph)
        numbers = np.arange(len(self.nodes), dtype=np.int32)
        if graph.nodes != self.nodes:
            self.nodes = list(dict.fromkeys([*self.nodes, *graph.nodes]))
            numbers = positions(graph.nodes, self.nodes)
        self.sectors = self.sectors | graph.sectors  # a new dict: copies share the old one
        self.learner = graph.info.get("learner", "")
        self.sampled = "rate" in graph.info
        for event in graph.events or ():
            if event["type"] == "regime_changed":
                self.alerts.append(event.get("time", graph.time))
        self.annotations.extend(graph.annotations)
        self._keep(Frame.of(graph, numbers, len(self.nodes)))

    def copy(self) -> Self:
        """The buffer as it is now, for another thread to read."""
        twin = copy.copy(self)
        twin.frames = self.frames.copy()
        twin.alerts = self.alerts.copy()
        twin.annotations = self.annotations.copy()
        return twin

    @property
    def dated(self) -> bool:
        """Whether times are dates, not numbers."""
        return bool(self.frames) and isinstance(self.frames[0].time, datetime)

    def axis(self, times: Iterable[Any]) -> Array:
        """Times as an axis takes them: numbers, or dates by the clock on the wall."""
        if self.dated:
            stamps = [pd.Timestamp(time).tz_localize(None).to_datetime64() for time in times]
            return np.array(stamps, "datetime64[ms]")
        return np.array(list(times), float)

    def label(self, time: Any) -> str:
        """A time, as short as it can be."""
        if isinstance(time, datetime):
            return f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
        if isinstance(time, float):
            return f"{time:.2f} s" if self.sampled else str(round(time, 6))
        return str(time)

    def _with_drawable_time(self, graph: Graph) -> Graph:
        """An index of text or periods becomes dates if it can, and else the snapshot's number."""
        if isinstance(graph.time, datetime | Real):
            return graph
        stamp = pd.to_datetime(str(graph.time), format="ISO8601", errors="coerce")
        return replace(graph, time=self.count if pd.isna(stamp) else stamp)

    def _keep(self, frame: Frame) -> None:
        full = len(self.frames) == self.most
        if self.count % self.stride:  # the last frame's stride is not over
            frame = _merged(self.frames.pop(), frame)
        elif full and self.rolling:
            del self.frames[0]
        elif full:
            self.frames = list(map(_merged, self.frames[::2], self.frames[1::2]))
            self.stride *= 2
        self.frames.append(frame)
        self.count += 1


def _merged(earlier: Frame, later: Frame) -> Frame:
    """The later frame, with the changes of both. A change of regime is the last to be dropped."""
    changes = later.changes + earlier.changes
    changes.sort(key=lambda change: change.kind != "regime_changed")
    return replace(later, changes=changes[:MOST_CHANGES], changed=earlier.changed + later.changed)
