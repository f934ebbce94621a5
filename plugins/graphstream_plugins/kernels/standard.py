"""The textbook kernels."""

import numpy as np

import graphstream as gs
from graphstream import as_kernel
from graphstream.errors import check_number
from graphstream.typing import Array

# The Matérn kernel of each smoothness is exp(−distance) times a polynomial, highest power first.
_MATERN_POLYNOMIALS: dict[float, list[float]] = {0.5: [1], 1.5: [1, 1], 2.5: [1 / 3, 1, 1]}


class Linear(gs.Kernel):
    """x·y: straight lines only."""

    def __call__(self, x: Array, y: Array) -> Array:
        return x * y


class Gaussian(gs.Kernel):
    """exp(−(x − y)² / 2·width²): smooth curves."""

    def __init__(self, width: float = 1.0):
        check_number("width", width, 0, above=True)
        self.width = width

    def __call__(self, x: Array, y: Array) -> Array:
        return np.exp(-np.square((x - y) / self.width) / 2)


class Laplacian(gs.Kernel):
    """exp(−|x − y| / width): curves with corners."""

    def __init__(self, width: float = 1.0):
        check_number("width", width, 0, above=True)
        self.width = width

    def __call__(self, x: Array, y: Array) -> Array:
        return np.exp(-np.abs(x - y) / self.width)


class Matern(gs.Kernel):
    """The Matérn kernel: between the Laplacian (smoothness 0.5) and the Gaussian, at 1.5 or 2.5."""

    def __init__(self, width: float = 1.0, smoothness: float = 1.5):
        check_number("width", width, 0, above=True)
        if smoothness not in list(_MATERN_POLYNOMIALS):
            raise gs.GraphstreamError(f"smoothness must be 0.5, 1.5 or 2.5, not {smoothness!r}.")
        self.width = width
        self.smoothness = smoothness

    def __call__(self, x: Array, y: Array) -> Array:
        distance = np.sqrt(2 * self.smoothness) * np.abs(x - y) / self.width
        return np.polyval(_MATERN_POLYNOMIALS[self.smoothness], distance) * np.exp(-distance)


class Polynomial(gs.Kernel):
    """(x·y + offset) to the power `degree`: polynomials up to that degree."""

    def __init__(self, degree: int = 3, offset: float = 1.0):
        check_number("degree", degree, 1, 10, whole=True)
        check_number("offset", offset, 0)
        self.degree = degree
        self.offset = offset

    def __call__(self, x: Array, y: Array) -> Array:
        return (x * y + self.offset) ** self.degree


class Downside(gs.Kernel):
    """min(x, 0)·min(y, 0): only falls spread, in proportion to their size."""

    def __call__(self, x: Array, y: Array) -> Array:
        return np.minimum(x, 0) * np.minimum(y, 0)


class Sum(gs.Kernel):
    """first + weight·second, also written "linear+gaussian": the curves of both kernels."""

    def __init__(
        self,
        first: gs.Kernel | str = "linear",
        second: gs.Kernel | str = "gaussian",
        weight: float = 1.0,
    ):
        check_number("weight", weight, 0)
        self.first = as_kernel(first)
        self.second = as_kernel(second)
        self.weight = weight

    def __call__(self, x: Array, y: Array) -> Array:
        return self.first(x, y) + self.weight * self.second(x, y)
