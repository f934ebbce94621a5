"""The hooks that plugins implement. Each gets a function ``register(name, factory)``.

A factory is a class or any other callable. It may be given as ``"module:attribute"``, to import on first use.
"""

from collections.abc import Callable
from typing import Any, Protocol

import pluggy

hookspec = pluggy.HookspecMarker("graphstream")
hookimpl = pluggy.HookimplMarker("graphstream")


class Register(Protocol):
    def __call__(
        self, name: str, factory: Callable[..., Any] | str, accepts: Callable[[Any], bool] | None = None
    ) -> None: ...


@hookspec
def register_sources(register: Register) -> None:
    """``factory(argument, **options)`` opens ``"name:argument"``, and each other spec that `accepts` is true of."""


@hookspec
def register_kernels(register: Register) -> None:
    """``factory(**parameters)`` makes a Kernel."""


@hookspec
def register_regularizers(register: Register) -> None:
    """``factory(**parameters)`` makes a Regularizer."""


@hookspec
def register_learners(register: Register) -> None:
    """``factory(**parameters)`` makes a Learner."""


@hookspec
def register_sinks(register: Register) -> None:
    """``factory(path)`` makes a Sink for the files that end in ``.name``."""
