"""Rows on their way into Algorithm 1: gathered in blocks, and standardised on a fixed schedule."""

from dataclasses import dataclass, field

import numpy as np

from graphstream.core import rows
from graphstream.state.schema import record
from graphstream.svarm.features.scaling import fit_scale, standardize
from graphstream.svarm.features.table import REACH
from graphstream.svarm.norms import Axes
from graphstream.typing import Array

WINDOW = 512  # the rows from which the scale is taken
_EARLY_REFITS = (0, 1, 3, 7)  # in blocks since a node joined: each time that its rows double
_REFIT_EVERY = 16  # blocks, from then on: once a window


@record("gradient.input")
@dataclass
class RowBuffer:
    """The latest raw rows, and their scale. Arrays are replaced, so a shallow copy is safe.

    Attributes
    ----------
    lags, scale
        The longest lag, and whether rows are standardised.
    past, pending
        The rows of whole blocks, and those that wait for their block to fill.
    usable
        Which of the pending rows have all their lags.
    centre, spread
        The scale of each series. Its spread is 0 until it has moved.
    run, blocks
        The rows since the last gap, and the blocks since a node last joined.
    """

    lags: int
    scale: bool
    past: Array
    pending: Array = field(default_factory=lambda: np.zeros((0, 0)))
    usable: Array = field(default_factory=lambda: np.zeros(0, bool))
    centre: Array = field(default_factory=lambda: np.zeros(0))
    spread: Array = field(default_factory=lambda: np.zeros(0))
    run: int = 0
    blocks: int = 0

    def reindex(self, origin: Array) -> None:
        """Follow a change in the set of nodes."""
        self.past = rows.carry(self.past, origin, 1, np.nan)
        self.pending = rows.carry(self.pending, origin, 1, np.nan)
        self.centre = rows.carry(self.centre, origin)
        self.spread = rows.carry(self.spread, origin, fill=0 if self.scale else 1)
        if (origin < 0).any():
            self.blocks = 0

    def push(self, values: Array) -> None:
        """Let rows wait."""
        since_gap = np.arange(self.run, self.run + len(values))
        self.pending = np.concatenate([self.pending, values])
        self.usable = np.concatenate([self.usable, since_gap >= self.lags])
        self.run += len(values)

    def pop(self, count: int) -> tuple[Array, Array]:
        """The next block, standardised and led by the rows that its lags reach, and `usable`."""
        past = np.concatenate([self.past, self.pending[:count]])
        usable = self.usable[:count]
        self.past = past[-WINDOW:]
        self.pending = self.pending[count:]
        self.usable = self.usable[count:]
        due = self.blocks in _EARLY_REFITS or (self.blocks + 1) % _REFIT_EVERY == 0
        if self.scale and count and due:
            self._refit()
        self.blocks += 1
        return self._standardized(past[-count - self.lags :]), usable

    def recent(self, coming: Array) -> Array:
        """The last `lags` rows, missing before a gap, and then these; all standardised."""
        values = np.concatenate([self.past[-self.lags :], self.pending, coming])
        values = values[-self.lags - len(coming) :]
        before_gap = max(self.lags - self.run, 0)
        values[:before_gap] = np.nan
        return self._standardized(values)

    def axes(self) -> Axes:
        """Where the series lie."""
        if self.scale:
            return Axes(self.centre, self.spread, scaled=True)
        return Axes(*fit_scale(self.past), scaled=False)

    def _refit(self) -> None:
        """Take the scale anew. A series that has stopped moving keeps the one that it had."""
        centre, spread = fit_scale(self.past)
        stopped = (spread == 0) & (self.spread > 0)
        self.centre = np.where(stopped, self.centre, centre)
        self.spread = np.where(spread > 0, spread, self.spread)

    def _standardized(self, values: Array) -> Array:
        """Values in deviations, no further out than the features reach."""
        if not self.scale:
            return values
        values = standardize(values, self.centre, self.spread)
        np.maximum(values, -REACH, out=values)  # np.clip costs more on a single row
        return np.minimum(values, REACH, out=values)
