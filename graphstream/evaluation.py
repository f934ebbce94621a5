"""How close a learned graph is to the true one.

Self-loops never count, and nodes are matched by name. A lagged link is an ordered pair, at whatever
lag, and an instantaneous one is an unordered pair. `kind` is "all", "lagged" or "instantaneous".
"""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.errors import GraphstreamError, check_choice, check_number
from graphstream.typing import Array

_POINTS = np.linspace(-2, 2, 17)  # deviations of the source at which two curves are compared


class _Edge(NamedTuple):
    source: Hashable
    target: Hashable
    lag: int


def auroc(graph: Graph, truth: Graph) -> float:
    """The chance that a true edge scores above a pair with no edge. Ties count half.

    Examples
    --------
    >>> import graphstream as gs
    >>> truth = Graph("ABC", gs.edge_table([0, 1], [1, 2], 1, [1, 1], True), directed=True)
    >>> graph = Graph("ABC", gs.edge_table([0, 2], [1, 0], 1, [0.9, 0.2], True), directed=True)
    >>> auroc(graph, truth)
    0.6875
    """
    hits, pairs = _ranking(graph, truth)
    misses = pairs - hits
    hits_above = hits.cumsum() - hits / 2
    return float(misses @ hits_above / (hits.sum() * misses.sum()))


def average_precision(graph: Graph, truth: Graph) -> float:
    """The precision of the ranking by score, averaged over the true edges.

    Examples
    --------
    >>> import graphstream as gs
    >>> truth = Graph("ABC", gs.edge_table([0, 1], [1, 2], 1, [1, 1], True), directed=True)
    >>> graph = Graph("ABC", gs.edge_table([0, 2], [1, 0], 1, [0.9, 0.2], True), directed=True)
    >>> round(average_precision(graph, truth), 2)
    0.67
    """
    hits, pairs = _ranking(graph, truth)
    precision = hits.cumsum() / pairs.cumsum()
    return float(hits @ precision / hits.sum())


def false_discoveries(graph: Graph, truth: Graph, kind: str = "all") -> int:
    """How many asserted links of a kind, "all", "lagged" or "instantaneous", are not true.

    Examples
    --------
    >>> import graphstream as gs
    >>> truth = Graph("ABC", gs.edge_table([0, 1], [1, 2], 1, [1, 1], True), directed=True)
    >>> graph = Graph("ABC", gs.edge_table([0, 2], [1, 0], 1, [0.9, 0.2], True), directed=True)
    >>> false_discoveries(graph, truth)
    1
    """
    return len(_links(graph, kind) - _links(truth, kind))


def false_discovery_rate(graph: Graph, truth: Graph, kind: str = "all") -> float:
    """The share of asserted links that are not true; 0 when there are none.

    Examples
    --------
    >>> import graphstream as gs
    >>> truth = Graph("ABC", gs.edge_table([0, 1], [1, 2], 1, [1, 1], True), directed=True)
    >>> graph = Graph("ABC", gs.edge_table([0, 2], [1, 0], 1, [0.9, 0.2], True), directed=True)
    >>> false_discovery_rate(graph, truth)
    0.5
    """
    return false_discoveries(graph, truth, kind) / max(len(_links(graph, kind)), 1)


def recall(graph: Graph, truth: Graph, kind: str = "all") -> float:
    """The share of true links that are asserted; 1 when there are none.

    Examples
    --------
    >>> import graphstream as gs
    >>> truth = Graph("ABC", gs.edge_table([0, 1], [1, 2], 1, [1, 1], True), directed=True)
    >>> graph = Graph("ABC", gs.edge_table([0, 2], [1, 0], 1, [0.9, 0.2], True), directed=True)
    >>> recall(graph, truth)
    0.5
    """
    true = _links(truth, kind)
    return len(true & _links(graph, kind)) / len(true) if true else 1.0


def detection_delay(
    graphs: Iterable[Graph], source: Any, change: Any, share: float = 0.5
) -> int | None:
    """The rows from a change until a snapshot asserts its new links, or None if none does.

    Parameters
    ----------
    source
        The simulator that the snapshots were learned from.
    change
        A time from the simulator's `changes`.
    share
        How many of the new links must be asserted.

    Examples
    --------
    >>> import graphstream as gs
    >>> source = gs.open_source("svar", nodes=5, rows=200, switches=100)
    >>> detection_delay([source.truth(90), source.truth(130)], source, source.changes[0])
    30
    """
    check_number("share", share, 0, 1, above=True)
    after = source.truth(change)
    row = after.info["rows"] - 1
    before = source.truth(max(row - 1, 0))
    new = _links(after) - _links(before)
    if not new:
        raise GraphstreamError(
            f"No link appears at {change}. Give a time from the source's `changes` that adds one."
        )
    for graph in graphs:
        if graph.time >= after.time and len(new & _links(graph)) >= share * len(new):
            return int(source.truth(graph.time).info["rows"] - after.info["rows"])
    return None


def tracking_error(graph: Graph, truth: Graph) -> float:
    """The mean squared error of the edges' functions over ordered pairs, in the data's own units.

    Functions are compared within two deviations of their source's mean, under a bell curve, and up
    to a constant. An edge that a graph does not assert is the zero function there.

    Examples
    --------
    >>> import graphstream as gs
    >>> source = gs.open_source("svar", nodes=5, rows=1000)
    >>> early, *_, late = gs.track(source, every=100)
    >>> tracking_error(late, source.truth()) < tracking_error(early, source.truth())
    True
    """
    if not _have_curves(graph, truth):
        raise GraphstreamError(
            "The tracking error compares curves, and a graph has none. Use a directed learner."
        )
    inputs = dict(zip(truth.nodes, _inputs(truth, _POINTS), strict=True))
    learned = _functions(graph, inputs)
    true = _functions(truth, inputs)
    differences = [learned.get(edge, 0) - true.get(edge, 0) for edge in learned | true]
    errors = np.array(differences).reshape(-1, len(_POINTS))
    bell = np.exp(-(_POINTS**2) / 2)
    errors -= (errors @ bell / bell.sum())[:, None]
    pairs = len(inputs) * (len(inputs) - 1)
    return float((errors**2 @ bell).sum() / bell.sum() / pairs)


def evaluate(graphs: Iterable[Graph], source: Any, kind: str = "all") -> pd.DataFrame:
    """The measures of each snapshot against a simulator's truth at its time.

    Examples
    --------
    >>> import graphstream as gs
    >>> source = gs.open_source("svar", nodes=5, rows=100)
    >>> evaluate([source.truth(99)], source)["recall"].tolist()
    [1.0]
    """
    rows = {}
    for graph in graphs:
        truth = source.truth(graph.time)
        rows[graph.time] = {
            "auroc": auroc(graph, truth),
            "average_precision": average_precision(graph, truth),
            "recall": recall(graph, truth, kind),
            "false_discovery_rate": false_discovery_rate(graph, truth, kind),
        }
        if _have_curves(graph, truth):
            rows[graph.time]["tracking_error"] = tracking_error(graph, truth)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("time")


def _ranking(graph: Graph, truth: Graph) -> tuple[Array, Array]:
    """The numbers of true edges and of pairs at each distinct score, from the highest."""
    # Nodes that the graph does not track come last.
    scores = graph.scores().reindex(index=truth.nodes, columns=truth.nodes, fill_value=-np.inf)
    true = truth.adjacency().to_numpy() != 0
    if not graph.directed:
        true = true | true.T
    pairs = ~np.eye(len(true), dtype=bool)
    true = true[pairs]
    if true.all() or not true.any():
        raise GraphstreamError(
            "A ranking needs a truth with both edges and absent edges. Count discoveries instead."
        )
    _, level = np.unique(-scores.to_numpy()[pairs], return_inverse=True)
    return np.bincount(level, true), np.bincount(level)


def _links(graph: Graph, kind: str = "all") -> set[Hashable]:
    check_choice("kind", kind, ("all", "lagged", "instantaneous"))
    links: set[Hashable] = set()
    for source, target, lag in _edges(graph):
        if source == target:
            continue
        if lag and kind != "instantaneous":
            links.add((source, target))
        elif not lag and kind != "lagged":
            links.add(frozenset((source, target)))
    return links


def _edges(graph: Graph) -> list[_Edge]:
    columns = (graph.table[name].tolist() for name in _Edge._fields)
    return [
        _Edge(graph.nodes[source], graph.nodes[target], lag)
        for source, target, lag in zip(*columns, strict=True)
    ]


def _have_curves(*graphs: Graph) -> bool:
    return all("curves" in graph.arrays for graph in graphs)


def _inputs(graph: Graph, deviations: Array) -> Array:
    """Each node's values at so many deviations from its centre."""
    return graph.arrays["centre"][:, None] + graph.arrays["spread"][:, None] * deviations


def _functions(graph: Graph, inputs: dict[Hashable, Array]) -> dict[_Edge, Array]:
    """Each edge's curve at the inputs of its source."""
    grids = _inputs(graph, graph.arrays["curve_grid"])[graph.table["source"]]
    curves = graph.arrays["curves"] * graph.arrays["spread"][graph.table["target"], None]
    return {
        edge: np.interp(inputs[edge.source], grid, curve)
        for edge, grid, curve in zip(_edges(graph), grids, curves, strict=True)
        if edge.source != edge.target and edge.source in inputs
    }
