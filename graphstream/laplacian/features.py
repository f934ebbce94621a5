"""What a pipeline gets from a graph: features, and the surprise of a row."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.linalg import eigh

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.costs import dirichlet_energy
from graphstream.laplacian.solvers.problem import Solution
from graphstream.laplacian.solvers.similarity import Sample
from graphstream.numeric.cores import cores_for
from graphstream.typing import Array

_FARTHEST = 1e6  # in deviations; it keeps features finite
_ZERO_EIGENVALUE = 1e-10  # of the largest: only rounding
_TINY = 1e-300  # keeps 0 / 0 away


class Features:
    """The measures of one graph, ready to be set beside any row."""

    def __init__(
        self, nodes: Sequence[Hashable], sample: Sample, solution: Solution, earlier: Solution
    ):
        self.sample = sample
        self.present = solution.present
        self.laplacian = pairs.laplacian(solution.weights, len(nodes))
        self.adjacency = pairs.expand(solution.weights, len(nodes))

        with cores_for(len(nodes)):
            connectivity, closeness = _spectral_measures(self.laplacian, self.present)
        in_both = pairs.among(self.present & earlier.present)
        change = turnover(earlier.weights[in_both], solution.weights[in_both])
        degree = self.laplacian.diagonal()
        self.measures = np.concatenate([[connectivity, change], degree, closeness])
        self.names = ["algebraic_connectivity", "change"]
        for kind in ("degree", "closeness", "residual"):
            self.names += [f"{kind}_{node}" for node in nodes]

        # The variance of a row's mean, taken as no less than that of independent series.
        upper = np.triu(sample.similarity[np.ix_(self.present, self.present)])
        mean_similarity = (2 * upper.sum() - upper.trace()) / max(upper.size, 1)
        self.common_variance = max(mean_similarity, 1 / len(nodes))

    def transform(self, values: Array) -> Array:
        """The measures, and each standard score less the weighted mean of its neighbours'."""
        scores = self._standardise(values)
        seen = ~np.isnan(scores)
        scores[~seen] = 0
        weight_seen = seen @ self.adjacency
        neighbours = scores @ self.adjacency / np.maximum(weight_seen, _TINY)
        residual = np.where(seen & (weight_seen > 0), scores - neighbours, 0)
        measures = self.measures[None].repeat(len(values), axis=0)
        return np.concatenate([measures, residual], axis=1)

    def surprise(self, values: Array) -> float:
        """xᵀLx plus the squared move that all nodes share, for each node: usually about 1."""
        scores = self._standardise(values[None])
        seen = scores[~np.isnan(scores)]
        if not len(seen):
            return 0.0
        [energy] = dirichlet_energy(scores, self.laplacian)
        common = (seen.sum() / len(seen)) ** 2 / self.common_variance
        return float((energy + common) / self.present.sum())

    def _standardise(self, values: Array) -> Array:
        scores = (values - self.sample.centre) / self.sample.spread
        return np.where(self.present, scores.clip(-_FARTHEST, _FARTHEST), np.nan)


def turnover(before: Array, after: Array) -> float:
    """The share of the weight that moved between two graphs, from 0 to 1."""
    total = before.sum() + after.sum()
    return float(np.abs(after - before).sum() / total) if total else 0.0


def _spectral_measures(laplacian: Array, present: Array) -> tuple[float, Array]:
    """The algebraic connectivity, and each node's current-flow closeness.

    In a component of n nodes, node i's mean effective resistance to the others is
    (L⁺_ii + the mean of the L⁺_jj) / (1 − 1/n). Its closeness is one over that.
    """
    closeness = np.zeros(len(present))
    if not present.any():
        return 0.0, closeness
    values, vectors = eigh(laplacian[np.ix_(present, present)], driver="evd", check_finite=False)
    positive = values > _ZERO_EIGENVALUE * values[-1]
    inverse_diagonal = np.square(vectors[:, positive]) @ (1 / values[positive])
    null_space = vectors[:, ~positive]
    averaging = null_space @ null_space.T  # within each component
    resistance = inverse_diagonal + averaging @ inverse_diagonal
    closeness[present] = (1 - averaging.diagonal()) / resistance
    connectivity = float(values[1]) if positive[1] else 0.0
    return connectivity, closeness
