"""Series that are combinations of others, such as twins and average-referenced EEG."""

from collections.abc import Hashable, Sequence

import numpy as np

from graphstream.core.graph import Graph
from graphstream.svarm.features.scaling import standardize
from graphstream.svarm.features.table import REACH
from graphstream.typing import Array

_EXACT = 1e-6  # the share of variance under which a series is a combination of the others
_ROUNDED = 1e-3  # the same, for values that were rounded afterwards
_ROWS = 200  # enough to find twins; a wider constraint takes two more for each node
_WIDEST = 300  # past so many nodes, `constrain` looks for twins alone


def constrain(graph: Graph, values: Array) -> None:
    """Take out of a graph the edges that a constraint among these latest rows would give by itself, and say so."""
    source, target, lag = (graph.table[name] for name in ("source", "target", "lag"))
    if (source == target).all():
        return
    count = len(graph.nodes)
    twins, bound = find_constraints(values[-_ROWS:] if count > _WIDEST else values, graph.arrays["centre"], graph.arrays["spread"])
    first = np.arange(count)
    np.minimum.at(first, twins[:, 1], twins[:, 0])
    barred = bound | (first < np.arange(count))
    paired = (first[source] == first[target]) & (source != target)
    kept = np.where(lag > 0, ~paired, paired | ~(barred[source] | barred[target]))
    graph.table = {name: column[kept] for name, column in graph.table.items()}
    graph.arrays["curves"] = graph.arrays["curves"][kept]
    graph.info["notes"] += constraint_notes(graph.nodes, twins, bound & (lag == 0).any())


def constraint_notes(nodes: Sequence[Hashable], twins: Array, bound: Array) -> list[str]:
    """What the user is told of them."""
    notes = []
    if len(twins):
        more = f" and {len(twins) - 5} more" if len(twins) > 5 else ""
        pairs = ", ".join(f"{nodes[a]} and {nodes[b]}" for a, b in twins[:5])
        notes.append(f"Twins, whose effects cannot be told apart: {pairs}{more}.")
    if bound.any():
        notes.append(
            f"No instantaneous edges for {bound.sum()} series that obey a linear constraint, as EEG does "
            "under an average reference: the constraint alone would link them all."
        )
    return notes


def find_constraints(values: Array, centre: Array, spread: Array) -> tuple[Array, Array]:
    nodes, steps = _recent_steps(standardize(values[-2 * len(centre) - _ROWS :], centre, spread))
    bound = np.zeros(len(centre), bool)
    if len(nodes) < 2 or len(steps) < 16:
        return np.zeros((0, 2), int), bound
    series = np.ascontiguousarray((steps / np.linalg.norm(steps, axis=0)).T)
    twins = _twins(series)
    single = np.setdiff1d(np.arange(len(nodes)), twins[:, 1])
    if 2 < len(single) < len(steps) - 8:
        series = series[single]
        bound[nodes[single]] = _bound(series @ series.T, len(steps))
    return nodes[twins], bound


def _twins(series: Array) -> Array:
    """The pairs of unit rows that are equal but for their sign. Only neighbours in random projections are compared."""
    marks = np.abs(series @ np.random.default_rng(0).standard_normal((series.shape[1], 4)))
    order = np.argsort(marks[:, 0])
    marks, found = marks[order], [np.zeros((0, 2), int)]
    for apart in range(1, len(order)):
        near = np.abs(marks[apart:] - marks[:-apart]) < 6 * np.sqrt(_EXACT)
        if not near[:, 0].any():
            break
        pairs = np.column_stack([order[:-apart], order[apart:]])[near.all(1)]
        similarity = np.einsum("pt,pt->p", series[pairs[:, 0]], series[pairs[:, 1]])
        found.append(pairs[np.abs(similarity) > 1 - _EXACT / 2])
    twins = np.sort(np.concatenate(found), axis=1)
    return twins[np.lexsort(twins.T[::-1])]


def _recent_steps(values: Array) -> tuple[Array, Array]:
    """The nodes that are nearly always known and that move, and their changes on complete rows."""
    steps = np.diff(values, axis=0)
    known = np.isfinite(steps)
    nodes = np.flatnonzero(known.sum(0) >= max(0.95 * known.any(1).sum(), 8))
    steps = steps[known[:, nodes].all(1)][:, nodes]
    steps /= np.maximum(np.abs(steps).max(1, keepdims=True, initial=0) / REACH, 1)  # a wild row is no constraint
    moving = np.count_nonzero(steps, axis=0) >= 8
    return nodes[moving], steps[:, moving]


def _bound(similarity: Array, rows: int) -> Array:
    """Who is in an exact constraint, or shows the mark of a common reference that has been subtracted.

    Such a reference makes all partial correlations negative, even after rounding or the loss of a few channels.
    """
    spectrum, vectors = np.linalg.eigh(similarity)
    bound = np.square(vectors[:, spectrum < _EXACT]).sum(1) > 1e-3 / len(spectrum)
    members = np.square(vectors[:, 0]) > 0.05 / len(spectrum)
    if members.sum() >= (3 if spectrum[0] < _ROUNDED else 5):
        precision = vectors[members] / np.maximum(spectrum, _EXACT) @ vectors[members].T
        sizes = np.sqrt(np.diag(precision))
        negative = precision / np.outer(sizes, sizes) > 1 / np.sqrt(rows - len(spectrum))
        bound |= members & (negative[np.triu_indices(len(sizes), 1)].mean() > 0.9)
    return bound
