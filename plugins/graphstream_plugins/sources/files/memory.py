"""Carries a table's latest rows from one run of a store to the next."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from graphstream import Block, Report, Source
from graphstream_plugins.sources.files.rows.align import merge
from graphstream_plugins.sources.files.rows.future import without_mistyped

_WARM_UP_ROWS = 64  # the clean-up looks back 60 rows, so it may judge the first ones otherwise
_MEMORY_ROWS = 2 * _WARM_UP_ROWS
_TELLING_ROWS = 20  # a table this long that lacks a series has dropped it
_LEAP = 3  # times the longest other step: a row so far ahead has a mistyped date


class Memory:
    """Puts the remembered rows around a short table, and keeps `source.memory` up to date.

    A table of one price then has a return, and its clean-up is that of the whole history.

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
        if self._latest is not None or not self._stored:
            return
        recalled = Block(*self._stored["rows"])
        try:
            before = recalled[np.asarray(recalled.times < first.times[0])]
        except TypeError:  # another kind of time, which the store will refuse
            return
        if not len(before) or set(recalled.nodes).isdisjoint(first.nodes):
            return
        if len(first) >= _TELLING_ROWS:
            before = _columns(before, np.array([node in first.nodes for node in before.nodes]))
        if len(recalled) == _MEMORY_ROWS:
            self._warm_until = before.times[:_WARM_UP_ROWS][-1]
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
        if n_earlier == len(times):
            return
        if n_earlier > 1 and steps[n_earlier - 1] > _LEAP * steps[: n_earlier - 1].max():
            return
        after = self._recalled[n_earlier:]
        self._remember(after)
        yield after

    def _remember(self, block: Block) -> None:
        parts = [block[-_MEMORY_ROWS:]]
        if self._latest is not None:
            parts.insert(0, self._latest)
        latest = merge(parts, Report())[-_MEMORY_ROWS:]
        self._latest = _columns(latest, ~np.isnan(latest.values).all(axis=0))
        self._publish()

    def _publish(self) -> None:
        if (latest := self._latest) is not None and self.values:
            rows = [latest.times, latest.nodes, latest.values, latest.gaps]
            self._source.memory = {"rows": rows, "values": self.values}


def _columns(block: Block, chosen: Any) -> Block:
    nodes = tuple(node for node, is_chosen in zip(block.nodes, chosen, strict=True) if is_chosen)
    return Block(block.times, nodes, block.values[:, chosen], block.gaps)
