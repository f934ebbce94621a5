"""A quick test of every term, and control of the false discovery rate."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from graphstream.numeric import cores
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.regression import Regression, gather, predict
from graphstream.svarm.tracker.selection import Selection, order_shares
from graphstream.typing import Array

_SMALL = 0.003  # a curve can bend to a few wild rows, so one with a p-value this small is always looked at again
_TOP, _STEPS = 37.0, 2048  # the table of tail probabilities ends near 1e-300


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
    shape, log_tails = expected.shape, _log_tails(regression.functions)
    tests = Tests(
        np.empty(shape), np.empty(shape, np.int64), np.empty(shape), np.empty(shape, np.float32)
    )

    def test(first: int, last: int) -> None:
        observed = noise[first:last] @ sources.T
        tests.inflation[first:last] = np.maximum(
            observed / np.maximum(expected[first:last], 1e-30), 0.8
        )
        _best_orders(selection.squares, selection.retained, log_tails, tests, first, last)

    cores.share(test, len(noise))
    return tests


def shortlist(tests: Tests, selection: Selection, family: Array, fdr: float) -> Array:
    """The terms of a family that come near enough to being asserted. Chosen terms get more leeway."""
    found = np.count_nonzero(q_values(tests.p_values, family) <= fdr)
    bar = fdr * (found + 1) / max(family.sum(), 1)
    bars = np.where(selection.orders > 0, 30 * bar, max(min(fdr, 2 * bar), bar))
    return family & (tests.p_values <= np.maximum(bars, _SMALL * (tests.orders > 1)))


def tail(statistics: Array, degrees: Array | int) -> Array:
    """The chance of a chi-squared statistic this large, never quite zero."""
    return np.maximum(chdtrc(degrees, statistics), 1e-300)


def q_values(p_values: Array, family: Array) -> Array:
    """Benjamini and Hochberg's q-values within a family of tests, and 1 outside it.

    Ranks count a half less. The lagged and the instantaneous family then share the chance of a first false edge.
    """
    members = p_values[family]
    order = np.flatnonzero(members < 1)
    order = order[np.argsort(members[order])]
    adjusted = np.ones(len(members))
    ratios = members[order] * len(members) / (np.arange(len(order)) + 0.5)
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
def _best_orders(
    squares: Array, retained: Array, log_tails: Array, tests: Tests, first: int, last: int
) -> None:
    for j in range(first, last):
        for g in range(squares.shape[2]):
            total, best, scale = 0.0, np.inf, retained[j, g] / tests.inflation[j, g]
            for d in range(len(log_tails)):
                total += squares[j, d, g] * scale
                position = np.sqrt(total) * ((_STEPS - 1) / _TOP)
                cell = min(int(position), _STEPS - 2)
                log_p = log_tails[d, cell] + (position - cell) * (
                    log_tails[d, cell + 1] - log_tails[d, cell]
                )
                if position >= _STEPS - 1:
                    log_p = log_tails[d, 0] - total / 2 + 2 * d
                if log_p < best:
                    best, tests.orders[j, g], tests.statistics[j, g] = log_p, d + 1, total
            tests.p_values[j, g] = np.exp(max(best, -690.0)) if best < 0 else 1.0
