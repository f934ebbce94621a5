"""The rows of all the tables of a source, as one stream in time order."""

import math
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report
from graphstream.errors import listing
from graphstream_plugins.cleanup import format_time
from graphstream_plugins.sources.files.reading import repeats
from graphstream_plugins.sources.files.reading.reader import Reader, open_reader
from graphstream_plugins.sources.files.rows import align
from graphstream_plugins.sources.files.rows.calendars import Calendar, find_calendar
from graphstream_plugins.sources.files.rows.final import FinalRows
from graphstream_plugins.sources.files.rows.follow import FollowedFiles
from graphstream_plugins.sources.files.rows.future import without_mistyped
from graphstream_plugins.sources.files.rows.join import join
from graphstream_plugins.sources.files.rows.period import Period
from graphstream_plugins.sources.files.rows.stragglers import Stragglers
from graphstream_plugins.sources.files.times.days import eastern_series
from graphstream_plugins.sources.files.times.spacing import all_times, as_numbers
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.frames import FRAME_NAME
from graphstream_plugins.tables.inputs import find_inputs
from graphstream_plugins.tables.options import Options
from graphstream_plugins.tables.pipe import Pipe
from graphstream_plugins.tables.table import BAD_CELLS, BAD_LINES

_AT_HAND = 1 << 21  # cells held, before a table's times are read ahead to see if it can stream


class RowStream:
    """Final rows before their clean-up, with a None for each quiet second of a live table.

    Attributes
    ----------
    holds, daily
        What the labels say of the values, and whether the rows are daily bars.
    adjusted
        The nodes so far whose prices are labelled as adjusted.
    awaited
        What a live table is waiting for, in a few words.
    rate
        Rows a second, if a single table is a signal that is sampled evenly and fast.
    length
        The number of distinct times, known once a pass has begun.
    unfinished
        The last row of the latest pass, if it is a daily bar of today.
    held_whole
        Set by a caller who will hold every row anyway, so that streaming would save nothing.
    """

    def __init__(self, spec: Any, options: Options):
        self.spec = spec
        self._options = options
        self._period = Period(options.start, options.end)
        self._inputs = find_inputs(spec, options)
        first = self._inputs[0]
        self.paths = [item for item in self._inputs if isinstance(item, Path)]
        self.piped = isinstance(first, Pipe)
        self.name = str(self.paths[0]) if self.paths else getattr(first, "name", None) or FRAME_NAME
        self.holds: str | None = None
        self.daily = False
        self.adjusted: set[Hashable] = set()
        self.awaited = "rows"
        self.rate: float | None = None
        self.length: int | None = None
        self.unfinished: list[Block] = []
        self.held_whole = False

        self._followed = FollowedFiles(spec, options) if options.follow and self.paths else None
        self._opened: Reader | None = None
        self._earlier: dict[Path, Reader] = {}  # the last reader of each followed file
        self._calendar: Calendar | None = None
        # A single table is opened now, so that its faults and its rate are known before a run.
        single = len(self._inputs) == 1 and not self.piped
        if single and (self._followed is None or self._followed.are_ready()):
            self._opened = open_reader(first, options)
            self.daily = self._opened.daily
            self.rate = self._opened.rate

    def restriction(self) -> str:
        """The options that leave rows out, for a message."""
        options = ("start", "end", "columns")
        given = [name for name in options if getattr(self._options, name) is not None]
        if not given:
            return ""
        text = f" within {' and '.join(given)}"
        if self._period.seen:
            first, last = map(format_time, self._period.seen)
            text += f". Its times run from {first} to {last}"
        return text

    def read(self, report: Report) -> Iterator[Block | None]:
        """One pass. Followed files that are written anew are read again, for their new rows."""
        self.unfinished = []
        self._earlier = {}
        self._calendar = None
        final = FinalRows(report)
        while self.piped and not self._inputs[0].ready():
            yield None
        if self._followed:
            yield from self._followed.wait_until_ready()
            yield from self._follow(self._followed, final, report)
        else:
            yield from final.feed(self._selected(report))

        for row in final.flush():
            if self._is_unfinished(row):
                self.unfinished = [row]
            else:
                yield row
        if final.held is not None:
            report.add("Blank rows at the end were left out", len(final.held))

    def _follow(
        self, files: FollowedFiles, final: FinalRows, report: Report
    ) -> Iterator[Block | None]:
        """Read the files, and again whenever they are written anew. It never ends."""
        stragglers = Stragglers(report)
        yield from final.feed(self._admitted(self._selected(report), stragglers, report))
        final.rereading = True
        while True:
            yield from final.feed(self._admitted(files.wait_for_change(), stragglers, report))
            try:
                self._inputs = find_inputs(self.spec, self._options)
                blocks = self._selected(_News(report))
                yield from final.feed(self._admitted(blocks, stragglers, report))
            except GraphstreamError as error:  # a file may be half written, or mended later
                self.awaited = "a file to be mended"
                report.add(f"Waiting for the next change, after a fault: {error}".rstrip("."))

    def _admitted(
        self, blocks: Iterable[Block | None], stragglers: Stragglers, report: Report
    ) -> Iterator[Block | None]:
        """The rows of followed files, as far as all of them have come."""
        for block in blocks:
            if block is None:
                if overdue := stragglers.wait_a_second():
                    self.awaited = "rows"
                    yield overdue
            elif len(self._inputs) > 1:
                block = stragglers.admit(without_mistyped(block, None, report))
                self.awaited = listing(stragglers.awaited) or "rows"
            else:
                self.awaited = "rows"
            yield block

    def _open(self, item: Any) -> Reader:
        if not self._followed:
            return open_reader(item, self._options)
        self._earlier[item] = open_reader(item, self._options, self._earlier.get(item))
        return self._earlier[item]

    def _is_unfinished(self, row: Block) -> bool:
        today = pd.Timestamp.now().normalize()
        return self.daily and self._options.unfinished == "drop" and row.times[0] == today

    def _selected(self, report: Report) -> Iterator[Block | None]:
        """The rows within the period, in time order."""
        blocks = self._read_several(report) if len(self._inputs) > 1 else self._read_one(report)
        return map(self._period.select, blocks)

    def _read_several(self, report: Report) -> Iterator[Block | None]:
        def readers() -> Iterator[Reader]:
            for reader in map(self._open, self._inputs):
                yield reader
                self.adjusted |= reader.adjusted

        joined = join(readers(), report)
        self.holds = joined.holds
        self.daily = joined.daily
        self._check_wanted(joined.block.nodes)
        blocks = self._on_calendar([joined.block], report)
        self.length = self._count_times(blocks)
        yield from blocks

    def _read_one(self, report: Report) -> Iterator[Block | None]:
        reader = self._opened or self._open(self._inputs[0])
        self._opened = None  # a later pass looks at the table afresh
        if self._followed:
            self._earlier[self._inputs[0]] = reader
        self.holds = reader.layout.holds
        self.daily = reader.daily
        if not reader.layout.ticker:
            self._check_wanted(reader.layout.values.values())

        blocks = reader.blocks(report, live=self._options.follow or self.piped)
        at_hand, streams = self._gather(reader, blocks)
        at_hand = reader.on_trading_dates(at_hand, report)
        reader.check_repeats(at_hand)
        if not align.are_in_order(at_hand):
            at_hand = [self._sort(reader, at_hand, report)]
        at_hand = self._on_calendar(at_hand, report)
        self.adjusted |= reader.adjusted
        if streams:
            self.length = None if self._period.is_bounded else reader.length
        else:
            self.length = self._count_times(at_hand)
        yield from at_hand

        for block in blocks:
            if not block:
                yield None
                continue
            if not reader.table.growing:  # a live table's later rows are corrections
                reader.check_repeats([block])
            self.adjusted |= reader.adjusted
            dated = reader.on_trading_dates([block], report)
            yield from [self._calendar.align(dated, report)] if self._calendar else dated

    def _on_calendar(self, blocks: list[Block], report: Report) -> list[Block]:
        if self.daily:
            self._calendar = self._calendar or find_calendar(blocks)
        return [self._calendar.align(blocks, report)] if self._calendar and blocks else blocks

    def _sort(self, reader: Reader, blocks: list[Block], report: Report) -> Block:
        clock_only = reader.time_parser and reader.time_parser.kind is Kind.CLOCK
        if clock_only and not align.run_newest_first(blocks):  # sorting would shuffle several days
            raise reader.table.error(
                "its times of day go back, and have no date. Add one, or give time=none."
            )
        report.add("The rows were put in time order")
        is_checked = reader.layout.ticker and self._options.repeats != "last"
        refusal = repeats.many_in_long(reader.table) if is_checked else None
        return align.merge(align.newest_last(blocks), report, refusal)

    def _gather(self, reader: Reader, blocks: Iterator[Block | None]) -> tuple[list[Block], bool]:
        """The rows that are there now, or just the first of a large table that can stream.

        The second result says whether it streams.
        """
        room: float = _AT_HAND
        if self.piped:
            room = 0
        elif self.held_whole:
            room = math.inf
        at_hand = []
        cells = 0
        for block in blocks:
            if block is None:
                break
            at_hand.append(block)
            cells += block.values.size
            align.check_size(cells)
            if cells > room:
                if _can_stream(reader, at_hand):
                    return at_hand, True
                room = math.inf
        return at_hand, False

    def _count_times(self, blocks: list[Block]) -> int:
        """The distinct times of ordered blocks, within the period."""
        blocks = list(filter(None, map(self._period.select, blocks)))
        if not blocks:
            return 0
        steps = np.diff(as_numbers(all_times(blocks)))
        return 1 + int(np.count_nonzero(steps))

    def _check_wanted(self, nodes: Iterable[Hashable]) -> None:
        names = set(map(str, nodes))
        for name in self._options.columns or ():
            if name not in names:
                raise GraphstreamError(
                    f"{self.name}: there is no series {name!r}. Check the names in columns."
                )


def _can_stream(reader: Reader, first_blocks: list[Block]) -> bool:
    if not align.are_in_order(first_blocks):
        return False
    if reader.daily and eastern_series(first_blocks):  # their dates move past those of others
        return False
    return reader.is_in_order()


class _News(Report):
    """Of a file that is read again, passes on only the faults. The user has heard of its steps."""

    def __init__(self, report: Report):
        super().__init__()
        self._report = report

    def add(self, step: str, count: int = 0, examples: Iterable[str] = ()) -> None:
        if step in (BAD_CELLS, BAD_LINES):
            self._report.add(step, examples=examples)  # uncounted, since each may be met again
