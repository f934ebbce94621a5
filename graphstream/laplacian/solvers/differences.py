"""The entries of L_t − L_(t−1) along a chain of graphs, as a linear map of the weights."""

import math

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.pairs import dot
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array


class Changes:
    """The change of every edge and then of every degree, from each graph's predecessor.

    Parameters
    ----------
    previous
        The fixed weights that come before the first graph.
    linked
        (graphs, pairs): whether the pair is tied to the graph before. Degrees count the linked pairs alone.

    Attributes
    ----------
    counts
        How often each change stands in the matrix: twice for a linked edge, and once for a degree.
    """

    def __init__(self, previous: Array, linked: Array):
        self.previous, self.width, self.linked = previous, len(previous), linked.astype(float)
        self.counts = np.ones((len(linked), self.width + (1 + math.isqrt(1 + 8 * self.width)) // 2))
        np.multiply(self.linked, 2, out=self.counts[:, : self.width])

    def of(self, weights: Array) -> Array:
        """The changes at these (graphs, pairs) weights."""
        out = np.zeros(self.counts.shape)
        _differences(weights, self.previous, self.linked, out)
        return out

    def add_gradient(self, force: Array, gradient: Array) -> None:
        """Add the gradient of Σ counts · force · changes."""
        _add_adjoint(force, self.linked, gradient)

    def add_curvature(self, curvature: Array, step: Array, graphs: slice, out: Array) -> None:
        """Add, in these graphs of a chain, a step's product with the Hessian of Σ counts · curvature · changes² / 2."""
        _add_curvature(curvature, step, self.linked, graphs.start, graphs.stop, out)

    def total(self, values: Array) -> float:
        """Σ counts · values."""
        return dot(self.counts.ravel(), values.ravel())

    def hold(self, weights: Array, still: Array) -> Array:
        """These weights, with no change at all in the edges that `still` marks."""
        chain = np.vstack([self.previous, weights])
        for t, marks in enumerate(still[:, : self.width] & (self.linked > 0)):
            np.copyto(chain[t + 1], chain[t], where=marks)
        return chain[1:]


@compiled
def _differences(weights: Array, previous: Array, linked: Array, out: Array) -> None:
    width = len(previous)
    for t in range(len(weights)):
        former = weights[t - 1] if t else previous
        for e in range(width):
            out[t, e] = (weights[t, e] - former[e]) * linked[t, e]
        pairs.add_to_ends(out[t, :width], out[t, width:])


@compiled
def _add_adjoint(force: Array, linked: Array, gradient: Array) -> None:
    width = gradient.shape[1]
    pull = np.empty(width)
    for t in range(len(force)):
        for e in range(width):
            pull[e] = 2 * force[t, e]
        pairs.add_from_ends(force[t, width:], pull)
        for e in range(width):
            gradient[t, e] += pull[e] * linked[t, e]
        for e in range(width if t else 0):
            gradient[t - 1, e] -= pull[e] * linked[t, e]


@compiled
def _add_curvature(curvature: Array, step: Array, linked: Array, start: int, stop: int, out: Array) -> None:
    force = np.empty((1, curvature.shape[1]))
    pull = np.empty((1, step.shape[1]))
    for t in range(max(start, 1), min(stop + 1, len(step))):
        force.fill(0)
        pull.fill(0)
        _differences(step[t : t + 1], step[t - 1], linked[t : t + 1], force)
        for e in range(force.shape[1]):
            force[0, e] *= curvature[t, e]
        _add_adjoint(force, linked[t : t + 1], pull)
        for e in range(pull.shape[1] if t < stop else 0):
            out[t, e] += pull[0, e]
        for e in range(pull.shape[1] if t > start else 0):
            out[t - 1, e] -= pull[0, e]
