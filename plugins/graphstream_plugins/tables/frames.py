"""Tables whose columns have types: DataFrames and Parquet."""

import functools
import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphstream import to_pandas
from graphstream.errors import writable
from graphstream_plugins.tables.cells import Kind, column_kind
from graphstream_plugins.tables.table import SAMPLE_ROWS, Chunk, Table

FRAME_NAME = "The DataFrame"  # in messages
_CHUNK_CELLS = 1 << 20  # 8 MB of floats
_FEWEST_ROWS = 256  # in a chunk, since each costs a step of Python for every column
_PARQUET_BUFFER = 1 << 16  # bytes a column, so that no row group is held whole
_NARROWEST_PARQUET = 8  # columns are counted as at least so many, since text takes more room

# NumPy's codes for kinds of types: float, signed and unsigned integer, and boolean.
_NUMBER_TYPES = "fiub"
_KINDS = dict.fromkeys(_NUMBER_TYPES, Kind.NUMBER) | {"m": Kind.NUMBER, "M": Kind.DATE}


class Frames(Table):
    """A table that comes as a run of pandas frames.

    Their index makes the first columns, unless it only numbers the rows.
    """

    def __init__(self, name: str, frames: Callable[[], Iterator[pd.DataFrame]]):
        super().__init__(name)
        self._frames = frames
        first = next(frames(), pd.DataFrame())
        if first.empty:
            raise self.error("it is empty. Give a table with a column for each series.")
        self.check_width(first.shape[1])
        self._head = first.iloc[:SAMPLE_ROWS]
        self._levels = 0 if _is_unnamed_count(first.index) else first.index.nlevels
        self.labels = self._labels(first)

        types = [first.index.get_level_values(level).dtype for level in range(self._levels)]
        types += list(first.dtypes)
        self._has_numbers = [dtype.kind in _NUMBER_TYPES for dtype in types]
        self.kinds = [
            _KINDS.get(dtype.kind) or column_kind(self.sample(at)) for at, dtype in enumerate(types)
        ]

    def sample(self, column: int) -> list[str]:
        cells = self._column(self._head, column).to_pylist()
        return ["" if cell is None else str(cell).strip() for cell in cells]

    def chunks(
        self, keys: Sequence[int], numbers: Sequence[int], decimal: str, live: bool
    ) -> Iterator[Chunk | None]:
        all_numbers = all(self._has_numbers[at] and at >= self._levels for at in numbers)
        as_cells = keys if all_numbers else [*keys, *numbers]
        positions = [at - self._levels for at in numbers]
        rows_read = 0
        for frame in self._frames():
            cells = {at: self._column(frame, at) for at in as_cells}
            values = None
            if all_numbers:
                values = frame.iloc[:, positions].to_numpy(float, na_value=np.nan)
            rows = np.arange(rows_read, rows_read + len(frame))
            yield Chunk(rows, cells, functools.partial(self._column, frame), values)
            rows_read += len(frame)

    def _labels(self, frame: pd.DataFrame) -> list[tuple[Hashable, ...]]:
        depth = frame.columns.nlevels
        padding = ("",) * (depth - 1)
        index_names = frame.index.names[: self._levels]
        labels = [("" if name is None else name, *padding) for name in index_names]
        labels += [label if depth > 1 else (label,) for label in frame.columns]
        return [tuple(map(_safe_label, label)) for label in labels]

    def _column(self, frame: pd.DataFrame, at: int) -> pa.Array:
        if at < self._levels:
            cells = frame.index.get_level_values(at)
        else:
            cells = pd.Index(frame.iloc[:, at - self._levels])
        if isinstance(cells, pd.PeriodIndex):
            cells = cells.to_timestamp()
        elif isinstance(cells, pd.TimedeltaIndex):
            cells = cells.total_seconds()
        elif cells.dtype.kind not in _KINDS:
            cells = cells.astype("str")
        array = pa.array(cells, from_pandas=True)
        return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _safe_label(label: Hashable) -> Hashable:
    return writable(label) if isinstance(label, str) else label


def _is_unnamed_count(index: pd.Index) -> bool:
    return index.dtype.kind in "iu" and index.name is None


def _chunk_rows(width: int) -> int:
    return max(_CHUNK_CELLS // max(width, 1), _FEWEST_ROWS)


def from_frame(given: Any) -> Frames:
    """A pandas, polars or Arrow table, a Series or a NumPy array."""
    frame = given.to_frame() if isinstance(given, pd.Series) else to_pandas(given)
    index = frame.index
    if _is_unnamed_count(index) and index.is_monotonic_increasing and index.is_unique:
        frame = frame.rename_axis("index")  # so that it is the time, if no column is
    step = _chunk_rows(frame.shape[1])

    def frames() -> Iterator[pd.DataFrame]:
        for start in range(0, len(frame), step):
            yield frame.iloc[start : start + step]

    return Frames(FRAME_NAME, frames)


def from_parquet(path: Path) -> Frames:
    """A Parquet file, a batch at a time."""
    from pyarrow.parquet import ParquetFile  # slow to import, and most runs do without

    def frames() -> Iterator[pd.DataFrame]:
        # Arrow takes a path only if it is UTF-8.
        with pa.OSFile(os.fsencode(path)) as stream:
            file = ParquetFile(stream, pre_buffer=False, buffer_size=_PARQUET_BUFFER)
            rows = _chunk_rows(max(len(file.schema), _NARROWEST_PARQUET))
            for batch in file.iter_batches(rows, use_threads=False):
                yield batch.to_pandas(use_threads=False)

    return Frames(str(path), frames)
