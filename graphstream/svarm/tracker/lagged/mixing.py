"""Stage 6 for series that are instantaneous mixtures, as EEG channels are.

Mixing makes a sparse system dense, and which few terms best stand in for all is a matter of chance.
So each straight term is tested given every other. It must also show an asymmetry that mixing cannot
make. Its p-value is the larger of the two, which is valid for "there is no effect, or none beyond
mixing" (Berger, 1982). The selection only supplies the terms that may be bends.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphstream.numeric import lapack
from graphstream.numeric.asymmetry import bent_asymmetry, filtered_alike, straight_asymmetry
from graphstream.svarm.tracker.fitting import Fits
from graphstream.svarm.tracker.lagged.terms import Tests
from graphstream.svarm.tracker.settings import FEWEST_ROWS
from graphstream.svarm.tracker.stepwise.significance import p_values_of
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
    fits: Fits, exogenous: Array, widths: Array, test: Callable[[Array], Tests]
) -> Tests:
    """The tests of all lagged terms of single nodes, and of the shortlisted terms of lag 0.

    `widths` is the (targets, terms) shortlist, and `test` the usual test of a part of it.
    """
    series = fits.series
    sources = fits.sources
    regression = fits.regression
    nodes = len(series.values)
    count = len(sources.values)
    members = ~exogenous & (series.spread > 0)
    versions = filtered_alike(series.values, series.depth, series.partials, members)
    filtered = [version * series.known for version in versions]
    lines = _test_lines(fits, exogenous, filtered)
    gains = np.square(lines.z_scores)
    p_values = np.maximum(p_values_of(gains), lines.asymmetries) / (1 - _BEND_SHARE)
    p_values[gains.swapaxes(1, 2) > _ECHO**2 * gains] = 1
    slopes = lines.slopes[..., None] * sources.straightness[:nodes, None]

    of_asymmetry = _test_bends(filtered[-1], regression.roots, widths, count)
    is_tested = of_asymmetry < _BEND_SHARE  # any other bend's p-value would be 1
    is_tested[:, :count] = True
    selected = test(widths * is_tested)
    lags, origins = np.divmod(selected.terms, count)
    for at in np.flatnonzero(lags > 0).tolist():
        target = selected.targets[at]
        p_value = max(selected.p_values[at], of_asymmetry[target, selected.terms[at]]) / _BEND_SHARE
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


def _test_bends(filtered: Array, roots: Array, widths: Array, sources: int) -> Array:
    """The (targets, terms) p-values of the shortlisted bends' asymmetry, and 1 for other terms."""
    p_values = np.ones(widths.shape)
    for target, term in np.argwhere(widths > 1).tolist():
        lag, source = divmod(term, sources)
        if lag > 0 and source < len(filtered):
            pair = filtered[[source, target]] * roots[target]
            p_values[target, term] = p_values_of(bent_asymmetry(pair[0], pair[1], lag) ** 2)
    return p_values


def _test_lines(fits: Fits, exogenous: Array, filtered: list[Array]) -> _Lines:
    """Targets that remember the same rows share one fit, and so the weights of those rows."""
    series = fits.series
    regression = fits.regression
    nodes, rows = series.values.shape
    lags = regression.lags
    shape = lags, nodes, nodes
    lines = _Lines(np.zeros(shape), np.zeros(shape), np.ones(shape))
    padded = np.pad(series.values, [(0, 0), (lags, 0)])
    lagged = [padded[:, lags - lag : lags - lag + rows] for lag in range(1, lags + 1)]
    inputs = np.concatenate([*lagged, series.values[exogenous]])
    noise = np.square(series.innovations).mean(1).astype(float)
    ridge = _RIDGE * np.concatenate([np.tile(noise, lags), noise[exogenous]])

    fitted = regression.counts >= FEWEST_ROWS + np.count_nonzero(ridge)
    starts = fits.changes.starts
    for start in np.unique(starts[fitted]).tolist():
        targets = np.flatnonzero(fitted & (starts == start))
        usable = regression.roots[targets] > 0
        users = np.maximum(usable.sum(0, dtype=np.float32), 1)
        root = np.sqrt(np.square(regression.roots[targets]).sum(0) / users)
        root *= _calmed(inputs, root, ridge)
        responses = series.innovations[targets] * usable
        slopes, z_scores = _regress(inputs, responses, series.predicted[targets], root, ridge)
        lines.slopes[..., targets] = slopes[: lags * nodes].reshape(lags, nodes, -1)
        lines.z_scores[..., targets] = z_scores[: lags * nodes].reshape(lags, nodes, -1)

        asymmetries = [straight_asymmetry(_centred(each, root), lags) for each in filtered]
        strongest = np.square(asymmetries).max(0)[..., targets]
        lines.asymmetries[..., targets] = len(filtered) * p_values_of(strongest)
    return lines


def _regress(
    inputs: Array, responses: Array, own_pasts: Array, root: Array, ridge: Array
) -> tuple[Array, Array]:
    """The (input, target) slopes and z-scores, given what each target's own past predicts.

    The variance is the larger of White's and the usual one.
    """
    whitened, whitening = _whitened(inputs, root, ridge)
    responses = _centred(responses, root)
    own_pasts = _centred(own_pasts, root)
    shares = whitened @ responses.T
    own_shares = whitened @ own_pasts.T
    slopes = whitening.T @ shares
    own_slopes = whitening.T @ own_shares
    residuals = responses - shares.T @ whitened
    distant = own_pasts - own_shares.T @ whitened

    # By Frisch, Waugh and Lovell, the own past is one more regressor of each target.
    sizes = np.vecdot(distant, distant) + _RIDGE * np.vecdot(responses, responses) + 1e-30
    multiples = np.vecdot(distant, residuals) / sizes
    slopes -= own_slopes * multiples
    residuals -= multiples[:, None] * distant

    weights = np.square(root)
    rows = weights.sum() ** 2 / (weights @ weights)
    influence = np.square(whitening.T @ whitened)  # of each row on each slope
    squares = np.square(residuals)
    noise = squares.sum(1) / weights.sum()
    variances = np.maximum(influence @ squares.T, np.outer(influence @ weights, noise), dtype=float)
    variances += np.square(own_slopes) * noise / sizes
    variances *= rows / max(rows - np.count_nonzero(ridge) - 2, 1)
    return slopes, slopes / np.sqrt(np.maximum(variances, 1e-300))


def _calmed(inputs: Array, root: Array, ridge: Array) -> Array:
    """Mallows's weights, which keep a few odd rows, as in an artefact, from steering the fit."""
    whitened, _ = _whitened(inputs, root, ridge)
    leverages = np.einsum("it,it->t", whitened, whitened)
    bar = _USUAL_LEVERAGE * leverages[root > 0].mean()
    factors: Array = bar / np.maximum(leverages, max(bar, 1e-30))
    return factors


def _whitened(inputs: Array, root: Array, ridge: Array) -> tuple[Array, Array]:
    """The centred inputs times the matrix that makes them uncorrelated, and that matrix.

    Only their cross-products need double precision. An input that is always zero stays zero.
    """
    centred = _centred(inputs, root)
    exact = centred.astype(float)
    system = exact @ exact.T + np.diag(np.where(ridge > 0, ridge * (root @ root), 1))
    if not (lapack.factorise(system) and lapack.invert_triangle(system)):
        raise np.linalg.LinAlgError("The ridge system is singular.")
    whitening = np.triu(system).T.astype(np.float32)
    return whitening @ centred, whitening


def _centred(series: Array, root: Array) -> Array:
    """Each series less its weighted mean, times the roots of the weights."""
    weights = np.square(root)
    centred: Array = series - (series @ weights / max(weights.sum(), 1e-30))[:, None]
    centred *= root
    return centred
