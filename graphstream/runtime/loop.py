"""The one event loop, for files, simulators and live feeds alike."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeAlias

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.outputs import Outputs, Target, check_writable
from graphstream.core.source import Block, Source, open_source
from graphstream.errors import GraphstreamError, check_number
from graphstream.events import Watcher
from graphstream.runtime import ahead
from graphstream.runtime.schedule import SnapshotSchedule, Step

if TYPE_CHECKING:
    from graphstream.runtime.pipelines import Trainer
    from graphstream.store.writer import Store

Solved: TypeAlias = Generator[tuple[Graph, Learner], None, None]
"""Each snapshot, with the learner as it was at that time."""


class Pool(Protocol):
    """Workers that solve the snapshots of a run, for the length of a ``with`` block."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *failure: Any) -> None: ...

    def graphs(self, learner: Learner, due: Iterable[Any], live: bool) -> Solved:
        """The snapshots. Iterating `due` feeds the learner, and yields when one is due."""


class Callbacks(NamedTuple):
    """The caller's functions, as `track` takes them."""

    on_graph: Callable[[Graph], object] | None = None
    on_event: Callable[[dict[str, Any]], object] | None = None
    progress: Callable[[int], object] | None = None


def run(
    source: Any,
    learner: Any,
    every: int | None = None,
    *,
    out: Target | Iterable[Target] = (),
    store: str | os.PathLike[str] | None = None,
    keep: int | None = None,
    callbacks: Callbacks | None = None,
    pool: Pool | None = None,
    sensitivity: float | None = None,
) -> Generator[Graph, None, None]:
    """Check the arguments of `track` at once, and give the generator that does the work."""
    source = open_source(source)
    trainer = _trainer(learner, source, store)
    model = trainer.learner if trainer else _as_learner(learner)
    if every is None:
        every = source.every
    check_number("every", every, 1, whole=True)

    files_in_use = list(source.files)
    writer = _store_writer(store, keep)
    if writer:
        check_writable(writer.path, files_in_use)
        files_in_use.append(writer.path)
    outputs = Outputs(out, files_in_use)

    model.adopt(source)
    model.watch(sensitivity, source.rate or None)
    schedule = SnapshotSchedule(source, model, int(every))
    if trainer:
        schedule.learn = trainer.learn_block
    loop = _Loop(schedule, outputs, writer, callbacks or Callbacks(), pool, sensitivity)
    return schedule.interrupts.guard(loop.graphs())


def _trainer(given: Any, source: Source, store: object) -> "Trainer | None":
    """What trains a river pipeline or union. None for anything else."""
    if isinstance(given, Learner) or not (
        hasattr(given, "steps") or hasattr(given, "transformers")
    ):
        return None
    if store is not None:
        raise GraphstreamError(
            "A store cannot keep the other steps of a pipeline, so the run could not resume. "
            "Track the learner alone, or leave the store out and write the snapshots with out=."
        )
    from graphstream.runtime.pipelines import Trainer  # river's composition is slow to import

    return Trainer(given, source.report)


def _as_learner(given: Learner | str) -> Learner:
    learner = registry.resolve("learner", given)
    if isinstance(learner, Learner):
        return learner
    if isinstance(learner, type):
        kind = f"the class {learner.__name__}"
    else:
        kind = f"a {type(learner).__name__}"
    raise GraphstreamError(
        f"The learner must be a name or an instance such as KernelSVARM(), not {kind}."
    )


def _store_writer(path: str | os.PathLike[str] | None, keep: int | None) -> "Store | None":
    if path is not None:
        from graphstream.store.writer import Store  # a run without a store starts faster

        return Store(Path(path).expanduser(), keep)
    if keep is not None:
        raise GraphstreamError(
            "keep bounds what a store retains. Give a store too, or leave keep out."
        )
    return None


@dataclass
class _Loop:
    """Takes each snapshot that falls due to the store, the sinks and the caller."""

    schedule: SnapshotSchedule
    outputs: Outputs
    store: "Store | None"
    callbacks: Callbacks
    pool: Pool | None
    sensitivity: float | None
    watcher: Watcher | None = None
    resumed_after: Any = None  # the time of the last snapshot of an earlier run
    annotations_passed: int = 0
    alerted_rows: int = 0  # up to which the alerts have been delivered
    unsolved: deque[Step] = field(default_factory=deque)  # workers may be a few snapshots behind

    def graphs(self) -> Generator[Graph, None, None]:
        source = self.schedule.source
        learner = self.schedule.learner
        self.alerted_rows = learner.n_rows
        if self.callbacks.on_event or self.outputs.want_events:
            self.watcher = Watcher()
        with ExitStack() as stack:
            if self.store:
                stack.enter_context(self.store.opened(source, learner, self.schedule.every))
                stack.callback(self._note_outputs, self.store)
                self.outputs.take_over(self.store.owed)
            stack.enter_context(self.outputs.opened(source))
            stack.enter_context(self.schedule.opened())
            if self.store:
                self._resume(self.store)
                learner.watch(self.sensitivity, source.rate or None)  # the store has replaced it
                if learner.traits != source.traits:
                    learner.adopt(source)
            if not self.schedule.interrupt:
                yield from self._new_graphs()
            if self.store:
                self.store.finish(learner)
            source.report.announce()
            # Ctrl-C is the normal end of a live source. Any other has been cut short.
            if self.schedule.interrupt and not source.live:
                raise self.schedule.interrupt

    def _new_graphs(self) -> Generator[Graph, None, None]:
        learner = self.schedule.learner
        with ExitStack() as stack:
            due = stack.enter_context(closing(self._learn_until_due()))
            if self.pool:
                live = self.schedule.source.live
                solved = stack.enter_context(self.pool).graphs(learner, due, live=live)
            else:
                graphs = stack.enter_context(closing(ahead.graphs(self.schedule, due)))
                solved = ((graph, learner) for graph in graphs)
            for graph, learner_then in stack.enter_context(closing(solved)):
                self._deliver(graph, learner_then)
                yield graph

    def _resume(self, store: "Store") -> None:
        """Go on from where the store ends, and give the sinks the history that it holds."""
        self.outputs.resume(store.snapshots(), store.position["first"], store.exports)
        schedule = self.schedule
        schedule.wait_for(lambda: store.read_past(schedule.blocks))
        if not schedule.interrupt:
            schedule.blocks = store.catch_up(schedule.learner, schedule.blocks)
        schedule.last_snapshot_rows = store.position["shown"]
        self.resumed_after = store.position["since"]
        self.watcher = store.watcher
        if store.position["count"]:
            self.alerted_rows = store.watcher.rows
        else:
            self.alerted_rows = store.position["shown"]

    def _note_outputs(self, store: "Store") -> None:
        store.settle(self.outputs.owed())
        store.note_exports(self.outputs.extents)

    def _learn_until_due(self) -> Generator[None, None, None]:
        """Learn, and yield each time that a snapshot is due."""
        learner = self.schedule.learner
        unstored: list[Block] = []
        with closing(self.schedule.steps()) as steps:
            for step in steps:
                if self.store:
                    unstored += step.blocks
                if self.callbacks.progress:
                    self.callbacks.progress(learner.n_rows)
                if step.due:
                    self.unsolved.append(step._replace(blocks=unstored))
                    unstored = []
                    yield
                elif self.store and not self.unsolved:  # rows may not overtake a snapshot
                    self.store.add(unstored, None, learner)
                    self.store.settle(self.outputs.owed())
                    unstored = []

    def _deliver(self, graph: Graph, learner: Learner) -> None:
        """Hand a snapshot on: to the store first, so that no later run tells its events again."""
        step = self.unsolved.popleft()
        self.schedule.source.mark(graph)
        graph.alerts = [alert for alert in graph.alerts if alert["row"] > self.alerted_rows]
        self.alerted_rows = graph.info["rows"]
        graph.annotations = self._annotations_until(graph.time)
        if self.watcher:
            graph.events = self.watcher.watch(graph)
        if self.store:
            self.store.owe(self.outputs.owed(graph))  # in the same commit, so a kill loses none
            self.store.add(step.blocks, graph, learner)
        self.outputs.write(graph)
        self._call_back(graph)

    def _annotations_until(self, time: Any) -> list[tuple[Any, str]]:
        """The source's annotations up to a time, but for those that a snapshot carries already."""
        later = self.schedule.source.annotations[self.annotations_passed :]
        passed = list(itertools.takewhile(lambda annotation: annotation[0] <= time, later))
        self.annotations_passed += len(passed)
        if self.resumed_after is None:
            return passed
        return [annotation for annotation in passed if annotation[0] > self.resumed_after]

    def _call_back(self, graph: Graph) -> None:
        if self.callbacks.on_graph:
            self.callbacks.on_graph(graph)
        if self.callbacks.on_event:
            for event in graph.events or ():
                self.callbacks.on_event(event)
