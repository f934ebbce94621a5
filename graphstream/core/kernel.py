"""What a kernel plugin implements."""

import abc
import functools
import operator
from typing import Any

from river import base

from graphstream import registry
from graphstream.errors import GraphstreamError, check_parameters
from graphstream.state.schema import plugin_base
from graphstream.typing import Array


@plugin_base("kernel")
class Kernel(base.Base, abc.ABC):
    """A symmetric, positive semi-definite similarity between two values of one series.

    Keep each parameter of ``__init__`` in an attribute of the same name, as river's estimators do.
    The sum of two kernels, ``first + second``, is a kernel.

    Examples
    --------
    >>> class Cauchy(Kernel):
    ...     def __call__(self, x, y):
    ...         return 1 / (1 + (x - y) ** 2)
    >>> (Cauchy() + Cauchy())(0, 1)
    1.0
    """

    @abc.abstractmethod
    def __call__(self, x: Array, y: Array) -> Array:
        """k(x, y), for arrays that broadcast, in standard deviations."""

    def __add__(self, other: "Kernel") -> "Kernel":
        return as_kernel(registry.create("kernel", "sum", first=self, second=other))


def as_kernel(given: Any) -> Kernel:
    """A kernel as it is, or the one that text stands for.

    Examples
    --------
    >>> as_kernel("linear+gaussian:width=2").second.width
    2
    """
    terms = registry.terms(given) if isinstance(given, str) else [given]
    if len(terms) > 1:
        return functools.reduce(operator.add, map(as_kernel, terms))
    kernel = registry.resolve("kernel", given)
    if not isinstance(kernel, Kernel):
        raise GraphstreamError(
            f"{kernel!r:.80} is not a kernel. "
            "Give a name, or an instance of a subclass of graphstream.Kernel."
        )
    check_parameters(kernel)
    return kernel
