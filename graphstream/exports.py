"""Keeps what an earlier export holds, once its store no longer retains those snapshots."""

import itertools
import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from graphstream.drafts import atomic_write


class Extent(TypedDict):
    """What a file held when a run completed it. The keys are part of a store's format."""

    first: int  # the number of its first snapshot
    count: int  # the number after that of its last
    size: int  # in bytes, which shows whether it is still that file


class EarlierExport:
    """A file that a run is about to replace with fewer snapshots than there have been.

    A file of lines is added to. Any other is set aside, unless it held only the latest anyway.
    """

    def __init__(self, path: Path, extent: Extent | None, header_lines: int | None):
        self._path = path
        self._extent = extent if extent and extent["size"] == path.stat().st_size else None
        self._header_lines = header_lines

    @property
    def count(self) -> int:
        """The number of the first snapshot that the file is not known to have."""
        return self._extent["count"] if self._extent else 0

    def first_wanted(self, first_retained: int) -> int:
        """The number of the first snapshot to write."""
        if self._header_lines is None or self._extent is None:
            return first_retained
        if self.count < first_retained:
            note = "%s lacks %d snapshots that the store no longer retains."
            logging.getLogger("graphstream").warning(note, self._path, first_retained - self.count)
        return max(self.count, first_retained)

    def carry_over(self, replace: Callable[[], None], first: int) -> int:
        """Let `replace` write the snapshots from `first` on. Give the first that the file has."""
        extent = self._extent
        if extent and extent["first"] and self._header_lines is None:
            replace()
            return first
        aside = self._free_name()
        shutil.copy2(self._path, aside)
        try:
            replace()
        except Exception:
            aside.unlink()
            raise
        if extent and self._prepend(aside):
            aside.unlink()
            return extent["first"]
        note = "The store no longer retains all that %s held, so that is now in %s."
        logging.getLogger("graphstream").warning(note, self._path, aside.name)
        return first

    def _free_name(self) -> Path:
        names = (f"earlier{number}.{self._path.name}" for number in itertools.count(1))
        return next(path for path in map(self._path.with_name, names) if not path.exists())

    def _prepend(self, aside: Path) -> bool:
        """Put the earlier lines before the new ones, if they are of the same form."""
        if self._header_lines is None:
            return False
        with aside.open("rb") as old, self._path.open("rb") as new:
            headers = [list(itertools.islice(file, self._header_lines)) for file in (old, new)]
        if headers[0] != headers[1]:
            return False
        with atomic_write(self._path) as joined, aside.open("rb") as old:
            shutil.copyfileobj(old, joined)
            with self._path.open("rb") as new:
                new.seek(sum(map(len, headers[1])))
                shutil.copyfileobj(new, joined)
        return True
