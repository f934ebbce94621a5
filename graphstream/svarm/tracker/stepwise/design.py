"""Least squares for one target, by the sweep operator (Goodnight, 1979).

A column enters the fit, or leaves it, for the price of one pass over the cross-products.
"""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker.settings import (
    COLLINEAR,
    MOST_FUNCTIONS,
    NOISE_FLOOR,
)
from graphstream.svarm.tracker.stepwise.regression import Regression
from graphstream.svarm.tracker.stepwise.vectors import add_multiple, copy_into, weigh
from graphstream.typing import Array


class Design(NamedTuple):
    """One target's weighted columns: the constant, the controls, the terms, and the response."""

    columns: Array  # (columns, rows)
    starts: Array  # (terms + 1,) the first column of each term, and the end of the last
    products: Array  # the columns' cross-products, swept on those that are in the fit
    sizes: Array  # the sums of squares before any sweep
    swept: Array  # whether each column is in the fit
    gains: Array  # from the last call of `nested_gains`
    scratch: Array  # for its work


@compiled
def weighted_columns(
    regression: Regression, target: int, terms: Array, widths: Array, root: Array, others: Array
) -> tuple[Array, Array]:
    """The `columns` and the `starts` of a design with `widths` functions of each term.

    `others` are (columns, rows) further regressors, which stand after the terms.
    """
    features = regression.features
    sources = features.shape[1]
    starts = np.empty(len(terms) + 1, np.int64)
    starts[0] = 1 + regression.controls.shape[1]
    for at in range(len(terms)):
        starts[at + 1] = starts[at] + widths[at]
    columns = np.empty((starts[-1] + len(others) + 1, len(root)), np.float32)

    copy_into(columns[0], root)
    for at in range(starts[0] - 1):
        nuisance = regression.controls[target, at, 0]
        lag = regression.controls[target, at, 1]
        if nuisance < 0:
            columns[1 + at].fill(0)
        else:
            weigh(regression.nuisances[nuisance, regression.lags - lag :], root, columns[1 + at])
    for at in range(len(terms)):
        lag, source = divmod(terms[at], sources)
        for function in range(widths[at]):
            lagged = features[function, source, regression.lags - lag :]
            weigh(lagged, root, columns[starts[at] + function])
    for at in range(len(others)):
        weigh(others[at], root, columns[starts[-1] + at])
    weigh(regression.responses[target], root, columns[-1])
    return columns, starts


@compiled
def make_design(columns: Array, starts: Array, rows: slice) -> Design:
    """The design of a range of rows, with the constant and the controls swept."""
    count = len(columns)
    design = Design(
        columns=columns,
        starts=starts,
        products=np.empty((count, count)),
        sizes=np.empty(count),
        swept=np.zeros(count, np.bool_),
        gains=np.empty(MOST_FUNCTIONS),
        scratch=np.empty((MOST_FUNCTIONS + 1) ** 2),
    )
    _cross_products(columns, rows, design.products)
    for column in range(count):
        design.sizes[column] = design.products[column, column]
    sweep_in(design, 0, starts[0])
    return design


@in_place
def _cross_products(columns: Array, rows: slice, out: Array) -> None:
    """Of a range of rows. For a few long columns, blocks of 2 × 4 in registers beat BLAS."""
    count = len(columns)
    last = count - 1
    for a in range(0, count, 2):
        upper = columns[a, rows]
        lower = columns[min(a + 1, last), rows]
        for b in range(a, count, 4):
            first = columns[b, rows]
            second = columns[min(b + 1, last), rows]
            third = columns[min(b + 2, last), rows]
            fourth = columns[min(b + 3, last), rows]
            u1 = u2 = u3 = u4 = l1 = l2 = l3 = l4 = np.float32(0)
            for t in range(len(upper)):
                u1 += upper[t] * first[t]
                u2 += upper[t] * second[t]
                u3 += upper[t] * third[t]
                u4 += upper[t] * fourth[t]
                l1 += lower[t] * first[t]
                l2 += lower[t] * second[t]
                l3 += lower[t] * third[t]
                l4 += lower[t] * fourth[t]
            for k, (of_upper, of_lower) in enumerate(((u1, l1), (u2, l2), (u3, l3), (u4, l4))):
                below = min(a + 1, last)  # a block that overhangs repeats the last column
                other = min(b + k, last)
                out[a, other] = out[other, a] = of_upper
                out[below, other] = out[other, below] = of_lower


@in_place
def sweep(matrix: Array, k: int) -> None:
    """Bring column k of a cross-product matrix into the regression, or take it out again.

    With the set A swept, [A, A] is minus the inverse, [A, y] holds the coefficients of y,
    and [x, y] is the covariance that A leaves unexplained.
    """
    pivot = matrix[k, k]
    row = matrix[k]
    for a in range(len(row)):
        if a != k:
            factor = row[a] / pivot
            line = matrix[a]
            for b in range(len(row)):
                line[b] -= factor * row[b]
    for a in range(len(row)):
        row[a] /= abs(pivot)
        matrix[a, k] = row[a]
    matrix[k, k] = -1 / pivot


@in_place
def sweep_in(design: Design, start: int, stop: int) -> None:
    """Bring a range of columns into the fit, but for those that add nothing to it."""
    for k in range(start, stop):
        if not design.swept[k] and design.products[k, k] > COLLINEAR * design.sizes[k]:
            sweep(design.products, k)
            design.swept[k] = True


@in_place
def sweep_out(design: Design, start: int, stop: int) -> None:
    """Take a range of columns out of the fit."""
    for k in range(start, stop):
        if design.swept[k]:
            sweep(design.products, k)
            design.swept[k] = False


@compiled
def copy_fit(design: Design) -> Design:
    """The same columns, with a fit of their own."""
    columns, starts, products, sizes, swept, gains, scratch = design
    return Design(columns, starts, products.copy(), sizes, swept.copy(), gains, scratch)


@in_place
def noise_variance(design: Design, rows: float) -> float:
    """The residual sum of squares for each degree of freedom."""
    freedom = rows
    for swept in design.swept:
        freedom -= swept
    left = max(design.products[-1, -1], NOISE_FLOOR * design.sizes[-1], 1e-30)
    return left / max(freedom, 1.0)


@in_place
def nested_gains(design: Design, start: int, stop: int) -> float:
    """What a range of columns takes off the residual sum of squares, given the rest of the fit.

    What each of them takes, in turn, is left in `design.gains`.
    """
    width = stop - start
    response = len(design.products) - 1
    block = design.scratch[: (width + 1) ** 2].reshape(width + 1, width + 1)
    for a in range(width + 1):
        row = design.products[start + a if a < width else response]
        for b in range(width + 1):
            block[a, b] = row[start + b if b < width else response]
    for k in range(width):
        if design.swept[start + k]:
            sweep(block, k)
    return eliminate(block, design.sizes[start:stop], design.gains)


@in_place
def eliminate(block: Array, sizes: Array, gains: Array) -> float:
    """Sweep all columns but the last in turn, and write what each takes off it. Returns the sum."""
    total = 0.0
    for k in range(len(sizes)):
        gains[k] = 0
        if block[k, k] > COLLINEAR * sizes[k]:
            gains[k] = block[k, -1] ** 2 / block[k, k]
            total += gains[k]
            sweep(block, k)
    return total


@in_place
def unexplained(design: Design, column: int, out: Array) -> None:
    """Write what the rest of the fit leaves of a column. For the last, that is the residuals."""
    scale = 1 / design.products[column, column] if design.swept[column] else -1.0
    copy_into(out, design.columns[column])
    for k in range(len(design.columns)):
        if design.swept[k] and k != column:
            add_multiple(out, scale * design.products[k, column], design.columns[k])


@compiled
def residuals_of(design: Design) -> Array:
    """The weighted residuals of the fit."""
    residuals = np.empty(design.columns.shape[1], np.float32)
    unexplained(design, len(design.columns) - 1, residuals)
    return residuals
