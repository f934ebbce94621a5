"""A solver's current weights, with their factorisations. One graph is a chain of length 1."""

import math

import numpy as np

from graphstream.errors import GraphstreamError
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.pairs import dot
from graphstream.numeric import lapack
from graphstream.numeric.aligned import aligned_zeros
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_LANES = 16  # single-precision numbers in a cache line
_ZERO_PIVOT = 1e-6  # of the largest Cholesky pivot: an eigenvalue that is zero but for rounding


class SingularLaplacianError(GraphstreamError):
    """LAPACK could not invert a shifted Laplacian."""


class Iterate:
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
        Of `sigma`. It only steers the search, so single precision is usually enough.

    Attributes
    ----------
    resistance
        Each pair's effective resistance times its graph's size. The likelihood's gradient is
        cost − resistance.
    sigma
        The inverse of each shifted Laplacian times the root of its size, padded with zeros.
    work
        Two more matrices of that shape, for products with the Hessian.
    moves
        How often the weights have been set.
    """

    def __init__(self, weights: Array, shifts: Array, sizes: Array, precision: type = np.float32):
        self.shifts = shifts
        self.sizes = sizes
        self.graphs, self.nodes = shifts.shape[:2]
        self.resistance = np.empty_like(weights)
        side = math.ceil(self.nodes / _LANES) * _LANES  # so that each row starts on a cache line
        matrices = aligned_zeros((self.graphs + 2, side, side), precision)
        self.work = matrices[:2]
        self.sigma = matrices[2:]
        self.moves = 0
        self._factors = np.empty_like(shifts)
        self.move_to(weights, self.factorise(weights))

    def factorise(self, weights: Array) -> float:
        """The sum of size · log det at trial weights. It is −∞ if a graph has fallen apart."""
        _assemble(weights, self.shifts, self._factors)
        self._factorised = all(map(lapack.factorise, self._factors))
        return _log_det(self._factors, self.sizes) if self._factorised else -math.inf

    def move_to(self, weights: Array, log_det: float) -> None:
        """Go to the weights that were factorised last. If they are singular, stay and raise."""
        if not (self._factorised and all(map(lapack.invert_factored, self._factors))):
            raise SingularLaplacianError(
                "The Laplacian is singular to working precision, since the series' variances or "
                "degrees differ too much. Use correlations, and degrees of a like size."
            )
        self.weights = weights
        self.log_det = log_det
        self.moves += 1
        _read_inverses(self._factors, self.sizes, self.resistance, self.sigma)

    def likelihood(self, cost: Array) -> float:
        """The objective without its penalties. `cost` includes the sizes."""
        return dot(cost.ravel(), self.weights.ravel()) - self.log_det


@compiled
def _assemble(weights: Array, shifts: Array, out: Array) -> None:
    """Write the upper triangle of L(w_t) + shift_t."""
    nodes = out.shape[1]
    for t in range(len(out)):
        degree = np.zeros(nodes)
        pairs.add_to_ends(weights[t], degree)
        start = 0
        for i in range(nodes):
            out[t, i, i] = shifts[t, i, i] + degree[i]
            row = out[t, i, i + 1 :]
            shift = shifts[t, i, i + 1 :]
            edges = weights[t, start:]
            for k in range(len(row)):
                row[k] = shift[k] - edges[k]
            start += len(row)


@compiled
def _log_det(factors: Array, sizes: Array) -> float:
    total = 0.0
    for t in range(len(factors)):
        smallest = 1.0
        largest = 1.0
        for i in range(factors.shape[1]):
            pivot = factors[t, i, i]
            total += 2 * sizes[t] * math.log(pivot)
            smallest = min(smallest, pivot)
            largest = max(largest, pivot)
        if smallest < _ZERO_PIVOT * largest:
            return -math.inf
    return total


@compiled
def _read_inverses(upper: Array, sizes: Array, resistance: Array, sigma: Array) -> None:
    """Fill `resistance` and `sigma` from the upper triangles of the inverses."""
    for t in range(len(upper)):
        pairs.write_distances(upper[t], sizes[t], resistance[t])
        scale = math.sqrt(sizes[t])
        for i in range(upper.shape[1]):
            source = upper[t, i, i:]
            row = sigma[t, i, i:]
            column = sigma[t, i:, i]
            for k in range(len(source)):
                row[k] = column[k] = scale * source[k]
