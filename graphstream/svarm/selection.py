"""Stepwise choice of each target's terms, and of how many functions each needs, from the Gram matrix."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.svarm.regression import COLLINEAR, Regression, dot, submatrix, sweep

_MOST_COLUMNS = 48
_KIN = 0.02  # the p-value at which a source that is already in gets more functions or lags
_RIVAL = 6.0  # twice the log of 20: a term whose likelihood is within 20 to 1 of a chosen one is its rival
_FLOOR = 1e-5  # the share of a target's variance that always counts as noise


class Selection(NamedTuple):
    """For each target: its chosen columns, and what every term adds to the other chosen ones."""

    columns: Array  # (nodes, most) padded with −1; the constant comes first
    products: Array  # (nodes, most + 1, most + 1) the columns' cross-products, followed by the target's
    coefficients: Array  # (nodes, most) by least squares
    orders: Array  # (nodes, terms) the number of functions chosen
    squares: Array  # (nodes, functions, terms) squared z-scores of a term's successive orthogonal parts
    retained: Array  # (nodes, terms) the share of a chosen term's statistic that its rivals leave it


def order_shares(functions: int) -> Array:
    """The share of a term's error rate that goes to the test of its first 1, 2, ... functions."""
    shares = np.array([0.55, 0.15, 0.15, 0.0, 0.15])[:functions]
    shares[-1] = max(shares[-1], 0.15)
    return shares / shares.sum()


def select(regression: Regression, everything: bool = False) -> Selection:
    """Choose terms forwards, then drop those that later ones made needless. Own lags are always in."""
    nodes, terms, functions = len(regression.usable), regression.terms, regression.functions
    degrees = np.arange(1, functions + 1)
    entry = min(0.01, 0.2 / terms) * order_shares(functions)
    bars = np.array([chdtri(degrees, entry), chdtri(degrees, _KIN / degrees)])
    most = terms * functions + 1
    if not everything:
        most = min(most, _MOST_COLUMNS + terms // nodes)
    found = Selection(
        np.full((nodes, most), -1),
        np.zeros((nodes, most + 1, most + 1)),
        np.zeros((nodes, most)),
        np.zeros((nodes, terms), np.int64),
        np.zeros((nodes, functions, terms), np.float32),
        np.ones((nodes, terms), np.float32),
    )
    _select(regression, bars, everything, found, 0, nodes)
    return found


class _Work(NamedTuple):
    """One target's regression so far."""

    rows: Array  # (most, columns) the chosen columns' rows of the Gram matrix
    basis: Array  # (most, columns) the same, orthonormalised in turn
    blocks: Array  # (functions + 1, functions + 1, terms) what is left of each term's products, the target last
    factors: Array  # the blocks, factored as L·D·Lᵀ with 1 / D on the diagonal
    sizes: Array  # (functions, terms) the columns' sums of squares
    chosen: Array  # (most,) columns
    count: Array  # (1,) how many are chosen


@compiled
def _select(regression: Regression, bars: Array, everything: bool, found: Selection, first: int, last: int) -> None:
    nodes, terms, functions = len(regression.usable), regression.terms, regression.functions
    most, width = found.columns.shape[1], len(regression.gram)
    shape = (functions + 1, functions + 1, terms)
    work = _Work(
        np.empty((most, width)),
        np.empty((most, width)),
        np.zeros(shape),
        np.zeros(shape),
        np.empty((functions, terms)),
        np.empty(most, np.int64),
        np.zeros(1, np.int64),
    )
    shared = np.zeros(shape)
    for d in range(functions):
        for e in range(d + 1):
            for g in range(terms):
                shared[d, e, g] = regression.gram[d * terms + g, e * terms + g]
    for j in range(first, last):
        if regression.counts[j] < 8:
            continue
        keep, patch = _masked_rows(regression, j)
        orders = found.orders[j]
        for g in range(terms):
            orders[g] = functions if everything else (g % nodes == j and regression.first_target > 0)
        for attempt in range(3):
            _start(regression, j, shared, keep, patch, orders, work)
            _grow(regression, j, keep, patch, bars, orders, work)
            swept = _finish(regression, j, work, found)
            if everything or attempt == 2 or not _prune(regression, j, bars, swept, work, found):
                break
        _face_rivals(regression, j, swept, work, found)


@compiled
def _masked_rows(regression: Regression, j: int) -> tuple[float, Array]:
    """The target's own Gram matrix is `keep` · gram ± patch · patchᵀ: less the rows it lacks, or just those it has."""
    usable, root = regression.usable[j], regression.root
    lacking = 0
    for t in range(len(root)):
        lacking += (root[t] > 0) & ~usable[t]
    subtract = 2 * lacking < len(root)
    rows, count = np.empty(len(root), np.int64), 0
    for t in range(len(root) if lacking else 0):
        if root[t] > 0 and usable[t] != subtract:
            rows[count] = t
            count += 1
    patch = np.empty((len(regression.gram), count), np.float32)
    for c in range(len(patch) if count else 0):
        for m in range(count):
            patch[c, m] = regression.flat[regression.offsets[c] + rows[m]] * root[rows[m]]
    return 1.0 if subtract or not lacking else 0.0, patch


@compiled
def _read_row(gram: Array, keep: float, patch: Array, column: int, out: Array) -> None:
    for c in range(len(out)):
        out[c] = keep * gram[column, c]
    for c in range(len(out) if patch.shape[1] else 0):
        out[c] += (1 - 2 * keep) * dot(patch[column], patch[c])


@compiled
def _start(
    regression: Regression, j: int, shared: Array, keep: float, patch: Array, orders: Array, work: _Work
) -> None:
    """Begin again, with the constant and the terms in `orders`, own lags first."""
    terms, functions, blocks = regression.terms, regression.functions, work.blocks
    row = work.rows[0]
    _read_row(regression.gram, keep, patch, regression.first_target + j, row)
    for d in range(functions):
        for e in range(d + 1):
            for g in range(terms):
                blocks[d, e, g] = keep * shared[d, e, g]
            for g in range(terms if patch.shape[1] else 0):
                blocks[d, e, g] += (1 - 2 * keep) * dot(patch[d * terms + g], patch[e * terms + g])
        for g in range(terms):
            blocks[functions, d, g] = row[d * terms + g]
            work.sizes[d, g] = max(blocks[d, d, g], keep * shared[d, d, g], 1e-3 * regression.gram[-1, -1])
    blocks[functions, functions, 0] = row[regression.first_target + j]
    work.count[0] = 0
    _enter(regression, j, keep, patch, len(row) - 1, work)
    for own in (True, False):
        for g in range(terms):
            for d in range(orders[g] if (g % len(regression.usable) == j) == own else 0):
                _enter(regression, j, keep, patch, d * terms + g, work)


@compiled
def _enter(regression: Regression, j: int, keep: float, patch: Array, column: int, work: _Work) -> None:
    """Add a column, and take what it explains out of every term and the target."""
    terms, functions, blocks, count = regression.terms, regression.functions, work.blocks, work.count[0]
    d, g = column // terms, column % terms
    if count == len(work.chosen) or (count and blocks[d, d, g] <= COLLINEAR * work.sizes[d, g]):
        return
    row, fresh = work.rows[count], work.basis[count]
    _read_row(regression.gram, keep, patch, column, row)
    for c in range(len(row)):
        fresh[c] = row[c]
    for k in range(count):
        earlier, overlap = work.basis[k], work.basis[k, column]
        for c in range(len(row)):
            fresh[c] -= overlap * earlier[c]
    scale = 1 / np.sqrt(fresh[column])
    for c in range(len(row)):
        fresh[c] *= scale
    explained = fresh[regression.first_target + j]
    for d in range(functions):
        left = fresh[d * terms : (d + 1) * terms]
        for e in range(d + 1):
            right, block = fresh[e * terms : (e + 1) * terms], blocks[d, e]
            for g in range(terms):
                block[g] -= left[g] * right[g]
        for g in range(terms):
            blocks[functions, d, g] -= explained * left[g]
    blocks[functions, functions, 0] -= explained**2
    work.chosen[count] = column
    work.count[0] += 1


@compiled
def _noise(regression: Regression, j: int, work: _Work) -> float:
    """The residual sum of squares for each degree of freedom."""
    target = regression.first_target + j
    left = max(work.blocks[-1, -1, 0], _FLOOR * regression.gram[target, target], 1e-30)
    return left / max(regression.counts[j] - work.count[0], 1.0)


@compiled
def _factor(work: _Work) -> None:
    """Split what is left of every term into orthogonal parts, all terms at once."""
    blocks, factors = work.blocks, work.factors
    functions, terms = work.sizes.shape
    for d in range(functions + 1):
        for e in range(min(d + 1, functions)):
            entry, block = factors[d, e], blocks[d, e]
            for g in range(terms):
                entry[g] = block[g]
            for f in range(e):
                left, right, inverse = factors[d, f], factors[e, f], factors[f, f]
                for g in range(terms):
                    entry[g] -= left[g] * right[g] * inverse[g]
            for g in range(terms if d == e else 0):
                entry[g] = 1 / entry[g] if entry[g] > COLLINEAR * work.sizes[d, g] else 0.0


@compiled
def _grow(regression: Regression, j: int, keep: float, patch: Array, bars: Array, orders: Array, work: _Work) -> None:
    """Add the functions that clear their bar by the most, until none does."""
    nodes, terms, functions = len(regression.usable), regression.terms, regression.functions
    room = min(len(work.chosen), regression.counts[j] / 4)
    kin, gains = np.zeros(nodes, np.int64), np.empty(terms)
    for g in range(terms):
        kin[g % nodes] |= orders[g] > 0
    lowest = min(bars[0, 0], bars[1, 0])
    while True:
        _factor(work)
        best, term, order, noise = 0.0, -1, 0, _noise(regression, j, work)
        for g in range(terms):
            gains[g] = 0
        for d in range(functions):
            score, inverse = work.factors[functions, d], work.factors[d, d]
            for g in range(terms):
                gains[g] += score[g] * score[g] * inverse[g] / noise
            for g in range(terms):
                if gains[g] > lowest + best and d >= orders[g] and work.count[0] + d - orders[g] < room:
                    margin = gains[g] - bars[kin[g % nodes], d - orders[g]]
                    if margin > best and (g != j or regression.first_target > 0):
                        best, term, order = margin, g, d + 1
        if term < 0:
            return
        for d in range(orders[term], order):
            _enter(regression, j, keep, patch, d * terms + term, work)
        orders[term], kin[term % nodes] = order, 1


@compiled
def _finish(regression: Regression, j: int, work: _Work, found: Selection) -> Array:
    """Write down the fit and each term's z-scores, and return the swept products."""
    terms, functions, count = regression.terms, regression.functions, work.count[0]
    products, noise, target = found.products[j], _noise(regression, j, work), regression.first_target + j
    products[count, count] = work.blocks[-1, -1, 0]
    for a in range(count):
        products[count, count] += work.basis[a, target] ** 2
        products[a, count] = products[count, a] = work.rows[a, target]
        for b in range(a + 1):
            products[a, b] = products[b, a] = work.rows[a, work.chosen[b]]
    swept = submatrix(products, np.arange(count + 1))
    for a in range(count):
        sweep(swept, a)
    for a in range(len(work.chosen)):
        found.columns[j, a] = work.chosen[a] if a < count else -1
        found.coefficients[j, a] = swept[a, count] if a < count else 0.0
    for d in range(functions):
        for g in range(terms):
            found.squares[j, d, g] = work.factors[functions, d, g] ** 2 * work.factors[d, d, g] / noise
    for g in range(terms):
        if found.orders[j, g]:
            places = _places(work, g, terms)
            block = submatrix(swept, places)
            for a in range(len(places) - 2, -1, -1):
                square = block[a, -1] ** 2 / -block[a, a] / noise
                found.squares[j, work.chosen[places[a]] // terms, g] = square
                sweep(block, a)
    if regression.first_target == 0:
        for d in range(functions):
            found.squares[j, d, j] = 0
    return swept


@compiled
def _places(work: _Work, term: int, terms: int) -> Array:
    """Where a term's columns stand among the chosen ones, followed by the target's place."""
    places, count = np.empty(work.count[0] + 1, np.int64), 0
    for a in range(1, work.count[0] + 1):
        if a == work.count[0] or work.chosen[a] % terms == term:
            places[count] = a
            count += 1
    return places[:count]


@compiled
def _prune(regression: Regression, j: int, bars: Array, swept: Array, work: _Work, found: Selection) -> bool:
    """Drop the weakest term of another node while it is far under its bar. Say whether any went."""
    orders, noise, dropped = found.orders[j], _noise(regression, j, work), False
    while True:
        worst, term = 0.0, -1
        for g in range(regression.terms):
            if orders[g] and g % len(regression.usable) != j:
                places = _places(work, g, regression.terms)
                block = submatrix(swept, places)
                for a in range(len(places) - 1):
                    sweep(block, a)
                margin = (block[-1, -1] - swept[-1, -1]) / noise - bars[1, orders[g] - 1]
                if margin < worst:
                    worst, term = margin, g
        if term < 0:
            return dropped
        for a in _places(work, term, regression.terms)[:-1]:
            sweep(swept, a)
        orders[term], dropped = 0, True


@compiled
def _face_rivals(regression: Regression, j: int, swept: Array, work: _Work, found: Selection) -> None:
    """Where another source would fit nearly as well as a chosen term, keep only what the term adds to it."""
    nodes, terms, functions = len(regression.usable), regression.terms, regression.functions
    count, factors, noise = work.count[0], work.factors, _noise(regression, j, work)
    overlap, mix = np.empty(len(regression.gram)), np.empty(count)
    for g in range(terms):
        if not found.orders[j, g] or g % nodes == j:
            continue
        without = swept.copy()
        for a in _places(work, g, terms)[:-1]:
            sweep(without, a)
        own = without[count, count] - swept[count, count]
        for a in range(count):  # the fit with the term less the fit without it: its own direction
            mix[a] = swept[a, count] - (without[a, count] if without[a, a] < 0 else 0.0)
        for c in range(len(overlap)):
            overlap[c] = 0
        for a in range(count):
            for c in range(found.orders[j, g] * terms):
                overlap[c] += mix[a] * work.rows[a, c]
        for rival in range(terms if own > 0 else 0):
            lost, shared, gain = 0.0, 0.0, 0.0
            for d in range(min(found.orders[j, g], functions)):
                part = overlap[d * terms + rival]
                for e in range(d):
                    part -= factors[d, e, rival] * factors[e, e, rival] * overlap[e * terms + rival]
                overlap[d * terms + rival] = part
                lost += part * factors[functions, d, rival] * factors[d, d, rival]
                shared += part * part * factors[d, d, rival]
                gain += factors[functions, d, rival] ** 2 * factors[d, d, rival]
            left = max(own - lost, 0.0) ** 2 / (own + shared)
            other = rival % nodes != g % nodes and (rival != j or regression.first_target > 0)
            if other and not found.orders[j, rival] and left - gain < _RIVAL * noise:
                found.retained[j, g] = min(found.retained[j, g], left / own)
