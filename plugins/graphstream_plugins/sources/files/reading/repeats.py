"""Refuses rows that only look like repeats: they share a time and a ticker, but not a value.

A few such rows are corrections, and the last counts. Many are different series, subjects or trades.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import pyarrow as pa

from graphstream import Block, GraphstreamError
from graphstream.typing import Array
from graphstream_plugins.sources.files.layout.columns import Layout
from graphstream_plugins.sources.files.reading.checks import label_of
from graphstream_plugins.sources.files.times.spacing import all_times, is_rising
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.table import Chunk, Table, quoted

REPEATS = "Values that repeat a time were dropped, and the last one kept"
_FEWEST_TIMES = 5  # of one series that have several values, to be many
_SMALLEST_SHARE = 0.1  # of its times, likewise
_MOST_COLUMNS = 30  # that are tried as the one that tells the rows apart
_ROWS_A_CODE = 3  # on average; whole numbers that are more varied are amounts
_KEEP_LAST = "repeats=last if later rows correct earlier ones"


def are_many(disputed: Array | int, times: Array | int) -> bool:
    """Whether a series has several values at too many of its times for those to be corrections."""
    return bool(np.any((disputed >= _FEWEST_TIMES) & (disputed >= _SMALLEST_SHARE * times)))


def check_long(table: Table, layout: Layout, chunk: Chunk, rows: pd.DataFrame) -> None:
    """Refuse repeats that are many, or that another column tells apart.

    `rows` has a time, a ticker and a value, and its index gives their places in the chunk.
    """
    rows = rows.dropna()
    cells = rows.groupby(["ticker", "time"])["value"]
    disputed = rows[cells.transform("nunique") > 1]
    if disputed.empty:
        return
    for at in list(layout.unused)[:_MOST_COLUMNS]:
        if _tells_apart(chunk.fetch(at), table.kinds[at], disputed):
            ticker = ",".join(label_of(table, column) for column in layout.ticker)
            raise table.error(
                f"{disputed['ticker'].iloc[0]!r} has several values for one time, which the column "
                f"{layout.unused[at]!r} tells apart. Give ticker={ticker},{layout.unused[at]} "
                f"for a series of each, or {_KEEP_LAST}.",
                chunk.lines[disputed.index[0]],
            )
    several = (cells.nunique() > 1).groupby(level="ticker")
    if are_many(several.sum().to_numpy(), several.size().to_numpy()):
        raise many_in_long(table)


def many_in_long(table: Table) -> GraphstreamError:
    """The refusal of many repeats that no known column explains."""
    return table.error(
        "many rows share a time and a ticker, but not a value. Gather trades into bars, or name "
        f"all the columns that make up a series with ticker=A,B, or give {_KEEP_LAST}."
    )


def _tells_apart(column: pa.Array, kind: Kind, disputed: pd.DataFrame) -> bool:
    if kind in (Kind.DATE, Kind.CLOCK):  # the time of a correction
        return False
    labels = column.cast(pa.string()).fill_null("").to_pandas()
    if kind is Kind.NUMBER and labels.nunique() > len(labels) / _ROWS_A_CODE:
        return False
    labelled = disputed.assign(label=labels)
    return bool(labelled.groupby(["ticker", "time", "label"])["value"].nunique().max() == 1)


def check_wide(table: Table, layout: Layout, blocks: list[Block]) -> None:
    """Refuse a table without tickers in which many times have several rows, with other values."""
    if layout.ticker or not blocks or not blocks[0].nodes:
        return
    blocks = [block for block in blocks if block.nodes == blocks[0].nodes]
    times = all_times(blocks)
    if is_rising(times) or times.is_unique:
        return
    repeated = times.duplicated(keep=False)
    values = np.concatenate([block.values for block in blocks])[repeated]
    by_time = pd.DataFrame(values).groupby(times[repeated])
    disputed = (by_time.max() > by_time.min()).any(axis=1).to_numpy()
    extra_rows = int((by_time.size().to_numpy()[disputed] - 1).sum())
    if are_many(extra_rows, times.nunique()):
        raise table.error(
            f"its times repeat, with other values. {_advice(table, layout, blocks[0])}"
            f"Give time=none if each row is a step of its own, or {_KEEP_LAST}."
        )


def _advice(table: Table, layout: Layout, block: Block) -> str:
    codes = code_columns(block)
    texts = [label for at, label in layout.unused.items() if table.kinds[at] is Kind.TEXT]
    if not (codes or texts):
        return ""
    suspects = f"(perhaps {quoted([*texts, *codes])})"
    if len(block.nodes) - len(codes) == 1:
        return f"Name the column of tickers {suspects} with ticker=NAME. "
    return (
        f"Name the column that tells the rows apart {suspects}: with segment=NAME for subjects or "
        "trials, or with ticker=NAME and price=NAME for a series of each. "
    )


def code_columns(block: Block) -> list[Hashable]:
    """The series that could be tickers: a few whole numbers, each on several rows."""
    codes = []
    for node, values in zip(block.nodes[:_MOST_COLUMNS], block.values.T, strict=False):
        whole = (values == values.round()).all()
        if whole and 1 < len(set(values)) <= len(values) / _ROWS_A_CODE:
            codes.append(node)
    return codes
