"""Tables whose columns have types: DataFrames and Parquet."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphstream_plugins.sources.files.tables.cells import Kind, column_kind
from graphstream_plugins.sources.files.tables.table import SAMPLE, Chunk, Table

_CELLS = 1 << 20  # in a chunk


class Frames(Table):
    """A table that comes as a run of pandas frames. Their index, if it says anything, is the first columns."""

    def __init__(self, name: str, frames: Callable[[], Iterator[pd.DataFrame]]):
        super().__init__(name)
        self._frames = frames
        first = next(frames(), pd.DataFrame())
        if first.empty:
            raise self.error("it is empty. Give a table with a column for each series.")
        self.check_width(first.shape[1])
        self._head = first.iloc[:SAMPLE]
        index, depth = first.index, first.columns.nlevels
        self._levels = 0 if _counts(index) and index.name is None else index.nlevels
        self.labels = [
            ("" if name is None else name,) + ("",) * (depth - 1)
            for name in index.names[: self._levels]
        ]
        self.labels += [label if depth > 1 else (label,) for label in first.columns]
        types = [index.get_level_values(level).dtype for level in range(self._levels)] + list(
            first.dtypes
        )
        known = dict.fromkeys("fiubm", Kind.NUMBER) | {"M": Kind.DATE}
        self.kinds = [
            known.get(dtype.kind) or column_kind(self.sample(at)) for at, dtype in enumerate(types)
        ]
        self._plain = [dtype.kind in "fiub" for dtype in types]

    def sample(self, column: int) -> list[str]:
        cells = self._column(self._head, column).to_pylist()
        return ["" if cell is None else str(cell).strip() for cell in cells]

    def chunks(
        self, keys: Sequence[int], numbers: Sequence[int], decimal: str, live: bool
    ) -> Iterator[Chunk | None]:
        plain = all(self._plain[at] and at >= self._levels for at in numbers)
        done = 0
        for frame in self._frames():
            cells = {at: self._column(frame, at) for at in (keys if plain else [*keys, *numbers])}
            values = None
            if plain:
                values = frame.iloc[:, [at - self._levels for at in numbers]].to_numpy(
                    float, na_value=np.nan
                )
            yield Chunk(np.arange(done, done + len(frame)), cells, values)
            done += len(frame)

    def _column(self, frame: pd.DataFrame, at: int) -> pa.Array:
        cells = (
            frame.index.get_level_values(at)
            if at < self._levels
            else pd.Index(frame.iloc[:, at - self._levels])
        )
        if isinstance(cells, pd.PeriodIndex):
            cells = cells.to_timestamp()
        elif isinstance(cells, pd.TimedeltaIndex):
            cells = cells.total_seconds()
        elif cells.dtype.kind not in "fiubM":
            cells = cells.astype("str")
        array = pa.array(cells, from_pandas=True)
        return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _counts(index: pd.Index) -> bool:
    return index.dtype.kind in "iu"


def from_frame(given: Any) -> Frames:
    """A pandas, polars or Arrow table, a Series or a NumPy array."""
    native = isinstance(given, pd.DataFrame | pd.Series | np.ndarray)
    frame = pd.DataFrame(given) if native else pa.table(given).to_pandas()
    index = frame.index
    if _counts(index) and index.name is None and index.is_monotonic_increasing and index.is_unique:
        frame = frame.rename_axis("index")
    step = max(_CELLS // max(frame.shape[1], 1), 256)
    return Frames(
        "The DataFrame", lambda: (frame.iloc[at : at + step] for at in range(0, len(frame), step))
    )


def from_parquet(path: Path) -> Frames:
    """A Parquet file, a batch at a time."""
    import pyarrow.parquet

    def frames() -> Iterator[pd.DataFrame]:
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16) as file:
            for batch in file.iter_batches(
                max(_CELLS // max(len(file.schema), 8), 256), use_threads=False
            ):
                yield batch.to_pandas(use_threads=False)

    return Frames(str(path), frames)
