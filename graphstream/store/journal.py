"""The rows that a store has learned, and the states from which it can learn them again."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypedDict, cast

from graphstream.core.learner import Learner
from graphstream.core.source import Block
from graphstream.state import container
from graphstream.store import checkpoint, database, rows

KEPT_ROWS = 2048  # at the least, and seldom twice as many: eight years of daily bars


class Mark(TypedDict):
    """A point of the stream."""

    rows: int  # that the learner had learned
    digest: int  # of the stream up to there


class Marks(TypedDict):
    """Where a journal stands. The keys are part of the format."""

    origin: int  # the rows that the learner had learned before the stream
    start: Any  # the time of the stream's first row, where it is known
    first_start: Any  # the same, before any revision added earlier rows
    base: Mark  # the rows after it are kept in any case
    next_base: Mark  # it becomes the base once KEPT_ROWS have followed
    end: Mark
    saved: list[int]  # the rows at each checkpoint, rising


def first_marks(origin: int, first_start: Any = None) -> Marks:
    """The marks of a journal without rows."""
    mark = Mark(rows=origin, digest=0)
    return Marks(
        origin=origin,
        start=None,
        first_start=first_start,
        base=mark,
        next_base=mark,
        end=mark,
        saved=[origin],
    )


class Journal:
    """Rows and checkpoints. Its caller holds the transaction.

    The learner is saved at the stream's origin, at the base, at the next base and at a recent row.
    The rows before the base are read only to go back to the origin. A `bounded` journal drops them.
    """

    marks: Marks

    def __init__(self, tables: sqlite3.Connection, path: Path, bounded: bool):
        self._tables = tables
        self._bounded = bounded
        self._path = path

    def load(self) -> None:
        """Take up the stored marks."""
        self.marks = cast(Marks, database.fact(self._tables, self._path, "journal"))

    def begin(self, origin: int, packed_learner: bytes, first_start: Any = None) -> None:
        """Start a stream, in place of any earlier one."""
        self._tables.execute("DELETE FROM rows")
        self._tables.execute("DELETE FROM checkpoint")
        self.marks = first_marks(origin, first_start)
        checkpoint.write(self._tables, origin, [packed_learner])

    def blocks(self, after: int) -> list[Block]:
        """The rows that were learned after this many."""
        cells = self._tables.execute(
            "SELECT blocks FROM rows WHERE last > ? ORDER BY last", [after]
        )
        blocks = [block for (cell,) in cells for block in self._unpacked(cell)]
        if after + sum(map(len, blocks)) != self.marks["end"]["rows"]:
            raise database.damaged(self._path, "rows are missing")
        return blocks

    def has_earlier_rows(self) -> bool:
        """Whether it still has all the rows from the origin to the base."""
        first = self._tables.execute("SELECT last, blocks FROM rows ORDER BY last").fetchone()
        if first is None:
            return False
        last, cell = first
        return bool(last - sum(map(len, self._unpacked(cell))) == self.marks["origin"])

    def earlier_blocks(self) -> Iterator[Block]:
        """The rows from the origin to the base, or none if any has gone."""
        if self.has_earlier_rows():
            query = "SELECT blocks FROM rows WHERE last <= ? ORDER BY last"
            for (cell,) in self._tables.execute(query, [self.marks["base"]["rows"]]):
                yield from self._unpacked(cell)

    def learner(self, n_rows: int) -> Learner:
        """The learner at one of the checkpoints."""
        return checkpoint.read(self._tables, self._path, n_rows)

    def latest_learner(self) -> Learner:
        """The learner after all the rows."""
        learner = self.learner(self.marks["saved"][-1])
        for block in self.blocks(after=learner.n_rows):
            learner.learn_block(block)
        return learner

    def append(self, blocks: list[Block], learner: Learner) -> None:
        """Keep the next rows, which the learner has just learned."""
        marks = self.marks
        if marks["end"]["rows"] == marks["origin"]:
            marks["start"] = blocks[0].times[0]
        if marks["first_start"] is None:
            marks["first_start"] = marks["start"]
        for block in blocks:
            marks["end"] = self._after(marks["end"], block)
        cells = [learner.n_rows, rows.to_bytes(blocks)]
        self._tables.execute("INSERT INTO rows VALUES (?, ?)", cells)
        if learner.n_rows - marks["next_base"]["rows"] >= KEPT_ROWS:
            marks["base"] = marks["next_base"]
            marks["next_base"] = marks["end"]
            if self._bounded:
                self._tables.execute("DELETE FROM rows WHERE last <= ?", [marks["base"]["rows"]])
            self.save(learner)
        database.put_fact(self._tables, "journal", marks)

    def save(self, learner: Learner) -> None:
        """Take a checkpoint after the last row, and drop those that are no longer needed."""
        marks = self.marks
        needed = {marks["origin"], marks["base"]["rows"], marks["next_base"]["rows"]}
        for n_rows in set(marks["saved"]) - needed:
            self._tables.execute("DELETE FROM checkpoint WHERE rows = ?", [n_rows])
        checkpoint.write(self._tables, learner.n_rows, container.pack(learner))
        marks["saved"] = sorted(needed.intersection(marks["saved"]) | {learner.n_rows})
        database.put_fact(self._tables, "journal", marks)

    def go_back(self, kept: Block, n_same: int) -> tuple[Learner, Block] | None:
        """Return to the last checkpoint within the first `n_same` of the `kept` rows.

        Gives its learner and the kept rows after it, or None if there is no such checkpoint.
        """
        marks = self.marks
        base = marks["base"]["rows"]
        marks["saved"] = [n_rows for n_rows in marks["saved"] if n_rows <= base + n_same]
        n_rows = marks["saved"][-1]
        if n_rows < base:  # version 1 saved only the latest state
            return None
        self._tables.execute("DELETE FROM rows WHERE last > ?", [n_rows])
        self._tables.execute("DELETE FROM checkpoint WHERE rows > ?", [n_rows])
        marks["end"] = self._after(marks["base"], kept[: n_rows - base])
        if marks["next_base"]["rows"] > n_rows:
            marks["next_base"] = marks["base"]
        return self.learner(n_rows), kept[n_rows - base :]

    def teach(self, learner: Learner, blocks: Iterable[Block]) -> None:
        """Learn and keep rows that lead to no snapshot."""
        for block in blocks:
            while len(block):
                to_next_base = self.marks["next_base"]["rows"] + KEPT_ROWS - learner.n_rows
                part = rows.compact(block[: max(to_next_base, 1)])
                learner.learn_block(part)
                self.append([part], learner)
                block = block[len(part) :]
        self.save(learner)

    def _unpacked(self, cell: bytes) -> list[Block]:
        return [Block(*fields) for fields in database.unpacked(cell, self._path, list)]

    def _after(self, mark: Mark, block: Block) -> Mark:
        digest = rows.digest(block, mark["rows"] - self.marks["origin"], mark["digest"])
        return Mark(rows=mark["rows"] + len(block), digest=digest)
