"""Many runs at once: several settings on one source, or one setting on several universes."""

import contextlib
import copy
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.core.source import Block, Source, open_source
from graphstream.distributed.workers import Workers
from graphstream.errors import GraphstreamError
from graphstream.runtime.loop import track


def sweep(
    runs: Mapping[Hashable, tuple[Any, Any]],
    every: int | None = None,
    *,
    workers: int | None = None,
    ray_address: str | None = None,
) -> dict[Hashable, History]:
    """The `History` of each labelled (source, learner) pair, as `track` would give it. Each run is one Ray task.

    Sources are read here, each once, so workers need no files and no network. The learners are left untrained.
    Without `workers` and `ray_address`, the runs take turns in this process.
    """
    if not isinstance(runs, Mapping) or not all(
        isinstance(run, tuple | list) and len(run) == 2 for run in runs.values()
    ):
        raise GraphstreamError("A sweep takes a dict of pairs. Write {label: (source, learner), ...}.")
    pool = None if workers is None and ray_address is None else Workers(workers, ray_address)
    sources = {key: open_source(spec) for key, spec in {id(spec): spec for spec, _ in runs.values()}.items()}
    recordings = {key: _Recording(source) for key, source in sources.items()}
    jobs = ((recordings[id(spec)], learner, every) for spec, learner in runs.values())
    with pool or contextlib.nullcontext():
        results = dict(zip(runs, pool.map(_run, jobs) if pool else map(_run, jobs), strict=True))
    for label, graphs in results.items():
        for graph in graphs:
            sources[id(runs[label][0])].mark(graph)
    return {label: History(graphs) for label, graphs in results.items()}


class _Recording(Source):
    def __init__(self, source: Source):
        super().__init__()
        if source.live:
            raise GraphstreamError("A sweep needs all its rows, and a source is live. Use track for that one.")
        self._blocks = list(source.blocks())
        source.report.announce()
        self.every, self.annotations = source.every, source.annotations

    def blocks(self) -> Iterator[Block]:
        return iter(self._blocks)


def _run(job: tuple[Source, Any, int | None]) -> list[Graph]:
    source, learner, every = job
    return list(track(source, copy.deepcopy(learner), every))
