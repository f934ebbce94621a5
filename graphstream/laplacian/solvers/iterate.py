"""A chain of graphs with their factorisations, of which a single graph is the shortest. Every solver moves one."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.single.hessian import padded
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

Map = Callable[..., Iterator[Any]]


class Point:
    """Weights, and the likelihood Σ_t cost_t · w_t − size_t · log det(L(w_t) + shift_t) at them.

    Parameters
    ----------
    weights
        (graphs, pairs).
    shifts
        (graphs, nodes, nodes): what makes each Laplacian positive definite.
    sizes
        The weight of each graph's likelihood.
    precision
        Of `sigma`, the inverses that steer the search.
    each
        The ``map`` that shares work on the graphs among the cores.

    Attributes
    ----------
    resistance
        Each pair's effective resistance times its graph's size. The likelihood's gradient is cost − resistance.
    """

    def __init__(self, weights: Array, shifts: Array, sizes: Array, precision: type = np.float32, each: Map = map):
        self.each = each
        self.weights, self.shifts, self.sizes = weights, shifts, sizes
        self.graphs, self.nodes = shifts.shape[:2]
        self.log_det, self.moves = -math.inf, 0
        self.resistance = np.empty_like(weights)
        single = padded(self.graphs + 2, self.nodes, precision)
        self.sigma, self.work = single[2:], single[:2]
        self._factors = np.empty_like(shifts)
        self.move_to(weights, self.factorise(weights))

    def factorise(self, weights: Array) -> float:
        """The sum of size · log det at other weights. It is −∞ if a graph has fallen apart."""
        _assemble(weights, self.shifts, self._factors)
        if any(dpotrf(matrix.T, 1, 0, 1)[1] for matrix in self._factors):  # lower, not cleaned, in place
            return -math.inf
        return _log_det(self._factors, self.sizes)

    def move_to(self, weights: Array, log_det: float) -> None:
        """Go to the weights that were factorised last."""
        self.weights, self.log_det, self.moves = weights, log_det, self.moves + 1
        for matrix in self._factors:
            dpotri(matrix.T, 1, 1)
        _read_inverses(self._factors, self.sizes, self.resistance, self.sigma)

    def likelihood(self, cost: Array) -> float:
        """The objective without its penalties. `cost` includes the sizes."""
        return dot(cost.ravel(), self.weights.ravel()) - self.log_det


@compiled
def _assemble(weights: Array, shifts: Array, out: Array) -> None:
    source, target = shifts.ravel(), out.ravel()
    for at in range(len(target)):
        target[at] = source[at]
    for t in range(len(out)):
        pairs.add_laplacian(weights[t], out[t])


@compiled
def _log_det(factors: Array, sizes: Array) -> float:
    total = 0.0
    for t in range(len(factors)):
        low, high = 1.0, 1.0
        for i in range(factors.shape[1]):
            pivot = factors[t, i, i]
            total += 2 * sizes[t] * math.log(pivot)
            low, high = pivot if pivot < low else low, pivot if pivot > high else high
        if low < 1e-6 * high:  # a zero but for rounding
            return -math.inf
    return total


@compiled
def _read_inverses(upper: Array, sizes: Array, resistance: Array, sigma: Array) -> None:
    for t in range(len(upper)):
        pairs.write_distances(upper[t], sizes[t], resistance[t])
        scale = math.sqrt(sizes[t])
        for i in range(upper.shape[1]):
            row, across, down = upper[t, i, i:], sigma[t, i, i:], sigma[t, i:, i]
            for k in range(len(row)):
                across[k] = down[k] = scale * row[k]
