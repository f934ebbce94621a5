"""Puts rows in time order, one for each time."""

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report, memory_room
from graphstream.typing import Array
from graphstream_plugins.cleanup import format_time
from graphstream_plugins.sources.files.reading.repeats import REPEATS, are_many
from graphstream_plugins.sources.files.times.spacing import all_times, is_rising
from graphstream_plugins.tables.options import MAX_CELLS

_FEW_CELLS = 1 << 21  # that are granted without a look at the memory
_BYTES_HELD = 8  # by a cell that has been read
_BYTES_AT_PEAK = 24  # a cell as read, as merged, and in one working copy


def merge(
    blocks: Iterable[Block], report: Report, refusal: GraphstreamError | None = None
) -> Block:
    """One block with rising times. Where a series has several values for a time, the last counts.

    `refusal` is raised if blocks disagree on too many values for those to be corrections.

    Examples
    --------
    >>> first = Block(pd.Index([2, 1]), ("A",), np.array([[2.0], [1.0]]))
    >>> second = Block(pd.Index([2]), ("B",), np.array([[5.0]]))
    >>> merge([first, second], Report()).values.tolist()
    [[1.0, nan], [2.0, 5.0]]
    """
    parts = []
    cells = 0
    for block in blocks:
        parts.append(block)
        cells += block.values.size
        check_size(cells)
    times = all_times(parts)
    nodes = parts[0].nodes
    if any(part.nodes != nodes for part in parts):
        nodes = tuple(dict.fromkeys(node for part in parts for node in part.nodes))
    elif is_rising(times):
        if len(parts) == 1:
            return parts[0]
        return Block(times, nodes, np.concatenate([part.values for part in parts]), _gaps(parts))

    rows, distinct_times = times.factorize(sort=True)
    check_size(len(distinct_times) * len(nodes))
    grid = _Grid(distinct_times, len(nodes), report)
    position = {node: at for at, node in enumerate(nodes)}
    start = 0
    for part in parts:
        columns = np.array([position[node] for node in part.nodes], int)
        grid.write(rows[start : start + len(part)], columns, part.values)
        start += len(part)
    if refusal and grid.disputed.any() and are_many(grid.disputed, np.isfinite(grid.values).sum(0)):
        raise refusal
    return Block(distinct_times, nodes, grid.values)


def _gaps(parts: list[Block]) -> Array | None:
    if all(part.gaps is None for part in parts):
        return None
    masks = [np.zeros(len(part), bool) if part.gaps is None else part.gaps for part in parts]
    return np.concatenate(masks)


class _Grid:
    """The values of all times and series, as they are filled in. A blank replaces no value."""

    def __init__(self, times: pd.Index, width: int, report: Report):
        self.values = np.full((len(times), width), np.nan)
        self.disputed = np.zeros(width, int)  # each series' values that a later block changed
        self._times = times
        self._report = report
        self._written = np.zeros(len(times), bool)

    def write(self, rows: Array, columns: Array, values: Array) -> None:
        rising = (rows[1:] > rows[:-1]).all()
        if not (rising or pd.Index(rows).is_unique):
            rows, values = self._last_of_each(rows, values)
        again = np.flatnonzero(self._written[rows])
        overlap = np.ix_(rows[again], columns)
        earlier = self.values[overlap]

        consecutive = rising and len(rows) and rows[-1] - rows[0] < len(rows)
        if consecutive:  # a slice is filled much faster
            self.values[rows[0] : rows[-1] + 1, columns] = values
        else:
            self.values[rows[:, None], columns] = values
        self._written[rows] = True

        had_value = ~np.isnan(earlier)
        if had_value.any():
            blank = np.isnan(values[again])
            self._report_repeats(rows[again], had_value & ~blank)
            self.disputed[columns] += (had_value & ~blank & (earlier != values[again])).sum(axis=0)
            self.values[overlap] = np.where(blank, earlier, values[again])

    def _last_of_each(self, rows: Array, values: Array) -> tuple[Array, Array]:
        groups = pd.DataFrame(values).groupby(rows)
        last = groups.last()
        distinct_rows = last.index.to_numpy()
        self._report_repeats(distinct_rows, np.maximum(groups.count().to_numpy() - 1, 0))
        return distinct_rows, last.to_numpy()

    def _report_repeats(self, rows: Array, dropped: Array) -> None:
        if dropped.any():
            examples = self._times[rows[dropped.any(axis=1)][: Report.EXAMPLES]]
            self._report.add(REPEATS, int(dropped.sum()), map(format_time, examples))


def are_in_order(blocks: list[Block]) -> bool:
    """Whether the times never fall, within blocks or between them."""
    pairs = itertools.pairwise(blocks)
    between = all(before.times[-1] <= after.times[0] for before, after in pairs)
    return between and all(block.times.is_monotonic_increasing for block in blocks)


def run_newest_first(blocks: list[Block]) -> bool:
    """Whether a table runs backwards in time."""
    if not (blocks and all(block.times.is_monotonic_decreasing for block in blocks)):
        return False
    return bool(blocks[0].times[0] > blocks[-1].times[-1])


def newest_last(blocks: list[Block]) -> list[Block]:
    """A table turned over if it runs backwards, so that the later of two repeats is the last."""
    if run_newest_first(blocks):
        return [block[::-1] for block in reversed(blocks)]
    return blocks


def check_size(cells: int) -> None:
    """Refuse to hold more cells than fit."""
    if cells <= MAX_CELLS:
        if cells <= _FEW_CELLS:
            return
        room, _ = memory_room()
        if (_BYTES_AT_PEAK - _BYTES_HELD) * cells <= room:
            return
    raise GraphstreamError(
        f"{cells:,} cells are too many to sort and join in memory "
        f"(the limit is {MAX_CELLS:,}, at {_BYTES_AT_PEAK} bytes each). "
        "Give one table in time order, which streams, or fewer series with columns=A,B."
    )
