"""A kernel as a table of its leading eigenfunctions, so that any k(x, y) runs at one speed."""

import numpy as np

from graphstream.core.kernel import Kernel
from graphstream.errors import GraphstreamError
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

REACH = 8.0  # deviations: values further out count as this far
GRID = np.linspace(-REACH, REACH, 1025)  # 64 points a deviation, so lines between them suffice
_STRIDE = 8  # every eighth point is a landmark, which keeps the eigenproblem small
LANDMARKS = GRID[::_STRIDE]

# Eigenfunctions are taken under a bell curve with a tenth twice as wide: real series have tails.
MASS = 0.9 * np.exp(-(LANDMARKS**2) / 2) + 0.1 / 2 * np.exp(-(LANDMARKS**2) / 8)
MASS /= MASS.sum()

# Relative to the kernel's size, less than these is rounding:
_ASYMMETRY = 1e-9
_NEGATIVE_EIGENVALUE = 1e-6
_LEAST_EIGENVALUE = 1e-9

# No eigenfunction is negative at this point. It is off centre, where odd ones vanish.
_SIGN_POINT = len(GRID) // 2 + 41


def tabulate(kernel: Kernel) -> Array:
    """The (grid, landmarks) values of a kernel. A function that is no kernel is refused."""
    subject = f"The kernel {type(kernel).__name__}"
    try:
        values = kernel(GRID[:, None], LANDMARKS[None])
        table = np.broadcast_to(values, (len(GRID), len(LANDMARKS))).astype(float)
    except Exception as error:
        raise GraphstreamError(f"{subject} failed on arrays that broadcast: {error!r}.") from error
    if not np.isfinite(table).all():
        raise GraphstreamError(
            f"{subject} is not finite within {REACH:g} deviations. Bound it there."
        )
    gram = on_landmarks(table)
    if not np.allclose(gram, gram.T, atol=_ASYMMETRY * np.abs(gram).max()):
        raise GraphstreamError(f"{subject} is not symmetric. Make k(x, y) equal k(y, x).")
    spectrum = np.linalg.eigvalsh(gram)
    if spectrum[0] < -_NEGATIVE_EIGENVALUE * spectrum[-1] or spectrum[-1] <= 0:
        raise GraphstreamError(
            f"{subject} is not positive semi-definite, so it is no inner product."
        )
    return table


def on_landmarks(table: Array) -> Array:
    """The rows that belong to landmarks. Those of a tabulated kernel are its Gram matrix."""
    return table[::_STRIDE]


def total_variance(table: Array) -> float:
    """The mean of k(x, x) under `MASS`, which is the sum of all the kernel's eigenvalues."""
    return float(MASS @ np.diag(on_landmarks(table)))


def eigenfunctions(table: Array, count: int, without: Array | None = None) -> tuple[Array, Array]:
    """The leading eigenvalues and eigenfunctions of a tabulated kernel, by Nyström's method.

    Parameters
    ----------
    table
        The kernel, from `tabulate`.
    count
        The most functions to give. A kernel of lower rank gives fewer.
    without
        (grid, k) orthonormal functions, such as the constant, to project out first.

    Returns
    -------
    values, functions
        The functions are on `GRID`, orthonormal under `MASS`, and k(x, y) ≈ Σ value·f(x)·f(y).
    """
    floor = _LEAST_EIGENVALUE * total_variance(table)
    if without is not None:
        dual = on_landmarks(without).T * MASS
        table = table - without @ (dual @ on_landmarks(table))
        table = table - (table @ dual.T) @ on_landmarks(without).T
    root = np.sqrt(MASS)
    values, vectors = np.linalg.eigh(root[:, None] * on_landmarks(table) * root)
    kept = np.flatnonzero(values > floor)[::-1][:count]
    functions = table @ (root[:, None] * vectors[:, kept]) / values[kept]
    return values[kept], functions * np.where(functions[_SIGN_POINT] < 0, -1, 1)


def centred_eigenfunctions(table: Array, count: int, name: str) -> tuple[Array, Array]:
    """As `eigenfunctions`, without the constant, which every regression fits apart."""
    values, functions = eigenfunctions(table, count, without=np.ones((len(GRID), 1)))
    if not len(values):
        raise GraphstreamError(f"The kernel {name} is all but constant. Make it narrower.")
    return values, functions


@compiled
def look_up(table: Array, values: Array, out: Array) -> None:
    """Set out[d, i] to the d-th tabulated function at values[i], or 0 where that is missing."""
    last = len(table) - 1
    for i in range(len(values)):
        if np.isnan(values[i]):
            out[:, i] = 0
            continue
        clipped = min(max(values[i], -REACH), REACH)
        position = (clipped + REACH) * (last / (2 * REACH))
        cell = min(int(position), last - 1)
        share = position - cell
        for d in range(table.shape[1]):
            out[d, i] = table[cell, d] + share * (table[cell + 1, d] - table[cell, d])
