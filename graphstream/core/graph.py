"""The one result type."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphstream.errors import GraphstreamError
from graphstream.typing import Array

if TYPE_CHECKING:
    import networkx
    from matplotlib.figure import Figure

Edges = dict[str, Array]
"""A column for each of ``source`` and ``target`` (positions among the nodes), ``lag``, ``weight``, ``directed``,
and for whatever else a learner knows of each edge, such as ``p_value`` and ``q_value``."""


def edge_table(source: Array, target: Array, lag: Any, weight: Array, directed: Any, **more: Array) -> Edges:
    """Edges with the usual types. `lag` and `directed` may be single values."""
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
        Facts about the estimate, as JSON: ``learner``, ``rows``, and ``notes``, a list of sentences for the user.
    arrays
        Further results, by the learner's own names. ``scores`` ranks the pairs where the weights do not.
    sectors
        A label for each node that has one.
    events
        What changed since the snapshot before, from the event loop. None where nothing was watching.
    annotations
        The source's (time, text) marks since the snapshot before.
    lineage
        Shared by the snapshots of one stream, so that labels and layouts can stay steady, and no export
        overwrites one of its ``files``. It is never stored.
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

    def __post_init__(self) -> None:
        self.nodes = list(self.nodes)

    def __repr__(self) -> str:
        count = np.count_nonzero(self.table["source"] != self.table["target"])
        kind = "directed" if self.directed else "undirected"
        return f"<Graph at {self.time}: {len(self.nodes)} nodes, {count} edges, {kind}>"

    def edges(self, self_loops: bool = False) -> pd.DataFrame:
        """The edges that the learner asserts, the strongest first."""
        kept = self.edge_rows(self_loops)
        columns: dict[str, Any] = {name: column[kept] for name, column in self.table.items()}
        labels = self._labels()
        return pd.DataFrame(columns | {end: labels[columns[end]] for end in ("source", "target")})

    def edge_rows(self, self_loops: bool = False) -> Array:
        """The rows of `table` that `edges` shows, in its order."""
        kept = np.flatnonzero(self_loops | (self.table["source"] != self.table["target"]))
        return kept[np.argsort(-self.table["weight"][kept], kind="stable")]

    def adjacency(self) -> pd.DataFrame:
        """The asserted weights, summed over lags, without self-loops. An undirected edge stands both ways."""
        return self.labelled(self._weights())

    def laplacian(self) -> pd.DataFrame:
        """The out-degrees on the diagonal, less the adjacency."""
        weights = self._weights()
        return self.labelled(np.diag(weights.sum(1)) - weights)

    def scores(self) -> pd.DataFrame:
        """A finite score for every ordered pair, asserted or not. Higher is more likely an edge."""
        return self.labelled(self.arrays["scores"] if "scores" in self.arrays else self._weights())

    def p_values(self, lagged: bool = True) -> pd.DataFrame:
        """The p-value of every pair, asserted or not: of its lagged effect, or else of its instantaneous one."""
        return self._tests("p_values", lagged)

    def q_values(self, lagged: bool = True) -> pd.DataFrame:
        """As `p_values`, with the lowest false discovery rate at which each pair would be asserted."""
        return self._tests("q_values", lagged)

    def diff(self, earlier: "Graph") -> pd.DataFrame:
        """Each edge that has appeared, vanished, strengthened, weakened or turned, the largest change first."""
        from graphstream.core.changes import diff

        return diff(self, earlier)

    def labelled(self, matrix: Array) -> pd.DataFrame:
        """A (source, target) matrix with the names of the nodes."""
        labels = self._labels()
        return pd.DataFrame(matrix, index=labels.rename("source"), columns=labels.rename("target"))

    def response(self, source: Hashable, target: Hashable) -> pd.DataFrame:
        """The learned curve of an asserted edge: what each value of the source adds to the target, at each lag."""
        from graphstream.core.curves import response

        return response(self, source, target)

    def communities(self, k: int | None = None) -> pd.Series:
        """A label for each node, steady from one snapshot to the next. Without `k`, the graph suggests one."""
        from graphstream.core.communities import communities

        return communities(self, k)

    def to_networkx(self) -> "networkx.Graph":
        """The asserted edges as a networkx graph."""
        from graphstream.core.convert import to_networkx

        return to_networkx(self)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """A figure of the network, its matrix and its top drivers. Given a .png or .svg `path`, it is saved too."""
        from graphstream.views.figures import plot

        return plot([self], path)

    def _tests(self, name: str, lagged: bool) -> pd.DataFrame:
        if name not in self.arrays:
            raise GraphstreamError("This graph holds no test of each pair. KernelSVARM's graph() does.")
        return self.labelled(self.arrays[name][int(lagged)])

    def _labels(self) -> pd.Index:
        return pd.Index(self.nodes, tupleize_cols=False)

    def _weights(self) -> Array:
        source, target, weight = (self.table[name] for name in ("source", "target", "weight"))
        both = ~self.table["directed"]
        weights = np.zeros((len(self.nodes),) * 2)
        np.add.at(weights, (source, target), weight)
        np.add.at(weights, (target[both], source[both]), weight[both])
        np.fill_diagonal(weights, 0)
        return weights
