"""A kernel matrix as features: K ≈ ΦΦᵀ, by Cholesky's method with pivots."""

from dataclasses import dataclass

import numpy as np

from graphstream.core.kernel import Kernel
from graphstream.typing import Array

_TOLERANCE = 1e-10  # the share of the largest k(x, x) that may be left unexplained
# Pivots favour outliers, so more are taken than needed, and turned to their principal axes.
_PIVOTS_PER_FEATURE = 4


@dataclass(frozen=True)
class Factor:
    """Features of one series, whose coefficients have the norm √(αᵀKα) of the paper's (7).

    Attributes
    ----------
    pivots
        The values at which the kernel is centred.
    mixing
        The (pivots, features) matrix that turns those kernels into the features.
    """

    kernel: Kernel
    pivots: Array
    mixing: Array

    def __call__(self, values: Array) -> Array:
        """The (values, features) matrix, NaN where a value is missing."""
        missing = np.isnan(values)
        filled = np.where(missing, 0, values)
        features = self.kernel(filled[:, None], self.pivots) @ self.mixing
        features[missing] = np.nan
        return features


def factorize(kernel: Kernel, values: Array, rank: int) -> Factor:
    """The `rank` leading features of these values, or fewer if exact, padded with zeros."""
    values = values[~np.isnan(values)]
    upper, pivots = pivoted_cholesky(kernel, values, _PIVOTS_PER_FEATURE * rank)
    _, axes = np.linalg.eigh(upper @ upper.T)
    leading = axes[:, ::-1][:, :rank]
    mixing = np.linalg.solve(np.triu(upper[:, pivots]), leading)
    padding = rank - mixing.shape[1]
    return Factor(kernel, values[pivots], np.pad(mixing, ((0, 0), (0, padding))))


def pivoted_cholesky(kernel: Kernel, values: Array, most: int) -> tuple[Array, list[int]]:
    """U, of at most `most` rows, with K ≈ UᵀU, and the positions of its pivots.

    LAPACK's ``dpstrf`` needs all of K, so its time and memory grow with the square of the rows.
    This evaluates the pivots' rows of K alone. benchmarks/cholesky.py compares the two.
    """
    unexplained = np.array(kernel(values, values), float)
    floor = _TOLERANCE * unexplained.max(initial=0)
    upper = np.zeros((min(most, len(values)), len(values)))
    pivots: list[int] = []
    for step in range(len(upper)):
        pivot = int(unexplained.argmax())
        if unexplained[pivot] <= floor:
            break
        explained = upper[:step, pivot] @ upper[:step]
        residual = kernel(values, values[pivot : pivot + 1]) - explained
        upper[step] = residual / np.sqrt(unexplained[pivot])
        unexplained -= upper[step] ** 2
        pivots.append(pivot)
    return upper[: len(pivots)], pivots
