"""The source for tables: files, folders, pipes and DataFrames."""

import dataclasses
import itertools
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, Graph, GraphstreamError, Report, Source, paced
from graphstream.errors import unknown
from graphstream_plugins.cleanup import (
    Cleaner,
    closing_hour,
    format_time,
    mark_overlap,
    read_sectors,
)
from graphstream_plugins.cleanup.levels import names_a_level
from graphstream_plugins.sources.files.layout import meaning
from graphstream_plugins.sources.files.losses import BelowZero, LostSeries, refuse_ticks
from graphstream_plugins.sources.files.memory import Memory
from graphstream_plugins.sources.files.rows.align import merge
from graphstream_plugins.sources.files.rows.stream import RowStream
from graphstream_plugins.tables.inputs import would_find
from graphstream_plugins.tables.labels import read_labels
from graphstream_plugins.tables.options import Options

_NO_ROWS = Block(pd.RangeIndex(0), (), np.empty((0, 0)))  # gives the event loop its turn
_ROWS_A_MONTH = 21  # trading days
_FEWEST_LABELLED_ROWS = 3  # that can show returns under the label of their prices


class TableSource(Source):
    """CSV, Parquet or Excel files, a folder of them, - for standard input, or a DataFrame.

    Parameters
    ----------
    spec
        A path, a pattern, an open stream or a frame, or a list of them to be joined on their times.
    **given
        The options, which ``docs/files.md`` lists along with the layouts.

    Examples
    --------
    >>> days = pd.bdate_range("2024-01-01", periods=3)
    >>> prices = pd.DataFrame({"A": [100.0, 101.0, 99.0]}, index=days)
    >>> TableSource(prices).to_frame().round(3)
                   A
    2024-01-02  0.01
    2024-01-03 -0.02
    """

    def __init__(self, spec: Any, **given: Any):
        super().__init__()
        known = [field.name for field in dataclasses.fields(Options)]
        for option in given.keys() - known:
            raise unknown("option of a table:", option, known)
        options = Options(**given)
        self.options = options
        # This checks the options before any reading.
        Cleaner(self.report, options.values or "prices", options.measure, options.jumps)
        self.sectors = read_sectors(options.sectors)
        self._closes = _read_closes(options.closes)
        self._rows = RowStream(spec, options)
        self.files = [*self._rows.paths, *options.label_files()]
        self._open_ended = options.follow or self._rows.piped
        self.live = self._open_ended or options.speed is not None
        self.rate = options.rate or self._rows.rate
        self.every = round(self.rate) if self.rate else _ROWS_A_MONTH

    def identity(self) -> dict[str, Any]:
        """The options that decide what the values mean. A store resumes only with the same."""
        options = self.options
        return {
            "source": "table",
            "values": options.values,
            "measure": options.measure,
            "price": None if options.price is None else str(options.price),
        }

    def mark(self, graph: Graph) -> None:
        """Add the sectors, and flag the edges that different closing times could explain."""
        super().mark(graph)
        if self._closes and self._rows.daily:
            mark_overlap(graph, self._closes)

    def would_read(self, path: Path) -> bool:
        """Whether a file at this path would be among those of the folder or the pattern."""
        return would_find(self._rows.spec, path)

    def blocks(self) -> Iterator[Block]:
        """One pass over the cleaned rows. A live table gives an empty block each quiet second."""
        self.report.restart()
        blocks = self._counted(self._cleaned())
        return paced(blocks, self.options.speed) if self.options.speed else blocks

    def to_frame(self) -> pd.DataFrame:
        """All the cleaned rows, with a column for each series."""
        self._rows.held_whole = True
        try:
            return super().to_frame()
        finally:
            self._rows.held_whole = False

    def _counted(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """Correct `length` after a pass. Until then it counts the blank rows too."""
        count = 0
        for block in blocks:
            count += len(block)
            yield block
        self.length = count

    def _cleaned(self) -> Iterator[Block]:
        memory = Memory(self)
        rows = memory.around(self._rows.read(self.report), self._rows)
        head: list[Block] = []
        for block in rows:
            if block is not None:
                head.append(block)
            if memory.values or self._is_enough(head, waiting=block is None or self._rows.piped):
                break
            if block is None:
                self.status = "waiting for the first rows"
                yield _NO_ROWS

        recalled = None if self._given_values() else memory.values
        values = recalled or self._decide_values(head or self._rows.unfinished)
        memory.decided(values)
        are_bars = values == "prices"
        are_prices = are_bars and self.options.measure != "range"
        if are_prices and head:
            refuse_ticks(self._rows.name, _deciding_rows(head))
        if self._rows.length and not self._open_ended:
            # The first price gives no return.
            self.length = self._rows.length - 1 if are_prices else self._rows.length

        options = self.options
        cleaner = Cleaner(self.report, values, options.measure, options.jumps, self._rows.adjusted)
        lost = LostSeries()
        below_zero = BelowZero(self._rows.name)
        are_guessed = are_prices and not (options.values or self._rows.holds)
        for block in itertools.chain(head, rows):
            if block is None:
                self.status = f"waiting for {self._rows.awaited}"
                cleaner.summarise()
                yield _NO_ROWS
            else:
                self.status = "reading" if self.live else ""
                if are_guessed:
                    below_zero.watch(block)
                cleaned = cleaner.clean(block)
                if are_prices:
                    lost.watch(block, cleaned)
                yield memory.warmed_up(cleaned)
        lost.summarise(self._rows.name, self.report)
        for block in self._rows.unfinished:
            if are_bars:
                step = "Today's bar may be unfinished, and is left out (unfinished=keep learns it)"
                self.report.add(step, examples=[format_time(block.times[0])])
            else:
                yield cleaner.clean(block)
        cleaner.summarise()

    def _is_enough(self, head: list[Block], waiting: bool) -> bool:
        """Whether the first rows can say what they hold. A live table settles for fewer."""
        count = sum(map(len, head))
        if count >= meaning.DECIDING_ROWS or (count and self._given_values()):
            return True
        fewest = _FEWEST_LABELLED_ROWS if self._rows.holds else meaning.FEWEST_ROWS
        return waiting and count >= fewest and self._guess_values(head) is not None

    def _given_values(self) -> str | None:
        options = self.options
        if options.measure == "range":
            return "prices"
        return "signal" if options.rate and not options.values else options.values

    def _guess_values(self, head: list[Block]) -> str | None:
        rows = _deciding_rows(head)
        are_levels = self._rows.holds != "returns" and all(map(names_a_level, rows.nodes))
        if are_levels and self.options.measure == "returns":  # volatility needs their changes
            return "signal"
        return meaning.decide(rows, self._rows.holds)

    def _decide_values(self, head: list[Block]) -> str:
        name = self._rows.name
        if not head:
            raise GraphstreamError(f"{name}: no row has a value{self._rows.restriction()}.")
        if given := self._given_values():
            return given
        values = self._guess_values(head)
        if values is None:
            raise GraphstreamError(
                f"{name}: it is not clear whether all of these series are prices. "
                "Give values=prices for log returns, or values=signal to keep them as they are."
            )
        if values == "prices" and not self._rows.holds:
            self._warn_of_second_thoughts(_deciding_rows(head))
        if values != "prices" and self._rows.holds != "returns":
            self.report.add(
                "The values do not look like prices, and are used as they are "
                "(else give values=prices)"
            )
        if values == "signal" and self.options.measure == "volatility":
            return "returns"  # only those have a volatility
        return values

    def _warn_of_second_thoughts(self, rows: Block) -> None:
        if len(rows) == meaning.DECIDING_ROWS and meaning.weigh(rows) != "prices":
            self.report.add(
                "The first rows look like prices, and later ones less so "
                "(values=signal leaves them as they are)"
            )


def _deciding_rows(head: list[Block]) -> Block:
    count = meaning.DECIDING_ROWS
    return merge([block[:count] for block in head], Report())[:count]


def _read_closes(given: Any) -> dict[Hashable, str]:
    """The closing time of each ticker, from None, a mapping or a file."""
    if given is None:
        return {}
    closes = dict(given) if hasattr(given, "items") else read_labels(given, "close")
    today = pd.Timestamp.now().date()
    for close in set(closes.values()):
        closing_hour(close, today)  # refuses one that cannot be read
    return closes
