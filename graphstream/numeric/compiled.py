"""The decorator for hot loops: numba, cached on disk, with one note when it has to compile."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, so that they vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",  # a division by zero gives infinity, without a check in the loop
    "no_cfunc_wrapper": True,  # nothing calls these from C, and the wrappers are slow to compile
}


def compiled(function: Function) -> Function:
    """Compile a function of arrays and numbers with numba, cached on disk and without the lock.

    Use it as a decorator on a function in a file, which the cache needs.
    """
    return cast(Function, numba.njit(**_OPTIONS)(function))


class _Announcer(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__
        if not self.said and module.startswith("graphstream"):
            self.said = True
            note = "Compiling the fast path. Later runs load it from a cache."
            logging.getLogger("graphstream").warning(note)

    def on_end(self, ended: Any) -> None:
        """Compilation ends without a note."""


event.register("numba:compile", _Announcer())
