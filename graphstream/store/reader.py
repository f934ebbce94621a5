"""Reads a store, also while it is being written."""

import copy
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, overload

import pandas as pd

from graphstream.core.graph import Graph
from graphstream.errors import GraphstreamError, check_date
from graphstream.store import database


class Snapshots(Sequence[Graph]):
    """The snapshots that a store holds now, from `start` to `end` inclusive. Each is read when it is asked for."""

    def __init__(self, path: str | os.PathLike[str], start: Any = None, end: Any = None):
        self.path = Path(path).expanduser().absolute()
        with database.reading(self.path) as tables:
            position = database.fact(tables, self.path, "position")
            files = database.fact(tables, self.path, "settings")["files"]
        self._lineage: dict[Any, Any] = {"files": {str(self.path), *files}}
        self.numbers = range(position["first"], position["count"])
        if self.numbers and (start is not None or end is not None):
            times = self.times
            if isinstance(times, pd.DatetimeIndex):
                check_date("start", start)
                check_date("end", end)
            try:
                ends = (_bound(time, times) for time in (start, end))
                self.numbers = self.numbers[times.slice_indexer(*ends)]
            except (TypeError, ValueError, KeyError):
                raise GraphstreamError(
                    f"The range {start!r} to {end!r} does not suit this store. Give times such as {times[0]}."
                ) from None

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, at: int) -> Graph: ...
    @overload
    def __getitem__(self, at: slice) -> "Snapshots": ...
    def __getitem__(self, at: int | slice) -> "Graph | Snapshots":
        if isinstance(at, slice):
            part = copy.copy(self)
            part.numbers = self.numbers[at]
            return part
        number = self.numbers[at]
        for data in self._cells("graph", range(number, number + 1)):
            return self._graph(data)
        raise GraphstreamError(f"The store {self.path} no longer retains this snapshot. Open the store again.")

    def __iter__(self) -> Iterator[Graph]:
        return map(self._graph, self._cells("graph", self.numbers))

    @property
    def times(self) -> pd.Index:
        """The time of each snapshot."""
        return pd.Index([database.unpacked(data, self.path, list)[0] for data in self._cells("time", self.numbers)])

    def _cells(self, column: str, numbers: range) -> Iterator[Any]:
        """One column of these snapshots, but for those that retention has dropped since."""
        with database.reading(self.path) as tables:
            first = database.fact(tables, self.path, "position")["first"]
            for number in numbers:
                if number >= first:
                    found = tables.execute(f"SELECT {column} FROM snapshots WHERE number = ?", [number]).fetchone()
                    yield found and found[0]

    def _graph(self, data: Any) -> Graph:
        return Graph(**database.unpacked(data, self.path, dict), lineage=self._lineage)


def _bound(time: Any, times: pd.Index) -> Any:
    """Text is a number among seconds or row numbers, and a date, a month or a year among dates."""
    return float(time) if isinstance(time, str) and times.dtype.kind in "fiu" else time


def facts(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A store's `settings`, its `position` (`rows` learned and the `time` of the last) and its clean-up `report`."""
    path = Path(path).expanduser()
    with database.reading(path) as tables:
        return {name: database.fact(tables, path, name) for name in ("settings", "position", "report")}
