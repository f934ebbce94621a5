"""The problems that are not convex, each as a sequence of convex ones with new costs."""

import numpy as np
from scipy.linalg import eigh

from graphstream.laplacian.sampling.similarity import Sample
from graphstream.laplacian.solvers import connectivity, pairs
from graphstream.laplacian.solvers.certificate import CERTIFIED
from graphstream.laplacian.solvers.costs import sparsity_costs, sparsity_value, student_costs
from graphstream.laplacian.solvers.iterate import Iterate
from graphstream.laplacian.solvers.pairs import FORBIDDEN
from graphstream.laplacian.solvers.penalty import Penalty
from graphstream.laplacian.solvers.problem import Structure
from graphstream.laplacian.solvers.single.multipliers import ROUGH, solve_convex
from graphstream.typing import Array

_MAX_REWEIGHTINGS = 500
_SHARE_OF_DRIFT = 0.1  # a solve need only be somewhat more exact than its costs are
_MAX_DOUBLINGS = 60  # by then the penalty on the eigenvalues has drowned every cost


def majorise_minimise(
    iterate: Iterate,
    cost: Array,
    sample: Sample,
    structure: Structure,
    penalty: Penalty,
    goal: float,
) -> tuple[Array, float]:
    """Solve with Student-t or sparsity replaced by its tangent, until the tangent stands still.

    Returns (1, pairs) weights, and the duality gap of the last convex problem.
    """
    solve_convex(iterate, cost, penalty, ROUGH)
    labels = connectivity.label_components(cost < FORBIDDEN, iterate.nodes)
    rank = connectivity.laplacian_rank(labels)

    def other_terms(scale: float) -> float:
        scaled = scale * iterate.weights
        penalties = penalty.evaluate(scaled) + sparsity_value(scaled, structure.sparsity)
        return penalties - rank * np.log(scale)

    rescaling = None if penalty.degrees else other_terms  # fixed degrees fix the scale too
    last_cost = cost
    for _ in range(_MAX_REWEIGHTINGS):
        [weights] = iterate.weights
        new_cost = cost
        if structure.nu is not None:
            new_cost = student_costs(sample, cost, weights, structure.nu, rescaling)
        new_cost = new_cost + sparsity_costs(weights, structure.sparsity)
        drift = np.square(new_cost / last_cost - 1)[weights > 0].sum()
        last_cost = new_cost

        tolerance = max(goal, min(_SHARE_OF_DRIFT * drift, ROUGH))
        moves_before = iterate.moves
        found, gap = solve_convex(iterate, new_cost, penalty, tolerance)
        stands_still = iterate.moves == moves_before or drift < _SHARE_OF_DRIFT * goal
        converged = tolerance == goal and stands_still
        failed = gap > max(tolerance, CERTIFIED)
        if converged or failed:
            return found, gap
    return found, np.inf


def split_into_components(
    weights: Array,
    cost: Array,
    labels: Array,
    sample: Sample,
    structure: Structure,
    penalty: Penalty,
) -> tuple[Array, Array]:
    """Penalise the k lowest eigenvalues of L ever more, until the graph has k components.

    By Ky Fan's theorem their sum is the least tr(VᵀLV) over orthonormal V with k columns. So V and
    the weights take turns, and for a fixed V the penalty is a cost of |v_i − v_j|² on each edge.

    Returns the weights, and costs that forbid the edges between the components.
    """
    nodes = len(labels)
    present = connectivity.not_isolated(labels)
    block = np.ix_(present, present)
    wanted = min(structure.components, present.sum() // 2)  # a component needs two nodes
    projection = connectivity.null_projection(labels)  # VVᵀ
    strength = 1.0
    penalised = cost
    for _ in range(_MAX_DOUBLINGS):
        iterate = Iterate(weights[None], projection[None], np.ones(1))
        solve_convex(iterate, penalised, penalty, ROUGH)
        [weights] = iterate.weights
        labels = connectivity.label_components(weights > 0, nodes)
        if len(np.unique(labels[present])) >= wanted:
            break
        _, vectors = eigh(pairs.laplacian(weights, nodes)[block], subset_by_index=(0, wanted - 1))
        projection[block] = vectors @ vectors.T
        penalised = cost
        if structure.nu is not None:
            penalised = student_costs(sample, cost, weights, structure.nu)
        penalised = penalised + strength * pairs.distances(projection)
        strength *= 2
    within = pairs.condense(labels[:, None] == labels)
    return weights, np.where(within, cost, FORBIDDEN)
