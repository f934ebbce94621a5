"""Whole lines of text, from a file that may grow or from a pipe."""

import abc
import codecs
import io
import itertools
import queue
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from graphstream import GraphstreamError
from graphstream_plugins.sources.files.options import MAX_LINE

PIECE = 4 << 20  # bytes read at once
_FIRST = 1 << 18  # bytes of a file's first piece, which is read several times
COMPRESSED = (".gz", ".bz2", ".zst")
POLL = 0.1  # seconds
_TAIL = 4096  # bytes that show whether a followed file was appended to or written anew


class Text(abc.ABC):
    """A stream of bytes, decoded and cut at line ends."""

    def __init__(self, name: str, encoding: str | None = None):
        self.name = name
        self.encoding = encoding
        self.growing = False  # whether a last line without its end may still be in writing

    @abc.abstractmethod
    def _pieces(self, live: bool) -> Iterator[bytes | None]:
        """The bytes from the start, with a None for each quiet second."""

    def lines(self, live: bool) -> Iterator[str | None]:
        """Runs of whole lines, with a None for each quiet second."""
        decoder, rest = None, ""
        for piece in self._pieces(live):
            if piece is None:
                yield None
                continue
            decoder = decoder or io.IncrementalNewlineDecoder(self._decoder(piece), translate=True)
            try:
                text = rest + decoder.decode(piece)
            except UnicodeError:
                raise GraphstreamError(
                    f"{self.name} is not {self.encoding} text. Give encoding=NAME."
                ) from None
            end = text.rfind("\n") + 1
            if '"' in text and text.count('"', 0, end) % 2:  # a quoted cell may hold a line end
                start = text.rfind("\n", 0, text.rfind('"', 0, end)) + 1
                end = start if start and end - start < _TAIL < len(piece) else end
            rest = text[end:]
            if len(rest) > MAX_LINE:
                raise GraphstreamError(
                    f"{self.name} has a line past the limit of {MAX_LINE:,} characters."
                )
            if end:
                yield text[:end]
        if rest and not self.growing:
            yield rest

    def _decoder(self, first: bytes) -> codecs.IncrementalDecoder:
        if not self.encoding:
            start = (
                first[: first.rfind(b"\n", 0, 1 << 16) + 1 or 1 << 16]
                if b"\0" not in first[:8]
                else first[:64]
            )
            usual = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
            found = charset_normalizer.from_bytes(
                start, cp_isolation=usual, threshold=1, steps=1
            ).best()
            self.encoding = found.encoding if found else "utf_8"
        return codecs.getincrementaldecoder(self.encoding)()


class Memory(Text):
    """Text that is at hand."""

    def __init__(self, name: str, text: str):
        super().__init__(name, "utf_8")
        self.data = text.encode()

    def _pieces(self, live: bool) -> Iterator[bytes | None]:
        return (self.data[at : at + PIECE] for at in range(0, len(self.data), PIECE))


class File(Text):
    """A file, perhaps compressed. Following it ends when it is written anew."""

    def __init__(self, path: Path, encoding: str | None, growing: bool):
        super().__init__(str(path), encoding)
        self.path = path
        self.growing = growing and path.suffix not in COMPRESSED

    def _pieces(self, live: bool) -> Iterator[bytes | None]:
        offset, tail = 0, b""
        with (
            pa.input_stream(self.path)
            if self.path.suffix in COMPRESSED
            else self.path.open("rb") as stream
        ):
            while piece := stream.read(PIECE if offset else _FIRST):
                offset, tail = offset + len(piece), (tail + piece[-_TAIL:])[-_TAIL:]
                yield piece
        quiet = itertools.count(1)
        while live and self.growing and (more := self._appended(offset, tail)) is not None:
            if more:
                offset, tail, quiet = offset + len(more), (tail + more)[-_TAIL:], itertools.count(1)
                yield more
            elif next(quiet) % 10 == 0:
                yield None
            else:
                time.sleep(POLL)

    def _appended(self, offset: int, tail: bytes) -> bytes | None:
        try:
            with self.path.open("rb") as stream:
                stream.seek(offset - len(tail))
                return stream.read(PIECE) if stream.read(len(tail)) == tail else None
        except FileNotFoundError:
            return None


class Pipe(Text):
    """Standard input or another open stream. Its head is kept, and the rest can be read once."""

    def __init__(self, name: str, stream: Any, encoding: str | None):
        super().__init__(name, "utf_8" if isinstance(stream, io.TextIOBase) else encoding)
        self._ended = False
        self._stream = stream
        self._queue: queue.Queue[bytes | Exception] = queue.Queue(64)
        self._thread = threading.Thread(target=self._pump, daemon=True)
        self._head = b""
        self._spent = False

    def ready(self) -> bool:
        """Wait a second for the first lines, and say whether there are enough to show a layout."""
        if self._thread.ident is None:
            self._thread.start()
        elif self._spent:
            raise GraphstreamError(f"{self.name} can be read only once. Save it to a file.")
        self._head += self._gather(10 * POLL)
        return self._ended or self._head.count(b"\n") >= 4 or len(self._head) > MAX_LINE

    def _pump(self) -> None:
        try:
            while piece := self._stream.read(1 << 16):
                self._queue.put(piece.encode() if isinstance(piece, str) else piece)
            self._queue.put(b"")
        except (OSError, ValueError) as error:
            self._queue.put(error)

    def _gather(self, seconds: float) -> bytes:
        """What arrives in this time, up to a piece. A stream that ends within its head is as good as a file."""
        gathered, deadline = bytearray(), time.monotonic() + seconds
        while len(gathered) < PIECE and not self._ended:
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
        self.growing = not self._ended
        yield self._head
        quiet = itertools.count(1)
        while live and not self._ended:
            self._spent = True
            if piece := self._gather(POLL):
                quiet = itertools.count(1)
                yield piece
            elif next(quiet) % 10 == 0:
                yield None
        self.growing = not self._ended
