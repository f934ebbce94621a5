"""A stream of snapshots, kept for pictures in bounded memory."""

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

_MOST_MARKS = 2_000


class Recording:
    """At most `most` frames: spread evenly over the stream or, if `rolling`, the latest.

    Attributes
    ----------
    count
        The snapshots seen, kept or not.
    sampled
        Whether the series are signals, with times in seconds.
    alerts, annotations
        The times of regime changes, and the source's (time, text) marks.
    """

    def __init__(self, most: int = 1_200, rolling: bool = False):
        self.most, self.rolling = most, rolling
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
        """The recording of snapshots that are already at hand."""
        recording = cls()
        for graph in watched(graphs):
            recording.add(graph)
        return recording

    def add(self, graph: Graph) -> None:
        """Take the next snapshot."""
        if not isinstance(graph.time, datetime | Real):  # an index of text or periods, or no time at all
            stamp = pd.to_datetime(str(graph.time), format="ISO8601", errors="coerce")
            graph = replace(graph, time=self.count if pd.isna(stamp) else stamp)
        numbers = np.arange(len(self.nodes), dtype=np.int32)
        if graph.nodes != self.nodes:
            self.nodes = list(dict.fromkeys([*self.nodes, *graph.nodes]))
            numbers = positions(graph.nodes, self.nodes)
        self.sectors = self.sectors | graph.sectors
        self.learner = graph.info.get("learner", "")
        self.sampled = "rate" in graph.info
        self.alerts.extend(graph.time for event in graph.events or () if event["type"] == "regime_changed")
        self.annotations.extend(graph.annotations)
        frame = Frame.of(graph, numbers, len(self.nodes))
        if self.count % self.stride:
            frame = _merged(self.frames.pop(), frame)
        elif len(self.frames) == self.most and self.rolling:
            del self.frames[0]
        elif len(self.frames) == self.most:
            self.frames = list(map(_merged, self.frames[::2], self.frames[1::2]))
            self.stride *= 2
        self.frames.append(frame)
        self.count += 1

    def copy(self) -> "Recording":
        """The recording as it is now, for another thread to read."""
        twin = Recording()
        vars(twin).update(vars(self), frames=self.frames.copy())
        twin.alerts, twin.annotations = self.alerts.copy(), self.annotations.copy()
        return twin

    @property
    def dated(self) -> bool:
        """Whether times are dates, not numbers."""
        return bool(self.frames) and isinstance(self.frames[0].time, datetime)

    def axis(self, times: Iterable[Any]) -> Array:
        """Times as an axis takes them: numbers, or dates by the clock on the wall."""
        if self.dated:
            return np.array([pd.Timestamp(time).tz_localize(None).to_datetime64() for time in times], "datetime64[ms]")
        return np.array(list(times), float)

    def label(self, time: Any) -> str:
        """A time, as short as it can be."""
        if isinstance(time, datetime):
            return f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
        if isinstance(time, float):
            return f"{time:.2f} s" if self.sampled else str(round(time, 6))
        return str(time)


def _merged(earlier: Frame, later: Frame) -> Frame:
    """The later frame, with the changes of both."""
    changes = sorted(later.changes + earlier.changes, key=lambda change: change[0] != "regime_changed")
    return replace(later, changes=changes[:MOST_CHANGES], changed=earlier.changed + later.changed)
