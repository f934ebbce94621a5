"""Puts rows in time order, one for each time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report, memory_room
from graphstream.typing import Array
from graphstream_plugins.cleanup import format_time
from graphstream_plugins.sources.files.options import MAX_CELLS

_SMALL = 1 << 21  # cells that are granted without a look at the memory
REPEATS = "Values that repeat a time were dropped, and the last one kept"


def merge(blocks: Iterable[Block], report: Report) -> Block:
    """One block with rising times. Where a series has several values for a time, the last counts."""
    parts, cells = [], 0
    for block in blocks:
        parts.append(block)
        check_size(cells := cells + block.values.size)
    alike = all(block.nodes == parts[0].nodes for block in parts)
    nodes = (
        parts[0].nodes
        if alike
        else tuple(dict.fromkeys(node for block in parts for node in block.nodes))
    )
    times = all_times(parts)
    if alike and is_rising(times):
        return (
            parts[0]
            if len(parts) == 1
            else Block(times, nodes, np.concatenate([part.values for part in parts]))
        )
    rows, times = times.factorize(sort=True)
    check_size(len(times) * len(nodes))
    position = {node: at for at, node in enumerate(nodes)}
    values, filled, start = np.full((len(times), len(nodes)), np.nan), np.zeros(len(times), bool), 0
    for block in parts:
        own, new = rows[start : start + len(block)], block.values
        start += len(block)
        rising = (own[1:] > own[:-1]).all()
        if not (rising or pd.Index(own).is_unique):
            own, new = _last_of_each(own, new, times, report)
        columns, again = (
            np.array([position[node] for node in block.nodes], int),
            np.flatnonzero(filled[own]),
        )
        shared = np.ix_(own[again], columns)
        old = values[shared]
        run = rising and len(own) and own[-1] - own[0] < len(own)  # a slice is filled much faster
        values[slice(own[0], own[-1] + 1) if run else own[:, None], columns], filled[own] = (
            new,
            True,
        )
        if not (empty := np.isnan(old)).all():
            blank = np.isnan(new[again])
            _report_repeats(report, times[own[again]], ~empty & ~blank)
            values[shared] = np.where(blank, old, new[again])
    return Block(times, nodes, values)


def all_times(blocks: list[Block]) -> pd.Index:
    """The times of one block after another."""
    return (
        blocks[0].times.append([block.times for block in blocks[1:]])
        if blocks[1:]
        else blocks[0].times
    )


def is_rising(times: pd.Index) -> bool:
    """Whether each time is later than the one before."""
    plain = ticks(times)
    return bool((plain[1:] > plain[:-1]).all())


def ticks(times: pd.Index) -> Array:
    """Times as plain numbers, without a copy."""
    return times.asi8 if isinstance(times, pd.DatetimeIndex) else times.to_numpy()


def _last_of_each(
    rows: Array, values: Array, times: pd.Index, report: Report
) -> tuple[Array, Array]:
    groups = pd.DataFrame(values).groupby(rows)
    last = groups.last()
    _report_repeats(report, times[last.index], np.maximum(groups.count().to_numpy() - 1, 0))
    return last.index.to_numpy(), last.to_numpy()


def _report_repeats(report: Report, times: pd.Index, dropped: Array) -> None:
    if dropped.any():
        report.add(REPEATS, int(dropped.sum()), map(format_time, times[dropped.any(1)][: Report.EXAMPLES]))


def check_size(cells: int) -> None:
    """Refuse to hold more cells than fit."""
    if cells > MAX_CELLS or (cells > _SMALL and 24 * cells > memory_room()[0] + 8 * cells):
        raise GraphstreamError(
            f"{cells:,} cells are too many to sort and join in memory (the limit is {MAX_CELLS:,}, at 24 bytes each). "
            "Give one table in time order, which streams, or fewer series with columns=A,B."
        )
