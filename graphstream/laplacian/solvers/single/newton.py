"""Projected Newton for one graph. It works on the few edges that have a weight or ask for one."""

import math

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.certificate import duality_gap
from graphstream.laplacian.solvers.iterate import Point
from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.penalty import Penalty
from graphstream.laplacian.solvers.single.active_set import descend
from graphstream.laplacian.solvers.single.hessian import Model
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_MAX_STEPS = 100
_ENTERING = 2  # edges a node that may enter in one step


def minimise(point: Point, cost: Array, penalty: Penalty, tolerance: float) -> float:
    """Move the point until its duality gap is within the tolerance, and return the gap."""
    value = point.likelihood(cost) + penalty.move_to(point.weights)
    for left in range(_MAX_STEPS, -1, -1):
        gradient = cost - point.resistance
        penalty.add_gradient(gradient)
        edges, error = _unsettled(point.weights[0], gradient[0], point.resistance[0])
        if not left or (error < 2 * tolerance and (gap := _gap(point, edges, gradient)) <= tolerance):
            break
        # Solve the model no better than it deserves, nor than the tolerance needs.
        accuracy = min(max(math.sqrt(error / point.nodes), math.sqrt(tolerance / error) / 2), 0.3)
        found = _step(point, cost, penalty, _most_promising(point, edges, gradient), gradient, accuracy, value)
        if found is None:
            penalty.move_to(point.weights)
            return _gap(point, edges, gradient)
        value = found
    return gap if left else _gap(point, edges, gradient)


def _step(
    point: Point, cost: Array, penalty: Penalty, edges: Array, gradient: Array, accuracy: float, value: float
) -> float | None:
    """Take a Newton step in these edges, as far as it pays, and return the new value. None if it does not pay."""
    start, slope, resistance = point.weights.take(edges), gradient.take(edges), point.resistance.take(edges)
    first, second, degree = _orient(edges, *pairs.ends(point.nodes), start, point.nodes)
    model = Model(point.sigma[0], point.work, first, second, resistance, degree, *penalty.curvature(edges))
    step = descend(model, start, slope, accuracy)
    length, descent = 1.0, dot(slope, step)
    while descent < 0 and length > 1e-9:
        weights = point.weights.copy()
        weights.put(edges, start + length * step)
        log_det = point.factorise(weights)
        found = dot(cost[0], weights[0]) - log_det + penalty.move_to(weights)
        if found <= value + 0.1 * length * descent + 1e-13 * (abs(value) + point.nodes):
            point.move_to(weights, log_det)
            return found
        length /= 2
    return None


def _gap(point: Point, edges: Array, gradient: Array) -> float:
    first, second = pairs.ends(point.nodes)
    return duality_gap(first[edges], second[edges], point.weights.take(edges), gradient.take(edges), point.nodes)


def _most_promising(point: Point, edges: Array, gradient: Array) -> Array:
    entering = point.weights.take(edges) == 0
    surplus = np.count_nonzero(entering) - _ENTERING * point.nodes
    if surplus <= 0:
        return edges
    promise = np.where(entering, -gradient.take(edges) / point.resistance.take(edges), np.inf)
    return edges[promise >= np.partition(promise, surplus)[surplus]]


@compiled
def _unsettled(weights: Array, gradient: Array, resistance: Array) -> tuple[Array, float]:
    """The edges with a weight or a negative gradient, and a rough estimate of the duality gap."""
    edges, count, error = np.empty(len(weights) + 1, np.int64), 0, 1e-300
    for e in range(len(weights)):
        edges[count] = e
        count += (weights[e] > 0) | (gradient[e] < 0)
    for e in edges[:count]:
        error += (gradient[e] / resistance[e]) ** 2
    return edges[:count], error


@compiled
def _orient(edges: Array, low: Array, high: Array, weights: Array, nodes: int) -> tuple[Array, Array, Array]:
    """Each edge's end of lower degree, its other end, and the degrees."""
    first, second, degree = np.empty(len(edges), np.uint32), np.empty(len(edges), np.uint32), np.zeros(nodes)
    for at, e in enumerate(edges):
        degree[low[e]] += weights[at]
        degree[high[e]] += weights[at]
    for at, e in enumerate(edges):
        first[at], second[at] = (low[e], high[e]) if degree[low[e]] < degree[high[e]] else (high[e], low[e])
    return first, second, degree
