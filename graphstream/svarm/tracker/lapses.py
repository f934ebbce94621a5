"""Edges that the latest rows disown, though too few have changed to shorten the whole memory."""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.regression import Regression, combine, gather
from graphstream.svarm.tracker.selection import Selection
from graphstream.typing import Array

_LAPSED = 6.0  # a log likelihood ratio: a steady edge reaches it with a chance of e⁻⁶ at most
_STEP = 16  # rows between the candidate times of a lapse
_FEWEST = 48


@compiled
def find_lapses(
    regression: Regression, selection: Selection, errors: Array, wanted: Array
) -> Array:
    """For each wanted term that has lapsed, its chi-squared statistic on the rows since. Elsewhere −1."""
    statistics, effect = np.full(wanted.shape, -1.0), np.empty(len(regression.root), np.float32)
    for j in range(len(wanted)):
        columns = selection.columns[j]
        for g in range(regression.terms):
            if wanted[j, g] and selection.orders[j, g]:
                places = [
                    k
                    for k in range(1, len(columns))
                    if columns[k] >= 0 and columns[k] % regression.terms == g
                ]
                offsets = np.array([regression.offsets[columns[k]] for k in places])
                slopes = np.array([selection.coefficients[j, k] for k in places])
                combine(gather(regression.flat, offsets, regression.root), slopes, effect)
                statistics[j, g] = _since_lapse(effect, errors[j], regression.root)
    return statistics


@compiled
def _since_lapse(effect: Array, errors: Array, root: Array) -> float:
    """Once an edge has gone, the errors cancel its fitted effect. Look back for the stretch where they do so best."""
    products = np.empty_like(effect)
    for t in range(len(effect)):
        products[t] = effect[t] * errors[t] * root[t]
        effect[t] *= errors[t] != 0
    cancelled, energy, variance, best, statistic = 0.0, 0.0, 1e-30, _LAPSED, -1.0
    for stop in range(len(effect), _STEP, -_STEP):
        for t in range(stop - _STEP, stop):
            cancelled -= products[t]
            energy += effect[t] * effect[t]
            variance += (products[t] + effect[t] * effect[t] / 2) ** 2
        ratio = (cancelled - energy / 2) * energy / variance
        if ratio > best and len(effect) - stop + _STEP >= _FEWEST:
            best, statistic = ratio, max(energy - cancelled, 0.0) ** 2 / variance
    return statistic
