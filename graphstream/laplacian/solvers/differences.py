"""The entries of L_t − L_(t−1) along a chain of graphs, as an affine map of the weights."""

import math

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.pairs import dot
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array


class Differences:
    """The difference operator D: how each graph has changed from its predecessor.

    An array of changes has a row for each graph, which holds the change of every edge and then
    that of every degree.

    Parameters
    ----------
    previous
        The fixed weights that come before the first graph.
    linked
        (graphs, pairs): whether the pair is tied to the graph before. Degrees count the linked
        pairs alone.

    Attributes
    ----------
    counts
        How often each change stands in the matrix: twice for a linked edge, once for a degree.
    """

    def __init__(self, previous: Array, linked: Array):
        self.previous = previous
        self.linked = linked.astype(float)
        self.n_pairs = len(previous)
        nodes = (1 + math.isqrt(1 + 8 * self.n_pairs)) // 2  # solves n (n − 1) / 2 = pairs
        self.counts = np.ones((len(linked), self.n_pairs + nodes))
        np.multiply(self.linked, 2, out=self.counts[:, : self.n_pairs])

    def of(self, weights: Array) -> Array:
        """The changes Dw at these (graphs, pairs) weights."""
        changes = np.zeros(self.counts.shape)
        _apply(weights, self.previous, self.linked, changes)
        return changes

    def add_gradient(self, slope: Array, gradient: Array) -> None:
        """Add the gradient of Σ counts · slope · Dw."""
        _add_adjoint(slope, self.linked, gradient)

    def add_hessian_product(self, curvature: Array, step: Array, graphs: slice, out: Array) -> None:
        """Add, in these graphs, a step times the Hessian of Σ counts · curvature · (Dw)² / 2."""
        _add_hessian_product(curvature, step, self.linked, graphs.start, graphs.stop, out)

    def total(self, values: Array) -> float:
        """Σ counts · values."""
        return dot(self.counts.ravel(), values.ravel())

    def fuse(self, weights: Array, unchanged: Array) -> Array:
        """These weights, with each edge that is marked `unchanged` copied from the graph before."""
        chain = np.vstack([self.previous, weights])
        fused = unchanged[:, : self.n_pairs] & (self.linked > 0)
        for t, marks in enumerate(fused):
            np.copyto(chain[t + 1], chain[t], where=marks)
        return chain[1:]


@compiled
def _apply(weights: Array, previous: Array, linked: Array, changes: Array) -> None:
    """Write Dw over an array of zeros."""
    n_pairs = len(previous)
    for t in range(len(weights)):
        before = weights[t - 1] if t else previous
        for e in range(n_pairs):
            changes[t, e] = (weights[t, e] - before[e]) * linked[t, e]
        pairs.add_to_ends(changes[t, :n_pairs], changes[t, n_pairs:])


@compiled
def _add_adjoint(slope: Array, linked: Array, gradient: Array) -> None:
    """Add Dᵀ(counts · slope)."""
    n_pairs = gradient.shape[1]
    by_edge = np.empty(n_pairs)
    for t in range(len(slope)):
        for e in range(n_pairs):
            by_edge[e] = 2 * slope[t, e]
        pairs.add_from_ends(slope[t, n_pairs:], by_edge)
        for e in range(n_pairs):
            gradient[t, e] += by_edge[e] * linked[t, e]
        if t > 0:
            for e in range(n_pairs):
                gradient[t - 1, e] -= by_edge[e] * linked[t, e]


@compiled
def _add_hessian_product(
    curvature: Array, step: Array, linked: Array, start: int, stop: int, out: Array
) -> None:
    """Write only to the graphs from `start` to `stop`, so that other threads may take the rest."""
    n_pairs = step.shape[1]
    slope = np.empty((1, curvature.shape[1]))
    by_edge = np.empty((1, n_pairs))
    for t in range(max(start, 1), min(stop + 1, len(step))):
        slope.fill(0)
        by_edge.fill(0)
        _apply(step[t : t + 1], step[t - 1], linked[t : t + 1], slope)
        for e in range(slope.shape[1]):
            slope[0, e] *= curvature[t, e]
        _add_adjoint(slope, linked[t : t + 1], by_edge)
        if t < stop:
            for e in range(n_pairs):
                out[t, e] += by_edge[0, e]
        if t > start:
            for e in range(n_pairs):
                out[t - 1, e] -= by_edge[0, e]
