"""The regularized fit of the chosen terms, which forecasts and curves come from."""

from dataclasses import dataclass

import numpy as np

from graphstream.core.regularizer import Regularizer
from graphstream.numeric.compiled import compiled
from graphstream.state.schema import record
from graphstream.svarm.tracker.regression import Regression, submatrix, sweep
from graphstream.svarm.tracker.selection import Selection
from graphstream.typing import Array

_SIZES = np.append(0, np.geomspace(1e-3, 1e3, 2048))  # at which the proximal step is tabulated
_SWEEPS, _TOLERANCE = 100, 2e-4


@record("tracker.fit")
@dataclass(eq=False)
class Fit:
    """A sparse model of each node's next value, in deviations."""

    columns: Array  # (nodes, most), padded with −1
    coefficients: Array
    noise: Array  # (nodes,) the deviation of the residuals


def regularize(
    regression: Regression, selection: Selection, regularizer: Regularizer | None, penalty: float
) -> Fit:
    """Minimise half the mean squared error plus `penalty` · Σ Ω(size), with both in units of the noise.

    Straight own lags go unpenalised, and the size of a term is the deviation of what it adds to them.
    """
    coefficients, noise = selection.coefficients.copy(), np.ones(len(selection.columns))
    shrunk = _SIZES if regularizer is None else np.asarray(regularizer.prox(_SIZES, penalty), float)
    _descend(regression, selection, _SIZES, shrunk, regularizer is not None, coefficients, noise)
    used = max(np.count_nonzero((selection.columns >= 0).any(0)), 1)
    return Fit(selection.columns[:, :used].copy(), coefficients[:, :used].copy(), noise)


@compiled
def _descend(
    regression: Regression,
    selection: Selection,
    sizes: Array,
    shrunk: Array,
    penalise: bool,
    out: Array,
    noise: Array,
) -> None:
    """Estimate each target's noise, and move its least-squares coefficients to the regularized ones."""
    nodes, terms = len(out), regression.terms
    for j in range(nodes):
        columns, beta = [c for c in selection.columns[j] if c >= 0], out[j]
        count, rows = len(columns), regression.counts[j]
        if not count:
            continue
        products = submatrix(selection.products[j], np.arange(count + 1))
        left, mass = products[count, count], products[0, 0]
        for a in range(count):
            left -= beta[a] * products[a, count]
        noise[j] = np.sqrt(max(left / mass * rows / max(rows - count, 1.0), 1e-6))
        free = [
            a for a in range(count) if a == 0 or (columns[a] < terms and columns[a] % nodes == j)
        ]
        if not penalise or len(free) == count:
            continue
        for a in free:
            sweep(products, a)
        order, bounds = [0][:0], [0]
        for a in range(count):
            if a not in free and a not in order:
                order.extend(
                    [
                        b
                        for b in range(a, count)
                        if b not in free and columns[b] % terms == columns[a] % terms
                    ]
                )
                bounds.append(len(order))
        found = np.array([beta[a] for a in order])
        _sweep_terms(
            submatrix(products, np.array(order)),
            np.array(bounds),
            noise[j] * np.sqrt(mass),
            sizes,
            shrunk,
            found,
        )
        for a in free:
            beta[a] = products[a, count]
        for at, b in enumerate(order):
            beta[b] = found[at]
            for a in free:
                beta[a] -= products[a, b] * found[at]


@compiled
def _sweep_terms(
    products: Array, bounds: Array, unit: float, sizes: Array, shrunk: Array, beta: Array
) -> None:
    """Block coordinate descent from the least-squares fit. A term's size is its norm under `products`, over `unit`."""
    inverses, slack, goal = np.zeros_like(products), np.zeros(len(beta)), np.zeros(len(beta))
    for term in range(len(bounds) - 1):
        for a in range(bounds[term], bounds[term + 1]):
            for b in range(bounds[term], bounds[term + 1]):
                inverses[a, b] = products[a, b]
        for a in range(bounds[term], bounds[term + 1]):
            sweep(inverses, a)
    for _ in range(_SWEEPS):
        moved = 0.0
        for term in range(len(bounds) - 1):
            start, stop, square = bounds[term], bounds[term + 1], 0.0
            for a in range(start, stop):
                goal[a] = beta[a]
                for b in range(start, stop):
                    goal[a] -= inverses[a, b] * slack[b]
            for a in range(start, stop):
                for b in range(start, stop):
                    square += goal[a] * products[a, b] * goal[b]
            keep = _shrink(sizes, shrunk, np.sqrt(max(square, 0.0)) / unit)
            for a in range(start, stop):
                change, row = keep * goal[a] - beta[a], products[a]
                beta[a] += change
                moved = max(moved, change**2 * row[a])
                for b in range(len(slack)):
                    slack[b] -= row[b] * change
        if moved < (_TOLERANCE * unit) ** 2:
            return


@compiled
def _shrink(sizes: Array, shrunk: Array, size: float) -> float:
    """prox(size) / size, by interpolation in the table."""
    if not size > 0:
        return 0.0
    cell = int(np.log(max(size, sizes[1]) / sizes[1]) / np.log(sizes[2] / sizes[1])) + (
        size >= sizes[1]
    )
    cell = min(cell, len(sizes) - 2)
    slope = (shrunk[cell + 1] - shrunk[cell]) / (sizes[cell + 1] - sizes[cell])
    return (shrunk[cell] + slope * (size - sizes[cell])) / size
