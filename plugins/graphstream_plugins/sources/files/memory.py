"""Carries a table's latest rows from one run of a store to the next."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, Report, Source
from graphstream.typing import Array
from graphstream_plugins.cleanup.calendars import LONGEST_CLOSURE
from graphstream_plugins.sources.files.rows.align import merge
from graphstream_plugins.sources.files.rows.future import without_mistyped

_WARM_UP_ROWS = 64  # the clean-up looks back 60 rows, so it may judge the first ones otherwise
_MEMORY_ROWS = 2 * _WARM_UP_ROWS
_TELLING_ROWS = 20  # a table this long that lacks a series has dropped it
_CLOSURE = pd.Timedelta(seconds=LONGEST_CLOSURE)
_LAST_TRADES = 2  # rows of a closed market, which show the clean-up that its series are regular
_LEAP = 3  # times the longest other step: a row so far ahead has a mistyped date


class Memory:
    """Puts the remembered rows around a short table, and keeps `source.memory` up to date.

    A table of one price then has a return, and its clean-up is that of the whole history. The rows
    are the latest ones, and before those the last trades of any market that has closed since.

    Attributes
    ----------
    values
        What the rows hold, once it is decided or recalled.
    """

    def __init__(self, source: Source):
        self.values: str | None = None
        self._source = source
        self._stored = source.memory or {}
        self._latest: Block | None = None
        self._recalled: Block | None = None
        self._warm_until: Any = None
        self._start: Any = self._stored.get("start")  # of the earliest table

    def around(self, rows: Iterable[Block | None], held: Any) -> Iterator[Block | None]:
        """The rows of a pass, with the remembered ones. `held.unfinished` has any that it left."""
        if self._source.memory is None:
            yield from rows
            return
        for block in rows:
            if block:
                yield from self._before(block)
                if self._recalled is not None and self._latest is not None:
                    # A table of one row cannot show by itself that its date has leapt.
                    block = without_mistyped(block, self._latest.times[-2:], self._source.report)
                    if not block:
                        continue
                self._remember(block)
            yield block
        for block in held.unfinished:  # tomorrow's table may not have it again
            yield from self._before(block)
            self._remember(block)
        yield from self._after()

    def decided(self, values: str) -> None:
        """Note what the rows hold, which a short table could not show."""
        self.values = values
        self._publish()

    def warmed_up(self, cleaned: Block) -> Block:
        """Cleaned rows, without the remembered ones that only prepared the clean-up."""
        if self._warm_until is None or not len(cleaned):
            return cleaned
        return cleaned[np.asarray(cleaned.times > self._warm_until)]

    def _before(self, first: Block) -> Iterator[Block]:
        if self._latest is not None:
            return
        if not self._stored:
            self._start = first.times[0]
            return
        recalled = Block(*self._stored["rows"])
        try:
            before = recalled[np.asarray(recalled.times < first.times[0])]
        except TypeError:  # another kind of time, which the store will refuse
            return
        if set(recalled.nodes).isdisjoint(first.nodes):
            return
        before = _columns(before, ~_are_dropped(recalled, first))
        if self._start is None or first.times[0] < self._start:
            self._start = first.times[0]
        self._warm_until = _end_of_warm_up(recalled, before, first, self._start)
        if len(before):
            self._recalled = recalled
            self.values = self._stored["values"]
            self._remember(before)
            yield before

    def _after(self) -> Iterator[Block]:
        """The remembered rows that are later than the table, as when an old file is run again."""
        if self._recalled is None or self._latest is None:
            return
        times = self._recalled.times
        n_earlier = int(np.sum(times <= self._latest.times[-1]))
        steps = np.diff(getattr(times, "asi8", times))
        ends_before_the_latest_rows = len(times) - n_earlier >= _MEMORY_ROWS
        if n_earlier == len(times) or ends_before_the_latest_rows:
            return
        if n_earlier > 1 and steps[n_earlier - 1] > _LEAP * steps[: n_earlier - 1].max():
            return
        after = self._recalled[n_earlier:]
        self._remember(after)
        yield after

    def _remember(self, block: Block) -> None:
        parts = [_worth_keeping(block)]
        if self._latest is not None:
            parts.insert(0, self._latest)
        latest = _worth_keeping(merge(parts, Report()))
        self._latest = _columns(latest, ~np.isnan(latest.values).all(axis=0))
        self._publish()

    def _publish(self) -> None:
        if (latest := self._latest) is not None and self.values:
            rows = [latest.times, latest.nodes, latest.values, latest.gaps]
            self._source.memory = {"rows": rows, "values": self.values, "start": self._start}


def _worth_keeping(block: Block) -> Block:
    """The latest rows, after the last trades of each series that may only be closed."""
    if len(block) <= _MEMORY_ROWS or not isinstance(block.times, pd.DatetimeIndex):
        return block[-_MEMORY_ROWS:]
    kept = np.arange(len(block)) >= len(block) - _MEMORY_ROWS
    recent = block.times.searchsorted(block.times[-1] - _CLOSURE)
    for column in np.flatnonzero(np.isnan(block.values[-_LAST_TRADES:]).any(axis=0)):
        trades = np.flatnonzero(~np.isnan(block.values[recent:, column]))
        kept[recent + trades[-_LAST_TRADES:]] = True
    return block[kept]


def _are_dropped(recalled: Block, table: Block) -> Array:
    """Which remembered series a table lacks, though their market was open during its rows."""
    nodes = set(table.nodes)
    lacking = np.array([node not in nodes for node in recalled.nodes])
    if len(table) < _TELLING_ROWS:
        return np.zeros_like(lacking)
    times = table.times
    if isinstance(times, pd.DatetimeIndex) and times[-1] - times[0] < _CLOSURE:
        shared = recalled.values[recalled.times.isin(times)]
        return lacking & ~np.isnan(shared).all(axis=0)
    return lacking


def _end_of_warm_up(recalled: Block, before: Block, table: Block, start: Any) -> Any:
    """The last time at which the clean-up may differ from the whole history's, or None.

    It is never past the remembered rows, so the store has its own rows up to there.
    """
    head = merge([before, table], Report()) if len(before) else table
    n_last_trades = len(recalled) - _MEMORY_ROWS
    has_hole = n_last_trades > 0 and len(before) > 0
    if head.times[0] <= start and not has_hole:
        return None
    ends = []
    if 0 < len(before) <= n_last_trades:  # rows are lacking between those and the table
        ends.append(table.times[0])
    elif len(before) and n_last_trades >= 0:
        ends.append(before.times[: n_last_trades + _WARM_UP_ROWS][-1])
    if isinstance(head.times, pd.DatetimeIndex):
        # Until a market opens, nothing shows that the rows of a coin's night are thin.
        latest = min(head.times[0] + _CLOSURE, recalled.times[-1])
        traded = ~np.isnan(head.values[: head.times.searchsorted(latest, side="right")])
        if len(traded) and (opening := traded.argmax(axis=0).max()):
            ends.append(head.times[opening])
    return max(ends, default=None)


def _columns(block: Block, chosen: Any) -> Block:
    nodes = tuple(node for node, is_chosen in zip(block.nodes, chosen, strict=True) if is_chosen)
    return Block(block.times, nodes, block.values[:, chosen], block.gaps)
