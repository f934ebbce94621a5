"""Spends the cores that BLAS may use on whole pieces of work: its own threads crawl on a busy machine."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from threadpoolctl import ThreadpoolController

_TINY = 2**18  # multiplications: below this, BLAS keeps to one thread by itself
_LARGE = 2**24  # and below this, starting threads costs more than it saves

_pool: ContextVar[tuple[Callable[..., Iterator[Any]], int]] = ContextVar("pool", default=(map, 1))


@contextlib.contextmanager
def spread(multiplications: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A ``map`` for work of this size that spends its time in BLAS and compiled loops, which release the lock."""
    if multiplications < _TINY:
        yield map
        return
    libraries = _blas().lib_controllers
    counts = [library.num_threads for library in libraries]
    with contextlib.ExitStack() as stack:
        for library, count in zip(libraries, counts, strict=True):
            library.set_num_threads(1)
            stack.callback(library.set_num_threads, count)
        cores = min(counts, default=1) if multiplications >= _LARGE else 1
        each = stack.enter_context(ThreadPoolExecutor(cores)).map if cores > 1 else map
        stack.callback(_pool.reset, _pool.set((each, cores)))
        yield each


def share(work: Callable[[int, int], Any], count: int) -> None:
    """Call ``work(first, last)`` on parts of ``range(count)``: one for each core of the enclosing `spread`."""
    each, cores = _pool.get()
    first, *others = itertools.pairwise(
        sorted({count * part // cores for part in range(cores + 1)}) if count else (0, 0)
    )
    running = each(lambda part: work(*part), others)
    work(*first)
    list(running)


def meanwhile(work: Callable[[], Any]) -> Iterator[Any]:
    """Start work on another core of the enclosing `spread`, if it has one. ``next`` gives the result."""
    return _pool.get()[0](lambda job: job(), [work])


_blas = functools.cache(lambda: ThreadpoolController().select(user_api="blas"))
