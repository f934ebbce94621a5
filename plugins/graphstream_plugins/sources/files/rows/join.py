"""Joins several tables on their times."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report
from graphstream_plugins.sources.files.options import Options
from graphstream_plugins.sources.files.rows import checks
from graphstream_plugins.sources.files.rows.align import merge
from graphstream_plugins.sources.files.rows.reader import Reader


def newest_last(blocks: list[Block]) -> list[Block]:
    """A table that runs newest first, turned over, so that the later of two rows for a time is still the last."""
    if (
        blocks
        and all(block.times.is_monotonic_decreasing for block in blocks)
        and blocks[0].times[0] > blocks[-1].times[-1]
    ):
        return [block[::-1] for block in reversed(blocks)]
    return blocks


def join(inputs: list[Any], options: Options, report: Report) -> tuple[Block, str | None, bool]:
    """All the rows in one block, what the labels say that they hold, and whether they are daily."""
    clocks: dict[str, str] = {}
    holds: dict[str | None, str] = {}
    firsts: dict[Hashable, tuple[str, Block]] = {}

    def parts() -> Iterator[Block]:
        for item in inputs:
            reader = Reader(item, options)
            blocks = reader.dated(list(filter(None, reader.blocks(report, live=False))), report)
            checks.refuse_hidden_tickers(reader.table, reader.layout, blocks)
            for block in blocks[:1]:
                _refuse_namesakes(reader.table.name, block, firsts)
            holds[reader.layout.holds] = reader.table.name
            for block in newest_last(blocks):
                clocks.setdefault(_clock(reader, block), reader.table.name)
                if len(clocks) > 1:
                    found = ", and ".join(f"{name} has {clock}" for clock, name in clocks.items())
                    raise GraphstreamError(
                        f"The tables cannot be joined: {found}. Give tables of one kind."
                    )
                yield block
        if not clocks:
            raise GraphstreamError("None of the tables has a row of values.")

    whole = merge(parts(), report)
    if {"prices", "returns"} <= holds.keys():
        raise GraphstreamError(
            f"{holds['prices']} holds prices, and {holds['returns']} returns. Give one kind."
        )
    report.add("Tables were joined on their times", len(inputs))
    return whole, next(iter(holds)) if len(holds) == 1 else None, "daily bars" in clocks


def _refuse_namesakes(name: str, block: Block, firsts: dict[Hashable, tuple[str, Block]]) -> None:
    """Refuse a series that an earlier table also has, for the same times, with values of another course."""
    for node in block.nodes[:1]:
        other, earlier = firsts.setdefault(node, (name, block))
        if earlier is not block and earlier.times.dtype == block.times.dtype:
            old, new = (
                pd.Series(part.values[:, 0], part.times).groupby(level=0).last()
                for part in (earlier, block)
            )
            ratios = (new / old).replace([np.inf, -np.inf], np.nan).dropna()
            if len(ratios) > 4 and ratios.diff().abs().median() > 1e-4:
                raise GraphstreamError(
                    f"{other} and {name} both hold a series {node!r}, with other values. "
                    "Label each column by its ticker, or as Close to have its file name it."
                )


def _clock(reader: Reader, block: Block) -> str:
    if not isinstance(block.times, pd.DatetimeIndex):
        return "no dates"
    if reader.daily:
        return "daily bars"
    return (
        "intraday times in no stated zone"
        if block.times.tz is None
        else "intraday times with a zone"
    )
