"""Notices when followed files are written anew. `tables.text.File` reads what is appended."""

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
        """Wait until the files differ from those last read, and have stood still for a second."""
        before = self._as_read
        while True:
            now = self._states()
            if now != self._as_read and now == before and self.are_ready():
                self._as_read = now
                return
            before = now
            yield None
            _sleep_a_second()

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
