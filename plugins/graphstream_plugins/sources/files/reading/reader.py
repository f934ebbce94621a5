"""Reads one table into blocks, by its layout."""

import copy
import itertools
import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup import log_range_variance
from graphstream_plugins.sources.files.layout.roles import find_layout
from graphstream_plugins.sources.files.layout.side_by_side import stacked
from graphstream_plugins.sources.files.reading import checks, numbering, repeats
from graphstream_plugins.sources.files.reading.data_rows import DataRows
from graphstream_plugins.sources.files.reading.long import LongRows
from graphstream_plugins.sources.files.reading.values import ValueReader
from graphstream_plugins.sources.files.times import days
from graphstream_plugins.sources.files.times.parser import TimeParser
from graphstream_plugins.sources.files.times.spacing import all_times, sampling_rate
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.inputs import open_table, refusing_unreadable, stem
from graphstream_plugins.tables.options import Options
from graphstream_plugins.tables.table import BAD_LINES, Chunk, Note, Table, quoted

_LARGEST_WHOLE = 1e15  # a float holds every whole number below it
_STUDIED_ROWS = 12  # at the least, for the pace of the clock
_FEWEST_ROWS = 8  # that show whether a table's parts are mixed


def open_reader(item: Any, options: Options, earlier: "Reader | None" = None) -> "Reader":
    """A reader of one table.

    `earlier` read a followed file before it was written anew. Its decisions stand while the labels
    do, since the new version may hold a single row.
    """
    with refusing_unreadable(item):
        table = stacked(open_table(item, options, earlier.table if earlier else None))
        if earlier and earlier.table.labels == table.labels:
            return earlier.continued_in(table)
        return Reader(table, options, stem(item))


class Reader:
    """One table, with all that its first rows decide.

    Attributes
    ----------
    time_parser
        None where the table has no time.
    is_numbered
        Whether rows go by their number: there is no time, or it does not tell them apart.
    adjusted
        The nodes so far whose prices are labelled as adjusted.
    daily
        Whether the rows are daily bars, or slower ones.
    rate
        Rows a second, for a signal that is sampled evenly and fast.
    length
        The number of distinct times, once `is_in_order` has read them all.
    """

    def __init__(self, table: Table, options: Options, stem: str | None):
        self.table = table
        self.layout = find_layout(table, options, stem)
        self.time_parser: TimeParser | None = None
        self.is_numbered = not self.layout.time
        self.daily = False
        self.rate: float | None = None
        self.length: int | None = None
        self.adjusted: set[Hashable] = set()
        self._options = options
        self._eastern: set[Hashable] | None = None
        self._first_number = 0
        self._steps = (0.0, math.inf)
        self._numbering = numbering.Numbering()
        if not (self.layout.keys or self.layout.values):
            raise table.error("it has none of the series wanted. Check the names in columns.")

        self._values = ValueReader(table, self.layout, options)
        self._data_rows = DataRows(table, self.layout, self._values.columns)
        if self.layout.holds is None and self._values.are_money:
            self.layout.holds = "prices"
        if self.layout.time:
            self.time_parser = TimeParser(table, self.layout.time, options, self._values.decimal)
            self.time_parser.settle_order(self._time_chunks())
        self._study_first_block()

    def continued_in(self, table: Table) -> "Reader":
        """A reader of the next version of the table. Unless that starts alike, numbers run on."""
        reader = copy.copy(self)
        reader.table = table
        reader._data_rows = DataRows(table, self.layout, self._values.columns)
        firsts = ((table.sample(at)[0], self.table.sample(at)[0]) for at in self._values.columns)
        if self.is_numbered and any(now != before for now, before in firsts):
            reader._first_number = self._numbering.count
        return reader

    def blocks(self, report: Report, live: bool) -> Iterator[Block | None]:
        """The rows in the table's own order. If `live`, it waits for more."""
        for note in self.layout.notes:
            report.add(*note)
        self.table.notes.clear()  # those of the first rows, which are read again now
        self._numbering = numbering.Numbering(self._first_number, self._steps)
        with refusing_unreadable(self.table.name):
            for chunk in self._chunks(live):
                for note in self.table.notes:
                    report.add(*note)
                self.table.notes.clear()
                if chunk is None:
                    yield None
                else:
                    yield from self._convert(chunk, report)

    def check_repeats(self, blocks: list[Block]) -> None:
        """Refuse a wide table whose rows only look like repeats."""
        if self._options.repeats != "last":
            repeats.check_wide(self.table, self.layout, blocks)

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
        if self.is_numbered or self.time_parser is None:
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
        return self.table.chunks(self.layout.keys, self._values.columns, self._values.decimal, live)

    def _time_chunks(self) -> Iterator[Chunk | None]:
        return self.table.chunks(self.layout.time, [], self._values.decimal, live=False)

    def _study_first_block(self) -> None:
        """Study the clock, and refuse a layout that the first rows belie."""
        block = self._first_block()
        if block is None:
            return
        if self.time_parser:
            self.rate = sampling_rate(block.times)
            self._choose_numbering(block)
        if self.time_parser and not self.is_numbered and isinstance(block.times, pd.DatetimeIndex):
            self.daily = not self._is_one_instant(block) and days.are_daily(block)
            self.time_parser.local = self.daily
        if self.layout.wide and self._options.columns is None:
            checks.refuse_bars(self.table, block)

    def _first_block(self) -> Block | None:
        """The first rows. A very wide table has few in a chunk, so it may take several."""
        blocks: list[Block] = []
        for chunk in filter(None, self._chunks(live=False)):
            blocks += itertools.islice(self._convert(chunk, Report()), 1)
            if self.layout.ticker or sum(map(len, blocks)) >= _STUDIED_ROWS:
                break
        if len(blocks) <= 1:
            return next(iter(blocks), None)
        values = np.concatenate([block.values for block in blocks])
        return Block(all_times(blocks), blocks[0].nodes, values)

    def _choose_numbering(self, block: Block) -> None:
        """Number the rows of a recording in parts, or of one whose clock is coarse."""
        layout = self.layout
        is_coarse = self._may_be_samples(block) and numbering.has_coarse_clock(block)
        if not (is_coarse or layout.segments):
            return
        self.is_numbered = True
        self._steps = numbering.steps_within_part(block.times, is_coarse)
        if is_coarse or self.rate:
            layout.holds = layout.holds or "signal"  # which the numbers no longer show
        if is_coarse:
            step = "Samples share their time stamps, so all were kept, and are numbered from 0"
            layout.notes.append(Note(step))

    def _may_be_samples(self, block: Block) -> bool:
        """Whether rows of one time could be successive samples, and not tickers or corrections."""
        layout = self.layout
        if not layout.wide or layout.holds or self._options.repeats == "last":
            return False
        is_clock = self.table.kinds[layout.time[0]] is Kind.CLOCK
        counts_steps = block.times.dtype.kind == "i" and not is_clock
        if counts_steps or block.times.is_unique:
            return False
        codes = repeats.code_columns(block)
        texts = [at for at in layout.unused if self.table.kinds[at] is Kind.TEXT]
        may_be_long = len(block.nodes) - len(codes) <= 1 and bool(codes or texts)
        return not may_be_long

    def _is_one_instant(self, block: Block) -> bool:
        """Whether all rows so far share one time of day. Midnight says nothing then."""
        if block.times[0] != block.times[-1]:
            return False
        first_cell = self.table.sample(self.layout.time[0])[0]
        return ":" in first_cell

    def _convert(self, chunk: Chunk, report: Report) -> Iterator[Block]:
        values, texts = self._values.parse(chunk)
        if self.time_parser:
            times = self.time_parser.read(chunk)
            kept = self._data_rows.with_time(chunk, times, values, texts, report)
        else:
            kept = self._data_rows.with_content(values, texts)
        if texts is not None and texts[kept].any():
            self._values.check_texts(self.table, chunk, texts & kept[:, None], report)
        if not kept.any():
            return
        values = self._values.interpret(self.table, chunk, values, report)

        rows = slice(None) if kept.all() else kept  # a slice makes no copy
        index = _as_index(times[rows], self.time_parser.zone) if self.time_parser else None
        if self.layout.ticker:
            yield from self._spread(chunk, kept, index, values[rows], report)
            return
        gaps = None
        if self.is_numbered:
            index, gaps = self._number(chunk, kept, index, report)
        nodes = tuple(self.layout.values.values())
        self.adjusted.update(self.layout.values.get(at) for at in self.layout.adjusted)
        block = Block(index, nodes, values[rows][:, : len(nodes)], gaps)
        if self.layout.lows:
            block = log_range_variance(block, values[rows][:, len(nodes) :], report)
        yield block

    def _number(
        self, chunk: Chunk, kept: Array, times: pd.Index | None, report: Report
    ) -> tuple[pd.Index, Array | None]:
        """Numbers for the rows, as seconds where the rate is known, and the gaps between them."""
        parts = [chunk.cells[at].filter(kept) for at in self.layout.segments]
        index, gaps = self._numbering.take(int(kept.sum()), times, parts)
        if parts:
            labels = [checks.label_of(self.table, at) for at in self.layout.segments]
            step = "Parts are learned one after another, with their rows counted on from 0"
            report.add(step, examples=labels)
            if gaps is not None and len(gaps) >= _FEWEST_ROWS and gaps.mean() > 0.5:
                raise self.table.error(
                    f"few rows follow on the one before. Sort them by {quoted(labels)}, "
                    "and then by time."
                )
        return index / self.rate if self.rate else index, gaps

    def _spread(
        self, chunk: Chunk, kept: Array, times: pd.Index, values: Array, report: Report
    ) -> Iterator[Block]:
        """The rows of a long table, with a column for each ticker."""
        tickers = [chunk.cells[at] for at in self.layout.ticker]
        if not kept.all():
            tickers = [part.filter(kept) for part in tickers]
        wanted = self._options.columns
        long_rows = LongRows(times, tickers, values[:, 0], report)
        if len(nameless := long_rows.without_ticker()):
            lines = chunk.lines[kept][nameless]
            if not self.table.growing:
                problem = "a value has no ticker. Fill it in, or name another with ticker=NAME."
                raise self.table.error(problem, lines[0])
            self._data_rows.report_lines(BAD_LINES, lines, report)

        blocks = long_rows.blocks(wanted)
        if self.layout.lows:
            lows = LongRows(times, tickers, values[:, 1], Report()).blocks(wanted)
            pairs = zip(blocks, lows, strict=True)
            blocks = (log_range_variance(high, low.values, report) for high, low in pairs)
        is_checked = self._options.repeats == "last"
        for block in blocks:
            if long_rows.has_repeats and not is_checked:
                rows = long_rows.to_frame(wanted)
                rows.index = np.flatnonzero(kept)[rows.index]
                repeats.check_long(self.table, self.layout, chunk, rows)
                is_checked = True
            if self.layout.adjusted:
                self.adjusted.update(block.nodes)
            yield block


def _as_index(times: Array, zone: str | None) -> pd.Index:
    """Times as an index, of integers where they are whole numbers."""
    whole = times.dtype.kind == "f" and (times == np.round(times)).all()
    if whole and np.abs(times).max() < _LARGEST_WHOLE:
        times = times.astype(np.int64)
    index = pd.Index(times)
    return index.tz_localize(zone) if zone else index
