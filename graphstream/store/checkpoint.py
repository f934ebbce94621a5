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
_TIME_SHARE = 0.02  # of a run's time, at the most, goes to checkpoints
_BYTES_A_SECOND = 2e8  # at which a checkpoint is taken to be written
_PIECE_BYTES = 1 << 24  # SQLite holds at most 1 GB in a cell


class Timer:
    """Calls for a checkpoint once that is much quicker than learning the latest rows again."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._wait = SECONDS

    def due(self, learner: Learner, closing: bool) -> bool:
        """Whether to take a checkpoint now."""
        elapsed = time.monotonic() - self._last
        if elapsed < self._wait and not closing:
            return False
        seconds_to_write = _array_bytes(learner) / _BYTES_A_SECOND
        worthwhile_after = seconds_to_write / _TIME_SHARE
        self._wait = max(SECONDS, worthwhile_after)
        if elapsed < worthwhile_after:
            return False
        self._last = time.monotonic()
        return True


def _array_bytes(learner: Learner) -> int:
    arrays: list[Array] = []
    codec.encode(learner, arrays)
    return sum(array.nbytes for array in arrays)


def write(tables: sqlite3.Connection, n_rows: int, pieces: list[Any]) -> None:
    """Keep a packed learner, which has learned this many rows."""
    tables.execute("DELETE FROM checkpoint WHERE rows = ?", [n_rows])
    for piece in pieces:
        for start in range(0, len(piece), _PIECE_BYTES):
            cell = piece[start : start + _PIECE_BYTES]
            tables.execute("INSERT INTO checkpoint (rows, bytes) VALUES (?, ?)", [n_rows, cell])


def read(tables: sqlite3.Connection, path: Path, n_rows: int) -> Learner:
    """The learner as it was after this many rows."""
    query = "SELECT CAST(bytes AS BLOB) FROM checkpoint WHERE rows = ? ORDER BY piece"
    cells = tables.execute(query, [n_rows])
    data = b"".join(piece or b"" for (piece,) in cells)  # a damaged cell may be NULL
    learner: Learner = database.unpacked(data, path, Learner)
    return learner
