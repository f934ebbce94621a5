"""What each series' own past predicts of it: an autoregression of its values or its changes.

Two unrelated random walks are often strongly correlated. Their innovations, the values less what
their own pasts predict, are not. Values are (rows, nodes), with NaN for a missing one, and `depth`
says for each row how many rows before it a lag may reach.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from graphstream.laplacian.sampling import scaling
from graphstream.numeric.autoregression import LONGEST_ORDER, fit_autoregressions, predict_own_past
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

REACH = LONGEST_ORDER + 1
"""The earlier rows on which a prediction can depend."""

_UNIT_ROOT = 20.0  # n (1 − ρ) of a random walk is lower in 99 cases of 100 (Dickey and Fuller)
_LEAST_PERSISTENCE = 0.5  # ρ; in a short window, even white noise passes for a random walk
_DRIFT_BAR = 3.0  # standard errors; a mean change that is less would only add noise to forecasts
_GAIN_BAR = 2.0  # standard errors; a fit gains about one by chance on its own rows
_FARTHEST = 8.0  # deviations: a value further out predicts no more than one at this distance


@dataclass
class OwnPast:
    """A model of each series.

    Attributes
    ----------
    differenced
        Whether the autoregression is of the series' changes, since its level wanders.
    level, level_spread
        The mean and the spread of the values, in the series' own unit. A constant has no spread.
    mean, spread
        The same, of the values or the changes. A mean change that may be chance is 0.
    partials, orders
        The autoregression's partial autocorrelations, and their number.
    """

    differenced: Array
    level: Array
    level_spread: Array
    mean: Array
    spread: Array
    partials: Array
    orders: Array

    @property
    def has_past(self) -> Array:
        """Whether each series' past predicts anything of it."""
        return self.differenced | (self.orders > 0)

    def innovations(self, values: Array, depth: Array) -> Array:
        """The values less their predictions. A series without a past stays as it is."""
        chosen = np.flatnonzero(self.has_past)
        if not len(chosen):
            return values
        deviations = self._deviations(values, depth, chosen)
        errors = deviations - self._predict(deviations, depth, chosen)
        # With no row before it, a value says nothing of the news.
        is_first = np.isnan(errors) | (depth == 0)[:, None]
        errors[is_first] = 0
        innovations = values.copy()
        innovations[:, chosen] = np.where(np.isnan(values[:, chosen]), np.nan, errors)
        return innovations

    def forecast(self, values: Array, depth: Array, horizon: int) -> Array:
        """The (horizon, nodes) values that follow, NaN where the model has nothing to go on.

        `depth` covers the rows of `values` and the rows ahead.
        """
        forecasts = np.tile(self.mean, (horizon, 1))
        chosen = np.flatnonzero(self.orders)
        if len(chosen):
            known = self._deviations(values, depth[: len(values)], chosen)
            unknown = np.full((horizon, len(chosen)), np.nan)
            predicted = self._predict(np.vstack([known, unknown]), depth, chosen)
            forecasts[:, chosen] += predicted[-horizon:]
        if self.differenced.any():
            last = _last_seen(values[:, self.differenced])[-1]
            forecasts[:, self.differenced] = last + forecasts[:, self.differenced].cumsum(axis=0)
        return forecasts

    def where_it_helps(self, values: Array, depth: Array) -> "OwnPast":
        """A copy that forecasts the last value, for each series on which that did as well.

        A series that moves in rare steps has a mean and autocorrelations, and yet nearly always
        stays where it is. Absolute errors on these rows show that, where squared ones would not.
        For a series that wanders, the last value is the thing to beat, and must be beaten clearly.
        """
        every = np.arange(values.shape[1])
        deviations = self._deviations(values, depth, every)
        errors = np.abs(deviations - self._predict(deviations, depth, every))
        changes = np.abs(_changes(values, depth, np.ones(len(every), bool)))
        gains = (changes - errors) / self.level_spread
        standard_error = np.sqrt(_sum_seen(np.square(gains), axis=0))
        stays = _sum_seen(gains, axis=0) <= _GAIN_BAR * standard_error * self.differenced
        return replace(
            self,
            differenced=self.differenced | stays,
            mean=np.where(stays, 0, self.mean),
            orders=np.where(stays, 0, self.orders),
        )

    def _deviations(self, values: Array, depth: Array, chosen: Array) -> Array:
        """The chosen series' values or changes, less their means."""
        return _changes(values[:, chosen], depth, self.differenced[chosen]) - self.mean[chosen]

    def _predict(self, deviations: Array, depth: Array, chosen: Array) -> Array:
        spread = np.nan_to_num(self.spread[chosen], nan=1.0)
        series = _by_series((deviations / spread).clip(-_FARTHEST, _FARTHEST))
        _, predicted, _ = predict_own_past(
            series, depth, self.partials[chosen], self.orders[chosen]
        )
        return predicted.T * spread


def fit_own_past(values: Array, depth: Array) -> OwnPast:
    """Choose and fit each series' model."""
    series, level, level_spread = _standard_series(values)
    mean = level.copy()
    spread = level_spread.copy()
    differenced = _wanders(series)
    if differenced.any():
        changes = _changes(values, depth, differenced)[:, differenced]
        series[differenced], mean[differenced], spread[differenced] = _standard_series(changes)
    partials, orders = fit_autoregressions(series, depth)
    if differenced.any():
        drifts = _drifts(series, mean / spread, partials) | np.isnan(spread)
        mean[differenced & ~drifts] = 0
    return OwnPast(differenced, level, level_spread, mean, spread, partials, orders)


def _standard_series(values: Array) -> tuple[Array, Array, Array]:
    """Clipped and centred (nodes, rows) scores, and the mean and the spread behind them."""
    count, ranges = scaling.count_and_range(values)
    median, spread = scaling.robust_scale(values, count, np.where(ranges > 0, ranges, np.nan))
    series, offset = _centred_scores(np.ascontiguousarray(values.T), median, spread)
    mean = np.where(ranges > 0, median + offset * spread, median)
    return series, mean, spread


@compiled
def _centred_scores(series: Array, median: Array, spread: Array) -> tuple[Array, Array]:
    """Each series' clipped scores less their mean, in single precision, and that mean."""
    nodes, rows = series.shape
    centred = np.empty((nodes, rows), np.float32)
    means = np.empty(nodes)
    scores = np.empty(rows)
    for i in range(nodes):
        total = 0.0
        count = 0
        for t in range(rows):
            scores[t] = scaling.clip((series[i, t] - median[i]) / spread[i], _FARTHEST)
            total += 0.0 if math.isnan(scores[t]) else scores[t]
            count += 0 if math.isnan(scores[t]) else 1
        means[i] = total / max(count, 1)
        for t in range(rows):
            centred[i, t] = scores[t] - means[i]
    return centred, means


def _wanders(series: Array) -> Array:
    """Whether each series could be a random walk, by its first autocorrelation ρ."""
    variance, count = _mean_squares(series)
    step_variance, _ = _mean_squares(np.diff(series))
    with np.errstate(divide="ignore", invalid="ignore"):
        reversion = step_variance / (2 * variance)  # 1 − ρ
    return (count * reversion < _UNIT_ROOT) & (reversion < 1 - _LEAST_PERSISTENCE)


@compiled
def _mean_squares(series: Array) -> tuple[Array, Array]:
    """The mean square of each series' known values, and their number."""
    means = np.empty(len(series))
    counts = np.empty(len(series))
    for i in range(len(series)):
        total = np.float32(0)
        count = 0
        for t in range(series.shape[1]):
            square = series[i, t] * series[i, t]
            total += square if square > 0 else np.float32(0)  # a test for NaN would not vectorise
            count += 1 if square >= 0 else 0
        means[i] = total / count
        counts[i] = count
    return means, counts


def _drifts(series: Array, mean: Array, partials: Array) -> Array:
    """Whether each series' mean, in its own scores, is clearly not zero."""
    variance, count = _mean_squares(series)
    with np.errstate(divide="ignore", invalid="ignore"):
        inflation = np.prod((1 + partials) / (1 - partials), axis=1)  # of a mean's variance
        standard_error = np.sqrt(variance * inflation / count)
    return np.abs(mean) > _DRIFT_BAR * standard_error


def _changes(values: Array, depth: Array, differenced: Array) -> Array:
    """The values, with each marked column as its change since it was last seen."""
    if not differenced.any():
        return values
    levels = values[:, differenced]
    before = np.roll(_last_seen(levels), 1, axis=0)
    before[depth == 0] = np.nan
    changes = values.copy()
    changes[:, differenced] = levels - before
    return changes


def _last_seen(values: Array) -> Array:
    """The values, with each missing one replaced by the latest before it."""
    row = np.arange(len(values))[:, None]
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, row), axis=0)
    return np.take_along_axis(values, latest, axis=0)


def _sum_seen(values: Array, axis: int) -> Array:
    return np.add.reduce(values, axis, where=~np.isnan(values))


def _by_series(scores: Array) -> Array:
    return np.ascontiguousarray(scores.T, np.float32)
