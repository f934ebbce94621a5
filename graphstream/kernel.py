"""What a kernel plugin implements."""

import abc

from river import base

from graphstream.arrays import Array


class Kernel(base.Base, abc.ABC):
    """A symmetric, positive semi-definite similarity between two values of one series.

    Keep each parameter of ``__init__`` in an attribute of the same name, as river's estimators do.
    """

    @abc.abstractmethod
    def __call__(self, x: Array, y: Array) -> Array:
        """k(x, y), for arrays that broadcast, in standard deviations."""
