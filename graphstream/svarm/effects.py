"""What edges' functions do on the rows: their direction, and whether the rows bear them out."""

from typing import NamedTuple

import numpy as np

from graphstream.core.curves import CURVE_GRID
from graphstream.numeric.compiled import compiled
from graphstream.svarm.features.innovations import Inputs
from graphstream.typing import Array

_STRAIGHT = 0.25  # the least share of an effect's variance that a line must give, for a sign
_EDGE = float(CURVE_GRID[-1])  # deviations: a value further out counts as this far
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
    lagged = np.ascontiguousarray(inputs.lagged.T)
    present = np.ascontiguousarray(np.where(inputs.usable, inputs.present.T, np.nan))
    correlation, evidence = _examine(source, target, lag, curves, lagged, present)
    sign = np.where(correlation**2 >= _STRAIGHT, np.sign(correlation), 0)
    return Effects(sign.astype(np.int8), evidence)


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
    source: Array, target: Array, lag: Array, curves: Array, lagged: Array, present: Array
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
        wanted = present[target[edge]]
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
