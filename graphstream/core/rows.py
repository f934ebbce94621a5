"""Turns the dicts and frames that users pass into arrays."""

import math
import os
import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError
from graphstream.typing import Array


def in_order(nodes: Iterable[Hashable]) -> tuple[Hashable, ...]:
    """The one order of nodes, whatever order they came in: by name, with x2 before x10."""

    def key(node: Hashable) -> tuple[list[Any], str]:
        parts = re.split(r"([0-9]{1,18})", str(node))  # text and numbers, in turn
        return [int(part) if at % 2 else part for at, part in enumerate(parts)], repr(node)

    return tuple(sorted(nodes, key=key))


def number(node: Hashable, value: Any) -> float:
    """A value as a float, NaN if it is missing."""
    if value is None or value is pd.NA:
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise GraphstreamError(
            f"{node!r} holds {value!r:.40}, which is not a number. "
            "Leave it out, or use None for a missing value."
        ) from None


def is_number(value: Any) -> bool:
    """Whether `number` takes this value."""
    try:
        number(None, value)
    except GraphstreamError:
        return False
    return True


def dict_to_array(x: Mapping[Any, Any], nodes: Iterable[Hashable]) -> Array:
    """The values of these nodes, NaN where `x` has none."""
    return np.array([number(node, x.get(node)) for node in nodes])


def to_pandas(frame: Any) -> pd.DataFrame:
    """A pandas, polars or Arrow table, a two-dimensional array or a source, as a pandas frame.

    Examples
    --------
    >>> import pyarrow
    >>> to_pandas(pyarrow.table({"A": [1.5, 2.5]}))
         A
    0  1.5
    1  2.5
    """
    if isinstance(frame, pd.DataFrame):
        return frame
    if isinstance(frame, Source):
        return frame.to_frame()
    if isinstance(frame, np.ndarray) and frame.ndim == 2:
        return pd.DataFrame(frame)
    import narwhals

    if narwhals.dependencies.is_into_dataframe(frame):
        return narwhals.from_native(frame, eager_only=True).to_pandas()
    is_arrow_stream = hasattr(type(frame), "__arrow_c_stream__")
    if is_arrow_stream and not narwhals.dependencies.is_into_series(frame):
        import pyarrow

        return pyarrow.table(frame).to_pandas()
    raise GraphstreamError(
        f"Expected a frame with a column for each series, not a {type(frame).__name__}."
    )


def is_foreign(given: Any) -> bool:
    """Whether this is another library's object and no table, so that only a source can read it."""
    is_builtin = type(given).__module__ == "builtins" or isinstance(given, os.PathLike)
    is_table = any(hasattr(type(given), name) for name in ("ndim", "shape", "__arrow_c_stream__"))
    return not (is_builtin or is_table)


def _runs_backwards(times: pd.Index) -> bool:
    """Whether dates, or ISO dates as text, mostly fall."""
    if len(times) < 2 or times.dtype.kind not in "MO":
        return False
    if not re.match(r"\d{4}-\d\d-\d\d", str(times[0])) or times.hasnans:
        return False
    return bool(np.mean(times[1:] < times[:-1]) > 0.5)


def frame_to_block(frame: Any) -> Block:
    """The rows of a pandas, polars or pyarrow frame, of an array or of a source."""
    frame = to_pandas(frame)
    if _runs_backwards(frame.index):
        raise GraphstreamError(
            "The rows run backwards in time, which would reverse every edge. "
            "Call sort_index() first."
        )
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise GraphstreamError(f"Two columns are named {twice!r}. Give each series its own name.")
    if all(dtype.kind in "fiub" for dtype in set(frame.dtypes)):
        values = frame.to_numpy(float, na_value=np.nan)
    else:
        columns = [[number(node, value) for value in cells] for node, cells in frame.items()]
        values = np.column_stack(columns)
    return Block(frame.index, tuple(frame.columns), values)


def positions(nodes: Iterable[Hashable], among: Iterable[Hashable]) -> Array:
    """The place of each node in another list, or −1."""
    place = {node: at for at, node in enumerate(among)}
    return np.array([place.get(node, -1) for node in nodes], np.int32)


def align(values: Array, given: tuple[Hashable, ...], nodes: tuple[Hashable, ...]) -> Array:
    """The columns of `nodes` from those `given`, with NaN for all that is missing or infinite."""
    if given != nodes:
        padded = np.column_stack([values, np.full(len(values), np.nan)])
        values = padded[:, positions(nodes, given)]  # −1 picks the padding
    aligned = np.array(values, float, order="C")
    aligned[np.isinf(aligned)] = np.nan
    return aligned


def latest(values: Array, before: Array) -> Array:
    """The last value that each column has, or its value `before` if it has none."""
    if not np.isnan(values[-1]).any():
        return values[-1].copy()
    newest_first = np.vstack([values[::-1], before])
    row = np.isnan(newest_first).argmin(axis=0)
    return newest_first[row, np.arange(len(before))]


def carry(state: Array, origin: Array, axis: int = 0, fill: float = 0) -> Array:
    """Rearrange an axis for a new set of nodes. `origin` has each one's old position, or −1."""
    shape = list(state.shape)
    shape[axis] = len(origin)
    moved = np.full(shape, fill, state.dtype)
    kept = origin >= 0
    np.moveaxis(moved, axis, 0)[kept] = np.moveaxis(state, axis, 0)[origin[kept]]
    return moved
