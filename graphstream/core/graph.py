"""The one result type."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphstream import registry
from graphstream.core import curves
from graphstream.core.edges import changes, convert
from graphstream.core.groups import group_frame
from graphstream.errors import GraphstreamError, check_number
from graphstream.numeric.communities import communities, relabel
from graphstream.typing import Array, Edges

if TYPE_CHECKING:
    import networkx
    from matplotlib.figure import Figure


def edge_table(
    source: Array, target: Array, lag: Any, weight: Array, directed: Any, **more: Array
) -> Edges:
    """The table of a `Graph`, with the usual types.

    Parameters
    ----------
    source, target
        Each edge's ends, as positions among the nodes.
    lag, directed
        A value for each edge, or one for all.
    weight
        Each edge's size.
    more
        Further columns, such as ``q_value``.

    Examples
    --------
    >>> edge_table([0, 1], [1, 2], lag=1, weight=[0.5, 0.2], directed=True)["lag"].tolist()
    [1, 1]
    """
    return {
        "source": np.asarray(source, np.int32),
        "target": np.asarray(target, np.int32),
        "lag": np.full(len(source), lag, np.int32),
        "weight": np.asarray(weight, float),
        "directed": np.full(len(source), directed, bool),
        **more,
    }


@dataclass(eq=False, repr=False)
class Graph:
    """A network at one time. In every matrix, the row is the source and the column is the target.

    Attributes
    ----------
    nodes
        The names of the series.
    table
        The asserted edges, self-loops included. An undirected edge is one row.
    directed
        Whether the learner gives edges a direction.
    time
        The time of the last row learned, or its number from zero where rows have no times.
    info
        Facts about the estimate, as JSON: ``learner``, ``rows``, and ``notes``, a list of
        sentences for the user.
    arrays
        Further results, by the learner's own names. ``scores`` ranks the pairs where the weights
        do not. The monitor adds ``connectedness``, with a share for each node.
    sectors
        A label for each node that has one.
    events
        What changed since the snapshot before, from the event loop. None where nothing watched.
    annotations
        The source's (time, text) marks since the snapshot before.
    lineage
        Shared by the snapshots of one stream, so that labels and layouts can stay steady, and no
        export overwrites one of its ``files``. It is never stored.
    alerts
        The monitor's alerts: from the event loop those since the snapshot before, and else all.
    last_alert
        The latest alert so far, however long ago.

    Examples
    --------
    >>> graph = Graph("ABC", edge_table([0, 1], [1, 2], 1, [0.2, 0.5], True), directed=True)
    >>> graph.edges()
      source target  lag  weight  directed
    0      B      C    1     0.5      True
    1      A      B    1     0.2      True
    """

    nodes: Sequence[Hashable]
    table: Edges
    directed: bool
    time: Any = None
    info: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    sectors: dict[Hashable, str] = field(default_factory=dict)
    events: list[dict[str, Any]] | None = None
    annotations: list[tuple[Any, str]] = field(default_factory=list)
    lineage: dict[Any, Any] = field(default_factory=dict)
    alerts: list[dict[str, Any]] = field(default_factory=list)
    last_alert: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        self.nodes = list(self.nodes)

    def __repr__(self) -> str:
        count = np.count_nonzero(self.table["source"] != self.table["target"])
        kind = "directed" if self.directed else "undirected"
        return f"<Graph at {self.time}: {len(self.nodes)} nodes, {count} edges, {kind}>"

    def edges(self, self_loops: bool = False) -> pd.DataFrame:
        """The edges that the learner asserts, the strongest first.

        Parameters
        ----------
        self_loops
            Include the edges from a series' own past.

        Examples
        --------
        >>> graph = Graph("AB", edge_table([0], [1], 1, [0.5], True), directed=True)
        >>> graph.edges()
          source target  lag  weight  directed
        0      A      B    1     0.5      True
        """
        return _edge_frame(self.nodes, self._sorted_table(self_loops))

    def group_edges(self) -> pd.DataFrame:
        """The edges from sets of series that move together, the strongest first.

        A group is asserted where it drives a target and the data cannot single out a member.

        Returns
        -------
        pandas.DataFrame
            A row for each edge: `group` (a label), `members` (a tuple of nodes, the most central
            first, without the target), `target`, `lag`, `weight`, `sign`, `p_value` and `q_value`.

        Examples
        --------
        >>> from graphstream.core.groups import group_arrays
        >>> arrays = group_arrays([[0, 1]], [0], [2], 1, [0.3], [1], [1e-6], [1e-4])
        >>> graph = Graph("ABC", edge_table([], [], 1, [], True), True, arrays=arrays)
        >>> graph.group_edges()[["group", "members", "target", "lag"]]
             group members target  lag
        0  A and B  (A, B)      C    1
        """
        return group_frame(self.nodes, self.arrays, self.sectors)

    def edge_rows(self, self_loops: bool = False) -> Array:
        """The rows of `table` that `edges` shows, in its order.

        Examples
        --------
        >>> Graph("ABC", edge_table([0, 1], [1, 2], 1, [0.2, 0.5], True), True).edge_rows().tolist()
        [1, 0]
        """
        kept = np.flatnonzero(self_loops | (self.table["source"] != self.table["target"]))
        return kept[np.argsort(-self.table["weight"][kept], kind="stable")]

    def adjacency(self) -> pd.DataFrame:
        """The asserted weights, summed over lags, without self-loops.

        An undirected edge stands both ways.

        Examples
        --------
        >>> graph = Graph("AB", edge_table([0], [1], 1, [0.5], True), directed=True)
        >>> graph.adjacency().loc["A"].to_dict()
        {'A': 0.0, 'B': 0.5}
        """
        return self.labelled(self._weights())

    def laplacian(self) -> pd.DataFrame:
        """The out-degrees on the diagonal, less the adjacency.

        Examples
        --------
        >>> graph = Graph("AB", edge_table([0], [1], 1, [0.5], True), directed=True)
        >>> graph.laplacian().loc["A"].to_dict()
        {'A': 0.5, 'B': -0.5}
        """
        weights = self._weights()
        return self.labelled(np.diag(weights.sum(axis=1)) - weights)

    def scores(self) -> pd.DataFrame:
        """A finite score for every ordered pair, asserted or not. Higher is more likely an edge.

        Examples
        --------
        >>> graph = Graph("AB", edge_table([0], [1], 1, [0.5], True), directed=True)
        >>> graph.scores().stack().idxmax()
        ('A', 'B')
        """
        return self.labelled(self.arrays["scores"] if "scores" in self.arrays else self._weights())

    def p_values(self, lagged: bool = True) -> pd.DataFrame:
        """The p-value of every pair's lagged effect, or else of its instantaneous one.

        Examples
        --------
        >>> import graphstream as gs
        >>> x, y = np.random.default_rng(0).standard_normal((2, 500))
        >>> y[1:] += x[:-1]
        >>> model = gs.KernelSVARM(lags=1)
        >>> model.learn_many(pd.DataFrame({"x": x, "y": y}))
        >>> print(model.graph().p_values().loc["x", "y"] < 0.001)
        True
        """
        return self._tests("p_values", lagged)

    def q_values(self, lagged: bool = True) -> pd.DataFrame:
        """As `p_values`, with the lowest false discovery rate that would assert each pair.

        Examples
        --------
        >>> import graphstream as gs
        >>> x, y = np.random.default_rng(0).standard_normal((2, 500))
        >>> y[1:] += x[:-1]
        >>> model = gs.KernelSVARM(lags=1)
        >>> model.learn_many(pd.DataFrame({"x": x, "y": y}))
        >>> print(model.graph().q_values().loc["x", "y"] < 0.05)
        True
        """
        return self._tests("q_values", lagged)

    def diff(self, earlier: "Graph") -> pd.DataFrame:
        """Each edge that has appeared, vanished, strengthened, weakened or turned.

        The largest change comes first.

        Examples
        --------
        >>> earlier = Graph("AB", edge_table([0], [1], 1, [0.2], True), directed=True)
        >>> later = Graph("AB", edge_table([0], [1], 1, [0.5], True), directed=True)
        >>> later.diff(earlier)
          source target  lag  directed        change  before  after
        0      A      B    1      True  strengthened     0.2    0.5
        """
        changed = changes.diff(changes.Links.of(earlier), changes.Links.of(self))
        return _edge_frame(changed.nodes, changed.table)

    def labelled(self, matrix: Array) -> pd.DataFrame:
        """A (source, target) matrix with the names of the nodes.

        Examples
        --------
        >>> graph = Graph("AB", edge_table([0], [1], 1, [0.5], True), directed=True)
        >>> graph.labelled(np.array([[1, 2], [3, 4]])).loc["A"].to_dict()
        {'A': 1, 'B': 2}
        """
        labels = _labels(self.nodes)
        return pd.DataFrame(matrix, index=labels.rename("source"), columns=labels.rename("target"))

    def response(self, source: Hashable, target: Hashable) -> pd.DataFrame:
        """The learned curve of an asserted edge, in the series' own units.

        Returns
        -------
        pandas.DataFrame
            What each value of the source adds to the target, with a column for each lag.

        Examples
        --------
        >>> import graphstream as gs
        >>> x, y = np.random.default_rng(0).standard_normal((2, 500))
        >>> y[1:] += np.abs(x[:-1])
        >>> model = gs.KernelSVARM(lags=1)
        >>> model.learn_many(pd.DataFrame({"x": x, "y": y}))
        >>> curve = model.graph().response("x", "y")[1]
        >>> print(abs(curve.idxmin()) < 0.5)  # a V, with its tip near 0
        True
        """
        if "curves" not in self.arrays:
            raise GraphstreamError(
                "This graph has no response curves. They come from the directed trackers."
            )
        if source in self.nodes and target in self.nodes:
            ends = self.nodes.index(source), self.nodes.index(target)
            found = curves.response(self.table, self.arrays, *ends)
            if len(found.lags):
                values = pd.Index(found.values, name=source)
                return pd.DataFrame(found.effects, values, pd.Index(found.lags, name="lag"))
        raise GraphstreamError(
            f"No edge runs from {source!r} to {target!r}. Pick a row of graph.edges()."
        )

    def communities(self, k: int | None = None) -> pd.Series:
        """A label for each node, from 0, steady from one snapshot to the next.

        Directions are ignored, and a node without edges gets −1.

        Parameters
        ----------
        k
            The number of communities. By default, the number with the highest modularity.

        Examples
        --------
        >>> table = edge_table([0, 2], [1, 3], 0, [1.0, 1.0], False)
        >>> Graph("ABCDE", table, directed=False).communities(2).to_dict()
        {'A': 0, 'B': 0, 'C': 1, 'D': 1, 'E': -1}
        """
        if k is not None:
            check_number("k", k, 1, max(len(self.nodes), 1), whole=True)
        remembered = self.lineage.get(("communities", k), {})
        earlier = np.array([remembered.get(node, -1) for node in self.nodes], int)
        labels = relabel(communities(self._weights(), k), earlier)
        if (labels >= 0).any():
            self.lineage["communities", k] = dict(zip(self.nodes, labels.tolist(), strict=True))
        return pd.Series(labels, _labels(self.nodes).rename("node"), name="community")

    def to_networkx(self) -> "networkx.Graph":
        """A DiGraph if the learner is directed, else a Graph, with the weights of `adjacency`.

        An edge's other attributes are those of its strongest lag. In a DiGraph, an edge of unknown
        direction stands both ways, with ``directed=False``.

        Examples
        --------
        >>> graph = Graph("AB", edge_table([0], [1], 1, [0.5], True), directed=True)
        >>> list(graph.to_networkx().edges(data="weight"))
        [('A', 'B', 0.5)]
        """
        return convert.to_networkx(self.nodes, self._sorted_table(), self.directed, self.sectors)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """A figure of the network, its matrix and its top drivers.

        Given a .png, .svg or .pdf `path`, it is saved too.

        Examples
        --------
        >>> graph = Graph("AB", edge_table([0], [1], 1, [0.5], True), directed=True)
        >>> figure = graph.plot()
        >>> figure.set_size_inches(12, 6)  # it is matplotlib's
        """
        return registry.factory("sink", "png").show([self], path)

    def _tests(self, name: str, lagged: bool) -> pd.DataFrame:
        if name not in self.arrays:
            raise GraphstreamError(
                "This graph holds no test of each pair. KernelSVARM's graph() does."
            )
        of_instantaneous, of_lagged = self.arrays[name]
        return self.labelled(of_lagged if lagged else of_instantaneous)

    def _sorted_table(self, self_loops: bool = False) -> Edges:
        rows = self.edge_rows(self_loops)
        return {name: column[rows] for name, column in self.table.items()}

    def _weights(self) -> Array:
        return convert.to_matrix(self.table, len(self.nodes))


def _labels(nodes: Sequence[Hashable]) -> pd.Index:
    try:
        return pd.Index(nodes, tupleize_cols=False)  # a tuple is one name, not several levels
    except UnicodeEncodeError:  # Arrow, which holds pandas' text, takes no surrogates
        return pd.Index(nodes, dtype=object)


def _edge_frame(nodes: Sequence[Hashable], table: Edges) -> pd.DataFrame:
    labels = _labels(nodes)
    return pd.DataFrame({**table, **{end: labels[table[end]] for end in changes.ENDS}})
