"""The two moves of conjugate gradients."""

from graphstream.laplacian.solvers.pairs import dot
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

MAX_PRODUCTS = 200


@compiled
def advance(energy: float, search: Array, product: Array, step: Array, residual: Array) -> bool:
    """Go to the minimum along the search direction. False if rounding has hidden its curvature."""
    curvature = dot(search, product)
    if not curvature > 0:
        return False
    length = energy / curvature
    for e in range(len(step)):
        step[e] += length * search[e]
        residual[e] -= length * product[e]
    return True


@compiled
def turn(ratio: float, preconditioned: Array, search: Array) -> None:
    """Take the next search direction."""
    for e in range(len(search)):
        search[e] = preconditioned[e] + ratio * search[e]
