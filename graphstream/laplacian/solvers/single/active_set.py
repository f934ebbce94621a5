"""The Newton step of one graph: the s that minimises q(s) = gᵀs + sᵀHs / 2 with w + s ≥ 0.

A primal-dual active-set method finds it. Each round runs conjugate gradients on the free edges,
fixes at zero those that went negative, and frees those whose multiplier has the wrong sign.
"""

import numpy as np

from graphstream.laplacian.solvers import conjugate
from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.single.hessian import Hessian, multiply
from graphstream.laplacian.solvers.single.preconditioner import (
    Preconditioner,
    factorise,
    precondition,
)
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_MAX_ROUNDS = 40
_FREEING_ROUNDS = 20  # later rounds only fix edges, so they cannot cycle
_ENOUGH_ROUNDS = 2  # after these, a fresh Newton step gains more than polishing a good one
_USUAL_ROUNDS = 4  # after these without a good step, inexact solves are to blame
_STUBBORN_ACCURACY = 1e-6  # so the squared residual may then fall this much further
_REDUCTION = 0.04  # of the squared residual in one round: little, as the active set may change
_GOOD_SHARE = 0.8  # a good step keeps this much of the decrease that it had before clipping


@compiled
def newton_step(hessian: Hessian, weights: Array, gradient: Array, accuracy: float) -> Array:
    """A feasible step that lowers q. It aims at a residual of `accuracy` times the first."""
    size = len(weights)
    step = np.zeros(size)
    direction = np.empty(size)
    residual = np.empty(size)  # −g − Hs
    free = np.empty(size, np.bool_)
    for e in range(size):
        residual[e] = -gradient[e]
        free[e] = True

    best_step = np.zeros(size)
    best_value = 0.0
    is_good = False
    goal = 0.0  # for the squared residual, in this round
    final_goal = 0.0
    for rounds in range(_MAX_ROUNDS):
        factors = factorise(hessian, free)
        norm = precondition(hessian, factors, residual, direction)
        if rounds == 0:
            goal = norm
            final_goal = norm * accuracy**2
        if is_good and (norm <= final_goal or rounds >= _ENOUGH_ROUNDS):
            break

        floor = final_goal
        if not is_good and rounds >= _USUAL_ROUNDS:
            floor *= _STUBBORN_ACCURACY
        goal = max(floor, _REDUCTION * min(goal, norm))
        _conjugate_gradients(hessian, factors, norm, goal, step, residual, direction)
        unclipped_value = _twice_model(step, gradient, residual)

        if _update_active_set(weights, step, residual, free, rounds < _FREEING_ROUNDS):
            multiply(hessian, step, residual)
            for e in range(size):
                residual[e] = -gradient[e] - residual[e]
        value = _twice_model(step, gradient, residual)
        if value < best_value:
            best_value = value
            for e in range(size):
                best_step[e] = step[e]
        is_good = best_value < _GOOD_SHARE * min(unclipped_value, 0.0)

    if best_value == 0:  # no round gained, but a scaled, projected gradient step always descends
        for e in range(size):
            best_step[e] = max(-gradient[e] / hessian.resistance[e] ** 2, -weights[e])
    return best_step


@compiled
def _twice_model(step: Array, gradient: Array, residual: Array) -> float:
    """2 q(s), without a product with H."""
    return dot(step, gradient) - dot(step, residual)


@compiled
def _update_active_set(
    weights: Array, step: Array, residual: Array, free: Array, may_free: bool
) -> bool:
    """Fix and free edges, and return whether the step had to be clipped."""
    clipped = False
    for e in range(len(step)):
        if free[e] and weights[e] + step[e] < 0:
            step[e] = -weights[e]
            free[e] = False
            clipped = True
        elif may_free and residual[e] > 0:
            free[e] = True
    return clipped


@compiled
def _conjugate_gradients(
    hessian: Hessian,
    factors: Preconditioner,
    norm: float,
    goal: float,
    step: Array,
    residual: Array,
    direction: Array,
) -> None:
    """Improve the step in the free edges, until the squared residual falls from norm to goal."""
    scratch = np.empty(len(step))  # holds Hp, and then M⁻¹r
    for _ in range(conjugate.MAX_ITERATIONS):
        if norm <= goal:
            break
        multiply(hessian, direction, scratch)
        if not conjugate.advance(norm, direction, scratch, step, residual):
            break
        new_norm = precondition(hessian, factors, residual, scratch)
        conjugate.next_direction(new_norm / norm, scratch, direction)
        norm = new_norm
