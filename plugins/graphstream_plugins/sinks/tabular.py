"""What the sinks that write one row an edge share: snapshots gathered into Arrow tables."""

import abc
import os
from collections.abc import Hashable, Sequence

import numpy as np
import pyarrow as pa

import graphstream as gs
from graphstream import FileSink, edge_table

_NO_EDGES = edge_table(np.empty(0), np.empty(0), 0, np.empty(0), True)
_SNAPSHOT_COST = 10  # in edges, so that snapshots without any fill a batch too


class TableSink(FileSink):
    """Writes `time` and the columns of ``Graph.edges()``, in batches unless the run is live."""

    batch = 50_000  # edges to gather before a write

    def __init__(self, path: str | os.PathLike[str]):
        super().__init__(path)
        self._times: list[object] = []
        self._tables: list[gs.Edges] = []
        self._nodes: Sequence[Hashable] = []
        self._waiting = 0
        self._started = False

    @abc.abstractmethod
    def put(self, table: pa.Table) -> None:
        """Write rows."""

    def stamps(self, times: list[object]) -> pa.Array:
        """The snapshots' times, as the format holds them."""
        return pa.array(times)

    def name(self, node: Hashable) -> str:
        """A node's name, as the format holds it."""
        return str(node)

    def write(self, graph: gs.Graph) -> None:
        if self._tables and graph.nodes != self._nodes:
            self._flush()
        self._nodes = graph.nodes
        self._times.append(graph.time)
        rows = graph.edge_rows()
        self._tables.append({name: column[rows] for name, column in graph.table.items()})
        self._waiting += len(rows) + _SNAPSHOT_COST
        if self.live or self._waiting >= self.batch:
            self._flush()

    def finish(self) -> None:
        if not self._started and not self._tables:
            # A file without snapshots still gets its columns.
            self._times = [None]
            self._tables = [_NO_EDGES]
        if self._tables:
            self._flush()

    def _flush(self) -> None:
        tables = self._tables
        times = self._times
        self._tables = []
        self._times = []
        self._waiting = 0
        self._started = True
        rows = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        snapshot = np.repeat(np.arange(len(tables)), [len(table["source"]) for table in tables])
        names = pa.array([self.name(node) for node in self._nodes], pa.string())
        rows |= {end: names.take(rows[end]) for end in ("source", "target")}
        self.put(pa.table({"time": self.stamps(times).take(snapshot), **rows}))
        self.file.flush()
