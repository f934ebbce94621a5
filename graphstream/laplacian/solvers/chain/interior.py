"""A chain of graphs, by a primal-dual interior-point method.

Along a chain, most pairs have a weight somewhere, and ties make whole runs of them reach zero together.
An active set is slow to find there, while this method takes about 10 to 30 steps, however long the chain.
"""

import functools
import itertools

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.certificate import CERTIFIED, duality_gap
from graphstream.laplacian.solvers.chain.boundary import FIRST_BARRIER, held, step_length
from graphstream.laplacian.solvers.chain.kinks import Kinks
from graphstream.laplacian.solvers.chain.newton_system import solve_system
from graphstream.laplacian.solvers.differences import Changes
from graphstream.laplacian.solvers.iterate import Point
from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.penalty import Consistency, Degrees, Penalty
from graphstream.laplacian.solvers.start import FORBIDDEN
from graphstream.typing import Array

_MAX_STEPS = 200


class Interior:
    """Minimises the likelihood, the penalty and the kinks, from a point with every allowed weight above zero."""

    def __init__(self, point: Point, cost: Array, changes: Changes, penalty: Penalty, kinks: Kinks | None):
        self.point, self.cost, self.changes, self.penalty, self.kinks = point, cost, changes, penalty, kinks
        self.accuracy = 0.01  # the share of its squared residual that a linear solve leaves
        self.allowed = cost < FORBIDDEN / 2
        self.prices = FIRST_BARRIER * self.allowed / self._positive()  # the multipliers of w ≥ 0
        self.products = self.allowed.sum() + (2 * changes.counts.sum() if self.kinks else 0)

    def minimise(self, tolerance: float) -> tuple[Array, float]:
        """Weights with exact zeros and exact ties, and their duality gap."""
        length, best = 0.0, (self.point.weights, np.inf)
        for left in range(_MAX_STEPS, -1, -1):
            gradient = self.cost - self.point.resistance
            self.penalty.move_to(self.point.weights)
            self.penalty.add_gradient(gradient)
            products = dot(self.point.weights.ravel(), self.prices.ravel())
            products += self.kinks.move_to(self.point.weights) if self.kinks else 0
            if products < 30 * tolerance or not left:
                best = min(best, self._finish(gradient.copy()), key=lambda found: found[1])
                if best[1] <= tolerance or not left or (best[1] <= CERTIFIED and left < _MAX_STEPS - 50):
                    break
            barrier = max(products * max(0.1, (1 - length) ** 2 / 2), 1e-6 * tolerance) / self.products
            if left % 10 == 0 and left < _MAX_STEPS - 20:  # slow progress: try harder
                self.accuracy = max(self.accuracy / 100, 1e-8)
                self.penalty.stiffen()
                if self.kinks:
                    self.kinks.give = np.maximum(self.kinks.give / 2, self.kinks.give.min())
            length = self._step(gradient, barrier)
        return best

    def _positive(self) -> Array:
        return np.maximum(self.point.weights, 1e-300)

    def _step(self, gradient: Array, barrier: float) -> float:
        """Move towards the point of the central path with this barrier, and return the share of the way gone."""
        weights, inverse = self.point.weights, self.allowed / self._positive()
        ties = self.penalty.consistency.curvature(slice(None)) if self.penalty.consistency else np.zeros(1)
        if self.kinks:
            ties = ties + self.kinks.linearise(barrier, gradient)
        stiffness, push = self.prices * inverse, barrier * inverse
        curvature = self.changes, ties, self.penalty.pinned, stiffness
        step = solve_system(self.point, *curvature, self.allowed, push - gradient, self.accuracy)
        price_step = push - self.prices - stiffness * step
        primal, dual = step_length(weights, step), step_length(self.prices, price_step)
        if self.kinks:
            primal, dual = self.kinks.advance(weights + step, primal, dual)
        self.prices += held(self.prices, dual * price_step)
        self.penalty.move_to(weights + step)
        self.penalty.update(dual)
        weights = weights + held(weights, primal * step)
        self.point.move_to(weights, self.point.factorise(weights))
        return min(primal, dual)

    def _finish(self, gradient: Array) -> tuple[Array, float]:
        """Round what is near zero or near a tie, and compare the objective there with a lower bound from here."""
        point = self.point
        terms: list[Consistency | Degrees | Kinks] = [*self.penalty.terms, *([self.kinks] if self.kinks else [])]
        if self.kinks:
            self.changes.add_gradient(self.kinks.force, gradient)
        zero = point.weights * np.square(point.resistance) <= self.prices
        prices = np.maximum(gradient, 0) * zero * self.allowed
        errors = (gradient - prices) * self.allowed / point.sizes[:, None]
        lowest = point.likelihood(self.cost) + sum(term.tangent() for term in terms)
        lowest -= dot(point.weights.ravel(), prices.ravel())
        gap = functools.partial(duality_gap, *pairs.ends(point.nodes))
        lowest -= point.sizes @ list(point.each(gap, point.weights, errors, itertools.repeat(point.nodes)))
        weights = point.weights * ~zero
        if tie := self.kinks or self.penalty.consistency:
            weights = self.changes.hold(weights, tie.still()) * self.allowed
        value = dot(self.cost.ravel(), weights.ravel()) - point.factorise(weights)
        for term in terms:
            term.move_to(weights)
            value += term.exact()
            term.move_to(point.weights)
        return weights, abs(value - lowest)
