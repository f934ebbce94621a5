"""The cost of each edge: fixed for the Gaussian likelihood, and re-weighted for Student-t and for sparsity."""

from collections.abc import Sequence

import numpy as np

from graphstream.arrays import Array
from graphstream.laplacian import pairs
from graphstream.laplacian.form import Form
from graphstream.laplacian.similarity import Sample, second_moments
from graphstream.laplacian.start import FORBIDDEN

TWINS = 1e-4  # the lowest cost, that of a correlation of 0.99995. At zero, no finite weight is optimal.
_SMALL_WEIGHT = 0.01  # ε of the concave penalty, log(1 + w / ε)


class Costs:
    """The linear part of the objective for a chain of samples, which touches the true objective from above.

    Attributes
    ----------
    base
        (graphs, pairs): the Gaussian costs.
    current
        The costs to solve with, times each sample's share of the rows.
    """

    def __init__(self, samples: Sequence[Sample], form: Form):
        self.samples, self.form = samples, form
        self.fixed = form.nu is None and not form.sparsity
        self.exact = self.fixed
        sizes = np.array([max(sample.size, 1) for sample in samples])
        self.unit = sizes.sum() / len(sizes)
        self.sizes = sizes / self.unit
        self.base = np.array([pairs.distances(sample.similarity) for sample in samples])
        for cost, sample in zip(self.base, samples, strict=True):
            if sample.known is not None:
                cost[~pairs.condense(sample.known)] = FORBIDDEN
            if form.allowed is not None:
                cost[~form.allowed] = FORBIDDEN
        self.twins = [np.flatnonzero(cost < TWINS) for cost in self.base]
        np.maximum(self.base, TWINS, out=self.base)
        self.current = self.base * self.sizes[:, None]

    def forbid(self, edges: Array) -> None:
        """Allow these edges no longer."""
        self.base[edges] = self.current[edges] = FORBIDDEN

    def update(self, weights: Array, goal: float, sparse: bool = True) -> float:
        """Take the costs at these weights, and return the sum of their squared relative changes."""
        found = self.base.copy()
        if self.form.nu is not None:
            for t, sample in enumerate(self.samples):
                moments = second_moments(sample.rows, _row_weights(sample, weights[t], self.form.nu), sample.known)
                np.maximum(pairs.distances(moments), TWINS, out=found[t], where=found[t] < FORBIDDEN)
        if sparse:
            found += self.form.sparsity / (weights + _SMALL_WEIGHT)
        found *= self.sizes[:, None]
        used = weights > 0
        moved = float(np.square(found[used] / self.current[used] - 1).sum())
        self.current, self.exact = found, True
        return moved


def _row_weights(sample: Sample, weights: Array, nu: float) -> Array:
    """(p + ν) / (ν + xᵀLx) for each row, over the nodes that it has, as shares of the sample."""
    nodes = sample.rows.shape[1]
    matrix = pairs.laplacian(weights, nodes)
    used = matrix.diagonal() > 0
    return (used.sum() + nu) / (nu + roughness(sample.rows, matrix)) * sample.weights / sample.size


def roughness(rows: Array, laplacian: Array) -> Array:
    """xᵀLx for each row. With missing values, the sum over the edges that are seen, scaled up by their weight."""
    seen = ~np.isnan(rows)
    filled = np.where(seen, rows, 0)
    total = np.einsum("ti,ti->t", filled @ laplacian, filled)
    if seen[:, laplacian.diagonal() > 0].all():
        return total
    cut = seen @ laplacian * seen  # each seen node's weight towards the missing ones
    kept = (seen @ laplacian.diagonal() - cut.sum(1)) / laplacian.trace()
    total -= np.einsum("ti,ti->t", cut, np.square(filled))
    return np.where(kept > 1e-9, np.maximum(total, 0) / np.maximum(kept, 1e-9), np.count_nonzero(laplacian.diagonal()))
