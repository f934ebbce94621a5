"""One weighted regression for each target, all on the same terms, and their small linear algebra.

A term is the functions of one source at one lag. Term number g has lag ``g // sources`` and source
``g % sources``. Its order is the number of its functions that are in use, smoothest first.
"""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.settings import CLIP, COLLINEAR, LEAK, MOST_TERMS, NOISE_FLOOR
from graphstream.typing import Array


class Regression(NamedTuple):
    """The data. Series that may be lagged are led by `lags` zeros."""

    features: Array  # (functions, sources, lags + rows), orthonormal, and zero where missing
    nuisances: Array  # (series, lags + rows): what targets control for
    controls: Array  # (targets, controls, 2): the number and the lag of each nuisance, or −1
    responses: Array  # (targets, rows)
    roots: Array  # (targets, rows): square roots of the weights, and zero on unusable rows
    counts: Array  # (targets,) effective numbers of rows
    handicaps: Array  # (targets, sources): added to the chi-squared bar. Infinity forbids
    false_entries: float  # the terms that may enter a model by chance
    lags: int
    first_lag: int  # terms of a lower lag are never selected, and never dropped once put in


class Models(NamedTuple):
    """The chosen terms of each target, and their least-squares fit."""

    terms: Array  # (targets, MOST_TERMS), padded with −1
    orders: Array  # (targets, MOST_TERMS)
    slopes: Array  # (targets, MOST_TERMS, functions)
    gains: Array  # the same shape: each function's chi-squared statistic, given the other terms
    control_slopes: Array  # (targets, 1 + controls): the constant comes first
    control_variances: Array  # of those slopes
    residuals: Array  # (targets, rows), not weighted, and zero on rows that were never used


def no_models(regression: Regression) -> Models:
    """Models without terms, which are yet to be fitted."""
    targets, controls, _ = regression.controls.shape
    functions = len(regression.features)
    return Models(
        terms=np.full((targets, MOST_TERMS), -1),
        orders=np.zeros((targets, MOST_TERMS), np.int64),
        slopes=np.zeros((targets, MOST_TERMS, functions)),
        gains=np.zeros((targets, MOST_TERMS, functions)),
        control_slopes=np.zeros((targets, 1 + controls)),
        control_variances=np.zeros((targets, 1 + controls)),
        residuals=np.zeros_like(regression.responses),
    )


def leak_of(models: Models) -> Array:
    """The factor by which what the basis misses of each target's curves may inflate a statistic."""
    leaks: Array = 1 + LEAK * models.gains[:, :, 1:].sum((1, 2))
    return leaks


class Design(NamedTuple):
    """One target's weighted columns: the constant, the controls, the terms, and the response."""

    columns: Array  # (columns, rows)
    starts: Array  # (terms + 1,) the first column of each term, and the end of the last
    products: Array  # the columns' cross-products, swept on those that are in the fit
    sizes: Array  # the sums of squares before any sweep
    swept: Array  # whether each column is in the fit


@compiled
def make_design(
    regression: Regression, target: int, terms: Array, widths: Array, root: Array, others: Array
) -> Design:
    """The design with `widths` functions of each term, and with the constant and controls swept.

    `others` are (columns, rows) further regressors, which stand after the terms.
    """
    features = regression.features
    sources = features.shape[1]
    starts = np.empty(len(terms) + 1, np.int64)
    starts[0] = 1 + regression.controls.shape[1]
    for at in range(len(terms)):
        starts[at + 1] = starts[at] + widths[at]
    columns = np.empty((starts[-1] + len(others) + 1, len(root)), np.float32)

    for t in range(len(root)):
        columns[0, t] = root[t]
    for at in range(starts[0] - 1):
        nuisance = regression.controls[target, at, 0]
        lag = regression.controls[target, at, 1]
        if nuisance < 0:
            columns[1 + at].fill(0)
        else:
            _weigh(regression.nuisances[nuisance, regression.lags - lag :], root, columns[1 + at])
    for at in range(len(terms)):
        lag, source = divmod(terms[at], sources)
        for function in range(widths[at]):
            lagged = features[function, source, regression.lags - lag :]
            _weigh(lagged, root, columns[starts[at] + function])
    for at in range(len(others)):
        _weigh(others[at], root, columns[starts[-1] + at])
    _weigh(regression.responses[target], root, columns[-1])

    return fit_controls(columns, starts, cross_products(columns, 0, len(root)))


@compiled
def fit_controls(columns: Array, starts: Array, products: Array) -> Design:
    """The design with these cross-products, of all rows or of some. They are swept in place."""
    sizes = np.empty(len(columns))
    for column in range(len(columns)):
        sizes[column] = products[column, column]
    design = Design(columns, starts, products, sizes, np.zeros(len(columns), np.bool_))
    sweep_in(design, 0, starts[0])
    return design


@compiled
def _weigh(series: Array, root: Array, out: Array) -> None:
    for t in range(len(root)):
        out[t] = series[t] * root[t]


@compiled
def cross_products(columns: Array, start: int, stop: int) -> Array:
    """Of a range of rows. For a few long columns, blocks of 2 × 4 in registers beat BLAS."""
    count = len(columns)
    last = count - 1
    products = np.empty((count + 3, count + 3))  # with room for the blocks that overhang
    for a in range(0, count, 2):
        upper = columns[a, start:stop]
        lower = columns[min(a + 1, last), start:stop]
        for b in range(a, count, 4):
            first = columns[b, start:stop]
            second = columns[min(b + 1, last), start:stop]
            third = columns[min(b + 2, last), start:stop]
            fourth = columns[min(b + 3, last), start:stop]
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
                products[a, b + k] = of_upper
                products[a + 1, b + k] = of_lower
    symmetric = np.empty((count, count))
    for a in range(count):
        for b in range(a, count):
            symmetric[a, b] = products[a, b]
            symmetric[b, a] = products[a, b]
    return symmetric


@compiled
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


@compiled
def sweep_in(design: Design, start: int, stop: int) -> None:
    """Bring a range of columns into the fit, but for those that add nothing to it."""
    for k in range(start, stop):
        if not design.swept[k] and design.products[k, k] > COLLINEAR * design.sizes[k]:
            sweep(design.products, k)
            design.swept[k] = True


@compiled
def sweep_out(design: Design, start: int, stop: int) -> None:
    """Take a range of columns out of the fit."""
    for k in range(start, stop):
        if design.swept[k]:
            sweep(design.products, k)
            design.swept[k] = False


@compiled
def copy_fit(design: Design) -> Design:
    """The same columns, with a fit of their own."""
    products = design.products.copy()
    return Design(design.columns, design.starts, products, design.sizes, design.swept.copy())


@compiled
def noise_variance(design: Design, rows: float) -> float:
    """The residual sum of squares for each degree of freedom."""
    freedom = rows
    for swept in design.swept:
        freedom -= swept
    left = max(design.products[-1, -1], NOISE_FLOOR * design.sizes[-1], 1e-30)
    return left / max(freedom, 1.0)


@compiled
def nested_gains(design: Design, start: int, stop: int) -> Array:
    """What each column of a range takes off the residual sum of squares, in turn.

    The columns of the fit that lie outside the range are given.
    """
    width = stop - start
    response = len(design.products) - 1
    block = np.empty((width + 1, width + 1))
    for a in range(width + 1):
        row = design.products[start + a if a < width else response]
        for b in range(width + 1):
            block[a, b] = row[start + b if b < width else response]
    for k in range(width):
        if design.swept[start + k]:
            sweep(block, k)
    return eliminate(block, design.sizes[start:stop])


@compiled
def eliminate(block: Array, sizes: Array) -> Array:
    """Sweep all columns but the last in turn, and return what each takes off the last one."""
    gains = np.zeros(len(sizes))
    for k in range(len(sizes)):
        if block[k, k] > COLLINEAR * sizes[k]:
            gains[k] = block[k, -1] ** 2 / block[k, k]
            sweep(block, k)
    return gains


@compiled
def unexplained(design: Design, start: int, weights: Array, out: Array) -> None:
    """Write what the fit leaves of a weighted sum of other columns, from `start` on."""
    out.fill(0)
    for k in range(len(design.columns)):
        weight = 0.0
        if design.swept[k]:
            for at in range(len(weights)):
                weight -= weights[at] * design.products[k, start + at]
        elif start <= k < start + len(weights):
            weight = weights[k - start]
        if weight != 0:
            add_multiple(out, weight, design.columns[k])


@compiled
def residuals_of(design: Design) -> Array:
    """The weighted residuals of the fit."""
    residuals = np.empty(design.columns.shape[1], np.float32)
    unexplained(design, len(design.columns) - 1, np.ones(1), residuals)
    return residuals


@compiled
def add_multiple(out: Array, weight: float, series: Array) -> None:
    """out += weight · series."""
    factor = np.float32(weight)
    for t in range(len(out)):
        out[t] += factor * series[t]


@compiled
def dot(a: Array, b: Array) -> float:
    """The inner product of two single-precision series."""
    total = np.float32(0)
    for t in range(len(a)):
        total += a[t] * b[t]
    return float(total)


@compiled
def clip_to_shocks(residuals: Array, rows: float) -> None:
    """Turn weighted residuals into Huber's scores: in deviations, and no larger than CLIP."""
    squares = dot(residuals, residuals)
    scale = np.float32(np.sqrt(rows / squares) if squares > 0 else 0)
    bound = np.float32(CLIP)
    for t in range(len(residuals)):
        residuals[t] = min(max(residuals[t] * scale, -bound), bound)


@compiled
def shocks_of(residuals: Array, roots: Array, counts: Array) -> Array:
    """`clip_to_shocks` of each series' weighted residuals, centred again."""
    shocks = np.empty(residuals.shape, np.float32)
    for i in range(len(shocks)):
        root = roots[i]
        _weigh(residuals[i], root, shocks[i])
        clip_to_shocks(shocks[i], counts[i])
        add_multiple(shocks[i], -dot(shocks[i], root) / max(dot(root, root), 1e-30), root)
    return shocks
