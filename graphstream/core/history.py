"""A series of graphs."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.outputs import Outputs
from graphstream.core.watching.watcher import watched
from graphstream.typing import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class History(Sequence[Graph]):
    """Snapshots in time order.

    Parameters
    ----------
    graphs
        The snapshots, such as ``track(source, learner)``, or the path of a store.

    Examples
    --------
    >>> import graphstream as gs
    >>> table = gs.edge_table([0], [1], 1, [0.5], True)
    >>> history = History(Graph("AB", table, directed=True, time=time) for time in (10, 20))
    >>> history
    <History of 2 graphs, 10 to 20>
    >>> history.times.tolist(), history.nodes, history.annotations
    ([10, 20], ['A', 'B'], [])
    """

    def __init__(self, graphs: Iterable[Graph] | str | os.PathLike[str] = ()):
        self._graphs: Sequence[Graph]
        if isinstance(graphs, str | os.PathLike):
            self._graphs = registry.open_store(graphs)
        else:
            self._graphs = list(graphs)

    @classmethod
    def open(cls, path: str | os.PathLike[str], start: Any = None, end: Any = None) -> "History":
        """The snapshots of a store from `start` to `end`. Each is read when it is asked for.

        Examples
        --------
        >>> import tempfile
        >>> import graphstream as gs
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     store = Path(folder, "run.db")
        ...     graphs = list(gs.track("svar:nodes=3,rows=300", every=100, store=store))
        ...     History.open(store, start=150)
        <History of 2 graphs, 199 to 299>
        """
        return cls._over(registry.open_store(path, start, end))

    @classmethod
    def _over(cls, graphs: Sequence[Graph]) -> "History":
        """A history that reads from a sequence, without copying it."""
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
        times = getattr(self._graphs, "times", None)  # a store knows them without reading graphs
        if times is None:
            times = [graph.time for graph in self]
        return pd.Index(times, name="time")

    @property
    def nodes(self) -> list[Hashable]:
        """Every node of any snapshot, in the order of first appearance."""
        return list(dict.fromkeys(node for graph in self for node in graph.nodes))

    @property
    def annotations(self) -> list[tuple[Any, str]]:
        """The source's (time, text) marks."""
        return [mark for graph in self for mark in graph.annotations]

    def edges(self) -> pd.DataFrame:
        """The edges of every snapshot, with their `time`.

        Examples
        --------
        >>> import graphstream as gs
        >>> table = gs.edge_table([0], [1], 1, [0.5], True)
        >>> history = History(Graph("AB", table, directed=True, time=time) for time in (10, 20))
        >>> history.edges()
           time source target  lag  weight  directed
        0    10      A      B    1     0.5      True
        1    20      A      B    1     0.5      True
        """
        frames = [graph.edges().assign(time=graph.time) for graph in self]
        if not frames:
            return pd.DataFrame(columns=["time", "source", "target", "lag", "weight", "directed"])
        edges = pd.concat(frames, ignore_index=True)
        return edges[["time", *edges.columns.drop("time")]]

    def events(self) -> pd.DataFrame:
        """What changed, one row an event: `time`, `type`, and the edge where there is one.

        Examples
        --------
        >>> import graphstream as gs
        >>> apart = Graph("AB", gs.edge_table([], [], 1, [], True), True, time=0)
        >>> table = gs.edge_table([0], [1], 1, [0.5], True)
        >>> linked = [Graph("AB", table, True, time=time) for time in (1, 2)]
        >>> History([apart, *linked]).events()[["time", "type", "source", "target"]]
           time           type source target
        0     2  edge_appeared      A      B
        """
        events = pd.DataFrame([event for graph in watched(self) for event in graph.events or ()])
        columns = dict.fromkeys(["time", "type", "source", "target", *events.columns])
        return events.reindex(columns=list(columns))

    def to_array(self) -> Array:
        """The adjacencies as one (time, source, target) array, by `times` and `nodes`.

        A node that a snapshot lacks is NaN there.

        Examples
        --------
        >>> import graphstream as gs
        >>> table = gs.edge_table([0], [1], 1, [0.5], True)
        >>> history = History(Graph("AB", table, directed=True, time=time) for time in (10, 20))
        >>> history.to_array()[:, 0, 1].tolist()
        [0.5, 0.5]
        """
        place = {node: at for at, node in enumerate(self.nodes)}
        array = np.full((len(self), len(place), len(place)), np.nan)
        for layer, graph in zip(array, self, strict=True):
            present = [place[node] for node in graph.nodes]
            layer[np.ix_(present, present)] = graph.adjacency().to_numpy()
        return array

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The last graph's figure, over connectedness and events.

        Given a .png, .svg or .pdf `path`, it is saved too.

        Examples
        --------
        >>> import graphstream as gs
        >>> table = gs.edge_table([0], [1], 1, [0.5], True)
        >>> history = History(Graph("AB", table, directed=True, time=time) for time in (10, 20))
        >>> figure = history.plot()
        >>> figure.set_size_inches(12, 8)  # it is matplotlib's
        """
        return registry.factory("sink", "png").show(self, path)

    def explore(self) -> Any:
        """The interactive report, to show in a notebook. Its text is in ``html``.

        Examples
        --------
        >>> import graphstream as gs
        >>> table = gs.edge_table([0], [1], 1, [0.5], True)
        >>> history = History(Graph("AB", table, directed=True, time=time) for time in (10, 20))
        >>> "<html" in history.explore().html
        True
        """
        return registry.factory("sink", "html").show(self)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the snapshots to a file, in the format that its ending names.

        The file may not be one of their inputs.

        Examples
        --------
        >>> import tempfile
        >>> import graphstream as gs
        >>> table = gs.edge_table([0], [1], 1, [0.5], True)
        >>> history = History(Graph("AB", table, directed=True, time=time) for time in (10, 20))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     history.export(Path(folder, "edges.csv"))
        ...     pd.read_csv(Path(folder, "edges.csv"))["time"].tolist()
        [10, 20]
        """
        outputs = Outputs(path, self._inputs(), all_or_nothing=True)
        graphs = watched(self) if outputs.want_events else self
        with outputs.opened():
            for graph in graphs:
                outputs.write(graph)

    def _inputs(self) -> set[Path]:
        # The snapshots of a store share one lineage, so the first speaks for all.
        graphs = self._graphs if isinstance(self._graphs, list) else self._graphs[:1]
        files = {file for graph in graphs for file in graph.lineage.get("files", ())}
        return set(map(Path, files))
