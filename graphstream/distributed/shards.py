"""A GradientSVARM's targets on Ray actors.

An actor that dies is rebuilt from its last checkpoint and the calls since.
"""

import copy
import logging
from typing import Any, NamedTuple

import numpy as np
import ray

from graphstream.distributed.parcel import Parcel, fetch
from graphstream.errors import GraphstreamError
from graphstream.numeric import limits
from graphstream.svarm.gradient.ensemble import Ensemble, Executor
from graphstream.svarm.gradient.expansion import Rule
from graphstream.svarm.gradient.feature_map import TILE
from graphstream.typing import Array

CHECKPOINT_EVERY = 32  # calls that change a shard; with blocks of 32 rows, about a thousand rows
_ATTEMPTS = 3  # an actor that dies so often on end will not be saved by another restart
_LOST = (
    ray.exceptions.RayActorError,
    ray.exceptions.OutOfMemoryError,
    ray.exceptions.ObjectLostError,
)


class Shard:
    """The ensemble of some targets, in a process of its own.

    Ray's shared arrays are read-only, so it copies what it is sent.
    """

    def start(self, rules: Parcel, ensemble: Ensemble) -> None:
        """Take up a checkpoint."""
        self.rules = rules.open()
        self.ensemble = copy.deepcopy(ensemble)

    def run(self, method: str, *arguments: Any) -> Any:
        """Call a method of the ensemble."""
        return getattr(self.ensemble, method)(self.rules, *copy.deepcopy(arguments))

    def size(self) -> int:
        """The bytes of the arrays that no other shard has."""
        expansions = self.ensemble.expansions
        return sum(getattr(part, name).nbytes for part in expansions for name in part.BY_TARGET)

    @ray.method(num_returns=2)
    def checkpoint(self) -> tuple[Ensemble, None]:
        """The ensemble, which stays in Ray's object store, and a receipt to wait for instead."""
        return self.ensemble, None


# Ray would restart an actor with its constructor alone, and retried calls lose their order.
_as_actor = ray.remote(num_cpus=1, max_restarts=0, max_task_retries=0, scheduling_strategy="SPREAD")
_Actor: Any = _as_actor(Shard)


class _Call(NamedTuple):
    """A method of `Shard`, with its arguments."""

    method: str
    arguments: tuple[Any, ...] = ()


class _Reply(NamedTuple):
    """Ray's reference to the first result of a call, and the value of its last."""

    reference: Any
    value: Any


class _Supervisor:
    """Keeps an actor, and all that it takes to make it again: a checkpoint and the calls since."""

    def __init__(self, rules: Parcel, ensemble: Ensemble):
        self.rules = rules
        self.targets = ensemble.targets
        self.checkpoint = ray.put(ensemble)
        self.log: list[_Call] = []
        self._spawn()

    def send(self, call: _Call) -> list[Any]:
        """Start a call, and give the references of its results."""
        references = getattr(self.actor, call.method).remote(*call.arguments)
        return references if isinstance(references, list) else [references]

    def receive(self, call: _Call, references: list[Any]) -> _Reply:
        """Wait for a call that was sent. If the actor has died, repeat the call on a new one."""
        for attempt in range(_ATTEMPTS):
            try:
                if attempt > 0:
                    ray.kill(self.actor)
                    self._spawn()
                    references = self.send(call)
                while self._restoring:  # an error in these would otherwise pass unseen
                    fetch(self._restoring.pop(0))
                return _Reply(references[0], fetch(references[-1]))
            except _LOST as error:
                cause = error
                logger = logging.getLogger("graphstream")
                logger.warning("A worker has died. Restoring it from its checkpoint.")
        raise GraphstreamError(
            f"A worker died {_ATTEMPTS} times on end ({type(cause).__name__}). "
            "It may lack memory, or its machine may be gone with its checkpoint. "
            "Add machines, or resume from a store."
        ) from cause

    def _spawn(self) -> None:
        self.actor = _Actor.remote()
        self._restoring = [self.actor.start.remote(self.rules, self.checkpoint)]
        for call in self.log:
            self._restoring += self.send(call)


class RayExecutor(Executor):
    """Runs a learner's ensemble as shards, each with whole tiles of the targets.

    Parameters
    ----------
    ensemble, rules
        As for `Executor`.
    count
        The number of shards.
    local
        Whether they all use this machine's memory.
    """

    def __init__(self, ensemble: Ensemble, rules: list[Rule], count: int, local: bool):
        self._local = local
        self._nodes = len(ensemble.targets)
        parcel = Parcel.pack(rules)
        no_targets = [np.zeros(0, np.int64)] * count
        self.supervisors = [
            _Supervisor(parcel, ensemble.take(targets))
            for targets in _distribute(ensemble.targets, no_targets)
        ]

    def by_target(self, method: str, *arguments: Any) -> Array:
        calls = self._to_all(_Call("run", (method, *arguments)))
        replies = self._change(calls) if method == "learn" else self._ask(calls)
        rows = len(replies[0].value)
        whole = np.empty((rows, self._nodes))
        for supervisor, reply in zip(self.supervisors, replies, strict=True):
            whole[:, supervisor.targets] = reply.value
        return whole

    def look(self, *arguments: Any) -> list[Any]:
        replies = self._ask(self._to_all(_Call("run", ("look", *arguments))))
        return [part for reply in replies for part in reply.value]

    def reindex(self, origin: Array, prior: Array | None) -> None:
        staying = [np.flatnonzero(np.isin(origin, each.targets)) for each in self.supervisors]
        arriving = np.flatnonzero(origin < 0)
        partition = _distribute(arriving, staying)
        self._nodes = len(origin)
        for supervisor, targets in zip(self.supervisors, partition, strict=True):
            supervisor.targets = targets
        self._change([_Call("run", ("reindex", origin, targets, prior)) for targets in partition])

    def gather(self) -> Ensemble:
        size = sum(reply.value for reply in self._ask(self._to_all(_Call("size"))))
        mend = "A learner this large cannot be saved: run it without a store."
        limits.check_size(self._nodes, 2 * size, mend)  # the parts, and the whole beside them
        self._checkpoint()
        return Ensemble.join(ray.get([each.checkpoint for each in self.supervisors]))

    def share(self, nodes: int) -> int:
        return nodes if self._local else 0

    def close(self) -> None:
        """End the actors."""
        for supervisor in self.supervisors:
            ray.kill(supervisor.actor)

    def _to_all(self, call: _Call) -> list[_Call]:
        return [call] * len(self.supervisors)

    def _ask(self, calls: list[_Call]) -> list[_Reply]:
        """Make one call of each shard. All are sent first, so that they run side by side."""
        sent = list(map(_Supervisor.send, self.supervisors, calls))
        return list(map(_Supervisor.receive, self.supervisors, calls, sent))

    def _change(self, calls: list[_Call]) -> list[_Reply]:
        """As `_ask`, for calls that change the shards, and that a new actor must repeat."""
        replies = self._ask(calls)
        for supervisor, call in zip(self.supervisors, calls, strict=True):
            supervisor.log.append(call)
        if len(self.supervisors[0].log) >= CHECKPOINT_EVERY:
            self._checkpoint()
        return replies

    def _checkpoint(self) -> None:
        replies = self._ask(self._to_all(_Call("checkpoint")))
        for supervisor, reply in zip(self.supervisors, replies, strict=True):
            supervisor.checkpoint = reply.reference
            supervisor.log = []


def _distribute(targets: Array, partition: list[Array]) -> list[Array]:
    """Add each tile of new targets to the shard that has the fewest.

    A whole tile is computed as it is in one process, and so rounds alike.
    """
    partition = list(partition)
    for start in range(0, len(targets), TILE):
        smallest = int(np.argmin([len(held) for held in partition]))
        partition[smallest] = np.union1d(partition[smallest], targets[start : start + TILE])
    return partition
