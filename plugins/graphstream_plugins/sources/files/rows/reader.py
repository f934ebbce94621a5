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
from graphstream_plugins.sources.files.layout.roles import find_layout
from graphstream_plugins.sources.files.rows import checks
from graphstream_plugins.sources.files.rows.long import LongRows
from graphstream_plugins.sources.files.times import days
from graphstream_plugins.sources.files.times.parser import TimeParser
from graphstream_plugins.sources.files.times.spacing import sampling_rate
from graphstream_plugins.tables.cells import CURRENCY
from graphstream_plugins.tables.inputs import open_table, refusing_unreadable, stem
from graphstream_plugins.tables.numbers import decimal_mark, read_numbers, to_numpy
from graphstream_plugins.tables.options import Options
from graphstream_plugins.tables.table import Chunk

# What stands for the time in a comment, or in a row that sums the table up.
_SUMMARY = r"(?i)^\s*(#|((grand )?totals?|sum|summe|average|mean|median|min|max|count)\W*$)"
_PROBED_COLUMNS = 40  # for the decimal mark
_PROBED_FOR_CURRENCY = 5  # cells of each
_LARGEST_WHOLE = 1e15  # a float holds every whole number below it


class Reader:
    """One table, with all that its first rows decide.

    Attributes
    ----------
    time_parser
        None where the table has no time, and its rows are numbered.
    daily
        Whether the rows are daily bars, or slower ones.
    rate
        Rows a second, for a signal that is sampled evenly and fast.
    length
        The number of distinct times, once `is_in_order` has read them all.
    """

    def __init__(self, item: Any, options: Options):
        self.time_parser: TimeParser | None = None
        self.daily = False
        self.rate: float | None = None
        self.length: int | None = None
        self._wanted = options.columns
        self._eastern: set[Hashable] | None = None
        with refusing_unreadable(item):
            self.table = open_table(item, options)
            self.layout = find_layout(self.table, options, stem(item))
            self._keys = list(self.layout.time)
            if self.layout.ticker is not None:
                self._keys.append(self.layout.ticker)
            if not (self._keys or self.layout.values):
                problem = "it has none of the series wanted. Check the names in columns."
                raise self.table.error(problem)

            samples = [self.table.sample(at) for at in list(self.layout.values)[:_PROBED_COLUMNS]]
            if self.layout.holds is None and _are_amounts_of_money(samples):
                self.layout.holds = "prices"
            self._decimal = options.decimal or self._find_decimal_mark(samples)
            if self.layout.time:
                self.time_parser = TimeParser(self.table, self.layout.time, options, self._decimal)
                self.time_parser.settle_order(self._time_chunks())
            self._study_first_block()

    def blocks(self, report: Report, live: bool) -> Iterator[Block | None]:
        """The rows in the table's own order. If `live`, it waits for more."""
        for note in self.layout.notes:
            report.add(*note)
        self.table.notes.clear()  # those of the first rows, which are read again now
        rows_read = 0
        with refusing_unreadable(self.table.name):
            for chunk in self._chunks(live):
                while self.table.notes:
                    report.add(*self.table.notes.pop())
                if chunk is None:
                    yield None
                    continue
                for block in self._convert(chunk, rows_read, report):
                    rows_read += len(block)
                    yield block

    def on_trading_dates(self, blocks: list[Block], report: Report) -> list[Block]:
        """Daily bars on their trading dates, which the first call decides. Others as they are."""
        if not self.daily:
            return blocks
        if self._eastern is None:
            self._eastern = days.eastern_series(blocks)
        dated: list[Block] = []
        for block in blocks:
            dated += days.on_trading_dates(block, self._eastern, report)
        return dated

    def is_in_order(self) -> bool:
        """Whether the times never fall, so that the table can stream. They are counted too."""
        if self.time_parser is None:
            return True
        previous = None  # the last time of the chunk before
        count = 1
        with refusing_unreadable(self.table.name):
            for chunk in filter(None, self._time_chunks()):
                times = self.time_parser.read(chunk)
                times = times[~pd.isna(times)]
                if previous is not None:
                    times = np.concatenate([previous, times])
                if (times[1:] < times[:-1]).any():
                    return False
                count += int(np.count_nonzero(times[1:] > times[:-1]))
                previous = times[-1:]
        self.length = count
        return True

    def _chunks(self, live: bool) -> Iterator[Chunk | None]:
        return self.table.chunks(self._keys, list(self.layout.values), self._decimal, live)

    def _time_chunks(self) -> Iterator[Chunk | None]:
        return self.table.chunks(self.layout.time, [], self._decimal, live=False)

    def _find_decimal_mark(self, samples: list[list[str]]) -> str:
        """By the values, or where they leave it open, by the table's other columns."""
        cells = list(itertools.chain(*samples))
        if mark := decimal_mark(cells, self.table.separator):
            return mark
        width = min(len(self.table.kinds), _PROBED_COLUMNS)
        others = [self.table.sample(at) for at in range(width) if at not in self._keys]
        if mark := decimal_mark(itertools.chain(*others), self.table.separator):
            return mark
        example = next(cell for cell in cells if "," in cell or "." in cell)
        raise self.table.error(
            f"{example!r} may have decimals or thousands. Give decimal=MARK, a comma or a point."
        )

    def _study_first_block(self) -> None:
        """Tell daily bars from intraday ones, and refuse a layout that the first rows belie."""
        chunk = next(filter(None, self._chunks(live=False)), None)
        block = None if chunk is None else next(self._convert(chunk, 0, Report()), None)
        if block is None:
            return
        if self.time_parser:
            self.rate = sampling_rate(block.times)
            if isinstance(block.times, pd.DatetimeIndex):
                self.daily = not self._is_one_instant(block) and days.are_daily(block)
                self.time_parser.local = self.daily
        if self.layout.wide and self._wanted is None:
            checks.refuse_bars(self.table, block)

    def _is_one_instant(self, block: Block) -> bool:
        """Whether all rows so far share one time of day. Midnight says nothing then."""
        if block.times[0] != block.times[-1]:
            return False
        first_cell = self.table.sample(self.layout.time[0])[0]
        return ":" in first_cell

    def _convert(self, chunk: Chunk, rows_read: int, report: Report) -> Iterator[Block]:
        values, unreadable = self._numbers(chunk)
        if self.time_parser:
            times = self.time_parser.read(chunk)
            kept = self._rows_with_time(chunk, times, values, report)
        else:
            kept = self._rows_with_content(values, unreadable)
        if unreadable is not None and unreadable[kept].any():
            row, column = np.argwhere(unreadable & kept[:, None])[0]
            raise checks.not_a_number(self.table, chunk, row, list(self.layout.values)[column])
        if not kept.any():
            return

        rows = slice(None) if kept.all() else kept  # a slice makes no copy
        if self.time_parser:
            index = _as_index(times[rows], self.time_parser.zone)
        else:
            index = pd.RangeIndex(rows_read, rows_read + int(kept.sum()))
        if self.layout.ticker is None:
            yield Block(index, tuple(self.layout.values.values()), values[rows])
            return

        tickers = chunk.cells[self.layout.ticker]
        if not kept.all():
            tickers = tickers.filter(kept)
        long_rows = LongRows(index, tickers, values[rows, 0], report)
        if (row := long_rows.first_without_ticker()) is not None:
            raise self.table.error("a value has no ticker. Fill it in.", chunk.lines[kept][row])
        yield from long_rows.blocks(self._wanted)

    def _numbers(self, chunk: Chunk) -> tuple[Array, Array | None]:
        """The values, and a mask of the cells that are not numbers, if there can be any."""
        if chunk.numbers is not None:
            return chunk.numbers, None
        if not self.layout.values:
            return np.empty((len(chunk.lines), 0)), None
        columns = [read_numbers(chunk.cells[at], self._decimal) for at in self.layout.values]
        values, unreadable = zip(*columns, strict=True)
        return np.array(values).T, np.array(unreadable).T

    def _rows_with_content(self, values: Array, unreadable: Array | None) -> Array:
        """A mask without the rows that are spacing. A single column has none, but gaps."""
        if not self.table.skips_empty_rows or values.shape[1] == 1:
            return np.ones(len(values), bool)
        filled = ~np.isnan(values)
        if unreadable is not None:
            filled |= unreadable
        return np.asarray(filled.any(axis=1))

    def _rows_with_time(self, chunk: Chunk, times: Array, values: Array, report: Report) -> Array:
        """A mask without blank rows, notes, totals and headers. Stray values are refused."""
        kept = ~pd.isna(times)
        if kept.all():
            return kept
        rows = np.flatnonzero(~kept)
        cells = chunk.cells[self.layout.time[0]].take(rows).cast(pa.string()).fill_null("")
        is_summary = to_numpy(pc.match_substring_regex(cells, _SUMMARY))
        has_values = np.isfinite(values[rows]).any(axis=1)
        stray = rows[has_values & ~is_summary]
        if len(stray):
            raise checks.not_a_time(self.table, chunk, stray[0], self.layout.time)
        has_text = to_numpy(pc.not_equal(cells, ""))
        lines = chunk.lines[rows[has_text]]
        if len(lines):
            cases = (f"{self.table.unit} {line}" for line in lines[: Report.EXAMPLES])
            report.add("Notes, totals and repeated headers were skipped", len(lines), cases)
        return kept


def _are_amounts_of_money(samples: list[list[str]]) -> bool:
    """Whether each column has a currency, and no negative amount, as profits would."""
    heads = ("".join(sample[:_PROBED_FOR_CURRENCY]) for sample in samples)
    if not (samples and all(re.search(CURRENCY, head) for head in heads)):
        return False
    return not any("-" in cell for cell in itertools.chain(*samples))


def _as_index(times: Array, zone: str | None) -> pd.Index:
    """Times as an index, of integers where they are whole numbers."""
    whole = times.dtype.kind == "f" and (times == np.round(times)).all()
    if whole and np.abs(times).max() < _LARGEST_WHOLE:
        times = times.astype(np.int64)
    index = pd.Index(times)
    return index.tz_localize(zone) if zone else index
