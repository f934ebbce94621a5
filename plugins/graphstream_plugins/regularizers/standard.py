"""The textbook regularizers."""

import numpy as np

import graphstream as gs
from graphstream.arrays import Array


class L1(gs.Regularizer):
    """Ω(z) = z: the group lasso on edges' functions, and the ℓ1 distance between Laplacians."""

    def value(self, size: Array) -> Array:
        return size

    def prox(self, size: Array, step: Array | float) -> Array:
        return np.maximum(size - step, 0)


class L2(gs.Regularizer):
    """Ω(z) = z²: ridge on edges' functions, and the squared Frobenius distance between Laplacians."""

    def value(self, size: Array) -> Array:
        return np.square(size)

    def prox(self, size: Array, step: Array | float) -> Array:
        return size / (1 + 2 * step)
