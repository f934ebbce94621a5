"""Each series less what its own past predicts, as the inputs of the paper's estimators.

Unrelated series that wander, cycle or trend seem to predict each other. So where a series has a
long memory, a target, and a source at lag 0, is an *innovation*: the value less its
autoregression's prediction. A source at a later lag is its *recent move*: the value less what was
predicted for it three rows before, which takes out slow parts just as well.

A series of short memory stays as it is, for the model's own lags to explain. An autoregression
would absorb much of what its drivers do, and a curved link keeps its shape only over the values.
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

MOVE_ROWS = 3  # the innovations in a move
# Between two like series, memory multiplies the variance of a correlation by 1 + 2Σρ² (Bartlett).
_NEAR_LAGS = 10  # a cycle, a trend or a shift shows beyond these, where no own lag reaches
_LONG = 4.0  # what those add for a first-order autoregression of 0.92: a memory of a dozen rows
_FAINT = 0.8  # what a first-order autoregression of 0.53 adds: too little to mislead
_DISTANT_WEIGHT = 10.0  # towards that, a distant lag counts this many times
_BARTLETT_LAGS = 128  # four times the longest order, for a faint cycle to add up
_ROWS_FOR_A_LAG = 4  # fewer rows cannot tell whether a memory lasts so long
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
    """Rows as (rows, nodes) arrays.

    Attributes
    ----------
    predicted
        From each series' own past, in its deviations.
    innovations, moves
        In their own deviations. Where the own past is not removed, both are the values.
    """

    predicted: Array
    innovations: Array
    moves: Array


class News(NamedTuple):
    """The (rows, nodes) innovations of all the series, and `OwnPast`'s flags for each."""

    innovations: Array
    misleads: Array
    removed: Array


@record("svarm.own_past")
@dataclass(frozen=True)
class OwnPast:
    """An autoregression for each series. Its methods take (rows, nodes) values in deviations.

    Attributes
    ----------
    partials, orders
        As from `autoregression.fit_autoregressions`.
    misleads
        Whether each series' memory is strong enough to fake a link with a like one.
    removed
        Whether it is also long, and so taken out. If not, the model takes the series' values.
    spread
        The deviation of each series' innovations, as a share of its own.
    echoes
        (nodes, MOVE_ROWS): what an innovation of 1 adds to its own row, and to those after.
    """

    partials: Array
    orders: Array
    misleads: Array
    removed: Array
    spread: Array
    echoes: Array

    @classmethod
    def empty(cls) -> Self:
        """That of no series."""
        return cls.fit(np.zeros((0, 0)), np.zeros(0, np.int64))

    @classmethod
    def fit(cls, values: Array, depth: Array) -> Self:
        """The fit to these rows. `depth` counts the rows since a gap."""
        series = _series(np.ascontiguousarray(values), REACH)
        partials, orders = autoregression.fit_autoregressions(series, _within(depth))
        reach = min(len(values) // _ROWS_FOR_A_LAG, _BARTLETT_LAGS)
        near, distant = _inflation(partials, orders, max(reach, _NEAR_LAGS))
        misleads = near + _DISTANT_WEIGHT * distant > _FAINT
        removed = distant > _LONG
        unexplained = np.where(removed, np.prod(1 - partials**2, axis=1), 1)
        spread = np.maximum(np.sqrt(unexplained), _LEAST_SPREAD)
        echoes = _echoes(partials, orders * removed)
        return cls(partials, orders, misleads, removed, spread, echoes)

    def refit(self, chosen: Array, values: Array, depth: Array) -> "OwnPast":
        """A copy in which the `chosen` series are fitted anew, to these values of theirs."""
        fitted = self.fit(values, depth)
        fields = {name: array.copy() for name, array in vars(self).items()}
        for name, array in fields.items():
            array[chosen] = getattr(fitted, name)
        return OwnPast(**fields)

    def reindex(self, origin: Array) -> "OwnPast":
        """Follow a change in the set of nodes. A new one has no memory."""
        fields = {name: rows.carry(array, origin) for name, array in vars(self).items()}
        fields["spread"][origin < 0] = 1
        fields["echoes"][origin < 0, 0] = 1
        return OwnPast(**fields)

    @property
    def reach(self) -> int:
        """The rows on which a recent move depends, where none is missing."""
        return int(self.orders.max(initial=0)) + MOVE_ROWS

    def stretch(self) -> Array:
        """The deviation of each series' recent moves, over that of its innovations."""
        return np.linalg.norm(self.echoes, axis=1)

    def news(self, present: Array, predicted: Array) -> News:
        """The innovations behind a model's targets, given what `split` predicted for them."""
        innovations = np.where(self.removed, present, present - predicted)
        return News(innovations, self.misleads, self.removed)

    def split(self, values: Array, depth: Array, *, slow_parts: bool = False) -> Parts:
        """The parts of these rows. Slow levels and long seasons take the whole series to find."""
        values = np.ascontiguousarray(values)  # each layout would be compiled anew
        depth = _within(depth)
        filled, predicted, _ = autoregression.predict_own_past(
            _series(values, _FURTHEST), depth, self.partials, self.orders
        )
        if not slow_parts:
            parts = _surprises(values, predicted, self.removed, depth, self.spread, self.echoes)
            return Parts(predicted.T, *parts)
        errors = np.clip(filled - predicted, -REACH, REACH)
        slow = autoregression.explain_slow_parts(errors, depth)
        taken_out = predicted * self.removed[:, None] + slow
        everywhere = np.ones_like(self.removed)
        parts = _surprises(values, taken_out, everywhere, depth, self.spread, self.echoes)
        innovations, moves = parts
        # A faint level or season misleads only if it stays in the target too.
        moves = np.where(self.removed, moves, values.clip(-REACH, REACH))
        return Parts(predicted.T, innovations, moves)


@compiled
def _series(values: Array, reach: float) -> Array:
    """The values within ±`reach`, in the layout that `autoregression` takes."""
    series = np.empty((values.shape[1], len(values)), np.float32)
    for i in range(len(series)):
        for t in range(len(values)):
            value = values[t, i]
            series[i, t] = value if np.isnan(value) else min(max(value, -reach), reach)
    return series


@compiled
def _within(depth: Array) -> Array:
    """Depths that reach no further back than the first of these rows."""
    within = np.empty(len(depth), np.int32)
    for t in range(len(depth)):
        within[t] = min(depth[t], t)
    return within


@compiled
def _inflation(partials: Array, orders: Array, lags: int) -> tuple[Array, Array]:
    """2Σρ² over the near lags and the distant ones, for Yule and Walker's autocorrelations ρ."""
    near = np.zeros(len(orders))
    distant = np.zeros(len(orders))
    correlations = np.ones(lags + 1)
    for i in range(len(orders)):
        slopes = autoregression.coefficients_by_order(partials[i], orders[i])
        for lag in range(1, len(correlations)):
            order = min(lag, orders[i])
            correlation = 0.0
            for back in range(1, order + 1):
                correlation += slopes[order, back - 1] * correlations[lag - back]
            correlations[lag] = min(max(correlation, -1.0), 1.0)  # near a unit root, rounding grows
            total = near if lag <= _NEAR_LAGS else distant
            total[i] += 2 * correlations[lag] ** 2
    return near, distant


@compiled
def _echoes(partials: Array, orders: Array) -> Array:
    """The first terms of each autoregression's impulse response."""
    echoes = np.zeros((len(orders), MOVE_ROWS))
    for i in range(len(orders)):
        slopes = autoregression.coefficients_by_order(partials[i], orders[i])[orders[i]]
        echoes[i, 0] = 1
        for later in range(1, MOVE_ROWS):
            for lag in range(1, later + 1):
                echoes[i, later] += slopes[lag - 1] * echoes[i, later - lag]
    return echoes


@compiled
def _surprises(
    values: Array, predicted: Array, removed: Array, depth: Array, spread: Array, echoes: Array
) -> tuple[Array, Array]:
    """The innovations, and the moves: the sums of the latest innovations' echoes."""
    innovations = np.empty(values.shape)
    moves = np.empty(values.shape)
    known = np.empty(len(values))  # one series' innovations, with 0 for a missing one
    for i in range(len(spread)):
        echo = echoes[i]
        squares = 0.0
        for lag in range(len(echo)):
            squares += echo[lag] ** 2
        stretch = np.sqrt(squares)
        for t in range(len(values)):
            if np.isnan(values[t, i]):
                known[t] = 0
                innovations[t, i] = np.nan
                moves[t, i] = np.nan
                continue
            error = values[t, i] - predicted[i, t] if removed[i] else values[t, i]
            known[t] = min(max(error / spread[i], -REACH), REACH)
            move = 0.0
            for lag in range(min(depth[t] + 1, len(echo))):
                move += echo[lag] * known[t - lag]
            innovations[t, i] = known[t]
            moves[t, i] = min(max(move / stretch, -REACH), REACH)
    return innovations, moves
