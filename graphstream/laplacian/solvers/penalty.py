"""The terms of the augmented Lagrangian beside the likelihood: fixed degrees, and consistency."""

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.consistency import Consistency
from graphstream.typing import Array

FIRST_RHO = 10.0
"""The penalty parameter to start from, for degrees near 1: mild, so that first solves are easy."""

_RHO_GROWTH = 4
_MAX_RHO = 2e4  # beyond it, the Newton systems are too ill-conditioned for the rounds that it saves
_TINY = 1e-300  # stands in for the degree of a node that is left out


class Degrees:
    """The term λ · e + ρ |e|² / 2, where e is each degree's excess over its target.

    Its methods refer to the weights last evaluated.

    Parameters
    ----------
    target
        (graphs, nodes), with 0 for a node that is left out.

    Attributes
    ----------
    unit
        The scale of the likelihood's curvature at such degrees, in which ρ is measured.
    slope
        λ + ρe: the derivative in each degree, and the next estimate of the multiplier.
    """

    def __init__(self, target: Array):
        self.target = target
        self.multiplier = np.zeros(target.shape)
        self.unit = 1 / float(target[target > 0].mean()) ** 2
        self.rho = FIRST_RHO * self.unit

    def evaluate(self, weights: Array) -> float:
        """The term's value."""
        self.excess = -self.target
        for graph, excess in zip(weights, self.excess, strict=True):
            pairs.add_to_ends(graph, excess)
        self.slope = self.multiplier + self.rho * self.excess
        return float(((self.multiplier + self.slope) * self.excess).sum()) / 2

    def add_gradient(self, gradient: Array) -> None:
        """Add the term's gradient in the weights."""
        for slope, graph in zip(self.slope, gradient, strict=True):
            pairs.add_from_ends(slope, graph)

    def exact(self) -> float:
        """An exact ℓ1 penalty on the excess, with a margin that keeps relative errors small."""
        margin = 1 / np.maximum(self.target, _TINY)
        return float(((np.abs(self.slope) + margin) * np.abs(self.excess)).sum())

    def tangent(self) -> float:
        """The term of the plain Lagrangian: a lower bound."""
        return float((self.slope * self.excess).sum())

    def slack(self) -> float:
        """What the remaining excess could be worth."""
        return self.exact()


class Penalty:
    """The sum of the terms that a problem has, which may be none."""

    def __init__(self, consistency: Consistency | None = None, degrees: Degrees | None = None):
        self.consistency = consistency
        self.degrees = degrees
        self.terms = [term for term in (consistency, degrees) if term]

    @property
    def needs_multipliers(self) -> bool:
        """Whether one minimisation of the smooth terms falls short of solving the problem."""
        if self.degrees:
            return True
        return self.consistency is not None and not self.consistency.tight

    @property
    def degree_curvature(self) -> float:
        """The curvature in each degree."""
        return self.degrees.rho if self.degrees else 0.0

    def evaluate(self, weights: Array) -> float:
        """The value at these weights, to which the other methods then refer."""
        return sum(term.evaluate(weights) for term in self.terms)

    def add_gradient(self, gradient: Array) -> None:
        """Add the gradient in the weights."""
        for term in self.terms:
            term.add_gradient(gradient)

    def update_multipliers(self, length: float = 1.0) -> None:
        """Move the multipliers this share of the way to their next estimates."""
        for term in self.terms:
            term.multiplier = term.multiplier + length * (term.slope - term.multiplier)

    def raise_rho(self) -> None:
        """Make the multipliers converge faster, at the price of harder solves."""
        unit = self.degrees.unit if self.degrees else 1.0
        ceiling = _MAX_RHO * max(unit, 1)
        for term in self.terms:
            if term.rho < ceiling:
                term.rho = min(_RHO_GROWTH * term.rho, ceiling)
