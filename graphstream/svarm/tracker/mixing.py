"""Stage 6 for series that are instantaneous mixtures, as EEG channels are.

Mixing makes a sparse system dense, and which few terms best stand in for all is a matter of chance.
So each straight term is tested given every other. It must also show an asymmetry that mixing cannot
make. Its p-value is the larger of the two, which is valid for "there is no effect, or none beyond
mixing" (Berger, 1982). The selection only supplies the terms that may be bends.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from graphstream.numeric.asymmetry import bent_asymmetry, filtered_alike, straight_asymmetry
from graphstream.svarm.tracker.lagged import Tests
from graphstream.svarm.tracker.prepare import Series, Sources
from graphstream.svarm.tracker.regression import Regression
from graphstream.svarm.tracker.settings import FEWEST_ROWS
from graphstream.svarm.tracker.significance import SMALLEST_P
from graphstream.typing import Array

_BEND_SHARE = 0.1  # of a term's error rate, since most links are straight
_CLEAR_BEND = 1e-4  # the p-value under which a curve is drawn, though the line would pass too
# Of a series' innovation variance. It keeps the sum of average-referenced channels, which is only
# rounding error, out of the fit.
_RIDGE = 1e-3
_USUAL_LEVERAGE = 2.0  # times the mean: a row with more counts for less (Belsley, Kuh and Welsch)
# Mixing gives a link a faint echo in the opposite direction, and the two share their asymmetry. A
# term is taken for an echo if its opposite's z-score is this many times its own.
_ECHO = 2.0


class _Lines(NamedTuple):
    """The (lag, source, target) straight effects, from lag 1 on."""

    slopes: Array
    z_scores: Array  # given all the other terms
    asymmetries: Array  # p-values


def test_mixtures(
    series: Series, sources: Sources, regression: Regression, exogenous: Array, selected: Tests
) -> Tests:
    """The tests of all lagged terms of single nodes. `selected` holds those of lag 0 and bends."""
    nodes = len(series.values)
    count = len(sources.values)
    members = ~exogenous & (series.spread > 0)
    versions = filtered_alike(series.values, series.depth, series.partials, members)
    filtered = [version * series.known for version in versions]
    lines = _test_lines(series, regression, exogenous, filtered)
    sizes = np.abs(lines.z_scores)
    p_values = np.maximum(_two_sided(sizes), lines.asymmetries) / (1 - _BEND_SHARE)
    p_values[sizes.swapaxes(1, 2) > _ECHO * sizes] = 1
    slopes = lines.slopes[..., None] * sources.straightness[:nodes, None]
    gains = np.square(sizes)

    lags, origins = np.divmod(selected.terms, count)
    for at in np.flatnonzero((lags > 0) & (origins < nodes)).tolist():
        target = selected.targets[at]
        pair = filtered[-1][[origins[at], target]] * regression.roots[target]
        of_asymmetry = _two_sided(bent_asymmetry(pair[0], pair[1], lags[at]))
        p_value = max(selected.p_values[at], float(of_asymmetry)) / _BEND_SHARE
        cell = lags[at] - 1, origins[at], target
        if p_value < max(p_values[cell], _CLEAR_BEND):
            p_values[cell] = min(p_value, p_values[cell])
            slopes[cell] = selected.slopes[at]
            gains[cell] = selected.gains[at]

    allowed = np.isfinite(regression.handicaps.T[:nodes]) & ~np.eye(nodes, dtype=bool)
    lag, source, target = cells = np.nonzero((p_values < 1) & allowed)
    terms = (lag + 1) * count + source
    lagged = Tests(target, terms, np.ones_like(terms), p_values[cells], slopes[cells], gains[cells])
    at_once = Tests(*(column[lags == 0] for column in selected))
    return Tests(*map(np.concatenate, zip(at_once, lagged, strict=True)))


def _test_lines(
    series: Series, regression: Regression, exogenous: Array, filtered: list[Array]
) -> _Lines:
    """Targets that remember the same rows share one fit, and so the weights of those rows."""
    nodes, rows = series.values.shape
    lags = regression.lags
    shape = lags, nodes, nodes
    lines = _Lines(np.zeros(shape), np.zeros(shape), np.ones(shape))
    padded = np.pad(series.values, [(0, 0), (lags, 0)])
    lagged = [padded[:, lags - lag : lags - lag + rows] for lag in range(1, lags + 1)]
    inputs = np.concatenate([*lagged, series.values[exogenous]], dtype=float)
    noise = np.square(series.innovations).mean(1, dtype=float)
    ridge = _RIDGE * np.concatenate([np.tile(noise, lags), noise[exogenous]])

    fitted = regression.counts >= FEWEST_ROWS + np.count_nonzero(ridge)
    starts = (regression.roots > 0).argmax(1)
    for start in np.unique(starts[fitted]).tolist():
        targets = np.flatnonzero(fitted & (starts == start))
        usable = regression.roots[targets] > 0
        root = np.sqrt(np.square(regression.roots[targets]).sum(0) / np.maximum(usable.sum(0), 1))
        root = root * _calmed(inputs, root, ridge)
        responses = series.innovations[targets] * usable
        slopes, z_scores = _regress(inputs, responses, series.predicted[targets], root, ridge)
        lines.slopes[..., targets] = slopes[: lags * nodes].reshape(lags, nodes, -1)
        lines.z_scores[..., targets] = z_scores[: lags * nodes].reshape(lags, nodes, -1)

        asymmetries = [straight_asymmetry(_centred(each, root), lags) for each in filtered]
        strongest = np.abs(asymmetries).max(0)[..., targets]
        lines.asymmetries[..., targets] = len(filtered) * _two_sided(strongest)
    return lines


def _regress(
    inputs: Array, responses: Array, own_pasts: Array, root: Array, ridge: Array
) -> tuple[Array, Array]:
    """The (input, target) slopes and z-scores, given what each target's own past predicts.

    The variance is the larger of White's and the usual one.
    """
    inputs = _centred(inputs, root)
    responses = _centred(responses, root)
    own_pasts = _centred(own_pasts, root)
    influence = _inverse(inputs, root, ridge) @ inputs
    slopes = influence @ responses.T
    own_slopes = influence @ own_pasts.T
    residuals = responses - slopes.T @ inputs
    distant = own_pasts - own_slopes.T @ inputs

    # By Frisch, Waugh and Lovell, the own past is one more regressor of each target.
    sizes = np.square(distant).sum(1) + _RIDGE * np.square(responses).sum(1) + 1e-30
    multiples = (distant * residuals).sum(1) / sizes
    slopes -= own_slopes * multiples
    residuals -= multiples[:, None] * distant

    weights = np.square(root, dtype=float)
    rows = weights.sum() ** 2 / (weights @ weights)
    noise = np.square(residuals).sum(1) / weights.sum()
    usual = np.outer(np.square(influence) @ weights, noise)
    variances = np.maximum(np.square(influence) @ np.square(residuals).T, usual)
    variances += np.square(own_slopes) * noise / sizes
    variances *= rows / max(rows - np.count_nonzero(ridge) - 2, 1)
    return slopes, slopes / np.sqrt(np.maximum(variances, 1e-300))


def _calmed(inputs: Array, root: Array, ridge: Array) -> Array:
    """Mallows's weights, which keep a few odd rows, as in an artefact, from steering the fit."""
    centred = _centred(inputs, root)
    leverages = np.einsum("it,it->t", _inverse(centred, root, ridge) @ centred, centred)
    bar = _USUAL_LEVERAGE * leverages[root > 0].mean()
    factors: Array = bar / np.maximum(leverages, max(bar, 1e-300))
    return factors


def _inverse(centred: Array, root: Array, ridge: Array) -> Array:
    """Of the cross-products. An input that is always zero gets a slope of zero."""
    diagonal = np.where(ridge > 0, ridge * np.square(root).sum(), 1)
    return np.linalg.inv(centred @ centred.T + np.diag(diagonal))


def _centred(series: Array, root: Array) -> Array:
    """Each series less its weighted mean, times the roots of the weights."""
    weights = np.square(root, dtype=float)
    centred: Array = (series - (series @ weights / max(weights.sum(), 1e-300))[:, None]) * root
    return centred


def _two_sided(z_scores: Array | float) -> Array:
    p_values: Array = np.maximum(2 * ndtr(-np.abs(z_scores)), SMALLEST_P)
    return p_values
