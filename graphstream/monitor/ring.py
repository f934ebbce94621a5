"""The latest rows of a stream, in bounded memory."""

from dataclasses import dataclass

import numpy as np

from graphstream.state.schema import record
from graphstream.typing import Array


def carried(state: Array, origin: Array, fill: float = 0.0) -> Array:
    """An array whose last axis is rearranged for new nodes. `origin` is −1 for one that joins."""
    moved = np.full((*state.shape[:-1], len(origin)), fill, state.dtype)
    stays = origin >= 0
    moved[..., stays] = state[..., origin[stays]]
    return moved


@record("monitor.ring")
@dataclass
class Ring:
    """Keeps the last `capacity` rows that it was given. It takes memory only as they come.

    Attributes
    ----------
    slots
        The rows, from some point on and round again.
    held
        How many rows it has.
    head
        The slot of the next row.

    Examples
    --------
    >>> ring = Ring(np.zeros(0), capacity=3)
    >>> ring.append(np.arange(5.0))
    >>> ring.last().tolist(), ring.last(2).tolist()
    ([2.0, 3.0, 4.0], [3.0, 4.0])
    """

    slots: Array
    capacity: int
    held: int = 0
    head: int = 0

    def append(self, rows: Array) -> None:
        """Copy rows in, over the oldest."""
        if len(rows) > self.capacity:
            rows = rows[-self.capacity :]
        held = min(self.held + len(rows), self.capacity)
        if held > len(self.slots):
            self._lay_out(self.last(), min(2 * held, self.capacity))
        room = len(self.slots) - self.head
        if len(rows) <= room:
            self.slots[self.head : self.head + len(rows)] = rows
            self.head += len(rows)
        else:
            self.slots[self.head :] = rows[:room]
            self.head = len(rows) - room
            self.slots[: self.head] = rows[room:]
        self.held = held

    def last(self, count: int | None = None) -> Array:
        """A copy of the latest rows, the oldest first: all that are held, or at most `count`."""
        count = self.held if count is None else min(count, self.held)
        start = self.head - count
        if start >= 0:
            return self.slots[start : self.head].copy()
        return np.concatenate([self.slots[start:], self.slots[: self.head]])

    def reindex(self, origin: Array, capacity: int) -> None:
        """Follow a change of nodes. One that joins is missing from the rows so far."""
        rows = carried(self.last(capacity), origin, np.nan)
        self.capacity = capacity
        self._lay_out(rows, len(rows))

    def _lay_out(self, rows: Array, size: int) -> None:
        self.slots = np.zeros((size, *rows.shape[1:]), rows.dtype)
        self.slots[: len(rows)] = rows
        self.held = len(rows)
        self.head = len(rows)
