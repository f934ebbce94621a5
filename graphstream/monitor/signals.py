"""Three numbers for each row of innovations: how large, how much as one, and how newly wired.

Each comes with every series' part in it, so that an alert can name those most involved.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from graphstream.monitor.ring import carried
from graphstream.numeric.compiled import compiled
from graphstream.state.schema import record
from graphstream.typing import Array

SIZE, COUPLING, WIRING = range(3)
"""The place of each signal."""

SIGNALS = 3

_LONG_RATE = math.log(2) / 250  # half-lives in steps: what is usual,
_SHORT_RATE = math.log(2) / 30  # and what holds of late
_LARGE = 4.0  # deviations at which a value is cut, so that one series cannot raise an alert
_STILL = 0.05  # added to a row's size, so that a row in which nothing moves is no outlier
_LAGS = 2
_SOURCES = 1 + 2 * _LAGS  # a series' value now, and its value and its size at each lag
_SIZE_DEVIATION = math.sqrt(1 - 2 / math.pi)  # of the size of a normal value
_MOST_WATCHED = 96  # series whose pairs are watched, which bounds the cost at any size


@record("monitor.signals")
@dataclass
class Signals:
    """What is usual among the series, against which each new row is measured.

    Attributes
    ----------
    rows
        The rows so far in which something moved.
    loadings
        Each series' mean product with the common factor, the rows' first principal component.
    watched
        The node in each place of the arrays below.
    lagged
        The latest rows less the common factor, the newest first. Then the centred sizes of the
        earlier ones, which show links that ignore the sign.
    usual, lately
        The mean products of each of those with the newest row, with a long and a short memory.
    """

    rows: int = 0
    loadings: Array = field(default_factory=lambda: np.zeros(0))
    watched: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    lagged: Array = field(default_factory=lambda: np.zeros((_SOURCES, 0), np.float32))
    usual: Array = field(default_factory=lambda: np.zeros((_SOURCES, 0, 0), np.float32))
    lately: Array = field(default_factory=lambda: np.zeros((_SOURCES, 0, 0), np.float32))

    def reindex(self, origin: Array) -> None:
        """Follow a change of nodes. Those that become watched are spread evenly over the rest."""
        self.loadings = carried(self.loadings, origin)
        place = {node: at for at, node in enumerate(self.watched.tolist())}
        former = np.array([place.get(node, -1) for node in origin.tolist()], np.int64)
        staying = np.flatnonzero(former >= 0)
        others = np.flatnonzero(former < 0)
        free = min(_MOST_WATCHED - len(staying), len(others))
        joining = others[np.arange(free) * len(others) // max(free, 1)]
        self.watched = np.union1d(staying, joining)
        places = former[self.watched]
        self.lagged = carried(self.lagged, places)
        self.usual = _carried_pairs(self.usual, places)
        self.lately = _carried_pairs(self.lately, places)

    def measure(self, innovations: Array, gaps: Array, pace: int) -> tuple[Array, Array]:
        """Learn rows. Give the (row, signal) values and the (row, signal, node) parts in them.

        A row without values has NaN. The memory is counted in steps of `pace` rows.
        """
        pairs = (self.watched, self.lagged, self.usual, self.lately)
        values, parts, self.rows = _measure(
            innovations, gaps, pace, self.rows, self.loadings, pairs
        )
        return values, parts


def _carried_pairs(products: Array, places: Array) -> Array:
    by_target = carried(products, places)
    return np.ascontiguousarray(carried(by_target.swapaxes(1, 2), places).swapaxes(1, 2))


@compiled
def _measure(
    innovations: Array,
    gaps: Array,
    pace: int,
    seen: int,
    loadings: Array,
    pairs: tuple[Array, Array, Array, Array],
) -> tuple[Array, Array, int]:
    watched, lagged, usual, lately = pairs
    rows, nodes = innovations.shape
    values = np.full((rows, SIGNALS), np.nan)
    parts = np.zeros((rows, SIGNALS, nodes), np.float32)
    shape = np.empty(nodes)
    for row in range(rows):
        size = _size(innovations[row], shape, parts[row, SIZE])
        if math.isnan(size):
            _advance(shape, watched, gaps[row], lagged)
            continue
        seen += 1
        slow = max(1 / seen, _LONG_RATE / pace)
        fast = max(1 / seen, _SHORT_RATE / pace)
        values[row, SIZE] = size
        values[row, COUPLING] = _coupling(shape, slow, loadings, parts[row, COUPLING])
        _advance(shape, watched, gaps[row], lagged)
        values[row, WIRING] = _wiring(
            watched, lagged, np.float32(slow), np.float32(fast), usual, lately, parts[row, WIRING]
        )
    return values, parts, seen


@compiled
def _size(innovations: Array, shape: Array, parts: Array) -> float:
    """Twice the logarithm of the mean absolute value: the logarithm of a variance, and robust.

    `shape` gets the row at a root mean square of 1, which no change of volatility alters.
    """
    count = 0
    total = 0.0
    squares = 0.0
    for node in range(len(innovations)):
        shape[node] = innovations[node]
        if not math.isnan(shape[node]):
            parts[node] = abs(shape[node]) - math.sqrt(2 / math.pi)  # less a normal value's mean
            shape[node] = min(max(shape[node], -_LARGE), _LARGE)
            count += 1
            total += abs(shape[node])
            squares += shape[node] ** 2
    if not squares:
        return np.nan
    for node in range(len(shape)):
        shape[node] /= math.sqrt(squares / count)
    return 2 * math.log(total / count + _STILL)


@compiled
def _coupling(shape: Array, rate: float, loadings: Array, parts: Array) -> float:
    """The cosine of the angle between the row and the common factor, which the row then loses.

    Its square would be the share of variance, but is so skewed that calm rows would alert. The
    factor follows the rows by the power iteration of Weng, Zhang and Hwang (2003).
    """
    count = 0
    along = 0.0
    length = 0.0
    for node in range(len(shape)):
        if not math.isnan(shape[node]):
            count += 1
            along += loadings[node] * shape[node]
            length += loadings[node] ** 2
    factor = along / math.sqrt(length) if length else 1.0
    slope = along / length if length else 0.0
    for node in range(len(shape)):
        if not math.isnan(shape[node]):
            surprise = factor * shape[node] - loadings[node]
            parts[node] = surprise if loadings[node] > 0 else -surprise
            shape[node] -= slope * loadings[node]
            loadings[node] += rate * surprise
    return math.sqrt(slope * along / count)


@compiled
def _advance(residuals: Array, watched: Array, gap: bool, lagged: Array) -> None:
    """Make the watched residuals the newest of the lagged rows, at a root mean square of 1.

    Each row moves one place down, and the first row of sizes is then written over. 0 is missing.
    """
    total = 0.0
    count = 0
    for value in lagged[0]:
        total += abs(value)
        count += 0 if value == 0 else 1
    mean_size = total / max(count, 1)

    squares = 0.0
    count = 0
    for place in range(len(watched)):
        for source in range(_SOURCES - 1, 0, -1):
            lagged[source, place] = 0 if gap else lagged[source - 1, place]
        last = lagged[1, place]
        lagged[_LAGS + 1, place] = (abs(last) - mean_size) / _SIZE_DEVIATION if last else 0
        value = residuals[watched[place]]
        lagged[0, place] = 0 if math.isnan(value) else value
        squares += lagged[0, place] ** 2
        count += 0 if math.isnan(value) else 1
    size = math.sqrt(squares / max(count, 1)) + _STILL
    for place in range(len(watched)):
        lagged[0, place] /= size


@compiled
def _wiring(
    watched: Array,
    lagged: Array,
    slow: np.float32,
    fast: np.float32,
    usual: Array,
    lately: Array,
    parts: Array,
) -> float:
    """How far this row's products depart from the usual ones in the way that the last rows' did.

    It has a mean of about 0 and a deviation of about 1 while the wiring stays. Pairs count by the
    cube of their recent departure, so that a few large ones stand out of the noise of the many.
    """
    size = len(watched)
    as_target = np.zeros(size, np.float32)
    total = 0.0
    norm = 0.0
    for lag in range(_SOURCES):  # of values, and then of sizes
        for source in range(size):
            earlier = lagged[lag, source]
            if earlier == 0:  # it is missing
                continue
            score = np.float32(0)
            squares = np.float32(0)
            for target in range(size):
                counts = (lagged[0, target] != 0) & (target != source)
                product = earlier * lagged[0, target]
                long_mean = usual[lag, source, target]
                short_mean = lately[lag, source, target]
                surprise = product - long_mean if counts else np.float32(0)
                change = product - short_mean if counts else np.float32(0)
                departure = short_mean - long_mean if counts else np.float32(0)
                weight = departure * departure * departure
                score += weight * surprise
                squares += weight * weight
                as_target[target] += weight * surprise
                usual[lag, source, target] = long_mean + slow * surprise
                lately[lag, source, target] = short_mean + fast * change
            parts[watched[source]] += score
            total += float(score)
            norm += float(squares)
    for target in range(size):
        parts[watched[target]] += as_target[target]
    return total / math.sqrt(norm) if norm else np.nan
