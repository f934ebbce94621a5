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
    centred_eigenfunctions,
    eigenfunctions,
    on_landmarks,
    tabulate,
    total_variance,
)
from graphstream.typing import Array

_FUNCTIONS = 5  # at the most: each costs every test a degree of freedom
_WIDTHS = (0.7, 1.4, 2.8)  # of the Gaussian kernels in the automatic dictionary, an octave apart
_LEAST_VARIANCE = 1e-30  # keeps a variance positive where a kernel lacks a function altogether
_ROUNDING = 1e-9  # the share of the line's variance that a space which holds it may miss
_LINE = GRID / np.sqrt(MASS @ LANDMARKS**2)


class Basis(NamedTuple):
    """The leading eigenfunctions of some kernels, without the constant.

    Given kernels define the whole space of functions. Only "auto" adds the straight line.

    Attributes
    ----------
    table
        The (grid, functions) values, smoothest function first.
    variances
        (kernels, functions): how each kernel shares out its variance.
    names
        The name of each kernel.
    straight
        Whether the first function is the straight line, `GRID` itself. It is so wherever the
        space holds that line.
    """

    table: Array
    variances: Array
    names: list[str]
    straight: bool


def make_basis(kernel: Any) -> Basis:
    """The basis of one kernel, of a list of them, or of the automatic dictionary."""
    kernels = _dictionary(kernel)
    tables = [tabulate(each) for each in kernels]
    mixture = np.sum([table / total_variance(table) for table in tables], axis=0)
    names = [_name(each) for each in kernels]

    _, functions = centred_eigenfunctions(mixture, _FUNCTIONS, " + ".join(names))
    straight = _is_automatic(kernel) or _holds_line(functions)
    if straight:
        taken = np.column_stack([np.ones_like(GRID), _LINE])
        _, curved = eigenfunctions(mixture, functions.shape[1] - 1, without=taken)
        functions = np.column_stack([_LINE, curved])

    dual = on_landmarks(functions) * MASS[:, None]
    quadratic_forms = [np.einsum("ad,ab,bd->d", dual, on_landmarks(t), dual) for t in tables]
    variances = np.maximum(quadratic_forms, _LEAST_VARIANCE)
    variances /= variances.sum(1, keepdims=True)
    if straight:
        functions[:, 0] = GRID  # so that its coefficient is a slope
    return Basis(np.ascontiguousarray(functions), variances, names, straight)


def _holds_line(functions: Array) -> bool:
    """Whether the straight line is a combination of these orthonormal functions."""
    coefficients = (MASS * on_landmarks(_LINE)) @ on_landmarks(functions)
    return bool(coefficients @ coefficients > 1 - _ROUNDING)


def _is_automatic(kernel: Any) -> bool:
    return isinstance(kernel, str) and kernel == "auto"


def _dictionary(kernel: Any) -> list[Kernel]:
    if _is_automatic(kernel):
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
