"""The method of multipliers around Newton's, for one graph with fixed degrees or a kinked tie."""

import numpy as np

from graphstream.laplacian.solvers.iterate import Iterate
from graphstream.laplacian.solvers.pairs import FORBIDDEN
from graphstream.laplacian.solvers.penalty import Penalty
from graphstream.laplacian.solvers.single.newton import minimise
from graphstream.typing import Array

ROUGH = 0.1
"""The tolerance of a solve whose problem is about to change."""

_MAX_UPDATES = 30
_TIGHTENING = 0.03  # of the inner tolerance, at each update
_SHARE_OF_SLACK = 0.1  # an inner solve must be well within the error that the multipliers leave


def solve_convex(
    iterate: Iterate, cost: Array, penalty: Penalty, goal: float
) -> tuple[Array, float]:
    """Minimise the likelihood and the penalty. Returns (1, pairs) weights and their duality gap."""
    cost = cost[None]
    if not penalty.needs_multipliers:
        gap = minimise(iterate, cost, penalty, goal)
        return iterate.weights, gap

    tightest = goal / 2  # the other half is for the multipliers' error
    is_cold = iterate.moves == 1
    tolerance = max(tightest, ROUGH) if is_cold else tightest
    for updates in range(_MAX_UPDATES + 1):
        is_last = updates == _MAX_UPDATES
        gap = minimise(iterate, cost, penalty, tolerance)
        slack = sum(term.slack() for term in penalty.terms)
        if gap + slack <= 2 * goal or is_last:  # near enough that the true gap may pass
            weights, gap = _round_and_certify(iterate, cost, penalty, gap)
            if gap <= goal or is_last:
                break
        penalty.update_multipliers()
        penalty.raise_rho()
        tolerance = max(tightest, min(_TIGHTENING * tolerance, _SHARE_OF_SLACK * slack))

    if not np.isfinite(gap):  # rounding may have cut the graph apart
        weights = iterate.weights
    return weights, gap


def _round_and_certify(
    iterate: Iterate, cost: Array, penalty: Penalty, inner_gap: float
) -> tuple[Array, float]:
    """The weights with exact ties, and the true objective there less the iterate's lower bound."""
    weights = iterate.weights
    value = iterate.likelihood(cost)
    lower_bound = value + sum(term.tangent() for term in penalty.terms) - inner_gap
    if tie := penalty.consistency:
        weights = tie.differences.fuse(weights, tie.unchanged()) * (cost < FORBIDDEN)
        value = float((cost * weights).sum()) - iterate.factorise(weights)
    penalty.evaluate(weights)
    value += sum(term.exact() for term in penalty.terms)
    penalty.evaluate(iterate.weights)
    return weights, abs(value - lower_bound)
