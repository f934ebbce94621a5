"""The textbook kernels."""

import numpy as np

import graphstream as gs
from graphstream.arrays import Array
from graphstream.errors import check_number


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
