"""What each series' own past predicts of it.

Two unrelated series with like spectra seem to predict each other. Their innovations, the values
less what their own pasts predict, do not. Series are (series, rows) float32 arrays, centred and
scaled, with NaN for a missing value.
"""

import numpy as np
import scipy.fft

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

LONGEST_ORDER = 32  # covers a month of days or a day of hours; `predict_slow_parts` reaches further
_ROWS_FOR_A_LAG = 10  # a short series cannot afford a long order
_COST_OF_A_LAG = 2.5  # chi-squared: a little above Akaike's 2, since too short an order is worse
_COST_OF_A_MODEL = 6.0  # and on top of that, so that white noise has order 0 in 99 cases of 100
_FINEST = 1e-5  # the share of variance under which single precision cannot resolve the errors
_LEVEL_RATE = 0.02  # a slow level is an exponential mean of about a hundred rows
_SEASON_RATE = 0.2  # and a season, of about ten periods
_SEASON_BAR = 4.5  # standard errors: the largest of a thousand autocorrelations seldom gets there
_SLOW_BAR = 12.0  # the chi-squared statistic at which a level or a season is taken out


def rows_since_gap(gaps: Array) -> Array:
    """For each row, how many rows before it a lag may reach.

    >>> rows_since_gap(np.array([False, False, False, True, False])).tolist()
    [0, 1, 2, 0, 1]
    """
    rows = np.arange(len(gaps), dtype=np.int32)
    return rows - np.maximum.accumulate(np.where(gaps, rows, 0))


def fit_autoregressions(series: Array, depth: Array) -> tuple[Array, Array]:
    """Burg's estimate for each series, at an order that the data choose.

    `depth` is from `rows_since_gap`. Returns the (series, LONGEST_ORDER) partial autocorrelations,
    which are zero past a series' order, and the orders.
    """
    partials = np.zeros((len(series), LONGEST_ORDER))
    orders = np.zeros(len(series), np.int64)
    _fit_all(series, depth, partials, orders)
    return partials, orders


@compiled
def _fit_all(series: Array, depth: Array, partials: Array, orders: Array) -> None:
    rows = series.shape[1]
    forward = np.empty(rows, np.float32)
    backward = np.empty(rows, np.float32)
    reach = np.empty(rows, np.int32)  # the known values on end before a known one
    for i in range(len(series)):
        run = -1
        for t in range(rows):
            missing = np.isnan(series[i, t])
            run = -1 if missing else min(run + 1, depth[t])
            reach[t] = run
            forward[t] = 0 if missing else series[i, t]
            backward[t] = forward[t]
        orders[i] = _burg(forward, backward, reach, partials[i])


@compiled
def _burg(forward: Array, backward: Array, reach: Array, partials: Array) -> int:
    """Raise the order a lag at a time, and keep the one with the best penalised likelihood."""
    rows = len(forward)
    unexplained = 1.0
    merit = -_COST_OF_A_MODEL
    best_merit = 0.0
    order = 0
    for lag in range(1, min(len(partials), rows // _ROWS_FOR_A_LAG) + 1):
        partial, evidence, count = _lattice_step(forward[lag:], backward[:-lag], reach[lag:], lag)
        if count < _ROWS_FOR_A_LAG * lag or unexplained < _FINEST:
            break
        partials[lag - 1] = partial
        unexplained *= 1 - partial**2
        merit += evidence - _COST_OF_A_LAG
        if merit > best_merit:
            best_merit = merit
            order = lag
    for lag in range(order, len(partials)):
        partials[lag] = 0
    return order


@compiled
def _lattice_step(
    forward: Array, backward: Array, reach: Array, lag: int
) -> tuple[float, float, float]:
    """Take one more lag out of both errors. Returns its coefficient, its evidence and its rows."""
    cross = np.float32(0)
    cross_squares = np.float32(0)
    squares = np.float32(0)
    count = np.float32(0)
    least = np.int32(lag)
    for t in range(len(forward)):
        usable = np.float32(1) if reach[t] >= least else np.float32(0)
        product = usable * forward[t] * backward[t]
        cross += product
        cross_squares += product * product
        squares += usable * (forward[t] * forward[t] + backward[t] * backward[t])
        count += usable
    if not cross_squares > 0:
        return 0.0, 0.0, float(count)
    partial = np.float32(2) * cross / squares
    for t in range(len(forward)):
        error = forward[t]
        forward[t] = error - partial * backward[t]
        backward[t] -= partial * error
    # The second statistic is self-normalised, so that a few wild rows cannot buy a lag.
    evidence = min(count * partial**2, cross**2 / cross_squares)
    return float(partial), float(evidence), float(count)


@compiled
def coefficients_by_order(partials: Array, order: int) -> Array:
    """Levinson's recursion: row m has the coefficients of lags 1 to m in the model of order m."""
    table = np.zeros((order + 1, len(partials)), np.float32)
    for m in range(1, order + 1):
        table[m, m - 1] = partials[m - 1]
        for k in range(m - 1):
            table[m, k] = table[m - 1, k] - partials[m - 1] * table[m - 1, m - 2 - k]
    return table


@compiled
def predict_own_past(
    series: Array, depth: Array, partials: Array, orders: Array
) -> tuple[Array, Array, Array]:
    """Each value's prediction from the values before it.

    Returns the series with each missing value replaced by its prediction, the predictions, and the
    (series, LONGEST_ORDER) coefficients. Just after a gap, the order is what the rows allow.
    """
    rows = series.shape[1]
    filled = series.copy()
    predicted = np.zeros(series.shape, np.float32)
    coefficients = np.zeros(partials.shape)
    for i in range(len(series)):
        order = orders[i]
        table = coefficients_by_order(partials[i], order)
        values = filled[i]
        for t in range(rows):
            if np.isnan(values[t]):
                values[t] = _predict_one(values, t, table, min(order, depth[t]))
        for lag in range(1, order + 1):
            slope = table[order, lag - 1]
            coefficients[i, lag - 1] = slope
            later = predicted[i, lag:]
            for t in range(rows - lag):
                later[t] += slope * values[t]
        for t in range(rows):
            if depth[t] < order:
                predicted[i, t] = _predict_one(values, t, table, depth[t])
    return filled, predicted, coefficients


@compiled
def _predict_one(values: Array, t: int, table: Array, order: int) -> float:
    total = 0.0
    for lag in range(1, order + 1):
        total += table[order, lag - 1] * values[t - lag]
    return total


def predict_slow_parts(innovations: Array, depth: Array) -> Array:
    """What an autoregression cannot reach: a faint drifting level, and a season of a long period.

    `innovations` are zero where they are missing. Each part is an exponential mean of earlier
    innovations, every row or a period apart. It is zero for a series that does not show it.
    """
    predicted = np.zeros_like(innovations)
    _add_smoothed(innovations, depth, _periods(innovations, depth), _SEASON_RATE, predicted)
    every_row = np.ones(len(innovations), np.int64)
    _add_smoothed(innovations - predicted, depth, every_row, _LEVEL_RATE, predicted)
    return predicted


def _periods(innovations: Array, depth: Array) -> Array:
    """The long lag at which each series repeats itself best, or 0 where it does at none."""
    rows = innovations.shape[1]
    longest = int(depth.max(initial=0)) // 4  # a season needs a few repeats to be learned
    if longest <= LONGEST_ORDER:
        return np.zeros(len(innovations), np.int64)
    length = scipy.fft.next_fast_len(rows + longest, real=True)
    spectrum = scipy.fft.rfft(innovations, length)
    covariances = scipy.fft.irfft(spectrum * spectrum.conj(), length)
    distant = covariances[:, LONGEST_ORDER + 1 : longest]
    peak = distant.max(1, initial=0)
    shows = peak > _SEASON_BAR * covariances[:, 0] / np.sqrt(rows)
    periods = np.zeros(len(innovations), np.int64)
    if shows.any():
        # Every multiple of a period peaks too, so take the first peak that is nearly the highest.
        nearly_highest = distant[shows] > 0.8 * peak[shows, None]
        periods[shows] = LONGEST_ORDER + 1 + nearly_highest.argmax(1)
    return periods


@compiled
def _add_smoothed(series: Array, depth: Array, periods: Array, rate: float, out: Array) -> None:
    """Add to `out` the least-squares prediction of each series from its exponential mean."""
    rows = series.shape[1]
    mean = np.zeros(rows, np.float32)
    for i in range(len(series)):
        period = periods[i]
        if period == 0:
            continue
        values = series[i]
        for t in range(rows):
            if depth[t] < period:
                mean[t] = 0
            else:
                # Until there are enough periods, the plain mean of those so far learns faster.
                step = np.float32(rate if period == 1 else max(rate, 1 / (depth[t] // period)))
                mean[t] = mean[t - period] + step * (values[t - period] - mean[t - period])
        cross = np.float32(0)
        cross_squares = np.float32(0)
        squares = np.float32(0)
        for t in range(rows):
            product = mean[t] * values[t]
            cross += product
            cross_squares += product * product
            squares += mean[t] * mean[t]
        if cross > 0 and cross**2 > _SLOW_BAR * cross_squares:
            slope = cross / squares
            for t in range(rows):
                out[i, t] += slope * mean[t]
