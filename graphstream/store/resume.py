"""Finds what a source now says of a store's past.

There is one rule. For the times that the source covers, its rows replace the stored ones. Before
and after those times, the stored rows stand.
"""

import dataclasses
import logging
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError
from graphstream.store import database, rows
from graphstream.store.difference import FEW_ROWS, Difference, n_same
from graphstream.store.journal import Journal
from graphstream.times import format_time


@dataclass
class Past:
    """The rows that a store keeps, as they should be today.

    Attributes
    ----------
    rows
        They take the place of the kept rows.
    n_same
        How many of them, from the first on, are the stored ones to the last bit.
    is_same
        Whether all are, and none has gone.
    change
        The first change that is worth telling, in words. A re-adjustment's rounding is not.
    is_whole
        Whether the older rows start where the stream does, and so stand for all before the kept.
    ahead
        The first rows after the past.
    is_stale
        Whether the source ends before the past does.
    """

    rows: Block
    n_same: int
    is_same: bool = True
    change: str | None = None
    is_whole: bool = False
    ahead: Block | None = None
    is_stale: bool = False


class Comparison:
    """Reads a source up to the end of the journal's latest rows, and sets `older` rows aside."""

    def __init__(self, path: Path, source: Source, journal: Journal, older: rows.Spool):
        self._path = path
        self._source = source
        self._journal = journal
        self._marks = journal.marks
        self._stored = rows.compact(rows.join(journal.blocks(after=journal.marks["base"]["rows"])))
        self._is_joined = False  # whether the older rows start with the store's own
        self._older = older
        self._repeated: list[Block] = []
        self._columns: set[Hashable] = set()
        self._start: Any = None
        self._ahead: Block | None = None

    def read(self, blocks: Iterator[Block]) -> None:
        """Take the source's blocks as far as they concern the past."""
        times = self._stored.times
        # A learner that was trained before the store may know the source's earlier rows.
        not_before = self._marks["start"] if self._marks["origin"] else None
        reaches_the_last_few = False
        for block in blocks:
            if not len(block):
                if reaches_the_last_few and self._source.live:
                    return  # it has caught up, and the last stored rows may never come
                continue
            if not_before is not None:
                block = block[self._count(block.times, not_before, "left") :]
                if not len(block):
                    continue
            if self._start is None:
                self._start = block.times[0]
                block = self._join_earlier_rows(block)
            self._columns.update(block.nodes)
            first_repeated = self._count(block.times, times[0], "left")
            first_new = self._count(block.times, times[-1], "right")
            self._older.add(block[:first_repeated])
            if first_repeated < first_new:
                self._repeated.append(rows.compact(block[first_repeated:first_new]))
            if first_new < len(block):
                self._ahead = block[first_new:]
                return
            reaches_the_last_few = block.times[-1] >= times[-FEW_ROWS - 1 :][0]

    def past(self) -> Past:
        """The outcome. A source that is another one is refused."""
        stored = self._stored
        if self._start is None:
            return Past(stored, len(stored), is_stale=True)
        self._check_series()
        if self._start > stored.times[-1]:
            return Past(stored, len(stored), ahead=self._after_the_end())
        if not self._repeated:
            span = f"from {format_time(stored.times[0])} to {format_time(stored.times[-1])}"
            raise self._refusal(f"it has no row {span}")

        given = rows.join(self._repeated)
        first = self._count(stored.times, self._start, "left")
        stop = len(stored)
        if self._ahead is None:
            stop = self._count(stored.times, given.times[-1], "right")
        covered = rows.compact(stored[first:stop])
        after = stored[stop:]
        is_stale = len(after) > 0 and not self._withdraws(after, given, covered)
        self._check_values(covered, given, is_stale)

        failed = [node for node in covered.nodes if self._has_failed(node, given)]
        given = _with_series(given, covered, failed)
        if len(covered) and given.times[0] == covered.times[0] and not self._older:
            # A source cannot know whether a gap came before its first row.
            given = _with_first_gap(given, rows.gaps_of(covered)[0])
        ahead = self._ahead
        if not is_stale and len(after):
            # What follows the last shared row is new, and earns its snapshots.
            shared = np.flatnonzero(given.times.isin(stored.times))
            n_old = shared[-1] + 1 if len(shared) else 0
            ahead = given[n_old:]
            given = given[:n_old]

        before = stored[:0] if self._starts_the_stream() else stored[:first]
        revised = rows.join([before, given, after if is_stale else after[:0]])
        revised = rows.compact(self._without_removed(revised, covered, failed))
        same = n_same(stored, revised)
        is_same = same == len(stored) == len(revised)
        change = None if is_same else Difference(stored, revised).first_change()
        is_whole = (self._starts_the_stream() or self._is_joined) and not failed
        return Past(revised, same, is_same, change, is_whole, ahead, is_stale)

    def _join_earlier_rows(self, first: Block) -> Block:
        """Put the store's own rows before those of a source that has moved on, but not far.

        The older rows are then a whole stream, whose checksum shows any revision. Gives the
        source's `first` block back, with the gap that the store knows to come before it.
        """
        has_older = self._count(first.times[:1], self._stored.times[0], "left")
        if not has_older or self._starts_the_stream():
            return first
        with database.translated(self._path):
            for block in self._journal.earlier_blocks():
                self._is_joined = True
                n_before = self._count(block.times, self._start, "left")
                self._older.add(block[:n_before])
                if n_before < len(block):
                    return _with_first_gap(first, rows.gaps_of(block)[n_before])
        return first

    def _count(self, times: pd.Index, time: Any, side: str) -> int:
        """How many of the times come before this one, or with "right" up to it."""
        try:
            return int(np.sum(times < time if side == "left" else times <= time))
        except TypeError:
            raise self._refusal(f"its times are like {times[0]}, not like {time}") from None

    def _starts_the_stream(self) -> bool:
        """Whether the source has not moved on. A mistyped year may have put a row before it."""
        start = self._marks["start"]
        if start is None:
            return False
        return bool(self._start <= start or self._start == self._marks["first_start"])

    def _withdraws(self, after: Block, given: Block, covered: Block) -> bool:
        """Whether the stored rows after the source's last are wrong, and not just newer than it."""
        has_gone_another_way = given.times[-1] not in self._stored.times
        if len(after) > FEW_ROWS:
            return has_gone_another_way and len(covered) > FEW_ROWS
        return has_gone_another_way or len(covered) > FEW_ROWS

    def _has_failed(self, node: Hashable, given: Block) -> bool:
        """Whether the source was asked for a series, and has nothing of it this time."""
        return node in (self._source.series or ()) and node not in given.nodes

    def _without_removed(self, block: Block, covered: Block, failed: list[Hashable]) -> Block:
        """Take a series that the source no longer has out of the older rows too."""
        if self._source.series is None and len(covered) <= FEW_ROWS:
            return block
        removed = set(covered.nodes) - self._columns - set(failed)
        return rows.join([block], [node for node in block.nodes if node not in removed])

    def _after_the_end(self) -> Block | None:
        """The first rows of a source that starts after the past, with a gap if they leave one."""
        if self._ahead is None:
            return None
        times = rows.join([self._stored, self._ahead[:1]], nodes=()).times
        steps = np.diff(getattr(times, "asi8", times))
        follows_on = steps[:-1][~rows.gaps_of(self._stored)[1:]]
        if steps[-1] <= follows_on.max(initial=0):
            return self._ahead
        note = "The store ends at %s and the source starts at %s. No lag reaches across the gap."
        logging.getLogger("graphstream").warning(note, *map(format_time, times[-2:]))
        return _with_first_gap(self._ahead, True)

    def _check_series(self) -> None:
        names = self._columns.union(self._source.series or ())
        if self._stored.nodes and names.isdisjoint(self._stored.nodes):
            raise self._refusal(f"it has none of the series, such as {self._stored.nodes[0]!r}")

    def _check_values(self, covered: Block, given: Block, is_stale: bool) -> None:
        """A source that names its series is the same whatever its values, and so are a few rows."""
        if self._source.series is not None or (len(covered) <= FEW_ROWS and not is_stale):
            return
        cause = Difference(covered, given, scale=self._stored).why_unrelated()
        if cause:
            raise self._refusal(cause)

    def _refusal(self, cause: str) -> GraphstreamError:
        return GraphstreamError(
            f"The store {self._path} was made with a different source: {cause}. "
            "Give the same source, or a new store."
        )


def _with_series(block: Block, stored: Block, nodes: list[Hashable]) -> Block:
    """The block with some more series, which take their stored values."""
    if not nodes:
        return block
    frame = rows.join([stored], nodes).to_frame()
    added = frame[~frame.index.duplicated()].reindex(block.times).to_numpy()
    return Block(block.times, (*block.nodes, *nodes), np.hstack([block.values, added]), block.gaps)


def _with_first_gap(block: Block, is_gap: bool) -> Block:
    gaps = rows.gaps_of(block)
    gaps[0] |= is_gap
    return dataclasses.replace(block, gaps=gaps)
