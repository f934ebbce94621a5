"""The kink of a regularizer at zero, as the interior-point method treats it."""

import numpy as np

from graphstream.core.regularizer import Regularizer
from graphstream.laplacian.solvers.chain.boundary import FIRST_BARRIER, held, step_length
from graphstream.laplacian.solvers.differences import Changes
from graphstream.laplacian.solvers.penalty import kink
from graphstream.typing import Array

_STIFFEST_EDGE, _STIFFEST_DEGREE = 1e4, 10.0  # the preconditioner takes stiff edges in its stride, but not degrees


class _Rest(Regularizer):
    """Ω(z) − slope · z."""

    def __init__(self, whole: Regularizer, slope: float):
        self.whole, self.slope = whole, slope

    def value(self, size: Array) -> Array:
        return self.whole.value(size) - self.slope * size

    def prox(self, size: Array, step: Array | float) -> Array:
        return self.whole.prox(size + step * self.slope, step)


def split(regularizer: Regularizer) -> tuple[float, Regularizer]:
    """Ω's slope at zero, and the rest of Ω."""
    slope = kink(regularizer)
    return slope, _Rest(regularizer, slope) if slope else regularizer


class Kinks:
    """bound · Σ counts · |changes|, with each change written as rise − fall, and its multiplier as `force`.

    On the central path, rise · (bound − force) and fall · (bound + force) both equal the barrier.
    `unit` scales the stiffness to the size of the weights.
    """

    def __init__(self, changes: Changes, bound: float, unit: float):
        self.changes, self.bound = changes, bound
        self.force = np.zeros(changes.counts.shape)
        self.rise = self.fall = np.full(changes.counts.shape, FIRST_BARRIER / bound)
        self.give = np.full(changes.counts.shape[1], 1 / (_STIFFEST_DEGREE * unit))
        self.give[: changes.width] = 1 / (_STIFFEST_EDGE * unit)

    def move_to(self, weights: Array) -> float:
        """Refer to these weights, and return the sum of the products that the barrier holds up."""
        self.change = self.changes.of(weights)
        return self.changes.total(self.bound * (self.rise + self.fall) - self.force * (self.rise - self.fall))

    def linearise(self, barrier: float, gradient: Array) -> Array:
        """Add the gradient of the linearised path conditions, and return their curvature in each change."""
        limit = self.bound * (1 + 1e-14)  # never quite reached
        self.barrier, self.up, self.down = barrier, limit - self.force, limit + self.force
        self.curvature = 1 / (self.rise / self.up + self.fall / self.down + self.give)
        self.aim = barrier / self.up - barrier / self.down
        self.changes.add_gradient(self.force + self.curvature * (self.change - self.aim), gradient)
        return self.curvature

    def advance(self, weights: Array, primal: float, dual: float) -> tuple[float, float]:
        """Follow a step that would end at these weights, by at most these shares. Returns the shares taken."""
        step = self.curvature * (self.changes.of(weights) - self.aim)
        rise = (self.barrier + self.rise * step) / self.up - self.rise
        fall = (self.barrier - self.fall * step) / self.down - self.fall
        primal = min(primal, step_length(self.rise, rise), step_length(self.fall, fall))
        dual = min(dual, step_length(self.up, -step), step_length(self.down, step))
        self.rise = self.rise + held(self.rise, primal * rise)
        self.fall = self.fall + held(self.fall, primal * fall)
        self.force = (self.force + held(self.down, -held(self.up, -dual * step))).clip(-self.bound, self.bound)
        return primal, dual

    def exact(self) -> float:
        """The penalty itself."""
        return self.bound * self.changes.total(np.abs(self.change))

    def tangent(self) -> float:
        """The value of the penalty's tangent that has the multipliers' slope."""
        return self.changes.total(self.force * self.change)

    def still(self) -> Array:
        """The changes that the kink holds at zero."""
        return np.abs(self.change) < self.bound - np.abs(self.force)
