"""The one event loop, for files, simulators and live feeds alike."""

import copy
import itertools
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.outputs import Outputs, Target, check_writable
from graphstream.core.source import Block, open_source
from graphstream.errors import GraphstreamError, check_number
from graphstream.events import Watcher
from graphstream.runtime.schedule import Schedule, Step

if TYPE_CHECKING:
    from graphstream.store.writer import Store


def track(
    source: Any,
    learner: Learner | str = "svarm",
    every: int | None = None,
    *,
    out: Target | Iterable[Target] = (),
    store: str | os.PathLike[str] | None = None,
    keep: int | None = None,
    on_graph: Callable[[Graph], object] | None = None,
    on_event: Callable[[dict[str, Any]], object] | None = None,
    progress: Callable[[int], object] | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
) -> Generator[Graph, None, None]:
    """Feed a source to a learner, and yield a snapshot every `every` rows and one after the last row.

    Nothing is learned until the result is iterated. Ctrl-C yields a closing snapshot and completes the outputs.
    That is how a live source ends; on any other source, KeyboardInterrupt follows.

    Parameters
    ----------
    source
        A Source, or whatever `open_source` takes.
    learner
        A learner, which is trained in place, or the name of one.
    every
        Rows between snapshots. By default, what the source suggests.
    out
        Sinks, or paths whose endings choose them.
    store
        An SQLite file that keeps the run. If it holds one already, the run resumes: only new snapshots are
        yielded, and the sinks get the whole history.
    keep
        The number of latest snapshots that the store retains. By default, all.
    on_graph, on_event
        Called with each new snapshot, and with each of its events. Ctrl-C does not cut them short.
    progress
        Called now and then with the number of rows learned so far.
    workers, ray_address
        Spread the work over this many workers of a local Ray, or over the cluster at this address.
    """
    source = open_source(source)
    model = registry.resolve("learner", learner)
    if not isinstance(model, Learner):
        kind = f"the class {model.__name__}" if isinstance(model, type) else f"a {type(model).__name__}"
        mend = " Give the learner alone, or call the pipeline's learn_one on each row of the source."
        raise GraphstreamError(
            f"The learner must be a name or an instance such as KernelSVARM(), not {kind}."
            + mend * hasattr(model, "steps")
        )
    every = source.every if every is None else every
    check_number("every", every, 1, whole=True)
    taken = list(source.files)
    journal = None
    if store is not None:
        from graphstream.store.writer import Store

        journal = Store(Path(store).expanduser(), keep)
        check_writable(journal.path, taken)
        taken.append(journal.path)
    elif keep is not None:
        raise GraphstreamError("keep bounds what a store retains. Give a store too, or leave keep out.")
    outputs = Outputs(out, taken)
    run = _Run(Schedule(source, model, int(every)), outputs, journal, on_graph, on_event, progress)
    if workers is not None or ray_address is not None:
        from graphstream.distributed import Workers

        run.pool = Workers(workers, ray_address)
    if on_event or outputs.want_events:
        run.watcher = Watcher()
    return run.schedule.gate.guard(run.graphs())


@dataclass
class _Run:
    """Takes each snapshot that falls due to the store, the sinks and the caller."""

    schedule: Schedule
    outputs: Outputs
    store: "Store | None"
    on_graph: Callable[[Graph], object] | None
    on_event: Callable[[dict[str, Any]], object] | None
    progress: Callable[[int], object] | None
    pool: Any = None
    watcher: Watcher | None = None
    since: Any = None  # the time of the last scheduled snapshot of an earlier run
    marks: int = 0  # the annotations already passed
    waiting: deque[Step] = field(default_factory=deque)  # workers may solve a few snapshots behind the learner

    def graphs(self) -> Generator[Graph, None, None]:
        source, learner = self.schedule.source, self.schedule.learner
        with ExitStack() as stack:
            if self.store:
                stack.enter_context(self.store.opened(source, learner, self.schedule.every))
            stack.enter_context(self.outputs.opened(source))
            if self.store:
                self._resume(self.store)
            due = stack.enter_context(closing(self._due()))
            solved = ((learner.graph(), learner) for _ in due)
            if self.pool:
                solved = stack.enter_context(self.pool).graphs(learner, due, live=source.live)
            for graph, state in stack.enter_context(closing(solved)):
                if self._deliver(graph, state):
                    yield graph
            if self.store:
                self.store.finish(learner)
            source.report.announce()
            if self.schedule.stop and not source.live:
                raise self.schedule.stop

    def _resume(self, store: "Store") -> None:
        self.schedule.shown, self.since, self.watcher = store.position["shown"], store.position["since"], store.watcher
        self.schedule.select = store.unseen
        for graph in store.scheduled() if self.outputs else ():
            self.outputs.write(graph)

    def _due(self) -> Generator[None, None, None]:
        """Learn, and yield each time that a snapshot is due."""
        parts: list[Block] = []
        with closing(self.schedule.steps()) as steps:
            for step in steps:
                parts += step.parts if self.store else []
                if self.progress:
                    self.progress(self.schedule.learner.n_rows)
                if step.due:
                    self.waiting.append(Step(parts, True, step.closing))
                    parts = []
                    yield
                elif self.store and not self.waiting:
                    self.store.add(parts, None, self.schedule.learner)
                    parts = []

    def _deliver(self, graph: Graph, state: Learner) -> bool:
        """False for a closing snapshot that an earlier run has delivered already."""
        step, source = self.waiting.popleft(), self.schedule.source
        source.mark(graph)
        passed = list(itertools.takewhile(lambda mark: mark[0] <= graph.time, source.annotations[self.marks :]))
        self.marks += len(passed)
        graph.annotations = [mark for mark in passed if self.since is None or mark[0] > self.since]
        if self.watcher:  # a later run may replace the closing snapshot, so that leaves no trace in the watcher
            graph.events = (copy.deepcopy(self.watcher) if step.closing else self.watcher).watch(graph)
        new = not self.store or graph.info["rows"] != self.store.position["provisional"]
        if self.store and new:
            self.store.add(step.parts, graph, state, provisional=step.closing)
        self.outputs.write(graph)
        if self.on_graph and new:
            self.on_graph(graph)
        if self.on_event and new:
            for event in graph.events or ():
                self.on_event(event)
        return new
