"""One small set of functions that a whole dictionary of kernels shares."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphstream import registry
from graphstream.core.kernel import Kernel, as_kernel
from graphstream.errors import GraphstreamError
from graphstream.svarm.features.table import (
    GRID,
    LANDMARKS,
    MASS,
    eigenfunctions,
    on_landmarks,
    tabulate,
    total_variance,
)
from graphstream.typing import Array

_CURVED = 4  # functions besides the straight line: each costs every test a degree of freedom
_WIDTHS = (0.7, 1.4, 2.8)  # of the Gaussian kernels in the automatic dictionary, an octave apart
_LEAST_VARIANCE = 1e-30  # keeps a variance positive where a kernel lacks a function altogether


class Basis(NamedTuple):
    """The straight line, then the leading eigenfunctions of what the kernels add to it.

    Attributes
    ----------
    table
        The (grid, functions) values, smoothest function first.
    variances
        (kernels, functions): how each kernel shares out its variance.
    names
        The name of each kernel.
    """

    table: Array
    variances: Array
    names: list[str]


def make_basis(kernel: Any) -> Basis:
    """The basis of one kernel, of a list of them, or of the automatic dictionary."""
    kernels = _dictionary(kernel)
    tables = [tabulate(each) for each in kernels]
    mixture = np.sum([table / total_variance(table) for table in tables], axis=0)

    line = GRID / np.sqrt(MASS @ LANDMARKS**2)
    straight = np.column_stack([np.ones_like(GRID), line])
    _, curved = eigenfunctions(mixture, _CURVED, without=straight)

    dual = on_landmarks(np.column_stack([line, curved])) * MASS[:, None]
    quadratic_forms = [np.einsum("ad,ab,bd->d", dual, on_landmarks(t), dual) for t in tables]
    variances = np.maximum(quadratic_forms, _LEAST_VARIANCE)
    variances /= variances.sum(1, keepdims=True)
    return Basis(np.column_stack([GRID, curved]), variances, [_name(each) for each in kernels])


def _dictionary(kernel: Any) -> list[Kernel]:
    if isinstance(kernel, str) and kernel == "auto":
        gaussians = [registry.create("kernel", "gaussian", width=width) for width in _WIDTHS]
        return [registry.create("kernel", "linear"), *gaussians]
    if isinstance(kernel, str) or not isinstance(kernel, Sequence):
        return [as_kernel(kernel)]
    if not kernel:
        raise GraphstreamError(
            f"kernel must be 'auto', a name, a Kernel or a list of them, not {kernel!r}."
        )
    return [as_kernel(each) for each in kernel]


def _name(kernel: Kernel) -> str:
    """River's representation, which has a line for each parameter, as ``Gaussian(width=2)``."""
    line = " ".join(repr(kernel).split())
    return line.replace(" ( ", "(").replace(" )", ")").replace(" ()", "")
