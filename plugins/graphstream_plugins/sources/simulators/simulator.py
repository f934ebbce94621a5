"""What the simulators share: rows made in blocks from a seed, and the true graph at any time."""

import abc
import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.errors import check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.links import ALWAYS, LINE, Network, effects, propagate

BLOCK = 256  # rows made at once; one more block, thrown away, lets the start-up transient pass

# A seed gives two streams of random numbers, so that the network does not depend on the noise.
NETWORK_STREAM = 0
NOISE_STREAM = 1

# The rows from which a regime's scale is taken. A shorter regime borrows from the next.
_LEAST_SCALE_ROWS = 32
_MOST_SCALE_ROWS = 2 * BLOCK


class Simulator(gs.Source):
    """A seeded stream that knows its own edges.

    Parameters
    ----------
    nodes, rows, seed
        The size of the stream, and its seed. A longer run extends a shorter one.
    **settings
        Whatever else decides the rows, for `identity`.

    Attributes
    ----------
    changes
        The times at which the edges switch.
    """

    every = 100
    title = "Simulated data"
    length: int

    def __init__(self, nodes: int, rows: int, seed: int, **settings: Any):
        super().__init__()
        check_number("nodes", nodes, 2, gs.MAX_NODES, whole=True)
        check_number("rows", rows, 1, whole=True)
        check_number("seed", seed, 0, whole=True)
        self.nodes = tuple(f"x{at}" for at in range(nodes))
        self.length = rows
        self.seed = seed
        self.changes: list[Any] = []
        self._switches: list[int] = []
        self._scales: dict[int, tuple[Array, Array]] = {}  # by the first row of a regime
        self._settings = json.dumps({"nodes": nodes, "seed": seed, **settings}, default=float)

    @abc.abstractmethod
    def _values(self) -> Iterator[Array]:
        """Blocks of rows without end, from row 0."""

    @abc.abstractmethod
    def _truth(self, row: int) -> gs.Graph:
        """The graph that makes this row."""

    def _times(self, start: int, stop: int) -> pd.Index:
        """The times of these rows."""
        return pd.RangeIndex(start, stop)

    def _row(self, time: Any) -> int:
        """The row at a time that a user gave."""
        check_number("time", time, 0, whole=True)
        return int(time)

    def _mark_change(self, row: int, text: str) -> None:
        self._switches.append(row)
        if row < self.length:
            self.changes.append(self._times(row, row + 1)[0])
            self.annotations.append((self.changes[-1], text))

    def blocks(self) -> Iterator[gs.Block]:
        """The rows, which are made as they are read."""
        for start, values in zip(range(0, self.length, BLOCK), self._values(), strict=False):
            stop = min(start + BLOCK, self.length)
            yield gs.Block(self._times(start, stop), self.nodes, values[: stop - start])

    def identity(self) -> dict[str, Any]:
        """The settings but for the length, so that a store can resume on a longer run."""
        return super().identity() | json.loads(self._settings)

    def truth(self, time: Any = None) -> gs.Graph:
        """The true graph at a time, by default the last.

        Examples
        --------
        >>> source = gs.open_source("svar", nodes=5, parents=1)
        >>> len(source.truth(0).edges())
        5
        """
        row = self.length - 1 if time is None else self._row(time)
        graph = self._truth(row)
        graph.time = self._times(row, row + 1)[0]
        graph.sectors = self.sectors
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
        random = np.random.default_rng([self.seed, NOISE_STREAM])
        past = int(self.network.links["lag"].max(initial=1))
        values = np.zeros((past, len(self.nodes)))
        for start in itertools.count(-BLOCK, BLOCK):
            values = np.vstack([values[-past:], self._shocks(random, start)])
            propagate(self.network.links, self.network.frequency, values, past, start)
            if start >= 0:
                yield values[past:] * self.unit

    def _scale(self, row: int) -> tuple[Array, Array]:
        """The mean and deviation of each series on the first rows of this row's regime."""
        bounds = [0, *self._switches, ALWAYS]
        start = max(bound for bound in bounds if bound <= row)
        stop = min(bound for bound in bounds if bound > row)
        if start not in self._scales:
            count = min(max(stop - start, _LEAST_SCALE_ROWS), _MOST_SCALE_ROWS)
            first_block, offset = divmod(start, BLOCK)
            last_block = (start + count - 1) // BLOCK
            blocks = itertools.islice(self._values(), first_block, last_block + 1)
            sample = np.vstack(list(blocks))[offset : offset + count]
            self._scales[start] = (sample.mean(0), sample.std(0))
        return self._scales[start]

    def _truth(self, row: int) -> gs.Graph:
        links = self.network.at(row)
        centre, spread = self._scale(row)
        grids = centre[:, None] + spread[:, None] * gs.CURVE_GRID
        added = effects(links, grids[links["source"]] / self.unit) * self.unit

        # Links with the same ends and lag are one edge, whose curve is their sum.
        keys = np.column_stack([links["source"], links["target"], links["lag"]])
        edges, edge_of_link = np.unique(keys, axis=0, return_inverse=True)
        edge_of_link = edge_of_link.ravel()
        curves = np.zeros((len(edges), len(gs.CURVE_GRID)))
        np.add.at(curves, edge_of_link, added / spread[links["target"], None])
        curved = np.zeros(len(edges), bool)
        curved[edge_of_link[links["shape"] != LINE]] = True

        # An edge weighs the deviation of its effect on a normal input.
        bell = np.exp(-(gs.CURVE_GRID**2) / 2)
        curves -= np.average(curves, axis=1, weights=bell, keepdims=True)
        weight = np.sqrt(np.average(curves**2, axis=1, weights=bell))

        source, target, lag = edges.T
        table = gs.edge_table(source, target, lag, weight, True, curved=curved)
        arrays = {"curves": curves, "curve_grid": gs.CURVE_GRID, "centre": centre, "spread": spread}
        return gs.Graph(self.nodes, table, True, arrays=arrays)
