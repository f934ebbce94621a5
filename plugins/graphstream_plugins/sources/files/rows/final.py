"""Passes each time on once, when no more of it can come."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report
from graphstream_plugins.cleanup import format_time, report_rows
from graphstream_plugins.sources.files.rows.align import merge


class Gate:
    """Holds the newest row back until a later time arrives, for its time may repeat or more tickers may follow.

    Blank rows wait with it: at the end of a table they are times that have not happened yet.
    """

    def __init__(self, report: Report):
        self.report = report
        self.rereading = False  # whether rows that were passed on are expected again
        self.held: Block | None = None
        self._passed: Block | None = None  # the last row
        self._weekends = False

    def feed(self, blocks: Iterable[Block | None]) -> Iterator[Block | None]:
        """The rows that are final. A None, for a quiet second, frees a complete row whose bar has ended."""
        for block in blocks:
            if block is None:
                if (
                    self.held is not None
                    and self._is_complete(self.held)
                    and self._has_ended(self.held)
                ):
                    yield from self.flush()
                yield None
            elif len(block):
                yield from self._add(block)

    def flush(self) -> Iterator[Block]:
        """The row that was held back."""
        if self.held is not None and not np.isnan(self.held.values[0]).all():
            row, self.held = self.held[:1], self.held[1:] if len(self.held) > 1 else None
            yield from self._pass(row)

    def _add(self, block: Block) -> Iterator[Block]:
        if self._passed is not None and (late := block.times <= self._passed.times[0]).any():
            yield from self._skip(block[late])
            block = block[~late]
            if not len(block):
                return
        block = merge([block] if self.held is None else [self.held, block], self.report)
        last = next(
            (row for row in reversed(range(len(block))) if not np.isnan(block.values[row]).all()), 0
        )
        self.held = block[last:]
        yield from self._pass(block[:last])

    def _skip(self, late: Block) -> Iterator[Block]:
        """Late rows are dropped. One for the last time passed goes on, so that the next return starts from it."""
        assert self._passed is not None
        again = late.times == self._passed.times[0]
        if not self.rereading:
            if np.count_nonzero(~again) > 50:
                raise GraphstreamError(
                    f"The rows go back to {format_time(late.times[0])}, after {format_time(self._passed.times[0])} was learned. "
                    "Send them in time order, or save them to a file, which is sorted."
                )
            report_rows(
                self.report, "Rows that came after their time was learned were skipped", late.times
            )
        if again.any():
            yield merge([late[again]], Report())

    def _pass(self, block: Block) -> Iterator[Block]:
        if len(block) and self._passed is None and np.isnan(block.values[0]).all():
            filled = ~np.isnan(block.values).all(1)
            block = block[filled.argmax() if filled.any() else len(block) :]
        if len(block) and not self._weekends and isinstance(block.times, pd.DatetimeIndex):
            block = self._without_closed_weekends(block)
        if len(block):
            self._passed = block[-1:]
            yield block

    def _without_closed_weekends(self, block: Block) -> Block:
        """A calendar's blank Saturdays and Sundays are no steps, as long as no series has had a value on one."""
        weekend = np.flatnonzero(block.times.day_of_week >= 5)
        traded = ~np.isnan(block.values[weekend]).all(1)
        self._weekends = bool(traded.any())
        closed = weekend[: traded.argmax() if self._weekends else None]
        report_rows(self.report, "Blank rows on weekends were skipped", block.times[closed])
        return block[np.delete(np.arange(len(block)), closed)] if len(closed) else block

    def _is_complete(self, held: Block) -> bool:
        def present(row: Block) -> set[object]:
            return {
                node for node, value in zip(row.nodes, row.values[0], strict=True) if value == value
            }

        return self._passed is not None and present(held) >= present(self._passed)

    def _has_ended(self, held: Block) -> bool:
        time = held.times[0]
        if not isinstance(time, pd.Timestamp) or self._passed is None:
            return True
        step = min(time - self._passed.times[0], pd.Timedelta(days=1))
        return not time <= pd.Timestamp.now(time.tz) < time + step
