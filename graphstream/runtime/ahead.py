"""Solves the coming snapshots of a back-fill side by side, on copies of the learner.

The learner itself keeps in step with the snapshots that are delivered. The copies read on only to
the end of the source's current block, so the source is never asked for a row early either.
"""

import math
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.source import Block
from graphstream.numeric import cores, limits
from graphstream.runtime.schedule import SnapshotSchedule

_MOST_LANES = 4  # a part of each solve holds Python's lock, so more would mostly wait for it
# What all lanes may take. A larger network shares the cores within each snapshot instead.
_MOST_BYTES = 2 * 10**9
_GRAPH_BYTES_A_PAIR = 32  # of a snapshot that waits for its turn: four dense matrices


def graphs(schedule: SnapshotSchedule, due: Iterable[Any]) -> Generator[Graph, None, None]:
    """The learner's graph each time that `due` yields."""
    learner = schedule.learner
    due = iter(due)
    # The promise is not inherited, since a subclass may add what threads cannot share.
    if schedule.is_foreseeable and "_snapshots_a_turn" in vars(type(learner)):
        with closing(_Lookahead(schedule)) as lookahead:
            for _ in due:
                graph = lookahead.graph()
                footprint = _footprint(learner)
                yield graph
                if _footprint(learner) != footprint:  # the caller steers it, and may do so again
                    break
    for _ in due:
        yield learner.graph()


def _footprint(learner: Learner) -> list[Any]:
    """What differs once a caller has given the learner a row, a gap, traits or a parameter."""
    parameters = [_Same(value) for value in _parameters(learner)]
    return [learner.n_rows, learner._monitor.recent.gaps[-1:], learner.traits, *parameters]


def _parameters(learner: Learner) -> list[Any]:
    return [value for name, value in vars(learner).items() if not name.startswith("_")]


class _Same:
    """Compares by identity, since a parameter may be a table."""

    def __init__(self, value: Any):
        self.value = value

    def __eq__(self, other: Any) -> bool:
        return self.value is other.value


class _Unmonitored:
    """Stands for the monitor in a copy: the learner itself takes the readings."""

    def _ignore(self, *arguments: Any) -> None:
        pass

    stamp = learn = mark_gap = reindex = _ignore


class _Lane:
    """A thread with a copy of the learner."""

    def __init__(self, learner: Learner):
        substitutes = {id(value): value for value in [*_parameters(learner), *learner.nodes]}
        substitutes[id(learner._monitor)] = _Unmonitored()
        self._twin = learner._twin(substitutes)
        self._first_row = learner.n_rows
        self.thread = ThreadPoolExecutor(1, thread_name_prefix="graphstream")

    def solve(self, coming: Block, rows: int) -> Graph:
        """The estimate once the copy has learned this many rows in all."""
        twin = self._twin
        with cores.one_blas_thread():
            twin.learn_block(coming[twin.n_rows - self._first_row : rows - self._first_row])
            twin._flush()
            return twin._graph()


class _Task(NamedTuple):
    rows: int
    lane: _Lane


class _Lookahead:
    """Deals the snapshots of one block at a time out to lanes, and gives them back in order."""

    def __init__(self, schedule: SnapshotSchedule):
        self._schedule = schedule
        self._lanes: list[_Lane] = []
        self._waiting: deque[_Task] = deque()
        self._started: dict[int, Future[Graph]] = {}  # by the number of rows
        self._blas = ExitStack()  # holds it to one thread while there are lanes

    def graph(self) -> Graph:
        """The snapshot that is due now."""
        learner = self._schedule.learner
        if learner.n_rows not in self._started:
            self.close()
            self._plan()
        if not self._started:
            return learner.graph()
        self._start_next()
        graph = learner._completed(self._started.pop(learner.n_rows).result())
        if not self._started:
            self.close()
        return graph

    def close(self) -> None:
        """Drop what is planned. A solve that is under way ends unseen, so Ctrl-C need not wait."""
        for lane in self._lanes:
            lane.thread.shutdown(wait=False, cancel_futures=True)
        self._lanes = []
        self._waiting.clear()
        self._started.clear()
        self._blas.close()

    def _plan(self) -> None:
        learner = self._schedule.learner
        every = self._schedule.every
        turn = learner._snapshots_a_turn
        if not turn or cores.available() < 2:
            return
        coming = self._schedule.coming()
        if coming is None:
            return
        stops = range(learner.n_rows, learner.n_rows + len(coming) + 1, every)
        count = min(len(stops), _affordable_lanes(learner, turn))
        if count < 2:
            return
        self._blas.enter_context(cores.one_blas_thread())
        if cores.available() > 1:  # another thread has the say, and lanes would fight over BLAS
            return
        self._coming = coming
        self._lanes = [_Lane(learner) for _ in range(count)]
        # Every lane gets as many turns, of like length, so that they finish together.
        turns = count * math.ceil(len(stops) / (count * turn))
        for at, rows in enumerate(stops):
            self._waiting.append(_Task(rows, self._lanes[at * turns // len(stops) % count]))
        for _ in range(count * (turn + 1)):
            self._start_next()

    def _start_next(self) -> None:
        if self._waiting:
            rows, lane = self._waiting.popleft()
            self._started[rows] = lane.thread.submit(lane.solve, self._coming, rows)


def _affordable_lanes(learner: Learner, turn: int) -> int:
    """How many lanes the cores and the memory allow."""
    nodes = len(learner.nodes)
    bytes_a_lane = learner._bytes_needed(nodes) + (turn + 1) * _GRAPH_BYTES_A_PAIR * nodes**2
    room, _ = limits.memory_room()
    budget = min(room // 2, _MOST_BYTES)
    return min(cores.available(), _MOST_LANES, budget // bytes_a_lane)
