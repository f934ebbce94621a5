"""What is new in each value: its error from the series' own past, over that error's deviation.

Returns, levels that wander or trend, and rhythms such as EEG all come out as white noise of
variance 1, so whatever still ties two series together is not an echo of their own pasts.
"""

import math
from dataclasses import dataclass, field, fields

import numpy as np

from graphstream.monitor.ring import carried
from graphstream.numeric.compiled import in_place
from graphstream.state.schema import record
from graphstream.typing import Array

_ORDER = 16  # own lags: enough for two weeks of days, and for the rhythms of EEG
_FIT_RATE = math.log(2) / 250  # a half-life of a year of days
_SCALE_RATE = math.log(2) / 63  # and of a quarter
_CLEAR = 6.0  # the squared t-statistic under which an own lag is left out, as it is for returns
_WILD = 20.0  # deviations at which a value is cut, so that a misprint is soon forgotten
_LARGE = 6.0  # deviations at which an error is cut
_FIRST_VALUES = 10  # of a series, which only set its scale
_LEAST_SHARE = 1e-12  # of its variance, that a stage of the lattice leaves unexplained


@record("monitor.whitener")
@dataclass
class Whitener:
    """An autoregression of each series, fitted as the rows come by Burg's lattice.

    The lattice holds the fits of all lower orders too. So after a gap or a missing value, a series
    is predicted from just the values since.

    Attributes
    ----------
    count, depth
        The values of each series so far, and those on end, up to the order.
    centre, spread
        The mean and the variance of the values.
    bias, variance
        The same of the errors, with a shorter memory.
    backward, cross, energy
        By stage and series: the last backward error, its mean product with the forward error, and
        the mean square of both. The ratio of the last two is the partial autocorrelation.
    """

    count: Array = field(default_factory=lambda: np.zeros(0))
    depth: Array = field(default_factory=lambda: np.zeros(0))
    centre: Array = field(default_factory=lambda: np.zeros(0))
    spread: Array = field(default_factory=lambda: np.zeros(0))
    bias: Array = field(default_factory=lambda: np.zeros(0))
    variance: Array = field(default_factory=lambda: np.zeros(0))
    backward: Array = field(default_factory=lambda: np.zeros((_ORDER, 0)))
    cross: Array = field(default_factory=lambda: np.zeros((_ORDER, 0)))
    energy: Array = field(default_factory=lambda: np.zeros((_ORDER, 0)))

    def reindex(self, origin: Array) -> None:
        """Follow a change of nodes."""
        for part in fields(self):
            setattr(self, part.name, carried(getattr(self, part.name), origin))

    def innovations(self, values: Array, gaps: Array, pace: int) -> Array:
        """Learn rows, and give their innovations: NaN where a value is missing or has no scale.

        The memory is counted in steps of `pace` rows.
        """
        counts = np.empty(values.shape)
        depths = np.empty(values.shape)
        rates = np.empty(values.shape)
        _count(values, gaps, _FIT_RATE / pace, self.count, self.depth, counts, depths, rates)
        errors = np.empty(values.shape)
        _centre(values, counts, rates, self.centre, self.spread, errors)
        left = np.ones(values.shape)
        _predict(depths, rates, self.backward, self.cross, self.energy, errors, errors.copy(), left)
        innovations = np.empty(values.shape, np.float32)
        _scale(errors, left, counts, _SCALE_RATE / pace, self.bias, self.variance, innovations)
        return innovations


@in_place
def _count(
    values: Array,
    gaps: Array,
    slowest: float,
    count: Array,
    depth: Array,
    counts: Array,
    depths: Array,
    rates: Array,
) -> None:
    """Write each value's number, the lags that it can reach, and its rate in the means."""
    for row in range(len(values)):
        for node in range(len(count)):
            is_missing = math.isnan(values[row, node])
            count[node] += 0.0 if is_missing else 1.0
            counts[row, node] = count[node]
            rates[row, node] = max(1 / max(count[node], 1.0), slowest)
            depths[row, node] = 0.0 if is_missing or gaps[row] else depth[node]
            depth[node] = 0.0 if is_missing else min(depths[row, node] + 1, float(_ORDER))


@in_place
def _centre(
    values: Array, counts: Array, rates: Array, centre: Array, spread: Array, centred: Array
) -> None:
    for row in range(len(values)):
        for node in range(len(centre)):
            step = values[row, node] - centre[node]
            if math.isnan(step):
                centred[row, node] = np.nan
            elif counts[row, node] == 1:
                centre[node] = values[row, node]
                centred[row, node] = 0.0
            else:
                if counts[row, node] > _FIRST_VALUES and spread[node] > 0:
                    limit = _WILD * math.sqrt(spread[node])
                    step = min(max(step, -limit), limit)
                centre[node] += rates[row, node] * step
                spread[node] += rates[row, node] * (step * step - spread[node])
                centred[row, node] = step


@in_place
def _predict(
    depths: Array,
    rates: Array,
    backward: Array,
    cross: Array,
    energy: Array,
    errors: Array,
    behind: Array,
    left: Array,
) -> None:
    """Turn centred values into errors. `left` gets the share that lags out of reach would leave.

    Stage m removes what the value m + 1 rows back adds to the nearer ones. `behind` starts as the
    values too, and carries the backward errors. The loop over series is the inner one, and only
    selects between values, so that it vectorises.
    """
    rows, nodes = errors.shape
    for row in range(rows):
        for stage in range(_ORDER):
            for node in range(nodes):
                rate = rates[row, node]
                ahead = errors[row, node]
                back = backward[stage, node]
                product = cross[stage, node]
                square = energy[stage, node]
                partial = product / square if square > 0 else 0.0
                noise = _CLEAR * rate * (1 - partial * partial)
                reflection = partial if partial * partial > noise else 0.0

                reaches = depths[row, node] > stage
                new_product = product + rate * (ahead * back - product)
                new_square = square + rate * ((ahead * ahead + back * back) / 2 - square)
                cross[stage, node] = new_product if reaches else product
                energy[stage, node] = new_square if reaches else square
                backward[stage, node] = behind[row, node]
                behind[row, node] = back - reflection * ahead
                errors[row, node] = ahead - reflection * back if reaches else ahead
                unexplained = max(1 - reflection * reflection, _LEAST_SHARE)
                left[row, node] *= 1.0 if reaches else unexplained


@in_place
def _scale(
    errors: Array,
    left: Array,
    counts: Array,
    slowest: float,
    bias: Array,
    variance: Array,
    scaled: Array,
) -> None:
    for row in range(len(errors)):
        for node in range(len(bias)):
            step = errors[row, node] * math.sqrt(left[row, node]) - bias[node]
            scaled[row, node] = np.nan
            if math.isnan(step):
                continue
            if counts[row, node] > _FIRST_VALUES and variance[node] > 0:
                deviation = math.sqrt(variance[node])
                step = min(max(step, -_LARGE * deviation), _LARGE * deviation)
                scaled[row, node] = step / deviation
            rate = max(1 / counts[row, node], slowest)
            bias[node] += rate * step
            variance[node] += rate * (step * step - variance[node])
