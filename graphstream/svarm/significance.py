"""Score tests that assume nothing of the noise's size or tails, and control of the false discovery rate."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.svarm.regression import (
    Regression,
    combine,
    diagonal,
    dot,
    gather,
    predict,
    submatrix,
    sweep,
    sweep_in,
)
from graphstream.svarm.selection import Selection, order_shares

_TOP, _STEPS = 37.0, 2048  # the table of tail probabilities ends near 1e-300
_SURE = 400.0  # a screening statistic this large needs no second look at the rows


class Tests(NamedTuple):
    """Results for each (target, term)."""

    p_values: Array
    orders: Array  # the number of functions that shows the term best
    statistics: Array  # chi-squared, with as many degrees of freedom
    inflation: Array  # how much the noise grows when the source is large


def residuals(regression: Regression, selection: Selection) -> Array:
    """(nodes, rows) least-squares residuals, zero on the rows that a target does not use."""
    nodes, rows = regression.usable.shape
    columns = np.column_stack([regression.first_target + np.arange(nodes), selection.columns])
    weights = np.column_stack([np.ones(nodes), -selection.coefficients])
    errors = predict(regression.flat, regression.offsets, columns, weights, rows)
    errors *= regression.usable
    return errors


def screen(regression: Regression, selection: Selection, errors: Array) -> Tests:
    """Test every term at once, correcting the usual statistic for noise that grows with the source."""
    sources = gather(regression.flat, regression.offsets[: regression.terms], regression.root)
    noise = errors * regression.root
    np.square(sources, out=sources)
    np.square(noise, out=noise)
    exposure = np.tile(sources.sum(1), (len(noise), 1))
    partial = np.flatnonzero(regression.counts < regression.counts.max())
    exposure[partial] = regression.usable[partial].astype(np.float32) @ sources.T
    expected = exposure * (noise.sum(1) / np.maximum(regression.counts, 1))[:, None]
    inflation = np.maximum(noise @ sources.T / np.maximum(expected, 1e-30), 0.8)
    tests = Tests(np.empty(inflation.shape), np.empty(inflation.shape, np.int64), np.empty(inflation.shape), inflation)
    _best_orders(selection.squares, selection.retained, _log_tails(regression.functions), tests)
    return tests


def shortlist(tests: Tests, selection: Selection, family: Array, fdr: float) -> Array:
    """The terms of a family that were chosen, or that come near enough to being asserted."""
    chosen = (selection.orders > 0) & family
    found = np.count_nonzero(chosen | (q_values(tests.p_values, family) <= fdr))
    return chosen | (tests.p_values <= min(fdr, 3 * fdr * (found + 1) / max(family.sum(), 1))) & family


def confirm(
    regression: Regression, selection: Selection, tests: Tests, wanted: Array, controls: Array
) -> tuple[Array, Array]:
    """Test the wanted terms on the rows themselves.

    `controls` holds, for each target, the offsets of further regressors, padded with −1.
    Returns (2, targets, terms) p-values, without and with the controls,
    and the (targets, terms, functions) least-squares coefficients of the wanted terms.
    """
    statistics = np.stack([tests.statistics] * 2)
    coefficients = np.zeros((*wanted.shape, regression.functions))
    _confirm(regression, selection, tests, wanted, controls, statistics, coefficients)
    p_values = np.stack([tests.p_values] * 2)
    orders = tests.orders[wanted]
    p_values[:, wanted] = tail(statistics[:, wanted], orders) / order_shares(regression.functions)[orders - 1]
    return np.minimum(p_values, 1), coefficients


def tail(statistics: Array, degrees: Array | int) -> Array:
    """The chance of a chi-squared statistic this large, never quite zero."""
    return np.maximum(chdtrc(degrees, statistics), 1e-300)


def q_values(p_values: Array, family: Array) -> Array:
    """Benjamini and Hochberg's q-values within a family of tests, and 1 outside it."""
    members = p_values[family]
    order = np.flatnonzero(members < 1)
    order = order[np.argsort(members[order])]
    adjusted = np.ones(len(members))
    ratios = members[order] * len(members) / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum(np.minimum.accumulate(ratios[::-1])[::-1], 1)
    q = np.ones(p_values.shape)
    q[family] = adjusted
    return q


@functools.cache
def _log_tails(functions: int) -> Array:
    """(orders, steps) log p-values by the root of the statistic, each charged for its share of the error rate."""
    tails = tail(np.linspace(0, _TOP, _STEPS) ** 2, np.arange(1, functions + 1)[:, None])
    return np.log(tails) - np.log(np.maximum(order_shares(functions), 1e-300))[:, None]


@compiled
def _best_orders(squares: Array, retained: Array, log_tails: Array, tests: Tests) -> None:
    for j in range(len(squares)):
        for g in range(squares.shape[2]):
            total, best, scale = 0.0, np.inf, retained[j, g] / tests.inflation[j, g]
            for d in range(len(log_tails)):
                total += squares[j, d, g] * scale
                position = np.sqrt(total) * ((_STEPS - 1) / _TOP)
                cell = min(int(position), _STEPS - 2)
                log_p = log_tails[d, cell] + (position - cell) * (log_tails[d, cell + 1] - log_tails[d, cell])
                if position >= _STEPS - 1:
                    log_p = log_tails[d, 0] - total / 2 + 2 * d
                if log_p < best:
                    best, tests.orders[j, g], tests.statistics[j, g] = log_p, d + 1, total
            tests.p_values[j, g] = np.exp(max(best, -690.0)) if best < 0 else 1.0


@compiled
def _confirm(
    regression: Regression,
    selection: Selection,
    tests: Tests,
    wanted: Array,
    controls: Array,
    statistics: Array,
    coefficients: Array,
) -> None:
    terms = regression.terms
    for j in range(len(wanted)):
        columns = [c for c in selection.columns[j] if c >= 0]
        chosen, candidates = len(columns), [g for g in range(terms) if wanted[j, g]]
        if not candidates or not chosen:
            continue
        for g in candidates:
            for d in range(max(selection.orders[j, g], tests.orders[j, g])):
                if d * terms + g not in columns[:chosen]:
                    columns.append(d * terms + g)
        offsets = [regression.offsets[c] for c in columns]
        for offset in controls[j]:
            if offset >= 0:
                offsets.append(offset)
        offsets.append(regression.offsets[regression.first_target + j])
        root, count = _complete_rows(regression, j, selection.orders[j])
        data = gather(regression.flat, np.array(offsets), root)
        products = submatrix(data @ data.T, np.arange(len(data)))
        sizes, swept, given = diagonal(products), np.zeros(len(data), np.bool_), np.zeros(len(data), np.bool_)
        for stage in range(2):
            for k in range(len(data) - 1):
                given[k] = k < chosen or (stage == 1 and k >= len(columns))
            sweep_in(products, given, sizes, swept)
            for g in candidates:
                if stage == 1 and len(data) == len(columns) + 1:
                    statistics[1, j, g] = statistics[0, j, g]
                    continue
                width = max(selection.orders[j, g], tests.orders[j, g])
                places = np.array([columns.index(d * terms + g) for d in range(width)])
                slopes = coefficients[j, g] if stage == 0 else np.empty(regression.functions)
                limit = _SURE * tests.inflation[j, g]
                found = _score_test(data, products, sizes, swept, places, tests.orders[j, g], count, limit, slopes)
                statistics[stage, j, g] = found * (selection.retained[j, g] if stage == 0 else 1.0)


@compiled
def _complete_rows(regression: Regression, j: int, orders: Array) -> tuple[Array, float]:
    """The weights and count of a target's rows, less those that lack a chosen source if that leaves a third."""
    usable, complete = regression.usable[j], regression.usable[j].copy()
    for g in range(regression.terms):
        source = regression.flat[regression.offsets[g] :]
        for t in range(len(usable) if orders[g] else 0):
            complete[t] &= source[t] != 0
    before, after = 0, 0
    for t in range(len(usable)):
        before += usable[t]
        after += complete[t]
    kept, root = complete if 3 * after >= before else usable, np.empty_like(regression.root)
    for t in range(len(usable)):
        root[t] = regression.root[t] * kept[t]
    return root, regression.counts[j] * (after / before if 3 * after >= before else 1.0)


@compiled
def _score_test(
    data: Array,
    products: Array,
    sizes: Array,
    swept: Array,
    places: Array,
    order: int,
    count: float,
    limit: float,
    slopes: Array,
) -> float:
    """Test the first `order` of the columns in `places`, given the swept ones outside `places`.

    The scores are divided by their own observed spread, with residuals from the fit without the term,
    so that a few wild rows cannot make the statistic large. The last row of `data` is the target.
    """
    null, given = products.copy(), swept.copy()
    for k in places:
        if given[k]:
            sweep(null, k)
            given[k] = False
    index = np.array([places[d] if d < order else len(data) - 1 for d in range(order + 1)])
    block, kept = submatrix(null, index), np.zeros(order + 1, np.bool_)
    sweep_in(block, np.arange(order + 1) < order, sizes[index], kept)
    freedom = count
    for k in range(len(data)):
        freedom -= given[k]
    for d in range(order):
        slopes[d] = block[d, order] if kept[d] else 0.0
    if not null[-1, -1] > 1e-6 * sizes[-1] or freedom < 2:
        return 0.0
    usual = freedom * (1 - block[order, order] / null[-1, -1])
    if usual > limit:
        return usual * _SURE / limit
    parts, weights = np.empty((order + 1, data.shape[1]), np.float32), np.empty(len(data))
    for d in range(order + 1):
        for k in range(len(data)):
            weights[k] = 1.0 if k == index[d] else -null[k, index[d]] if given[k] else 0.0
        combine(data, weights, parts[d])
    scores = np.zeros((order + 1, order + 1))
    for d in range(order):
        part, error = parts[d], parts[order]
        for t in range(len(part)):
            part[t] *= error[t]
        scores[d, order] = scores[order, d] = null[index[d], -1]
        for e in range(d + 1):
            scores[d, e] = scores[e, d] = dot(part, parts[e])
    sweep_in(scores, kept, diagonal(scores), np.zeros(order + 1, np.bool_))
    return -scores[order, order] * freedom / count
