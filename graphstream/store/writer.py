"""Writes a run to a store, a snapshot and its rows at a time, and brings a learner back from it."""

import dataclasses
import logging
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, cast

import filelock
import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError, check_number
from graphstream.events import Watcher
from graphstream.state import container
from graphstream.store import checkpoint, database, migration, resume, settings
from graphstream.store.reader import Snapshots

_MOST_UNWATCHED = 32  # snapshots that the event detector sees again on resume
_MOST_PENDING = 4096  # rows that wait for a snapshot before they are committed alone
_GRAPH_FIELDS = [field.name for field in dataclasses.fields(Graph) if field.name != "lineage"]
_STEP_ENDS = re.compile(r" \(\d|: ")  # a report's line names its step, then counts or examples


class Position(TypedDict):
    """How far a run has come. The keys are part of the format."""

    rows: int  # the rows learned
    time: Any  # of the last row
    shown: int  # the rows at the last scheduled snapshot
    since: Any  # the time of that snapshot
    provisional: int  # the rows at a provisional last snapshot, or 0
    first: int  # the number of the first snapshot that is retained
    count: int  # the number after that of the last


class _Start(NamedTuple):
    """What a new store's first commit writes besides."""

    settings: settings.Settings
    learner: bytes


class Store:
    """The one writer of a store.

    Attributes
    ----------
    position
        How far the run has come.
    watcher
        The event detector, as it is after the last scheduled snapshot.
    """

    position: Position
    _tables: sqlite3.Connection
    _source: Source

    def __init__(self, path: Path, keep: int | None = None):
        if keep is not None:
            check_number("keep", keep, 1, whole=True)
        self.path = path
        self.keep = keep
        self.watcher = Watcher()
        self._n_watched = 0  # the snapshots that the stored event detector has seen
        self._pending: list[Block] = []
        self._overlap: resume.Overlap | None = None
        self._start: _Start | None = None  # until a new store's first commit
        self._is_outdated = False  # until the first commit to a store of an earlier version
        self._report: list[str] = []
        self._checkpoints = checkpoint.Timer()

    @contextmanager
    def opened(self, source: Source, learner: Learner, every: int) -> Iterator[None]:
        """Take the store for a run. If it holds one, bring the learner to where that stopped."""
        self._source = source
        given = settings.describe(source, learner, every)
        with ExitStack() as stack:
            _lock(self.path, stack)
            self._start = _Start(given, container.to_bytes(learner))
            if not self.path.exists():
                stack.callback(self._remove_if_unused)
            with database.translated(self.path):
                self._tables = stack.enter_context(closing(database.connect(self.path, "mode=rwc")))
                self._tables.execute("PRAGMA synchronous = NORMAL")
                if database.has_tables(self._tables, self.path):
                    self._resume(learner, given)
                else:
                    self._tables.executescript(database.LOGGING)
                    rows = learner.n_rows
                    self.position = Position(
                        rows=rows,
                        time=None,
                        shown=rows,
                        since=None,
                        provisional=0,
                        first=0,
                        count=0,
                    )
            yield

    def scheduled(self) -> Sequence[Graph]:
        """The stored snapshots, without a provisional one."""
        if self._start:
            return []
        snapshots = Snapshots(self.path)
        return snapshots[:-1] if self.position["provisional"] else snapshots

    def unseen(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """A source's blocks, less the rows that the store has learned."""
        return self._overlap.unseen(blocks) if self._overlap else blocks

    def add(
        self, blocks: list[Block], graph: Graph | None, learner: Learner, provisional: bool = False
    ) -> None:
        """Take rows, the snapshot that they led to if any, and the learner as it is after them."""
        for block in blocks:
            values = np.array(block.values)  # a source may use its buffer again
            self._pending.append(Block(block.times, block.nodes, values, block.gaps))
        is_idle = self._source.live and not self._source.behind()
        is_full = learner.n_rows - self.position["rows"] >= _MOST_PENDING
        if graph or (self._pending and (is_idle or is_full)):
            self._commit(learner, graph, provisional=provisional)

    def finish(self, learner: Learner) -> None:
        """Commit what remains, as the run ends."""
        if self._pending or not self._start:
            self._commit(learner, closing=True)

    def _remove_if_unused(self) -> None:
        if self._start:
            self.path.unlink(missing_ok=True)

    @property
    def _n_scheduled(self) -> int:
        """The snapshots so far, retained or not, without a provisional one."""
        count = self.position["count"]
        return count - 1 if self.position["provisional"] else count

    # Resuming, which writes nothing.

    def _resume(self, learner: Learner, given: settings.Settings) -> None:
        stored = self._fact("settings")
        settings.check_run(self.path, stored, given)
        restored = checkpoint.read(self._tables, self.path)
        settings.check_parameters(self.path, stored, given, restored)

        self._start = None
        self._is_outdated = database.version(self._tables) < container.VERSION
        self.position = cast(Position, self._fact("position"))
        self._report = self._fact("report")["lines"]
        for block in self._rows(after=restored.n_rows):
            restored.learn_block(block)
        if restored.n_rows != self.position["rows"]:
            raise database.damaged(self.path, "rows are missing")
        vars(learner).clear()
        vars(learner).update(vars(restored))

        latest = self._rows(after=restored.n_rows - resume.OVERLAP)
        self._overlap = resume.Overlap(
            self.path,
            stored=pd.concat(block.to_frame() for block in latest),
            names_its_series=self._source.names_its_series,
            other_files=stored["files"] != given["files"],
        )
        self._restore_watcher()

    def _restore_watcher(self) -> None:
        watched = self._fact("watched")
        self._n_watched = watched["count"]
        unwatched = self.scheduled()[self._n_watched - self.position["first"] :]
        if isinstance(watched["watcher"], Watcher):
            self.watcher = watched["watcher"]
            for graph in unwatched:
                self.watcher.watch(graph)
        else:
            self.watcher = migration.upgrade_detector(watched["watcher"], unwatched)

    def _fact(self, name: str) -> dict[str, Any]:
        return database.fact(self._tables, self.path, name)

    def _rows(self, after: int) -> Iterator[Block]:
        query = "SELECT blocks FROM rows WHERE last > ? ORDER BY last"
        for (data,) in self._tables.execute(query, [after]):
            for fields in database.unpacked(data, self.path, list):
                yield Block(*fields)

    # Writing.

    def _commit(
        self,
        learner: Learner,
        graph: Graph | None = None,
        provisional: bool = False,
        closing: bool = False,
    ) -> None:
        """Write one transaction. An outdated store is upgraded in it, wholly or not at all."""
        with database.translated(self.path), self._tables:
            self._tables.execute("BEGIN IMMEDIATE")
            if self._start:
                self._create(self._start)
            if self._is_outdated:
                self._tables.execute(database.SET_VERSION)
            self._put_rows(learner.n_rows)
            if graph:
                self._put_snapshot(graph, provisional)
            self._retain()
            self._put("position", self.position)
            self._put_report()
            self._put_watcher()
            if self._is_outdated or self._checkpoints.due(learner, closing):
                self._put_checkpoint(learner)
        if self._is_outdated:
            note = "The store %s now has format version %d, which earlier releases cannot open."
            logging.getLogger("graphstream").warning(note, self.path, container.VERSION)
        self._start = None
        self._is_outdated = False

    def _create(self, start: _Start) -> None:
        for statement in database.SCHEMA:
            self._tables.execute(statement)
        self._put("settings", start.settings)
        checkpoint.write(self._tables, [start.learner])

    def _put(self, name: str, value: object) -> None:
        self._tables.execute(
            "INSERT INTO facts VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            [name, container.to_bytes(value)],
        )

    def _put_rows(self, last: int) -> None:
        if not self._pending:
            return
        blocks = [[block.times, block.nodes, block.values, block.gaps] for block in self._pending]
        self._tables.execute("INSERT INTO rows VALUES (?, ?)", [last, container.to_bytes(blocks)])
        self.position["rows"] = last
        self.position["time"] = self._pending[-1].times[-1]
        self._pending = []

    def _put_snapshot(self, graph: Graph, provisional: bool) -> None:
        number = self._n_scheduled  # so it replaces a provisional one
        fields = {name: getattr(graph, name) for name in _GRAPH_FIELDS}
        cells = [number, container.to_bytes([graph.time]), container.to_bytes(fields)]
        self._tables.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)", cells)
        self.position["count"] = number + 1
        if provisional:
            self.position["provisional"] = graph.info["rows"]
        else:
            self.position["provisional"] = 0
            self.position["shown"] = graph.info["rows"]
            self.position["since"] = graph.time

    def _retain(self) -> None:
        if self.keep and self.position["count"] - self.position["first"] > self.keep:
            self.position["first"] = self.position["count"] - self.keep
            self._tables.execute("DELETE FROM snapshots WHERE number < ?", [self.position["first"]])

    def _put_watcher(self) -> None:
        """Save it now and then, and before retention drops a snapshot that it needs to catch up."""
        oldest_allowed = max(self.position["first"], self._n_scheduled - _MOST_UNWATCHED)
        if self._start or self._is_outdated or self._n_watched < oldest_allowed:
            self._n_watched = self._n_scheduled
            self._put("watched", {"watcher": self.watcher, "count": self._n_watched})

    def _put_report(self) -> None:
        """Keep each step once: as this run words it, or else as an earlier run did."""
        lines = [*self._report, *self._source.report.lines()]
        by_step = {_STEP_ENDS.split(line)[0]: line for line in lines}
        report = list(by_step.values())
        if self._start or report != self._report:
            self._report = report
            self._put("report", {"lines": report})

    def _put_checkpoint(self, learner: Learner) -> None:
        checkpoint.write(self._tables, container.pack(learner))
        # Earlier rows are now needed only to compare the next run's source with.
        self._tables.execute("DELETE FROM rows WHERE last <= ?", [learner.n_rows - resume.OVERLAP])


def _lock(path: Path, stack: ExitStack) -> None:
    """Be the store's only writer until the stack closes."""
    lock = Path(f"{path.resolve()}-lock")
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
