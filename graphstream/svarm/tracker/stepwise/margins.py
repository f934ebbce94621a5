"""What the screen's z-scores say of each term: its best order, and its p-value."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from graphstream.numeric.compiled import in_place
from graphstream.typing import Array

_TABLED_DEVIATIONS = 16  # a larger statistic gets an exact test, under any prior above 1e-40
_CELLS_IN_A_DEVIATION = 256  # so that interpolated p-values have four good digits


class Margins(NamedTuple):
    """How each screened term of one target stands against the bars of its orders."""

    best: Array  # (terms,) the largest margin
    orders: Array  # (terms,) the order that has it
    scratch: Array  # (sources,) for anyone to work in


def empty_margins(z_scores: Array) -> Margins:
    """For `write_margins` to fill, for one target of this screen at a time."""
    _, lags, _, sources = z_scores.shape
    best = np.empty(lags * sources, np.float32)
    return Margins(best, np.empty(len(best), np.int32), np.empty(sources, np.float32))


@in_place
def write_margins(z_scores: Array, bars: Array, out: Margins) -> None:
    """From one target's (lags, functions, sources) z-scores."""
    lags, functions, sources = z_scores.shape
    totals = out.scratch
    for lag in range(lags):
        best = out.best[lag * sources :]
        orders = out.orders[lag * sources :]
        for source in range(sources):
            totals[source] = 0
            best[source] = -np.inf
            orders[source] = 1
        for function in range(functions):
            bar = np.float32(bars[function])
            scores = z_scores[lag, function]
            for source in range(sources):
                totals[source] += scores[source] * scores[source]
                if totals[source] - bar > best[source]:
                    best[source] = totals[source] - bar
                    orders[source] = function + 1


def screened_p_values(z_scores: Array, bars: Array, shares: Array) -> tuple[Array, Array]:
    """The (targets, terms) p-values that a screen from lag 1 on gives, and their orders.

    `shares` are those of the orders in a term's error rate.
    """
    targets, lags, _, sources = z_scores.shape
    p_values = np.ones((targets, (lags + 1) * sources))
    orders = np.ones(p_values.shape, np.int8)
    tails = _tails(tuple(shares.tolist()))
    _look_up(z_scores, bars, tails, empty_margins(z_scores), p_values, orders)
    return p_values, orders


@functools.cache
def _tails(shares: tuple[float, ...]) -> Array:
    """The chi-squared tail of each order over its share, by the statistic's square root."""
    roots = np.arange(_TABLED_DEVIATIONS * _CELLS_IN_A_DEVIATION + 1) / _CELLS_IN_A_DEVIATION
    degrees = np.arange(1, len(shares) + 1)[:, None]
    tails: Array = chdtrc(degrees, roots**2) / np.maximum(shares, 1e-30)[:, None]
    return tails


@in_place
def _look_up(
    z_scores: Array, bars: Array, tails: Array, margins: Margins, p_values: Array, orders: Array
) -> None:
    sources = z_scores.shape[3]
    last = tails.shape[1] - 2
    for target in range(len(z_scores)):
        write_margins(z_scores[target], bars, margins)
        lagged_p_values = p_values[target, sources:]
        lagged_orders = orders[target, sources:]
        for at in range(len(margins.best)):
            row = np.uint32(margins.orders[at] - 1)
            statistic = max(np.float32(0), margins.best[at] + np.float32(bars[row]))
            position = min(np.float32(last), np.sqrt(statistic) * np.float32(_CELLS_IN_A_DEVIATION))
            cell = np.uint32(position)
            step = tails[row, cell + np.uint32(1)] - tails[row, cell]
            lagged_p_values[at] = min(tails[row, cell] + (position - cell) * step, 1.0)
            lagged_orders[at] = margins.orders[at]
