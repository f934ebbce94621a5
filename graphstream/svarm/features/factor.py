"""A kernel matrix as features: K ≈ ΦΦᵀ, by Cholesky's method with pivots."""

from dataclasses import dataclass

import numpy as np

from graphstream.core.kernel import Kernel
from graphstream.typing import Array

_TOLERANCE = 1e-10  # the share of the largest k(x, x) that may be left unexplained


@dataclass(frozen=True)
class Factor:
    """Features of one series, whose coefficients have the norm √(αᵀKα)."""

    kernel: Kernel
    pivots: Array
    mixing: Array

    def __call__(self, values: Array) -> Array:
        """The (values, features) matrix, NaN where a value is missing."""
        missing = np.isnan(values)
        features = self.kernel(np.where(missing, 0, values)[:, None], self.pivots) @ self.mixing
        features[missing] = np.nan
        return features


def factorize(kernel: Kernel, values: Array, rank: int) -> Factor:
    """The `rank` leading features of these values, or fewer if those are exact, padded with zeros."""
    values = values[~np.isnan(values)]
    left = np.array(kernel(values, values), float)
    floor = _TOLERANCE * left.max(initial=0)
    columns = np.zeros((min(4 * rank, len(values)), len(values)))
    chosen: list[int] = []
    while len(chosen) < len(columns) and left.max() > floor:
        at, done = int(left.argmax()), columns[: len(chosen)]
        columns[len(chosen)] = (kernel(values, values[at : at + 1]) - done[:, at] @ done) / np.sqrt(left[at])
        left -= columns[len(chosen)] ** 2
        chosen.append(at)
    columns = columns[: len(chosen)]
    # Pivots favour outliers, so more are taken than needed, and turned to their principal axes.
    axes = np.linalg.eigh(columns @ columns.T)[1][:, ::-1][:, :rank]
    mixing = np.linalg.solve(np.triu(columns[:, chosen]), axes)
    return Factor(kernel, values[chosen], np.pad(mixing, ((0, 0), (0, rank - mixing.shape[1]))))
