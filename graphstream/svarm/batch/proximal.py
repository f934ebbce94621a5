"""Least squares with a penalty on the norm of each group, for many targets at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphstream.core.regularizer import Regularizer
from graphstream.svarm.norms import noise_ceiling
from graphstream.typing import Array

Operator = Callable[[Array], Array]

TINY = 1e-300  # stands for a divisor of zero
_LEAST_NOISE = 1e-100  # the same, where the quotient must not overflow
_ITERATIONS = 20_000  # a search that needs more is reported as not converged
_ROUNDS = 4  # times that an automatic penalty is set from the residuals

# The last step of a search, relative to the largest weight.
_ROUND_TOLERANCE = 2e-3  # only the residuals of these searches are used
_AUTOMATIC_TOLERANCE = 1e-5  # the penalty is itself an estimate
_EXACT_TOLERANCE = 1e-8  # a given penalty asks for the optimum

_FIRST_ENTRANTS = 4  # groups that may enter a target's working set at once, or as many as it has
_WORKING_ENTRIES = 2**24  # in the working sets' Gram matrices; past this, all groups are searched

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
    prior
        (groups, targets): how likely each group is. 1 is neutral, and at 0 it may not enter.
    """

    design: Array
    wanted: Array
    prior: Array
    regularizer: Regularizer

    def solve(self, penalty: float | None = None) -> Solution:
        """The optimum under this penalty over each group's prior, or under automatic ones.

        An automatic penalty is the most that noise would pull on the group, given the residuals.
        It falls as the group grows: what shrinkage leaves of a real edge would bring in false ones.
        """
        _, groups, features = self.design.shape
        weights = np.zeros((groups, features, self.wanted.shape[1]))
        if penalty is not None:
            penalties = penalty / np.where(self.prior > 0, self.prior, 1)
            return self._descend(weights, penalties, _EXACT_TOLERANCE)
        for _ in range(_ROUNDS):
            weights = self._descend(weights, self._penalties(weights), _ROUND_TOLERANCE).weights
        return self._descend(weights, self._penalties(weights), _AUTOMATIC_TOLERANCE)

    def support(self) -> Array:
        """The (groups, targets) mask of the groups that are not zero under automatic penalties."""
        return group_norms(self.solve().weights) > 0

    def negative_gradient(self, weights: Array) -> Array:
        """Minus the gradient of half the squared errors, in the shape of the weights."""
        return (self._matrix.T @ self._residuals(weights)).reshape(weights.shape)

    def _repeated_gradient(self, weights: Array) -> Array:
        """The same, for a search over all groups, which repays the cost of the moments."""
        moments = self._moments
        if moments is None:
            return self.negative_gradient(weights)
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
    def _squares(self) -> Array:
        return np.square(self._matrix)

    @cached_property
    def _energy(self) -> Array:
        """Each group's sum of squares."""
        return self._squares.sum(0).reshape(self.design.shape[1:]).sum(1)

    @cached_property
    def _curvature(self) -> Array:
        matrix = self._matrix
        return _curvatures(lambda vector: matrix.T @ (matrix @ vector), (matrix.shape[1], 1))

    def _residuals(self, weights: Array) -> Array:
        fitted = self._matrix @ weights.reshape(-1, weights.shape[2])
        return np.nan_to_num(self.wanted - fitted, copy=False)

    def _penalties(self, weights: Array) -> Array:
        # The variance of each entry of the gradient, in a form that allows bursts of volatility.
        variances = self._squares.T @ np.square(self._residuals(weights))
        variances = variances.reshape(weights.shape).transpose(0, 2, 1)
        noise = noise_ceiling(variances, len(self.prior), self.prior)
        signal = group_norms(weights) * self._energy[:, None]
        return noise / (1 + signal / np.maximum(noise, _LEAST_NOISE))

    def _descend(self, weights: Array, penalties: Array, tolerance: float) -> Solution:
        """Search among each target's working set of groups, and widen it until none would enter.

        Few groups ever enter a sparse solution, and a search among those is far cheaper.
        """
        working = group_norms(weights) > 0
        converged = True
        is_solved = not working.any()
        while True:
            entrants = self._entrants(weights, penalties, working)
            if is_solved and not entrants.any():
                return Solution(weights, penalties, converged)
            working |= entrants
            columns = working.sum(0).max() * weights.shape[1]
            if columns**2 * weights.shape[2] > _WORKING_ENTRIES:
                shrink = self._shrinker(penalties, self.prior > 0, self._curvature)
                search = (self._repeated_gradient, shrink, self._curvature)
                weights, converged = _fista(*search, weights, tolerance)
                return Solution(weights, penalties, converged)
            weights, converged = self._descend_among(working, weights, penalties, tolerance)
            is_solved = True

    def _entrants(self, weights: Array, penalties: Array, working: Array) -> Array:
        """The mask of the groups outside the working sets that a step would move the furthest."""
        curvature = np.maximum(self._energy, _LEAST_NOISE)[:, None]
        pull = group_norms(self.negative_gradient(weights))
        sizes = self.regularizer.prox(pull / curvature, penalties / curvature)
        sizes = np.where(working | (self.prior == 0), 0, sizes * np.sqrt(curvature))
        places = np.argsort(np.argsort(-sizes, axis=0), axis=0)
        return (sizes > 0) & (places < np.maximum(working.sum(0), _FIRST_ENTRANTS))

    def _descend_among(
        self, working: Array, weights: Array, penalties: Array, tolerance: float
    ) -> tuple[Array, bool]:
        """The optimum within the working sets, which are padded with idle groups to one size."""
        _, features, targets = weights.shape
        size = working.sum(0).max()
        groups = np.argsort(~working, axis=0, kind="stable")[:size]  # (size, targets)
        grams, cross = self._working_moments(working, size * features)

        def times_gram(flat: Array) -> Array:
            return (grams @ np.ascontiguousarray(flat.T)[..., None])[..., 0].T

        def gradient(held: Array) -> Array:
            return (cross - times_gram(held.reshape(-1, targets))).reshape(held.shape)

        curvature = _curvatures(times_gram, cross.shape)
        is_real = np.take_along_axis(working, groups, 0)
        shrink = self._shrinker(np.take_along_axis(penalties, groups, 0), is_real, curvature)
        start = np.take_along_axis(weights, groups[:, None], 0)
        found, converged = _fista(gradient, shrink, curvature, start, tolerance)
        weights = np.zeros_like(weights)
        np.put_along_axis(weights, groups[:, None], found, 0)
        return weights, converged

    def _working_moments(self, working: Array, columns: int) -> tuple[Array, Array]:
        """XᵀX as (targets, columns, columns) and Xᵀy as (columns, targets), on observed rows."""
        targets = working.shape[1]
        grams = np.zeros((targets, columns, columns))
        cross = np.zeros((columns, targets))
        for target, wanted in enumerate(self.wanted.T):
            inputs = self.design.take(np.flatnonzero(working[:, target]), axis=1)
            inputs = inputs.reshape(len(wanted), -1)
            missing = np.isnan(wanted)
            inputs[missing] = 0
            used = inputs.shape[1]
            grams[target, :used, :used] = inputs.T @ inputs
            cross[:used, target] = np.where(missing, 0, wanted) @ inputs
        return grams, cross

    def _shrinker(self, penalties: Array, allowed: Array, curvature: Array) -> Operator:
        """The proximal step on (groups, features, targets) weights."""
        steps = penalties / curvature

        def shrink(weights: Array) -> Array:
            norms = group_norms(weights)
            factors = allowed * self.regularizer.prox(norms, steps) / np.maximum(norms, TINY)
            return weights * factors[:, None]

        return shrink


def _curvatures(times_gram: Operator, shape: tuple[int, ...]) -> Array:
    """A little more than the largest eigenvalue for each column, by power iteration."""
    vectors = np.random.default_rng(0).standard_normal(shape)
    for _ in range(_POWER_ITERATIONS):
        vectors = times_gram(vectors / np.maximum(np.linalg.norm(vectors, axis=0), TINY))
    largest = np.linalg.norm(vectors, axis=0)
    return np.where(largest > 0, _CURVATURE_MARGIN * largest, 1.0)


def _fista(
    negative_gradient: Operator,
    shrink: Operator,
    curvature: Array,
    weights: Array,
    tolerance: float,
) -> tuple[Array, bool]:
    """FISTA, with the restarts of O'Donoghue and Candès (2015) for each target."""
    extrapolated = weights
    since_restart = np.zeros(weights.shape[2])
    for _ in range(_ITERATIONS):
        moved = shrink(extrapolated + negative_gradient(extrapolated) / curvature)
        uphill = extrapolated - moved
        if np.abs(uphill).max() <= tolerance * np.abs(moved).max():
            return moved, True
        velocity = moved - weights
        climbing = np.einsum("gdj,gdj->j", uphill, velocity) > 0
        since_restart = np.where(climbing, 0, since_restart + 1)
        momentum = since_restart / (since_restart + 3)  # Nesterov's k / (k + 3)
        extrapolated = moved + momentum * velocity
        weights = moved
    return weights, False


def group_norms(weights: Array) -> Array:
    """The (groups, targets) norms of (groups, features, targets) weights."""
    return np.sqrt(np.einsum("gdj,gdj->gj", weights, weights))
