"""A chain of graphs, by a primal-dual interior-point method.

With z the multipliers of w ≥ 0, it takes Newton steps on the conditions of the central path,

    gradient(w) = z  and  w · z = μ in each pair,

while the barrier parameter μ falls to zero.

Along a chain, most pairs have a weight somewhere, and ties make whole runs of them reach zero
together. An active set is slow to find there, while this method takes about 10 to 30 steps,
however long the chain.
"""

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.certificate import CERTIFIED, duality_gap
from graphstream.laplacian.solvers.chain.boundary import FIRST_BARRIER, clip_step, step_length
from graphstream.laplacian.solvers.chain.kinks import Kinks
from graphstream.laplacian.solvers.chain.newton_system import Curvature, Map, solve_system
from graphstream.laplacian.solvers.consistency import Consistency
from graphstream.laplacian.solvers.differences import Differences
from graphstream.laplacian.solvers.iterate import Iterate, SingularLaplacianError
from graphstream.laplacian.solvers.pairs import FORBIDDEN, dot
from graphstream.laplacian.solvers.penalty import Degrees, Penalty
from graphstream.typing import Array

_MAX_STEPS = 200
_SLOW_STEPS = 30  # more than a solve usually takes, so from here on it tries harder,
_TIGHTEN_EVERY = 10  # once in this many steps
_PATIENT_STEPS = 50  # after these, a gap that earns the certificate will do
_WORTH_CERTIFYING = 30  # tolerances of complementarity, since rounding removes most of it
_LEAST_CENTRING = 0.1  # μ falls at most tenfold in a step, and less after a short one
_LEAST_COMPLEMENTARITY = 1e-6  # tolerances. Less would only spoil the conditioning.

# The share of its squared residual that a linear solve leaves.
_FIRST_ACCURACY = 0.01
_FINEST_ACCURACY = 1e-8
_TIGHTENING = 100

_TINY = 1e-300  # stands in for the weight of a forbidden pair in a division


class InteriorPoint:
    """Minimises the likelihood, the penalty and the kinks.

    The iterate must start with every allowed weight above zero. `each` is the ``map`` that shares
    the Hessian's products among the cores.
    """

    def __init__(
        self,
        iterate: Iterate,
        cost: Array,
        differences: Differences,
        penalty: Penalty,
        kinks: Kinks | None,
        each: Map,
    ):
        self.iterate = iterate
        self.cost = cost
        self.differences = differences
        self.penalty = penalty
        self.kinks = kinks
        self.each = each
        self.accuracy = _FIRST_ACCURACY
        self.allowed = cost < FORBIDDEN / 2  # a tangent may have been added to the costs
        self.multipliers = FIRST_BARRIER * self.allowed / np.maximum(iterate.weights, _TINY)
        self.inequalities = self.allowed.sum()
        if kinks:
            self.inequalities += 2 * differences.counts.sum()  # a rise and a fall

    def minimise(self, tolerance: float) -> tuple[Array, float]:
        """Weights with exact zeros and exact ties, and their duality gap."""
        best_weights = self.iterate.weights
        best_gap = np.inf
        length = 0.0
        for steps in range(_MAX_STEPS + 1):
            is_last = steps == _MAX_STEPS
            gradient, complementarity = self._evaluate()
            if complementarity < _WORTH_CERTIFYING * tolerance or is_last:
                weights, gap = self._round_and_certify(gradient.copy())
                if gap < best_gap:
                    best_weights = weights
                    best_gap = gap
                will_do = steps > _PATIENT_STEPS and best_gap <= CERTIFIED
                if best_gap <= tolerance or will_do or is_last:
                    break

            centring = max(_LEAST_CENTRING, (1 - length) ** 2 / 2)
            aim = max(centring * complementarity, _LEAST_COMPLEMENTARITY * tolerance)
            if steps >= _SLOW_STEPS and steps % _TIGHTEN_EVERY == 0:
                self._tighten()
            try:
                length = self._step(gradient, barrier=aim / self.inequalities)
            except SingularLaplacianError:
                break  # the best weights so far stand, and their gap says how good they are
        return best_weights, best_gap

    def _evaluate(self) -> tuple[Array, float]:
        """The gradient of the smooth terms, and the sum of the complementarity products."""
        weights = self.iterate.weights
        gradient = self.cost - self.iterate.resistance
        self.penalty.evaluate(weights)
        self.penalty.add_gradient(gradient)
        complementarity = dot(weights.ravel(), self.multipliers.ravel())
        if self.kinks:
            self.kinks.evaluate(weights)
            complementarity += self.kinks.complementarity()
        return gradient, complementarity

    def _tighten(self) -> None:
        """Make each step dearer and more exact."""
        self.accuracy = max(self.accuracy / _TIGHTENING, _FINEST_ACCURACY)
        self.penalty.raise_rho()
        if self.kinks:
            self.kinks.reduce_damping()

    def _step(self, gradient: Array, barrier: float) -> float:
        """Move towards the central path at this μ, and return the share of the way gone."""
        weights = self.iterate.weights
        reciprocal = self.allowed / np.maximum(weights, _TINY)
        central_multipliers = barrier * reciprocal
        in_changes = np.zeros(1)
        if self.penalty.consistency:
            in_changes = self.penalty.consistency.curvature(slice(None))
        if self.kinks:
            in_changes = in_changes + self.kinks.linearise(barrier, gradient)
        in_weights = self.multipliers * reciprocal

        step = solve_system(
            self.iterate,
            self.differences,
            Curvature(in_weights, self.penalty.degree_curvature, in_changes),
            free=self.allowed,
            right_side=central_multipliers - gradient,
            accuracy=self.accuracy,
            each=self.each,
        )
        dual_step = central_multipliers - self.multipliers - in_weights * step

        primal = step_length(weights, step)
        dual = step_length(self.multipliers, dual_step)
        if self.kinks:
            primal, dual = self.kinks.advance(weights + step, primal, dual)
        self.multipliers += clip_step(self.multipliers, dual * dual_step)
        self.penalty.evaluate(weights + step)
        self.penalty.update_multipliers(dual)
        weights = weights + clip_step(weights, primal * step)
        self.iterate.move_to(weights, self.iterate.factorise(weights))
        return min(primal, dual)

    def _round_and_certify(self, gradient: Array) -> tuple[Array, float]:
        """Round what is near zero or near a tie. Gives those weights and their duality gap."""
        iterate = self.iterate
        terms: list[Consistency | Degrees | Kinks] = list(self.penalty.terms)
        if self.kinks:
            terms.append(self.kinks)
            self.differences.add_gradient(self.kinks.multiplier, gradient)

        # A weight is zero if its multiplier alone would take it there in a diagonal Newton step.
        at_zero = iterate.weights * np.square(iterate.resistance) <= self.multipliers
        tangents = sum(term.tangent() for term in terms)
        lower_bound = self._lower_bound(gradient, at_zero, tangents)

        weights = iterate.weights * ~at_zero
        if tie := self.kinks or self.penalty.consistency:
            weights = self.differences.fuse(weights, tie.unchanged()) * self.allowed
        value = dot(self.cost.ravel(), weights.ravel()) - iterate.factorise(weights)
        for term in terms:
            term.evaluate(weights)
            value += term.exact()
            term.evaluate(iterate.weights)
        return weights, abs(value - lower_bound)

    def _lower_bound(self, gradient: Array, at_zero: Array, tangents: float) -> float:
        """The Lagrangian at the iterate, less the most that each graph could still lower it."""
        iterate = self.iterate
        multipliers = np.maximum(gradient, 0) * at_zero * self.allowed
        errors = (gradient - multipliers) * self.allowed / iterate.sizes[:, None]
        lagrangian = iterate.likelihood(self.cost) + tangents
        lagrangian -= dot(iterate.weights.ravel(), multipliers.ravel())
        first, second = pairs.ends(iterate.nodes)
        gaps = [
            duality_gap(first, second, weights, own_errors, iterate.nodes)
            for weights, own_errors in zip(iterate.weights, errors, strict=True)
        ]
        return lagrangian - float(iterate.sizes @ gaps)
