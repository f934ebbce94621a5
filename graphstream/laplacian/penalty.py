"""Time consistency and fixed degrees, as the smooth terms of an augmented Lagrangian.

A regularizer Ω enters through its Moreau envelope, whose value, gradient and curvature need only `value` and `prox`.
Between solves, the multipliers move so that the envelope's minimum becomes that of Ω itself.
"""

import numpy as np

from graphstream.arrays import Array
from graphstream.laplacian import pairs
from graphstream.regularizer import Regularizer

_NUDGE = 1e-7
Q = dict(s0=3.0, grow=3.0, cap=1e4, d0=10.0, dg=3.0)


class Consistency:
    """strength · Σ_t Σ_ij Ω(|L_t − L_(t−1)|_ij), over the graphs of the nodes that t and t − 1 share.

    Parameters
    ----------
    previous
        The fixed weights that come before the first graph.
    shared
        (graphs, nodes): 1 for each node that the graph before has too.
    """

    def __init__(self, regularizer: Regularizer, strength: float, previous: Array, shared: Array):
        self.regularizer, self.strength, self.previous = regularizer, strength, previous
        self.shared = shared = shared.astype(float)
        self.width = len(previous)
        self.linked = np.zeros((len(shared), self.width))
        pairs.add_from_ends(np.full(shared.shape, 0.5), shared, self.linked)
        # The entries of L: every edge, which stands twice in the matrix, and then every degree.
        self.counts = np.concatenate([2 * self.linked, shared], axis=1)
        self.multiplier = np.zeros_like(self.counts)
        # Without a kink at zero, a very tight envelope is as easy to minimise as Ω, and one solve is enough.
        self.smooth = bool(regularizer.prox(np.array([1e-9]), 1.0)[0] > 0)
        self.stiffness = 1e7 * strength if self.smooth else Q["s0"]

    def move_to(self, weights: Array) -> float:
        """The envelope's value at these weights. The other methods then refer to them."""
        change = np.empty_like(weights)
        np.subtract(weights[0], self.previous, out=change[0])
        np.subtract(weights[1:], weights[:-1], out=change[1:])
        self.change = np.concatenate([change, pairs.sum_at_ends(change, self.shared)], axis=1)
        self.point = self.change + self.multiplier / self.stiffness
        self.size = np.abs(self.point)
        self.shrunk = self.regularizer.prox(self.size, self.strength / self.stiffness)
        self.cut = self.size - self.shrunk
        paid = self.strength * np.vdot(self.counts, self.regularizer.value(self.shrunk))
        return float(paid + self.stiffness / 2 * np.vdot(self.counts * self.cut, self.cut))

    def add_gradient(self, gradient: Array) -> None:
        """Add the envelope's gradient."""
        force = self._force() * self.counts
        pull = np.ascontiguousarray(force[:, : self.width])
        pairs.add_from_ends(np.ascontiguousarray(force[:, self.width :]), self.shared, pull)
        gradient += pull
        gradient[:-1] -= pull[1:]

    def curvature(self) -> tuple[Array, Array]:
        """The envelope's curvature in the change of each edge, and of each degree."""
        nudge = 1e-3 if self.smooth else _NUDGE
        moved = self.size + nudge
        cut = moved - self.regularizer.prox(moved, self.strength / self.stiffness)
        curvature = np.maximum(cut - self.cut, 0) * (self.stiffness / nudge) * self.counts
        return np.ascontiguousarray(curvature[:, : self.width]), curvature[:, self.width :]

    def slack(self) -> float:
        """How far the penalty lies above the tangent that the multipliers define: its share of the duality gap."""
        values = self.regularizer.value(np.abs(self.change)) - self.regularizer.value(self.shrunk)
        tangent = self._force() * (self.change - np.copysign(self.shrunk, self.point))
        return float(np.vdot(self.counts, np.abs(self.strength * values - tangent)))

    def tighten(self) -> None:
        """Move the multipliers, and stiffen the envelope."""
        self.multiplier = self._force()
        if not self.smooth:
            self.stiffness = min(Q["grow"] * self.stiffness, Q["cap"])

    def _force(self) -> Array:
        return np.copysign(self.stiffness * self.cut, self.point)


class Degrees:
    """The constraint that each node has a given degree. `target` is (graphs, nodes), with 0 for a node left out."""

    def __init__(self, target: Array):
        self.target, self.everyone = target, np.ones_like(target)
        self.multiplier = np.zeros_like(target)
        self.stiffness = Q["d0"] / target.max() ** 2

    def move_to(self, weights: Array) -> float:
        """The augmented Lagrangian's term at these weights. The other methods then refer to them."""
        self.excess = pairs.sum_at_ends(weights, self.everyone) - self.target
        return float(np.vdot(self.multiplier + self.stiffness / 2 * self.excess, self.excess))

    def add_gradient(self, gradient: Array) -> None:
        """Add the term's gradient."""
        pairs.add_from_ends(self._force(), self.everyone, gradient)

    def slack(self) -> float:
        """What the degrees' remaining errors are worth in the objective."""
        return float(np.vdot(np.abs(self._force()) + 1 / self.target.max(), np.abs(self.excess)))

    def tighten(self) -> None:
        """Move the multipliers, and stiffen the term."""
        self.multiplier = self._force()
        self.stiffness = min(Q["dg"] * self.stiffness, 1e4 / self.target.max() ** 2)

    def _force(self) -> Array:
        return self.multiplier + self.stiffness * self.excess


class Penalty:
    """The sum of the terms that a problem has."""

    def __init__(self, consistency: Consistency | None, degrees: Degrees | None):
        self.consistency, self.degrees = consistency, degrees
        self.terms = [term for term in (consistency, degrees) if term]
        self.settled = not degrees and bool(consistency and consistency.smooth)
        self.finest = 1e-9 if self.settled else 1e-6

    def move_to(self, weights: Array) -> float:
        """The value at these weights. The other methods then refer to them."""
        return sum(term.move_to(weights) for term in self.terms)

    def add_gradient(self, gradient: Array) -> None:
        """Add the gradient."""
        for term in self.terms:
            term.add_gradient(gradient)

    def curvature(self, graphs: int, nodes: int) -> tuple[Array, Array, Array, Array]:
        """The curvature in each edge's change, and the fields `node_back`, `shared` and `pinned` of a `Model`."""
        edges, (node_back, shared, pinned) = np.zeros((0, 0)), np.zeros((3, graphs + 1, nodes))
        if self.consistency:
            edges, node_back[:-1] = self.consistency.curvature()
            shared[:-1] = self.consistency.shared
        if self.degrees:
            pinned[:] = self.degrees.stiffness
        return edges, node_back.ravel(), shared.ravel(), pinned.ravel()

    def slack(self) -> float:
        """The terms' share of the duality gap."""
        return sum(term.slack() for term in self.terms)

    def tighten(self) -> None:
        """Take a step of the method of multipliers."""
        for term in self.terms:
            term.tighten()
