"""The Lorenz-96 system: chaos on a ring, with products of parents that no additive model fits."""

import math
from collections.abc import Iterator

import numpy as np

import graphstream as gs
from graphstream.errors import check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.simulator import BLOCK, NOISE_STREAM, Simulator

_PARENTS = (-2, -1, 0, 1)  # the places on the ring that drive a node, from its own
_WARM_UP_INTERVAL = 0.05  # fixed, so that the run reaches the attractor whatever its own interval
# A Runge-Kutta step is at most this over the forcing, which sets how fast the system turns.
_STEP_SCALE = 0.1
_LEAST_FORCING = 10.0  # a weaker one takes no longer steps


class Lorenz96(Simulator):
    """The system dxᵢ/dt = (xᵢ₊₁ − xᵢ₋₂)·xᵢ₋₁ − xᵢ + forcing, observed with noise.

    Parameters
    ----------
    nodes, rows, seed
        The size of the stream, and the seed of both its start and its noise.
    forcing
        The constant push on every node. A stronger one is more chaotic.
    interval
        The time between rows.
    noise
        The deviation of the Gaussian noise on each observation.

    Examples
    --------
    >>> source = Lorenz96(nodes=6, rows=100)
    >>> source.to_frame().shape
    (100, 6)

    References
    ----------
    E. N. Lorenz, "Predictability: a problem partly solved", 1996.
    """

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
        self._forcing = float(forcing)
        self._interval = float(interval)
        self._noise = noise

    def _values(self) -> Iterator[Array]:
        random = np.random.default_rng([self.seed, NOISE_STREAM])
        start = self._forcing + random.standard_normal(len(self.nodes))
        path = integrate(start, self._forcing, _WARM_UP_INTERVAL, BLOCK)
        while True:
            path = integrate(path[-1], self._forcing, self._interval, BLOCK)
            yield path + random.normal(0, self._noise, path.shape)

    def _truth(self, row: int) -> gs.Graph:
        count = len(self.nodes)
        target = np.arange(count).repeat(len(_PARENTS))
        source = (target + np.tile(_PARENTS, count)) % count
        table = gs.edge_table(source, target, 1, np.ones(len(source)), True)
        return gs.Graph(self.nodes, table, True)


@gs.compiled
def _slope(x: Array, forcing: float) -> Array:
    slope = np.empty_like(x)
    for i in range(len(x)):
        after = x[i + 1 - len(x)]  # negative positions close the ring
        slope[i] = (after - x[i - 2]) * x[i - 1] - x[i] + forcing
    return slope


@gs.compiled
def integrate(x: Array, forcing: float, interval: float, rows: int) -> Array:
    """The states after each of `rows` intervals, by the classical Runge-Kutta method."""
    steps = math.ceil(interval * max(forcing, _LEAST_FORCING) / _STEP_SCALE)
    h = interval / steps
    path = np.empty((rows, len(x)))
    for row in range(rows):
        for _ in range(steps):
            k1 = _slope(x, forcing)
            k2 = _slope(x + h / 2 * k1, forcing)
            k3 = _slope(x + h / 2 * k2, forcing)
            k4 = _slope(x + h * k3, forcing)
            x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        for i in range(len(x)):
            path[row, i] = x[i]
    return path
