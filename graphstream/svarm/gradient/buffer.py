"""Rows on their way into Algorithm 1: gathered into blocks, and standardised on a fixed schedule."""

from dataclasses import dataclass, field

import numpy as np

from graphstream.core import rows
from graphstream.state.schema import record
from graphstream.svarm.features.scaling import fit_scale, standardize
from graphstream.svarm.features.table import REACH
from graphstream.svarm.norms import Axes
from graphstream.typing import Array

WINDOW = 512  # the rows from which the scale is taken
_EARLY, _LATER = (0, 1, 3, 7), 16  # the scale is refitted at these blocks after a node joins, then at this interval


@record("gradient.input")
@dataclass
class RowBuffer:
    """The latest raw rows, and their scale. Only `push` and `pop` change them.

    Attributes
    ----------
    past, pending, usable
        The rows of whole blocks; those that wait for their block to fill; and which of those have all their lags.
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
        self.past, self.pending = (rows.carry(held, origin, 1, np.nan) for held in (self.past, self.pending))
        self.centre, self.spread = rows.carry(self.centre, origin), rows.carry(self.spread, origin, fill=not self.scale)
        if (origin < 0).any():
            self.blocks = 0

    def push(self, values: Array) -> None:
        """Let rows wait."""
        self.pending = np.concatenate([self.pending, values])
        self.usable = np.concatenate([self.usable, np.arange(self.run, self.run + len(values)) >= self.lags])
        self.run += len(values)

    def pop(self, count: int) -> tuple[Array, Array]:
        """The next block, standardised and led by the rows that its lags reach, and its usable rows."""
        past = np.concatenate([self.past, self.pending[:count]])
        usable = self.usable[:count]
        if self.scale and count and (self.blocks in _EARLY or self.blocks % _LATER == _LATER - 1):
            centre, spread = fit_scale(past[-WINDOW:])
            self.centre = np.where((spread > 0) | (self.spread == 0), centre, self.centre)
            self.spread = np.where(spread > 0, spread, self.spread)
        self.past = past[-WINDOW:]
        self.pending, self.usable = self.pending[count:], self.usable[count:]
        self.blocks += 1
        return self.standardized(past[-count - self.lags :]), usable

    def axes(self) -> Axes:
        """Where the series lie."""
        return Axes(self.centre, self.spread, True) if self.scale else Axes(*fit_scale(self.past), False)

    def standardized(self, values: Array) -> Array:
        """Values in deviations, no further out than the features reach."""
        if not self.scale:
            return values
        values = standardize(values, self.centre, self.spread)
        return np.minimum(np.maximum(values, -REACH, out=values), REACH, out=values)

    def recent(self, coming: Array) -> Array:
        """The last `lags` rows since the gap, missing where there are none, and then these; all standardised."""
        values = np.concatenate([self.past[-self.lags :], self.pending, coming])[-self.lags - len(coming) :]
        values[: max(self.lags - self.run, 0)] = np.nan
        return self.standardized(values)
