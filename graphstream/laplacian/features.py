"""What a pipeline gets from a graph: features, and the surprise of a row."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.linalg import eigh

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.costs import roughness
from graphstream.laplacian.solvers.similarity import Sample
from graphstream.laplacian.solvers.single.solve import Solution
from graphstream.numeric.cores import cores_for
from graphstream.typing import Array

_FAR = 1e6  # in deviations; it keeps features finite


class Features:
    """The measures of one graph, ready to be set beside any row."""

    def __init__(self, nodes: Sequence[Hashable], sample: Sample, solution: Solution, earlier: Solution):
        self.sample, self.present = sample, solution.present
        self.laplacian = pairs.laplacian(solution.weights, len(nodes))
        self.adjacency = pairs.expand(solution.weights, len(nodes))
        with cores_for(len(nodes)):
            connectivity, closeness = _spectral_measures(self.laplacian, self.present)
        both = pairs.condense(np.outer(self.present & earlier.present, self.present & earlier.present))
        change = turnover(earlier.weights[both], solution.weights[both])
        self.measures = np.concatenate([[connectivity, change], self.laplacian.diagonal(), closeness])
        kinds = ("degree", "closeness", "residual")
        self.names = ["algebraic_connectivity", "change", *(f"{kind}_{node}" for kind in kinds for node in nodes)]
        inside = np.triu(sample.similarity[np.ix_(self.present, self.present)])
        self.common_variance = max((2 * inside.sum() - inside.trace()) / max(inside.size, 1), 1 / len(nodes))

    def transform(self, values: Array) -> Array:
        """The measures, and how far each value lies from the weighted mean of its neighbours, in deviations."""
        scores = self._standardise(values)
        seen = ~np.isnan(scores)
        scores[~seen] = 0
        mass = seen @ self.adjacency
        residual = (scores - scores @ self.adjacency / np.maximum(mass, 1e-300)) * (seen & (mass > 0))
        return np.concatenate([self.measures[None].repeat(len(values), 0), residual], axis=1)

    def surprise(self, values: Array) -> float:
        """xᵀLx, plus the squared move that all nodes share, for each node. It is about 1 on a usual row."""
        scores = self._standardise(values[None])
        seen = scores[~np.isnan(scores)]
        if not len(seen):
            return 0.0
        common = (seen.sum() / len(seen)) ** 2 / self.common_variance
        return float((roughness(scores, self.laplacian)[0] + common) / self.present.sum())

    def _standardise(self, values: Array) -> Array:
        scores = (values - self.sample.centre) / self.sample.spread
        return np.where(self.present, scores.clip(-_FAR, _FAR), np.nan)


def turnover(before: Array, after: Array) -> float:
    """The share of the weight that moved between two graphs, from 0 to 1."""
    total = before.sum() + after.sum()
    return float(np.abs(after - before).sum() / total) if total else 0.0


def _spectral_measures(laplacian: Array, present: Array) -> tuple[float, Array]:
    """The algebraic connectivity, and each node's mean conductance to the others (current-flow closeness)."""
    closeness = np.zeros(len(present))
    if not present.any():
        return 0.0, closeness
    values, vectors = eigh(laplacian[np.ix_(present, present)], driver="evd", check_finite=False)
    moving = values > 1e-10 * values[-1]
    own = np.square(vectors[:, moving]) @ (1 / values[moving])  # the diagonal of the pseudo-inverse
    group = vectors[:, ~moving] @ vectors[:, ~moving].T  # averages within each component
    closeness[present] = (1 - group.diagonal()) / (own + group @ own)
    return float(values[1]) if moving[1] else 0.0, closeness
