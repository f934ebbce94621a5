"""What is new in each value: its error from the series' own past, over that error's deviation.

Returns, levels that wander or trend, and rhythms such as EEG all come out as white noise of
variance 1, so whatever still ties two series together is not an echo of their own pasts.
"""

import math
from dataclasses import dataclass, field, fields

import numpy as np

from graphstream.monitor.ring import carried
from graphstream.numeric.compiled import compiled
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
        return _whiten(
            values,
            gaps,
            pace,
            (self.count, self.depth),
            (self.centre, self.spread),
            (self.backward, self.cross, self.energy),
            (self.bias, self.variance),
        )


@compiled
def _whiten(
    values: Array,
    gaps: Array,
    pace: int,
    counts: tuple[Array, Array],
    of_values: tuple[Array, Array],
    lattice: tuple[Array, Array, Array],
    of_errors: tuple[Array, Array],
) -> Array:
    count, depth = counts
    rows, nodes = values.shape
    innovations = np.empty((rows, nodes), np.float32)
    rate = np.empty(nodes)
    error = np.empty(nodes)
    behind = np.empty(nodes)
    left = np.empty(nodes)
    for row in range(rows):
        for node in range(nodes):
            is_missing = math.isnan(values[row, node])
            if is_missing or gaps[row]:
                depth[node] = 0
            if not is_missing:
                count[node] += 1
            rate[node] = max(1 / max(count[node], 1), _FIT_RATE / pace)
        _centre(values[row], count, rate, *of_values, error)
        _predict(depth, rate, *lattice, error, behind, left)
        _scale(error, left, count, _SCALE_RATE / pace, *of_errors, innovations[row])
        for node in range(nodes):
            if not math.isnan(values[row, node]):
                depth[node] = min(depth[node] + 1, _ORDER)
    return innovations


@compiled
def _centre(
    values: Array, count: Array, rate: Array, centre: Array, spread: Array, centred: Array
) -> None:
    for node in range(len(values)):
        step = values[node] - centre[node]
        if math.isnan(step):
            centred[node] = np.nan
        elif count[node] == 1:
            centre[node] = values[node]
            centred[node] = 0.0
        else:
            if count[node] > _FIRST_VALUES and spread[node] > 0:
                limit = _WILD * math.sqrt(spread[node])
                step = min(max(step, -limit), limit)
            centre[node] += rate[node] * step
            spread[node] += rate[node] * (step * step - spread[node])
            centred[node] = step


@compiled
def _predict(
    depth: Array,
    rate: Array,
    backward: Array,
    cross: Array,
    energy: Array,
    error: Array,
    behind: Array,
    left: Array,
) -> None:
    """Turn centred values into errors. `left` gets the share that lags out of reach would leave.

    Stage m removes what the value m + 1 rows back adds to the nearer ones. The loop over series is
    the inner one, and only selects between values, so that it vectorises.
    """
    for node in range(len(error)):
        behind[node] = error[node]
        left[node] = 1.0
    for stage in range(_ORDER):
        for node in range(len(error)):
            ahead = error[node]
            back = backward[stage, node]
            product = cross[stage, node]
            square = energy[stage, node]
            partial = product / square if square > 0 else 0.0
            noise = _CLEAR * rate[node] * (1 - partial * partial)
            reflection = partial if partial * partial > noise else 0.0

            reaches = depth[node] > stage
            new_product = product + rate[node] * (ahead * back - product)
            new_square = square + rate[node] * ((ahead * ahead + back * back) / 2 - square)
            cross[stage, node] = new_product if reaches else product
            energy[stage, node] = new_square if reaches else square
            backward[stage, node] = behind[node]
            behind[node] = back - reflection * ahead
            error[node] = ahead - reflection * back if reaches else ahead
            left[node] *= 1.0 if reaches else max(1 - reflection * reflection, _LEAST_SHARE)


@compiled
def _scale(
    error: Array,
    left: Array,
    count: Array,
    slowest: float,
    bias: Array,
    variance: Array,
    scaled: Array,
) -> None:
    for node in range(len(error)):
        step = error[node] * math.sqrt(left[node]) - bias[node]
        scaled[node] = np.nan
        if math.isnan(step):
            continue
        if count[node] > _FIRST_VALUES and variance[node] > 0:
            deviation = math.sqrt(variance[node])
            step = min(max(step, -_LARGE * deviation), _LARGE * deviation)
            scaled[node] = step / deviation
        rate = max(1 / count[node], slowest)
        bias[node] += rate * step
        variance[node] += rate * (step * step - variance[node])
