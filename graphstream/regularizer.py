"""What a regularizer plugin implements."""

import abc

from river import base

from graphstream.arrays import Array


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
