"""A pool of Ray workers, and the ways that a learner's work is spread over it."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, Self

from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.distributed import cluster
from graphstream.distributed.parcel import Parcel, fetch
from graphstream.errors import GraphstreamError, check_number
from graphstream.svarm.gradient.learner import GradientSVARM


class Workers:
    """Ray, for the length of a ``with`` block. `track` makes one from its `workers` and `ray_address`.

    Parameters
    ----------
    workers
        How many workers to use; by default one for each CPU.
    ray_address
        The cluster to join: "HOST:PORT", "ray://HOST:PORT" or "auto". Without it, a local Ray is started.
    """

    def __init__(self, workers: int | None = None, ray_address: str | None = None):
        if workers is not None:
            check_number(
                "workers", workers, 1, 10_000 if ray_address else max(4 * (os.cpu_count() or 1), 16), whole=True
            )
        if ray_address is not None and not isinstance(ray_address, str):
            raise GraphstreamError(f"ray_address must be text such as 'HOST:PORT' or 'auto', not {ray_address!r}.")
        self._ray = cluster.import_ray()
        self.workers, self.ray_address = workers, ray_address
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(cluster.running(self.workers, self.ray_address))
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.close()

    @property
    def count(self) -> int:
        """How many workers are used."""
        if not self._ray.is_initialized():
            raise GraphstreamError("These workers are not running. Use them inside `with Workers(...) as pool:`.")
        cpus = max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
        if self.workers and self.workers > cpus:
            raise GraphstreamError(f"Ray has {cpus} CPUs, too few for {self.workers} workers. Ask for {cpus} or fewer.")
        return self.workers or cpus

    @contextlib.contextmanager
    def shard(self, learner: GradientSVARM) -> Iterator[Any]:
        """Keep a learner's functions on the workers for the length of a block. It is used just as before."""
        from graphstream.distributed.shards import RayExecutor

        if not isinstance(learner, GradientSVARM):
            raise GraphstreamError(f"Only GradientSVARM splits by target, not {type(learner).__name__}. Use track.")
        count = self.count
        local = self.ray_address is None and len(self._ray.nodes()) == 1
        with learner.sharded(lambda ensemble, rules: RayExecutor(ensemble, rules, count, local)) as executor:
            yield executor

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Generator[Any, None, None]:
        """`function` of each item, in order, as Ray tasks that run a few ahead. A task whose worker dies is rerun."""
        for _, result in self._ahead(function, items):
            yield result

    def graphs(
        self, learner: Learner, due: Iterable[Any], live: bool = False
    ) -> Generator[tuple[Graph, Learner], None, None]:
        """Each snapshot, with the learner as it was then. `due` feeds the learner, and yields when one is due."""
        if isinstance(learner, GradientSVARM) or live:  # a live snapshot has no later one to be solved beside
            with self.shard(learner) if isinstance(learner, GradientSVARM) else contextlib.nullcontext():
                yield from ((learner.graph(), learner) for _ in due)
            return
        lineage: dict[Any, Any] = {}
        for parcel, graph in self._ahead(type(learner).graph, (learner for _ in due)):
            graph.lineage = lineage
            yield graph, parcel.open()[1]

    def _ahead(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[tuple[Parcel, Any]]:
        task, most = self._ray.remote(_apply), 2 * self.count
        running: deque[tuple[Parcel, Any]] = deque()
        for item in items:
            parcel = Parcel.pack((function, item))
            running.append((parcel, task.remote(parcel)))
            if len(running) >= most:
                parcel, reference = running.popleft()
                yield parcel, fetch(reference).open()
        for parcel, reference in running:
            yield parcel, fetch(reference).open()


def _apply(parcel: Parcel) -> Parcel:
    function, item = parcel.open()
    return Parcel.pack(function(item))
