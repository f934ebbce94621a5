"""The source for tables: files, folders, pipes and DataFrames."""

import dataclasses
import itertools
import os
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
from graphstream_plugins.sources.files.labels import read_labels
from graphstream_plugins.sources.files.layout import meaning
from graphstream_plugins.sources.files.options import Options
from graphstream_plugins.sources.files.rows import checks
from graphstream_plugins.sources.files.rows.align import merge
from graphstream_plugins.sources.files.rows.stream import Rows
from graphstream_plugins.sources.files.tables.inputs import would_find

_EMPTY = Block(pd.RangeIndex(0), (), np.empty((0, 0)))


class TableSource(Source):
    """CSV, Parquet or Excel files, a folder of them, - for standard input, or a DataFrame.

    ``docs/files.md`` lists the layouts and the options.

    >>> frame = pd.DataFrame({"A": [100.0, 101.0, 99.0]}, index=pd.bdate_range("2024-01-01", periods=3))
    >>> TableSource(frame).to_frame().round(3)
                   A
    2024-01-02  0.01
    2024-01-03 -0.02
    """

    def __init__(self, spec: Any, **given: Any):
        super().__init__()
        known = [field.name for field in dataclasses.fields(Options)]
        for option in given.keys() - known:
            raise unknown("option of a table:", option, known)
        self.options = options = Options(**given)
        self._cleaner(options.values or "prices")  # checks its options before any reading
        self.sectors = read_sectors(options.sectors)
        self._closes = _read_closes(options.closes)
        self._rows = rows = Rows(spec, options)
        labels = [
            Path(given)
            for given in (options.sectors, options.closes)
            if isinstance(given, str | os.PathLike)
        ]
        self.files = [*rows.paths, *labels]
        self.live = options.follow or rows.piped or options.speed is not None
        self.rate = rows.rate()
        self.every = round(self.rate) if self.rate else 21

    def identity(self) -> dict[str, Any]:
        options = self.options
        price = None if options.price is None else str(options.price)
        return {
            "source": "table",
            "values": options.values,
            "measure": options.measure,
            "price": price,
        }

    def mark(self, graph: Graph) -> None:
        super().mark(graph)
        if self._closes and self._rows.daily:
            mark_overlap(graph, self._closes)

    def would_read(self, path: Path) -> bool:
        return would_find(self._rows.spec, path)

    def blocks(self) -> Iterator[Block]:
        self.report.restart()
        blocks = self._counted(self._cleaned())
        return paced(blocks, self.options.speed) if self.options.speed else blocks

    def to_frame(self) -> pd.DataFrame:
        self._rows.whole = True
        try:
            return super().to_frame()
        finally:
            self._rows.whole = False

    def _cleaner(self, values: str) -> Cleaner:
        return Cleaner(self.report, values, self.options.measure, self.options.jumps)

    def _counted(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """`length` is set with the first block. It counts the blank rows too, until a pass has left them out."""
        count = 0
        for block in blocks:
            count += len(block)
            yield block
        self.length = count

    def _cleaned(self) -> Iterator[Block]:
        rows = self._rows.read(self.report)
        head: list[Block] = []
        for block in rows:
            head += [] if block is None else [block]
            if self._is_enough(head, waiting=block is None or self._rows.piped):
                break
            if block is None:
                self.status = "waiting for the first rows"
                yield _EMPTY
        if not head and not self._rows.unfinished():
            raise GraphstreamError(
                f"{self._rows.name}: no row has a value{self._rows.restriction()}."
            )
        values = self._values(head or self._rows.unfinished())
        if values == "prices" and head:
            checks.refuse_ticks(self._rows.name, _first_rows(head))
        if self._rows.length and not (self.options.follow or self._rows.piped):
            self.length = self._rows.length - (values == "prices")
        cleaner = self._cleaner(values)
        for block in itertools.chain(head, rows):
            self.status = "waiting for rows" if block is None else "reading" if self.live else ""
            if block is None:
                cleaner.summarise()
            yield _EMPTY if block is None else cleaner.clean(block)
        for block in self._rows.unfinished():
            if values == "prices":
                step = "Today's bar may be unfinished, and is left out (unfinished=keep learns it)"
                self.report.add(step, examples=[format_time(block.times[0])])
            else:
                yield cleaner.clean(block)
        cleaner.summarise()

    def _is_enough(self, head: list[Block], waiting: bool) -> bool:
        """Whether the first rows can say what they hold. A live table settles for fewer."""
        count = sum(map(len, head))
        if count >= meaning.ROWS or (count and self.options.values):
            return True
        return (
            waiting
            and count >= (3 if self._rows.holds else meaning.ENOUGH)
            and self._guess(head) is not None
        )

    def _guess(self, head: list[Block]) -> str | None:
        return meaning.decide(_first_rows(head), self._rows.holds)

    def _values(self, head: list[Block]) -> str:
        if self.options.values:
            return self.options.values
        values = self._guess(head)
        if values is None:
            raise GraphstreamError(
                f"{self._rows.name}: it is not clear whether all of these series are prices. "
                "Give values=prices for log returns, or values=signal to keep them as they are."
            )
        if values != "prices":
            self.report.add(
                "The values do not look like prices, and are used as they are (else give values=prices)"
            )
        return "returns" if values == "signal" and self.options.measure == "volatility" else values


def _first_rows(head: list[Block]) -> Block:
    return merge([block[: meaning.ROWS] for block in head], Report())[: meaning.ROWS]


def _read_closes(given: Any) -> dict[Hashable, str]:
    closes = (
        dict(given)
        if hasattr(given, "items")
        else {}
        if given is None
        else read_labels(given, "close")
    )
    for close in set(closes.values()):
        closing_hour(close, pd.Timestamp.now().date())
    return closes
