"""A series of graphs."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

import pandas as pd

from graphstream.graph import Graph


class History(Sequence[Graph]):
    """Snapshots in time order: ``History(track(source, learner))``."""

    def __init__(self, graphs: Iterable[Graph] = ()):
        self._graphs: Sequence[Graph] = list(graphs)

    def __len__(self) -> int:
        return len(self._graphs)

    @overload
    def __getitem__(self, at: int) -> Graph: ...
    @overload
    def __getitem__(self, at: slice) -> "History": ...
    def __getitem__(self, at: int | slice) -> "Graph | History":
        return History(self._graphs[at]) if isinstance(at, slice) else self._graphs[at]

    def __repr__(self) -> str:
        span = f", {self[0].time} to {self[-1].time}" if self else ""
        return f"<History of {len(self)} graphs{span}>"

    @property
    def times(self) -> pd.Index:
        """The time of each snapshot."""
        return pd.Index([graph.time for graph in self], name="time")

    @property
    def annotations(self) -> list[tuple[Any, str]]:
        """The source's (time, text) marks."""
        return [mark for graph in self for mark in graph.annotations]

    def edges(self) -> pd.DataFrame:
        """The edges of every snapshot, with their `time`."""
        frames = [graph.edges().assign(time=graph.time) for graph in self]
        if not frames:
            return pd.DataFrame(columns=["time", "source", "target", "lag", "weight", "directed"])
        edges = pd.concat(frames, ignore_index=True)
        return edges[["time", *edges.columns.drop("time")]]
