"""Other sets of nodes that may explain an instantaneous link away. Each gives a p-value that the link must pass."""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.regression import (
    Regression,
    diagonal,
    gather,
    submatrix,
    sweep,
    sweep_in,
)
from graphstream.svarm.tracker.selection import Selection
from graphstream.svarm.tracker.significance import tail
from graphstream.typing import Array


def given_curves(
    lagged: Regression, selection: Selection, residual: Regression, near: Array, curves: Array
) -> Array:
    """For linked pairs that share a neighbour through a curve: the p-value given that neighbour's present value.

    A curve acts on a node's value, not on its residual, so the residuals of two of its effects stay dependent.
    """
    nodes, p_values = len(near), np.zeros(near.shape)
    present = lagged.offsets[: lagged.first_target].reshape(lagged.functions, -1)[:, :nodes] + 1
    touched = curves.sum(0) > 0
    for i, j in np.argwhere(near & (touched[:, None] | touched)):
        shared = np.flatnonzero(near[i] & near[j] & (curves[i] | curves[j]))
        if len(shared):
            root = lagged.root * lagged.usable[[i, j, *shared]].all(0)
            own = lagged.offsets[selection.columns[j][selection.columns[j] >= 0]]
            given = gather(lagged.flat, np.concatenate([own, present[:, shared].ravel()]), root)
            order = residual.functions if curves[i, j] else 1
            tested = gather(
                residual.flat, residual.offsets[[*range(i, order * nodes, nodes), j]], root
            )
            data = np.vstack([given, tested])
            share = _explained((data @ data.T).astype(float), len(given))
            p_values[i, j] = tail(np.maximum(min(lagged.counts[[i, j]]) * share, 0), order)
    return np.minimum(p_values, p_values.T)


@compiled
def _explained(products: Array, given: int) -> float:
    """Of what the first `given` columns leave of the last, the share that the others explain."""
    sizes, swept = diagonal(products), np.zeros(len(products), np.bool_)
    sweep_in(products, np.arange(len(products)) < given, sizes, swept)
    before = products[-1, -1]
    sweep_in(products, np.arange(len(products)) < len(products) - 1, sizes, swept)
    return 1 - products[-1, -1] / before if before > 0 else 0.0


def given_fewer(regression: Regression, near: Array, orders: Array) -> Array:
    """For each neighbour of a target, its largest p-value alone or given all but one of the other neighbours."""
    statistics = _weakest(regression.gram, regression.counts, near, orders)
    p_values = np.zeros(near.shape)
    p_values[near] = tail(statistics[near], orders[near])
    return p_values


@compiled
def _weakest(gram: Array, counts: Array, near: Array, orders: Array) -> Array:
    nodes = len(near)
    statistics = np.zeros((nodes, nodes))
    for j in range(nodes):
        members = np.array([k for k in range(nodes) if near[k, j]] + [j])
        last, products = len(members) - 1, submatrix(gram, members)
        swept = np.zeros(len(members), np.bool_)
        sweep_in(products, np.arange(len(members)) < last, diagonal(products), swept)
        for a in range(last):
            i, order = members[a], orders[members[a], j]
            alone = submatrix(
                gram, np.array([d * nodes + i if d < order else j for d in range(order + 1)])
            )
            statistics[i, j] = min(counts[i], counts[j]) * _explained(alone, 0)
            for b in range(last):
                if b != a and order == 1 and swept[a] and swept[b] and near[members[b], i]:
                    block = submatrix(products, np.array([a, b, last]))
                    sweep(block, 1)
                    size = min(counts[i], counts[j]) * block[0, 2] ** 2 / -block[0, 0] / block[2, 2]
                    statistics[i, j] = min(statistics[i, j], size)
    return statistics
