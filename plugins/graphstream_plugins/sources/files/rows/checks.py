"""Refusals of cells that cannot be read, and of layouts that the numbers belie."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError
from graphstream.typing import Array
from graphstream_plugins.sources.files.layout.columns import Layout
from graphstream_plugins.sources.files.rows.align import all_times
from graphstream_plugins.sources.files.times.spacing import is_rising
from graphstream_plugins.tables.table import LONGEST_QUOTE, Chunk, Table, quoted

_FEWEST_ROWS = 8  # under which a pattern may be chance
_PROBED_ROWS = 200
_MOST_FIELDS = 12  # columns of one ticker's bars, or of a long table
_BAR_FIELDS = 4  # open, high, low and close
_WIDEST_RANGE = 4  # of a bar, in moves of its close; separate series lie farther apart
_FEWEST_TICKS = 30
_SERIES_A_TICK = 1.5  # on average; rows with more are bars with gaps
_LARGEST_REVISION = 0.05  # of a value; another ticker's differs by more


def not_a_number(table: Table, chunk: Chunk, row: int, column: int) -> GraphstreamError:
    """The error for text among the numbers."""
    label = " ".join(str(part) for part in table.labels[column] if part != "") or column + 1
    cell = str(chunk.cells[column][row])[:LONGEST_QUOTE]
    only_digits = set(cell) <= set("0123456789.,- ")
    advice = "give decimal=MARK" if only_digits else "leave it empty"
    problem = f"column {label!r} holds {cell!r}, which is not a number. Mend it, or {advice}."
    return table.error(problem, chunk.lines[row])


def not_a_time(table: Table, chunk: Chunk, row: int, columns: list[int]) -> GraphstreamError:
    """The error for a row of values whose time cannot be read."""
    parts = (str(chunk.cells[at][row].as_py() or "") for at in columns)
    cell = " ".join(parts).strip()[:LONGEST_QUOTE]
    if cell:
        problem = (
            f"{cell!r} cannot be read as a time. Mend it, or give date_format=%d/%m/%Y or the "
            "like, or name another column with time=NAME."
        )
    else:
        problem = "these values have no time. Fill it in, or remove them."
    return table.error(problem, chunk.lines[row])


def refuse_bars(table: Table, block: Block) -> None:
    """Refuse, as a wide table, one ticker's open, high, low and close under unknown labels."""
    if len(block.nodes) > _MOST_FIELDS:
        return
    for start in range(len(block.nodes) - _BAR_FIELDS + 1):
        columns = slice(start, start + _BAR_FIELDS)
        if _are_bars(block.values[:_PROBED_ROWS, columns]):
            raise table.error(
                f"the columns {quoted(block.nodes[columns])} look like the open, high, low and "
                "close of one series. Name the close with price=NAME, or the series to track with "
                "columns=A,B."
            )


def _are_bars(values: Array) -> bool:
    """Whether one column is always the highest, one the lowest, and the two between them cross."""
    bars = values[(values > 0).all(axis=1)]
    if len(bars) < _FEWEST_ROWS:
        return False
    is_high = (bars == bars.max(axis=1, keepdims=True)).all(axis=0)
    is_low = (bars == bars.min(axis=1, keepdims=True)).all(axis=0)
    inner = bars[:, ~is_high & ~is_low]
    if inner.shape[1] != 2:
        return False
    opens, closes = inner.T
    if not ((opens > closes).any() and (opens < closes).any()):
        return False
    mean_range = np.ptp(bars, axis=1).mean()
    mean_move = np.abs(np.diff(inner, axis=0)).mean()
    return bool(mean_range < _WIDEST_RANGE * mean_move)


def refuse_ticks(name: str, head: Block) -> None:
    """Refuse prices that so seldom fall on consecutive rows that few returns would result."""
    if len(head) < _FEWEST_TICKS:
        return
    present = ~np.isnan(head.values)
    returns = (present[1:] & present[:-1]).sum()
    if returns < present.sum() / 2 and present.sum(axis=1).mean() < _SERIES_A_TICK:
        raise GraphstreamError(
            f"{name}: the prices hardly share their times, so few returns can be taken. "
            "Gather them into bars first, as pandas' resample('1min').last() does."
        )


def refuse_hidden_tickers(table: Table, layout: Layout, blocks: list[Block]) -> None:
    """Refuse a table of which a third repeats a time, unless those are plainly revised bars."""
    if layout.ticker is not None or not blocks or not blocks[0].nodes:
        return
    blocks = [block for block in blocks if block.nodes == blocks[0].nodes]
    times = all_times(blocks)
    if len(times) < _FEWEST_ROWS or is_rising(times):
        return
    repeated = times.duplicated()
    if repeated.sum() < len(times) / 3:
        return
    values = pd.Series(np.concatenate([block.values[:, -1] for block in blocks]), times)
    first_values = values.groupby(level=0).transform("first")
    revisions = (values / first_values - 1).abs()[repeated]
    suspects = [*layout.unused, *_code_columns(blocks[0])]
    if revisions.median() > (0 if suspects else _LARGEST_REVISION):
        hint = f" (perhaps {quoted(suspects)})" if suspects else ""
        raise table.error(
            f"its times repeat, with other values. Name the column of tickers{hint} with "
            "ticker=NAME, or give time=none if each row is a step of its own."
        )


def _code_columns(block: Block) -> list[Hashable]:
    """The series that could be tickers: a few whole numbers, three times each on average."""
    codes = []
    for node, values in zip(block.nodes[:_MOST_FIELDS], block.values.T, strict=False):
        whole = (values == values.round()).all()
        if whole and 1 < len(set(values)) <= len(values) / 3:
            codes.append(node)
    return codes
