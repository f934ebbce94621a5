"""The hooks that plugins implement. Each gets a function ``register(name, factory)``."""

from collections.abc import Callable
from typing import Any, Protocol

import pluggy

hookspec = pluggy.HookspecMarker("graphstream")
hookimpl = pluggy.HookimplMarker("graphstream")
"""Marks a plugin's function as a hook. The function's name says which.

Examples
--------
>>> @hookimpl
... def register_kernels(register):
...     register("cauchy", "my_package:Cauchy")
"""


class Register(Protocol):
    """The function that a hook gets.

    Examples
    --------
    >>> @hookimpl
    ... def register_kernels(register: Register) -> None:
    ...     register("cauchy", "my_package:Cauchy")
    """

    def __call__(
        self,
        name: str,
        factory: Callable[..., Any] | str,
        accepts: Callable[[Any], bool] | None = None,
    ) -> None:
        """Offer a part under a name.

        Parameters
        ----------
        name
            What users will call the plugin's kernel, source or other part.
        factory
            A class or any other callable, or ``"module:attribute"`` to import it on first use.
        accepts
            For a source or a store: whether it opens a given spec.
        """


@hookspec
def register_sources(register: Register) -> None:
    """``factory(argument, **options)`` opens ``"name:argument"``, and each spec it `accepts`."""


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


@hookspec
def register_stores(register: Register) -> None:
    """``factory(path, start, end)`` makes the sequence of Graphs at each path it `accepts`."""
