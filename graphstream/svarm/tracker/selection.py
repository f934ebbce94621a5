"""Stepwise choice of each target's terms, and of how many functions each needs, from the Gram matrix."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from graphstream.numeric import cores
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.regression import Regression, submatrix, sweep
from graphstream.svarm.tracker.stepwise import (
    Work,
    enter,
    factor,
    masked_rows,
    noise_of,
    places_of,
    start,
)
from graphstream.typing import Array

_MOST_COLUMNS = 96
_KIN = 0.02  # the p-value at which a source that is already in gets more functions or lags
_LEAK = (
    2e-4  # the share of a target's curves that the basis misses and any one other term may pick up
)
_RIVAL = 6.0  # twice the log of 20: a term whose likelihood is within 20 to 1 of a chosen one is its rival


class Selection(NamedTuple):
    """For each target: its chosen columns, and what every term adds to the other chosen ones."""

    columns: Array  # (nodes, most) padded with −1; the constant comes first
    products: (
        Array  # (nodes, most + 1, most + 1) the columns' cross-products, followed by the target's
    )
    coefficients: Array  # (nodes, most) by least squares
    orders: Array  # (nodes, terms) the number of functions chosen
    squares: (
        Array  # (nodes, functions, terms) squared z-scores of a term's successive orthogonal parts
    )
    retained: Array  # (nodes, terms) the share of a term's statistic that its rivals and the leak leave it
    leak: Array  # (nodes,) the factor by which what the basis cannot fit may inflate a statistic


def order_shares(functions: int) -> Array:
    """The share of a term's error rate that goes to the test of its first 1, 2, ... functions."""
    shares = np.array([0.55, 0.15, 0.15, 0.0, 0.15])[:functions]
    shares[-1] = max(shares[-1], 0.15)
    return shares / shares.sum()


def select(
    regression: Regression, everything: bool = False, inherited: Array | float = 1.0
) -> Selection:
    """Choose terms forwards, then drop those that later ones made needless. Own lags are always in.

    `inherited` is the leak of the regression whose residuals this one is about.
    """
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
        np.ones(nodes, np.float32),
    )
    cores.share(
        lambda first, last: _select(regression, bars, everything, found, first, last), nodes
    )
    chosen = np.arange(functions)[:, None] < found.orders[:, None]
    found.leak[:] += _LEAK * (found.squares * chosen)[:, 1:].sum((1, 2))
    found.retained[:] /= (found.leak * inherited)[:, None]
    return found


@compiled
def _select(
    regression: Regression, bars: Array, everything: bool, found: Selection, first: int, last: int
) -> None:
    nodes, terms, functions = len(regression.usable), regression.terms, regression.functions
    most, width = found.columns.shape[1], len(regression.gram)
    shape = (functions + 1, functions + 1, terms)
    work = Work(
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
        if regression.counts[j] < 8 + everything * terms * functions:
            continue
        keep, patch = masked_rows(regression, j)
        orders = found.orders[j]
        for g in range(terms):
            orders[g] = (
                functions if everything else (g % nodes == j and regression.first_target > 0)
            )
        for attempt in range(3):
            start(regression, j, shared, keep, patch, orders, work)
            _grow(regression, j, keep, patch, bars, orders, work)
            swept = _finish(regression, j, work, found)
            if everything or attempt == 2 or not _prune(regression, j, bars, swept, work, found):
                break
        _face_rivals(regression, j, swept, work, found)


@compiled
def _grow(
    regression: Regression,
    j: int,
    keep: float,
    patch: Array,
    bars: Array,
    orders: Array,
    work: Work,
) -> None:
    """Add the functions that clear their bar by the most, until none does."""
    nodes, terms, functions = len(regression.usable), regression.terms, regression.functions
    room = min(len(work.chosen), regression.counts[j] / 4)
    kin, gains = np.zeros(nodes, np.int64), np.empty(terms)
    for g in range(terms):
        kin[g % nodes] |= orders[g] > 0
    lowest = min(bars[0, 0], bars[1, 0])
    while True:
        factor(work)
        best, term, order, noise = 0.0, -1, 0, noise_of(regression, j, work)
        for g in range(terms):
            gains[g] = 0
        for d in range(functions):
            score, inverse, floor, hopeful = (
                work.factors[functions, d],
                work.factors[d, d],
                lowest + best,
                0,
            )
            for g in range(terms):
                gains[g] += score[g] * score[g] * inverse[g] / noise
                hopeful += gains[g] > floor
            for g in range(terms if hopeful else 0):
                if (
                    gains[g] > lowest + best
                    and d >= orders[g]
                    and work.filled[0] + d - orders[g] < room
                ):
                    margin = gains[g] - bars[kin[g % nodes], d - orders[g]]
                    if margin > best and (g != j or regression.first_target > 0):
                        best, term, order = margin, g, d + 1
        if term < 0:
            return
        for d in range(orders[term], order):
            enter(regression, j, keep, patch, d * terms + term, work)
        orders[term], kin[term % nodes] = order, 1


@compiled
def _finish(regression: Regression, j: int, work: Work, found: Selection) -> Array:
    """Write down the fit and each term's z-scores, and return the swept products."""
    terms, functions, count = regression.terms, regression.functions, work.filled[0]
    products, noise, target = (
        found.products[j],
        noise_of(regression, j, work),
        regression.first_target + j,
    )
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
            found.squares[j, d, g] = (
                work.factors[functions, d, g] ** 2 * work.factors[d, d, g] / noise
            )
    for g in range(terms):
        if found.orders[j, g]:
            places = places_of(work, g, terms)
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
def _prune(
    regression: Regression, j: int, bars: Array, swept: Array, work: Work, found: Selection
) -> bool:
    """Drop the weakest term of another node while it is far under its bar. Say whether any went."""
    orders, noise, dropped = found.orders[j], noise_of(regression, j, work), False
    while True:
        worst, term = 0.0, -1
        for g in range(regression.terms):
            if orders[g] and g % len(regression.usable) != j:
                places = places_of(work, g, regression.terms)
                block = submatrix(swept, places)
                for a in range(len(places) - 1):
                    sweep(block, a)
                margin = (block[-1, -1] - swept[-1, -1]) / noise - bars[1, orders[g] - 1]
                if margin < worst:
                    worst, term = margin, g
        if term < 0:
            return dropped
        for a in places_of(work, term, regression.terms)[:-1]:
            sweep(swept, a)
        orders[term], dropped = 0, True


@compiled
def _face_rivals(
    regression: Regression, j: int, swept: Array, work: Work, found: Selection
) -> None:
    """Where another source would fit nearly as well as a chosen term, keep only what the term adds to it."""
    nodes, terms, functions = len(regression.usable), regression.terms, regression.functions
    count, factors, noise = work.filled[0], work.factors, noise_of(regression, j, work)
    overlap, mix = np.empty(len(regression.gram)), np.empty(count)
    lost, shared, gain = np.empty(terms), np.empty(terms), np.empty(terms)
    for g in range(terms):
        if not found.orders[j, g] or g % nodes == j:
            continue
        without = swept.copy()
        for a in places_of(work, g, terms)[:-1]:
            sweep(without, a)
        own = without[count, count] - swept[count, count]
        for a in range(count):  # the fit with the term less the fit without it: its own direction
            mix[a] = swept[a, count] - (without[a, count] if without[a, a] < 0 else 0.0)
        for c in range(len(overlap)):
            overlap[c] = 0
        for a in range(count):
            weight, row = mix[a], work.rows[a]
            for c in range(found.orders[j, g] * terms):
                overlap[c] += weight * row[c]
        for rival in range(terms):
            lost[rival] = shared[rival] = gain[rival] = 0.0
        for d in range(found.orders[j, g]):
            part, score, inverse = (
                overlap[d * terms : (d + 1) * terms],
                factors[functions, d],
                factors[d, d],
            )
            for e in range(d):
                earlier, link, scale = (
                    overlap[e * terms : (e + 1) * terms],
                    factors[d, e],
                    factors[e, e],
                )
                for rival in range(terms):
                    part[rival] -= link[rival] * scale[rival] * earlier[rival]
            for rival in range(terms):
                lost[rival] += part[rival] * score[rival] * inverse[rival]
                shared[rival] += part[rival] * part[rival] * inverse[rival]
                gain[rival] += score[rival] * score[rival] * inverse[rival]
        for rival in range(terms if own > 0 else 0):
            left = max(own - lost[rival], 0.0) ** 2 / (own + shared[rival])
            if left - gain[rival] < _RIVAL * noise and not found.orders[j, rival]:
                other = rival % nodes != g % nodes and (rival != j or regression.first_target > 0)
                found.retained[j, g] = min(found.retained[j, g], left / own if other else 1.0)
