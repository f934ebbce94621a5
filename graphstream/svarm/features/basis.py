"""One small set of functions that a whole dictionary of kernels shares."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphstream import registry
from graphstream.core.kernel import Kernel, as_kernel
from graphstream.errors import GraphstreamError
from graphstream.svarm.features.table import GRID, LANDMARKS, MASS, eigenfunctions, tabulate
from graphstream.typing import Array

_CURVED = 4  # functions besides the straight line
_WIDTHS = (0.7, 1.4, 2.8)  # of the Gaussian kernels in the automatic dictionary


class Basis(NamedTuple):
    """The straight line, then the leading eigenfunctions of what the kernels add to it, smoothest first."""

    table: Array  # (grid, functions)
    variances: Array  # (kernels, functions): how each kernel shares out its variance
    names: list[str]


def make_basis(kernel: Any) -> Basis:
    """The basis of one kernel, of a list of them, or of the automatic dictionary."""
    kernels = _dictionary(kernel)
    tables = [tabulate(k) for k in kernels]
    flat = np.column_stack([np.ones_like(GRID), GRID / np.sqrt(MASS @ LANDMARKS**2)])
    on_landmarks = np.isin(GRID, LANDMARKS)
    mixture = sum(table / (MASS @ np.diag(table[on_landmarks])) for table in tables)
    curved = eigenfunctions(np.asarray(mixture), _CURVED, without=flat)[1]
    dual = np.column_stack([flat[:, 1], curved])[on_landmarks] * MASS[:, None]
    variances = np.array([np.einsum("ad,ab,bd->d", dual, table[on_landmarks], dual) for table in tables])
    variances = np.maximum(variances, 1e-30)
    names = [" ".join(repr(k).split()).replace(" ( ", "(").replace(" )", ")").replace(" ()", "") for k in kernels]
    return Basis(np.column_stack([GRID, curved]), variances / variances.sum(1, keepdims=True), names)


def _dictionary(kernel: Any) -> list[Kernel]:
    if isinstance(kernel, str) and kernel == "auto":
        widths = [registry.create("kernel", "gaussian", width=width) for width in _WIDTHS]
        return [registry.create("kernel", "linear"), *widths]
    several = isinstance(kernel, Sequence) and not isinstance(kernel, str)
    kernels = [as_kernel(k) for k in (kernel if several else [kernel])]
    if not kernels:
        raise GraphstreamError(f"kernel must be 'auto', a name, a Kernel or a list of them, not {kernel!r}.")
    return kernels
