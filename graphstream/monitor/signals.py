"""Three numbers for each row of innovations: how large, how much as one, and how newly wired.

Each comes with every series' part in it, so that an alert can name those most involved.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from graphstream.monitor.ring import carried
from graphstream.numeric.aligned import aligned_zeros, is_aligned
from graphstream.numeric.compiled import in_place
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
_MEAN_SIZE = math.sqrt(2 / math.pi)  # of a normal value,
_SIZE_DEVIATION = math.sqrt(1 - 2 / math.pi)  # and the deviation of its size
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
        rows, nodes = innovations.shape
        values = np.full((rows, SIGNALS), np.nan)
        parts = np.zeros((rows, SIGNALS, nodes), np.float32)
        shapes = np.empty((rows, nodes))
        seen = np.empty(rows)
        self.rows = _size(innovations, self.rows, seen, shapes, values, parts)
        _coupling(shapes, seen, pace, self.loadings, values, parts)

        lagged = aligned_zeros((rows + 1, *self.lagged.shape), np.float32)
        lagged[0] = self.lagged
        _advance(shapes, self.watched, gaps, lagged)
        self.lagged = lagged[-1].copy()

        sources = lagged[1:].reshape(rows, -1)
        usual = _by_target(self.usual)
        lately = _by_target(self.lately)
        owners = aligned_zeros(self.lagged.shape, np.int32)
        owners[:] = self.watched
        scratch = aligned_zeros((self.lagged.size,), np.float32)
        _wiring(sources, owners.ravel(), seen, pace, usual, lately, scratch, values, parts)
        self.usual = usual.T.reshape(self.usual.shape)
        self.lately = lately.T.reshape(self.lately.shape)
        return values, parts


def _by_target(products: Array) -> Array:
    """A row for each target, which makes for long loops. They stay so, and are copied only once."""
    kinds, size, _ = products.shape
    turned = products.reshape(kinds * size, size).T
    if is_aligned(turned):
        return turned
    copy = aligned_zeros(turned.shape, np.float32)
    copy[:] = turned
    return copy


def _carried_pairs(products: Array, places: Array) -> Array:
    by_target = carried(products, places)
    return carried(by_target.swapaxes(1, 2), places).swapaxes(1, 2)


@in_place
def _size(
    innovations: Array, moved: int, seen: Array, shapes: Array, values: Array, parts: Array
) -> int:
    """Twice the logarithm of the mean absolute value: the logarithm of a variance, and robust.

    `shapes` gets the rows at a root mean square of 1, which no change of volatility alters.
    `moved` counts the rows in which something moved. It goes to `seen` at each, and is returned.
    """
    rows, nodes = innovations.shape
    for row in range(rows):
        count = 0
        total = 0.0
        squares = 0.0
        for node in range(nodes):
            shapes[row, node] = innovations[row, node]
            value = shapes[row, node]
            if not math.isnan(value):
                parts[row, SIZE, node] = abs(value) - _MEAN_SIZE
                value = min(max(value, -_LARGE), _LARGE)
                shapes[row, node] = value
                count += 1
                total += abs(value)
                squares += value * value
        if squares:
            moved += 1
            seen[row] = moved
            values[row, SIZE] = 2 * math.log(total / count + _STILL)
            for node in range(nodes):
                shapes[row, node] /= math.sqrt(squares / count)
    return moved


@in_place
def _coupling(
    shapes: Array, seen: Array, pace: int, loadings: Array, values: Array, parts: Array
) -> None:
    """The cosine of the angle between each row and the common factor, which the row then loses.

    Its square would be the share of variance, but is so skewed that calm rows would alert. The
    factor follows the rows by the power iteration of Weng, Zhang and Hwang (2003).
    """
    rows, nodes = shapes.shape
    for row in range(rows):
        if math.isnan(values[row, SIZE]):
            continue
        count = 0
        along = 0.0
        length = 0.0
        for node in range(nodes):
            if not math.isnan(shapes[row, node]):
                count += 1
                along += loadings[node] * shapes[row, node]
                length += loadings[node] * loadings[node]
        rate = max(1 / seen[row], _LONG_RATE / pace)
        factor = along / math.sqrt(length) if length else 1.0
        slope = along / length if length else 0.0
        for node in range(nodes):
            if not math.isnan(shapes[row, node]):
                surprise = factor * shapes[row, node] - loadings[node]
                parts[row, COUPLING, node] = surprise if loadings[node] > 0 else -surprise
                shapes[row, node] -= slope * loadings[node]
                loadings[node] += rate * surprise
        values[row, COUPLING] = math.sqrt(slope * along / count)


@in_place
def _advance(residuals: Array, watched: Array, gaps: Array, lagged: Array) -> None:
    """Fill `lagged` from its second entry on, each from the one before and a row. 0 is missing.

    The watched residuals come first, at a root mean square of 1. The earlier rows move one place
    down, and the first row of sizes is then written over.
    """
    places = len(watched)
    for row in range(len(residuals)):
        total = 0.0
        earlier_count = 0
        squares = 0.0
        count = 0
        for place in range(places):
            total += abs(lagged[row, 0, place])
            earlier_count += 0 if lagged[row, 0, place] == 0 else 1
            value = residuals[row, watched[place]]
            lagged[row + 1, 0, place] = 0 if math.isnan(value) else value
            squares += 0 if math.isnan(value) else value * value
            count += 0 if math.isnan(value) else 1
        mean_size = total / max(earlier_count, 1)
        size = math.sqrt(squares / max(count, 1)) + _STILL

        for source in range(1, _SOURCES):
            for place in range(places):
                lagged[row + 1, source, place] = 0 if gaps[row] else lagged[row, source - 1, place]
        for place in range(places):
            lagged[row + 1, 0, place] /= size
            last = lagged[row + 1, 1, place]
            centred = (abs(last) - mean_size) / _SIZE_DEVIATION
            lagged[row + 1, _LAGS + 1, place] = centred if last else 0


@in_place
def _wiring(
    sources: Array,
    node: Array,
    seen: Array,
    pace: int,
    usual: Array,
    lately: Array,
    as_source: Array,
    values: Array,
    parts: Array,
) -> None:
    """How far each row's products depart from the usual ones in the way that the last rows' did.

    It has a mean of about 0 and a deviation of about 1 while the wiring stays. Pairs count by the
    cube of their recent departure, so that a few large ones stand out of the noise of the many.
    The first of a row's sources are its targets, and `node` says whose each source is.
    """
    rows, width = sources.shape
    for row in range(rows):
        if math.isnan(values[row, SIZE]):
            continue
        slow = np.float32(max(1 / seen[row], _LONG_RATE / pace))
        fast = np.float32(max(1 / seen[row], _SHORT_RATE / pace))
        total = 0.0
        norm = 0.0
        for target in range(len(usual)):
            now = sources[row, target]
            if now == 0:  # it is missing
                continue
            own_node = node[target]
            score = np.float32(0)
            squares = np.float32(0)
            for source in range(width):
                earlier = sources[row, source]
                counts = (earlier != 0) & (node[source] != own_node)
                long_mean = usual[target, source]
                short_mean = lately[target, source]
                surprise = earlier * now - long_mean if counts else np.float32(0)
                departure = short_mean - long_mean if counts else np.float32(0)
                weight = departure * departure * departure
                score += weight * surprise
                squares += weight * weight
                as_source[source] += weight * surprise
                usual[target, source] = long_mean + slow * surprise
                lately[target, source] = short_mean + fast * (surprise - departure)
            parts[row, WIRING, own_node] = score
            total += float(score)
            norm += float(squares)
        for source in range(width):
            parts[row, WIRING, node[source]] += as_source[source]
            as_source[source] = 0
        if norm:
            values[row, WIRING] = total / math.sqrt(norm)
