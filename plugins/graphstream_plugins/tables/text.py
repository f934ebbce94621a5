"""Whole lines of text, from memory or from a file that may grow."""

import abc
import codecs
import contextlib
import io
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
from bs4 import UnicodeDammit

from graphstream import GraphstreamError
from graphstream.errors import writable
from graphstream_plugins.tables.options import MAX_LINE

PIECE = 4 << 20  # bytes read at once
_FIRST_PIECE = 1 << 18  # smaller, since a file's first piece is read several times
COMPRESSED = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
POLL = 0.1  # seconds between two looks for more input
POLLS_A_SECOND = 10
_TAIL = 4096  # bytes that show whether a followed file was appended to or written anew
_LONGEST_CELL = 4096  # characters; a quote that stays open for longer is taken for a stray one
_ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]  # without a byte order mark, the first to fit
_BYTE_ORDER_MARK = "\ufeff"


class Text(abc.ABC):
    """A stream of bytes, decoded and cut at line ends.

    Attributes
    ----------
    growing
        Whether more may be written. A last line without its end then waits, and a bad cell or
        line costs only its own values.
    """

    def __init__(self, name: str, encoding: str | None = None):
        self.name = writable(name)
        self.encoding = encoding
        self.growing = False

    @abc.abstractmethod
    def _pieces(self, live: bool) -> Iterator[bytes | None]:
        """The bytes from the start, with a None for each quiet second."""

    def lines(self, live: bool) -> Iterator[str | None]:
        """Runs of whole lines, with a None for each quiet second."""
        decoder = None
        rest = ""
        for piece in self._pieces(live):
            if piece is None:
                yield None
                continue
            is_first = decoder is None
            decoder = decoder or self._decoder(piece)
            try:
                text = rest + decoder.decode(piece)
            except UnicodeError:
                message = f"{self.name} is not {self.encoding} text. Give encoding=NAME."
                raise GraphstreamError(message) from None
            if is_first:
                text = text.lstrip(_BYTE_ORDER_MARK)
            end = _end_of_rows(text, len(piece))
            rest = text[end:]
            if len(rest) > MAX_LINE:
                raise GraphstreamError(
                    f"{self.name} has a line past the limit of {MAX_LINE:,} characters."
                )
            if end:
                yield text[:end]
        if rest and not self.growing:
            yield rest

    def _decoder(self, first_piece: bytes) -> io.IncrementalNewlineDecoder:
        if not self.encoding:
            # An even number of bytes up to a line's end cuts no character of UTF-8 or UTF-16.
            end = max(first_piece.rfind(b"\n"), first_piece.rfind(b"\r")) + 1
            found = UnicodeDammit(first_piece[: end - end % 2], user_encodings=_ENCODINGS)
            self.encoding = found.original_encoding or _ENCODINGS[0]
        errors = "backslashreplace" if self.growing else "strict"
        decoder = codecs.getincrementaldecoder(self.encoding)(errors)
        return io.IncrementalNewlineDecoder(decoder, translate=True)


def _end_of_rows(text: str, piece_size: int) -> int:
    """Where the last whole row ends. A line end within a quoted cell does not end a row."""
    end = text.rfind("\n") + 1
    within_quotes = '"' in text and text.count('"', 0, end) % 2 == 1
    if within_quotes and piece_size > _LONGEST_CELL:  # a live trickle is never held up
        last_quote = text.rfind('"', 0, end)
        row_start = text.rfind("\n", 0, last_quote) + 1
        if row_start and end - row_start < _LONGEST_CELL:
            return row_start
    return end


class Memory(Text):
    """Text that is at hand."""

    def __init__(self, name: str, text: str):
        super().__init__(name, "utf_8")
        self._data = text.encode()

    def _pieces(self, live: bool) -> Iterator[bytes | None]:
        for start in range(0, len(self._data), PIECE):
            yield self._data[start : start + PIECE]


class File(Text):
    """A file, perhaps compressed. Following it ends when it is written anew, or rotated."""

    def __init__(self, path: Path, encoding: str | None, growing: bool):
        super().__init__(str(path), encoding)
        self.path = path
        self._compression = COMPRESSED.get(path.suffix)
        self.growing = growing and not self._compression

    def _pieces(self, live: bool) -> Iterator[bytes | None]:
        place = _Place()
        with self.path.open("rb", buffering=0) as file:
            stream = pa.input_stream(file, self._compression) if self._compression else file
            while piece := stream.read(PIECE if place.offset else _FIRST_PIECE):
                place.advance(piece)
                yield piece
            if not (live and self.growing):
                return
            if os.name == "nt":  # where a file that is open cannot be rotated
                file.close()
            yield from self._follow(place)
            yield from self._last_lines(file, place)

    def _follow(self, place: "_Place") -> Iterator[bytes | None]:
        yield None  # all that there is has been read, even if the writer never rests
        quiet_polls = 0
        while (piece := place.read_on(self.path)) is not None:
            if piece:
                quiet_polls = 0
                yield piece
                continue
            quiet_polls += 1
            if quiet_polls % POLLS_A_SECOND == 0:
                yield None
            else:
                time.sleep(POLL)

    def _last_lines(self, file: IO[bytes], place: "_Place") -> Iterator[bytes]:
        """What was appended just before a rotation: to the file that was moved, or its copy."""
        while not file.closed and (piece := place.read_from(file)):
            yield piece
        with contextlib.suppress(OSError):
            for other in self.path.parent.iterdir():
                is_copy = other.name.startswith(self.path.stem) and other.is_file()
                while is_copy and (piece := place.read_on(other)):
                    yield piece


class _Place:
    """How far a file has been read, and the bytes just before, by which it is recognised."""

    def __init__(self) -> None:
        self.offset = 0
        self._tail = b""

    def advance(self, piece: bytes) -> None:
        self.offset += len(piece)
        self._tail = (self._tail + piece[-_TAIL:])[-_TAIL:]

    def read_from(self, file: IO[bytes]) -> bytes | None:
        """The next bytes, or None if this is not the file that was read so far."""
        file.seek(self.offset - len(self._tail))
        if file.read(len(self._tail)) != self._tail:
            return None
        piece = file.read(PIECE)
        self.advance(piece)
        return piece

    def read_on(self, path: Path) -> bytes | None:
        try:
            with path.open("rb") as file:
                return self.read_from(file)
        except (FileNotFoundError, PermissionError):  # as Windows says of a file being replaced
            return None
