"""The forward and the backward steps of one target's selection, and the record of its fit."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.compiled import in_place
from graphstream.svarm.tracker.settings import (
    MOST_TERMS,
    NOISE_FLOOR,
    ROWS_FOR_A_COLUMN,
    STAY_SLACK,
)
from graphstream.svarm.tracker.stepwise.design import (
    Design,
    nested_gains,
    noise_variance,
    sweep_in,
    sweep_out,
    unexplained,
)
from graphstream.svarm.tracker.stepwise.regression import Models, Regression
from graphstream.typing import Array


class Bars(NamedTuple):
    """The chi-squared statistics that 1, 2, ... functions must reach to enter a model."""

    new: Array
    kin: Array  # for a source that is in already, or for the target itself


@in_place
def _is_kin(regression: Regression, target: int, terms: Array, orders: Array, k: int) -> bool:
    """Whether candidate k's source is the target itself, or has another term in the model."""
    sources = regression.features.shape[1]
    source = terms[k] % sources
    kin = source == target
    for other in range(len(terms)):
        kin |= other != k and orders[other] > 0 and terms[other] % sources == source
    return bool(kin)


@in_place
def grow(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, bars: Bars
) -> None:
    """Add the functions that clear their bar by the most, until none does."""
    rows = regression.counts[target]
    handicaps = regression.handicaps[target]
    while True:
        noise = noise_variance(design, rows)
        room = rows / ROWS_FOR_A_COLUMN - design.starts[0]
        chosen = 0
        for order in orders:
            room -= order
            chosen += order > 0
        best_margin = 0.0
        best = -1
        best_order = 0
        for k in range(len(terms)):
            start = design.starts[k] + orders[k]
            if start == design.starts[k + 1] or (orders[k] == 0 and chosen == MOST_TERMS):
                continue
            is_kin = orders[k] > 0 or _is_kin(regression, target, terms, orders, k)
            limits = bars.kin if is_kin else bars.new
            handicap = 0.0 if orders[k] else handicaps[terms[k] % len(handicaps)]
            nested_gains(design, start, design.starts[k + 1])
            total = 0.0
            for more in range(design.starts[k + 1] - start):
                total += design.gains[more] / noise
                margin = total - limits[more] - handicap
                if margin > best_margin and more < room:
                    best_margin = margin
                    best = k
                    best_order = orders[k] + more + 1
        if best < 0:
            return
        orders[best] = best_order
        sweep_in(design, design.starts[best], design.starts[best] + best_order)


@in_place
def prune(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, bars: Bars
) -> None:
    """Drop the terms that later ones have made needless, the weakest first."""
    handicaps = regression.handicaps[target]
    first_term = regression.first_lag * len(handicaps)
    while True:
        noise = noise_variance(design, regression.counts[target])
        worst_margin = -STAY_SLACK
        worst = -1
        for k in range(len(terms)):
            if orders[k] == 0 or terms[k] < first_term:
                continue
            is_kin = _is_kin(regression, target, terms, orders, k)
            limits = bars.kin if is_kin else bars.new
            handicap = handicaps[terms[k] % len(handicaps)]
            nested_gains(design, design.starts[k], design.starts[k] + orders[k])
            best_margin = -np.inf
            total = 0.0
            for function in range(orders[k]):
                total += design.gains[function] / noise
                best_margin = max(best_margin, total - limits[function] - handicap)
            if best_margin < worst_margin:
                worst_margin = best_margin
                worst = k
        if worst < 0:
            return
        sweep_out(design, design.starts[worst], design.starts[worst + 1])
        orders[worst] = 0


@in_place
def record_fit(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, models: Models
) -> None:
    """Write down the fit. The design is used up."""
    products = design.products
    noise = noise_variance(design, regression.counts[target])
    for place in range(MOST_TERMS):
        models.terms[target, place] = -1
        models.orders[target, place] = 0
        for function in range(models.slopes.shape[2]):
            models.slopes[target, place, function] = 0
            models.gains[target, place, function] = 0
    count = 0
    for k in range(len(terms)):
        if orders[k] == 0:
            continue
        start = design.starts[k]
        models.terms[target, count] = terms[k]
        models.orders[target, count] = orders[k]
        nested_gains(design, start, start + orders[k])
        for function in range(orders[k]):
            if design.swept[start + function]:
                models.slopes[target, count, function] = products[start + function, -1]
                models.gains[target, count, function] = design.gains[function] / noise
        count += 1
    for k in range(design.starts[0]):
        swept = design.swept[k]
        models.control_slopes[target, k] = products[k, -1] if swept else 0.0
        models.control_variances[target, k] = -products[k, k] * noise if swept else np.inf

    # What is left of an exact relation is rounding error, which would correlate with anything.
    exact = products[-1, -1] < NOISE_FLOOR * design.sizes[-1]
    weighted = design.columns[-1]
    unexplained(design, len(products) - 1, weighted)
    root = regression.roots[target]
    residuals = models.residuals[target]
    for t in range(len(root)):
        if root[t] > 0:
            residuals[t] = 0 if exact else weighted[t] / root[t]
