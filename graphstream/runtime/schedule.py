"""Feeds a source's rows to a learner, and says when a snapshot is due."""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeVar

import numpy as np

from graphstream.core.learner import Learner
from graphstream.core.source import Block, Source
from graphstream.errors import Forced, GraphstreamError
from graphstream.runtime.interrupts import DeferredInterrupts

_MOST_ROWS_A_STEP = 4096  # Ctrl-C waits for the end of a step, so a step must not be long

Result = TypeVar("Result")


class Step(NamedTuple):
    """Rows that have been learned.

    Attributes
    ----------
    blocks
        The rows.
    due
        Whether a snapshot is due after them.
    """

    blocks: list[Block]
    due: bool


class SnapshotSchedule:
    """Snapshots fall on multiples of `every` rows once the learner has enough, and at the end.

    In a live run an alert makes one due at once.

    Attributes
    ----------
    last_snapshot_rows
        The rows that had been learned at the last snapshot.
    learn
        Trains the learner on a block, perhaps through a pipeline.
    blocks
        The blocks to learn, while the schedule is `opened`.
    interrupts
        Lets Ctrl-C through only while the next rows are awaited.
    interrupt
        The Ctrl-C that ended the rows early, if one did.
    """

    def __init__(self, source: Source, learner: Learner, every: int):
        self.source = source
        self.learner = learner
        self.every = every
        self.last_snapshot_rows = learner.n_rows
        self.learn: Callable[[Block], None] = learner.learn_block
        self.blocks: Iterator[Block] = iter(())
        self.interrupts = DeferredInterrupts()
        self.interrupt: KeyboardInterrupt | None = None
        self._unfinished: tuple[Block, int] | None = None  # and the first of its rows to come
        self._is_owed = False  # whether a scheduled snapshot has yet to be taken

    @property
    def is_foreseeable(self) -> bool:
        """Whether the source's rows alone say what the learner will learn, and when it is shown."""
        return not self.source.live and self.learn == self.learner.learn_block

    def coming(self) -> Block | None:
        """After a snapshot on the schedule, the rows that have been read and not yet learned."""
        if self._unfinished is None or self.interrupt or self.learner.n_rows % self.every:
            return None
        block, start = self._unfinished
        return block[start:]

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Make one pass over the source."""
        blocks = self.blocks = self.source.blocks()
        try:
            yield
        finally:
            if isinstance(blocks, Generator):
                blocks.close()

    def wait_for(self, reading: Callable[[], Result]) -> Result | None:
        """The result of a function that reads the source, or None after Ctrl-C."""
        try:
            with self.interrupts.allowed():
                return reading()
        except Forced:
            raise
        except KeyboardInterrupt as interrupt:
            self.interrupt = interrupt
            return None

    def steps(self) -> Generator[Step, None, None]:
        """Learn every row. Snapshots that fall while live rows wait become one, after them."""
        learner = self.learner
        has_values = learner.n_rows > 0
        with closing(self._aligned_blocks()) as blocks:
            while (block := self.wait_for(lambda: next(blocks, None))) is not None:
                self.learn(block)
                has_values = has_values or bool(np.isfinite(block.values).any())
                if learner.n_rows % self.every == 0 and learner.n_rows >= learner.min_rows:
                    # A pipeline's filter may have held the rows back.
                    self._is_owed = learner.n_rows > self.last_snapshot_rows
                due = self._is_due()
                if due:
                    self._is_owed = False
                    self.last_snapshot_rows = learner.n_rows
                yield Step([block], due)
        if learner.n_rows and not has_values and not self.interrupt:
            raise GraphstreamError(f"No row of the source has a usable value.{self._causes()}")
        if learner.n_rows < learner.min_rows:
            self._report_too_few_rows()
        elif learner.n_rows > self.last_snapshot_rows:
            yield Step([], due=True)

    def _is_due(self) -> bool:
        rows = self.learner.n_rows
        # Asking at each step also spares workers the rows that the monitor has yet to examine.
        alerts = self.learner.alerts(after=self.last_snapshot_rows)
        if alerts and self.source.live and rows >= self.learner.min_rows:
            return True
        return self._is_owed and not self.source.behind()

    def _aligned_blocks(self) -> Generator[Block, None, None]:
        """The rows to learn, cut so that each snapshot falls at the end of a block."""
        for block in self.blocks:
            start = 0
            while start < len(block):
                rows_to_snapshot = self.every - self.learner.n_rows % self.every
                stop = start + min(rows_to_snapshot, _MOST_ROWS_A_STEP)
                self._unfinished = (block, stop) if stop < len(block) else None
                yield block[start:stop]
                start = stop
            if self.source.live:  # it has no end at which to report
                self.source.report.announce()

    def _report_too_few_rows(self) -> None:
        learner = self.learner
        noun = "row" if learner.n_rows == 1 else "rows"
        needs = f"{type(learner).__name__} needs {learner.min_rows:,}"
        shortfall = f"{learner.n_rows:,} usable {noun}, and {needs}"
        if self.interrupt:
            logger = logging.getLogger("graphstream")
            logger.warning("Stopped before the first graph, with %s.", shortfall)
            return
        needs_a_window = getattr(learner, "window", None) in (learner.min_rows, "auto")
        mend = "Give more rows, or a shorter window." if needs_a_window else "Give more rows."
        raise GraphstreamError(f"Too few rows: the source gave {shortfall}. {mend}{self._causes()}")

    def _causes(self) -> str:
        """The source's report, which says where rows or values were lost."""
        lines = self.source.report.lines()
        return f" The clean-up reported: {' '.join(lines)}" if lines else ""
