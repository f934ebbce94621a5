"""The decorator for hot loops: numba, cached on disk, with one note when it has to compile."""

import contextlib
import gc
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, so that they vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",  # a division by zero gives infinity, without a check in the loop
    "no_cfunc_wrapper": True,  # nothing calls these from C, and the wrappers are slow to compile
}


def compiled(function: Function) -> Function:
    """Compile a function of arrays and numbers with numba, cached on disk and without the lock.

    Where no folder for the cache is writable, each process compiles anew.

    Examples
    --------
    >>> import numpy as np
    >>> @compiled
    ... def total(values):
    ...     return values.sum()
    >>> total(np.ones(3))
    3.0
    """
    return _cached(function, counts_references=True)


def in_place(function: Function) -> Function:
    """`compiled`, for a function that makes no array, returns none, and calls only its like.

    Numba then need not count references to arrays, which costs more than a short loop does, and
    takes long to compile.
    """
    return _cached(function, counts_references=False)


def _cached(function: Function, *, counts_references: bool) -> Function:
    options: dict[str, Any] = _OPTIONS | {"_nrt": counts_references}
    dispatcher = numba.njit(**options)(function)
    if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
        with contextlib.suppress(RuntimeError):  # numba has found no folder
            dispatcher.enable_caching()
    return cast(Function, dispatcher)


class _Announcer(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if self.said or not _is_ours(started):
            return
        self.said = True
        if started.data["dispatcher"].stats.cache_path:
            later = "Later runs load it from a cache."
        else:
            later = "To keep it for later runs, set NUMBA_CACHE_DIR to a writable folder."
        logging.getLogger("graphstream").warning(f"Compiling the fast path. {later}")

    def on_end(self, ended: Any) -> None:
        """Compilation ends without a note."""


class _CollectorPause(event.Listener):
    """The search for garbage takes a tenth of the time of compiling, and so waits for its end."""

    paused_for: Any = None

    def on_start(self, started: Any) -> None:
        if gc.isenabled() and _is_ours(started):
            self.paused_for = started.data["dispatcher"]
            gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


def _is_ours(compilation: Any) -> bool:
    return bool(compilation.data["dispatcher"].py_func.__module__.startswith("graphstream"))


event.register("numba:compile", _Announcer())
event.register("numba:compile", _CollectorPause())
