"""The Newton step of one graph: the minimum of the quadratic model over weights that stay non-negative."""

import numpy as np

from graphstream.laplacian.solvers import conjugate
from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.single.hessian import Model, multiply
from graphstream.laplacian.solvers.single.preconditioner import Factors, factorise, precondition
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_MAX_ROUNDS = 40


@compiled
def descend(model: Model, weights: Array, gradient: Array, accuracy: float) -> Array:
    """A step that lowers the model and keeps the weights non-negative, by a primal-dual active-set method."""
    size = len(weights)
    step, best, residual, search = np.zeros(size), np.zeros(size), np.empty(size), np.empty(size)
    free = np.empty(size, np.bool_)
    for e in range(size):
        residual[e], free[e] = -gradient[e], True
    lowest = goal = enough = 0.0
    close = False  # whether a feasible step has nearly the value of the unconstrained one
    for turn in range(_MAX_ROUNDS):
        factors = factorise(model, free)
        energy = precondition(model, factors, residual, search)
        if turn == 0:
            goal, enough = energy, energy * accuracy**2
        if close and (energy <= enough or turn >= 2):
            break
        goal = max(enough if close or turn < 4 else 1e-6 * enough, 0.04 * min(goal, energy))
        _refine(model, factors, energy, goal, step, residual, search)
        unclipped, clipped = dot(step, gradient) - dot(step, residual), False
        for e in range(size):
            if free[e] and weights[e] + step[e] < 0:
                step[e], free[e], clipped = -weights[e], False, True
            elif residual[e] > 0 and turn < _MAX_ROUNDS // 2:  # later rounds only fix edges, so they cannot cycle
                free[e] = True
        if clipped:
            multiply(model, step, search)
            for e in range(size):
                residual[e] = -gradient[e] - search[e]
        value = dot(step, gradient) - dot(step, residual)
        if value < lowest:
            lowest = value
            for e in range(size):
                best[e] = step[e]
        close = lowest < 0.8 * min(unclipped, 0.0)
    if lowest == 0:  # a scaled gradient step always descends
        for e in range(size):
            best[e] = max(-gradient[e] / model.resistance[e] ** 2, -weights[e])
    return best


@compiled
def _refine(
    model: Model, factors: Factors, energy: float, goal: float, step: Array, residual: Array, search: Array
) -> None:
    """Conjugate gradients on the free edges, until the residual's squared norm is down from `energy` to `goal`."""
    scratch = np.empty(len(step))
    for _ in range(conjugate.MAX_PRODUCTS):
        if energy <= goal:
            break
        multiply(model, search, scratch)
        if not conjugate.advance(energy, search, scratch, step, residual):
            break
        energy, former = precondition(model, factors, residual, scratch), energy
        conjugate.turn(energy / former, scratch, search)
