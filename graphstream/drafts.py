"""Writes a file under another name first, so that a failure never damages an earlier one."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


class Draft:
    """An open `file` at `location`, which takes the place of `path` when it is committed.

    With `in_place`, the location is `path` itself, which must not exist yet.
    """

    def __init__(self, path: Path, in_place: bool = False):
        self.path = path
        self._is_finished = False
        beside = path.with_name(f"{path.name}.{secrets.token_hex(3)}.partial")
        self.location = path if in_place else beside
        self.file: BinaryIO = self.location.open("x+b")
        # The earlier file may be private, so its mode is copied before anything is written.
        try:
            if path.exists():
                shutil.copymode(path, self.location)
        except BaseException:
            self.discard()
            raise

    def commit(self) -> None:
        """Put the draft in its place. If that is refused, the finished draft stays where it is."""
        self.file.close()
        self._is_finished = True
        try:
            self.location.replace(self.path)
        except OSError as error:
            cause = (
                f"{error.strerror}, as when another program holds it open. "
                f"The finished file is kept as {self.location.name}"
            )
            raise OSError(error.errno, cause) from error

    def abandon(self) -> None:
        """Stop writing, and leave the draft where it is."""
        with contextlib.suppress(OSError):  # a full disk refuses the last bytes
            self.file.close()

    def discard(self) -> None:
        """Stop writing, and remove the draft unless it is finished."""
        self.abandon()
        if not self._is_finished:
            self.location.unlink(missing_ok=True)


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str], durable: bool = False) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `path` only if the block ends without an error.

    Parameters
    ----------
    path
        The file to write. A link is followed, and an earlier file's permissions are kept.
    durable
        Wait for the bytes to reach the disk first, so that a power cut leaves one whole file.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "note.txt")
    ...     with atomic_write(path) as file:
    ...         _ = file.write(b"whole")
    ...     path.read_text()
    'whole'
    """
    draft = Draft(Path(os.path.realpath(os.path.expanduser(path))))
    try:
        yield draft.file
        if durable:
            draft.file.flush()
            os.fsync(draft.file.fileno())
        draft.commit()
    except BaseException:
        draft.discard()
        raise
