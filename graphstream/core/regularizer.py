"""What a regularizer plugin implements."""

import abc
from typing import Any

import numpy as np
from river import base

from graphstream import registry
from graphstream.errors import GraphstreamError, check_parameters
from graphstream.state.schema import plugin_base
from graphstream.typing import Array

# Each use of a regularizer checks these few cases. `testing.check_regularizer` checks many more.
_SIZES = np.array([0, 0.05, 0.4, 1.3, 4])
_STEPS = np.array([0.03, 0.3])
_RIVALS = np.linspace(0, 1.25, 251)  # the shares of a size that its proximal step must beat
_ROUNDING = 1e-12


@plugin_base("regularizer")
class Regularizer(base.Base, abc.ABC):
    """A penalty Ω on sizes: the norm of an edge's function, or the change in a Laplacian's entry.

    Sizes are never negative, and both methods work element by element.
    Keep each parameter of ``__init__`` in an attribute of the same name, as river's estimators do.

    Examples
    --------
    >>> class Lasso(Regularizer):
    ...     def value(self, size):
    ...         return size
    ...
    ...     def prox(self, size, step):
    ...         return np.maximum(size - step, 0)
    >>> Lasso().prox(np.array([0.25, 2]), 0.5).tolist()
    [0.0, 1.5]
    """

    @abc.abstractmethod
    def value(self, size: Array) -> Array:
        """Ω(size)."""

    @abc.abstractmethod
    def prox(self, size: Array, step: Array | float) -> Array:
        """The z ≥ 0 that minimises step·Ω(z) + (z − size)² / 2. `step` broadcasts to `size`."""

    def decay(self, step: float) -> float | None:
        """Optional: a factor on every function before a gradient step, in place of `prox`.

        Examples
        --------
        >>> print(as_regularizer("l1").decay(0.1))
        None
        """
        return None


def as_regularizer(given: Any) -> Regularizer:
    """A regularizer as it is, or the one of a name. One whose methods disagree is refused."""
    regularizer = registry.resolve("regularizer", "none" if given is None else given)
    if not isinstance(regularizer, Regularizer):
        raise GraphstreamError(
            f"{regularizer!r:.80} is not a regularizer. "
            "Give a name, or an instance of a subclass of graphstream.Regularizer."
        )
    check_parameters(regularizer)
    check_prox(regularizer, _SIZES, _STEPS, slack=1e-2)
    return regularizer


def check_prox(regularizer: Regularizer, sizes: Array, steps: Array, slack: float) -> None:
    """Refuse a proximal step that a search on a grid beats by more than the share `slack`."""
    name = type(regularizer).__name__
    size, step = (grid.ravel() for grid in np.meshgrid(sizes, steps))
    rivals = _RIVALS[:, None] * size

    def objective(z: Array) -> Array:
        return step * regularizer.value(z.copy()) + (z - size) ** 2 / 2

    try:
        answer = np.broadcast_to(regularizer.prox(size.copy(), step), size.shape)
        of_answer = objective(answer)
        of_rivals = objective(rivals)
    except Exception as error:
        raise GraphstreamError(
            f"The regularizer {name} failed on arrays: {error!r}. Use NumPy's functions."
        ) from error
    best = of_rivals.min(axis=0)
    sound = (answer >= 0) & (of_answer <= best + slack * np.abs(best) + _ROUNDING)
    if not sound.all():
        at = sound.argmin()
        better = rivals[of_rivals[:, at].argmin(), at]
        raise GraphstreamError(
            f"The regularizer {name} has prox({size[at]:g}, {step[at]:g}) = {answer[at]:.4g}, but "
            f"{better:.4g} is the z ≥ 0 that minimises step·value(z) + (z − size)² / 2. "
            "Make the two methods agree."
        )
