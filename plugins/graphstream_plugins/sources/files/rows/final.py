"""Passes each time on once, when no more of it can come."""

import calendar
from collections.abc import Hashable, Iterable, Iterator
from itertools import compress

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report
from graphstream_plugins.cleanup import format_time, report_rows
from graphstream_plugins.sources.files.rows.align import merge
from graphstream_plugins.sources.files.rows.future import without_mistyped
from graphstream_plugins.sources.files.times.spacing import all_times

_MOST_LATE_ROWS = 50  # at once; more are a table out of order, and no stragglers
_LONGEST_BAR = pd.Timedelta(days=1)  # a longer step is a weekend or a holiday


class FinalRows:
    """Holds the newest row back until a later time arrives.

    Its time may yet repeat, or more tickers may follow. Blank rows wait with it: at the end of a
    table they are times that have not happened yet.

    Attributes
    ----------
    rereading
        Whether rows that were passed on are expected again, as from a file that is written anew.
    held
        The newest row with a value, and the blank rows after it.
    """

    def __init__(self, report: Report):
        self.rereading = False
        self.held: Block | None = None
        self._report = report
        self._last_passed: Block | None = None
        self._recent_times: pd.Index | None = None  # the last two that were passed on
        self._trades_on_weekends = False

    def feed(self, blocks: Iterable[Block | None]) -> Iterator[Block | None]:
        """The rows that are final. A quiet second frees a complete row whose bar has ended."""
        for block in blocks:
            if block is None:
                if self._held_row_is_final():
                    yield from self.flush()
                yield None
            elif len(block):
                yield from self._add(block)

    def flush(self) -> Iterator[Block]:
        """The row that was held back."""
        if self.held is None or _is_blank(self.held, 0):
            return
        row = self.held[:1]
        self.held = self.held[1:] if len(self.held) > 1 else None
        yield from self._pass(row)

    def _add(self, block: Block) -> Iterator[Block]:
        if self._last_passed is not None:
            last_time = self._last_passed.times[0]
            late = block.times <= last_time
            if late.any():
                yield from self._skip(block[late], last_time)
                block = block[~late]
        if not len(block):
            return
        block = merge([block] if self.held is None else [self.held, block], self._report)
        block = without_mistyped(block, self._recent_times, self._report)
        if not len(block):
            return
        newest = next((row for row in reversed(range(len(block))) if not _is_blank(block, row)), 0)
        self.held = block[newest:]
        yield from self._pass(block[:newest])

    def _skip(self, late: Block, last_time: Hashable) -> Iterator[Block]:
        """Drop late rows. One for the last time goes on, so that the next return starts from it."""
        revises_last = late.times == last_time
        if not self.rereading:
            if np.count_nonzero(~revises_last) > _MOST_LATE_ROWS:
                raise GraphstreamError(
                    f"The rows go back to {format_time(late.times[0])}, "
                    f"after {format_time(last_time)} was learned. "
                    "Send them in time order, or save them to a file, which is sorted."
                )
            step = "Rows that came after their time was learned were skipped"
            report_rows(self._report, step, late.times)
        if revises_last.any():
            yield merge([late[revises_last]], Report())

    def _pass(self, block: Block) -> Iterator[Block]:
        if len(block) and self._last_passed is None and _is_blank(block, 0):
            block = _from_first_value(block)
        if len(block) and isinstance(block.times, pd.DatetimeIndex):
            block = self._without_closed_weekends(block)
        if len(block):
            before = [] if self._last_passed is None else [self._last_passed]
            self._recent_times = all_times([*before, block[-2:]])[-2:]
            self._last_passed = block[-1:]
            yield block

    def _without_closed_weekends(self, block: Block) -> Block:
        """Blank Saturdays and Sundays are no steps, as long as no series has had a value on one."""
        if self._trades_on_weekends:
            return block
        closed = np.flatnonzero(block.times.day_of_week >= calendar.SATURDAY)
        traded = ~np.isnan(block.values[closed]).all(axis=1)
        if traded.any():
            self._trades_on_weekends = True
            closed = closed[: traded.argmax()]
        if not len(closed):
            return block
        report_rows(self._report, "Blank rows on weekends were skipped", block.times[closed])
        return block[np.delete(np.arange(len(block)), closed)]

    def _held_row_is_final(self) -> bool:
        """Whether it has every series that the row before it had, and its bar has ended."""
        if self.held is None or self._last_passed is None:
            return False
        if not _present(self.held) >= _present(self._last_passed):
            return False
        start = self.held.times[0]
        if not isinstance(start, pd.Timestamp):
            return True
        bar = min(start - self._last_passed.times[0], _LONGEST_BAR)
        return not start <= pd.Timestamp.now(start.tz) < start + bar


def _is_blank(block: Block, row: int) -> bool:
    return bool(np.isnan(block.values[row]).all())


def _from_first_value(block: Block) -> Block:
    filled = ~np.isnan(block.values).all(axis=1)
    first = filled.argmax() if filled.any() else len(block)
    return block[first:]


def _present(block: Block) -> set[Hashable]:
    """The series that have a value in the first row."""
    return set(compress(block.nodes, ~np.isnan(block.values[0])))
