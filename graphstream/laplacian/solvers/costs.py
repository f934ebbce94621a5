"""The cost c of each edge in the objective c · w − log gdet L(w).

For the Gaussian likelihood, tr(LS) = c · w with c_ij = S_ii + S_jj − 2 S_ij. The Student-t
likelihood and the sparsity penalty are concave in w, and enter by their tangents as further costs.
"""

from collections.abc import Callable

import numpy as np

from graphstream.laplacian.sampling.similarity import Sample, second_moments
from graphstream.laplacian.solvers import connectivity, pairs
from graphstream.laplacian.solvers.pairs import FORBIDDEN
from graphstream.typing import Array

_LOWEST_COST = 1e-4  # that of a correlation of 0.99995. At zero, no finite weight is optimal.
_SMALL_WEIGHT = 0.01  # ε of the concave penalty, log(1 + w / ε)
_LOG_SCALE_STEP = 1e-4  # of the central differences; near the fourth root of the rounding error
_MAX_LOG_RESCALE = 0.5  # the trust region of a Newton step in the scale
_LEAST_CURVATURE = 1e-12  # keeps that step downhill where the objective is flat or concave
_NOTHING_SEEN = 1e-9  # a share of the weight that is only rounding


def gaussian_costs(sample: Sample, allowed: Array | None = None) -> tuple[Array, Array]:
    """The cost of each pair, and the pairs whose cost had to be raised."""
    cost = pairs.distances(sample.similarity)
    if sample.known is not None:
        cost[~pairs.condense(sample.known)] = FORBIDDEN
    if allowed is not None:
        cost = np.where(allowed, cost, FORBIDDEN)
    twins = np.flatnonzero(cost < _LOWEST_COST)
    cost[twins] = _LOWEST_COST
    return cost, twins


def gaussian_loss(weights: Array, cost: Array, nodes: int) -> float:
    """c · w − log gdet L(w), for costs from rows that the graph was not fitted to.

    A pair without a cost gets the one that the graph itself expects: its effective resistance.
    """
    labels = connectivity.label_components(weights > 0, nodes)
    shifted = pairs.laplacian(weights, nodes) + connectivity.null_projection(labels)
    if cost.max() >= FORBIDDEN:
        cost = np.where(cost < FORBIDDEN, cost, pairs.distances(np.linalg.inv(shifted)))
    _, log_det = np.linalg.slogdet(shifted)
    return float(cost @ weights - log_det)


def student_costs(
    sample: Sample,
    cost: Array,
    weights: Array,
    nu: float,
    other_terms: Callable[[float], float] | None = None,
) -> Array:
    """The costs with each row x weighed by (p + ν) / (ν + xᵀLx). `cost` marks forbidden pairs.

    Re-weighting alone finds the scale of L very slowly. So if the objective's `other_terms` are
    given, as a function of that scale, L is first rescaled by a Newton step on the whole objective.
    """
    laplacian = pairs.laplacian(weights, len(sample.similarity))
    nodes = np.count_nonzero(laplacian.diagonal())
    energy = dirichlet_energy(sample.rows, laplacian)
    shares = sample.weights / sample.size

    if other_terms is not None:

        def objective(scale: float) -> float:
            likelihood = (nodes + nu) * shares @ np.log1p(scale * energy / nu)
            return float(likelihood) + other_terms(scale)

        energy *= _newton_scale(objective)

    row_weights = shares * (nodes + nu) / (nu + energy)
    moments = second_moments(sample.rows, row_weights, sample.known)
    reweighted = np.maximum(pairs.distances(moments), _LOWEST_COST)
    return np.where(cost < FORBIDDEN, reweighted, FORBIDDEN)


def _newton_scale(objective: Callable[[float], float]) -> float:
    """The scale after one Newton step from 1, taken in its logarithm by central differences."""
    lower, here, upper = map(objective, np.exp([-_LOG_SCALE_STEP, 0, _LOG_SCALE_STEP]))
    second_difference = max(lower + upper - 2 * here, _LEAST_CURVATURE)
    step = _LOG_SCALE_STEP * (lower - upper) / 2 / second_difference
    return np.exp(np.clip(step, -_MAX_LOG_RESCALE, _MAX_LOG_RESCALE))


def sparsity_value(weights: Array, sparsity: float) -> float:
    """The concave penalty, sparsity · Σ log(1 + w / ε)."""
    if not sparsity:
        return 0.0
    return sparsity * float(np.log1p(weights[weights > 0] / _SMALL_WEIGHT).sum())


def sparsity_costs(weights: Array, sparsity: float) -> Array:
    """The slope of the concave penalty at these weights."""
    return sparsity / (weights + _SMALL_WEIGHT)


def dirichlet_energy(rows: Array, laplacian: Array) -> Array:
    """xᵀLx = Σ w_ij (x_i − x_j)² for each row x.

    With missing values, it is the sum over the edges that are seen, divided by their share of the
    weight. A row that shows no edge gets the usual value, which is the number of nodes.
    """
    degree = laplacian.diagonal()
    seen = ~np.isnan(rows)
    filled = np.where(seen, rows, 0)
    energy = np.einsum("ti,ti->t", filled @ laplacian, filled)
    if seen.all() or seen[:, degree > 0].all():
        return energy

    cut = seen @ laplacian * seen  # each seen node's weight towards the missing ones
    energy -= np.einsum("ti,ti->t", cut, np.square(filled))
    share_seen = (seen @ degree - cut.sum(axis=1)) / laplacian.trace()
    scaled = np.maximum(energy, 0) / np.maximum(share_seen, _NOTHING_SEEN)
    return np.where(share_seen > _NOTHING_SEEN, scaled, np.count_nonzero(degree))
