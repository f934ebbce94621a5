"""Rows on their way into Algorithm 1: gathered in blocks, scaled, and freed of their own past."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from graphstream.core import rows
from graphstream.numeric.autoregression import LONGEST_ORDER
from graphstream.numeric.compiled import compiled
from graphstream.state.schema import record
from graphstream.svarm.features.innovations import MOVE_ROWS, Inputs, OwnPast
from graphstream.svarm.features.scaling import fit_scale, standardize
from graphstream.svarm.features.table import REACH
from graphstream.svarm.norms import Axes
from graphstream.typing import Array

WINDOW = 512  # the rows from which the scale and the autoregressions are taken
_EARLY_REFITS = (0, 1, 3, 7)  # in blocks since a node joined: each time that its rows double
_REFIT_EVERY = 16  # blocks, from then on: once a window
_CONTEXT = LONGEST_ORDER + MOVE_ROWS  # the rows on which a recent move depends
_STALE = 3.5  # standard errors: a white block seldom gets there, and a false alarm costs a fit


class Span(NamedTuple):
    """Some rows, as the network takes them and, for forecasts, with the rows before them.

    Attributes
    ----------
    values, depth
        In deviations, and the rows since a gap. They start before the rows of `inputs`.
    predicted
        What each series' own past predicts for the rows of `inputs`; 0 if it is not modelled.
    """

    inputs: Inputs
    values: Array
    depth: Array
    predicted: Array


@record("gradient.input")
@dataclass
class RowBuffer:
    """The latest raw rows, and their scale. Arrays are replaced, so a shallow copy is safe.

    Attributes
    ----------
    lags, scale
        The longest lag, and whether rows are standardised.
    own_past
        The autoregression of each series, or None where the network takes the values themselves.
    past, pending
        The rows of whole blocks, and those that wait for their block to fill.
    depth
        For each of those rows, how many came before it since a gap.
    centre, spread
        The scale of each series. Its spread is 0 until it has moved.
    run, blocks
        The rows since the last gap, and the blocks since a node last joined.
    """

    lags: int
    scale: bool
    own_past: OwnPast | None
    past: Array
    depth: Array
    pending: Array = field(default_factory=lambda: np.zeros((0, 0)))
    centre: Array = field(default_factory=lambda: np.zeros(0))
    spread: Array = field(default_factory=lambda: np.zeros(0))
    run: int = 0
    blocks: int = 0

    @classmethod
    def empty(cls, lags: int, scale: bool) -> "RowBuffer":
        """That of no nodes. It starts with missing rows, for the first lags to reach."""
        own_past = OwnPast.empty() if scale else None
        return cls(lags, scale, own_past, np.zeros((lags, 0)), np.zeros(lags, np.int64))

    def reindex(self, origin: Array) -> None:
        """Follow a change in the set of nodes."""
        self.past = rows.carry(self.past, origin, 1, np.nan)
        self.pending = rows.carry(self.pending, origin, 1, np.nan)
        self.centre = rows.carry(self.centre, origin)
        self.spread = rows.carry(self.spread, origin, fill=0 if self.scale else 1)
        if self.own_past is not None:
            self.own_past = self.own_past.reindex(origin)
        if (origin < 0).any():
            self.blocks = 0

    def push(self, values: Array) -> None:
        """Let rows wait."""
        self.pending = np.concatenate([self.pending, values])
        self.depth = np.concatenate([self.depth, self.run + np.arange(len(values))])
        self.run += len(values)

    def pop(self, count: int) -> Span:
        """The next block.

        A series is fitted anew on a schedule, and at once where its innovations are no longer
        white, as after a shift in its level.
        """
        self.past = np.concatenate([self.past, self.pending[:count]])[-WINDOW:]
        self.pending = self.pending[count:]
        self.depth = self.depth[-len(self.past) - len(self.pending) :]
        due = self.blocks in _EARLY_REFITS or (self.blocks + 1) % _REFIT_EVERY == 0
        self.blocks += 1
        if self.scale and count and due:
            self._refit(np.ones(len(self.centre), bool))
        block = self.learned(count)
        if self.own_past is not None and not due:
            news = self.own_past.news(block.inputs.present, block.predicted)
            stale = _is_stale(news.innovations)
            if stale.any():
                self._refit(stale)
                block = self.learned(count)
        return block

    def learned(self, count: int = WINDOW) -> Span:
        """The last rows of whole blocks."""
        count = min(count, len(self.past) - self.lags)
        return self._prepare(self.past, self.depth[: len(self.past)], count)

    def ahead(self, coming: Array, count: int) -> Span:
        """The last `count` rows, if these came next and were followed by a missing one."""
        unknown = np.full((1, len(self.centre)), np.nan)
        reach = count + self.lags + _CONTEXT
        values = np.concatenate([self.past[-reach:], self.pending, coming[-reach:], unknown])
        coming_depth = self.run + np.arange(len(coming) + 1)
        depth = np.concatenate([self.depth[-reach:], coming_depth[-reach:]])
        return self._prepare(values, depth, count)

    def unit(self) -> Array:
        """The size of 1 in the network's targets, in each series' own unit."""
        return self.spread if self.own_past is None else self.spread * self.own_past.spread

    def axes(self) -> Axes:
        """Where the series lie."""
        if not self.scale:
            return Axes(*fit_scale(self.past), scaled=False)
        stretch = None if self.own_past is None else self.own_past.stretch()
        return Axes(self.centre, self.unit(), scaled=True, stretch=stretch)

    def _prepare(self, values: Array, depth: Array, count: int) -> Span:
        values = values[-count - self.lags - _CONTEXT :]
        if self.own_past is not None and not np.isnan(values).any():  # no hole to fill from afar
            values = values[-count - self.lags - self.own_past.reach :]
        depth = depth[-len(values) :]
        if self.scale:
            values = standardize(values, self.centre, self.spread)
        first = len(values) - count
        usable = depth[first:] >= self.lags
        if self.own_past is None:
            bounded = values.clip(-REACH, REACH) if self.scale else values
            inputs = Inputs(bounded[first - self.lags :], bounded[first:], usable)
            return Span(inputs, values, depth, np.zeros(inputs.present.shape))
        parts = self.own_past.split(values, depth)
        inputs = Inputs(parts.moves[first - self.lags :], parts.innovations[first:], usable)
        return Span(inputs, values, depth, parts.predicted[first:])

    def _refit(self, chosen: Array) -> None:
        """Fit these series anew. One that has stopped moving keeps the scale that it had."""
        centre = self.centre.copy()
        spread = self.spread.copy()
        centre[chosen], spread[chosen] = fit_scale(self.past[:, chosen])
        stopped = (spread == 0) & (self.spread > 0)
        self.centre = np.where(stopped, self.centre, centre)
        self.spread = np.where(stopped, self.spread, spread)
        if self.own_past is not None:
            values = standardize(self.past[:, chosen], self.centre[chosen], self.spread[chosen])
            self.own_past = self.own_past.refit(chosen, values, self.depth[: len(values)])


@compiled
def _is_stale(innovations: Array) -> Array:
    """Whether each column has a mean or an autocorrelation, by self-normalised sums."""
    stale = np.zeros(innovations.shape[1], np.bool_)
    for i in range(len(stale)):
        total = 0.0
        squares = 0.0
        products = 0.0
        product_squares = 0.0
        last = 0.0
        for t in range(len(innovations)):
            value = innovations[t, i]
            if not np.isnan(value):
                total += value
                squares += value**2
                products += value * last
                product_squares += (value * last) ** 2
                last = value
        has_mean = total**2 > _STALE**2 * squares
        stale[i] = has_mean or products**2 > _STALE**2 * product_squares
    return stale
