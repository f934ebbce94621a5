"""How close a learned graph is to the true one. Self-loops never count, and nodes are matched by name."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.errors import GraphstreamError, check_choice, check_number
from graphstream.typing import Array

_POINTS = np.linspace(-2, 2, 17)  # deviations of the source at which two curves are compared


def auroc(graph: Graph, truth: Graph) -> float:
    """The chance that a true edge scores above a pair with no edge. Ties count half."""
    hits, sizes = _ranking(graph, truth)
    misses = sizes - hits
    return float(misses @ (hits.cumsum() - hits / 2) / (hits.sum() * misses.sum()))


def average_precision(graph: Graph, truth: Graph) -> float:
    """The precision of the ranking by score, averaged over the true edges."""
    hits, sizes = _ranking(graph, truth)
    return float(hits @ (hits.cumsum() / sizes.cumsum()) / hits.sum())


def false_discoveries(graph: Graph, truth: Graph, kind: str = "all") -> int:
    """How many asserted links are not true. `kind` is "all", "lagged" or "instantaneous".

    A lagged link is an ordered pair, at whatever lag. An instantaneous one is an unordered pair.
    """
    return len(_links(graph, kind) - _links(truth, kind))


def false_discovery_rate(graph: Graph, truth: Graph, kind: str = "all") -> float:
    """The share of asserted links that are not true; 0 when there are none."""
    return false_discoveries(graph, truth, kind) / max(len(_links(graph, kind)), 1)


def recall(graph: Graph, truth: Graph, kind: str = "all") -> float:
    """The share of true links that are asserted; 1 when there are none."""
    true = _links(truth, kind)
    return len(true & _links(graph, kind)) / len(true) if true else 1.0


def detection_delay(graphs: Iterable[Graph], source: Any, change: Any, share: float = 0.5) -> int | None:
    """The rows from a simulator's `change` until a snapshot asserts `share` of its new links. None if none does."""
    check_number("share", share, 0, 1, above=True)
    after = source.truth(change)
    row = after.info["rows"] - 1
    new = _links(after, "all") - _links(source.truth(max(row - 1, 0)), "all")
    if not new:
        raise GraphstreamError(f"No link appears at {change}. Give a time from the source's `changes` that adds one.")
    for graph in graphs:
        if graph.time >= after.time and len(new & _links(graph, "all")) >= share * len(new):
            return int(source.truth(graph.time).info["rows"] - 1 - row)
    return None


def tracking_error(graph: Graph, truth: Graph) -> float:
    """The mean squared error of the edges' functions, for each ordered pair of nodes, in the data's own units.

    Functions are compared within two deviations of their source's mean, under a bell curve, and up to a constant.
    An edge that a graph does not assert is the zero function there.
    """
    if "curves" not in graph.arrays or "curves" not in truth.arrays:
        raise GraphstreamError("The tracking error compares curves, and a graph has none. Use a directed learner.")
    inputs = dict(zip(truth.nodes, _inputs(truth, _POINTS), strict=True))
    learned, true = _functions(graph, inputs), _functions(truth, inputs)
    errors = np.array([learned.get(edge, 0) - true.get(edge, 0) for edge in learned | true]).reshape(-1, len(_POINTS))
    bell = np.exp(-(_POINTS**2) / 2)
    errors -= (errors @ bell / bell.sum())[:, None]
    return float((errors**2 @ bell).sum() / bell.sum() / (len(inputs) * (len(inputs) - 1)))


def evaluate(graphs: Iterable[Graph], source: Any, kind: str = "all") -> pd.DataFrame:
    """The measures of each snapshot against a simulator's truth at its time."""
    rows = {}
    for graph in graphs:
        truth = source.truth(graph.time)
        rows[graph.time] = {
            "auroc": auroc(graph, truth),
            "average_precision": average_precision(graph, truth),
            "recall": recall(graph, truth, kind),
            "false_discovery_rate": false_discovery_rate(graph, truth, kind),
        }
        if "curves" in graph.arrays and "curves" in truth.arrays:
            rows[graph.time]["tracking_error"] = tracking_error(graph, truth)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("time")


def _ranking(graph: Graph, truth: Graph) -> tuple[Array, Array]:
    """The true edges and the pairs at each distinct score, from the highest. Untracked nodes come last."""
    scores = graph.scores().reindex(index=truth.nodes, columns=truth.nodes, fill_value=-np.inf).to_numpy()
    true = truth.adjacency().to_numpy() != 0
    pairs = ~np.eye(len(true), dtype=bool)
    true = (true if graph.directed else true | true.T)[pairs]
    if true.all() or not true.any():
        raise GraphstreamError("A ranking needs a truth with both edges and absent edges. Count discoveries instead.")
    _, level = np.unique(-scores[pairs], return_inverse=True)
    return np.bincount(level, true), np.bincount(level)


def _links(graph: Graph, kind: str) -> set[Hashable]:
    check_choice("kind", kind, ("all", "lagged", "instantaneous"))
    return {
        (source, target) if lag else frozenset((source, target))
        for source, target, lag in _edges(graph)
        if source != target and kind in ("all", "lagged" if lag else "instantaneous")
    }


def _edges(graph: Graph) -> list[tuple[Hashable, Hashable, int]]:
    ends = zip(*(graph.table[name].tolist() for name in ("source", "target", "lag")), strict=True)
    return [(graph.nodes[source], graph.nodes[target], lag) for source, target, lag in ends]


def _inputs(graph: Graph, deviations: Array) -> Array:
    return graph.arrays["centre"][:, None] + graph.arrays["spread"][:, None] * deviations


def _functions(graph: Graph, inputs: dict[Hashable, Array]) -> dict[Hashable, Array]:
    """Each edge's curve at the inputs of its source."""
    grids = _inputs(graph, graph.arrays["curve_grid"])[graph.table["source"]]
    curves = graph.arrays["curves"] * graph.arrays["spread"][graph.table["target"], None]
    return {
        edge: np.interp(inputs[edge[0]], grid, curve)
        for edge, grid, curve in zip(_edges(graph), grids, curves, strict=True)
        if edge[0] != edge[1] and edge[0] in inputs
    }
