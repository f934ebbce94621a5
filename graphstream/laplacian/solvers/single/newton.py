"""Inexact projected Newton for one graph: minimise cost · w − log gdet L(w) + penalty, for w ≥ 0.

The optimum is sparse, so each step has a small working set: the edges that have a weight, and the
most promising of those whose gradient asks for one.
"""

import math

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.certificate import duality_gap
from graphstream.laplacian.solvers.iterate import Iterate
from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.penalty import Penalty
from graphstream.laplacian.solvers.single.active_set import newton_step
from graphstream.laplacian.solvers.single.hessian import hessian_at
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_MAX_STEPS = 100
_ENTERING_PER_NODE = 2  # edges in one step. Most of a larger crowd would only leave again.
_WORTH_CERTIFYING = 2  # tolerances. The gap is dear, so it waits until its estimate is this low.
_LOOSEST_FORCING = 0.3  # the relative residual of a Newton step far from the optimum
_ARMIJO = 0.1  # the share of the first-order decrease that a step must achieve
_SHORTEST_LENGTH = 1e-9  # where the line search gives up
_ROUNDING = 1e-13  # the relative error of the objective, which the line search forgives
_TINY = 1e-300  # keeps the estimate of the gap fit to divide by


def minimise(iterate: Iterate, cost: Array, penalty: Penalty, tolerance: float) -> float:
    """Move the iterate until its duality gap is within the tolerance, and return the gap."""
    value = iterate.likelihood(cost) + penalty.evaluate(iterate.weights)
    steps = 0
    while True:
        gradient = cost - iterate.resistance
        penalty.add_gradient(gradient)
        edges, estimate = _candidates(iterate.weights[0], gradient[0], iterate.resistance[0])
        if steps == _MAX_STEPS:
            return _gap(iterate, edges, gradient)
        if estimate < _WORTH_CERTIFYING * tolerance:
            gap = _gap(iterate, edges, gradient)
            if gap <= tolerance:
                return gap

        working = _working_set(iterate, edges, gradient)
        hessian = hessian_at(iterate, penalty, working)
        slope = gradient.take(working)
        accuracy = _forcing_term(estimate, tolerance, iterate.nodes)
        step = newton_step(hessian, iterate.weights.take(working), slope, accuracy)
        lower = _line_search(iterate, cost, penalty, working, step, value, dot(slope, step))
        if lower is None:
            penalty.evaluate(iterate.weights)  # back from the last trial
            return _gap(iterate, edges, gradient)
        value = lower
        steps += 1


def _forcing_term(estimate: float, tolerance: float, nodes: int) -> float:
    """The relative residual to allow: no less than the model deserves, or the tolerance needs."""
    deserved = math.sqrt(estimate / nodes)
    needed = math.sqrt(tolerance / estimate) / 2
    return min(max(deserved, needed), _LOOSEST_FORCING)


def _line_search(
    iterate: Iterate,
    cost: Array,
    penalty: Penalty,
    edges: Array,
    step: Array,
    value: float,
    derivative: float,
) -> float | None:
    """Halve a step until it meets Armijo's condition, and take it. Gives the new value, or None."""
    start = iterate.weights.take(edges)
    rounding = _ROUNDING * (abs(value) + iterate.nodes)
    length = 1.0
    while derivative < 0 and length > _SHORTEST_LENGTH:
        weights = iterate.weights.copy()
        weights.put(edges, start + length * step)
        log_det = iterate.factorise(weights)
        trial = dot(cost[0], weights[0]) - log_det + penalty.evaluate(weights)
        if trial <= value + _ARMIJO * length * derivative + rounding:
            iterate.move_to(weights, log_det)
            return trial
        length /= 2
    return None


def _gap(iterate: Iterate, edges: Array, gradient: Array) -> float:
    first, second = pairs.ends(iterate.nodes)
    weights = iterate.weights.take(edges)
    return duality_gap(first[edges], second[edges], weights, gradient.take(edges), iterate.nodes)


def _working_set(iterate: Iterate, edges: Array, gradient: Array) -> Array:
    """The candidates that have a weight, and those with the steepest scaled gradients."""
    entering = iterate.weights.take(edges) == 0
    surplus = np.count_nonzero(entering) - _ENTERING_PER_NODE * iterate.nodes
    if surplus <= 0:
        return edges
    steepness = -gradient.take(edges) / iterate.resistance.take(edges)
    priority = np.where(entering, steepness, np.inf)
    return edges[priority >= np.partition(priority, surplus)[surplus]]


@compiled
def _candidates(weights: Array, gradient: Array, resistance: Array) -> tuple[Array, float]:
    """The edges with a weight or a negative gradient, and an estimate of the duality gap.

    The estimate is the squared Newton decrement under the diagonal of the Hessian.
    """
    edges = np.empty(len(weights) + 1, np.int64)
    count = 0
    for e in range(len(weights)):
        # Always write, and only sometimes advance: a branch here would often be mispredicted.
        edges[count] = e
        count += (weights[e] > 0) | (gradient[e] < 0)
    estimate = _TINY
    for e in edges[:count]:
        estimate += (gradient[e] / resistance[e]) ** 2
    return edges[:count], estimate
