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
    """A function that moves a bar to a count of rows, or None where standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    done = threading.Event()
    with tqdm(total=source.length, unit=" rows", leave=False, dynamic_ncols=True) as bar:

        def show_status() -> None:  # no rows arrive while a feed downloads or waits
            while not done.wait(0.5):
                bar.set_postfix_str(source.status)

        def move(rows: int) -> None:
            bar.total = source.length  # a table knows it only once its first rows are read
            bar.update(rows - bar.n)

        ticker = threading.Thread(target=show_status, daemon=True)
        ticker.start()
        try:
            yield move
        finally:
            done.set()
            ticker.join()


def _write(text: str, stream: TextIO) -> None:
    """Names come from users' files, so control characters are shown rather than obeyed."""
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    bars = sys.modules.get("tqdm")
    clearing: AbstractContextManager[Any] = bars.tqdm.external_write_mode(stream) if bars else nullcontext()
    with clearing:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
