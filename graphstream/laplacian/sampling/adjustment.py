"""Takes out of each series what is no link: exogenous series, and its own past.

The exogenous series are regressed out twice. The first time, from the values, keeps their past out
of the others' autoregressions. But between wandering levels a slope is unreliable, so the second
time, from the innovations, removes what it left.
"""

from dataclasses import dataclass

import numpy as np

from graphstream.laplacian.sampling import scaling
from graphstream.laplacian.sampling.own_past import OwnPast, fit_own_past
from graphstream.typing import Array

_COLLINEAR = 1e-10  # of the largest eigenvalue: exogenous series that repeat each other


@dataclass
class Adjustment:
    """A fitted map from (rows, nodes) values to what is left of them, in their own units.

    Attributes
    ----------
    controls
        The positions of the exogenous series.
    own_past
        None where the series' pasts stay in.
    on_values, on_innovations
        The (controls, nodes) slopes of the two regressions, or None for one that is not needed.
    """

    controls: Array
    on_values: Array | None = None
    own_past: OwnPast | None = None
    on_innovations: Array | None = None

    def beyond_controls(self, values: Array) -> Array:
        """These rows less what the exogenous series explain. It needs no earlier row."""
        return _less(values, self.controls, self.on_values)

    def apply(self, values: Array, depth: Array) -> Array:
        """What is left of these rows. A row that lacks an exogenous value is missing as a whole."""
        values = self.beyond_controls(values)
        if self.own_past:
            values = self.own_past.innovations(values, depth)
        return _less(values, self.controls, self.on_innovations)


def fit_adjustment(
    values: Array, depth: Array, weights: Array, controls: Array, robust: bool
) -> Adjustment:
    """The adjustment of a window. Unless it is `robust`, it is one least-squares regression."""
    adjustment = Adjustment(controls)
    if len(controls):
        adjustment.on_values = _slopes(values, weights, controls, robust)
        values = adjustment.beyond_controls(values)
    if not robust or not len(values):
        return adjustment
    own_past = fit_own_past(values, depth)
    if own_past.has_past.any():
        adjustment.own_past = own_past
        if len(controls):
            innovations = own_past.innovations(values, depth)
            adjustment.on_innovations = _slopes(innovations, weights, controls, robust)
    return adjustment


def _less(values: Array, controls: Array, slopes: Array | None) -> Array:
    return values if slopes is None else values - values[:, controls] @ slopes


def _slopes(values: Array, weights: Array, controls: Array, robust: bool) -> Array:
    """Each series' slopes on the controls, from the rows that it shares with all of them."""
    count, ranges = scaling.count_and_range(values)
    ranges[ranges == 0] = np.nan
    if robust:
        centre, spread = scaling.robust_scale(values, count, ranges)
        scores = scaling.tamed_scores(values, centre, spread)
    else:
        scores, _, spread = scaling.standardise(values, weights, ranges)

    # A control without a spread is a constant, which the intercept covers.
    regressors = np.where(np.isnan(spread[controls]), 0, scores[:, controls])
    complete = ~np.isnan(regressors).any(axis=1)
    design = np.column_stack([np.nan_to_num(regressors), np.ones(len(values))])
    shares = ~np.isnan(scores) * (weights * complete)[:, None]
    grams = np.tensordot(shares, design[:, :, None] * design[:, None, :], axes=(0, 0))
    moments = (shares * np.nan_to_num(scores)).T @ design
    inverses = np.linalg.pinv(grams, _COLLINEAR, hermitian=True)
    standard_slopes = np.einsum("ikl,il->ki", inverses, moments)[:-1]

    slopes = np.nan_to_num(standard_slopes * spread / spread[controls, None])
    slopes[:, controls] = 0
    return slopes
