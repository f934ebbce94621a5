"""One weighted regression for each target, all on the same terms.

A term is the functions of one source at one lag. Term number g has lag ``g // sources`` and source
``g % sources``. Its order is the number of its functions that are in use, smoothest first.
"""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.cells import cells_of
from graphstream.numeric.compiled import in_place
from graphstream.svarm.tracker.settings import (
    LEAK,
    MOST_TERMS,
)
from graphstream.typing import Array


class Regression(NamedTuple):
    """The data. Series that may be lagged are led by `lags` zeros."""

    features: Array  # (functions, sources, lags + rows), orthonormal, and zero where missing
    nuisances: Array  # (series, lags + rows): what targets control for
    controls: Array  # (targets, controls, 2): the number and the lag of each nuisance, or −1
    responses: Array  # (targets, rows)
    roots: Array  # (targets, rows): square roots of the weights, and zero on unusable rows
    counts: Array  # (targets,) effective numbers of rows
    handicaps: Array  # (targets, sources): added to the chi-squared bar. Infinity forbids
    false_entries: float  # the terms that may enter a model by chance
    enough_terms: int  # a model with this many that were selected gets no further round
    lags: int
    first_lag: int  # terms of a lower lag are never selected, and never dropped once put in

    def without_controls(self) -> "Regression":
        """The same, with the constant as each target's only control."""
        return self._replace(controls=self.controls[:, :0].copy())


class Models(NamedTuple):
    """The chosen terms of each target, and their least-squares fit."""

    terms: Array  # (targets, MOST_TERMS), padded with −1
    orders: Array  # (targets, MOST_TERMS)
    slopes: Array  # (targets, MOST_TERMS, functions)
    gains: Array  # the same shape: each function's chi-squared statistic, given the other terms
    control_slopes: Array  # (targets, 1 + controls): the constant comes first
    control_variances: Array  # of those slopes
    residuals: Array  # (targets, rows), not weighted, and zero on rows that were never used


def no_models(regression: Regression) -> Models:
    """Models without terms, which are yet to be fitted."""
    targets, controls, _ = regression.controls.shape
    functions = len(regression.features)
    return Models(
        terms=np.full((targets, MOST_TERMS), -1),
        orders=np.zeros((targets, MOST_TERMS), np.int64),
        slopes=np.zeros((targets, MOST_TERMS, functions)),
        gains=np.zeros((targets, MOST_TERMS, functions)),
        control_slopes=np.zeros((targets, 1 + controls)),
        control_variances=np.zeros((targets, 1 + controls)),
        residuals=np.zeros_like(regression.responses),
    )


def chosen_terms(models: Models) -> tuple[Array, Array, Array]:
    """The target, the place in its model, and the number of every chosen term."""
    targets, places = cells_of(models.terms >= 0)
    return targets, places, models.terms[targets, places]


def terms_by_source(terms: Array, sources: int) -> Array:
    """(target, source): whether a source has a term, at any lag, among the `terms` of `Models`."""
    chosen = np.zeros((len(terms), sources), bool)
    targets, places = cells_of(terms >= 0)
    chosen[targets, terms[targets, places] % sources] = True
    return chosen


@in_place
def list_chosen(models: Models, target: int, terms: Array, orders: Array) -> int:
    """Write the numbers and the orders of one target's terms. Returns how many it has."""
    count = 0
    while count < MOST_TERMS and models.terms[target, count] >= 0:
        terms[count] = models.terms[target, count]
        orders[count] = models.orders[target, count]
        count += 1
    return count


def leak_of(models: Models) -> Array:
    """The factor by which what the basis misses of each target's curves may inflate a statistic."""
    leaks: Array = 1 + LEAK * models.gains[:, :, 1:].sum((1, 2))
    return leaks


def effective_rows(roots: Array, ages: Array) -> Array:
    """Kish's effective sample size of each target, under forgetting."""
    usable = (roots > 0).astype(np.float32)
    total = (usable @ ages).astype(float)
    # The floor makes rows that have all but faded count for little.
    counts: Array = total**2 / np.maximum(usable @ ages**2, 0.05)
    return counts
