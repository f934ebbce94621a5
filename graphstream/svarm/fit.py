"""The regularized fit of the chosen terms, which forecasts and curves come from."""

from dataclasses import dataclass

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.regularizer import Regularizer
from graphstream.svarm.regression import Regression, sweep
from graphstream.svarm.selection import Selection

_SIZES = np.append(0, np.geomspace(1e-3, 1e3, 2048))  # at which the proximal step is tabulated
_SWEEPS = 500


@dataclass(eq=False)
class Fit:
    """A sparse model of each node's next value, in deviations."""

    columns: Array  # (nodes, most), padded with −1
    coefficients: Array
    noise: Array  # (nodes,) the deviation of the residuals


def regularize(regression: Regression, selection: Selection, regularizer: Regularizer | None, penalty: float) -> Fit:
    """Minimise half the mean squared error plus `penalty` · Σ Ω(size), with both in units of the noise.

    The size of a term is the deviation of its contribution. Straight own lags go unpenalised.
    """
    coefficients, noise = selection.coefficients.copy(), np.ones(len(selection.columns))
    shrunk = _SIZES if regularizer is None else np.asarray(regularizer.prox(_SIZES, penalty), float)
    _descend(regression, selection, _SIZES, shrunk, regularizer is not None, coefficients, noise)
    used = max(np.count_nonzero((selection.columns >= 0).any(0)), 1)
    return Fit(selection.columns[:, :used].copy(), coefficients[:, :used].copy(), noise)


@compiled
def _descend(
    regression: Regression, selection: Selection, sizes: Array, shrunk: Array, penalise: bool, out: Array, noise: Array
) -> None:
    """Block coordinate descent from the least-squares fit, with each term's columns made orthonormal."""
    nodes, terms = len(out), regression.terms
    for j in range(nodes):
        columns, products = selection.columns[j], selection.products[j]
        count = len([c for c in columns if c >= 0])
        if not count:
            continue
        left, mass = products[count, count], products[0, 0]
        for a in range(count):
            left -= out[j, a] * products[a, count]
        rows = regression.counts[j]
        noise[j] = np.sqrt(max(left / mass * rows / max(rows - count, 1.0), 1e-6))
        if not penalise:
            continue
        free = np.array([a == 0 or (columns[a] < terms and columns[a] % nodes == j) for a in range(count)])
        groups = np.array([-1 if free[a] else columns[a] % terms for a in range(count)])
        inverses = np.zeros((count, count))
        for a in range(count):
            for b in range(count):
                inverses[a, b] = products[a, b] if groups[a] == groups[b] else 0.0
        for a in range(count):
            sweep(inverses, a)
        slack, beta, goal = np.zeros(count), out[j], np.zeros(count)
        for _ in range(_SWEEPS):
            moved = 0.0
            for first in range(count):
                group = groups[first]
                if _seen(groups, first):
                    continue
                square = 0.0
                for a in range(first, count):
                    goal[a] = beta[a]
                    for b in range(first, count if groups[a] == group else 0):
                        goal[a] -= inverses[a, b] * slack[b]
                for a in range(first, count):
                    for b in range(first, count if groups[a] == group else 0):
                        square += goal[a] * products[a, b] * goal[b] * (groups[b] == group)
                size = np.sqrt(max(square, 0.0) / mass) / noise[j]
                keep = 1.0 if group < 0 else _shrink(sizes, shrunk, size)
                for a in range(first, count):
                    if groups[a] == group:
                        change = keep * goal[a] - beta[a]
                        beta[a] += change
                        moved = max(moved, change**2 * products[a, a] / mass)
                        for b in range(count):
                            slack[b] -= products[a, b] * change
            if moved < 1e-10 * noise[j] ** 2:
                break


@compiled
def _seen(groups: Array, at: int) -> bool:
    seen = False
    for a in range(at):
        seen |= groups[a] == groups[at]
    return seen


@compiled
def _shrink(sizes: Array, shrunk: Array, size: float) -> float:
    """prox(size) / size, by interpolation in the table."""
    if not size > 0:
        return 0.0
    cell = int(np.log(max(size, sizes[1]) / sizes[1]) / np.log(sizes[2] / sizes[1])) + (size >= sizes[1])
    cell = min(cell, len(sizes) - 2)
    slope = (shrunk[cell + 1] - shrunk[cell]) / (sizes[cell + 1] - sizes[cell])
    return (shrunk[cell] + slope * (size - sizes[cell])) / size
