"""The latest rows of a stream, and the gaps among them."""

from dataclasses import dataclass, field

import numpy as np

from graphstream.core import rows
from graphstream.numeric.autoregression import rows_since_gap
from graphstream.state.schema import record
from graphstream.typing import Array


@record("laplacian.ring")
@dataclass
class Ring:
    """Row t is kept at t modulo the capacity. The arrays double until they reach it.

    Attributes
    ----------
    gaps
        Whether each row does not follow the one before.
    in_gap
        The same, for the row to come.
    first
        The number of the earliest row that is held, or None before any.
    """

    capacity: int
    values: Array = field(default_factory=lambda: np.zeros((0, 0)))
    gaps: Array = field(default_factory=lambda: np.zeros(0, bool))
    in_gap: bool = False
    first: int | None = None

    def reindex(self, origin: Array) -> None:
        """Follow a change in the set of nodes."""
        self.values = rows.carry(self.values, origin, axis=1, fill=np.nan)

    def mark_gap(self) -> None:
        """Say that the next row does not follow the last."""
        self.in_gap = True

    def keep(self, values: Array, seen: int) -> None:
        """Add the rows that follow the first `seen`."""
        stop = seen + len(values)
        if len(self.values) < min(stop, self.capacity):
            more = min(2 * stop, self.capacity) - len(self.values)
            self.values = np.vstack([self.values, np.full((more, values.shape[1]), np.nan)])
            self.gaps = np.concatenate([self.gaps, np.zeros(more, bool)])
        places = np.arange(seen, stop) % self.capacity
        self.values[places] = values
        self.gaps[places] = False
        self.gaps[places[0]] = self.in_gap
        self.in_gap = False
        self.first = max(seen if self.first is None else self.first, stop - self.capacity)

    def window(self, stop: int, span: int) -> tuple[Array, Array]:
        """The values and the gaps of the `span` rows before row `stop`, as far as they are held."""
        start = stop if self.first is None else max(stop - span, self.first)
        places = np.arange(start, stop) % self.capacity
        return self.values.take(places, axis=0), self.gaps.take(places)

    def lead_in(self, stop: int, span: int, ahead: int) -> tuple[Array, Array]:
        """The last rows' values, and how far a lag may reach from those and from `ahead` more."""
        values, gaps = self.window(stop, span)
        to_come = np.zeros(ahead, bool)
        to_come[0] = self.in_gap
        return values, rows_since_gap(np.concatenate([gaps, to_come]))
