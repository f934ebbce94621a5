"""Spends the cores that BLAS may use on whole pieces of work: its own threads crawl on a busy machine."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from threadpoolctl import ThreadpoolController

_TINY = 2**18  # multiplications: below this, BLAS keeps to one thread by itself
_LARGE = 2**24  # and below this, starting threads costs more than it saves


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
        yield stack.enter_context(ThreadPoolExecutor(cores)).map if cores > 1 else map


_blas = functools.cache(lambda: ThreadpoolController().select(user_api="blas"))
