"""The state format of saved models and of stores: a version, JSON, raw arrays and a checksum. It holds no code."""

import functools
import io
import json
import math
import os
import re
import secrets
import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from graphstream.errors import GraphstreamError
from graphstream.state import codec
from graphstream.typing import Array

VERSION = 1
_FAULTS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ImportError,
    ArithmeticError,
    RecursionError,
    struct.error,
)
_MAGIC = b"graphstream\0"
_HEAD = struct.Struct(
    "<12sIIQQ"
)  # magic, version, CRC-32 of all that follows, bytes of the layout, bytes of the JSON
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def save(learner: object, path: str | os.PathLike[str]) -> None:
    """Write a learner's whole state. It replaces only an earlier saved model, and only once it is complete."""
    pieces = pack(learner)
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f"{target.name}.{secrets.token_hex(3)}.partial")
    try:
        if target.exists() and not _is_replaceable(target):
            raise GraphstreamError(
                f"{path} exists, and is not a saved model. Choose another path, or remove it first."
            )
        with draft.open("xb") as file:
            try:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
                file.close()
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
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
    layout = _to_json(
        [(a.dtype.str, a.shape, "F" if a.flags.fnc else "C") for a in arrays]
    ).encode()
    pieces: list[Any] = [layout, text, *(array.ravel("A").view(np.uint8).data for array in arrays)]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return [_HEAD.pack(_MAGIC, VERSION, checksum, len(layout), len(text)), *pieces]


def unpack(data: bytes, name: str) -> Any:
    """The value in these bytes. `name` says in errors where they came from."""
    return read(io.BytesIO(data), len(data), name)


def read(file: BinaryIO, size: int, name: str) -> Any:
    """The value in a file of `size` bytes."""
    head = file.read(_HEAD.size)
    if not head.startswith(_MAGIC):
        raise GraphstreamError(
            f"{name} is not saved state of graphstream, or is corrupt. Check the path."
        )
    try:
        _, version, checksum, *lengths = _HEAD.unpack(head)
        check_version(version, name)
        text, arrays = _contents(file, size - _HEAD.size, lengths, checksum)
        return json.loads(text, object_hook=functools.partial(codec.decode, arrays))
    except GraphstreamError:
        raise
    except _FAULTS as error:
        raise damaged(name, error) from error


def check_version(version: int, name: str) -> None:
    """Refuse what a later release wrote."""
    if version > VERSION:
        raise GraphstreamError(
            f"{name} has the newer format version {version}, and this release reads {VERSION}. Upgrade graphstream."
        )


def damaged(name: object, cause: object) -> GraphstreamError:
    """The error for a file that is cut short or corrupt."""
    return GraphstreamError(
        f"{name} is cut short or corrupt ({cause!s:.80}). Restore a copy, or start a new file."
    )


def _contents(
    file: BinaryIO, size: int, lengths: list[int], checksum: int
) -> tuple[bytes, list[Array]]:
    if sum(lengths) > size:
        raise ValueError("it ends too soon")
    layout, text = map(file.read, lengths)
    kinds = [(_dtype(name), shape, order) for name, shape, order in json.loads(layout)]
    if any(min(shape, default=0) < 0 for _, shape, _ in kinds):
        raise ValueError("an array has a negative size")
    if (
        sum(lengths) + sum(dtype.itemsize * math.prod(map(int, shape)) for dtype, shape, _ in kinds)
        != size
    ):
        raise ValueError("its length is wrong")
    arrays = [np.empty(shape, dtype, order) for dtype, shape, order in kinds]
    found = zlib.crc32(text, zlib.crc32(layout))
    for array in arrays:
        memory = array.ravel("A").view(np.uint8).data
        file.readinto(memory)  # type: ignore[attr-defined]
        found = zlib.crc32(memory, found)
    if found != checksum:
        raise ValueError("its checksum is wrong")
    return text, arrays


@functools.lru_cache
def _dtype(name: str) -> np.dtype[Any]:
    if not re.fullmatch(rf"[<>|][{codec.DTYPES}]\d+(\[\w+\])?", name):
        raise ValueError("an array is not of numbers or text")
    return np.dtype(name)
