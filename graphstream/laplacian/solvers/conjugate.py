"""The two updates of preconditioned conjugate gradients, for Hx = b with a preconditioner M.

Both solvers call them from loops of their own, since one loop is compiled and the other shares
its products among threads. Throughout, `norm` is the residual's squared norm, rᵀM⁻¹r.
"""

from graphstream.laplacian.solvers.pairs import dot
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

MAX_ITERATIONS = 200
"""Every iterate is a descent direction, so a solve that is cut short here is still of use."""


@compiled
def advance(norm: float, direction: Array, product: Array, step: Array, residual: Array) -> bool:
    """x ← x + αp and r ← r − αHp, with α = norm / pᵀHp, given the direction p and its product Hp.

    Returns False, and changes nothing, if rounding has hidden the curvature along p.
    """
    curvature = dot(direction, product)
    if not curvature > 0:
        return False
    length = norm / curvature
    for e in range(len(step)):
        step[e] += length * direction[e]
        residual[e] -= length * product[e]
    return True


@compiled
def next_direction(beta: float, preconditioned: Array, direction: Array) -> None:
    """p ← M⁻¹r + βp, where β is the ratio of the new norm to the old."""
    for e in range(len(direction)):
        direction[e] = preconditioned[e] + beta * direction[e]
