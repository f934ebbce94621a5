"""The learner's state in a store: when it is worth saving, and its pieces."""

import sqlite3
import time
from pathlib import Path
from typing import Any

from graphstream.core.learner import Learner
from graphstream.state import codec
from graphstream.store import database
from graphstream.typing import Array

SECONDS = 10.0  # the least time between two checkpoints of a run
_SHARE = 0.02  # of a run's time, at the most, goes to checkpoints
_RATE = 2e8  # bytes a second that a checkpoint is taken to be written at
_PIECE = 1 << 24  # SQLite holds at most 1 GB in a cell


class Schedule:
    """Calls for a checkpoint once that is much quicker than learning the rows since the last one again."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._wait = SECONDS

    def due(self, learner: Learner, closing: bool) -> bool:
        """Whether to take a checkpoint now."""
        elapsed = time.monotonic() - self._last
        if elapsed < self._wait and not closing:
            return False
        arrays: list[Array] = []
        codec.encode(learner, arrays)
        worthwhile = sum(array.nbytes for array in arrays) / _RATE / _SHARE
        self._wait = max(SECONDS, worthwhile)
        if elapsed < worthwhile:
            return False
        self._last = time.monotonic()
        return True


def write(tables: sqlite3.Connection, pieces: list[Any]) -> None:
    """Replace the checkpoint with a packed learner."""
    tables.execute("DELETE FROM checkpoint")
    cuts = ([piece[at : at + _PIECE]] for piece in pieces for at in range(0, len(piece), _PIECE))
    tables.executemany("INSERT INTO checkpoint (bytes) VALUES (?)", cuts)


def read(tables: sqlite3.Connection, path: Path) -> Learner:
    """The learner as it was at the checkpoint."""
    cells = tables.execute("SELECT CAST(bytes AS BLOB) FROM checkpoint ORDER BY piece")
    learner: Learner = database.unpacked(b"".join(piece or b"" for (piece,) in cells), path, Learner)
    return learner
