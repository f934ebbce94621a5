"""The kink of a regularizer at zero, as an ℓ1 term of the interior-point method."""

from dataclasses import dataclass

import numpy as np

from graphstream.laplacian.solvers.chain.boundary import FIRST_BARRIER, clip_step, step_length
from graphstream.laplacian.solvers.consistency import Proximable
from graphstream.laplacian.solvers.differences import Differences
from graphstream.typing import Array

# Caps on the curvature. The preconditioner takes stiff edges in its stride, but not stiff degrees.
_MAX_EDGE_CURVATURE = 1e4
_MAX_DEGREE_CURVATURE = 10.0
_MARGIN = 1e-14  # widens the multipliers' box, so that no slack is ever exactly zero


@dataclass
class Remainder:
    """Ω(z) − slope · z: a regularizer without its kink."""

    whole: Proximable
    slope: float

    def value(self, size: Array) -> Array:
        """The remainder's value."""
        return self.whole.value(size) - self.slope * size

    def prox(self, size: Array, step: Array | float) -> Array:
        """A linear term only shifts the argument of a proximal operator."""
        return self.whole.prox(size + step * self.slope, step)


class Kinks:
    """The term bound · Σ counts · |Dw|, with each change split as Dw = rise − fall, both positive.

    The multiplier y of that equation lies within ±bound. On the central path,

        rise · (bound − y) = μ  and  fall · (bound + y) = μ.

    `unit` scales the curvature to the size of the weights.
    """

    def __init__(self, differences: Differences, bound: float, unit: float):
        self.differences = differences
        self.bound = bound
        shape = differences.counts.shape
        self.multiplier = np.zeros(shape)
        self.rise = np.full(shape, FIRST_BARRIER / bound)
        self.fall = self.rise  # neither is changed in place
        # A proximal term on the multipliers, which keeps the curvature under its cap.
        self._damping = np.full(shape[1], 1 / (_MAX_DEGREE_CURVATURE * unit))
        self._damping[: differences.n_pairs] = 1 / (_MAX_EDGE_CURVATURE * unit)

    def evaluate(self, weights: Array) -> None:
        """Have the other methods refer to these weights."""
        self.change = self.differences.of(weights)

    def complementarity(self) -> float:
        """The sum of the products that equal μ on the central path."""
        size = self.rise + self.fall
        return self.differences.total(self.bound * size - self.multiplier * (self.rise - self.fall))

    def reduce_damping(self) -> None:
        """Let the degrees grow stiffer, up to the edges' cap."""
        self._damping = np.maximum(self._damping / 2, self._damping.min())

    def linearise(self, barrier: float, gradient: Array) -> Array:
        """Eliminate rise, fall and y from the Newton system at this μ.

        That leaves Δy = curvature · (Dw − central), at the weights after the step. This adds its
        part of the gradient, and returns the curvature in each change.
        """
        limit = self.bound * (1 + _MARGIN)
        self._barrier = barrier
        self._upper_slack = limit - self.multiplier
        self._lower_slack = limit + self.multiplier
        compliance = self.rise / self._upper_slack + self.fall / self._lower_slack
        self._curvature = 1 / (compliance + self._damping)
        self._central = barrier / self._upper_slack - barrier / self._lower_slack
        slope = self.multiplier + self._curvature * (self.change - self._central)
        self.differences.add_gradient(slope, gradient)
        return self._curvature

    def advance(self, weights: Array, primal: float, dual: float) -> tuple[float, float]:
        """Follow a step that ends at these weights, by at most these lengths; give those taken."""
        upper = self._upper_slack
        lower = self._lower_slack
        dual_step = self._curvature * (self.differences.of(weights) - self._central)
        rise_step = (self._barrier + self.rise * dual_step) / upper - self.rise
        fall_step = (self._barrier - self.fall * dual_step) / lower - self.fall
        primal = min(primal, step_length(self.rise, rise_step), step_length(self.fall, fall_step))
        dual = min(dual, step_length(upper, -dual_step), step_length(lower, dual_step))

        self.rise = self.rise + clip_step(self.rise, primal * rise_step)
        self.fall = self.fall + clip_step(self.fall, primal * fall_step)
        dual_step = -clip_step(upper, -dual * dual_step)
        dual_step = clip_step(lower, dual_step)
        self.multiplier = (self.multiplier + dual_step).clip(-self.bound, self.bound)
        return primal, dual

    def exact(self) -> float:
        """The penalty itself."""
        return self.bound * self.differences.total(np.abs(self.change))

    def tangent(self) -> float:
        """The value of the penalty's tangent that has the multipliers' slope: a lower bound."""
        return self.differences.total(self.multiplier * self.change)

    def unchanged(self) -> Array:
        """The changes that the kink holds at zero: those smaller than their multiplier's slack."""
        return np.abs(self.change) < self.bound - np.abs(self.multiplier)
