"""A kernel as a table of its leading eigenfunctions, so that any k(x, y) runs at one speed."""

import numpy as np

from graphstream.core.kernel import Kernel
from graphstream.errors import GraphstreamError
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

REACH = 8.0  # deviations: values further out count as this far
GRID = np.linspace(-REACH, REACH, 1025)
_STRIDE = 8  # every eighth point of the grid is a landmark
LANDMARKS = GRID[::_STRIDE]
# Eigenfunctions are taken under a bell curve with a wider tenth, since real series have tails.
MASS = 0.9 * np.exp(-(LANDMARKS**2) / 2) + 0.1 / 2 * np.exp(-(LANDMARKS**2) / 8)
MASS /= MASS.sum()


def tabulate(kernel: Kernel) -> Array:
    """k(grid, landmarks). A function that is no kernel is refused."""
    name = type(kernel).__name__
    try:
        table = np.broadcast_to(kernel(GRID[:, None], LANDMARKS[None]), (len(GRID), len(LANDMARKS))).astype(float)
    except Exception as error:
        raise GraphstreamError(f"The kernel {name} failed on arrays that broadcast: {error!r}.") from error
    gram = table[::_STRIDE]
    if not np.isfinite(table).all():
        raise GraphstreamError(f"The kernel {name} is not finite within {REACH:g} deviations. Bound it there.")
    if not np.allclose(gram, gram.T, atol=1e-9 * np.abs(gram).max()):
        raise GraphstreamError(f"The kernel {name} is not symmetric. Make k(x, y) equal k(y, x).")
    spectrum = np.linalg.eigvalsh(gram)
    if spectrum[0] < -1e-6 * spectrum[-1] or spectrum[-1] <= 0:
        raise GraphstreamError(f"The kernel {name} is not positive semi-definite, so it is no inner product.")
    return table


def eigenfunctions(table: Array, count: int, without: Array | None = None) -> tuple[Array, Array]:
    """The leading eigenvalues of a tabulated kernel, and its eigenfunctions on the grid, by Nyström's method.

    The functions are orthonormal under `MASS`, and k(x, y) ≈ Σ value · f(x) · f(y).
    `without` holds (grid, k) orthonormal functions, such as the constant, to project out first.
    """
    floor = 1e-9 * (MASS @ np.diag(table[::_STRIDE]))
    if without is not None:
        dual = without[::_STRIDE].T * MASS
        table = table - without @ (dual @ table[::_STRIDE])
        table = table - (table @ dual.T) @ without[::_STRIDE].T
    root = np.sqrt(MASS)
    values, vectors = np.linalg.eigh(root[:, None] * table[::_STRIDE] * root)
    kept = np.flatnonzero(values > floor)[::-1][:count]
    functions = table @ (root[:, None] * vectors[:, kept]) / values[kept]
    return values[kept], functions * np.sign(functions[len(GRID) // 2 + 41])  # any sign, but always the same


@compiled
def look_up(table: Array, values: Array, out: Array) -> None:
    """out[d, i] = the d-th tabulated function at values[i], by linear interpolation; 0 where a value is missing."""
    last = len(table) - 1
    for i in range(len(values)):
        if np.isnan(values[i]):
            out[:, i] = 0
            continue
        position = (min(max(values[i], -REACH), REACH) + REACH) * (last / (2 * REACH))
        cell = min(int(position), last - 1)
        share = position - cell
        for d in range(table.shape[1]):
            out[d, i] = table[cell, d] + share * (table[cell + 1, d] - table[cell, d])
