"""What a pipeline gets from a graph: features, and the surprise of a row."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.linalg import eigh

from graphstream.laplacian.sampling.similarity import Sample
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.connectivity import label_components
from graphstream.laplacian.solvers.costs import dirichlet_energy
from graphstream.laplacian.solvers.problem import Solution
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
        self.usable = sample.usable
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

        # Features compare the values themselves, so that a row's do not depend on the row before.
        self.level = sample.centre
        self.level_spread = sample.spread
        if past := sample.adjustment.own_past:
            self.level = np.where(past.has_past, past.level, sample.centre)
            self.level_spread = np.where(past.has_past, past.level_spread, sample.spread)

        # L is blind to a move that a whole component shares, so those moves are scored apart.
        labels = label_components(solution.weights > 0, len(nodes))
        self.members = (labels[:, None] == np.unique(labels[sample.usable])).astype(float)
        self.common_variance = common_variances(sample.similarity, self.members)

    def transform(self, values: Array) -> Array:
        """The measures, and each standard score less the weighted mean of its neighbours'."""
        values = self.sample.adjustment.beyond_controls(values)
        scores = self._standardise(values, self.level, self.level_spread)
        seen = ~np.isnan(scores)
        scores[~seen] = 0
        weight_seen = seen @ self.adjacency
        neighbours = scores @ self.adjacency / np.maximum(weight_seen, _TINY)
        is_comparable = (weight_seen > 0) | ~self.present
        residual = np.where(seen & is_comparable, scores - neighbours, 0)
        measures = self.measures[None].repeat(len(values), axis=0)
        return np.concatenate([measures, residual], axis=1)

    def surprise(self, adjusted: Array) -> float:
        """xᵀLx plus each component's squared mean move, for each node: usually about 1.

        The row has been through the sample's adjustment.
        """
        scores = self._standardise(adjusted, self.sample.centre, self.sample.spread)
        seen = ~np.isnan(scores)
        if not seen.any():
            return 0.0
        energy = 0.0
        if self.present.any():
            [energy] = dirichlet_energy(scores[None], self.laplacian)
        moves = np.where(seen, scores, 0) @ self.members / np.maximum(seen @ self.members, 1)
        common = (np.square(moves) / self.common_variance).sum()
        return float((energy + common) / np.count_nonzero(self.usable))

    def _standardise(self, values: Array, centre: Array, spread: Array) -> Array:
        scores = (values - centre) / spread
        return np.where(self.usable, scores.clip(-_FARTHEST, _FARTHEST), np.nan)


def common_variances(similarity: Array, members: Array) -> Array:
    """The variance of each (nodes, sets) column's mean, but no less than for independent series."""
    upper = np.triu(similarity, 1)
    sizes = members.sum(axis=0)
    between = 2 * (members * (upper @ members)).sum(axis=0)
    return (sizes + np.maximum(between, 0)) / np.square(sizes)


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
