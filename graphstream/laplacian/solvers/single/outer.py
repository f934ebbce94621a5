"""The loops around Newton's method for one graph: multipliers, re-weighted costs, and the split into components."""

import numpy as np
from scipy.linalg import eigh

from graphstream.laplacian.options import Form
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.certificate import CERTIFIED
from graphstream.laplacian.solvers.costs import sparsity_costs, sparsity_value, student_costs
from graphstream.laplacian.solvers.iterate import Point
from graphstream.laplacian.solvers.penalty import Penalty
from graphstream.laplacian.solvers.similarity import Sample
from graphstream.laplacian.solvers.single.newton import minimise
from graphstream.laplacian.solvers.start import FORBIDDEN, averaging, find_groups, in_company
from graphstream.typing import Array

_ROUGH = 0.1  # the tolerance of a first solve, whose problem is about to change


def is_smooth(penalty: Penalty) -> bool:
    """Whether Newton's method needs no multipliers for this penalty."""
    return not penalty.degrees and (not penalty.consistency or penalty.consistency.tight)


def settle(point: Point, cost: Array, penalty: Penalty, goal: float) -> tuple[Array, float]:
    """Solve a convex problem by the method of multipliers, and return its weights and duality gap."""
    cost = cost[None]
    if is_smooth(penalty):
        gap = minimise(point, cost, penalty, goal)
        return point.weights, gap
    inner = max(goal / 2, _ROUGH * (point.moves == 1))
    for left in range(30, -1, -1):
        gap = minimise(point, cost, penalty, inner)
        slack = sum(term.slack() for term in penalty.terms)
        if gap + slack <= 2 * goal or not left:
            weights, gap = _round(point, cost, penalty, gap)
            if gap <= goal or not left:
                break
        penalty.update(1.0)
        penalty.stiffen()
        inner = max(goal / 2, min(inner * 0.03, 0.1 * slack))
    return weights if np.isfinite(gap) else point.weights, gap


def _round(point: Point, cost: Array, penalty: Penalty, gap: float) -> tuple[Array, float]:
    """The weights with exact ties, and the true objective there less a lower bound from the point."""
    lowest = point.likelihood(cost) + sum(term.tangent() for term in penalty.terms) - gap
    weights, value = point.weights, point.likelihood(cost)
    if tie := penalty.consistency:
        weights = tie.changes.hold(weights, tie.still()) * (cost < FORBIDDEN)
        value = float((cost * weights).sum()) - point.factorise(weights)
    penalty.move_to(weights)
    value += sum(term.exact() for term in penalty.terms)
    penalty.move_to(point.weights)
    return weights, abs(value - lowest)


def majorise(
    point: Point, cost: Array, sample: Sample, form: Form, penalty: Penalty, goal: float
) -> tuple[Array, float]:
    """Solve with the costs at the last graph until they stand still. The gap is that of the last costs."""
    if form.nu is None and not form.sparsity:
        return settle(point, cost, penalty, goal)
    settle(point, cost, penalty, _ROUGH)
    former, groups = cost, find_groups(cost < FORBIDDEN, point.nodes)
    rank = np.count_nonzero(groups != np.arange(point.nodes))

    def rest(scale: float) -> float:
        weights = scale * point.weights
        return penalty.move_to(weights) + sparsity_value(weights, form.sparsity) - rank * np.log(scale)

    for _ in range(500):
        weights, moves, current = point.weights[0], point.moves, cost
        if form.nu is not None:
            current = student_costs(sample, cost, weights, form.nu, None if penalty.degrees else rest)
        current = current + sparsity_costs(weights, form.sparsity)
        moved, former = np.square(current / former - 1)[weights > 0].sum(), current
        inner = max(goal, min(0.1 * moved, _ROUGH))
        found, gap = settle(point, current, penalty, inner)
        still = inner == goal and (point.moves == moves or moved < goal / 10)
        if still or gap > max(inner, CERTIFIED):
            return found, gap
    return found, np.inf


def split(
    weights: Array, cost: Array, groups: Array, sample: Sample, form: Form, penalty: Penalty
) -> tuple[Array, Array]:
    """Raise the price of the k lowest eigenvalues until the graph falls into k groups.

    Returns its weights, and costs that forbid the edges between the groups.
    """
    nodes, present, shift = len(groups), in_company(groups), averaging(groups)
    k, inside = min(form.components, present.sum() // 2), np.ix_(present, present)
    price, current = 1.0, cost
    for _ in range(60):
        point = Point(weights[None], shift[None], np.ones(1))
        settle(point, current, penalty, _ROUGH)
        weights = point.weights[0]
        groups = find_groups(weights > 0, nodes)
        if len(np.unique(groups[present])) >= k:
            break
        lowest = eigh(pairs.laplacian(weights, nodes)[inside], subset_by_index=(0, k - 1))[1]
        shift[inside] = lowest @ lowest.T
        current = cost if form.nu is None else student_costs(sample, cost, weights, form.nu)
        current, price = current + price * pairs.distances(shift), price * 2
    return weights, np.where(pairs.condense(groups[:, None] == groups), cost, FORBIDDEN)
