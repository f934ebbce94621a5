"""Writes a run to a store, a snapshot and its rows at a time, and brings a learner back from it."""

import dataclasses
import itertools
import logging
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, cast

import filelock

from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError, check_number
from graphstream.events import Watcher
from graphstream.state import container, objects
from graphstream.store import checkpoint, database, migration, rows, settings, upgrade
from graphstream.store.difference import FEW_ROWS
from graphstream.store.journal import Journal
from graphstream.store.reader import Snapshots
from graphstream.store.relearning import Relearning
from graphstream.store.resume import Comparison

_MOST_UNWATCHED = 32  # snapshots that the event detector sees again on resume
_MOST_PENDING = 4096  # rows that wait for a snapshot before they are committed alone
_SPOOLED_BYTES = 1 << 26  # of a source's old rows stay in memory, and more go to a file
_GRAPH_FIELDS = [field.name for field in dataclasses.fields(Graph) if field.name != "lineage"]
_STEP_ENDS = re.compile(r" \(\d|: ")  # a report's line names its step, then counts or examples


class Position(TypedDict):
    """How far a run has come. The keys are part of the format."""

    rows: int  # the rows learned
    time: Any  # of the last row
    shown: int  # the rows at the last snapshot, or 0 if they have been revised since
    since: Any  # the time of that snapshot
    first: int  # the number of the first snapshot that is retained
    count: int  # the number after that of the last


class _Origin(NamedTuple):
    """The learner before a new store's first row."""

    n_rows: int
    packed: bytes


class Store:
    """The one writer of a store.

    A run opens it, lets it `read_past` and `catch_up`, and then adds rows and snapshots.

    Attributes
    ----------
    position
        How far the run has come.
    watcher
        The event detector, as it is after the last snapshot.
    exports
        What each output file held when a run last completed it.
    owed
        What each messenger has yet to tell.
    """

    position: Position
    _tables: sqlite3.Connection
    _journal: Journal
    _source: Source
    _settings: settings.Settings

    def __init__(self, path: Path, keep: int | None = None):
        if keep is not None:
            check_number("keep", keep, 1, whole=True)
        self.path = path
        self.keep = keep
        self.watcher = Watcher()
        self.exports: dict[str, Any] = {}
        self.owed: dict[str, Any] = {}
        self._stored_owed = self.owed
        self._n_watched = 0  # the snapshots that the stored event detector has seen
        self._pending: list[Block] = []
        self._origin: _Origin | None = None  # until a new store's first commit
        self._comparison: Comparison | None = None
        self._has_other_code = False
        self._has_committed = False
        self._is_outdated = False  # until the first commit to a store of an earlier version
        self._is_behind = False  # until a store that resumes has caught up with its source
        self._report: list[str] = []
        self._memory: dict[str, Any] | None = None  # the source's, as it is stored
        self._keeps_memory = True
        self._checkpoints = checkpoint.Timer()

    @contextmanager
    def opened(self, source: Source, learner: Learner, every: int) -> Iterator[None]:
        """Take the store for a run. If it holds one, check that this run may go on from it."""
        self._source = source
        self._settings = settings.describe(source, learner, every)
        with ExitStack() as stack:
            _lock(self.path, stack)
            self._origin = _Origin(learner.n_rows, container.to_bytes(learner))
            if not self.path.exists():
                stack.callback(self._remove_if_unused)
            self._older = rows.Spool(
                stack.enter_context(tempfile.SpooledTemporaryFile(_SPOOLED_BYTES))
            )
            with database.translated(self.path), objects.preferring(learner):
                self._tables = stack.enter_context(closing(database.connect(self.path, "mode=rwc")))
                self._tables.execute("PRAGMA synchronous = NORMAL")
                self._journal = Journal(self._tables, self.path, bounded=self.keep is not None)
                if database.has_tables(self._tables, self.path):
                    self._resume(learner)
                else:
                    self._tables.executescript(database.LOGGING)
                    n_rows = learner.n_rows
                    self.position = Position(
                        rows=n_rows, time=None, shown=n_rows, since=None, first=0, count=0
                    )
                    source.memory = {}
            stack.callback(setattr, source, "memory", None)
            yield

    def snapshots(self) -> Sequence[Graph]:
        """Those that the store retains."""
        return [] if self._origin else Snapshots(self.path)

    def read_past(self, blocks: Iterator[Block]) -> None:
        """Read a source as far as the store has learned. This may be cut short safely."""
        if self._comparison:
            self._comparison.read(blocks)

    def catch_up(self, learner: Learner, blocks: Iterator[Block]) -> Iterator[Block]:
        """Bring the learner to the end of the past as the source now has it. Give the new rows.

        Whatever is learned again is committed as one, so a kill leaves the store as it was.
        """
        if not self._comparison:
            return blocks
        past = self._comparison.past()
        relearning = Relearning(self._journal, past, self._older, self._has_other_code)
        self._keeps_memory = not past.is_stale
        with database.translated(self.path), objects.preferring(learner):
            if relearning.is_needed:
                with self._transaction():
                    restored = relearning.run(learner)
                    self._move_to(restored, past.rows, is_revised=relearning.cause is not None)
                relearning.announce()
            else:
                restored = self._journal.latest_learner()
        vars(learner).clear()
        vars(learner).update(vars(restored))
        self._is_behind = False
        return itertools.chain([past.ahead] if past.ahead else [], blocks)

    def add(self, blocks: list[Block], graph: Graph | None, learner: Learner) -> None:
        """Take rows, the snapshot that they led to if any, and the learner as it is after them."""
        self._pending += map(rows.compact, blocks)  # a copy, as a source may use its buffer again
        is_idle = self._source.live and not self._source.behind()
        is_full = learner.n_rows - self.position["rows"] >= _MOST_PENDING
        if graph or (self._pending and (is_idle or is_full)):
            self._commit(learner, graph)

    def finish(self, learner: Learner) -> None:
        """Commit what remains, as the run ends."""
        if self._pending or not (self._origin or self._is_behind):
            self._commit(learner, closing=True)

    def note_exports(self, exports: dict[str, Any]) -> None:
        """Remember what these output files hold now."""
        if exports != self.exports and self._has_committed:
            with database.translated(self.path):
                database.put_fact(self._tables, "exports", exports)

    def owe(self, owed: dict[str, Any]) -> None:
        """Take what this run's messengers have yet to tell, for the next commit."""
        debts = {key: debt for key, debt in (self.owed | owed).items() if debt}
        if debts != self.owed:
            self.owed = debts

    def settle(self, owed: dict[str, Any]) -> None:
        """Take the same between two commits, and keep it at once, so that none is told twice."""
        self.owe(owed)
        if not self._origin:
            with database.translated(self.path):
                self._put_owed()

    def _remove_if_unused(self) -> None:
        if self._origin:
            self.path.unlink(missing_ok=True)

    # Resuming.

    def _resume(self, learner: Learner) -> None:
        self._origin = None
        self._is_behind = True
        self._is_outdated = database.version(self._tables) < container.VERSION
        if self._is_outdated:
            self._tables.execute("BEGIN IMMEDIATE")  # it ends with the first commit, or not at all
            upgrade.upgrade(self._tables, self.path)
        self._journal.load()
        marks = self._journal.marks

        stored = self._fact("settings")
        settings.check_run(self.path, stored, self._settings)
        self._has_other_code = settings.has_other_code(stored, self._settings, learner)
        first = learner if self._has_other_code else self._journal.learner(marks["origin"])
        settings.check_parameters(self.path, stored, self._settings, first)

        self.position = cast(Position, self._fact("position"))
        self.exports = self._fact("exports")
        if database.has_fact(self._tables, "owed"):
            self.owed = self._fact("owed")
            self._stored_owed = self.owed
        self._report = self._fact("report")["lines"]
        self._memory = self._fact("memory")
        self._source.memory = self._memory
        self._comparison = Comparison(self.path, self._source, self._journal, self._older)
        self._restore_watcher()

    def _restore_watcher(self) -> None:
        watched = self._fact("watched")
        self._n_watched = watched["count"]
        unwatched = self.snapshots()[self._n_watched - self.position["first"] :]
        if isinstance(watched["watcher"], Watcher):
            self.watcher = watched["watcher"]
            for graph in unwatched:
                self.watcher.watch(graph)
        else:
            self.watcher = migration.upgrade_detector(watched["watcher"], unwatched)

    def _move_to(self, learner: Learner, past: Block, is_revised: bool) -> None:
        position = self.position
        is_shown = position["shown"] == position["rows"] and not is_revised
        position["shown"] = learner.n_rows if is_shown else 0
        position["rows"] = learner.n_rows
        position["time"] = past.times[-1] if len(past) else None
        if len(past) and position["since"] is not None:
            position["since"] = min(position["since"], position["time"])
            self._move_watcher(learner, n_unshown=int((past.times > position["since"]).sum()))

    def _move_watcher(self, learner: Learner, n_unshown: int) -> None:
        """Renumber the rows whose alerts were told, since a revision may add or take out some.

        An alert that a correction has only now brought out in the latest of them is still news.
        """
        last_told = self.snapshots()[-1].last_alert
        has_just_told = last_told is not None and last_told["row"] > self.watcher.rows - FEW_ROWS
        self.watcher.rows = learner.n_rows - n_unshown
        missed = [] if has_just_told else learner.alerts(after=self.watcher.rows - FEW_ROWS)
        if missed:
            self.watcher.rows = min(self.watcher.rows, missed[0]["row"] - 1)
        self._n_watched = -1  # so that it is saved with the rows

    def _fact(self, name: str) -> dict[str, Any]:
        return database.fact(self._tables, self.path, name)

    # Writing.

    def _commit(self, learner: Learner, graph: Graph | None = None, closing: bool = False) -> None:
        with self._transaction():
            if self._pending:
                self._journal.append(self._pending, learner)
                self.position["rows"] = learner.n_rows
                self.position["time"] = self._pending[-1].times[-1]
                self._pending = []
            if graph:
                self._put_snapshot(graph)
            if self._checkpoints.due(learner, closing):
                self._journal.save(learner)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """Commit what the block writes together with the facts of the run, or else nothing."""
        with database.translated(self.path), self._tables:
            if not self._tables.in_transaction:
                self._tables.execute("BEGIN IMMEDIATE")
            if self._origin:
                self._create(self._origin)
            yield
            if not self._has_committed:
                self._put("settings", self._settings)
            self._retain()
            self._put("position", self.position)
            self._put_report()
            self._put_watcher()
            self._put_memory()
            self._put_owed()
        if self._is_outdated:
            note = "The store %s now has format version %d, which earlier releases cannot open."
            logging.getLogger("graphstream").warning(note, self.path, container.VERSION)
        self._origin = None
        self._is_outdated = False
        self._has_committed = True

    def _create(self, origin: _Origin) -> None:
        for statement in database.SCHEMA:
            self._tables.execute(statement)
        self._put("exports", {})
        self._journal.begin(*origin)

    def _put(self, name: str, value: object) -> None:
        database.put_fact(self._tables, name, value)

    def _put_snapshot(self, graph: Graph) -> None:
        fields = {name: getattr(graph, name) for name in _GRAPH_FIELDS}
        number = self.position["count"]
        cells = [number, container.to_bytes([graph.time]), container.to_bytes(fields)]
        self._tables.execute("INSERT INTO snapshots VALUES (?, ?, ?)", cells)
        self.position["count"] = number + 1
        self.position["shown"] = graph.info["rows"]
        self.position["since"] = graph.time

    def _retain(self) -> None:
        if self.keep and self.position["count"] - self.position["first"] > self.keep:
            self.position["first"] = self.position["count"] - self.keep
            self._tables.execute("DELETE FROM snapshots WHERE number < ?", [self.position["first"]])

    def _put_watcher(self) -> None:
        """Save it now and then, and before retention drops a snapshot that it needs to catch up."""
        oldest_allowed = max(self.position["first"], self.position["count"] - _MOST_UNWATCHED)
        if self._origin or self._is_outdated or self._n_watched < oldest_allowed:
            self._n_watched = self.position["count"]
            self._put("watched", {"watcher": self.watcher, "count": self._n_watched})

    def _put_memory(self) -> None:
        if self._keeps_memory and self._source.memory is not self._memory:
            self._memory = self._source.memory
            self._put("memory", self._memory)

    def _put_owed(self) -> None:
        if self.owed is not self._stored_owed:
            self._stored_owed = self.owed
            self._put("owed", self.owed)

    def _put_report(self) -> None:
        """Keep each step once: as this run words it, or else as an earlier run did."""
        lines = [*self._report, *self._source.report.lines()]
        by_step = {_STEP_ENDS.split(line)[0]: line for line in lines}
        report = list(by_step.values())
        if self._origin or report != self._report:
            self._report = report
            self._put("report", {"lines": report})


def is_locked(path: Path) -> bool:
    """Whether a run is writing to the store."""
    if not _lock_file(path).exists():
        return False
    try:  # a run that was killed leaves the file, and no lock on it
        with ExitStack() as stack:
            _lock(path, stack)
    except GraphstreamError:
        return True
    return False


def _lock_file(path: Path) -> Path:
    return Path(f"{path.resolve()}-lock")


def _lock(path: Path, stack: ExitStack) -> None:
    """Be the store's only writer until the stack closes."""
    lock = _lock_file(path)
    try:
        stack.enter_context(filelock.FileLock(lock, timeout=0, thread_local=False))
    except filelock.Timeout:
        raise GraphstreamError(
            f"Another run is writing to the store {path}. Stop that run, or name a new store."
        ) from None
    except OSError as error:
        raise GraphstreamError(
            f"Cannot write {path}: {error.strerror}. Choose another path."
        ) from error
    if os.name == "posix":  # elsewhere filelock removes the file itself
        stack.callback(lock.unlink, missing_ok=True)
