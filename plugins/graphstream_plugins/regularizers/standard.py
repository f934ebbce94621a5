"""The textbook regularizers."""

import numpy as np

import graphstream as gs
from graphstream.errors import check_number
from graphstream.typing import Array


class Unpenalised(gs.Regularizer):
    """Ω(z) = 0: no regularizer."""

    def value(self, size: Array) -> Array:
        return np.zeros_like(size)

    def prox(self, size: Array, step: Array | float) -> Array:
        return size


class L1(gs.Regularizer):
    """Ω(z) = z: the group lasso on edges' functions, and the ℓ1 distance between Laplacians."""

    def value(self, size: Array) -> Array:
        return size

    def prox(self, size: Array, step: Array | float) -> Array:
        return np.maximum(size - step, 0)


class L2(gs.Regularizer):
    """Ω(z) = z²: ridge on edges' functions, and the squared distance between Laplacians."""

    def value(self, size: Array) -> Array:
        return np.square(size)

    def prox(self, size: Array, step: Array | float) -> Array:
        return size / (1 + 2 * step)

    def decay(self, step: float) -> float:
        """1 − ηλ, as in update (16) of Shen and Giannakis."""
        return max(1 - step, 0)


class ElasticNet(gs.Regularizer):
    """Ω(z) = ratio·z + (1 − ratio)·z²: sparse, and steady among series that move together."""

    def __init__(self, ratio: float = 0.5):
        check_number("ratio", ratio, 0, 1)
        self.ratio = ratio

    def value(self, size: Array) -> Array:
        return self.ratio * size + (1 - self.ratio) * np.square(size)

    def prox(self, size: Array, step: Array | float) -> Array:
        return np.maximum(size - step * self.ratio, 0) / (1 + 2 * step * (1 - self.ratio))


class MCP(gs.Regularizer):
    """The minimax concave penalty: like ℓ1 near 0 and flat past `knee`, so large sizes stay."""

    def __init__(self, knee: float = 0.3):
        check_number("knee", knee, 0, above=True)
        self.knee = knee

    def value(self, size: Array) -> Array:
        capped = np.minimum(size, self.knee)
        return capped - np.square(capped) / (2 * self.knee)

    def prox(self, size: Array, step: Array | float) -> Array:
        # From a step of `knee` on, the problem is concave below the knee, and the firm threshold
        # turns hard.
        slope = self.knee / np.maximum(self.knee - step, 1e-12 * self.knee)
        threshold = np.minimum(step, np.sqrt(step * self.knee))
        return np.minimum(np.maximum(size - threshold, 0) * slope, size)
