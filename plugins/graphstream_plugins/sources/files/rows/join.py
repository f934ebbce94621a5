"""Joins several tables on their times."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report
from graphstream_plugins.sources.files.reading.reader import Reader
from graphstream_plugins.sources.files.rows.align import merge, newest_last

_DAILY = "daily bars"
_FEWEST_SHARED = 5  # times on which two series can be told apart
_ROUNDING = 1e-4  # the ratio of two copies of a series, one perhaps adjusted, moves by no more


class Joined(NamedTuple):
    """All the rows in one block, what the labels say that they hold, and whether they are daily."""

    block: Block
    holds: str | None
    daily: bool


def join(readers: Iterable[Reader], report: Report) -> Joined:
    """Read all the tables, and put their rows together."""
    seen = _TablesSeen()

    def blocks() -> Iterator[Block]:  # one at a time, so that too many are refused early
        for reader in readers:
            rows = list(filter(None, reader.blocks(report, live=False)))
            rows = reader.on_trading_dates(rows, report)
            reader.check_repeats(rows)
            seen.add(reader, rows)
            yield from newest_last(rows)
        if not seen.by_times:
            raise GraphstreamError("None of the tables has a row of values.")

    block = merge(blocks(), report)
    if seen.with_gaps:
        raise GraphstreamError(
            f"{seen.with_gaps} is in parts, such as trials, and cannot be joined. Give it alone."
        )
    holds = seen.shared_meaning()
    report.add("Tables were joined on their times", seen.count)
    return Joined(block, holds, daily=_DAILY in seen.by_times)


class _TablesSeen:
    """The name of a table for each kind met so far, to refuse those that do not go together."""

    def __init__(self) -> None:
        self.count = 0
        self.with_gaps: str | None = None
        self.by_times: dict[str, str] = {}
        self._by_meaning: dict[str | None, str] = {}
        self._by_first_node: dict[Hashable, tuple[str, Block]] = {}

    def add(self, reader: Reader, blocks: list[Block]) -> None:
        name = reader.table.name
        self.count += 1
        if blocks and blocks[0].nodes:
            self._refuse_namesake(name, blocks[0])
        self._by_meaning[reader.layout.holds] = name
        for block in blocks:
            if block.gaps is not None:
                self.with_gaps = name
            self.by_times.setdefault(_kind_of_times(block, reader.daily), name)
            if len(self.by_times) > 1:
                found = ", and ".join(
                    f"{table} has {kind}" for kind, table in self.by_times.items()
                )
                raise GraphstreamError(
                    f"The tables cannot be joined: {found}. Give tables of one kind."
                )

    def shared_meaning(self) -> str | None:
        tables = self._by_meaning
        if "prices" in tables and "returns" in tables:
            raise GraphstreamError(
                f"{tables['prices']} holds prices, and {tables['returns']} returns. Give one kind."
            )
        return next(iter(tables)) if len(tables) == 1 else None

    def _refuse_namesake(self, name: str, block: Block) -> None:
        """Refuse a series that an earlier table has for the same times, on another course."""
        node = block.nodes[0]
        earlier_name, earlier = self._by_first_node.setdefault(node, (name, block))
        if earlier is block or earlier.times.dtype != block.times.dtype:
            return
        ratios = _first_series(block) / _first_series(earlier)
        ratios = ratios[np.isfinite(ratios)]
        if len(ratios) >= _FEWEST_SHARED and ratios.diff().abs().median() > _ROUNDING:
            raise GraphstreamError(
                f"{earlier_name} and {name} both hold a series {node!r}, with other values. "
                "Label each column by its ticker, or as Close to have its file name it."
            )


def _first_series(block: Block) -> pd.Series:
    return pd.Series(block.values[:, 0], block.times).groupby(level=0).last()


def _kind_of_times(block: Block, daily: bool) -> str:
    if not isinstance(block.times, pd.DatetimeIndex):
        return "no dates"
    if daily:
        return _DAILY
    if block.times.tz is None:
        return "intraday times in no stated zone"
    return "intraday times with a zone"
