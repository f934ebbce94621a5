"""The test that every edge passes, and control of the false discovery rate."""

import math

import numpy as np
from scipy.special import erfc

from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker.settings import COLLINEAR, NOISE_FLOOR
from graphstream.svarm.tracker.stepwise.design import (
    Design,
    eliminate,
    make_design,
    residuals_of,
    sweep_in,
    unexplained,
)
from graphstream.svarm.tracker.stepwise.vectors import clip_to_shocks, dot
from graphstream.typing import Array

SMALLEST_P = 1e-300
_NARROWINGS = 6  # each leaves out about a third of the remaining tests of unrelated series


@compiled
def score_statistics(design: Design, start: int, stop: int, rows: float, leak: float) -> Array:
    """The chi-squared statistics of the first 1, 2, ... columns of a range, given the fit.

    This is Rao's score test with Huber's scores. Each statistic is the smaller of two: one with the
    scores' observed spread, which a few wild rows or a shared volatility cannot inflate, and one
    with the usual spread, which holds for series that seldom move. The latter is divided by
    `leak`, from `leak_of`.
    """
    width = stop - start
    freedom = rows
    for swept in design.swept:
        freedom -= swept
    if freedom < width + 2 or design.products[-1, -1] <= NOISE_FLOOR * design.sizes[-1]:
        return np.zeros(width)
    shocks = residuals_of(design)
    clip_to_shocks(shocks, rows)
    variance = dot(shocks, shocks) / rows

    scores = np.zeros((width, len(shocks)), np.float32)
    observed = np.zeros((width + 1, width + 1))
    usual = np.zeros((width + 1, width + 1))
    for a in range(width):
        if design.products[start + a, start + a] <= COLLINEAR * design.sizes[start + a]:
            continue
        score = scores[a]
        unexplained(design, start + a, score)
        total = dot(score, shocks)
        for t in range(len(score)):
            score[t] *= shocks[t]
        observed[a, width] = observed[width, a] = usual[a, width] = usual[width, a] = total
        for b in range(a + 1):
            observed[a, b] = observed[b, a] = dot(score, scores[b])
            usual[a, b] = usual[b, a] = variance * design.products[start + a, start + b]

    sizes = np.empty(width)
    for a in range(width):
        sizes[a] = variance * design.sizes[start + a]
    statistics = np.empty(width)
    others = np.empty(width)
    eliminate(observed, sizes, statistics)
    eliminate(usual, sizes, others)
    for a in range(1, width):
        statistics[a] += statistics[a - 1]
        others[a] += others[a - 1]
    for a in range(width):
        statistics[a] = min(statistics[a], others[a] / leak) * freedom / rows
    return statistics


@compiled
def test_last_column(columns: Array, starts: Array, rows: float) -> tuple[float, float]:
    """The statistic and the partial correlation of the last regressor, given the others."""
    design = make_design(columns, starts, slice(0, columns.shape[1]))
    tested = starts[-1]
    sweep_in(design, starts[0], tested)
    statistic = score_statistics(design, tested, tested + 1, rows, 1.0)[0]
    if not statistic > 0:
        return 0.0, 0.0
    products = design.products
    return statistic, products[tested, -1] / np.sqrt(products[tested, tested] * products[-1, -1])


def p_values_of(statistics: Array | float) -> Array:
    """The p-values of chi-squared statistics with one degree of freedom."""
    p_values: Array = np.maximum(erfc(np.sqrt(statistics / 2)), SMALLEST_P)
    return p_values


@in_place
def chi_squared_tail(statistic: float, degrees: int) -> float:
    """The chance of a chi-squared statistic this large, by Abramowitz and Stegun's 26.4.4 and 5."""
    half = statistic / 2
    if degrees == 1:
        return max(math.erfc(math.sqrt(half)), SMALLEST_P)
    odd = degrees % 2 == 1
    tail = math.erfc(math.sqrt(half)) if odd else 0.0
    term = math.exp(-half) * (2 * math.sqrt(half / math.pi) if odd else 1.0)
    for below in range(3 if odd else 2, degrees + 1, 2):
        tail += term
        term *= statistic / below
    return max(tail, SMALLEST_P)


@in_place
def best_p_value(statistics: Array, shares: Array) -> tuple[float, int]:
    """The p-value of nested tests by Bonferroni's rule, and the order that gives it."""
    best = 1.0
    best_order = 1
    for order in range(1, len(statistics) + 1):
        p_value = chi_squared_tail(statistics[order - 1], order) / shares[order - 1]
        # Where p-values underflow, a further function counts if it adds as much as all before it.
        underflows = order > 1 and p_value < 1e-290
        if p_value < best or (underflows and statistics[order - 1] > 2 * statistics[order - 2]):
            best = p_value
            best_order = order
    return best, best_order


def weighted_q_values(p_values: Array, weights: Array) -> Array:
    """Benjamini and Hochberg's q-values, with weights from before the data (Genovese et al., 2006).

    A test of weight zero is not in the family. No q-value is under its p-value. Ranks count a half
    less: the lagged and the instantaneous family then share the chance of a first false edge.
    """
    tests = np.count_nonzero(weights > 0)
    flat = p_values.ravel()
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = (p_values / weights).ravel()  # the false discoveries, if it is the last
        expected *= weights.sum(dtype=float)
    # A q-value under 1 needs fewer false discoveries than discoveries. That spares most the sort.
    for _ in range(_NARROWINGS):
        is_hopeful = expected < tests
        tests = np.count_nonzero(is_hopeful)
    order = np.flatnonzero(is_hopeful & (flat < 1))
    order = order[np.argsort(expected[order])]
    rates = expected[order] / (np.arange(len(order)) + 0.5)
    q_values = np.ones(len(flat))
    q_values[order] = np.clip(np.minimum.accumulate(rates[::-1])[::-1], flat[order], 1)
    return q_values.reshape(p_values.shape)
