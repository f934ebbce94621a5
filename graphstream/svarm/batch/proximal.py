"""Least squares with a penalty on the norm of each group, for many targets at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphstream.core.regularizer import Regularizer
from graphstream.svarm.norms import noise_ceiling
from graphstream.typing import Array

TINY = 1e-300  # stands for a divisor of zero
_LEAST_NOISE = 1e-100  # the same, where the quotient must not overflow
_ITERATIONS = 20_000  # a search that needs more is reported as not converged
_ROUNDS = 4  # times that an automatic penalty is set from the residuals

# The last step of a search, relative to the largest weight.
_ROUND_TOLERANCE = 2e-3  # only the residuals of these searches are used
_AUTOMATIC_TOLERANCE = 1e-5  # the penalty is itself an estimate
_EXACT_TOLERANCE = 1e-8  # a given penalty asks for the optimum

_POWER_ITERATIONS = 40
_CURVATURE_MARGIN = 1.1  # power iteration approaches from below, and too long a step diverges


class Solution(NamedTuple):
    """The (groups, features, targets) weights, and the (groups, targets) penalties on them."""

    weights: Array
    penalties: Array
    converged: bool


class _Moments(NamedTuple):
    """XᵀX and XᵀY over all the rows, and the rows that some target must take back out."""

    gram: Array
    cross: Array
    incomplete: Array
    missing: Array


@dataclass(frozen=True)
class Problem:
    """min ½‖wanted − design·w‖² + Σ penalty·Ω(‖w_group‖) for each target, over its observed rows.

    With a factor of each kernel matrix as a group, this is the paper's (7).

    Attributes
    ----------
    design
        (rows, groups, features).
    wanted
        (rows, targets), NaN where a target is missing.
    allowed
        (groups, targets): which groups may enter.
    """

    design: Array
    wanted: Array
    allowed: Array
    regularizer: Regularizer

    def solve(self, penalty: float | None = None) -> Solution:
        """The optimum under this penalty, or under an automatic one for each group.

        An automatic penalty is the most that noise would pull on the group, given the residuals.
        It falls as the group grows: what shrinkage leaves of a real edge would bring in false ones.
        """
        _, groups, features = self.design.shape
        weights = np.zeros((groups, features, self.wanted.shape[1]))
        if penalty is not None:
            penalties = np.full(self.allowed.shape, float(penalty))
            return self._descend(weights, penalties, _EXACT_TOLERANCE)
        for _ in range(_ROUNDS):
            weights = self._descend(weights, self._penalties(weights), _ROUND_TOLERANCE).weights
        return self._descend(weights, self._penalties(weights), _AUTOMATIC_TOLERANCE)

    def support(self) -> Array:
        """The (groups, targets) mask of the groups that are not zero under automatic penalties."""
        return group_norms(self.solve().weights) > 0

    def negative_gradient(self, weights: Array) -> Array:
        """Minus the gradient of half the squared errors, in the shape of the weights."""
        moments = self._moments
        if moments is None:
            return (self._matrix.T @ self._residuals(weights)).reshape(weights.shape)
        flat = weights.reshape(-1, weights.shape[2])
        unobserved = moments.incomplete.T @ (moments.missing * (moments.incomplete @ flat))
        return (moments.cross - moments.gram @ flat + unobserved).reshape(weights.shape)

    @cached_property
    def _matrix(self) -> Array:
        return self.design.reshape(len(self.design), -1)

    @cached_property
    def _moments(self) -> _Moments | None:
        """The moments, where one product with them is cheaper than two with the rows."""
        matrix = self._matrix
        missing = np.isnan(self.wanted)
        incomplete = missing.any(1)
        if matrix.shape[1] >= 2 * np.count_nonzero(~incomplete):
            return None
        cross = matrix.T @ np.nan_to_num(self.wanted)
        return _Moments(matrix.T @ matrix, cross, matrix[incomplete], missing[incomplete])

    @cached_property
    def _curvature(self) -> float:
        """A little more than the design's largest squared singular value, by power iteration."""
        vector = np.random.default_rng(0).standard_normal((self._matrix.shape[1],))
        for _ in range(_POWER_ITERATIONS):
            unit = vector / max(float(np.linalg.norm(vector)), TINY)
            vector = self._matrix.T @ (self._matrix @ unit)
        largest = float(np.linalg.norm(vector))
        return _CURVATURE_MARGIN * largest if largest else 1.0

    def _residuals(self, weights: Array) -> Array:
        fitted = self._matrix @ weights.reshape(-1, weights.shape[2])
        return np.nan_to_num(self.wanted - fitted, copy=False)

    def _penalties(self, weights: Array) -> Array:
        # The variance of each entry of the gradient, in a form that allows bursts of volatility.
        variances = np.square(self._matrix).T @ np.square(self._residuals(weights))
        variances = variances.reshape(weights.shape).transpose(0, 2, 1)
        noise = noise_ceiling(variances, len(self.allowed))
        energy = np.einsum("tgd,tgd->g", self.design, self.design)
        signal = group_norms(weights) * energy[:, None]
        return noise / (1 + signal / np.maximum(noise, _LEAST_NOISE))

    def _descend(self, weights: Array, penalties: Array, tolerance: float) -> Solution:
        """FISTA, with the restarts of O'Donoghue and Candès (2015) for each target."""
        extrapolated = weights
        since_restart = np.zeros(weights.shape[2])
        for _ in range(_ITERATIONS):
            moved = extrapolated + self.negative_gradient(extrapolated) / self._curvature
            norms = group_norms(moved)
            shrunk = self.regularizer.prox(norms, penalties / self._curvature)
            moved *= (self.allowed * shrunk / np.maximum(norms, TINY))[:, None]

            uphill = extrapolated - moved
            if np.abs(uphill).max() <= tolerance * np.abs(moved).max():
                return Solution(moved, penalties, converged=True)
            velocity = moved - weights
            climbing = np.einsum("gdj,gdj->j", uphill, velocity) > 0
            since_restart = np.where(climbing, 0, since_restart + 1)
            momentum = since_restart / (since_restart + 3)  # Nesterov's k / (k + 3)
            extrapolated = moved + momentum * velocity
            weights = moved
        return Solution(weights, penalties, converged=False)


def group_norms(weights: Array) -> Array:
    """The (groups, targets) norms of (groups, features, targets) weights."""
    return np.sqrt(np.einsum("gdj,gdj->gj", weights, weights))
