"""Score tests on the rows themselves, which assume nothing of the noise's size or tails."""

from functools import partial
from typing import NamedTuple

import numpy as np

from graphstream.numeric import cores
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.regression import (
    COLLINEAR,
    Regression,
    diagonal,
    dot,
    gather,
    submatrix,
    sweep,
    sweep_in,
)
from graphstream.svarm.tracker.selection import Selection, order_shares
from graphstream.svarm.tracker.significance import Tests, tail
from graphstream.typing import Array

_SURE = 200.0  # a usual statistic this large, after inflation, needs no second look at the rows
_SURE_LINE = (
    50.0  # the same for a straight line on many rows, which cannot bend to fit a few wild ones
)
_HOPELESS = 2.7  # a statistic this small (p = 0.1 at best) needs no second test
_OPENED = 0.7  # a control is left out of a test whose statistic falls to this share without it


class Controls(NamedTuple):
    """Further regressors for each target."""

    offsets: Array  # (targets, controls, functions), padded with −1
    doubtful: (
        Array  # (targets, controls) whether it may be an effect of the target, and so a collider
    )


def confirm(
    regression: Regression,
    selection: Selection,
    tests: Tests,
    wanted: Array,
    controls: Controls | None = None,
) -> tuple[Array, Array]:
    """Test the wanted terms, both without and with the controls, and keep the weaker result.

    Returns the (targets, terms) p-values, and the (targets, terms, functions) coefficients of the wanted terms.
    """
    controls = controls or Controls(
        np.zeros((len(wanted), 0, 1), np.int64), np.zeros((len(wanted), 0), bool)
    )
    statistics, coefficients = (
        np.zeros(wanted.shape),
        np.zeros((*wanted.shape, regression.functions), np.float32),
    )
    cores.share(
        partial(_confirm, regression, selection, tests, wanted, controls, statistics, coefficients),
        len(wanted),
    )
    p_values, orders = tests.p_values.copy(), tests.orders[wanted]
    p_values[wanted] = np.minimum(
        tail(statistics[wanted], orders) / order_shares(regression.functions)[orders - 1], 1
    )
    return p_values, coefficients


class _Design(NamedTuple):
    """One target's weighted rows: its chosen columns, other wanted ones, the controls, and last the target."""

    data: Array
    products: Array  # swept on the regressors that are in
    swept: Array
    sizes: Array
    groups: Array  # the number of a doubtful control on each of its columns, else −1
    rows: float  # the effective number


@compiled
def _confirm(
    regression: Regression,
    selection: Selection,
    tests: Tests,
    wanted: Array,
    controls: Controls,
    statistics: Array,
    coefficients: Array,
    first: int,
    last: int,
) -> None:
    terms = regression.terms
    for j in range(first, last):
        columns = [c for c in selection.columns[j] if c >= 0]
        chosen, candidates = len(columns), [g for g in range(terms) if wanted[j, g]]
        if not candidates or not chosen:
            continue
        widths = np.array([max(selection.orders[j, g], tests.orders[j, g]) for g in range(terms)])
        for g in candidates:
            for d in range(widths[g]):
                if d * terms + g not in columns[:chosen]:
                    columns.append(d * terms + g)
        offsets, groups = [regression.offsets[c] for c in columns], [-1 for _ in columns]
        for k in range(controls.offsets.shape[1]):
            for offset in controls.offsets[j, k]:
                if offset >= 0:
                    offsets.append(offset)
                    groups.append(k if controls.doubtful[j, k] else -1)
        offsets.append(regression.offsets[regression.first_target + j])
        root, count = _complete_rows(regression, j, selection.orders[j])
        data = gather(regression.flat, np.array(offsets), root)
        if len(groups) == len(columns) and dot(root, root) == dot(regression.root, regression.root):
            products = submatrix(regression.gram, np.array(columns + [regression.first_target + j]))  # noqa: RUF005
        else:
            products = submatrix(data @ data.T, np.arange(len(data)))
        swept = np.zeros(len(data), np.bool_)
        design = _Design(data, products, swept, diagonal(products), np.array(groups), count)
        for stage in range(1 + (len(groups) > len(columns))):
            given = np.array(
                [
                    k < chosen or (stage == 1 and len(columns) <= k < len(groups))
                    for k in range(len(data))
                ]
            )
            sweep_in(products, given, design.sizes, swept)
            places = [
                np.array([columns.index(d * terms + g) for d in range(widths[g])])
                for g in candidates
            ]
            _test_all(
                design,
                candidates,
                places,
                tests.orders[j],
                tests.inflation[j],
                stage,
                statistics[j],
                coefficients[j],
            )
        for g in candidates:
            statistics[j, g] *= selection.retained[j, g]


@compiled
def _test_all(
    design: _Design,
    candidates: list[int],
    places: list[Array],
    orders: Array,
    inflation: Array,
    stage: int,
    statistics: Array,
    slopes: Array,
) -> None:
    """Lower each candidate's statistic to that of its test given the swept columns, with one pass over the rows."""
    mixes, scores = (
        np.zeros((len(candidates) * (slopes.shape[1] + 1), len(design.data)), np.float32),
        np.empty(slopes.shape),
    )
    starts, freedoms, used = np.full(len(candidates), -1), np.zeros(len(candidates)), 0
    for at, g in enumerate(candidates):
        if stage == 1 and statistics[g] < _HOPELESS:
            continue
        fitted = slopes[g] if stage == 0 else np.empty(orders[g], np.float32)
        explained, freedoms[at] = _prepare(
            design, places[at], orders[g], mixes[used:], scores[g], fitted
        )
        usual = freedoms[at] * explained / inflation[g]
        statistics[g] = np.inf if stage == 0 else statistics[g]
        if usual > (_SURE_LINE if orders[g] == 1 and freedoms[at] > 500 else _SURE) or usual == 0:
            statistics[g] = min(statistics[g], usual)
        else:
            starts[at], used = used, used + orders[g] + 1
    parts = mixes[:used] @ design.data
    for at, g in enumerate(candidates):
        if starts[at] >= 0:
            found = _score_test(parts[starts[at] : starts[at] + orders[g] + 1], scores[g])
            statistics[g] = min(statistics[g], found * freedoms[at] / design.rows)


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
def _drop_colliders(groups: Array, null: Array, given: Array, term: Array) -> None:
    """Leave out each doubtful control that seems to create the dependence of the target on the term's columns."""
    local = [k for k in range(len(groups)) if groups[k] >= 0 and given[k]]
    controls = len(local)
    for k in term:
        local.append(k)
    local.append(len(groups))
    trial, start = submatrix(null, np.array(local)), 0
    before = _explained(trial, controls) if controls else 0.0
    for stop in range(1, controls + 1):
        if stop == controls or groups[local[stop]] != groups[local[start]]:
            for k in range(start, stop):
                sweep(trial, k)
            after = _explained(trial, controls)
            for k in range(start, stop):
                if after < _OPENED * before:
                    sweep(null, local[k])
                    given[local[k]] = False
                else:
                    sweep(trial, k)
            start, before = stop, after if after < _OPENED * before else before


@compiled
def _explained(matrix: Array, start: int) -> float:
    """The share of the last column that those from `start` on explain. The matrix is left as it was."""
    total = matrix[-1, -1]
    for k in range(start, len(matrix) - 1):
        sweep(matrix, k)
    left = matrix[-1, -1]
    for k in range(start, len(matrix) - 1):
        sweep(matrix, k)
    return 1 - left / total


@compiled
def _fit_term(null: Array, sizes: Array, index: Array) -> tuple[Array, Array]:
    """Regress the last of `index` on the others: the swept block, and which of them went in."""
    block, kept = submatrix(null, index), np.zeros(len(index), np.bool_)
    for d in range(len(index) - 1):
        kept[d] = block[d, d] > COLLINEAR * sizes[index[d]]
        if kept[d]:
            sweep(block, d)
    return block, kept


@compiled
def _prepare(
    design: _Design, places: Array, order: int, mixes: Array, scores: Array, slopes: Array
) -> tuple[float, float]:
    """Fit the first `order` columns in `places`, given the swept ones outside `places`.

    Writes the weights that turn the rows into those columns' unexplained parts and then the target's;
    their covariances with the target; and their slopes. Returns the share explained and the degrees of freedom.
    """
    null, given = design.products.copy(), design.swept.copy()
    for k in places:
        if given[k]:
            sweep(null, k)
            given[k] = False
    freedom = design.rows - len([k for k in range(len(given)) if given[k]])
    if freedom < 2 or not null[-1, -1] > 1e-6 * design.sizes[-1]:
        return 0.0, 0.0
    index = np.array([places[d] if d < order else len(given) - 1 for d in range(order + 1)])
    block, kept = _fit_term(null, design.sizes, index)
    if given[len(design.groups) - 1]:
        _drop_colliders(
            design.groups, null, given, np.array([index[d] for d in range(order) if kept[d]])
        )
        block, kept = _fit_term(null, design.sizes, index)
    for d in range(order + 1):
        for k in range(len(given)):
            mixes[d, k] = (1.0 if k == index[d] else -null[k, index[d]] if given[k] else 0.0) * (
                d == order or kept[d]
            )
    for d in range(order):
        scores[d], slopes[d] = null[index[d], -1], block[d, order] if kept[d] else 0.0
    return 1 - block[-1, -1] / null[-1, -1], freedom


@compiled
def _score_test(parts: Array, scores: Array) -> float:
    """The scores' squared length, measured by their own observed spread.

    The last of `parts` holds the residuals of the fit without the term, so a few wild rows cannot make it large.
    """
    order = len(parts) - 1
    spread, error = np.zeros((order + 1, order + 1)), parts[order]
    for d in range(order):
        part = parts[d]
        for t in range(len(part)):
            part[t] *= error[t]
        spread[d, order] = spread[order, d] = scores[d]
        for e in range(d + 1):
            spread[d, e] = spread[e, d] = dot(part, parts[e])
    sweep_in(
        spread,
        np.array([d < order for d in range(order + 1)]),
        diagonal(spread),
        np.zeros(order + 1, np.bool_),
    )
    return -spread[order, order]
