"""Each series less what its own past predicts, as the inputs of the paper's estimators.

Unrelated series that wander, cycle or trend seem to predict each other. So a target, and a source
at lag 0, is an *innovation*: the value less its autoregression's prediction. A source at a later
lag is its *recent move*: the value less what was predicted for it three rows before. That takes out
slow parts just as well, yet is all but the value itself for a series of short memory, so that a
curved link keeps its shape. For a series with no memory, both are the value.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from graphstream.core import rows
from graphstream.numeric import autoregression
from graphstream.numeric.compiled import compiled
from graphstream.state.schema import record
from graphstream.svarm.features.table import REACH
from graphstream.typing import Array

_FURTHEST = 1e6  # deviations: the squares of larger values would overflow single precision
_LEAST_SPREAD = 3e-3  # of the series' own: smaller innovations are the error of the fit itself


class Inputs(NamedTuple):
    """Consecutive rows as a regression takes them, with NaN for a missing value.

    Attributes
    ----------
    lagged
        (lags + rows, nodes): the sources at lags from 1 on, led by the rows that those reach.
    present
        (rows, nodes): the targets, which are also the sources at lag 0.
    usable
        Which of the rows have all their lags.
    """

    lagged: Array
    present: Array
    usable: Array


class Parts(NamedTuple):
    """(rows, nodes) predictions in the series' deviations; innovations and moves in their own."""

    predicted: Array
    innovations: Array
    moves: Array


@record("svarm.own_past")
@dataclass(frozen=True)
class OwnPast:
    """An autoregression for each series. Its methods take (rows, nodes) values in deviations.

    Attributes
    ----------
    partials, orders
        As from `autoregression.fit_autoregressions`.
    spread
        The deviation of each series' innovations, as a share of its own.
    """

    partials: Array
    orders: Array
    spread: Array

    @classmethod
    def empty(cls) -> Self:
        """That of no series."""
        return cls(np.zeros((0, autoregression.LONGEST_ORDER)), np.zeros(0, np.int64), np.ones(0))

    @classmethod
    def fit(cls, values: Array, depth: Array) -> Self:
        """The fit to these rows. `depth` counts the rows since a gap."""
        series = _series(values, REACH)
        partials, orders = autoregression.fit_autoregressions(series, _within(depth))
        spread = np.sqrt(np.prod(1 - partials**2, axis=1))
        return cls(partials, orders, np.maximum(spread, _LEAST_SPREAD))

    def refit(self, chosen: Array, values: Array, depth: Array) -> "OwnPast":
        """A copy in which the `chosen` series are fitted anew, to their columns of `values`."""
        fitted = self.fit(values[:, chosen], depth)
        mixed = OwnPast(self.partials.copy(), self.orders.copy(), self.spread.copy())
        mixed.partials[chosen] = fitted.partials
        mixed.orders[chosen] = fitted.orders
        mixed.spread[chosen] = fitted.spread
        return mixed

    def reindex(self, origin: Array) -> "OwnPast":
        """Follow a change in the set of nodes."""
        partials = rows.carry(self.partials, origin)
        orders = rows.carry(self.orders, origin)
        return OwnPast(partials, orders, rows.carry(self.spread, origin, fill=1))

    def stretch(self) -> Array:
        """The deviation of each series' recent moves, over that of its innovations."""
        echoes = (_echoes(*each) for each in zip(self.partials, self.orders, strict=True))
        return np.array([np.sqrt(1 + first**2 + second**2) for first, second in echoes])

    def split(self, values: Array, depth: Array, *, slow_parts: bool = False) -> Parts:
        """The parts of these rows. Slow levels and long seasons take the whole series to find."""
        depth = _within(depth)
        series = _series(values, _FURTHEST)
        filled, predicted, _ = autoregression.predict_own_past(
            series, depth, self.partials, self.orders
        )
        if slow_parts:
            errors = np.clip(filled - predicted, -REACH, REACH)
            predicted += autoregression.predict_slow_parts(errors, depth)
        innovations = np.empty(values.shape)
        moves = np.empty(values.shape)
        fit = (self.partials, self.orders, self.spread)
        _surprises(values, predicted, depth, *fit, innovations, moves)
        return Parts(predicted.T, innovations, moves)


def _series(values: Array, reach: float) -> Array:
    bounded = np.minimum(np.maximum(values, -reach), reach)  # np.clip costs more on few rows
    return np.ascontiguousarray(bounded.T, np.float32)


def _within(depth: Array) -> Array:
    """Depths that reach no further back than the first of these rows."""
    return np.minimum(depth, np.arange(len(depth))).astype(np.int32)


@compiled
def _echoes(partials: Array, order: int) -> tuple[float, float]:
    """What an innovation of 1 adds to the next value, and to the one after."""
    if order == 0:
        return 0.0, 0.0
    slopes = autoregression.coefficients_by_order(partials, order)[order]
    return float(slopes[0]), float(slopes[0] ** 2 + slopes[1])


@compiled
def _surprises(
    values: Array,
    predicted: Array,
    depth: Array,
    partials: Array,
    orders: Array,
    spread: Array,
    innovations: Array,
    moves: Array,
) -> None:
    """Fill the innovations, and the moves: each is an innovation and the echoes of two before."""
    for i in range(len(orders)):
        first, second = _echoes(partials[i], orders[i])
        stretch = np.sqrt(1 + first**2 + second**2)
        last = 0.0
        before_last = 0.0
        for t in range(len(values)):
            if depth[t] == 0:
                last = 0.0
                before_last = 0.0
            if np.isnan(values[t, i]):
                innovation = 0.0
                innovations[t, i] = np.nan
                moves[t, i] = np.nan
            else:
                innovation = min(max((values[t, i] - predicted[i, t]) / spread[i], -REACH), REACH)
                move = (innovation + first * last + second * before_last) / stretch
                innovations[t, i] = innovation
                moves[t, i] = min(max(move, -REACH), REACH)
            before_last = last
            last = innovation
