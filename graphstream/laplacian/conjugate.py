"""Preconditioned conjugate gradients on the quadratic model."""

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.laplacian.curvature import Model, multiply
from graphstream.laplacian.pairs import dot
from graphstream.laplacian.preconditioner import Factors, precondition

_MAX_PRODUCTS = 200


@compiled
def refine(model: Model, factors: Factors, goal: float, step: Array, residual: Array, search: Array) -> None:
    """Improve `step` until its residual's squared norm is within the goal. `search` is it, preconditioned."""
    energy, scratch = dot(residual, search), np.empty(len(step))
    for _ in range(_MAX_PRODUCTS):
        if energy <= goal:
            break
        multiply(model, search, scratch)
        curvature = dot(search, scratch)
        if not curvature > 0:
            break
        for e in range(len(step)):
            step[e] += energy / curvature * search[e]
            residual[e] -= energy / curvature * scratch[e]
        energy, former = precondition(model, factors, residual, scratch), energy
        for e in range(len(step)):
            search[e] = scratch[e] + energy / former * search[e]
