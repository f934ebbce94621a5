"""The source for any iterable of dicts."""

import itertools
import math
from collections.abc import AsyncIterable, Hashable, Iterable, Iterator, Mapping, Sized
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Source, listing
from graphstream.typing import Array
from graphstream_plugins.sources.own.awaiting import QUIET, awaited

_ROWS_A_BLOCK = 1024  # of a collection, whose rows are all at hand
_MOST_NAMED = 30  # fields in one line of the report
_NO_ROWS = Block(pd.RangeIndex(0), (), np.empty((0, 0)))  # gives the event loop its turn


class RowSource(Source):
    """An iterable of dicts: a list, a generator, an async generator or a river data set.

    The values are taken as they are. Text and dates are left out, and named in the report. Rows
    are numbered from 0, unless they come from iterating over a source and so carry their times.

    Parameters
    ----------
    rows
        Dicts, or pairs of a dict and its target. A target is no series: only a pipeline gets it.

    Examples
    --------
    >>> source = RowSource([{"a": 1, "note": "calm"}, {"a": 2, "b": 5}])
    >>> source.to_frame()
         a    b
    0  1.0  NaN
    1  2.0  5.0
    >>> source.report.lines()
    ['Text and dates are left out: note.']
    """

    def __init__(self, rows: Iterable[Any] | AsyncIterable[Any]):
        super().__init__()
        if isinstance(rows, str):
            raise GraphstreamError("The source rows takes an iterable of dicts, from Python.")
        self.rows = rows
        self.live = isinstance(rows, AsyncIterable)
        self.length = len(rows) if isinstance(rows, Sized) else None
        self._count = 0  # the rows given so far
        self._named: set[str] = set()  # the fields that the report names

    def identity(self) -> dict[str, Any]:
        """The same for all iterables: a store tells them apart by their rows."""
        return {"source": "rows"}

    def blocks(self) -> Iterator[Block]:
        """The rows. A generator is never read ahead, and goes on from where it was left."""
        if isinstance(self.rows, AsyncIterable):
            with closing(awaited(self.rows)) as items:
                for item in items:
                    self.status = "waiting for rows" if item is QUIET else "reading"
                    yield _NO_ROWS if item is QUIET else self._block([item])
            return
        iterator = iter(self.rows)
        if iterator is not self.rows:
            self._count = 0
            self._named.clear()
        is_data_set = hasattr(self.rows, "n_samples")  # river's base class is slow to import
        size = _ROWS_A_BLOCK if isinstance(self.rows, Sized) or is_data_set else 1
        while batch := list(itertools.islice(iterator, size)):
            yield self._block(batch)

    def _block(self, items: list[Any]) -> Block:
        rows, targets = zip(*map(_row_and_target, items), strict=True)
        nodes, values = self._numbers(rows)
        times: pd.Index = pd.RangeIndex(self._count, self._count + len(rows))
        gaps = None
        if all(hasattr(row, "time") and hasattr(row, "gap") for row in rows):
            times = pd.Index([row.time for row in rows])
            gaps = np.array([row.gap for row in rows], bool)
        self._count += len(rows)
        return Block(times, nodes, values, gaps, np.fromiter(targets, object))

    def _numbers(self, rows: tuple[Any, ...]) -> tuple[tuple[Hashable, ...], Array]:
        """The fields that hold numbers, and their values."""
        keys = list(dict.fromkeys(itertools.chain.from_iterable(rows)))
        cells = [_number(row.get(key)) for row in rows for key in keys]
        shape = len(rows), len(keys)
        values = np.array(cells, float).reshape(shape)  # None becomes NaN
        if None not in cells:
            return tuple(keys), values

        has_text: Array = np.any(np.reshape([cell is None for cell in cells], shape), axis=0)
        is_kept = ~has_text | np.isfinite(values).any(axis=0)
        names = [str(key) for key in itertools.compress(keys, has_text)]
        if self._count == 0 and not is_kept.any():
            raise GraphstreamError(
                f"The first rows hold no number, only text or dates ({listing(names)}). Give "
                "dicts of numbers. To track a target, put it in: ({**x, 'y': y} for x, y in data)."
            )
        unnamed = [name for name in names if name not in self._named]
        if unnamed:
            self._named.update(unnamed)
            self.report.add(f"Text and dates are left out: {listing(unnamed, _MOST_NAMED)}")
            self.report.announce()  # now, since a generator may never end
        return tuple(itertools.compress(keys, is_kept)), values[:, is_kept]


def _row_and_target(item: Any) -> tuple[Mapping[Any, Any], Any]:
    if isinstance(item, Mapping):
        return item, None
    if isinstance(item, tuple | list) and len(item) >= 2 and isinstance(item[0], Mapping):
        return item[0], item[1]
    raise GraphstreamError(
        "Each row must be a dict from name to value, or a pair of such a dict and a target, "
        f"not {item!r:.40}."
    )


def _number(value: Any) -> float | None:
    """A value as a float, NaN if it is missing, and None if it is no number."""
    if type(value) is float:
        return value
    if value is None or value is pd.NA or (isinstance(value, str) and not value.strip()):
        return math.nan
    if isinstance(value, np.datetime64 | np.timedelta64):  # some of which float() accepts
        return None
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
