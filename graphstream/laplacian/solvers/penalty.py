"""Time consistency and fixed degrees, as the smooth terms of an augmented Lagrangian.

A regularizer Ω enters through its Moreau envelope, whose value, gradient and curvature need only `value` and `prox`.
The multipliers move so that the envelope's minimum becomes that of Ω itself.
Each term's `move_to` returns its value at some weights, to which its other methods then refer.
"""

import numpy as np

from graphstream.core.regularizer import Regularizer
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.differences import Changes
from graphstream.typing import Array

_STIFFEST = 2e4
_NOTHING = np.zeros(0)


def kink(regularizer: Regularizer) -> float:
    """The slope of Ω at zero."""
    zero, near, far = regularizer.value(np.array([0, 2.0**-20, 2.0**-19]))
    slope = (4 * near - far - 3 * zero) * 2.0**19
    return float(slope) if slope > 1e-9 else 0.0


class Consistency:
    """strength · Σ counts · Ω(|changes|). `stiffness` says how tightly the envelope fits."""

    def __init__(self, changes: Changes, regularizer: Regularizer, strength: float, stiffness: float):
        self.changes, self.regularizer, self.strength, self.stiffness = changes, regularizer, strength, stiffness
        self.kinked = kink(regularizer) > 0
        self.tight = not self.kinked and stiffness > 1e6 * strength  # then it needs no multipliers
        self.multiplier = self._intercept = self._slope = np.zeros(changes.counts.shape)

    def move_to(self, weights: Array) -> float:
        self.change = self.changes.of(weights)
        self.point = self.multiplier * (1 / self.stiffness) + self.change
        self.size = np.abs(self.point)
        self.shrunk = self.regularizer.prox(self.size, self.strength / self.stiffness)
        self.force = np.copysign((self.size - self.shrunk) * self.stiffness, self.point)
        paid = self.strength * self.changes.total(self.regularizer.value(self.shrunk))
        return paid + self.changes.total(np.square(self.force)) / (2 * self.stiffness)

    def add_gradient(self, gradient: Array) -> None:
        self.changes.add_gradient(self.force, gradient)

    def curvature(self, entries: Array | slice) -> Array:
        """The curvature to assume in these changes.

        The envelope's own would send a step straight across a bend. So it is blended with the secant through zero,
        by as much as the last step's prediction of the force was off (Chan, Golub and Mulet's primal-dual method).
        """
        nudge, force = 1e-7 if self.kinked else 1e-4, self.force[:, entries]
        moved = self.size[:, entries] + nudge
        push = (moved - self.regularizer.prox(moved, self.strength / self.stiffness)) * self.stiffness
        curvature = np.maximum(push - np.abs(force), 0) * (1 / nudge)
        if self.kinked or len(force) > 1:  # a chain has no line search to fall back on
            change, secant = self.change[:, entries], push / moved
            predicted = self._intercept[:, entries] + self._slope[:, entries] * change
            curvature = secant - (predicted / (force + 1e-300)).clip(-1, 1) * np.maximum(secant - curvature, 0)
            self._intercept, self._slope = self.force.copy(), np.zeros(self.force.shape)
            self._intercept[:, entries], self._slope[:, entries] = force - curvature * change, curvature
        return curvature

    def exact(self) -> float:
        """The penalty itself."""
        return self.strength * self.changes.total(self.regularizer.value(np.abs(self.change)))

    def tangent(self) -> float:
        """The value of the penalty's tangent that has the envelope's gradient."""
        return self.changes.total(self.strength * self.regularizer.value(self.shrunk) + self.force * self._residual())

    def slack(self) -> float:
        """What the difference between the envelope and the penalty is worth, to first order."""
        return self.changes.total(np.abs(self.force * self._residual()))

    def still(self) -> Array:
        """The changes that the penalty holds at zero."""
        return self.shrunk < 1e-9

    def _residual(self) -> Array:
        return self.change - np.copysign(self.shrunk, self.point)


class Degrees:
    """The constraint that each node has a given degree. `target` is (graphs, nodes), with 0 for a node left out."""

    def __init__(self, target: Array):
        self.target, self.multiplier = target, np.zeros(target.shape)
        self.unit = 1 / float(target[target > 0].mean()) ** 2
        self.stiffness = 10 * self.unit

    def move_to(self, weights: Array) -> float:
        self.excess = -self.target
        for own, excess in zip(weights, self.excess, strict=True):
            pairs.add_to_ends(own, excess)
        self.force = self.multiplier + self.stiffness * self.excess
        return float(((self.multiplier + self.force) * self.excess).sum()) / 2

    def add_gradient(self, gradient: Array) -> None:
        for force, own in zip(self.force, gradient, strict=True):
            pairs.add_from_ends(force, own)

    def exact(self) -> float:
        """What the degrees' remaining errors could be worth, with a margin that keeps them small."""
        return float(((np.abs(self.force) + 1 / np.maximum(self.target, 1e-300)) * np.abs(self.excess)).sum())

    def tangent(self) -> float:
        """The Lagrangian's term."""
        return float((self.force * self.excess).sum())

    slack = exact


class Penalty:
    """The sum of the terms that a problem has, which may be none."""

    def __init__(self, consistency: Consistency | None = None, degrees: Degrees | None = None):
        self.consistency, self.degrees = consistency, degrees
        self.terms = [term for term in (consistency, degrees) if term]

    def move_to(self, weights: Array) -> float:
        return sum(term.move_to(weights) for term in self.terms)

    def add_gradient(self, gradient: Array) -> None:
        for term in self.terms:
            term.add_gradient(gradient)

    def update(self, share: float) -> None:
        """Move the multipliers this share of the way to the forces."""
        for term in self.terms:
            term.multiplier = term.multiplier + share * (term.force - term.multiplier)

    def stiffen(self) -> None:
        """Make the multipliers converge faster, at the price of harder solves."""
        unit = self.degrees.unit if self.degrees else 1.0
        for term in self.terms:
            term.stiffness = max(term.stiffness, min(4 * term.stiffness, _STIFFEST * max(unit, 1)))

    @property
    def pinned(self) -> float:
        """The curvature in each degree."""
        return self.degrees.stiffness if self.degrees else 0.0

    def curvature(self, edges: Array) -> tuple[Array, Array, Array, float]:
        """The fields of a single graph's `Model`, from `linked` on."""
        if not self.consistency:
            return _NOTHING, _NOTHING, _NOTHING, self.pinned
        changes = self.consistency.changes
        [found] = self.consistency.curvature(np.concatenate([edges, np.arange(changes.width, changes.counts.size)]))
        return changes.linked.take(edges), 2 * found[: len(edges)], found[len(edges) :], self.pinned
