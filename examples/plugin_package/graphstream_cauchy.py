"""A whole plugin. Install this folder, or pass this file to ``--plugin``."""

import numpy as np

import graphstream as gs


class Cauchy(gs.Kernel):
    """1 / (1 + (x − y)² / width²): like the Gaussian, with a longer reach."""

    def __init__(self, width: float = 1.0):
        self.width = width

    def __call__(self, x, y):
        return 1 / (1 + np.square((x - y) / self.width))


class Huber(gs.Regularizer):
    """Squared for sizes below `knee`, and linear above."""

    def __init__(self, knee: float = 0.05):
        self.knee = knee

    def value(self, size):
        return np.where(size < self.knee, size**2 / (2 * self.knee), size - self.knee / 2)

    def prox(self, size, step):
        return np.maximum(size - step, size * (self.knee / (self.knee + step)))


@gs.hookimpl
def register_kernels(register):
    register("cauchy", Cauchy)


@gs.hookimpl
def register_regularizers(register):
    register("huber", Huber)
