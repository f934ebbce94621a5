"""The cost of each edge: fixed for the Gaussian likelihood, and re-weighted for Student-t and for sparsity."""

from collections.abc import Callable

import numpy as np

from graphstream.laplacian.options import Form
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.similarity import Sample, second_moments
from graphstream.laplacian.solvers.start import FORBIDDEN
from graphstream.typing import Array

Rest = Callable[[float], float]
_PROBE = 1e-4
_TWINS = 1e-4  # the lowest cost, that of a correlation of 0.99995. At zero, no finite weight is optimal.
_SMALL_WEIGHT = 0.01  # ε of the concave penalty, log(1 + w / ε)


def gaussian_costs(sample: Sample, form: Form) -> tuple[Array, Array]:
    """The cost of each pair, and the pairs whose cost had to be raised."""
    cost = pairs.distances(sample.similarity)
    if sample.known is not None:
        cost[~pairs.condense(sample.known)] = FORBIDDEN
    if form.allowed is not None:
        cost[~form.allowed] = FORBIDDEN
    twins = np.flatnonzero(cost < _TWINS)
    cost[twins] = _TWINS
    return cost, twins


def student_costs(sample: Sample, cost: Array, weights: Array, nu: float, rest: Rest | None = None) -> Array:
    """The costs with each row weighed by (p + ν) / (ν + xᵀLx). `cost` says which pairs are allowed.

    Re-weighting alone finds the scale of L very slowly. So if the `rest` of the objective is given,
    L is first rescaled by a Newton step on the whole of it.
    """
    matrix = pairs.laplacian(weights, len(sample.similarity))
    nodes, rough, shares = (
        np.count_nonzero(matrix.diagonal()),
        roughness(sample.rows, matrix),
        sample.weights / sample.size,
    )
    if rest:
        lower, here, upper = (
            (nodes + nu) * shares @ np.log1p(scale * rough / nu) + rest(scale) for scale in np.exp([-_PROBE, 0, _PROBE])
        )
        rough *= np.exp(np.clip(_PROBE * (lower - upper) / 2 / max(lower + upper - 2 * here, 1e-12), -0.5, 0.5))
    moments = second_moments(sample.rows, shares * (nodes + nu) / (nu + rough), sample.known)
    return np.where(cost < FORBIDDEN, np.maximum(pairs.distances(moments), _TWINS), FORBIDDEN)


def sparsity_value(weights: Array, sparsity: float) -> float:
    """The concave penalty."""
    return sparsity * float(np.log1p(weights[weights > 0] / _SMALL_WEIGHT).sum()) if sparsity else 0.0


def sparsity_costs(weights: Array, sparsity: float) -> Array:
    """The slope of the concave penalty at these weights."""
    return sparsity / (weights + _SMALL_WEIGHT)


def roughness(rows: Array, laplacian: Array) -> Array:
    """xᵀLx for each row. With missing values, the sum over the edges that are seen, scaled up by their weight."""
    seen = ~np.isnan(rows)
    filled = np.where(seen, rows, 0)
    total = np.einsum("ti,ti->t", filled @ laplacian, filled)
    if seen.all() or seen[:, laplacian.diagonal() > 0].all():
        return total
    cut = seen @ laplacian * seen  # each seen node's weight towards the missing ones
    kept = (seen @ laplacian.diagonal() - cut.sum(1)) / laplacian.trace()
    total -= np.einsum("ti,ti->t", cut, np.square(filled))
    return np.where(kept > 1e-9, np.maximum(total, 0) / np.maximum(kept, 1e-9), np.count_nonzero(laplacian.diagonal()))
