"""Notices when followed files are written anew. `tables.text.File` reads what is appended."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from graphstream import GraphstreamError
from graphstream_plugins.tables import text
from graphstream_plugins.tables.inputs import PLAIN_TEXT, find_inputs
from graphstream_plugins.tables.options import Options

_FEWEST_LINES = 3  # that show a layout: a header and two rows
_SMALL_FILE = 4096  # bytes; a larger one is not read just to count its lines
_MOST_RESTLESS_LOOKS = 5  # after which files that never stand still are read as they are


class _FileState(NamedTuple):
    path: Path
    size: int
    modified: int


class FollowedFiles:
    """The files that a spec stands for, as they change. Its waits yield a None each second."""

    def __init__(self, spec: Any, options: Options):
        self._spec = spec
        self._options = options
        self._as_read: list[_FileState] = []

    def are_ready(self) -> bool:
        """Whether a file is there, and has enough lines to show a layout."""
        return any(map(_shows_layout, self._states()))

    def wait_until_ready(self) -> Iterator[None]:
        """Wait for the first lines."""
        while not self.are_ready():
            _sleep_a_second()
            yield None
        self._as_read = self._states()

    def wait_for_change(self) -> Iterator[None]:
        """Wait until the files differ from those last read, and seem to be written to their end.

        That takes a quiet second, or one poll for a small file, which may hold its row no longer.
        """
        before = self._as_read
        restless_looks = 0
        for poll in itertools.count(1):
            is_small = len(before) <= 1 and all(file.size < _SMALL_FILE for file in before)
            if is_small or poll % text.POLLS_A_SECOND == 1:  # a folder is costly to look at
                now = self._states()
                if now != self._as_read and any(file.size for file in now):
                    if now == before or restless_looks == _MOST_RESTLESS_LOOKS:
                        self._as_read = now
                        return
                    restless_looks += 1
                before = now
            if poll % text.POLLS_A_SECOND == 0:
                yield None
            time.sleep(text.POLL)

    def _states(self) -> list[_FileState]:
        """None at all while a file is gone, as it is for a moment when it is replaced."""
        try:
            return [_state_of(path) for path in find_inputs(self._spec, self._options)]
        except (OSError, GraphstreamError):
            return []


def _state_of(path: Path) -> _FileState:
    status = path.stat()
    return _FileState(path, status.st_size, status.st_mtime_ns)


def _shows_layout(file: _FileState) -> bool:
    if file.size >= _SMALL_FILE or file.path.suffix not in PLAIN_TEXT:
        return True
    return file.path.read_bytes().count(b"\n") >= _FEWEST_LINES


def _sleep_a_second() -> None:
    time.sleep(text.POLLS_A_SECOND * text.POLL)
