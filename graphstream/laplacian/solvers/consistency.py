"""The penalty on changes over time, as a smooth term of an augmented Lagrangian.

The regularizer Ω enters through its Moreau envelope, which needs only `value` and `prox`. With the
change d, the multiplier λ and the penalty parameter ρ, the term is

    min over z of  strength · Ω(|z|) + ρ (d + λ/ρ − z)² / 2.

The multipliers move so that the envelope's minimum becomes that of Ω itself.
"""

from typing import Protocol

import numpy as np

from graphstream.laplacian.solvers.differences import Differences
from graphstream.typing import Array

# A strength is δ for each row of data.
WEAKEST = 1e-12
"""Below this strength, the graphs count as independent."""
STRONGEST = 1e8
"""Beyond this strength, the graphs agree to within the tolerance anyway."""

_TIGHT = 1e6  # ρ over the strength, from which the envelope is as good as a smooth Ω itself
_ZERO = 1e-9  # a slope or a change that is only rounding
_SLOPE_STEP = 2.0**-20  # a power of two, so that the differences of ℓ1 and ℓ2 are exact
_CURVATURE_STEP = 1e-4  # of a forward difference: long, since a tight envelope magnifies rounding
_CURVATURE_STEP_NEAR_KINK = 1e-7  # short, so that it seldom reaches across the kink
_TINY = 1e-300  # keeps 0 / 0 away


class Proximable(Protocol):
    """What the solvers need of a regularizer Ω."""

    def value(self, size: Array) -> Array:
        """Ω(size)."""

    def prox(self, size: Array, step: Array | float) -> Array:
        """The z ≥ 0 that minimises step · Ω(z) + (z − size)² / 2."""


def slope_at_zero(regularizer: Proximable) -> float:
    """Ω′(0), by a one-sided difference of second order. Where it is positive, Ω(|d|) has a kink."""
    zero, near, far = regularizer.value(np.array([0, _SLOPE_STEP, 2 * _SLOPE_STEP]))
    slope = (4 * near - far - 3 * zero) / (2 * _SLOPE_STEP)
    return float(slope) if slope > _ZERO else 0.0


class Consistency:
    """The term strength · Σ counts · Ω(|Dw|). Its methods refer to the weights last evaluated.

    Attributes
    ----------
    slope
        The envelope's derivative in each change, which is the next estimate of the multiplier.
    tight
        Whether the envelope fits so well that it needs no multipliers.
    """

    def __init__(
        self, differences: Differences, regularizer: Proximable, strength: float, rho: float
    ):
        self.differences = differences
        self.regularizer = regularizer
        self.strength = strength
        self.rho = rho
        self.kinked = slope_at_zero(regularizer) > 0
        self.tight = not self.kinked and rho > _TIGHT * strength
        zeros = np.zeros(differences.counts.shape)  # shared, since none is changed in place
        self.multiplier = zeros
        # The last Newton step took the slope for intercept + curvature · change.
        self._last_intercept = zeros
        self._last_curvature = zeros

    def evaluate(self, weights: Array) -> float:
        """The envelope's value."""
        self.change = self.differences.of(weights)
        self._shifted = self.multiplier * (1 / self.rho) + self.change
        self._size = np.abs(self._shifted)
        self._shrunk = self._prox(self._size)
        self.slope = np.copysign((self._size - self._shrunk) * self.rho, self._shifted)
        penalty = self.strength * self.differences.total(self.regularizer.value(self._shrunk))
        return penalty + self.differences.total(np.square(self.slope)) / (2 * self.rho)

    def add_gradient(self, gradient: Array) -> None:
        """Add the envelope's gradient in the weights."""
        self.differences.add_gradient(self.slope, gradient)

    def curvature(self, entries: Array | slice) -> Array:
        """The curvature for a Newton step to assume in these changes.

        The envelope's own would send a step straight across a bend. So it is blended with the
        secant through zero, by as much as the last step's prediction of the slope was off. This is
        the primal-dual method of Chan, Golub and Mulet (1999).
        """
        step = _CURVATURE_STEP_NEAR_KINK if self.kinked else _CURVATURE_STEP
        slope = self.slope[:, entries]
        size_ahead = self._size[:, entries] + step
        slope_ahead = (size_ahead - self._prox(size_ahead)) * self.rho
        curvature = np.maximum(slope_ahead - np.abs(slope), 0) * (1 / step)
        has_line_search = len(slope) == 1  # a chain has none to fall back on
        if has_line_search and not self.kinked:
            return curvature

        change = self.change[:, entries]
        secant = slope_ahead / size_ahead
        predicted = self._last_intercept[:, entries] + self._last_curvature[:, entries] * change
        agreement = (predicted / (slope + _TINY)).clip(-1, 1)
        curvature = secant - agreement * np.maximum(secant - curvature, 0)

        self._last_intercept = self.slope.copy()
        self._last_intercept[:, entries] = slope - curvature * change
        self._last_curvature = np.zeros(self.slope.shape)
        self._last_curvature[:, entries] = curvature
        return curvature

    def exact(self) -> float:
        """The penalty itself."""
        return self.strength * self.differences.total(self.regularizer.value(np.abs(self.change)))

    def tangent(self) -> float:
        """The value of the penalty's tangent that has the envelope's slope: a lower bound."""
        at_contact = self.strength * self.regularizer.value(self._shrunk)
        return self.differences.total(at_contact + self.slope * self._residual())

    def slack(self) -> float:
        """What the difference between the envelope and the penalty is worth, to first order."""
        return self.differences.total(np.abs(self.slope * self._residual()))

    def unchanged(self) -> Array:
        """The changes that the penalty holds at zero."""
        return self._shrunk < _ZERO

    def _prox(self, size: Array) -> Array:
        return self.regularizer.prox(size, self.strength / self.rho)

    def _residual(self) -> Array:
        """The primal residual, d − z."""
        return self.change - np.copysign(self._shrunk, self._shifted)
