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

    Examples
    --------
    >>> import graphstream as gs
    >>> graph = gs.Graph("ABC", gs.edge_table([0, 0], [1, 2], 1, [2, 1], True), directed=True)
    >>> connectedness(graph)
    1.0
    """
    if matrix is None:
        return mean_inflow(graph.table, len(graph.nodes))
    return float(_between(matrix(graph)).sum()) / max(len(graph.nodes), 1)


@over_time
def influence(graph: Graph, by: str = "node", matrix: Matrix | None = None) -> pd.DataFrame:
    """The weight `to` others, `from` others and `net` of each node, the largest net driver first.

    An undirected edge counts both ways.

    Parameters
    ----------
    by
        "node" or "sector". The weight inside a sector is kept apart, as `within`.
    matrix
        A function such as `diebold_yilmaz`, whose matrix takes the place of the adjacency.

    Examples
    --------
    >>> import graphstream as gs
    >>> graph = gs.Graph("ABC", gs.edge_table([0, 0], [1, 2], 1, [2, 1], True), directed=True)
    >>> influence(graph)["net"].to_dict()
    {'A': 3.0, 'C': -1.0, 'B': -2.0}
    """
    check_choice("by", by, ("node", "sector"))
    frame = (matrix or Graph.adjacency)(graph)
    weights = _between(frame)
    labels = frame.index
    inside = {}
    if by == "sector":
        members = _sector_members(graph)
        weights = members.to_numpy().T @ weights @ members.to_numpy()
        labels = members.columns
        inside["within"] = weights.diagonal().copy()
        np.fill_diagonal(weights, 0)
    outward = weights.sum(axis=1)
    inward = weights.sum(axis=0)
    columns = {"to": outward, "from": inward, "net": outward - inward, **inside}
    table = pd.DataFrame(columns, labels.rename(by))
    net = table["net"].round(12)  # so that rounding errors do not break ties
    return table.iloc[np.lexsort((-outward, -net))]


@over_time
def centralities(graph: Graph, kinds: Iterable[str] | str = _CENTRALITIES) -> pd.DataFrame:
    """A column for each kind of centrality. All look outward, so a driver ranks above its targets.

    Parameters
    ----------
    kinds
        Among degree, strength, pagerank, eigenvector, closeness (harmonic) and betweenness. Along
        a path, the length of an edge is one over its weight.

    Examples
    --------
    >>> import graphstream as gs
    >>> graph = gs.Graph("ABC", gs.edge_table([0, 0], [1, 2], 1, [2, 1], True), directed=True)
    >>> centralities(graph, "degree")["degree"].to_dict()
    {'A': 2, 'B': 0, 'C': 0}
    """
    kinds = [kinds] if isinstance(kinds, str) else list(kinds)
    for kind in kinds:
        check_choice("centrality", kind, _CENTRALITIES)
    adjacency = graph.adjacency()
    weights = adjacency.to_numpy()
    columns = {kind: _centrality(kind, weights) if graph.nodes else np.zeros(0) for kind in kinds}
    return pd.DataFrame(columns, adjacency.index.rename("node"))


@over_time
def algebraic_connectivity(graph: Graph) -> float:
    """The Laplacian's second smallest eigenvalue, with directions averaged.

    It is 0 when the network is in pieces.

    Examples
    --------
    >>> import graphstream as gs
    >>> graph = gs.Graph("ABC", gs.edge_table([0, 0], [1, 2], 1, [2, 1], True), directed=True)
    >>> round(algebraic_connectivity(graph), 2)
    0.63
    """
    from scipy.linalg import eigvalsh
    from scipy.sparse import csgraph

    weights = _undirected(graph.adjacency().to_numpy())
    if len(weights) < 2:
        return 0.0
    pieces, _ = csgraph.connected_components(weights > 0)
    if pieces > 1:
        return 0.0
    return float(eigvalsh(csgraph.laplacian(weights), subset_by_index=(1, 1))[0])


def turnover(history: History, weighted: bool = False) -> pd.Series:
    """For each snapshot but the first, the share of edges in only one of it and the one before.

    Parameters
    ----------
    weighted
        Take the sum of the changes in weight over the sum of both graphs' weights.

    Examples
    --------
    >>> import graphstream as gs
    >>> graph = gs.Graph("ABC", gs.edge_table([0, 0], [1, 2], 1, [2, 1], True), directed=True)
    >>> fewer = gs.Graph("ABC", gs.edge_table([0], [1], 1, [2], True), directed=True)
    >>> turnover(gs.History([graph, fewer])).tolist()
    [0.5]
    """
    steps = itertools.pairwise(map(Links.of, history))
    shares = [moved(before, after, weighted) for before, after in steps]
    return pd.Series(shares, index=history.times[1:], dtype=float, name="turnover")


def _sector_members(graph: Graph) -> pd.DataFrame:
    """A (node, sector) frame of ones and zeros."""
    if not graph.sectors:
        raise GraphstreamError(
            "This graph has no sectors. Open its source with sectors=, or set graph.sectors."
        )
    sectors = [graph.sectors.get(node, "Other") for node in graph.nodes]
    return pd.get_dummies(pd.Series(sectors), dtype=float)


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
            _, leading = eigh(_undirected(weights), subset_by_index=(count - 1, count - 1))
            return np.abs(leading[:, 0]) if weights.any() else np.zeros(count)
        case "closeness":
            distances = csgraph.dijkstra(lengths)
            np.fill_diagonal(distances, np.inf)
            return (1 / distances).sum(1)
        case "pagerank":
            ranks = networkx.pagerank(networkx.DiGraph(weights.T), max_iter=1000, tol=1e-10)
        case _:
            ranks = networkx.betweenness_centrality(networkx.DiGraph(lengths), weight="weight")
    return np.array([ranks[node] for node in range(count)])
