"""The rows of all the tables of a source, as one stream in time order."""

import itertools
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report
from graphstream.errors import check_date
from graphstream_plugins.cleanup import format_time
from graphstream_plugins.sources.files.options import Options
from graphstream_plugins.sources.files.rows import checks
from graphstream_plugins.sources.files.rows.align import all_times, check_size, merge, ticks
from graphstream_plugins.sources.files.rows.final import Gate
from graphstream_plugins.sources.files.rows.join import join, newest_last
from graphstream_plugins.sources.files.rows.reader import Reader
from graphstream_plugins.sources.files.tables import text
from graphstream_plugins.sources.files.tables.cells import Kind
from graphstream_plugins.sources.files.tables.inputs import find_inputs
from graphstream_plugins.sources.files.tables.text import Pipe
from graphstream_plugins.sources.files.times import days

_AT_HAND = (
    1 << 21
)  # cells that are held, before a table's times are read ahead to see if it can stream


class Rows:
    """Final rows before their clean-up, with a None for each quiet second of a live table."""

    def __init__(self, spec: Any, options: Options):
        self.spec, self.options = spec, options
        self._inputs = find_inputs(spec, options)
        self.paths = [item for item in self._inputs if isinstance(item, Path)]
        self.piped = isinstance(self._inputs[0], Pipe)
        self.name = (
            str(self.paths[0])
            if self.paths
            else getattr(self._inputs[0], "name", None) or "The DataFrame"
        )
        self.holds: str | None = None
        self.whole = False  # whether the caller will hold every row anyway
        self.length: int | None = None  # the distinct times, known once a pass has begun
        self._unfinished: list[Block] = []
        self._span: tuple[Any, ...] = ()  # the first and last time met, where start or end is given
        early = (
            len(self._inputs) == 1 and not self.piped and not (options.follow and self._is_bare())
        )
        self._opened = [Reader(self._inputs[0], options)] if early else []
        self.daily = early and self._opened[0].daily

    def rate(self) -> float | None:
        """Rows a second, if the first table is a signal that is sampled evenly and fast."""
        return self._opened[0].rate if self._opened else None

    def unfinished(self) -> list[Block]:
        """The last row of the latest pass, if it is a daily bar of today."""
        return self._unfinished

    def restriction(self) -> str:
        """The options that leave rows out, for a message."""
        given = [
            name for name in ("start", "end", "columns") if getattr(self.options, name) is not None
        ]
        span = f". Its times run from {' to '.join(map(format_time, self._span))}" if self._span else ""
        return f" within {' and '.join(given)}{span}" if given else ""

    def read(self, report: Report) -> Iterator[Block | None]:
        """One pass. With `follow`, tables that are written anew are read again, and their new rows passed on."""
        gate, self._unfinished = Gate(report), []
        while (self.piped and not self._inputs[0].ready()) or (
            self.options.follow and self._is_bare()
        ):
            time.sleep(0 if self.piped else 10 * text.POLL)
            yield None
        stamp = self._stamp()
        yield from gate.feed(map(self._within, self._ordered(report)))
        while self.options.follow and self.paths:
            gate.rereading, seen = True, stamp
            while (now := self._stamp()) == stamp or now != seen or self._is_bare():
                seen = now
                yield from gate.feed([None])
                time.sleep(10 * text.POLL)
            stamp, self._inputs = now, find_inputs(self.spec, self.options)
            yield from gate.feed(map(self._within, self._ordered(Report())))
        for row in gate.flush():
            if (
                self.daily
                and self.options.unfinished == "drop"
                and row.times[0] == pd.Timestamp.now().normalize()
            ):
                self._unfinished = [row]
            else:
                yield row
        if gate.held is not None:
            report.add("Blank rows at the end were left out", len(gate.held))

    def _stamp(self) -> list[Any]:
        """What changes when a followed file does."""
        try:
            paths = (
                find_inputs(self.spec, self.options) if self.options.follow and self.paths else []
            )
            return [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
        except (OSError, GraphstreamError):
            return []

    def _is_bare(self) -> bool:
        """Whether a followed file is gone for the moment, or has too few lines yet to show a layout."""
        stamp = self._stamp()
        few = (
            size < 4096
            and path.read_bytes().count(b"\n") < 3
            and path.suffix in (".csv", ".tsv", ".txt")
            for path, size, _ in stamp
        )
        return bool(self.paths) and (not stamp or all(few))

    def _ordered(self, report: Report) -> Iterator[Block | None]:
        if len(self._inputs) > 1:
            whole, self.holds, self.daily = join(self._inputs, self.options, report)
            self._check_columns(whole.nodes)
            self.length = self._count([whole])
            yield whole
            return
        reader = self._opened.pop() if self._opened else Reader(self._inputs[0], self.options)
        self.holds, self.daily = reader.layout.holds, reader.daily
        if reader.layout.ticker is None:
            self._check_columns(tuple(reader.layout.values.values()))
        blocks = reader.blocks(report, live=self.options.follow or self.piped)
        gathered, streams = self._gather(reader, blocks)
        at_hand = reader.dated(gathered, report)
        checks.refuse_hidden_tickers(reader.table, reader.layout, at_hand)
        if not _is_ordered(at_hand):
            if reader.clock and reader.clock.kind is Kind.CLOCK and newest_last(at_hand) is at_hand:
                raise reader.table.error(
                    "its times of day go back, and have no date. Add one, or give time=none."
                )
            report.add("The rows were put in time order")
            at_hand = [merge(newest_last(at_hand), report)]
        unbounded = self.options.start is None and self.options.end is None
        self.length = self._count(at_hand) if not streams else reader.length if unbounded else None
        yield from at_hand
        for block in blocks:
            checks.refuse_hidden_tickers(reader.table, reader.layout, [block] if block else [])
            yield from reader.dated([block], report) if block else [None]

    def _gather(self, reader: Reader, blocks: Iterator[Block | None]) -> tuple[list[Block], bool]:
        """The rows that are there now; or, with True, just the first of a long table that proves to be in order."""
        at_hand, cells, room = [], 0, 0 if self.piped else math.inf if self.whole else _AT_HAND
        for block in blocks:
            if block is None:
                break
            at_hand.append(block)
            check_size(cells := cells + block.values.size)
            if cells > room:
                if (
                    _is_ordered(at_hand)
                    and not (reader.daily and days.eastern(at_hand))
                    and reader.in_order()
                ):
                    return at_hand, True
                room = math.inf
        return at_hand, False

    def _count(self, blocks: list[Block]) -> int:
        """The distinct times of ordered blocks, between the start and the end."""
        blocks = [block for block in map(self._within, blocks) if block]
        return 1 + int(np.count_nonzero(np.diff(ticks(all_times(blocks))))) if blocks else 0

    def _check_columns(self, nodes: tuple[Any, ...]) -> None:
        for name in self.options.columns or ():
            if name not in map(str, nodes):
                raise GraphstreamError(
                    f"{self.name}: there is no series {name!r}. Check the names in columns."
                )

    def _within(self, block: Block | None) -> Block | None:
        start, end = self.options.start, self.options.end
        if not block or (start is None and end is None):
            return block
        if isinstance(block.times, pd.DatetimeIndex):
            check_date("start", start)
            check_date("end", end)
        self._span = (self._span or (block.times[0],))[0], block.times[-1]
        kept = np.ones(len(block), bool)
        try:
            if start is not None:
                kept &= block.times >= _bound(start, block.times, last=False)
            if end is not None:
                kept &= block.times <= _bound(end, block.times, last=True)
        except (ValueError, TypeError):
            example = "2024-01-31" if isinstance(block.times, pd.DatetimeIndex) else "100"
            raise GraphstreamError(
                f"start and end must be times like those of the table, such as {example}."
            ) from None
        return block[kept]


def _is_ordered(blocks: list[Block]) -> bool:
    joints = all(a.times[-1] <= b.times[0] for a, b in itertools.pairwise(blocks))
    return joints and all(block.times.is_monotonic_increasing for block in blocks)


def _bound(given: Any, times: pd.Index, last: bool) -> Any:
    """A limit on the times. As an end, a day or a month includes the whole of it."""
    if not isinstance(times, pd.DatetimeIndex):
        return float(given)
    stamp = pd.Timestamp(str(given))
    if last and stamp.tz is None and ":" not in str(given):
        stamp = pd.Period(str(given)).end_time
    return stamp.tz_localize(times.tz) if stamp.tz is None or times.tz is None else stamp
