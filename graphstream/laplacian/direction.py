"""The Newton step: the minimum of the quadratic model over weights that stay non-negative."""

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.laplacian.curvature import Model, factorise, multiply, precondition

_MAX_ROUNDS = 40


@compiled
def descend(model: Model, weights: Array, gradient: Array, accuracy: float, rounds: int, cnt: Array) -> Array:
    """A step that lowers the model, by conjugate gradients within a primal-dual active-set method.

    It stops once the residual has shrunk by the factor `accuracy`, or after so many `rounds` of new active sets.
    """
    size = len(weights)
    step, residual, search, free = np.zeros(size), np.empty(size), np.empty(size), np.empty(size, np.bool_)
    for e in range(size):
        residual[e] = -gradient[e]
        free[e] = True
    best, lowest, unclipped, enough = np.zeros(size), 0.0, 0.0, 0.0
    for turn in range(_MAX_ROUNDS):
        factors = factorise(model, free)
        precondition(model, factors, residual, search)
        energy = _dot(residual, search)
        if turn == 0:
            enough = energy * accuracy**2
        elif energy <= enough and lowest < 0.8 * unclipped:
            break
        goal = max(enough, energy * 0.04)
        cnt[0] += 1 + _conjugate_gradients(model, factors, goal, step, residual, search)
        unclipped, clipped = (_dot(step, gradient) - _dot(step, residual)) / 2, False
        for e in range(size):
            if free[e] and weights[e] + step[e] < 0:
                step[e], free[e], clipped = -weights[e], False, True
            elif residual[e] > 0 and turn < _MAX_ROUNDS // 2:  # later rounds only fix edges, so they cannot cycle
                free[e] = True
        if clipped:
            multiply(model, step, search)
            for e in range(size):
                residual[e] = -gradient[e] - search[e]
        value = (_dot(step, gradient) - _dot(step, residual)) / 2
        if value < lowest:
            lowest = value
            for e in range(size):
                best[e] = step[e]
        if turn + 1 >= rounds and lowest < 0.8 * unclipped:
            break
    if lowest == 0:
        for e in range(size):
            best[e] = max(-gradient[e] / model.resistance[e] ** 2, -weights[e])
    return best


@compiled
def _conjugate_gradients(
    model: Model, factors: tuple[Array, Array, Array], goal: float, step: Array, residual: Array, search: Array
) -> int:
    energy, scratch = _dot(residual, search), np.empty(len(step))
    for n in range(200):
        if energy <= goal:
            break
        multiply(model, search, scratch)
        curvature = _dot(search, scratch)
        if not curvature > 0:
            break
        length = energy / curvature
        for e in range(len(step)):
            step[e] += length * search[e]
            residual[e] -= length * scratch[e]
        precondition(model, factors, residual, scratch)
        energy, former = _dot(residual, scratch), energy
        for e in range(len(step)):
            search[e] = scratch[e] + energy / former * search[e]
    return n


@compiled
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for e in range(len(left)):
        total += left[e] * right[e]
    return total
