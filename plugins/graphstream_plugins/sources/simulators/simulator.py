"""What the simulators share: rows made in blocks from a seed, and the true graph at any time."""

import abc
import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream import CURVE_GRID, MAX_NODES, edge_table
from graphstream.errors import check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.links import ALWAYS, LINE, Network, effects, propagate

BLOCK = 256  # rows made at once; one more block, thrown away, lets the start-up transient pass


class Simulator(gs.Source):
    """A seeded stream that knows its own edges. `changes` lists the times at which they switch."""

    every = 100
    length: int

    def __init__(self, nodes: int, rows: int, seed: int, **settings: Any):
        super().__init__()
        check_number("nodes", nodes, 2, MAX_NODES, whole=True)
        check_number("rows", rows, 1, whole=True)
        check_number("seed", seed, 0, whole=True)
        self.nodes = tuple(f"x{at}" for at in range(nodes))
        self.length, self.seed = rows, seed
        self.changes: list[Any] = []
        self._switches: list[int] = []
        self._scales: dict[int, tuple[Array, Array]] = {}
        self._settings = json.dumps({"nodes": nodes, "seed": seed, **settings}, default=float)

    @abc.abstractmethod
    def _values(self) -> Iterator[Array]:
        """Blocks of rows without end, from row 0."""

    @abc.abstractmethod
    def _truth(self, row: int) -> gs.Graph:
        """The graph that makes this row."""

    def _times(self, start: int, stop: int) -> pd.Index:
        return pd.RangeIndex(start, stop)

    def _row(self, time: Any) -> int:
        check_number("time", time, 0, whole=True)
        return int(time)

    def _mark_change(self, row: int, text: str) -> None:
        self._switches.append(row)
        if row < self.length:
            self.changes.append(self._times(row, row + 1)[0])
            self.annotations.append((self.changes[-1], text))

    def blocks(self) -> Iterator[gs.Block]:
        for start, values in zip(range(0, self.length, BLOCK), self._values(), strict=False):
            stop = min(start + BLOCK, self.length)
            yield gs.Block(self._times(start, stop), self.nodes, values[: stop - start])

    def identity(self) -> dict[str, Any]:
        return super().identity() | json.loads(self._settings)

    def truth(self, time: Any = None) -> gs.Graph:
        """The true graph at a time, by default the last."""
        row = self.length - 1 if time is None else self._row(time)
        graph = self._truth(row)
        graph.time, graph.sectors = self._times(row, row + 1)[0], self.sectors
        graph.info = {"learner": "truth", "rows": row + 1, "notes": []}
        return graph


class Additive(Simulator):
    """Each series is a shock plus a function of each of its parents, in units of `unit`."""

    network: Network
    unit = 1.0

    @abc.abstractmethod
    def _shocks(self, random: np.random.Generator, start: int) -> Array:
        """The shocks of the block that begins at this row."""

    def _values(self) -> Iterator[Array]:
        random = np.random.default_rng([self.seed, 1])
        past = int(self.network.links["lag"].max(initial=1))
        values = np.zeros((past, len(self.nodes)))
        for start in itertools.count(-BLOCK, BLOCK):
            values = np.vstack([values[-past:], self._shocks(random, start)])
            propagate(self.network.links, self.network.frequency, values, past, start)
            if start >= 0:
                yield values[past:] * self.unit

    def _scale(self, row: int) -> tuple[Array, Array]:
        """The mean and deviation of each series on the first rows of the regime that holds this one."""
        bounds = np.unique([0, ALWAYS, *self._switches])
        start, stop = bounds[np.searchsorted(bounds, row, "right") - 1 :][:2].tolist()
        if start not in self._scales:
            blocks = itertools.islice(self._values(), start // BLOCK, start // BLOCK + 3)
            sample = np.vstack(list(blocks))[start % BLOCK :][: np.clip(stop - start, 32, 2 * BLOCK)]
            self._scales[start] = sample.mean(0), sample.std(0)
        return self._scales[start]

    def _truth(self, row: int) -> gs.Graph:
        links = self.network.at(row)
        centre, spread = self._scale(row)
        inputs = (centre[:, None] + spread[:, None] * CURVE_GRID)[links["source"]] / self.unit
        keys = np.column_stack([links["source"], links["target"], links["lag"]])
        edges, edge = np.unique(keys, axis=0, return_inverse=True)
        source, target, lag = edges.T
        curves = np.zeros((len(edges), len(CURVE_GRID)))
        np.add.at(curves, edge.ravel(), effects(links, inputs) * self.unit / spread[links["target"], None])
        bell = np.exp(-(CURVE_GRID**2) / 2)
        curves -= np.average(curves, axis=1, weights=bell, keepdims=True)
        weight = np.sqrt(np.average(curves**2, axis=1, weights=bell))
        curved = np.bincount(edge.ravel(), links["shape"] != LINE, len(edges)) > 0
        arrays = {"curves": curves, "curve_grid": CURVE_GRID, "centre": centre, "spread": spread}
        return gs.Graph(self.nodes, edge_table(source, target, lag, weight, True, curved=curved), True, arrays=arrays)
