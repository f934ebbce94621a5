"""The river contract, written once: dict rows to arrays, nodes that come and go, and gaps."""

import abc
import functools
import itertools
import math
import operator
import os
from collections.abc import Callable, Hashable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from river import base

from graphstream.core import rows
from graphstream.core.graph import Graph
from graphstream.core.source import Block, Row, Source
from graphstream.errors import GraphstreamError, check_number
from graphstream.numeric import limits
from graphstream.state.schema import plugin_base
from graphstream.typing import Array

_WAITING = 32  # rows that learn_one gathers before it passes them on as a block
_STRIDE = 1024  # rows searched at once for nodes that join or leave


@plugin_base("learner")
class Learner(base.Transformer):
    """The base of every learner.

    A subclass sees only arrays: (rows, nodes) floats with NaN for missing values, in the order of `nodes`.
    Its state is its attributes. Whatever it can derive from them is a ``functools.cached_property``,
    which is never pickled or saved.

    Parameters
    ----------
    patience
        A node is dropped once it has been missing for this many rows on end.
    """

    _smaller = "Track fewer series."  # what to do when the network does not fit in memory
    _saved: ClassVar[dict[str, str]] = {
        "nodes": "_nodes",
        "absent": "_absent",
        "waiting": "_waiting",
        "waiting_rows": "_n_waiting",
        "rows": "_n_rows",
        "time": "_time",
    }
    """The attribute behind each field of the saved state. A subclass declares only its own."""

    def __init__(self, patience: int = 250):
        check_number("patience", patience, 1, whole=True)
        self.patience = patience
        self._nodes: tuple[Hashable, ...] = ()
        self._absent = np.zeros(0, np.int64)
        self._waiting = np.zeros((_WAITING, 0))
        self._n_waiting = 0
        self._n_rows = 0
        self._time: Any = None

    # What a subclass implements.

    @abc.abstractmethod
    def _reindex(self, origin: Array) -> None:
        """`_nodes` has changed. `origin` has each node's former position, or −1 for a new one."""

    @abc.abstractmethod
    def _learn(self, values: Array) -> None:
        """Learn consecutive rows, of perhaps no columns. `_n_rows` counts the rows before them."""

    @abc.abstractmethod
    def _gap(self) -> None:
        """Let no lag reach across this point."""

    @abc.abstractmethod
    def _graph(self) -> Graph:
        """The estimate from all the rows so far, which may be none."""

    @abc.abstractmethod
    def _forecast(self) -> Array:
        """The next value of each node."""

    @abc.abstractmethod
    def _score(self, values: Array) -> float:
        """How surprising these values would be as the next row."""

    @abc.abstractmethod
    def _transform(self, values: Array) -> tuple[list[str], Array]:
        """The names and the (rows, names) values of features, if these rows came next."""

    @abc.abstractmethod
    def _bytes_needed(self, nodes: int) -> int:
        """The peak memory that a network of this size takes."""

    @property
    @abc.abstractmethod
    def min_rows(self) -> int:
        """The rows needed before `graph` can show an edge."""

    # What users call.

    @property
    def nodes(self) -> list[Hashable]:
        """The series being tracked, ordered by name."""
        self._flush()
        return list(self._nodes)

    @property
    def n_rows(self) -> int:
        """How many rows have been learned."""
        return self._n_rows + self._n_waiting

    def learn_one(self, x: Mapping[Any, Any], y: Any = None) -> None:
        """Learn one row. An absent key, None, NaN or an infinity is a missing value."""
        gap = isinstance(x, Row) and x.gap
        values = None if gap else self._read(x)
        if values is None:
            if not hasattr(x, "keys"):
                raise GraphstreamError(f"A row must be a dict from name to value, not a {type(x).__name__}.")
            given = tuple(x.keys())
            values = rows.dict_to_array(x, given)[None]
            self._admit(values, given)
            if gap:
                self.mark_gap()
            self._ingest(values, given)
        else:
            self._waiting[self._n_waiting] = values
            self._n_waiting += 1
            if self._n_waiting == _WAITING:
                self._flush()
        self._time = x.time if isinstance(x, Row) else None

    def learn_many(self, X: Any, y: Any = None) -> None:
        """Learn the rows of a frame or a source, to the same state as `learn_one` row by row."""
        if isinstance(X, Source):
            for block in X.blocks():
                self.learn_block(block)
            X.report.announce()
            return
        block = rows.frame_to_block(X)
        self.learn_block(block)
        if len(block) and isinstance(block.times, pd.RangeIndex):
            self._time = None

    def learn_block(self, block: Block) -> None:
        """Learn a source's block, with its gaps and times."""
        if not len(block):
            return
        self._admit(block.values, block.nodes)
        gaps = [] if block.gaps is None else np.flatnonzero(block.gaps).tolist()
        for part, (start, stop) in enumerate(itertools.pairwise([0, *gaps, len(block)])):
            if part:
                self.mark_gap()
            for at in range(start, stop, _STRIDE):
                self._ingest(block.values[at : min(at + _STRIDE, stop)], block.nodes)
        self._time = block.times[-1]

    def mark_gap(self) -> None:
        """Say that the next row does not follow the last: no lag reaches across this point."""
        self._flush()
        self._gap()
        self._forget("_latest")

    def graph(self) -> Graph:
        """The network now, from every row so far."""
        self._flush()
        graph = self._graph()
        graph.time = self._n_rows - 1 if self._time is None and self._n_rows else self._time
        graph.info = {"learner": type(self).__name__, "rows": self._n_rows, "notes": []} | graph.info
        graph.lineage = self._lineage
        return graph

    def forecast_one(self) -> dict[Hashable, float]:
        """The next value of each node, from the last scheduled solve."""
        self._flush()
        return dict(zip(self._nodes, self._forecast().tolist(), strict=True)) if self._nodes else {}

    def score_one(self, x: Mapping[Any, Any], y: Any = None) -> float:
        """How surprising `x` is as the next row. Higher is stranger."""
        values = self._look(x)
        return float(self._score(values)) if self._nodes else 0.0

    def transform_one(self, x: Mapping[Any, Any]) -> dict[str, float]:
        """Network features for the next step of a pipeline, with `x` as the newest row. It learns nothing."""
        values = self._look(x)
        if not self._nodes:
            return {}
        key = self._n_rows, values.tobytes()
        if key not in self._latest:  # a pipeline asks twice for each row: to predict, and to learn
            names, features = self._transform(values[None])
            self._latest = {key: dict(zip(names, features[0].tolist(), strict=True))}
        return self._latest[key].copy()

    def transform_many(self, X: Any) -> Any:
        """The features of consecutive rows, in a frame of the same kind. Lags advance; nothing is learned."""
        block = rows.frame_to_block(X)
        self._flush()
        frame = pd.DataFrame(index=block.times)
        if self._nodes and len(block):
            names, features = self._transform(rows.align(block.values, block.nodes, self._nodes))
            frame = pd.DataFrame(features, index=block.times, columns=names)
        if isinstance(X, pd.DataFrame | np.ndarray | Source):
            return frame
        import narwhals

        columns = {name: column.to_numpy() for name, column in frame.items()}
        return narwhals.from_dict(columns, backend=narwhals.get_native_namespace(X)).to_native()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole state to a file that `graphstream.load` opens."""
        from graphstream.state import container as state

        state.save(self, path)

    # River's plumbing.

    @property
    def _supervised(self) -> bool:
        # A pipeline then transforms a row before it learns it, in training as in prediction.
        return True

    def __getstate__(self) -> dict[str, Any]:
        kind = type(self)
        derived = functools.cached_property
        return {k: v for k, v in vars(self).items() if not isinstance(getattr(kind, k, None), derived)}

    def _forget(self, *names: str) -> None:
        """Drop cached properties that the state has outdated."""
        for name in names:
            vars(self).pop(name, None)

    @functools.cached_property
    def _lineage(self) -> dict[Any, Any]:
        return {}

    @functools.cached_property
    def _latest(self) -> dict[tuple[int, bytes], dict[str, float]]:
        return {}

    # Rows to arrays.

    @functools.cached_property
    def _pick(self) -> Callable[[Any], Any]:
        return operator.itemgetter(*self._nodes)

    def _read(self, x: Mapping[Any, Any]) -> Array | None:
        """The values of a plain row with a finite number for every node and no other key. Otherwise None."""
        if len(x) == len(self._nodes) > 1 and type(x) in (dict, Row):
            try:
                picked = self._pick(x)
                if math.isfinite(sum(picked)):
                    return np.array(picked, float)
            except (KeyError, TypeError, ValueError, OverflowError):
                pass
        return None

    def _look(self, x: Mapping[Any, Any]) -> Array:
        self._flush()
        values = self._read(x)
        if values is None:
            values = rows.dict_to_array(x, self._nodes)
            values[np.isinf(values)] = np.nan
        return values

    def _flush(self) -> None:
        if self._n_waiting:
            count, self._n_waiting = self._n_waiting, 0
            self._absent.fill(0)  # waiting rows are complete, so no node joins or leaves on them
            self._pass_on(self._waiting[:count].copy())

    def _pass_on(self, values: Array) -> None:
        if len(values):
            self._learn(values)
            self._n_rows += len(values)

    # Nodes that come and go.

    def _admit(self, values: Array, given: tuple[Hashable, ...]) -> None:
        """Refuse rows whose new nodes would not fit, before anything has changed."""
        if given != self._nodes and not (known := set(self._nodes)).issuperset(given):
            count = len(known.union(itertools.compress(given, np.isfinite(values).sum(0))))
            if count > len(known):
                limits.check_size(count, self._bytes_needed(count), self._smaller)

    def _ingest(self, values: Array, given: tuple[Hashable, ...]) -> None:
        """Pass rows on in stretches over which the set of nodes stays the same."""
        self._flush()
        while len(values):
            stop = len(values)
            if given != self._nodes and not (known := set(self._nodes)).issuperset(given):
                strangers = [node not in known for node in given]
                arrivals = np.isfinite(values) & strangers
                if arrivals[0].any():
                    self._set_nodes(rows.in_order([*known, *itertools.compress(given, arrivals[0])]))
                    continue
                if arrivals.any():
                    stop = int(arrivals.any(1).argmax())
            values = values[self._learn_until_departure(rows.align(values[:stop], given, self._nodes)) :]

    def _learn_until_departure(self, values: Array) -> int:
        missing = np.isnan(values)
        if not missing.any():
            self._absent.fill(0)
            self._pass_on(values)
            return len(values)
        row = np.arange(len(values))[:, None]
        absent = row - np.maximum.accumulate(np.where(missing, -1 - self._absent, row), axis=0)
        leaving = (absent >= self.patience).any(1)
        count = int(leaving.argmax()) + 1 if leaving.any() else len(values)
        self._pass_on(values[:count])
        self._absent = absent[count - 1].copy()
        if leaving.any():
            self._set_nodes(tuple(itertools.compress(self._nodes, self._absent < self.patience)))
        return count

    def _set_nodes(self, nodes: tuple[Hashable, ...]) -> None:
        origin = rows.positions(nodes, self._nodes).astype(np.int64)
        self._nodes = nodes
        self._absent = rows.carry(self._absent, origin)
        self._waiting = np.zeros((_WAITING, len(nodes)))
        self._forget("_pick")
        self._reindex(origin)
