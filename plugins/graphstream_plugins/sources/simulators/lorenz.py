"""The Lorenz-96 system: chaos on a ring, with products of parents, which no additive model fits exactly."""

import math
from collections.abc import Iterator

import numpy as np

import graphstream as gs
from graphstream import compiled, edge_table
from graphstream.errors import check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.simulator import BLOCK, Simulator


class Lorenz96(Simulator):
    """dxᵢ/dt = (xᵢ₊₁ − xᵢ₋₂)·xᵢ₋₁ − xᵢ + forcing, sampled every `interval`, and observed with Gaussian `noise`."""

    def __init__(
        self,
        *,
        nodes: int = 20,
        rows: int = 1000,
        forcing: float = 10.0,
        interval: float = 0.05,
        noise: float = 0.1,
        seed: int = 0,
    ):
        super().__init__(nodes, rows, seed, forcing=forcing, interval=interval, noise=noise)
        check_number("nodes", nodes, 4)
        check_number("forcing", forcing, 0, 100)
        check_number("interval", interval, 0, 10, above=True)
        check_number("noise", noise, 0, 100)
        self._forcing, self._interval, self._noise = float(forcing), float(interval), noise

    def _values(self) -> Iterator[Array]:
        random = np.random.default_rng([self.seed, 1])
        start = self._forcing + random.standard_normal(len(self.nodes))
        path = integrate(start, self._forcing, 0.05, BLOCK)
        while True:
            path = integrate(path[-1], self._forcing, self._interval, BLOCK)
            yield path + random.normal(0, self._noise, path.shape)

    def _truth(self, row: int) -> gs.Graph:
        target = np.arange(len(self.nodes)).repeat(4)
        source = (target + np.tile([-2, -1, 0, 1], len(self.nodes))) % len(self.nodes)
        return gs.Graph(self.nodes, edge_table(source, target, 1, np.ones(len(source)), True), True)


@compiled
def _slope(x: Array, forcing: float) -> Array:
    slope = np.empty_like(x)
    for i in range(len(x)):
        slope[i] = (x[i + 1 - len(x)] - x[i - 2]) * x[i - 1] - x[i] + forcing
    return slope


@compiled
def integrate(x: Array, forcing: float, interval: float, rows: int) -> Array:
    """The states after each of `rows` intervals, by the classical Runge-Kutta method."""
    steps = math.ceil(interval * max(forcing, 10.0) / 0.1)
    h = interval / steps
    path = np.empty((rows, len(x)))
    for row in range(rows):
        for _ in range(steps):
            k1 = _slope(x, forcing)
            k2 = _slope(x + h / 2 * k1, forcing)
            k3 = _slope(x + h / 2 * k2, forcing)
            x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + _slope(x + h * k3, forcing))
        for i in range(len(x)):
            path[row, i] = x[i]
    return path
