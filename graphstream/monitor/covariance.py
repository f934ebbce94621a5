"""A forecast of the next row's covariance: each series' variance, and then their correlation.

It is a function of the latest rows alone, so it costs nothing until it is asked for.
"""

import numpy as np
from scipy.signal import lfilter

from graphstream.numeric import autoregression, limits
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
    series = values.T.clip(-_LARGEST, _LARGEST)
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
    known = np.isfinite(errors)
    squares = np.where(known, np.square(errors), 0)
    usual = _mean_before(squares, known, _LONG, _PRIOR_ROWS)
    squares = np.minimum(squares, _WILD**2 * usual[:, :-1])
    usual = _mean_before(squares, known, _LONG, _PRIOR_ROWS)

    ratios = squares / usual[:, :-1]
    counts = known.sum(axis=0, keepdims=True)
    pooled = np.minimum(ratios, _LARGE**2).sum(axis=0, keepdims=True) / np.maximum(counts, 1)
    terms = [np.ones(usual.shape)]
    terms += [_mean_before(ratios, known, half_life) for half_life in _OWN_TERMS]
    terms += [_mean_before(pooled, counts > 0, half_life) for half_life in _COMMON_TERMS]
    stacked = np.array(np.broadcast_arrays(*terms), np.float32)
    past = np.ascontiguousarray(stacked[:, :, :-1][:, known])
    shares = _fitted_shares(past, ratios[known].astype(np.float32))
    return usual * np.tensordot(shares, stacked, 1)


def _fitted_shares(terms: Array, ratios: Array) -> Array:
    """The shares of the (term, value) means that best foretold the ratios, by Gaussian likelihood.

    The multiplicative steps of Févotte and Idier (2011) start from the usual shares and stop early,
    so that those are only corrected.
    """
    shares = np.array([_STEADY_SHARE, *_OWN_TERMS.values(), *_COMMON_TERMS.values()], np.float32)
    for _ in range(_STEPS):
        inverse = 1 / (shares @ terms)
        surprises = np.minimum(ratios * inverse, _LARGE**2)
        found = terms @ (surprises * inverse) + _PRIOR_VALUES
        expected = terms @ inverse + _PRIOR_VALUES
        shares *= found / expected
        shares /= shares.sum()
    return shares


def _mean_before(values: Array, known: Array, half_life: float, prior_rows: float = 1) -> Array:
    """The exponential mean of the known values before each row, and after the last.

    It starts from 1, as if from `prior_rows` rows. Values are 0 where they are not known.
    """
    start = np.full((len(values), 1), float(prior_rows))
    fading = [1.0], [1.0, -(0.5 ** (1 / half_life))]
    totals = lfilter(*fading, np.hstack([start, values]))
    when_all_known = lfilter(*fading, np.append(prior_rows, np.ones(known.shape[1])))
    weights = np.tile(when_all_known, (len(known), 1))
    holed = ~known.all(axis=1)
    weights[holed] = lfilter(*fading, np.hstack([start, known])[holed])
    return totals / weights
