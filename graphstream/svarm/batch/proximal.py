"""Least squares with a penalty on the norm of each group, for many targets at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphstream.core.regularizer import Regularizer
from graphstream.svarm.norms import noise_ceiling
from graphstream.typing import Array

_ITERATIONS = 20_000
_ROUNDS = 4  # times that an automatic penalty is set from the residuals


@dataclass(frozen=True)
class Problem:
    """min ½‖wanted − design·w‖² + Σ penalty·Ω(‖w_group‖) for each target, over its observed rows.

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

    def solve(self, penalty: float | None) -> tuple[Array, Array, bool]:
        """The (groups, features, targets) weights, the penalties, and whether the search converged.

        Without a penalty, each group's is the most that noise would pull on it, given the residuals,
        and falls as the group grows: what shrinkage leaves of a real edge would otherwise bring in false ones.
        """
        weights = np.zeros((*self.design.shape[1:], self.wanted.shape[1]))
        penalties = np.full(self.allowed.shape, penalty or 0.0)
        for _ in range(_ROUNDS if penalty is None else 0):
            weights, _ = self._descend(weights, self._penalties(weights), 2e-3)
        if penalty is None:
            penalties = self._penalties(weights)
        weights, converged = self._descend(weights, penalties, 1e-5 if penalty is None else 1e-8)
        return weights, penalties, converged

    def pull(self, weights: Array) -> Array:
        """Minus the gradient of the squared errors."""
        flat = weights.reshape(-1, weights.shape[2])
        if self._gram is None:
            return (self._flat.T @ self._residuals(weights)).reshape(weights.shape)
        gram, moments, holed, holes = self._gram
        return (moments - gram @ flat + holed.T @ (holes * (holed @ flat))).reshape(weights.shape)

    @cached_property
    def _flat(self) -> Array:
        return self.design.reshape(len(self.design), -1)

    @cached_property
    def _gram(self) -> tuple[Array, ...] | None:
        """The Gram matrix where it is cheaper than the rows, and the rows that some target must take back."""
        holes = np.isnan(self.wanted)
        holed = holes.any(1)
        if self._flat.shape[1] >= 2 * np.count_nonzero(~holed):
            return None
        return self._flat.T @ self._flat, self._flat.T @ np.nan_to_num(self.wanted), self._flat[holed], holes[holed]

    @cached_property
    def _curvature(self) -> float:
        """A little more than the design's largest squared singular value, by power iteration."""
        vector = np.random.default_rng(0).standard_normal(self._flat.shape[1:])
        for _ in range(40):
            vector = self._flat.T @ (self._flat @ (vector / max(float(np.linalg.norm(vector)), 1e-300)))
        return 1.1 * float(np.linalg.norm(vector)) or 1.0

    def _residuals(self, weights: Array) -> Array:
        return np.nan_to_num(self.wanted - self._flat @ weights.reshape(-1, weights.shape[2]), copy=False)

    def _penalties(self, weights: Array) -> Array:
        squares = np.square(self._flat).T @ np.square(self._residuals(weights))
        noise = noise_ceiling(squares.reshape(weights.shape).transpose(0, 2, 1), len(self.allowed))
        signal = group_norms(weights) * np.einsum("tgd,tgd->g", self.design, self.design)[:, None]
        return noise / (1 + signal / np.maximum(noise, 1e-100))

    def _descend(self, weights: Array, penalties: Array, tolerance: float) -> tuple[Array, bool]:
        """FISTA, with each target's momentum restarted when it points uphill."""
        ahead, pace = weights, np.zeros(weights.shape[2])
        for _ in range(_ITERATIONS):
            moved = ahead + self.pull(ahead) / self._curvature
            norms = group_norms(moved)
            shrunk = self.regularizer.prox(norms, penalties / self._curvature)
            moved *= (self.allowed * shrunk / np.maximum(norms, 1e-300))[:, None]
            back, forth = ahead - moved, moved - weights
            if np.abs(back).max() <= tolerance * np.abs(moved).max():
                return moved, True
            pace = np.where(np.einsum("gdj,gdj->j", back, forth) > 0, 0, pace + 1)
            ahead, weights = moved + pace / (pace + 3) * forth, moved
        return weights, False


def group_norms(weights: Array) -> Array:
    """The (groups, targets) norms of (groups, features, targets) weights."""
    return np.sqrt(np.einsum("gdj,gdj->gj", weights, weights))
