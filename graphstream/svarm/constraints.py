"""Series that are combinations of others, such as twins and average-referenced EEG.

A regression fits such a series exactly, and would report the constraint as edges.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from graphstream.core.graph import Graph
from graphstream.errors import listing
from graphstream.svarm.features.table import REACH
from graphstream.typing import Array

_EXACT = 1e-6  # the share of variance under which a series is a combination of the others
_ROUNDED = 1e-3  # the same, for values that were rounded afterwards
_TWIN_ROWS = 200  # enough to find twins; a wider constraint takes two more for each node
_MOST_NODES = 1000  # past this, only twins are looked for: the rest takes cubic time

# Short or sparse series coincide by chance.
_LEAST_STEPS = 16  # complete rows of changes
_LEAST_MOVES = 8  # changes of one series
_SPARE_STEPS = 8  # rows beyond one for each node, before a null eigenvalue means anything
_COVERAGE = 0.95  # the share of rows that a node must have, as each of its holes costs all a row

_PROJECTIONS = 4  # random directions; unrelated series are rarely near in all of them
_NEAR = 6 * np.sqrt(_EXACT)  # six deviations of the gap between two twins' projections

# A node takes part in a constraint when it has this much of an equal share in it.
_EXACT_LOADING = 1e-3
_REFERENCE_LOADING = 0.05
# The fewest channels that show a common reference. A looser constraint needs more evidence.
_ROUNDED_CHANNELS = 3
_LOOSE_CHANNELS = 5
_NEGATIVE_SHARE = 0.9  # of the partial correlations; sampling noise hides a few

# The screen that spares most data a full eigendecomposition. It errs towards doing one.
_SCREENED_FROM = 32  # nodes: fewer cost little anyway
_NULL_IN_SINGLE = 1e-4  # an eigenvalue that rounding could have made of a null one
_INVERSE_ITERATIONS = 12
_SAME_SIGN = 0.7  # the share of the members of the weakest combination; a reference has nearly 1


class Constraints(NamedTuple):
    """The linear constraints among some nodes."""

    twins: Array  # (pairs, 2) positions
    bound: Array  # whether each node takes part in a wider constraint
    redundant: Array  # the fewest of those without which the rest are free


def find_constraints(values: Array, centre: Array, spread: Array) -> Constraints:
    """The linear constraints that the latest of these raw rows obey.

    Examples
    --------
    >>> a, b = np.random.default_rng(0).normal(size=(2, 100))
    >>> find_constraints(np.column_stack([a, b, -a]), np.zeros(3), np.ones(3)).twins
    array([[0, 2]])
    """
    rows = _TWIN_ROWS + 2 * len(centre) if len(centre) <= _MOST_NODES else _TWIN_ROWS
    nodes, steps = _steps(values[-rows:], spread)
    bound = np.zeros(len(centre), bool)
    redundant = bound.copy()
    if len(nodes) < 2 or len(steps) < _LEAST_STEPS:
        return Constraints(np.zeros((0, 2), int), bound, redundant)
    steps /= np.sqrt(np.einsum("ti,ti->i", steps, steps))
    twins = _twins(steps.T)
    distinct = np.delete(np.arange(len(nodes)), twins[:, 1])
    if 2 < len(distinct) < len(steps) - _SPARE_STEPS:
        if len(twins):
            steps = steps[:, distinct]
        if len(distinct) < _SCREENED_FROM or _may_be_bound(steps):
            similarity = steps.T @ steps
            bound[nodes[distinct]] = _bound(similarity, len(steps))
            members = bound[nodes[distinct]]
            if members.any():
                among = similarity[np.ix_(members, members)]
                redundant[nodes[distinct][members][_redundant(among)]] = True
    return Constraints(nodes[twins], bound, redundant)


def constrain(graph: Graph, values: Array) -> None:
    """Take out of a graph the edges that a constraint on these rows would give, and say so."""
    source = graph.table["source"]
    target = graph.table["target"]
    lag = graph.table["lag"]
    if (source == target).all():
        return
    count = len(graph.nodes)
    twins, bound, _ = find_constraints(values, graph.arrays["centre"], graph.arrays["spread"])

    original = np.arange(count)  # the first of each node's twins, or itself
    np.minimum.at(original, twins[:, 1], twins[:, 0])
    barred = bound | (original < np.arange(count))
    between_twins = (original[source] == original[target]) & (source != target)
    touches_barred = barred[source] | barred[target]
    kept = np.where(lag > 0, ~between_twins, between_twins | ~touches_barred)

    graph.table = {name: column[kept] for name, column in graph.table.items()}
    graph.arrays["curves"] = graph.arrays["curves"][kept]
    had_instantaneous = (lag == 0).any()
    graph.info["notes"] += constraint_notes(graph.nodes, twins, bound & had_instantaneous)


def constraint_notes(nodes: Sequence[Hashable], twins: Array, bound: Array) -> list[str]:
    """What the user is told of the constraints."""
    notes = []
    if len(twins):
        pairs = listing(f"{nodes[first]} and {nodes[second]}" for first, second in twins)
        notes.append(f"Twins, whose effects cannot be told apart: {pairs}.")
    if bound.any():
        notes.append(
            f"No instantaneous edges for {bound.sum()} series that obey a linear constraint, as "
            "EEG does under an average reference: the constraint alone would link them all."
        )
    return notes


def _steps(values: Array, spread: Array) -> tuple[Array, Array]:
    """The nodes that are nearly always known and that move, and their changes on complete rows."""
    with np.errstate(over="ignore", invalid="ignore"):
        steps = np.diff(values, axis=0)
        steps /= np.where(spread > 0, spread, np.nan)
    known = np.isfinite(steps)
    nodes = np.arange(len(spread))
    if not known.all():
        needed = max(_COVERAGE * known.any(1).sum(), _LEAST_MOVES)
        nodes = np.flatnonzero(known.sum(0) >= needed)
        complete = known[:, nodes].all(1)
        steps = steps[complete].take(nodes, axis=1)
    # One wild row would make all the series look alike, so it is scaled down.
    largest = np.maximum(steps.max(1, initial=0), -steps.min(1, initial=0))
    wild = largest > REACH
    steps[wild] *= REACH / largest[wild, None]
    moving = np.count_nonzero(steps, axis=0) >= _LEAST_MOVES
    return nodes[moving], steps if moving.all() else steps[:, moving]


def _twins(series: Array) -> Array:
    """The pairs of unit rows that are equal but for their sign, in order.

    Only neighbours in random projections are compared, which spares a product of all pairs.
    """
    directions = np.random.default_rng(0).standard_normal((series.shape[1], _PROJECTIONS))
    projections = np.abs(series @ directions)
    order = np.argsort(projections[:, 0])
    projections = projections[order]
    found = [np.zeros((0, 2), int)]
    for apart in range(1, len(order)):
        near = np.abs(projections[apart:] - projections[:-apart]) < _NEAR
        if not near[:, 0].any():
            break
        pairs = np.column_stack([order[:-apart], order[apart:]])[near.all(1)]
        cosine = np.einsum("pt,pt->p", series[pairs[:, 0]], series[pairs[:, 1]])
        found.append(pairs[np.abs(cosine) > 1 - _EXACT / 2])
    twins = np.sort(np.concatenate(found), axis=1)
    return twins[np.lexsort((twins[:, 1], twins[:, 0]))]


def _may_be_bound(steps: Array) -> bool:
    """Whether `_bound` may find something, for the price of a Cholesky factor in single precision.

    The factor fails if an eigenvalue is all but null. Otherwise inverse iteration finds the
    combination of least variance, whose members have one sign under a common reference.
    """
    nodes = steps.shape[1]
    rounded = steps.astype(np.float32)
    shifted = rounded.T @ rounded
    shifted[np.diag_indices(nodes)] -= _NULL_IN_SINGLE
    factor, failed = lapack.spotrf(shifted.T, clean=False, overwrite_a=True)
    if failed:
        return True
    weakest = np.ones(nodes) + np.random.default_rng(0).standard_normal(nodes)
    for _ in range(_INVERSE_ITERATIONS):
        weakest, _ = lapack.spotrs(factor, weakest)
        weakest /= np.linalg.norm(weakest)
    loadings = weakest[np.square(weakest) > _REFERENCE_LOADING / nodes]
    positive = float(np.mean(loadings > 0))
    return len(loadings) >= _ROUNDED_CHANNELS and max(positive, 1 - positive) > _SAME_SIGN


def _redundant(similarity: Array) -> Array:
    """The positions of the bound nodes that the others determine: at least one."""
    _, pivots, rank, _ = lapack.dpstrf(similarity, tol=_ROUNDED)
    last: Array = pivots[min(rank, len(pivots) - 1) :] - 1  # LAPACK counts from 1
    return last


def _bound(similarity: Array, rows: int) -> Array:
    """Who is in an exact constraint, or has had a common reference subtracted.

    Such a reference makes all partial correlations negative, even after rounding or the loss of
    a few channels.
    """
    nodes = len(similarity)
    spectrum, vectors = np.linalg.eigh(similarity)
    null_loading = np.square(vectors[:, spectrum < _EXACT]).sum(1)
    exact = null_loading > _EXACT_LOADING / nodes

    members = np.square(vectors[:, 0]) > _REFERENCE_LOADING / nodes
    needed = _ROUNDED_CHANNELS if spectrum[0] < _ROUNDED else _LOOSE_CHANNELS
    if members.sum() < needed:
        return exact
    precision = vectors[members] / np.maximum(spectrum, _EXACT) @ vectors[members].T
    sizes = np.sqrt(np.diag(precision))
    partial = -precision / np.outer(sizes, sizes)
    standard_error = 1 / np.sqrt(rows - nodes)
    least = 1 / len(sizes)  # what a reference gives when half of its channels are lost
    negative = partial[np.triu_indices(len(sizes), 1)] < -max(standard_error, least)
    return exact | members if negative.mean() > _NEGATIVE_SHARE else exact
