"""The bytes of saved state: a header, the arrays' layout, JSON and raw arrays. It holds no code."""

import functools
import io
import json
import math
import os
import re
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from graphstream.drafts import atomic_write
from graphstream.errors import GraphstreamError
from graphstream.state import codec
from graphstream.typing import Array

VERSION = 2

Readers = Mapping[int, codec.Builders]
"""How to decode each version of the format."""

CURRENT: Readers = {VERSION: codec.BUILDERS}

_MAGIC = b"graphstream\0"
_HEADER = struct.Struct("<12sIIQQ")
_FAULTS = (  # what bytes of the wrong shape can make the parsers and the builders raise
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    struct.error,
)
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class _Header(NamedTuple):
    magic: bytes
    version: int
    checksum: int  # the CRC-32 of all that follows
    layout_bytes: int
    json_bytes: int


def save(model: object, path: str | os.PathLike[str]) -> None:
    """Write a saved model. It replaces only another, and only once it is whole."""
    pieces = pack(model)
    target = Path(path).expanduser()
    try:
        if target.exists() and not _is_replaceable(target):
            raise GraphstreamError(
                f"{path} exists, and is not a saved model. Choose another path, or remove it first."
            )
        with atomic_write(target, durable=True) as file:
            file.writelines(pieces)
    except OSError as error:
        raise GraphstreamError(
            f"Cannot write {path}: {error.strerror}. Choose another path."
        ) from error


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) in (b"", _MAGIC)


def pack(value: Any) -> list[Any]:
    """A value as pieces of bytes, to be written in order. They share the memory of its arrays."""
    arrays: list[Array] = []
    text = _to_json(codec.encode(value, arrays)).encode()
    layout = _to_json([_describe(array) for array in arrays]).encode()
    pieces: list[Any] = [layout, text, *map(_memory, arrays)]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    header = _HEADER.pack(_MAGIC, VERSION, checksum, len(layout), len(text))
    return [header, *pieces]


def to_bytes(value: Any) -> bytes:
    """A value in one piece."""
    return b"".join(pack(value))


def unpack(data: bytes, name: str, readers: Readers = CURRENT) -> Any:
    """The value in these bytes. `name` says in errors where they came from."""
    return read(io.BytesIO(data), len(data), name, readers)


def read(file: BinaryIO, size: int, name: str, readers: Readers = CURRENT) -> Any:
    """The value in a file of `size` bytes."""
    start = file.read(_HEADER.size)
    if not start.startswith(_MAGIC):
        raise GraphstreamError(
            f"{name} is not saved state of graphstream, or is corrupt. Check the path."
        )
    if len(start) < _HEADER.size:
        raise damaged(name, "it ends too soon")
    header = _Header(*_HEADER.unpack(start))
    check_version(header.version, name)
    if header.version not in readers:
        raise damaged(name, f"its format version is {header.version}")
    try:
        text, arrays = _read_contents(file, size - _HEADER.size, header)
    except _FAULTS as error:
        raise damaged(name, error) from error

    # The checksum holds, so whatever fails from here on is no damage to the file.
    decode = functools.partial(codec.decode, arrays, readers[header.version])
    try:
        return json.loads(text, object_hook=decode)
    except GraphstreamError as error:
        raise GraphstreamError(f"{name} cannot be opened. {error}") from error
    except _FAULTS as error:
        raise GraphstreamError(
            f"{name} does not fit today's classes ({error!r:.120}). "
            "Open it with the code that saved it."
        ) from error


def check_version(version: int, name: str) -> None:
    """Refuse what a later release wrote."""
    if version > VERSION:
        raise GraphstreamError(
            f"{name} has the newer format version {version}, and this release reads {VERSION}. "
            "Upgrade graphstream."
        )


def damaged(name: object, cause: object) -> GraphstreamError:
    """The error for a file that is cut short or corrupt."""
    return GraphstreamError(
        f"{name} is cut short or corrupt ({cause!s:.80}). Restore a copy, or start a new file."
    )


def _describe(array: Array) -> tuple[str, tuple[int, ...], str]:
    order = "F" if array.flags.fnc else "C"
    return array.dtype.str, array.shape, order


def _memory(array: Array) -> memoryview:
    return array.ravel("A").view(np.uint8).data


def _read_contents(file: BinaryIO, size: int, header: _Header) -> tuple[bytes, list[Array]]:
    """The JSON and the arrays in the `size` bytes after the header."""
    array_bytes = size - header.layout_bytes - header.json_bytes
    if array_bytes < 0:
        raise ValueError("it ends too soon")
    layout = file.read(header.layout_bytes)
    text = file.read(header.json_bytes)
    arrays = _allocate(layout, array_bytes)
    checksum = zlib.crc32(text, zlib.crc32(layout))
    for memory in map(_memory, arrays):
        file.readinto(memory)  # type: ignore[attr-defined]
        checksum = zlib.crc32(memory, checksum)
    if checksum != header.checksum:
        raise ValueError("its checksum is wrong")
    return text, arrays


def _allocate(layout: bytes, size: int) -> list[Array]:
    """Empty arrays. Their sizes are checked first, so that a damaged one takes no memory."""
    described = json.loads(layout)
    total = 0
    for dtype, shape, _ in described:
        if min(shape, default=0) < 0:
            raise ValueError("an array has a negative size")
        total += _dtype(dtype).itemsize * math.prod(map(int, shape))
    if total != size:
        raise ValueError("its length is wrong")
    return [np.empty(shape, _dtype(dtype), order) for dtype, shape, order in described]


@functools.lru_cache
def _dtype(name: str) -> np.dtype[Any]:
    if not re.fullmatch(rf"[<>|][{codec.DTYPES}]\d+(\[\w+\])?", name):
        raise ValueError("an array is not of numbers or text")
    return np.dtype(name)
