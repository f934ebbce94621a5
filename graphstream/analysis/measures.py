"""How tightly a network is coupled, and who drives whom in it."""

import itertools
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from graphstream.analysis.over import over_time
from graphstream.core.changes import Links, moved
from graphstream.core.convert import mean_inflow
from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.errors import GraphstreamError, check_choice
from graphstream.typing import Array

Matrix = Callable[[Graph], pd.DataFrame]
_CENTRALITIES = ("degree", "strength", "pagerank", "eigenvector", "closeness", "betweenness")


@over_time
def connectedness(graph: Graph, matrix: Matrix | None = None) -> float:
    """The weight that reaches a node from the others, on average over the nodes.

    With ``matrix=diebold_yilmaz`` it is their total connectedness index, in percent.
    """
    if matrix is None:
        return mean_inflow(graph.table, len(graph.nodes))
    return float(_between(matrix(graph)).sum()) / max(len(graph.nodes), 1)


@over_time
def influence(graph: Graph, by: str = "node", matrix: Matrix | None = None) -> pd.DataFrame:
    """The weight `to` others, `from` others and `net` of each node or sector, the largest net driver first.

    An undirected edge counts both ways. By sector, the weight inside a sector is kept apart, as `within`.
    """
    check_choice("by", by, ("node", "sector"))
    frame = (matrix or Graph.adjacency)(graph)
    weights, labels, more = _between(frame), frame.index, {}
    if by == "sector":
        if not graph.sectors:
            raise GraphstreamError("This graph has no sectors. Open its source with sectors=, or set graph.sectors.")
        members = pd.get_dummies(pd.Series([graph.sectors.get(node, "Other") for node in graph.nodes]), dtype=float)
        weights, labels = members.to_numpy().T @ weights @ members.to_numpy(), members.columns
        more["within"] = weights.diagonal().copy()
        np.fill_diagonal(weights, 0)
    outward, inward = weights.sum(1), weights.sum(0)
    table = pd.DataFrame({"to": outward, "from": inward, "net": outward - inward, **more}, labels.rename(by))
    return table.iloc[np.lexsort((-outward, -table["net"].round(12)))]


@over_time
def centralities(graph: Graph, kinds: Iterable[str] | str = _CENTRALITIES) -> pd.DataFrame:
    """A column for each kind of centrality. All look outward, so that a driver ranks above what it drives.

    The kinds are degree, strength, pagerank, eigenvector, closeness (harmonic) and betweenness.
    Along a path, the length of an edge is one over its weight.
    """
    kinds = [kinds] if isinstance(kinds, str) else list(kinds)
    for kind in kinds:
        check_choice("centrality", kind, _CENTRALITIES)
    adjacency = graph.adjacency()
    columns = {kind: _centrality(kind, adjacency.to_numpy()) if graph.nodes else np.zeros(0) for kind in kinds}
    return pd.DataFrame(columns, adjacency.index.rename("node"))


@over_time
def algebraic_connectivity(graph: Graph) -> float:
    """The Laplacian's second smallest eigenvalue, with directions averaged. It is 0 when the network is in pieces."""
    from scipy.linalg import eigvalsh
    from scipy.sparse import csgraph

    weights = _undirected(graph.adjacency().to_numpy())
    if len(weights) < 2 or csgraph.connected_components(weights > 0)[0] > 1:
        return 0.0
    return float(eigvalsh(csgraph.laplacian(weights), subset_by_index=(1, 1))[0])


def turnover(history: History, weighted: bool = False) -> pd.Series:
    """For each snapshot but the first, the share of edges in only one of it and the snapshot before.

    With `weighted`, it is the sum of the changes in weight over the sum of both graphs' weights.
    """
    shares = [moved(*pair, weighted=weighted) for pair in itertools.pairwise(map(Links.of, history))]
    return pd.Series(shares, history.times[1:], float, "turnover")


def _between(matrix: pd.DataFrame) -> Array:
    weights = matrix.to_numpy(float, copy=True)
    np.fill_diagonal(weights, 0)
    return weights


def _undirected(weights: Array) -> Array:
    return (weights + weights.T) / 2


def _centrality(kind: str, weights: Array) -> Array:
    import networkx
    from scipy.linalg import eigh
    from scipy.sparse import csgraph, csr_array

    count = len(weights)
    lengths = csr_array(weights).astype(float)
    lengths.data = 1 / lengths.data
    match kind:
        case "degree":
            return np.count_nonzero(weights, axis=1)
        case "strength":
            return weights.sum(1)
        case "eigenvector":
            leading = eigh(_undirected(weights), subset_by_index=(count - 1, count - 1))[1]
            return np.abs(leading[:, 0]) * weights.any()
        case "closeness":
            distances = csgraph.dijkstra(lengths)
            np.fill_diagonal(distances, np.inf)
            return (1 / distances).sum(1)
        case "pagerank":
            ranks = networkx.pagerank(networkx.DiGraph(weights.T), max_iter=1000, tol=1e-10)
        case _:
            ranks = networkx.betweenness_centrality(networkx.DiGraph(lengths), weight="weight")
    return np.array([ranks[node] for node in range(count)])
