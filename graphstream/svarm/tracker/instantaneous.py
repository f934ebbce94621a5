"""Instantaneous edges: the same regression and tests, run on what the lags leave unexplained."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.blas import accumulate
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.confirmation import confirm
from graphstream.svarm.tracker.orientation import curved_direction, straight_directions
from graphstream.svarm.tracker.regression import Regression, mirror
from graphstream.svarm.tracker.selection import Selection, select
from graphstream.svarm.tracker.separation import given_curves, given_fewer
from graphstream.svarm.tracker.significance import q_values, residuals, screen, shortlist, tail
from graphstream.typing import Array

_LARGE = 64  # from this many nodes, three functions must do: the straight line, a bend and an S
_NEAR = 0.01  # the p-value under which two nodes are neighbours while directions are sought
_ORIENTING_WORK = 400_000  # links times rows: a network of many links is oriented on fewer rows


class Instantaneous(NamedTuple):
    """(source, target) matrices."""

    p_values: Array  # symmetric
    q_values: Array  # symmetric
    causes: Array  # whether the direction is decided, this way
    evidence: Array  # symmetric chi-squared statistics
    coefficients: Array  # (source, target, functions), in deviations of the two residuals
    orders: Array  # how many of the coefficients are in use
    moments: Array  # (nodes, functions, functions) covariances of the features
    means: Array  # (functions, nodes) of the features
    spreads: Array  # (nodes,) of the residuals


def find_instantaneous(
    lagged: Regression, past: Selection, errors: Array, table: Array, allowed: Array, fdr: float
) -> Instantaneous:
    """The edges among the `allowed` nodes, from the lagged regression's residuals."""
    table = np.ascontiguousarray(table[:, :3]) if len(errors) >= _LARGE else table
    regression, means, spreads = _on_residuals(lagged, errors, table, allowed)
    nodes, functions = len(errors), regression.functions
    leak = past.leak
    selection = select(regression, inherited=leak)
    tests = screen(regression, selection, residuals(regression, selection))
    pairs = np.triu(np.outer(allowed, allowed), 1)
    wanted = shortlist(tests, selection, pairs | pairs.T, fdr)
    wanted |= wanted.T
    found, coefficients = confirm(regression, selection, tests, wanted)
    given_all, curved = found.T, (tests.orders > 1).T & wanted.T
    straight, bent = np.maximum(given_all, given_all.T), 2 * np.where(curved, given_all, 1)
    bent = np.minimum(bent, bent.T)  # a curve may show in one direction only
    near = (np.minimum(straight, bent) < _NEAR) & wanted

    series, usable = _recent(regression, int(near.sum()) // 2)
    bend = np.maximum(selection.squares[:, 1:].sum(1) - 2 * functions, 0) / (
        4 * max(regression.counts.max(), 1)
    )
    statistics, causes = straight_directions(series, usable, near & (straight < _NEAR), bend)
    curves = _find_curves(series, usable, near & (bent < _NEAR), causes)
    bends = causes & curves
    curves |= _uncorrelated(regression) & (curved | curved.T)
    p_values = np.where(curves, np.minimum(straight, bent), straight)

    # Two causes of one effect look linked, given all the others. An undecided pair must hold given fewer.
    separated = given_fewer(regression, near, np.where(curved & curves, tests.orders.T, 1))
    doubt = np.where(near, np.minimum(separated, separated.T), 0)
    earlier = np.maximum(statistics, statistics.T) * (
        regression.counts.max() / max(usable.shape[1], 1)
    )
    judged, decided = (earlier >= 0) & ~curves, (causes | causes.T) & ~curves
    doubt[judged] = np.maximum(doubt[judged], tail(earlier[judged], 1))
    p_values = np.maximum(p_values, np.where(wanted, doubt, fdr))
    p_values[decided] = tail(np.maximum(statistics / leak, (statistics / leak).T)[decided], 1)
    p_values = np.maximum(p_values, given_curves(lagged, past, regression, near, curves & near))
    q = q_values(p_values, pairs)
    evidence = np.minimum(tests.statistics, tests.statistics.T)
    coefficients = coefficients.transpose(1, 0, 2)
    fitted = np.where(bends, functions, 1)
    _refit_causes(regression, causes, fitted, coefficients)
    index = np.arange(nodes)[:, None] + nodes * np.arange(functions)
    moments = regression.gram[index[:, :, None], index[:, None]] / max(
        regression.gram[-1, -1], 1e-30
    )
    orders = np.where(causes, fitted, tests.orders.T)
    return Instantaneous(
        p_values,
        np.minimum(q, q.T),
        causes,
        evidence,
        coefficients,
        orders,
        moments,
        means,
        spreads,
    )


def _find_curves(series: Array, usable: Array, candidates: Array, causes: Array) -> Array:
    """The pairs that a curve fits better than a line. Their entries in `causes` become the curve's direction."""
    curves = np.zeros_like(causes)
    for a, b in np.argwhere(np.triu(candidates)):
        curves[a, b], side = curved_direction(series, usable, a, b)
        if curves[a, b]:
            causes[a, b], causes[b, a] = side > 0, side < 0
    return curves | curves.T


def _uncorrelated(regression: Regression) -> Array:
    """The pairs with no sign of a straight link, by themselves."""
    products = regression.gram[: regression.terms, : regression.terms].astype(float)
    return regression.counts.max() * products**2 < 6.6 * np.outer(
        np.diag(products), np.diag(products)
    )


def _on_residuals(
    lagged: Regression, errors: Array, table: Array, allowed: Array
) -> tuple[Regression, Array, Array]:
    nodes, rows = errors.shape
    functions, usable = table.shape[1], lagged.usable & allowed[:, None]
    weights = lagged.root**2
    totals = np.maximum(usable @ weights, 1e-30)
    spreads = np.sqrt(np.square(errors) @ weights / totals) * allowed
    features = np.empty((functions * nodes + 1, rows), np.float32)
    means = _featurize(errors, usable, spreads, weights, table, features)
    gram = np.zeros((len(features),) * 2, np.float32)
    accumulate(gram, features * lagged.root)
    mirror(gram)
    offsets = np.arange(len(features)) * rows
    data = features.ravel(), offsets, lagged.root, usable, lagged.counts * allowed
    return Regression(gram, *data, nodes, functions, 0), means, spreads


@compiled
def _featurize(
    errors: Array, usable: Array, spreads: Array, weights: Array, table: Array, out: Array
) -> Array:
    """Write the centred features of the standardised residuals, and return their means."""
    nodes, rows = errors.shape
    functions, last = table.shape[1], np.float32(len(table) - 1)
    means, cells, lines = (
        np.zeros((functions, nodes)),
        np.empty(rows, np.int32),
        table.T.astype(np.float32).copy(),
    )
    for i in range(nodes):
        scale = np.float32(last / (2 * table[-1, 0] * spreads[i]) if spreads[i] > 0 else 0.0)
        for t in range(rows):
            cells[t] = min(
                max(errors[i, t] * scale + last / np.float32(2) + np.float32(0.5), np.float32(0)),
                last,
            )
        for d in range(functions):
            line, values, total, mass = (
                out[d * nodes + i],
                lines[d],
                np.float32(0),
                np.float32(1e-30),
            )
            if d == 0:
                reach, inverse = (
                    np.float32(table[-1, 0]),
                    scale * np.float32(2 * table[-1, 0]) / last,
                )
                for t in range(rows):
                    line[t] = min(max(errors[i, t] * inverse, -reach), reach)
            for t in range(rows if d else 0):
                line[t] = values[cells[t]]
            for t in range(rows):
                total += weights[t] * usable[i, t] * line[t]
                mass += weights[t] * usable[i, t]
            means[d, i] = total / mass
            for t in range(rows):
                line[t] = (line[t] - total / mass) * usable[i, t]
    for t in range(rows):
        out[-1, t] = 1
    return means


def _recent(regression: Regression, links: int) -> tuple[Array, Array]:
    """The features and the known values on the latest rows that the memory covers."""
    count = int(min(regression.counts.max(), np.clip(_ORIENTING_WORK / max(links, 1), 1024, 4096)))
    rows = np.flatnonzero(regression.root > 0)[::-1][:count][::-1]
    index = (
        slice(rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] == len(rows) - 1 else rows
    )
    features = regression.flat.reshape(len(regression.gram), -1)[:-1]
    return np.ascontiguousarray(features[:, index]), np.ascontiguousarray(
        regression.usable[:, index]
    )


def _refit_causes(
    regression: Regression, causes: Array, orders: Array, coefficients: Array
) -> None:
    """Fit each effect on its known causes alone, since its own effects would bias their coefficients."""
    nodes = len(causes)
    for j in np.flatnonzero(causes.any(0)):
        source, function = np.nonzero(
            causes[:, j, None] & (np.arange(regression.functions) < orders[:, j, None])
        )
        columns = function * nodes + source
        products = regression.gram[np.ix_(columns, columns)].astype(float)
        coefficients[causes[:, j], j] = 0
        coefficients[source, j, function] = np.linalg.lstsq(products, regression.gram[columns, j])[
            0
        ]
