"""What a regularizer plugin implements."""

import abc
from typing import Any

import numpy as np
from river import base

from graphstream import registry
from graphstream.errors import GraphstreamError, check_parameters
from graphstream.state.schema import plugin_base
from graphstream.typing import Array


@plugin_base("regularizer")
class Regularizer(base.Base, abc.ABC):
    """A penalty Ω on sizes: the norm of an edge's function, or the change in an entry of a Laplacian.

    Sizes are never negative, and both methods work element by element.
    Keep each parameter of ``__init__`` in an attribute of the same name, as river's estimators do.
    """

    @abc.abstractmethod
    def value(self, size: Array) -> Array:
        """Ω(size)."""

    @abc.abstractmethod
    def prox(self, size: Array, step: Array | float) -> Array:
        """The z ≥ 0 that minimises step·Ω(z) + (z − size)² / 2. `step` broadcasts against `size`."""

    def decay(self, step: float) -> float | None:
        """Optional: a factor that shrinks every function before a gradient step, in place of `prox` after it."""
        return None


def as_regularizer(given: Any) -> Regularizer:
    """A regularizer as it is, or the one that a name stands for. One whose two methods disagree is refused."""
    regularizer = registry.resolve("regularizer", "none" if given is None else given)
    if not isinstance(regularizer, Regularizer):
        raise GraphstreamError(
            f"{regularizer!r:.80} is not a regularizer. "
            "Give a name, or an instance of a subclass of graphstream.Regularizer."
        )
    check_parameters(regularizer)
    check_prox(regularizer, np.array([0, 0.05, 0.4, 1.3, 4]), np.array([0.03, 0.3]), slack=1e-2)
    return regularizer


def check_prox(regularizer: Regularizer, sizes: Array, steps: Array, slack: float) -> None:
    """Refuse a proximal step that a search on a grid beats by more than the share `slack`."""
    name = type(regularizer).__name__
    size, step = (grid.ravel() for grid in np.meshgrid(sizes, steps))
    rivals = np.linspace(0, 1.25, 251)[:, None] * size
    try:
        z = np.broadcast_to(regularizer.prox(size.copy(), step), size.shape)
        ours, theirs = (step * regularizer.value(at.copy()) + (at - size) ** 2 / 2 for at in (z, rivals))
    except Exception as error:
        raise GraphstreamError(f"The regularizer {name} failed on arrays: {error!r}. Use NumPy's functions.") from error
    best = theirs.min(0)
    wrong = ~((z >= 0) & (ours <= best + slack * np.abs(best) + 1e-12))
    if wrong.any():
        at = wrong.argmax()
        raise GraphstreamError(
            f"The regularizer {name} has prox({size[at]:g}, {step[at]:g}) = {z[at]:.4g}, but "
            f"{rivals[theirs[:, at].argmin(), at]:.4g} is the z ≥ 0 that minimises step·value(z) + (z − size)² / 2. "
            "Make the two methods agree."
        )
