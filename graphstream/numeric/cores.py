"""Spends the cores that BLAS may use on whole pieces of work.

BLAS's own threads crawl on a busy machine, so they are held to one while ours run.
"""

import contextlib
import functools
import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

Map = Callable[..., Iterator[Any]]

_TINY = 2**18  # multiplications: below this, BLAS keeps to one thread by itself
_LARGE = 2**24  # and below this, starting threads costs more than it saves
_FEW_NODES = 64  # LAPACK's inverse wakes its threads at any size, so no matrix counts as smaller
_MANY_NODES = 800  # from here on, BLAS's threads gain more than a busy machine can take from them


class _Pool(NamedTuple):
    map: Map
    cores: int


_ONE_CORE = _Pool(map, 1)
_pool: ContextVar[_Pool] = ContextVar("pool", default=_ONE_CORE)


class _Hold:
    """BLAS has one setting a process: the first thread in lowers it, and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._counts: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._counts = _thread_counts()
                _set_thread_counts([1] * len(self._counts))
            self._holders += 1

    def __exit__(self, *failure: Any) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                _set_thread_counts(self._counts)


_hold = _Hold()


def one_blas_thread() -> contextlib.AbstractContextManager[None]:
    """Keep BLAS, and every `spread` that opens, to one core for the length of a block."""
    return _hold


def available() -> int:
    """The cores that BLAS may use now, which ``OMP_NUM_THREADS`` and threadpoolctl set."""
    return min(_thread_counts(), default=1)


@contextlib.contextmanager
def spread(multiplications: int, shared_from: int = _LARGE) -> Iterator[Map]:
    """A ``map`` for work that spends its time in BLAS and compiled loops, which release the lock.

    Parameters
    ----------
    multiplications
        The size of the work.
    shared_from
        The size from which the caller's work gains from more than one core.
    """
    if multiplications < _TINY:
        yield map
        return
    cores = available() if multiplications >= shared_from else 1
    with contextlib.ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        pool = _ONE_CORE
        if cores > 1:
            pool = _Pool(stack.enter_context(ThreadPoolExecutor(cores)).map, cores)
        stack.callback(_pool.reset, _pool.set(pool))
        yield pool.map


def cores_for_chain(nodes: int, graphs: int) -> contextlib.AbstractContextManager[Any]:
    """`spread` for factoring a (nodes, nodes) matrix of each of several graphs."""
    return spread(graphs * max(nodes, _FEW_NODES) ** 3)


def cores_for(nodes: int) -> contextlib.AbstractContextManager[Any]:
    """`spread` for factoring one (nodes, nodes) matrix. A large one is left to BLAS's threads."""
    return cores_for_chain(nodes, 1) if nodes < _MANY_NODES else contextlib.nullcontext()


def share(work: Callable[[int, int], Any], count: int) -> None:
    """Call ``work(first, last)`` on parts of ``range(count)``, one a core of the open `spread`."""
    pool = _pool.get()
    bounds = sorted({count * part // pool.cores for part in range(pool.cores + 1)})
    own, *others = list(itertools.pairwise(bounds)) or [(0, 0)]
    running = pool.map(lambda part: work(*part), others)
    work(*own)
    list(running)


def _thread_counts() -> list[int]:
    return [library.num_threads for library in _blas().lib_controllers]


def _set_thread_counts(counts: list[int]) -> None:
    for library, count in zip(_blas().lib_controllers, counts, strict=True):
        library.set_num_threads(count)


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
