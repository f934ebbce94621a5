"""What each series' own past predicts of it.

Two unrelated series with like spectra seem to predict each other. Their innovations, the values
less what their own pasts predict, do not. Series are (series, rows) float32 arrays, centred and
scaled, with NaN for a missing value.
"""

import numpy as np
import scipy.fft

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

LONGEST_ORDER = 32  # covers a month of days or a day of hours; `explain_slow_parts` reaches further
_ROWS_FOR_A_LAG = 10  # a short series cannot afford a long order
_COST_OF_A_LAG = 2.5  # chi-squared: a little above Akaike's 2, since too short an order is worse
_COST_OF_A_MODEL = 6.0  # and on top of that, so that white noise has order 0 in 99 cases of 100
_FINEST = 1e-9  # the share of variance under which single precision cannot resolve the errors
_LEVEL_RATE = 0.02  # a slow level is an exponential mean of about a hundred rows
_MOST_SEASONS = 2  # in one series, such as a day and a week
_SEASON_BAR = 4.5  # standard errors: the best of a thousand periods seldom gets there by chance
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


@compiled
def propagate(shocks: Array, depth: Array, coefficients: Array, horizon: int) -> Array:
    """The part of each value that is due to the shocks of its last `horizon` rows."""
    effects = shocks.copy()
    response = np.ones(horizon)  # to a unit shock, after 0, 1, ... rows
    for i in range(len(shocks)):
        for lag in range(1, min(horizon, shocks.shape[1])):
            response[lag] = 0
            for k in range(min(lag, coefficients.shape[1])):
                response[lag] += coefficients[i, k] * response[lag - 1 - k]
            size = np.float32(response[lag])
            later = effects[i, lag:]
            reach = depth[lag:]
            for t in range(len(later) if size else 0):
                later[t] += size * shocks[i, t] if reach[t] >= lag else np.float32(0)
    return effects


def explain_slow_parts(innovations: Array, depth: Array) -> Array:
    """What an autoregression cannot reach: seasons of any period, and a faint drifting level.

    `innovations` are zero where they are missing. Seasons are judged with hindsight, so they serve
    tests and not forecasts. Each part is zero for a series that does not show it.
    """
    explained = np.zeros_like(innovations)
    seasonal = np.arange(len(innovations))
    for _ in range(_MOST_SEASONS):
        left = innovations[seasonal] - explained[seasonal] * (innovations[seasonal] != 0)
        seasons = _seasons(left, depth, _periods(left, depth))
        explained[seasonal] += seasons
        seasonal = seasonal[seasons.any(1)]
        if not len(seasonal):
            break
    left = innovations - explained * (innovations != 0)
    # The autoregression was fitted to the seasons too, and so has coloured the noise around them.
    seasonal = np.flatnonzero(explained.any(1))
    if len(seasonal):
        coloured = left[seasonal]
        colour = predict_own_past(coloured, depth, *fit_autoregressions(coloured, depth))[1]
        explained[seasonal] += colour
        left[seasonal] -= colour * (coloured != 0)
    _add_levels(left, depth, explained)
    return explained


def _periods(series: Array, depth: Array) -> Array:
    """The period at which each series repeats itself best, or 0 where it does at none."""
    rows = series.shape[1]
    reach = int(depth.max(initial=0)) // 2
    if reach < 2 * LONGEST_ORDER or not len(series):
        return np.zeros(len(series), np.int64)
    length = scipy.fft.next_fast_len(rows + reach, real=True)
    spectrum = scipy.fft.rfft(series, length)
    covariances = scipy.fft.irfft(spectrum * spectrum.conj(), length)
    return _best_combs(np.ascontiguousarray(covariances[:, : reach + 1]), rows)


@compiled
def _best_combs(covariances: Array, rows: int) -> Array:
    """The period whose multiples have the largest sum of autocorrelations, in standard errors."""
    reach = covariances.shape[1] - 1
    periods = np.zeros(len(covariances), np.int64)
    best = _SEASON_BAR * covariances[:, 0] / rows
    totals = np.empty(len(covariances))
    for period in range(2, reach // 2 + 1):  # a season needs four repeats to be learned
        totals.fill(0)
        pairs = 0
        for lag in range(period, reach + 1, period):
            pairs += rows - lag
            for i in range(len(totals)):
                totals[i] += covariances[i, lag]
        scale = 1 / np.sqrt(pairs)
        for i in range(len(totals)):
            if totals[i] * scale > best[i]:
                best[i] = totals[i] * scale
                periods[i] = period
    return periods


@compiled
def _seasons(series: Array, depth: Array, periods: Array) -> Array:
    """The mean at each row's phase, for the series whose other periods clearly predict each one.

    The mean is taken out in full. What a cautious share left would be common to all like series.
    """
    seasons = np.zeros(series.shape, np.float32)
    others = np.empty(series.shape[1], np.float32)
    for i, period in enumerate(periods):
        if period == 0:
            continue
        values = series[i]
        totals = np.zeros(period)
        counts = np.zeros(period)
        for t in range(len(values)):
            totals[depth[t] % period] += values[t]
            counts[depth[t] % period] += values[t] != 0
        for t in range(len(values)):
            phase = depth[t] % period
            others[t] = (totals[phase] - values[t]) / max(counts[phase] - 1, 1)
        if _clear_slope(values, others) > 0:
            for t in range(len(values)):
                phase = depth[t] % period
                seasons[i, t] = totals[phase] / counts[phase] if counts[phase] > 1 else 0
    return seasons


@compiled
def _add_levels(series: Array, depth: Array, out: Array) -> None:
    """Add to `out` the fit of each series to the exponential mean of its earlier values."""
    earlier = np.empty(series.shape[1], np.float32)
    for i, values in enumerate(series):
        mean = np.float32(0)
        for t in range(len(values)):
            earlier[t] = mean if depth[t] else 0
            mean = np.float32(1 - _LEVEL_RATE) * earlier[t] + np.float32(_LEVEL_RATE) * values[t]
        slope = np.float32(_clear_slope(values, earlier))
        for t in range(len(values)):
            out[i, t] += slope * earlier[t]


@compiled
def _clear_slope(values: Array, guess: Array) -> float:
    """The multiple of a guess that fits the values best, or 0 unless it clearly helps."""
    cross = np.float32(0)
    cross_squares = np.float32(0)
    squares = np.float32(0)
    for t in range(len(values)):
        product = guess[t] * values[t]
        cross += product
        cross_squares += product * product
        squares += guess[t] * guess[t]
    is_clear = cross > 0 and cross**2 > _SLOW_BAR * cross_squares
    return float(cross / squares) if is_clear else 0.0
