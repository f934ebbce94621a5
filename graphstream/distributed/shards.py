"""A GradientSVARM's targets on Ray actors. One that dies is rebuilt from its checkpoint and the calls since."""

import copy
import logging
from typing import Any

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
_ATTEMPTS = 3
_LOST = (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError, ray.exceptions.ObjectLostError)


class Shard:
    """One ensemble, in a process of its own. Ray's shared arrays are read-only, so it copies what it is sent."""

    def start(self, rules: Parcel, ensemble: Ensemble) -> None:
        self.rules, self.ensemble = rules.open(), copy.deepcopy(ensemble)

    def run(self, method: str, *arguments: Any) -> Any:
        return getattr(self.ensemble, method)(self.rules, *copy.deepcopy(arguments))

    def size(self) -> int:
        return sum(getattr(part, name).nbytes for part in self.ensemble.expansions for name in part.BY_TARGET)

    @ray.method(num_returns=2)
    def checkpoint(self) -> tuple[Ensemble, None]:
        """The ensemble, which stays in Ray's object store, and a receipt that is cheap to wait for."""
        return self.ensemble, None


# Ray would restart an actor with its constructor alone, and retried calls lose their order.
_Actor: Any = ray.remote(num_cpus=1, max_restarts=0, max_task_retries=0, scheduling_strategy="SPREAD")(Shard)


class _Member:
    """An actor, and all that it takes to make it again."""

    def __init__(self, rules: Parcel, ensemble: Ensemble):
        self.rules, self.targets = rules, ensemble.targets
        self.checkpoint, self.log = ray.put(ensemble), list[tuple[Any, ...]]()
        self._spawn()

    def _spawn(self) -> None:
        self.actor = _Actor.remote()
        self.replay = [self.actor.start.remote(self.rules, self.checkpoint)]
        self.replay += [self.actor.run.remote(*call) for call in self.log]

    def send(self, name: str, *arguments: Any) -> list[Any]:
        """The references of a call's results. The last one shows that it is done."""
        sent = getattr(self.actor, name).remote(*arguments)
        return sent if isinstance(sent, list) else [sent]

    def receive(self, sent: list[Any], name: str, *arguments: Any) -> tuple[list[Any], Any]:
        """The references and the last result of a call, which is repeated on a new actor if this one has died."""
        for attempt in range(_ATTEMPTS):
            try:
                if attempt:
                    ray.kill(self.actor)
                    self._spawn()
                    sent = self.send(name, *arguments)
                while self.replay:
                    fetch(self.replay.pop(0))
                return sent, fetch(sent[-1])
            except _LOST as error:
                cause = error
                logging.getLogger("graphstream").warning("A worker has died. Restoring it from its checkpoint.")
        raise GraphstreamError(
            f"A worker died {_ATTEMPTS} times on end ({type(cause).__name__}). It may lack memory, or its machine may "
            "be gone with its checkpoint. Add machines, or resume from a store."
        ) from cause


class RayExecutor(Executor):
    """Deals the targets out in whole tiles, which round exactly as they do in one process."""

    def __init__(self, ensemble: Ensemble, rules: list[Rule], count: int, local: bool):
        self._local, self._nodes = local, len(ensemble.targets)
        parcel, hands = Parcel.pack(rules), _deal([np.zeros(0, np.int64)] * count, ensemble.targets)
        self.members = [_Member(parcel, ensemble.take(targets)) for targets in hands]

    def by_target(self, method: str, *arguments: Any) -> Array:
        parts = self._run([(method, *arguments)] * len(self.members), changes=method == "learn")
        whole = np.empty((len(parts[0]), self._nodes))
        for member, part in zip(self.members, parts, strict=True):
            whole[:, member.targets] = part
        return whole

    def look(self, *arguments: Any) -> list[Any]:
        return [part for parts in self._run([("look", *arguments)] * len(self.members)) for part in parts]

    def reindex(self, origin: Array) -> None:
        staying = [np.flatnonzero(np.isin(origin, member.targets)) for member in self.members]
        self._nodes = len(origin)
        for member, targets in zip(self.members, _deal(staying, np.flatnonzero(origin < 0)), strict=True):
            member.targets = targets
        self._run([("reindex", origin, member.targets) for member in self.members], changes=True)

    def gather(self) -> Ensemble:
        size = sum(result for _, result in self._ask("size"))
        limits.check_size(self._nodes, 2 * size, "A learner this large cannot be saved: run it without a store.")
        self._checkpoint()
        return Ensemble.join(ray.get([member.checkpoint for member in self.members]))

    def share(self, nodes: int) -> int:
        return nodes if self._local else 0

    def close(self) -> None:
        """End the actors."""
        for member in self.members:
            ray.kill(member.actor)

    def _ask(self, name: str, calls: list[tuple[Any, ...]] | None = None) -> list[tuple[list[Any], Any]]:
        work = list(zip(self.members, calls or [()] * len(self.members), strict=True))
        sent = [member.send(name, *call) for member, call in work]
        return [member.receive(refs, name, *call) for (member, call), refs in zip(work, sent, strict=True)]

    def _run(self, calls: list[tuple[Any, ...]], changes: bool = False) -> list[Any]:
        results = [result for _, result in self._ask("run", calls)]
        if changes:
            for member, call in zip(self.members, calls, strict=True):
                member.log.append(call)
            if len(self.members[0].log) >= CHECKPOINT_EVERY:
                self._checkpoint()
        return results

    def _checkpoint(self) -> None:
        for member, (references, _) in zip(self.members, self._ask("checkpoint"), strict=True):
            member.checkpoint, member.log = references[0], []


def _deal(hands: list[Array], targets: Array) -> list[Array]:
    """Give each tile of new targets to the shard that has the fewest."""
    hands = list(hands)
    for start in range(0, len(targets), TILE):
        fewest = min(range(len(hands)), key=lambda at: len(hands[at]))
        hands[fewest] = np.union1d(hands[fewest], targets[start : start + TILE])
    return hands
