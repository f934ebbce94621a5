"""The tracker's whole state: its latest rows."""

from dataclasses import dataclass, field

import numpy as np

from graphstream.core.rows import carry
from graphstream.state.schema import record
from graphstream.typing import Array


@record("tracker.memory")
@dataclass(eq=False)
class Memory:
    """A ring of at most `capacity` rows, which grows as they come.

    Attributes
    ----------
    values, gaps
        Row t and whether a gap precedes it, at position t modulo the capacity.
    count
        The rows that have ever been added.
    gap_ahead
        Whether a gap precedes the next row.
    """

    capacity: int
    values: Array = field(default_factory=lambda: np.zeros((0, 0)))
    gaps: Array = field(default_factory=lambda: np.zeros(0, bool))
    count: int = 0
    gap_ahead: bool = False

    def append(self, values: Array) -> None:
        """Add consecutive rows."""
        stop = self.count + len(values)
        self._reserve(min(stop, self.capacity))
        row = max(self.count, stop - self.capacity)
        while row < stop:  # up to the ring's end, and then from its start
            position = row % self.capacity
            part = values[row - self.count :][: self.capacity - position]
            self.values[position : position + len(part)] = part
            self.gaps[position : position + len(part)] = False
            self.gaps[position] = self.gap_ahead and row == self.count
            row += len(part)
        self.count = stop
        self.gap_ahead = False

    def latest(self, rows: int, skipping: int = 0) -> tuple[Array, Array]:
        """Copies of the values and gaps of up to `rows` rows, before the last `skipping` ones."""
        stop = max(self.count - skipping, 0)
        start = max(stop - rows, self.count - self.capacity, 0)
        positions = np.arange(start, stop) % self.capacity
        return self.values.take(positions, axis=0), self.gaps[positions]

    def since_gap(self, rows: int) -> Array:
        """The values of up to `rows` latest rows that the next row's lags may reach."""
        values, gaps = self.latest(0 if self.gap_ahead else rows)
        [after_gaps] = gaps.nonzero()
        return values[after_gaps[-1] :] if len(after_gaps) else values

    def reindex(self, origin: Array) -> None:
        """Follow a change in the set of nodes. A new node has been missing so far."""
        self.values = carry(self.values, origin, axis=1, fill=np.nan)

    def resized(self, capacity: int) -> "Memory":
        """The same rows in another ring. Those that this one has let go of are missing."""
        values, gaps = self.latest(capacity)
        other = Memory(capacity, values[:0], count=self.count - len(values))
        other.append(values)
        other.gaps[np.arange(self.count - len(values), self.count) % capacity] = gaps
        other.gap_ahead = self.gap_ahead
        return other

    def _reserve(self, rows: int) -> None:
        if rows > len(self.values):
            # The next power of two, so that the size does not depend on how the rows came.
            more = min(1 << (rows - 1).bit_length(), self.capacity) - len(self.values)
            self.values = np.pad(self.values, [(0, more), (0, 0)], constant_values=np.nan)
            self.gaps = np.pad(self.gaps, (0, more))
