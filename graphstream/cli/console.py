"""Results on standard output; notes and progress on standard error."""

import logging
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from graphstream.core.source import Source

_STATUS_SECONDS = 0.5  # between two looks at a feed's status
# Every control character but the line feed.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Notes(logging.Handler):
    """Prints what the library tells the user."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def result(text: str) -> None:
    """Print to standard output."""
    _write(text, sys.stdout)


def note(text: str) -> None:
    """Print to standard error."""
    _write(text, sys.stderr)


@contextmanager
def progress(source: "Source") -> Iterator[Callable[[int], object] | None]:
    """A function that moves a bar to a count of rows. None where standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    done = threading.Event()
    with tqdm(total=source.length, unit=" rows", leave=False, dynamic_ncols=True) as bar:

        def show_status() -> None:  # no rows arrive while a feed downloads or waits
            while not done.wait(_STATUS_SECONDS):
                bar.set_postfix_str(source.status)

        def move(rows: int) -> None:
            bar.total = source.length  # a table knows it only once its first rows are read
            bar.update(rows - bar.n)

        refresher = threading.Thread(target=show_status, daemon=True)
        refresher.start()
        try:
            yield move
        finally:
            done.set()
            refresher.join()


def _write(text: str, stream: TextIO) -> None:
    """Names come from users' files, so control characters are shown rather than obeyed."""
    text = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    encoding = stream.encoding or "utf-8"
    printable = text.encode(encoding, "backslashreplace").decode(encoding)
    with _clear_of_bars(stream):
        print(printable, file=stream, flush=True)


def _clear_of_bars(stream: TextIO) -> AbstractContextManager[Any]:
    """Hide a progress bar during a write. There can be one only if tqdm has been imported."""
    module = sys.modules.get("tqdm")
    return module.tqdm.external_write_mode(stream) if module else nullcontext()
