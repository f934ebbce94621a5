"""Spends the cores that BLAS may use on whole pieces of work.

BLAS's own threads crawl on a busy machine, so they are held to one while ours run.
"""

import contextlib
import functools
import itertools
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


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS, and every `spread` that opens, to one core for the length of a block.

    Where BLAS has one setting for the whole process, threadpoolctl heeds only the first thread that
    sets it. So the thread that starts others must open this block too.
    """
    with contextlib.ExitStack() as stack:
        for library in _blas().lib_controllers:
            count = library.num_threads
            if count > 1:  # otherwise it may be another thread's to restore
                library.set_num_threads(1)
                stack.callback(library.set_num_threads, count)
        yield


def available() -> int:
    """The cores that BLAS may use now, which ``OMP_NUM_THREADS`` and threadpoolctl set."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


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


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
