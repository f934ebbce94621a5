"""Refusals of cells that cannot be read, and of layouts that the numbers belie."""

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError
from graphstream_plugins.sources.files.layout.columns import Layout
from graphstream_plugins.sources.files.rows.align import all_times, is_rising
from graphstream_plugins.sources.files.tables.table import Chunk, Table, listing


def not_a_number(table: Table, chunk: Chunk, row: int, column: int) -> GraphstreamError:
    """The error for text among the numbers."""
    label = " ".join(str(part) for part in table.labels[column] if part != "") or column + 1
    cell = str(chunk.cells[column][row])[:40]
    mend = (
        "Mend it, or give decimal=MARK."
        if set(cell) <= set("0123456789.,- ")
        else "Mend it, or leave it empty."
    )
    return table.error(
        f"column {label!r} holds {cell!r}, which is not a number. {mend}", chunk.lines[row]
    )


def not_a_time(table: Table, chunk: Chunk, row: int, columns: list[int]) -> GraphstreamError:
    """The error for a row of values whose time cannot be read."""
    cell = " ".join(str(chunk.cells[at][row].as_py() or "") for at in columns).strip()[:40]
    if not cell:
        return table.error(
            "these values have no time. Fill it in, or remove them.", chunk.lines[row]
        )
    mend = (
        "Mend it, or give date_format=%d/%m/%Y or the like, or name another column with time=NAME."
    )
    return table.error(f"{cell!r} cannot be read as a time. {mend}", chunk.lines[row])


def refuse_bars(table: Table, block: Block) -> None:
    """Refuse, as a wide table, the open, high, low and close of one ticker under labels that are not known."""
    values = block.values[:200]
    for start in range(len(block.nodes) - 3 if len(block.nodes) <= 12 else 0):
        bars = values[:, start : start + 4]
        bars = bars[(bars > 0).all(1)]
        if len(bars) < 8:
            continue
        high, low = (bars == bars.max(1)[:, None]).all(0), (bars == bars.min(1)[:, None]).all(0)
        inner = bars[:, ~high & ~low]
        crossing = (
            inner.shape[1] == 2
            and (inner[:, 0] > inner[:, 1]).any()
            and (inner[:, 0] < inner[:, 1]).any()
        )
        if crossing and np.ptp(bars, axis=1).mean() < 4 * np.abs(np.diff(inner, axis=0)).mean():
            raise table.error(
                f"the columns {listing(block.nodes[start : start + 4])} look like the open, high, low and close "
                "of one series. Name the close with price=NAME, or the series to track with columns=A,B."
            )


def refuse_ticks(name: str, head: Block) -> None:
    """Refuse prices that so seldom fall on consecutive rows that there would be next to no returns."""
    present = ~np.isnan(head.values)
    if (
        len(head) >= 30
        and (present[1:] & present[:-1]).sum() < 0.5 * present.sum()
        and present.sum(1).mean() < 1.5
    ):
        raise GraphstreamError(
            f"{name}: the prices hardly share their times, so few returns can be taken. "
            "Gather them into bars first, as pandas' resample('1min').last() does."
        )


def refuse_hidden_tickers(table: Table, layout: Layout, blocks: list[Block]) -> None:
    """Refuse a table whose times keep repeating, unless the repeats are plainly revisions of one bar."""
    if layout.ticker is not None or not blocks or not blocks[0].nodes:
        return
    blocks = [block for block in blocks if block.nodes == blocks[0].nodes]
    times = all_times(blocks)
    if (
        len(times) < 8
        or is_rising(times)
        or 3 * (repeated := times.duplicated()).sum() < len(times)
    ):
        return
    first = zip(blocks[0].nodes[:12], blocks[0].values.T, strict=False)
    codes = [
        node
        for node, cells in first
        if (cells == cells.round()).all() and 1 < len(set(cells)) <= len(cells) / 3
    ]
    values = pd.Series(np.concatenate([block.values[:, -1] for block in blocks]), times)
    revisions = (values / values.groupby(level=0).transform("first") - 1).abs()[repeated]
    suspects = [*layout.unused, *codes]
    if revisions.median() > (0 if suspects else 0.05):
        hint = f" (perhaps {listing(suspects)})" if suspects else ""
        raise table.error(
            f"its times repeat, with other values. Name the column of tickers{hint} with ticker=NAME, "
            "or give time=none if each row is a step of its own."
        )
