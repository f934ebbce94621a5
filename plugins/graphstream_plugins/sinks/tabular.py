"""What the sinks that write tables share: snapshots gathered into Arrow tables."""

import abc
import itertools
import os
from collections.abc import Hashable, Sequence

import numpy as np
import pyarrow as pa

import graphstream as gs
from graphstream import FileSink, edge_table
from graphstream.errors import writable
from graphstream.typing import Array
from graphstream_plugins.sinks.measures import band_columns, measure_columns
from graphstream_plugins.sinks.names import Names

Columns = dict[str, Array]

NODE_COLUMNS = ("source", "target", "node")
"""The columns that hold positions among the nodes, and are written as names."""

_SNAPSHOT_COST = 10  # in rows, so that snapshots without any fill a batch too


class TableSink(FileSink):
    """Writes `time` and the columns of ``Graph.edges()``, in batches unless the run is live.

    A file whose name ends in "measures", before its ending, gets the measures in their place.
    One that ends in "bands" gets the flows by frequency, if the source has chosen bands.
    """

    batch = 50_000  # rows to gather before a write

    def __init__(self, path: str | os.PathLike[str]):
        super().__init__(path)
        self._names = Names(self.name)
        self._header: list[str] = []
        self._times: list[object] = []
        self._tables: list[Columns] = []
        self._nodes: Sequence[Hashable] = []
        self._waiting = 0

    @abc.abstractmethod
    def put(self, table: pa.Table) -> None:
        """Write rows."""

    @abc.abstractmethod
    def widen(self, added: pa.Schema) -> None:
        """Give the rows so far some more columns, which are empty."""

    def stamps(self, times: list[object]) -> pa.Array:
        """The snapshots' times, as the format holds them."""
        return pa.array([writable(time) if isinstance(time, str) else time for time in times])

    def name(self, node: Hashable) -> str:
        """A node's name, as the format holds it."""
        return writable(node)

    def write(self, graph: gs.Graph) -> None:
        if self._tables and graph.nodes != self._nodes:
            self._flush()
        self._nodes = graph.nodes
        self._times.append(graph.time)
        columns = self._columns_of(graph)
        self._tables.append(columns)
        self._waiting += _length(columns) + _SNAPSHOT_COST
        if self.live or self._waiting >= self.batch:
            self._flush()

    def finish(self) -> None:
        if not self._header and not self._tables:
            # A file without snapshots still gets its columns.
            no_edges = edge_table(np.empty(0), np.empty(0), 0, np.empty(0), True)
            self.write(gs.Graph([], no_edges, directed=True))
        if self._tables:
            self._flush()

    def _columns_of(self, graph: gs.Graph) -> Columns:
        stem = self.path.stem.lower()
        if stem.endswith("measures"):
            return measure_columns(graph)
        if stem.endswith("bands") and "bands" in graph.info:
            return band_columns(graph)
        return _edge_columns(graph)

    def _flush(self) -> None:
        tables = self._tables
        times = self._times
        self._tables = []
        self._times = []
        self._waiting = 0
        written = self._header
        self._header = list(dict.fromkeys(itertools.chain(written, *tables)))
        snapshot = np.repeat(np.arange(len(tables)), [_length(table) for table in tables])
        columns = {"time": self.stamps(times).take(snapshot)}
        names = pa.array(self._names.of(self._nodes), pa.string())
        for name in self._header:
            column = _joined(tables, name)
            columns[name] = names.take(column) if name in NODE_COLUMNS else column
        table = pa.table(columns)
        if written and (added := self._header[len(written) :]):
            self.widen(table.select(added).schema)
        self.put(table)
        self.file.flush()


def _edge_columns(graph: gs.Graph) -> Columns:
    rows = graph.edge_rows()
    return {name: column[rows] for name, column in graph.table.items()}


def _length(table: Columns) -> int:
    return len(next(iter(table.values())))


def _joined(tables: list[Columns], name: str) -> pa.Array:
    """One column of all the tables. It is empty where one lacks it, as an older store's may."""
    parts = [table.get(name, np.zeros(_length(table), bool)) for table in tables]
    lacking = np.repeat([name not in table for table in tables], [len(part) for part in parts])
    return pa.array(np.concatenate(parts), mask=lacking, from_pandas=True)
