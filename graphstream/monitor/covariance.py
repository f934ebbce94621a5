"""A forecast of the next row's covariance: each series' variance, and then their correlation.

It is a function of the latest rows alone, so it costs nothing until it is asked for.
"""

import numpy as np

from graphstream.numeric import autoregression, limits
from graphstream.numeric.compiled import compiled
from graphstream.numeric.correlation import cleaned_correlation
from graphstream.typing import Array

ROWS = 1250
"""The rows that a forecast reads: five times the longest half-life."""

_LONG = 250  # the half-life of the usual variance, in rows: a year of days
# The next variance is the usual one times a mean of recent squares over the usual. Volatility
# clusters over months and over days, and a shock to all series tells more than one to a few.
_OWN_TERMS = {21: 0.25, 4: 0.15}  # half-life: usual share
_COMMON_TERMS = {3: 0.35}
_STEADY_SHARE = 1 - sum(_OWN_TERMS.values()) - sum(_COMMON_TERMS.values())
_USUAL_SHARES = np.array([_STEADY_SHARE, *_OWN_TERMS.values(), *_COMMON_TERMS.values()], np.float32)
_WILD = 15.0  # deviations at which an error is cut, so that a misprint is soon forgotten
_LARGE = 4.0  # the same, where errors are pooled or correlated
_STEPS = 30  # that adapt those shares to the rows at hand,
_PRIOR_VALUES = 1000  # which are shorter where there are not many more values than this
_PRIOR_ROWS = 20  # the first variances lean on the whole sample's, as on this many rows
_NEAR_LAGS = 2  # an error is used only if so many of the values that predict it are known
_STILL = 1e-8  # a constant's variance, as a share of the others', to keep the matrix definite
_LARGEST = 1e150  # the square of a larger value would overflow
_BYTES_A_PAIR = 40  # five dense matrices at the peak


def check_room(nodes: int) -> None:
    """Refuse a covariance that would not fit in memory."""
    limits.check_size(nodes, _BYTES_A_PAIR * nodes**2, "Ask for the covariance of fewer series.")


def forecast_covariance(values: Array, gaps: Array) -> Array:
    """The positive definite covariance of the next row, around what each series' past predicts.

    Parameters
    ----------
    values
        The latest (rows, nodes) values, with NaN for missing ones.
    gaps
        For each row, whether a gap comes before it.

    Examples
    --------
    >>> steps = np.random.default_rng(0).choice([-2.0, 2.0], size=(1000, 1))
    >>> forecast_covariance(100 + steps.cumsum(axis=0), np.zeros(1000, bool)).round()
    array([[4.]])
    """
    series = np.ascontiguousarray(values.T).clip(-_LARGEST, _LARGEST)
    counts = np.count_nonzero(~np.isnan(series), axis=1)
    moves = np.fmax.reduce(series, 1, initial=-np.inf) > np.fmin.reduce(series, 1, initial=np.inf)
    if not moves.any():
        return _STILL * np.eye(len(series))

    errors, unit = _errors(series[moves], gaps)
    variances = _variances(errors)
    scaled = np.clip(errors / np.sqrt(variances[:, :-1]), -_LARGE, _LARGE)
    spread = unit * np.sqrt(variances[:, -1])

    # Of a series with one value nothing is known, and it must not pass for a safe one.
    typical = np.median(spread) ** 2
    covariance = np.diag(np.where(counts > 1, _STILL * spread.min() ** 2, typical))
    covariance[np.ix_(moves, moves)] = cleaned_correlation(scaled.T) * np.outer(spread, spread)
    return covariance


def _errors(series: Array, gaps: Array) -> tuple[Array, Array]:
    """The (series, rows) errors of each series' own autoregression, at a mean square of 1.

    Also their units. Returns have no past to speak of, so they only lose their mean.
    """
    centred = series - np.nanmean(series, axis=1, keepdims=True)
    unit = np.nanmax(np.abs(centred), axis=1)
    scaled = np.ascontiguousarray(centred / unit[:, None], np.float32)
    depth = autoregression.rows_since_gap(gaps)
    partials, orders = autoregression.fit_autoregressions(scaled, depth)
    _, predicted, _ = autoregression.predict_own_past(scaled, depth, partials, orders)
    errors = (scaled - predicted).astype(float)

    unsupported = depth < orders[:, None]
    for lag in range(1, _NEAR_LAGS + 1):
        unsupported[:, lag:] |= np.isnan(scaled[:, :-lag]) & (orders[:, None] >= lag)
    errors[unsupported] = np.nan
    squares = np.nansum(np.square(errors), axis=1) / np.maximum(np.isfinite(errors).sum(axis=1), 1)
    size = np.sqrt(np.maximum(squares, np.finfo(np.float32).eps ** 2))
    return errors / size[:, None], unit * size


def _variances(errors: Array) -> Array:
    """The variance that each row had in prospect, and in a last column that of the next row."""
    squares = np.square(errors)
    usual = _mean_before(squares, _LONG, _PRIOR_ROWS)
    squares = np.minimum(squares, _WILD**2 * usual[:, :-1])
    usual = _mean_before(squares, _LONG, _PRIOR_ROWS)

    ratios = squares / usual[:, :-1]
    terms = np.ones((len(usual), len(_USUAL_SHARES), usual.shape[1]), np.float32)
    for at, half_life in enumerate(_OWN_TERMS, 1):
        terms[:, at] = _mean_before(ratios, half_life, 1)
    pooled = _pooled(ratios)
    for at, half_life in enumerate(_COMMON_TERMS, 1 + len(_OWN_TERMS)):
        terms[:, at] = _mean_before(pooled, half_life, 1)
    return usual * (_fitted_shares(terms, ratios.astype(np.float32)) @ terms)


def _pooled(ratios: Array) -> Array:
    """One series that holds each row's mean ratio, or NaN where no series has one."""
    known = ~np.isnan(ratios)
    totals = np.minimum(ratios, _LARGE**2).sum(axis=0, keepdims=True, where=known)
    with np.errstate(invalid="ignore"):
        return totals / known.sum(axis=0)


def _fitted_shares(terms: Array, ratios: Array) -> Array:
    """The shares of the (series, term, row) means that best foretold the ratios.

    The multiplicative steps of Févotte and Idier (2011) raise the Gaussian likelihood. They start
    from the usual shares and stop early, so that those are only corrected.
    """
    shares = _USUAL_SHARES.copy()
    for _ in range(_STEPS):
        found, expected = _pulls(terms, ratios, shares)
        shares *= (found + _PRIOR_VALUES) / (expected + _PRIOR_VALUES)
        shares /= shares.sum()
    return shares


@compiled
def _pulls(terms: Array, ratios: Array, shares: Array) -> tuple[Array, Array]:
    """Σ surprise · term / forecast over the known ratios, and the same for surprises of 1."""
    rows = ratios.shape[1]
    found = np.zeros(len(shares))
    expected = np.zeros(len(shares))
    forecasts = np.empty(rows, np.float32)
    inverses = np.empty(rows, np.float32)
    surprises = np.empty(rows, np.float32)
    for i in range(len(ratios)):
        for t in range(rows):
            forecasts[t] = 0
        for k, share in enumerate(shares):
            for t in range(rows):
                forecasts[t] += share * terms[i, k, t]
        for t in range(rows):
            missing = np.isnan(ratios[i, t])
            inverse = np.float32(1) / forecasts[t]
            surprise = min(ratios[i, t] * inverse, np.float32(_LARGE**2))
            inverses[t] = np.float32(0) if missing else inverse
            surprises[t] = np.float32(0) if missing else surprise
        for k in range(len(shares)):
            weighted = np.float32(0)
            plain = np.float32(0)
            for t in range(rows):
                part = terms[i, k, t] * inverses[t]
                weighted += part * surprises[t]
                plain += part
            found[k] += weighted
            expected[k] += plain
    return found, expected


@compiled
def _mean_before(values: Array, half_life: float, prior_rows: float) -> Array:
    """The exponential mean of the known values before each row, and after the last.

    It starts from 1, as if from `prior_rows` rows.
    """
    series, rows = values.shape
    fading = 0.5 ** (1 / half_life)
    means = np.empty((series, rows + 1))
    for i in range(series):
        total = float(prior_rows)
        weight = float(prior_rows)
        means[i, 0] = 1
        for t in range(rows):
            total *= fading
            weight *= fading
            if not np.isnan(values[i, t]):
                total += values[i, t]
                weight += 1
            means[i, t + 1] = total / weight
    return means
