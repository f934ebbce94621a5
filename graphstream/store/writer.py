"""Writes a run to a store, a snapshot and its rows at a time, and brings a learner back from it."""

import dataclasses
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError, check_number
from graphstream.events import Watcher
from graphstream.state import container as state
from graphstream.store import checkpoint, database, resume
from graphstream.store.reader import Snapshots

_UNWATCHED = 32  # the most snapshots that the watcher sees again on resume
_FIELDS = [field.name for field in dataclasses.fields(Graph) if field.name != "lineage"]
_PENDING = 4096  # the most rows that wait for a snapshot before they are committed alone


class Store:
    """The one writer of a store.

    Attributes
    ----------
    position
        How far the run has come: the `rows` learned and the `time` of the last; the rows `shown` by the last
        scheduled snapshot, and its time (`since`); the rows shown by a `provisional` snapshot,
        or 0; the numbers of the snapshots retained, from `first` to before `count`.
    watcher
        The watcher of events, as it is after the last scheduled snapshot.
    """

    _tables: sqlite3.Connection
    _source: Source

    def __init__(self, path: Path, keep: int | None = None):
        if keep is not None:
            check_number("keep", keep, 1, whole=True)
        self.path, self.keep = path, keep
        self.position: dict[str, Any] = {}
        self.watcher = Watcher()
        self._watched = 0  # the snapshots that the stored watcher has seen
        self._pending: list[Block] = []
        self._seam: resume.Seam | None = None
        self._opening: tuple[dict[str, Any], list[Any]] | None = None  # written with the first commit
        self._report: list[str] = []
        self._schedule = checkpoint.Schedule()

    @contextmanager
    def opened(self, source: Source, learner: Learner, every: int) -> Iterator[None]:
        """Take the store for a run. If it holds one, bring the learner to where that stopped."""
        self._source = source
        settings = resume.settings(source, learner, every) | {"files": [str(f.resolve()) for f in source.files]}
        with ExitStack() as stack:
            self._lock(stack)
            if not self.path.exists():
                stack.callback(lambda: self.path.unlink(missing_ok=True) if self._opening else None)
            with database.translated(self.path):
                self._opening = (settings, [b"".join(state.pack(learner))])
                self._tables = stack.enter_context(closing(database.connect(self.path, "mode=rwc")))
                self._tables.execute("PRAGMA synchronous = NORMAL")
                if database.has_tables(self._tables, self.path):
                    stored = database.fact(self._tables, self.path, "settings")
                    resume.check_settings(self.path, stored, settings)
                    self._restore(
                        learner, named="tickers" in settings["source"], moved=stored["files"] != settings["files"]
                    )
                else:
                    self._tables.executescript(database.LOGGING)
                    self.position = {"rows": learner.n_rows, "time": None, "shown": learner.n_rows, "since": None}
                    self.position |= {"provisional": 0, "first": 0, "count": 0}
            yield

    def scheduled(self) -> Sequence[Graph]:
        """The stored snapshots, without a provisional one."""
        return [] if self._opening else Snapshots(self.path)[: -1 if self.position["provisional"] else None]

    def unseen(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """A source's blocks, less the rows that the store has learned."""
        return self._seam.unseen(blocks) if self._seam else blocks

    def add(self, parts: list[Block], graph: Graph | None, learner: Learner, provisional: bool = False) -> None:
        """Take rows, the snapshot that they led to if there is one, and the learner as it is after them."""
        self._pending += [Block(part.times, part.nodes, np.array(part.values), part.gaps) for part in parts]
        idle = self._source.live and not self._source.behind()
        if graph or (self._pending and (idle or learner.n_rows - self.position["rows"] >= _PENDING)):
            self._commit(learner, graph, provisional=provisional)

    def finish(self, learner: Learner) -> None:
        """Commit what remains, as the run ends."""
        if self._pending or not self._opening:
            self._commit(learner, closing=True)

    def _lock(self, stack: ExitStack) -> None:
        lock = Path(f"{self.path.resolve()}-lock")
        try:
            stack.enter_context(filelock.FileLock(lock, timeout=0, thread_local=False))
        except filelock.Timeout:
            raise GraphstreamError(
                f"Another run is writing to the store {self.path}. Stop that run, or name a new store."
            ) from None
        except OSError as error:
            raise GraphstreamError(f"Cannot write {self.path}: {error.strerror}. Choose another path.") from error
        if os.name == "posix":  # elsewhere filelock removes the file itself
            stack.callback(lock.unlink, missing_ok=True)

    def _restore(self, learner: Learner, named: bool, moved: bool) -> None:
        self._opening = None
        self.position = database.fact(self._tables, self.path, "position")
        self._report = database.fact(self._tables, self.path, "report")["lines"]
        saved = checkpoint.read(self._tables, self.path)
        for block in self._rows(after=saved.n_rows):
            saved.learn_block(block)
        if saved.n_rows != self.position["rows"]:
            raise state.damaged(f"The store {self.path}", "rows are missing")
        vars(learner).clear()
        vars(learner).update(vars(saved))
        past = pd.concat(block.to_frame() for block in self._rows(after=saved.n_rows - resume.OVERLAP))
        self._seam = resume.Seam(self.path, past, named, moved)
        watched = database.fact(self._tables, self.path, "watched")
        self.watcher, self._watched = watched["watcher"], watched["count"]
        for graph in self.scheduled()[self._watched - self.position["first"] :]:
            self.watcher.watch(graph)

    def _rows(self, after: int) -> Iterator[Block]:
        for (data,) in self._tables.execute("SELECT blocks FROM rows WHERE last > ? ORDER BY last", [after]):
            yield from (Block(*fields) for fields in database.unpacked(data, self.path, list))

    def _commit(
        self, learner: Learner, graph: Graph | None = None, provisional: bool = False, closing: bool = False
    ) -> None:
        with database.translated(self.path), self._tables:
            self._tables.execute("BEGIN IMMEDIATE")
            if self._opening:
                for statement in database.SCHEMA:
                    self._tables.execute(statement)
                self._put("settings", self._opening[0])
                checkpoint.write(self._tables, self._opening[1])
            self._put_rows(learner.n_rows)
            if graph:
                self._put_snapshot(graph, provisional)
            self._retain()
            self._put("position", self.position)
            self._put_report()
            self._put_watcher()
            if self._schedule.due(learner, closing):
                checkpoint.write(self._tables, state.pack(learner))
                self._tables.execute("DELETE FROM rows WHERE last <= ?", [learner.n_rows - resume.OVERLAP])
        self._opening = None

    def _put(self, name: str, value: dict[str, Any]) -> None:
        upsert = "INSERT INTO facts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
        self._tables.execute(upsert, [name, b"".join(state.pack(value))])

    def _put_rows(self, last: int) -> None:
        if self._pending:
            data = b"".join(state.pack([[b.times, b.nodes, b.values, b.gaps] for b in self._pending]))
            self._tables.execute("INSERT INTO rows VALUES (?, ?)", [last, data])
            self.position |= {"rows": last, "time": self._pending[-1].times[-1]}
            self._pending = []

    def _put_snapshot(self, graph: Graph, provisional: bool) -> None:
        number = self.position["count"] - bool(self.position["provisional"])
        data = b"".join(state.pack({name: getattr(graph, name) for name in _FIELDS}))
        cells = [number, b"".join(state.pack([graph.time])), data]
        self._tables.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)", cells)
        self.position |= {"count": number + 1, "provisional": graph.info["rows"] if provisional else 0}
        if not provisional:
            self.position |= {"shown": graph.info["rows"], "since": graph.time}

    def _retain(self) -> None:
        if self.keep and self.position["count"] - self.position["first"] > self.keep:
            self.position["first"] = self.position["count"] - self.keep
            self._tables.execute("DELETE FROM snapshots WHERE number < ?", [self.position["first"]])

    def _put_watcher(self) -> None:
        """Save it now and then, and before retention drops a snapshot that it would need to catch up."""
        count = self.position["count"] - bool(self.position["provisional"])
        if self._opening or self._watched < max(self.position["first"], count - _UNWATCHED):
            self._watched = count
            self._put("watched", {"watcher": self.watcher, "count": count})

    def _put_report(self) -> None:
        """Keep each step once: as this run words it, or else as an earlier run did."""
        lines = {re.split(r" \(\d|: ", line)[0]: line for line in [*self._report, *self._source.report.lines()]}
        if self._opening or list(lines.values()) != self._report:
            self._report = list(lines.values())
            self._put("report", {"lines": self._report})
