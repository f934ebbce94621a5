"""A series of graphs."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.typing import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from graphstream.views.report import Page


class History(Sequence[Graph]):
    """Snapshots in time order: ``History(track(source, learner))``, or ``History("run.db")`` for a store."""

    def __init__(self, graphs: Iterable[Graph] | str | os.PathLike[str] = ()):
        stored = isinstance(graphs, str | os.PathLike)
        self._graphs: Sequence[Graph] = self.open(graphs)._graphs if stored else list(graphs)  # type: ignore[arg-type]

    @classmethod
    def open(cls, path: str | os.PathLike[str], start: Any = None, end: Any = None) -> "History":
        """The snapshots of a store from `start` to `end`. Each is read when it is asked for."""
        from graphstream.store.reader import Snapshots

        return cls._over(Snapshots(path, start, end))

    @classmethod
    def _over(cls, graphs: Sequence[Graph]) -> "History":
        history = cls()
        history._graphs = graphs
        return history

    def __iter__(self) -> Iterator[Graph]:
        return iter(self._graphs)

    def __len__(self) -> int:
        return len(self._graphs)

    @overload
    def __getitem__(self, at: int) -> Graph: ...
    @overload
    def __getitem__(self, at: slice) -> "History": ...
    def __getitem__(self, at: int | slice) -> "Graph | History":
        return self._over(self._graphs[at]) if isinstance(at, slice) else self._graphs[at]

    def __repr__(self) -> str:
        span = f", {self[0].time} to {self[-1].time}" if self else ""
        return f"<History of {len(self)} graphs{span}>"

    @property
    def times(self) -> pd.Index:
        """The time of each snapshot."""
        stored = getattr(self._graphs, "times", None)
        return pd.Index([graph.time for graph in self] if stored is None else stored, name="time")

    @property
    def nodes(self) -> list[Hashable]:
        """Every node of any snapshot, in the order of first appearance."""
        return list(dict.fromkeys(node for graph in self for node in graph.nodes))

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

    def events(self) -> pd.DataFrame:
        """What changed, one row an event: `time`, `type`, and the edge where there is one."""
        from graphstream.events import watched

        events = pd.DataFrame([event for graph in watched(self) for event in graph.events or ()])
        return events.reindex(columns=list(dict.fromkeys(["time", "type", "source", "target", *events.columns])))

    def to_array(self) -> Array:
        """The adjacencies as one (time, source, target) array, by `times` and `nodes`. An absent node is NaN."""
        place = {node: at for at, node in enumerate(self.nodes)}
        array = np.full((len(self), len(place), len(place)), np.nan)
        for layer, graph in zip(array, self, strict=True):
            present = [place[node] for node in graph.nodes]
            layer[np.ix_(present, present)] = graph.adjacency().to_numpy()
        return array

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The last graph's figure, over connectedness and events. Given a .png or .svg `path`, it is saved too."""
        from graphstream.views.figures import plot

        return plot(self, path)

    def explore(self) -> "Page":
        """The interactive report, to show in a notebook."""
        from graphstream.views.report import explore

        return explore(self)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the snapshots to a file, in the format that its ending names. It may not be one of their inputs."""
        from graphstream.core.outputs import Outputs
        from graphstream.events import watched

        held = self._graphs if isinstance(self._graphs, list) else self._graphs[:1]  # a store has one lineage
        inputs = set().union(*(graph.lineage.get("files", ()) for graph in held))
        outputs = Outputs(path, map(Path, inputs), all_or_nothing=True)
        with outputs.opened():
            for graph in watched(self) if outputs.want_events else self:
                outputs.write(graph)
