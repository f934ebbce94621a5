"""The one event loop, for files, simulators and live feeds alike."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from graphstream import registry
from graphstream.errors import GraphstreamError, check_number
from graphstream.graph import Graph
from graphstream.learner import Learner
from graphstream.sink import Sink
from graphstream.source import Source, open_source


def track(
    source: Any,
    learner: Learner | str = "svarm",
    every: int | None = None,
    *,
    out: Iterable[Sink | str | os.PathLike[str]] = (),
) -> Iterator[Graph]:
    """Feed a source to a learner, and yield a snapshot every `every` rows and one after the last row."""
    source = open_source(source)
    model = registry.resolve("learner", learner)
    every = source.every if every is None else every
    check_number("every", every, 1, whole=True)
    sinks = [s if isinstance(s, Sink) else registry.create("sink", Path(s).suffix[1:].lower(), s) for s in out]
    return _deliver(_snapshots(source, model, every), source, sinks)


def _deliver(graphs: Iterator[Graph], source: Source, sinks: list[Sink]) -> Iterator[Graph]:
    try:
        for sink in sinks:
            sink.open(source)
        marks = 0
        for graph in graphs:
            source.mark(graph)
            graph.annotations = [mark for mark in source.annotations[marks:] if mark[0] <= graph.time]
            marks += len(graph.annotations)
            for sink in sinks:
                sink.write(graph)
            yield graph
    except Exception:
        for sink in sinks:
            sink.abort()
        raise
    source.report.announce()
    for sink in sinks:
        sink.close()


def _snapshots(source: Source, learner: Learner, every: int) -> Iterator[Graph]:
    shown = learner.n_rows
    for block in source.blocks():
        while len(block):
            due = every - learner.n_rows % every
            learner.learn_block(block[:due])
            block = block[due:]
            if learner.n_rows % every == 0 and learner.n_rows >= learner.min_rows and not source.behind():
                shown = learner.n_rows
                yield learner.graph()
    if learner.n_rows < learner.min_rows:
        raise GraphstreamError(f"Only {learner.n_rows} rows; the learner needs {learner.min_rows}. Give more.")
    if learner.n_rows > shown:
        yield learner.graph()
