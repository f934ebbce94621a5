"""Many runs at once: several settings on one source, or one setting on several universes."""

import copy
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.core.source import Block, Source, open_source
from graphstream.distributed.workers import Workers
from graphstream.errors import GraphstreamError
from graphstream.runtime import loop


def sweep(
    runs: Mapping[Hashable, tuple[Any, Any]],
    every: int | None = None,
    *,
    workers: int | None = None,
    ray_address: str | None = None,
) -> dict[Hashable, History]:
    """Track several (source, learner) pairs, each as one Ray task.

    Sources are read here, each once, so workers need no files and no network. The learners are left
    untrained.

    Parameters
    ----------
    runs
        A (source, learner) pair for each label, both as `track` takes them.
    every
        Rows between snapshots. By default, what each source suggests.
    workers, ray_address
        As for `Workers`. Without either, the runs take turns in this process.

    Returns
    -------
    dict
        The `History` of each label, as `track` would give it.

    Examples
    --------
    >>> market = "market:nodes=8,rows=300"
    >>> runs = {window: (market, f"laplacian:window={window}") for window in (100, 200)}
    >>> {window: len(history) for window, history in sweep(runs, every=100).items()}
    {100: 3, 200: 2}
    """
    if not isinstance(runs, Mapping) or not all(map(_is_pair, runs.values())):
        raise GraphstreamError(
            "A sweep takes a dict of pairs. Write {label: (source, learner), ...}."
        )
    pool = None
    if workers is not None or ray_address is not None:
        pool = Workers(workers, ray_address)

    # By identity, since a DataFrame or a list of paths cannot be a key.
    specs = {id(spec): spec for spec, _ in runs.values()}
    sources = {key: open_source(spec) for key, spec in specs.items()}
    in_memory = {key: _InMemory(source) for key, source in sources.items()}
    jobs = [_Job(in_memory[id(spec)], learner, every) for spec, learner in runs.values()]
    if pool:
        with pool:
            results = list(pool.map(_run, jobs))
    else:
        results = [_run(job) for job in jobs]

    histories = {}
    for (label, (spec, _)), graphs in zip(runs.items(), results, strict=True):
        for graph in graphs:
            sources[id(spec)].mark(graph)  # the source itself did not travel
        histories[label] = History(graphs)
    return histories


class _InMemory(Source):
    """The rows of another source, read once, in a form that can be sent to a worker."""

    def __init__(self, source: Source):
        super().__init__()
        if source.live:
            raise GraphstreamError(
                "A sweep needs all its rows, and a source is live. Use track for that one."
            )
        self._blocks = list(source.blocks())
        source.report.announce()
        self.every = source.every
        self.annotations = source.annotations

    def blocks(self) -> Iterator[Block]:
        return iter(self._blocks)


class _Job(NamedTuple):
    source: Source
    learner: Any
    every: int | None


def _is_pair(run: Any) -> bool:
    return isinstance(run, tuple | list) and len(run) == 2


def _run(job: _Job) -> list[Graph]:
    return list(loop.run(job.source, copy.deepcopy(job.learner), job.every))
