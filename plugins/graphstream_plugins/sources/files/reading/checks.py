"""Refusals of cells that cannot be read, and of layouts that the numbers belie."""

import numpy as np

from graphstream import Block, GraphstreamError
from graphstream.typing import Array
from graphstream_plugins.tables.names import tidy
from graphstream_plugins.tables.table import LONGEST_QUOTE, Chunk, Table, quoted

_FEWEST_ROWS = 8  # under which a pattern may be chance
_PROBED_ROWS = 200
_MOST_FIELDS = 12  # columns of one ticker's bars
_BAR_FIELDS = 4  # open, high, low and close
_WIDEST_RANGE = 4  # of a bar, in moves of its close; separate series lie farther apart
_SOUND_SHARE = 0.95  # of bars, since real files have a few whose close lies outside their range
_FLAT_SHARE = 0.25  # of bars with one price in all four fields, as old or thin history has


def label_of(table: Table, column: int) -> str:
    """A column's label, or else its number."""
    return " ".join(str(part) for part in table.labels[column] if part != "") or str(column + 1)


def not_a_number(table: Table, chunk: Chunk, row: int, column: int) -> GraphstreamError:
    """The error for text among the numbers."""
    label = label_of(table, column)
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
    """Whether the columns often agree, or one is highest, one lowest, and the two between cross."""
    bars = values[(values > 0).all(axis=1)]
    if len(bars) < _FEWEST_ROWS:
        return False
    flat = np.ptp(bars, axis=1) == 0
    if flat.mean() >= _FLAT_SHARE and len(np.unique(bars[flat])) > 2:
        return True
    is_high = (bars == bars.max(axis=1, keepdims=True)).mean(axis=0) >= _SOUND_SHARE
    is_low = (bars == bars.min(axis=1, keepdims=True)).mean(axis=0) >= _SOUND_SHARE
    inner = bars[:, ~is_high & ~is_low]
    if inner.shape[1] != 2:
        return False
    opens, closes = inner.T
    if not ((opens > closes).any() and (opens < closes).any()):
        return False
    mean_range = np.ptp(bars, axis=1).mean()
    mean_move = np.abs(np.diff(inner, axis=0)).mean()
    return bool(mean_range < _WIDEST_RANGE * mean_move)


def refuse_other_header(table: Table, chunk: Chunk, rows: Array, columns: list[int]) -> None:
    """Refuse, among these rows of text, a header that differs from the table's own."""
    for row in rows:
        labels = [tidy(str(chunk.cells[at][row])) for at in columns]
        pairs = zip(labels, columns, strict=True)
        if not all(label in map(str, table.labels[at]) for label, at in pairs):
            raise table.error(
                f"another table starts here, with the labels {quoted(labels)}. "
                "Save each to its own file, and give them all.",
                chunk.lines[row],
            )
