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
    """The snapshots that a store holds now, from `start` to `end` inclusive.

    Each is read when it is asked for.

    Examples
    --------
    >>> import tempfile
    >>> import graphstream as gs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     store = Path(folder, "run.db")
    ...     graphs = list(gs.track("svar:nodes=3,rows=300", every=100, store=store))
    ...     Snapshots(store, end=200).times.tolist()
    [99, 199]
    """

    def __init__(self, path: str | os.PathLike[str], start: Any = None, end: Any = None):
        self.path = Path(path).expanduser().absolute()
        with database.reading(self.path) as tables:
            position = database.fact(tables, self.path, "position")
            settings = database.fact(tables, self.path, "settings")
        self._lineage: dict[Any, Any] = {
            "files": {str(self.path), *settings["files"]},
            "title": settings.get("title") or self.path.name,  # version 1 has none
        }
        self.numbers: Sequence[int] = range(position["first"], position["count"])
        if self.numbers and (start is not None or end is not None):
            self.numbers = [self.numbers[at] for at in _between(self.times, start, end)]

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
        for cell in self._cells("graph", range(number, number + 1)):
            return self._graph(cell)
        raise GraphstreamError(
            f"The store {self.path} no longer retains this snapshot. Open the store again."
        )

    def __iter__(self) -> Iterator[Graph]:
        return map(self._graph, self._cells("graph", self.numbers))

    @property
    def times(self) -> pd.Index:
        """The time of each snapshot."""
        cells = self._cells("time", self.numbers)
        return pd.Index([database.unpacked(cell, self.path, list)[0] for cell in cells])

    def _cells(self, column: str, numbers: Sequence[int]) -> Iterator[Any]:
        """One column of these snapshots, but for those that retention has dropped since."""
        query = f"SELECT (SELECT {column} FROM snapshots WHERE number = ?)"  # NULL if it is lost
        with database.reading(self.path) as tables:
            first = database.fact(tables, self.path, "position")["first"]
            for number in numbers:
                if number >= first:
                    (cell,) = tables.execute(query, [number]).fetchone()
                    yield cell

    def _graph(self, cell: Any) -> Graph:
        return Graph(**database.unpacked(cell, self.path, dict), lineage=self._lineage)


def _between(times: pd.Index, start: Any, end: Any) -> list[int]:
    """The places of the times from `start` to `end` inclusive. A revision may have put one back."""
    if isinstance(times, pd.DatetimeIndex):
        check_date("start", start)
        check_date("end", end)
    order = times.argsort(kind="stable")
    try:
        within = times[order].slice_indexer(_bound(start, times), _bound(end, times))
        return sorted(order[within].tolist())
    except (TypeError, ValueError, KeyError):
        raise GraphstreamError(
            f"The range {start!r} to {end!r} does not suit this store. "
            f"Give times such as {times[0]}."
        ) from None


def _bound(time: Any, times: pd.Index) -> Any:
    """Text is a number among seconds or row numbers, and a date, month or year among dates."""
    are_numbers = times.dtype.kind in "fiu"
    return float(time) if isinstance(time, str) and are_numbers else time


def facts(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A store's `settings`, its `position` (see `writer.Position`) and its clean-up `report`."""
    path = Path(path).expanduser()
    names = ("settings", "position", "report")
    with database.reading(path) as tables:
        return {name: database.fact(tables, path, name) for name in names}
