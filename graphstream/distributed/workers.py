"""A pool of Ray workers, and the ways that a learner's work is spread over it."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, NamedTuple, Self

from graphstream.core.learner import Learner
from graphstream.distributed import cluster
from graphstream.distributed.parcel import Parcel, fetch
from graphstream.errors import GraphstreamError, check_number
from graphstream.runtime.loop import Solved
from graphstream.svarm.gradient.learner import GradientSVARM

# A count past these limits is taken for a slip of the hand: each worker is a process.
_MOST_CLUSTER_WORKERS = 10_000
_MOST_LOCAL_WORKERS = max(4 * (os.cpu_count() or 1), 16)
_TASKS_A_WORKER = 2  # one that runs and one that waits, so that no worker idles


class _Task(NamedTuple):
    """A (function, item) pair that was sent, and Ray's reference to the result."""

    parcel: Parcel
    reference: Any

    def item(self) -> Any:
        """A copy of the item, as it was when it was sent."""
        _, item = self.parcel.open()
        return item

    def result(self) -> Any:
        """Wait for the result."""
        return fetch(self.reference).open()


class Workers:
    """Ray, for the length of a ``with`` block. `track` makes one from `workers` and `ray_address`.

    Parameters
    ----------
    workers
        How many workers to use; by default one for each CPU.
    ray_address
        The cluster to join: "HOST:PORT", "ray://HOST:PORT" or "auto". Without it, a local Ray is
        started, which listens on loopback only.

    Examples
    --------
    >>> import graphstream as gs
    >>> model = gs.GradientSVARM()
    >>> with Workers(1) as pool:
    ...     sizes = list(pool.map(abs, [-1, -2]))
    ...     with pool.shard(model):
    ...         model.learn_many(gs.open_source("svar", nodes=3, rows=64))
    ...     [(graph, _)] = pool.graphs(model, due=[None])
    >>> sizes, graph.info["rows"]
    ([1, 2], 64)
    """

    def __init__(self, workers: int | None = None, ray_address: str | None = None):
        if workers is not None:
            most = _MOST_CLUSTER_WORKERS if ray_address else _MOST_LOCAL_WORKERS
            check_number("workers", workers, 1, most, whole=True)
        if ray_address is not None and not isinstance(ray_address, str):
            raise GraphstreamError(
                f"ray_address must be text such as 'HOST:PORT' or 'auto', not {ray_address!r}."
            )
        self.workers = workers
        self.ray_address = ray_address
        self._ray = cluster.import_ray()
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
            raise GraphstreamError(
                "These workers are not running. Use them inside `with Workers(...) as pool:`."
            )
        cpus = max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
        if self.workers and self.workers > cpus:
            raise GraphstreamError(
                f"Ray has {cpus} CPUs, too few for {self.workers} workers. Ask for {cpus} or fewer."
            )
        return self.workers or cpus

    @contextlib.contextmanager
    def shard(self, learner: GradientSVARM) -> Iterator[Any]:
        """Keep a learner's functions on the workers for the length of a block.

        Parameters
        ----------
        learner
            It is used just as before, within the block and after it.
        """
        # That module imports Ray, which is an extra.
        from graphstream.distributed.shards import RayExecutor

        if not isinstance(learner, GradientSVARM):
            raise GraphstreamError(
                f"Only GradientSVARM splits by target, not {type(learner).__name__}. Use track."
            )
        count = self.count
        local = self.ray_address is None and len(self._ray.nodes()) == 1
        with learner.sharded(
            lambda ensemble, rules: RayExecutor(ensemble, rules, count, local)
        ) as executor:
            yield executor

    def map(
        self, function: Callable[[Any], Any], items: Iterable[Any]
    ) -> Generator[Any, None, None]:
        """Apply a function to each item, as Ray tasks. A task whose worker dies is run again.

        Parameters
        ----------
        function
            It takes one item. It may be defined in a script or a notebook.
        items
            They are read a few ahead of the results.

        Yields
        ------
        object
            The results, in the order of the items.
        """
        for task in self._submit(function, items):
            yield task.result()

    def graphs(self, learner: Learner, due: Iterable[Any], live: bool = False) -> Solved:
        """Solve the snapshots of a run. The event loop calls this.

        Parameters
        ----------
        learner
            The learner of the run.
        due
            Iterating it feeds the learner, and it yields when a snapshot is due.
        live
            Whether the source is live. There is then no later snapshot to solve ahead.

        Yields
        ------
        tuple of Graph and Learner
            Each snapshot, with the learner as it was then.
        """
        in_turn = ((learner.graph(), learner) for _ in due)
        if isinstance(learner, GradientSVARM):
            with self.shard(learner):
                yield from in_turn
        elif live:
            yield from in_turn
        else:
            yield from self._back_fill(learner, due)

    def _back_fill(self, learner: Learner, due: Iterable[Any]) -> Solved:
        """Learn here, and solve a copy of the learner on a worker for each snapshot."""
        lineage: dict[Any, Any] = {}  # each graph comes back with its own, but they are one stream
        for task in self._submit(type(learner).graph, (learner for _ in due)):
            graph = task.result()
            graph.lineage = lineage
            yield graph, task.item()

    def _submit(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[_Task]:
        """A task for each item, in order. Each is yielded once enough later ones are under way."""
        apply = self._ray.remote(_apply)
        most_under_way = _TASKS_A_WORKER * self.count
        under_way: deque[_Task] = deque()
        for item in items:
            parcel = Parcel.pack((function, item))
            under_way.append(_Task(parcel, apply.remote(parcel)))
            if len(under_way) >= most_under_way:
                yield under_way.popleft()
        yield from under_way


def _apply(parcel: Parcel) -> Parcel:
    function, item = parcel.open()
    return Parcel.pack(function(item))
