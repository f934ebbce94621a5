"""Forecasts, errors and surprise for rows that have not been learned."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.autoregression import LONGEST_ORDER, rows_since_gap
from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.features.table import REACH
from graphstream.svarm.tracker.description import Shrink
from graphstream.svarm.tracker.fitting import Options, fit_lagged
from graphstream.svarm.tracker.prepare import Series, prepare_series
from graphstream.svarm.tracker.settings import FEWEST_ROWS
from graphstream.svarm.tracker.sources import Sources, basis_at, lagged_regression, prepare_sources
from graphstream.svarm.tracker.stepwise.regression import Models, Regression, effective_rows
from graphstream.typing import Array

_LEAST_NOISE = 1e-3  # deviations: so that an error after an exact fit is finite
_LARGEST_ERROR = 1e6  # in a surprise, which takes its logarithm
_DICKEY_FULLER = 2.86  # standard errors: the test's 5% point, with a constant
_BLENDS = np.linspace(0, 1, 5, dtype=np.float32)  # the shares of the last value that are tried
_BLEND_HALF_LIFE = 128  # rows, as many as the blend will serve for before the next fit
_BLEND_GAIN = 0.98  # a blend must cut the absolute error to this share, or least squares stays


class Predictor(NamedTuple):
    """A sparse model of each node's next value, in deviations."""

    centre: Array
    spread: Array
    intercepts: Array  # (nodes,)
    own_slopes: Array  # (nodes, reach)
    terms: Array  # (nodes, most) as in Regression, padded with −1
    recipes: Array  # (nodes, most, functions + 1): each term from the basis and a constant
    straight: Array  # (nodes, most): its best slope, for a source that is itself a forecast
    noise: Array  # (nodes,) the deviation of the errors
    table: Array  # the basis


class _Fit(NamedTuple):
    intercepts: Array
    own_slopes: Array
    terms: Array
    slopes: Array  # (nodes, most, functions) on the orthonormal features
    residuals: Array


def fit_predictor(values: Array, gaps: Array, options: Options, shrink: Shrink | None) -> Predictor:
    """Fit the (rows, nodes) values. Without `shrink`, fit every term by plain least squares."""
    nodes = values.shape[1]
    series = prepare_series(values, gaps, options.lags, options.decay, testing=False)
    nobody = np.zeros(nodes, bool)  # groups and present values are of no use a row ahead
    sources = prepare_sources(series, options.lags, options.basis.table, options.prior, nobody)
    if shrink is None:
        fit = _fit_everything(series, sources, options, rows_since_gap(gaps) >= options.lags)
        roots = series.roots
        blends = np.zeros(nodes)
    else:
        regression = lagged_regression(series, sources, options.lags)
        selection, _ = fit_lagged(regression, series.ages, options, nobody)
        fit = _shrunk(series, regression, selection.models, shrink)
        roots = regression.roots
        fit = _towards_unit_roots(series.values, fit, roots > 0)
        blends = _blends(series.values, fit.residuals, roots > 0)
    blends[effective_rows(roots, series.ages) < FEWEST_ROWS] = 1

    kept = 1 - blends
    own_slopes = fit.own_slopes * kept[:, None]
    own_slopes[:, 0] += blends
    reach = max(np.flatnonzero(own_slopes.any(0)).max(initial=0) + 1, options.lags)
    used = np.count_nonzero((fit.terms >= 0).any(0))
    slopes = fit.slopes[:, :used] * kept[:, None, None]
    of_terms = fit.terms[:, :used] % nodes
    weights = np.square(roots)
    noise = np.sqrt((fit.residuals**2 * weights).sum(1) / np.maximum(weights.sum(1), 1e-30))
    return Predictor(
        centre=series.centre,
        spread=series.spread,
        intercepts=fit.intercepts * kept,
        own_slopes=own_slopes[:, :reach].copy(),
        terms=fit.terms[:, :used].copy(),
        recipes=np.einsum("jkf,jkfb->jkb", slopes, sources.mixing[of_terms], order="C"),
        straight=np.einsum("jkf,jkf->jk", slopes, sources.straightness[of_terms], order="C"),
        noise=np.where(blends < 1, np.maximum(noise, _LEAST_NOISE), 1.0).astype(float),
        table=options.basis.table.astype(np.float32),
    )


def _shrunk(series: Series, regression: Regression, models: Models, shrink: Shrink) -> _Fit:
    """The selected models, each term shrunk by the regularizer."""
    lags = regression.lags
    own_slopes = np.zeros((len(models.terms), max(lags, LONGEST_ORDER)))
    own_slopes[:, :LONGEST_ORDER] = series.own_slopes
    own_slopes[:, :lags] += models.control_slopes[:, 1:-1]
    own_slopes[:, lags:] *= 1 + models.control_slopes[:, -1:]
    sizes = np.sqrt(models.gains.sum(2) / np.maximum(regression.counts, 1)[:, None])
    kept = shrink(sizes.ravel(), float(regression.counts.max())).reshape(sizes.shape)
    slopes = models.slopes * kept[:, :, None]
    return _Fit(models.control_slopes[:, 0], own_slopes, models.terms, slopes, models.residuals)


def _fit_everything(series: Series, sources: Sources, options: Options, follows: Array) -> _Fit:
    """Every allowed term by least squares. Targets with the same rows and terms share one solve."""
    functions, nodes, stop = sources.features.shape
    lags = options.lags
    lagged = [sources.features[:, :, lags - lag : stop - lag] for lag in range(1, lags + 1)]
    columns = np.stack(lagged).transpose(0, 2, 1, 3).reshape(lags * nodes * functions, -1)
    columns = np.vstack([columns, np.ones(columns.shape[1])])
    allowed = np.repeat(np.tile(options.prior.T > 0, lags), functions, axis=1)
    allowed = np.column_stack([allowed, np.ones(nodes, bool)])
    usable = (series.roots > 0) & follows

    coefficients = np.zeros(allowed.shape)
    _, kinds = np.unique(np.packbits(np.hstack([allowed, usable]), 1), axis=0, return_inverse=True)
    for kind in range(kinds.max() + 1):
        targets = np.flatnonzero(kinds == kind)
        root = np.sqrt(series.ages * usable[targets[0]])
        design = columns[allowed[targets[0]]] * root
        cross = design @ (series.values[targets] * root).T
        solution = np.linalg.lstsq(design @ design.T, cross, rcond=1e-10)[0]
        coefficients[np.ix_(targets, allowed[targets[0]])] = solution.T
    residuals = (series.values - coefficients @ columns) * usable
    terms = np.tile(np.arange(nodes, (lags + 1) * nodes), (nodes, 1))
    slopes = coefficients[:, :-1].reshape(nodes, lags * nodes, functions)
    return _Fit(coefficients[:, -1], np.zeros((nodes, lags)), terms, slopes, residuals)


def _towards_unit_roots(values: Array, fit: _Fit, usable: Array) -> _Fit:
    """Halve a series' pull towards its mean, unless a Dickey-Fuller test shows that it has one.

    Least squares finds a pull even in a trend or a random walk, and over several rows it adds up.
    The test has little power, so this is the average of the fit and of a drifting unit root.
    """
    usable = usable[:, 1:]
    counts = np.maximum(usable.sum(1), 1)
    level = (values[:, :-1] * usable).sum(1) / counts
    distances = (values[:, :-1] - level[:, None]) * usable
    noise = np.sqrt(np.square(fit.residuals[:, 1:] * usable).sum(1) / counts)
    pull = 1 - fit.own_slopes.sum(1)
    wanders = pull * np.linalg.norm(distances, axis=1) < _DICKEY_FULLER * noise
    removed = np.where(wanders, pull / 2, 0)

    own_slopes = fit.own_slopes.copy()
    own_slopes[:, 0] += removed
    residuals = fit.residuals.copy()
    residuals[:, 1:] -= removed[:, None] * distances
    intercepts = fit.intercepts - removed * level
    return fit._replace(intercepts=intercepts, own_slopes=own_slopes, residuals=residuals)


def _blends(values: Array, residuals: Array, usable: Array) -> Array:
    """The share of the last value in each node's forecast that has the least absolute error.

    Least squares pulls a series that mostly stands still, and sometimes leaps, towards its mean.
    """
    fitted = residuals[:, 1:] * usable[:, 1:]
    change = np.diff(values) * usable[:, 1:] - fitted
    recency = 0.5 ** (np.arange(fitted.shape[1], dtype=np.float32)[::-1] / _BLEND_HALF_LIFE)
    errors = np.array([np.abs(fitted + blend * change) @ recency for blend in _BLENDS])
    errors[0] *= _BLEND_GAIN
    return _BLENDS[errors.argmin(0)].astype(float)


@compiled
def look_ahead(predictor: Predictor, rows: Array, learned: int) -> tuple[Array, Array]:
    """Forecast the rows after the first `learned`, and one more. A missing value is its forecast.

    Returns the forecasts in the data's units; and the features of each of those rows but the last:
    the next forecasts in deviations, the row's errors, and its surprise.
    """
    count, nodes = rows.shape
    deviations = np.full((count + 1, nodes), np.nan)
    first = np.full(nodes, count + 1)  # each node's first known row
    forecasts = np.empty((count - learned + 1, nodes))
    features = np.zeros((count - learned, 2 * nodes + 1))
    basis = np.empty((predictor.table.shape[1], 1), np.float32)
    for t in range(count + 1):
        judged = 0
        for j in range(nodes):
            value = rows[t, j] if t < count else np.nan
            known = not np.isnan(value)
            centre = predictor.centre[j]
            spread = predictor.spread[j]
            forecast = 0.0
            if spread > 0 and (t >= learned or not known):
                forecast = _predict(predictor, rows, deviations, first, t, j, basis)
            if t >= learned:
                forecasts[t - learned, j] = centre + spread * forecast if spread > 0 else np.nan
            if t > learned:
                features[t - learned - 1, j] = min(max(forecast, -REACH), REACH)
            deviations[t, j] = forecast
            if known:
                first[j] = min(first[j], t)
            if known and spread > 0:
                deviation = (value - centre) / spread
                deviations[t, j] = min(max(deviation, -_LARGEST_ERROR), _LARGEST_ERROR)
                if t >= learned:
                    error = (deviations[t, j] - forecast) / predictor.noise[j]
                    features[t - learned, nodes + j] = min(max(error, -REACH), REACH)
                    # The negative log likelihood under heavy tails.
                    features[t - learned, -1] += np.log1p(error * error)
                    judged += 1
        if judged:
            features[t - learned, -1] /= judged
    return forecasts, features


@in_place
def _predict(
    predictor: Predictor, rows: Array, deviations: Array, first: Array, t: int, j: int, basis: Array
) -> float:
    nodes = rows.shape[1]
    forecast = predictor.intercepts[j]
    if first[j] < t:  # before its first known row, a node is taken to have stood still
        for lag in range(1, predictor.own_slopes.shape[1] + 1):
            forecast += predictor.own_slopes[j, lag - 1] * deviations[max(t - lag, first[j]), j]
    for k, term in enumerate(predictor.terms[j]):
        lag, source = divmod(term, nodes)
        if term < 0 or t - lag < first[source]:
            continue
        if np.isnan(rows[t - lag, source]):
            forecast += predictor.straight[j, k] * deviations[t - lag, source]
        else:
            basis_at(predictor.table, deviations[t - lag, source : source + 1], basis)
            recipe = predictor.recipes[j, k]
            forecast += recipe[-1]
            for function in range(len(basis)):
                forecast += recipe[function] * basis[function, 0]
    return min(max(forecast, -_LARGEST_ERROR), _LARGEST_ERROR)
