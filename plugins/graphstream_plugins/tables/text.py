"""Whole lines of text, from memory or from a file that may grow."""

import abc
import codecs
import io
import time
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import pyarrow as pa

from graphstream import GraphstreamError
from graphstream_plugins.tables.options import MAX_LINE

PIECE = 4 << 20  # bytes read at once
_FIRST_PIECE = 1 << 18  # smaller, since a file's first piece is read several times
COMPRESSED = (".gz", ".bz2", ".zst")
POLL = 0.1  # seconds between two looks for more input
POLLS_A_SECOND = 10
_TAIL = 4096  # bytes that show whether a followed file was appended to or written anew
_LONGEST_CELL = 4096  # characters; a quote that stays open for longer is taken for a stray one
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]  # what spreadsheets and shells write
_ENCODING_SAMPLE = 1 << 16  # bytes
_UTF16_SAMPLE = 64  # bytes; an even number, so that no character is cut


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
        decoder = None
        rest = ""
        for piece in self._pieces(live):
            if piece is None:
                yield None
                continue
            decoder = decoder or self._decoder(piece)
            try:
                text = rest + decoder.decode(piece)
            except UnicodeError:
                message = f"{self.name} is not {self.encoding} text. Give encoding=NAME."
                raise GraphstreamError(message) from None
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
        self.encoding = self.encoding or _guess_encoding(first_piece)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        return io.IncrementalNewlineDecoder(decoder, translate=True)


def _guess_encoding(piece: bytes) -> str:
    if b"\0" in piece[:8]:  # UTF-16, where a line does not end with the byte of a newline
        end = _UTF16_SAMPLE
    else:
        end = piece.rfind(b"\n", 0, _ENCODING_SAMPLE) + 1 or _ENCODING_SAMPLE
    found = charset_normalizer.from_bytes(
        piece[:end], cp_isolation=_ENCODINGS, threshold=1, steps=1
    )
    best = found.best()
    return best.encoding if best else "utf_8"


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
    """A file, perhaps compressed. Following it ends when it is written anew."""

    def __init__(self, path: Path, encoding: str | None, growing: bool):
        super().__init__(str(path), encoding)
        self.path = path
        self._compressed = path.suffix in COMPRESSED
        self.growing = growing and not self._compressed

    def _pieces(self, live: bool) -> Iterator[bytes | None]:
        offset = 0
        tail = b""
        with pa.input_stream(self.path) if self._compressed else self.path.open("rb") as stream:
            while piece := stream.read(PIECE if offset else _FIRST_PIECE):
                offset += len(piece)
                tail = (tail + piece[-_TAIL:])[-_TAIL:]
                yield piece
        if live and self.growing:
            yield from self._follow(offset, tail)

    def _follow(self, offset: int, tail: bytes) -> Iterator[bytes | None]:
        quiet_polls = 0
        while (piece := self._appended(offset, tail)) is not None:
            if piece:
                offset += len(piece)
                tail = (tail + piece)[-_TAIL:]
                quiet_polls = 0
                yield piece
                continue
            quiet_polls += 1
            if quiet_polls % POLLS_A_SECOND == 0:
                yield None
            else:
                time.sleep(POLL)

    def _appended(self, offset: int, tail: bytes) -> bytes | None:
        """The bytes after `offset`, or None if the file no longer has `tail` before it."""
        try:
            with self.path.open("rb") as stream:
                stream.seek(offset - len(tail))
                if stream.read(len(tail)) != tail:
                    return None
                return stream.read(PIECE)
        except FileNotFoundError:
            return None
