"""How tightly a network is coupled, and who drives whom in it.

An edge counts by the size of its weight, which a plugin's learner may give a sign.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphstream.analysis.over import over_time
from graphstream.core.edges.changes import Links, moved
from graphstream.core.edges.convert import to_matrix
from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.errors import GraphstreamError, check_choice
from graphstream.typing import Array

Matrix = Callable[[Graph], pd.DataFrame]
_CENTRALITIES = ("degree", "strength", "pagerank", "eigenvector", "closeness", "betweenness")


@over_time
def connectedness(graph: Graph, matrix: Matrix | None = None, by: str | None = None) -> Any:
    """The share of an average series' variance, beyond its own past, that the others explain.

    It runs from 0 to 1, and is judged on recent rows that the fit had not seen. It comes from the
    rows and not from the edges, so it is the same for every learner. It is NaN for the first 50
    rows, and for a graph that no learner of this release made.

    Parameters
    ----------
    matrix
        A function of a graph. The result is then the weight in its matrix that reaches a node
        from the others: with `diebold_yilmaz` their total index, in percent, and with
        ``Graph.adjacency`` the mean sum of the asserted weights.
    by
        "node" or "sector", for a Series with the figure of each.

    Examples
    --------
    >>> import graphstream as gs
    >>> a, b, c = np.random.default_rng(0).standard_normal((3, 500))
    >>> model = gs.RollingLaplacian()
    >>> model.learn_many(pd.DataFrame({"A": a, "B": a + b / 10, "C": c}))
    >>> connectedness(model.graph(), by="node").round(1).to_dict()
    {'A': 1.0, 'B': 1.0, 'C': 0.0}
    >>> round(connectedness(model.graph()), 1)
    0.7
    """
    if matrix is not None:
        figures = _between(matrix(graph)).sum(axis=0)
    else:
        figures = graph.arrays.get("connectedness", np.full(len(graph.nodes), np.nan))
    if by is None:
        known = figures[~np.isnan(figures)]
        if len(known):
            return float(known.mean())
        return np.nan if matrix is None else 0.0
    check_choice("by", by, ("node", "sector"))
    nodes = pd.Index(graph.nodes, name="node", tupleize_cols=False)
    by_node = pd.Series(figures, nodes, name="connectedness")
    return by_node if by == "node" else by_node.groupby(_sectors(graph)).mean()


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
    frame = (matrix or _sizes)(graph)
    weights = _between(frame)
    labels = frame.index
    inside = {}
    if by == "sector":
        members = pd.get_dummies(_sectors(graph), dtype=float)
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
    adjacency = _sizes(graph)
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

    weights = _undirected(_sizes(graph).to_numpy())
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


def _sizes(graph: Graph) -> pd.DataFrame:
    """The adjacency, with each edge at the size of its weight."""
    table = graph.table | {"weight": np.abs(graph.table["weight"])}
    return graph.labelled(to_matrix(table, len(graph.nodes)))


def _sectors(graph: Graph) -> pd.Index:
    """The sector of each node."""
    if not graph.sectors:
        raise GraphstreamError(
            "This graph has no sectors. Open its source with sectors=, or set graph.sectors."
        )
    return pd.Index([graph.sectors.get(node, "Other") for node in graph.nodes], name="sector")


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
