"""Whole lines of text from standard input, or from another stream that can be read only once."""

import io
import queue
import threading
import time
from collections.abc import Iterator
from typing import Any

from graphstream import GraphstreamError
from graphstream_plugins.tables import text
from graphstream_plugins.tables.options import MAX_LINE

_READ_SIZE = 1 << 16  # bytes; what a pipe holds on Linux
_READS_AHEAD = 64  # together one piece, after which a fast writer has to wait
_FEWEST_LINES = 4  # that show a layout: a header and three rows


class Pipe(text.Text):
    """An open stream. Its head is kept, and the rest can be read once.

    A thread does the reading, since a read blocks for as long as the writer is silent.
    """

    def __init__(self, name: str, stream: Any, encoding: str | None):
        super().__init__(name, "utf_8" if isinstance(stream, io.TextIOBase) else encoding)
        self._stream = stream
        self._queue: queue.Queue[bytes | Exception] = queue.Queue(_READS_AHEAD)
        self._thread = threading.Thread(target=self._read_stream, daemon=True)
        self._head = b""
        self._ended = False
        self._read_past_head = False

    def ready(self) -> bool:
        """Wait a second for the first lines, and say whether there are enough to show a layout."""
        if self._thread.ident is None:
            self._thread.start()
        elif self._read_past_head:
            raise GraphstreamError(f"{self.name} can be read only once. Save it to a file.")
        self._head += self._gather(text.POLLS_A_SECOND * text.POLL)
        return self._ended or self._head.count(b"\n") >= _FEWEST_LINES or len(self._head) > MAX_LINE

    def _read_stream(self) -> None:
        try:
            while piece := self._stream.read(_READ_SIZE):
                self._queue.put(piece.encode() if isinstance(piece, str) else piece)
            self._queue.put(b"")
        except (OSError, ValueError) as error:
            self._queue.put(error)

    def _gather(self, seconds: float) -> bytes:
        """What arrives in this time, up to a piece."""
        gathered = bytearray()
        deadline = time.monotonic() + seconds
        while len(gathered) < text.PIECE and not self._ended:
            try:
                piece = self._queue.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                break
            if isinstance(piece, Exception):
                raise GraphstreamError(f"Cannot read {self.name}: {piece}.")
            self._ended = not piece
            gathered += piece
        return bytes(gathered)

    def _pieces(self, live: bool) -> Iterator[bytes | None]:
        self.growing = not self._ended  # a stream that ends within its head is as good as a file
        yield self._head
        quiet_polls = 0
        while live and not self._ended:
            self._read_past_head = True
            if piece := self._gather(text.POLL):
                quiet_polls = 0
                yield piece
                continue
            quiet_polls += 1
            if quiet_polls % text.POLLS_A_SECOND == 0:
                yield None
        self.growing = not self._ended
