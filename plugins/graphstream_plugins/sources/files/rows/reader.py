"""Reads one table into blocks, by its layout."""

import itertools
import re
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.sources.files.layout.keys import find_layout
from graphstream_plugins.sources.files.options import Options
from graphstream_plugins.sources.files.rows import checks
from graphstream_plugins.sources.files.rows.long import Long
from graphstream_plugins.sources.files.tables.cells import CURRENCY, decimal_mark, read_numbers
from graphstream_plugins.sources.files.tables.inputs import open_table, refusing, stem
from graphstream_plugins.sources.files.tables.table import Chunk
from graphstream_plugins.sources.files.times import days, spacing
from graphstream_plugins.sources.files.times.parser import Clock

_SUMMARY = r"(?i)^\s*(#|(grand )?totals?\W*$|(sum|summe|average|mean|median|min|max|count)\W*$)"


class Reader:
    """One table, with all that its first rows decide.

    Attributes
    ----------
    daily
        Whether the rows are daily bars, or slower ones.
    rate
        Rows a second, for a signal that is sampled evenly and fast.
    length
        The number of distinct times, once `in_order` has read them all.
    """

    def __init__(self, item: Any, options: Options):
        with refusing(item):
            self.table = table = open_table(item, options)
            self.layout = layout = find_layout(table, options, stem(item))
            self.wanted = options.columns
            self.keys = layout.time + ([] if layout.ticker is None else [layout.ticker])
            if not (self.keys or layout.values):
                raise table.error("it has none of the series wanted. Check the names in columns.")
            self.decimal = self._decimal(options)
            self.clock = Clock(table, layout.time, options, self.decimal) if layout.time else None
            self.daily = False
            self._east: set[Hashable] | None = None
            self.rate: float | None = None
            self.length: int | None = None
            if self.clock:
                self.clock.settle(table.chunks(layout.time, [], self.decimal, live=False))
            self._study()

    def blocks(self, report: Report, live: bool) -> Iterator[Block | None]:
        """The rows in the table's own order. If `live`, it waits for more, with a None for each quiet second."""
        for note in self.layout.notes:
            report.add(*note)
        self.table.notes.clear()
        numbered = 0
        with refusing(self.table.name):
            for chunk in self._chunks(live):
                while self.table.notes:
                    report.add(*self.table.notes.pop())
                if chunk is None:
                    yield None
                    continue
                for block in self._convert(chunk, numbered, report):
                    numbered += len(block)
                    yield block

    def dated(self, blocks: list[Block], report: Report) -> list[Block]:
        """Daily bars on their trading dates, which the blocks of the first call decide. Other rows as they are."""
        if not self.daily:
            return blocks
        if self._east is None:
            self._east = days.eastern(blocks)
        return [part for block in blocks for part in days.on_dates(block, self._east, report)]

    def in_order(self) -> bool:
        """Whether the times never fall, so that the table can stream. If so, they are counted on the way."""
        if self.clock is None:
            return True
        last: list[Array] = []
        count = 1
        with refusing(self.table.name):
            for chunk in filter(
                None, self.table.chunks(self.layout.time, [], self.decimal, live=False)
            ):
                times = self.clock.read(chunk)
                times = times[~pd.isna(times)]
                times = np.concatenate([*last, times])
                if (times[1:] < times[:-1]).any():
                    return False
                last, count = [times[-1:]], count + int(np.count_nonzero(times[1:] > times[:-1]))
        self.length = count
        return True

    def _chunks(self, live: bool) -> Iterator[Chunk | None]:
        return self.table.chunks(self.keys, list(self.layout.values), self.decimal, live)

    def _decimal(self, options: Options) -> str:
        columns = list(self.layout.values)[:40]
        samples = [self.table.sample(at) for at in columns]
        cells = list(itertools.chain(*samples))
        if (
            samples
            and all(re.search(CURRENCY, "".join(sample[:5])) for sample in samples)
            and "-" not in "".join(cells)
        ):
            self.layout.holds = self.layout.holds or "prices"
        mark = options.decimal or decimal_mark(cells, self.table.separator)
        if mark is None:
            rest = (at for at in range(min(len(self.table.kinds), 40)) if at not in self.keys)
            mark = decimal_mark(
                (cell for at in rest for cell in self.table.sample(at)), self.table.separator
            )
        if mark is None:
            example = next(cell for cell in cells if "," in cell or "." in cell)
            raise self.table.error(
                f"{example!r} may have decimals or thousands. Give decimal=MARK, a comma or a point."
            )
        return mark

    def _study(self) -> None:
        """Tell daily bars from intraday ones, and refuse a layout that the first rows belie."""
        for chunk in itertools.islice(filter(None, self._chunks(live=False)), 1):
            for block in itertools.islice(self._convert(chunk, 0, Report()), 1):
                if self.clock and isinstance(block.times, pd.DatetimeIndex):
                    undecided = (
                        block.times[0] == block.times[-1]
                        and ":" in self.table.sample(self.keys[0])[0]
                    )
                    self.daily = self.clock.local = not undecided and days.are_daily(block)
                self.rate = spacing.sampling_rate(block.times) if self.clock else None
                if self.layout.wide and self.wanted is None:
                    checks.refuse_bars(self.table, block)

    def _convert(self, chunk: Chunk, numbered: int, report: Report) -> Iterator[Block]:
        values, junk = self._numbers(chunk)
        times = self.clock.read(chunk) if self.clock else None
        kept = self._rows_of_data(chunk, times, values, junk, report)
        if junk is not None and junk[kept].any():
            row, column = np.argwhere(junk & kept[:, None])[0]
            raise checks.not_a_number(self.table, chunk, row, list(self.layout.values)[column])
        rows = slice(None) if kept.all() else kept
        index = (
            pd.RangeIndex(numbered, numbered + int(kept.sum()))
            if times is None
            else self._index(times[rows])
        )
        if not len(index):
            return
        if self.layout.ticker is None:
            yield Block(index, tuple(self.layout.values.values()), values[rows])
        else:
            tickers = chunk.cells[self.layout.ticker]
            long = Long(
                index, tickers if kept.all() else tickers.filter(kept), values[rows, 0], report
            )
            if (row := long.nameless()) is not None:
                raise self.table.error("a value has no ticker. Fill it in.", chunk.lines[kept][row])
            yield from long.blocks(self.wanted)

    def _numbers(self, chunk: Chunk) -> tuple[Array, Array | None]:
        """The values, and a mask of the cells that are not numbers."""
        if chunk.numbers is not None or not self.layout.values:
            return np.empty((len(chunk.lines), 0)) if chunk.numbers is None else chunk.numbers, None
        read = [read_numbers(chunk.cells[at], self.decimal) for at in self.layout.values]
        return np.array([values for values, _ in read]).T, np.array([junk for _, junk in read]).T

    def _rows_of_data(
        self, chunk: Chunk, times: Array | None, values: Array, junk: Any, report: Report
    ) -> Array:
        """A mask without the blank rows, notes, totals and repeated headers. Values without a time are refused."""
        if times is None:
            filled = ~np.isnan(values) if junk is None else ~np.isnan(values) | junk
            return np.logical_or(filled.any(1), not self.table.spaced or values.shape[1] == 1)
        kept = ~pd.isna(times)
        if not kept.all():
            rows = np.flatnonzero(~kept)
            cells = chunk.cells[self.layout.time[0]].take(rows).cast(pa.string()).fill_null("")
            summary = pc.match_substring_regex(cells, _SUMMARY).to_numpy(zero_copy_only=False)
            if len(stray := rows[np.isfinite(values[rows]).any(1) & ~summary]):
                raise checks.not_a_time(self.table, chunk, stray[0], self.layout.time)
            lines = chunk.lines[rows[pc.not_equal(cells, "").to_numpy(zero_copy_only=False)]]
            if len(lines):
                cases = (f"{self.table.unit} {line}" for line in lines[: Report.EXAMPLES])
                report.add("Notes, totals and repeated headers were skipped", len(lines), cases)
        return kept

    def _index(self, times: Array) -> pd.Index:
        if (
            times.dtype.kind == "f"
            and (times == np.round(times)).all()
            and np.abs(times).max(initial=0) < 1e15
        ):
            times = times.astype(np.int64)
        index = pd.Index(times)
        return (
            index.tz_localize("UTC")
            if self.clock and self.clock.aware and not self.clock.local
            else index
        )
