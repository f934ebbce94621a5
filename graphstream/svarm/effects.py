"""What edges' functions do on the rows: their direction, and whether the rows bear them out."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from graphstream.core.curves import CURVE_GRID
from graphstream.numeric.compiled import compiled
from graphstream.svarm.features.innovations import Inputs, News
from graphstream.typing import Array

_STRAIGHT = 0.25  # the least share of an effect's variance that a line must give, for a sign
_EDGE = float(CURVE_GRID[-1])  # deviations: a value further out counts as this far
_FALSE_SHARE = 0.05  # of the edges that innovations confirm
_TINY = 1e-300  # stands for a divisor of zero


class Effects(NamedTuple):
    """One entry for each edge.

    Attributes
    ----------
    sign
        +1 or −1, or 0 where the effect is far from a straight line.
    evidence
        The sum of the products of effect and target, over the root of their sum of squares. It is
        at most the root of the number of rows that carry it, so a few coincidences give little.
    """

    sign: Array
    evidence: Array


def examine(source: Array, target: Array, lag: Array, curves: Array, inputs: Inputs) -> Effects:
    """The effects of these curves on `CURVE_GRID`, for inputs in deviations."""
    series = _by_series(inputs, inputs.present)
    correlation, evidence = _examine(source, target, lag, curves, *series)
    sign = np.where(correlation**2 >= _STRAIGHT, np.sign(correlation), 0)
    return Effects(sign.astype(np.int8), evidence)


def confirmed(
    source: Array, target: Array, lag: Array, curves: Array, inputs: Inputs, news: News
) -> Array:
    """Whether each effect is more than a likeness of two series' memories.

    Between two series whose memories can mislead, the effect must predict the target's innovations.
    Those are white, so its evidence is about normal whatever the source's memory. It must pass
    Benjamini and Hochberg's rule among all such pairs and all the lags.
    """
    is_doubted = news.misleads[source] & news.misleads[target] & (source != target)
    doubted = np.flatnonzero(is_doubted)
    if not len(doubted):
        return ~is_doubted
    edges = (source[doubted], target[doubted], lag[doubted], curves[doubted])
    _, evidence = _examine(*edges, *_by_series(inputs, news.innovations))
    p_values = 2 * ndtr(-evidence)  # twice, since a fitted curve takes the sign that suits it
    suspects = np.count_nonzero(news.misleads)
    lags = len(inputs.lagged) - len(inputs.present)
    tests = (lags + 1) * suspects * (suspects - 1)
    ordered = np.sort(p_values)
    passes = ordered <= _FALSE_SHARE * np.arange(1, len(ordered) + 1) / tests
    holds = ~is_doubted
    holds[doubted] = p_values <= ordered[passes].max(initial=-1)
    return holds


def _by_series(inputs: Inputs, outcomes: Array) -> tuple[Array, Array, Array]:
    """The lagged sources, the present ones and the outcomes, each as (nodes, rows)."""
    lagged = np.ascontiguousarray(inputs.lagged.T)
    present = np.ascontiguousarray(inputs.present.T)
    return lagged, present, np.ascontiguousarray(np.where(inputs.usable, outcomes.T, np.nan))


@compiled
def narrowed(curves: Array, factors: Array) -> Array:
    """Each curve at `CURVE_GRID` over its factor."""
    result = np.empty_like(curves)
    for edge in range(len(curves)):
        for point in range(len(CURVE_GRID)):
            result[edge, point] = _curve_at(curves[edge], CURVE_GRID[point] / factors[edge])
    return result


@compiled
def _curve_at(curve: Array, value: float) -> float:
    position = (value + _EDGE) * ((len(curve) - 1) / (2 * _EDGE))
    cell = min(int(position), len(curve) - 2)
    return curve[cell] + (position - cell) * (curve[cell + 1] - curve[cell])


@compiled
def _examine(
    source: Array,
    target: Array,
    lag: Array,
    curves: Array,
    lagged: Array,
    present: Array,
    targets: Array,
) -> tuple[Array, Array]:
    """Each effect's correlation with its source, and its evidence. Series are (nodes, rows)."""
    rows = present.shape[1]
    lead = lagged.shape[1] - rows
    correlation = np.zeros(len(source))
    evidence = np.zeros(len(source))
    causes = np.empty(rows)
    effects = np.empty(rows)
    outcomes = np.empty(rows)
    for edge in range(len(source)):
        curve = curves[edge]
        given = lagged[source[edge], lead - lag[edge] :] if lag[edge] else present[source[edge]]
        wanted = targets[target[edge]]
        count = 0
        cause_mean = 0.0
        effect_mean = 0.0
        outcome_mean = 0.0
        for t in range(rows):
            if not (np.isnan(given[t]) or np.isnan(wanted[t])):
                causes[count] = min(max(given[t], -_EDGE), _EDGE)
                effects[count] = _curve_at(curve, causes[count])
                outcomes[count] = wanted[t]
                cause_mean += causes[count]
                effect_mean += effects[count]
                outcome_mean += outcomes[count]
                count += 1
        cross = 0.0
        cause_squares = 0.0
        effect_squares = 0.0
        products = 0.0
        product_squares = 0.0
        for t in range(count):
            cause = causes[t] - cause_mean / count
            effect = effects[t] - effect_mean / count
            product = effect * (outcomes[t] - outcome_mean / count)
            cross += cause * effect
            cause_squares += cause**2
            effect_squares += effect**2
            products += product
            product_squares += product**2
        correlation[edge] = cross / np.sqrt(cause_squares * effect_squares + _TINY)
        evidence[edge] = products / np.sqrt(product_squares + _TINY)
    return correlation, evidence
