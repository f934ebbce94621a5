"""Feeds a source's rows to a learner, and says when a snapshot is due."""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from graphstream.core.learner import Learner
from graphstream.core.source import Block, Source
from graphstream.errors import Forced, GraphstreamError
from graphstream.runtime.interrupts import Gate

_STRIDE = 4096  # the most rows that are learned between two chances to stop


class Step(NamedTuple):
    """Rows that have been learned, whether a snapshot is due after them, and whether it is the closing one."""

    parts: list[Block]
    due: bool
    closing: bool = False


class Schedule:
    """Snapshots fall on multiples of `every` rows once the learner has enough, and after the last row.

    Attributes
    ----------
    shown
        The rows learned at the last snapshot.
    select
        Picks the blocks to learn out of the source's.
    stop
        The interrupt that ended the rows early, if one did.
    """

    def __init__(self, source: Source, learner: Learner, every: int):
        self.source, self.learner, self.every = source, learner, every
        self.gate = Gate()
        self.shown = learner.n_rows
        self.select: Callable[[Iterator[Block]], Iterator[Block]] = iter
        self.stop: KeyboardInterrupt | None = None

    def steps(self) -> Generator[Step, None, None]:
        """Learn every row. While a live source has rows waiting, snapshots are skipped."""
        learner = self.learner
        with closing(self._parts()) as parts:
            while (part := self._next(parts)) is not None:
                learner.learn_block(part)
                rows = learner.n_rows
                due = rows % self.every == 0 and rows >= learner.min_rows and not self.source.behind()
                self.shown = rows if due else self.shown
                yield Step([part], due)
        if learner.n_rows < learner.min_rows:
            self._fall_short()
        elif learner.n_rows > self.shown:
            yield Step([], due=True, closing=True)

    def _next(self, parts: Iterator[Block]) -> Block | None:
        try:
            with self.gate.opened():
                return next(parts, None)
        except Forced:
            raise
        except KeyboardInterrupt as interrupt:
            self.stop = interrupt
            return None

    def _parts(self) -> Generator[Block, None, None]:
        """The rows to learn, cut so that each snapshot falls at the end of a part."""
        blocks = self.source.blocks()
        try:
            for block in self.select(blocks):
                at = 0
                while at < len(block):
                    count = min(self.every - self.learner.n_rows % self.every, _STRIDE)
                    yield block[at : at + count]
                    at += count
                if self.source.live:
                    self.source.report.announce()
        finally:
            if isinstance(blocks, Generator):
                blocks.close()

    def _fall_short(self) -> None:
        rows, name = self.learner.n_rows, type(self.learner).__name__
        count = f"{rows:,} usable row{'s' * (rows != 1)}, and {name} needs {self.learner.min_rows:,}"
        if not self.stop:
            windowed = getattr(self.learner, "window", None) == self.learner.min_rows
            mend = "Give more rows, or a shorter window." if windowed else "Give more rows."
            raise GraphstreamError(f"Too few rows: the source gave {count}. {mend}")
        logging.getLogger("graphstream").warning("Stopped before the first graph, with %s.", count)
