"""What a store does with blocks of rows: packs, joins, sums up and sets them aside."""

import functools
import zlib
from collections.abc import Hashable, Iterator, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd

from graphstream.core.source import Block, is_closed
from graphstream.state import container
from graphstream.typing import Array

_MODULUS = 2**64
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with evenly spread bits: 2⁶⁴ over the golden ratio
_HALF_WORD = np.uint64(32)


def compact(block: Block) -> Block:
    """A copy with only the series that have a value, or are closed. Others teach nothing."""
    known = np.isfinite(block.values) | is_closed(block.values)
    values = np.where(known, block.values, np.nan).astype(float, copy=False)
    present: Array = np.any(known, axis=0)
    if present.all():
        return Block(block.times, block.nodes, values, block.gaps)
    nodes = tuple(node for node, kept in zip(block.nodes, present, strict=True) if kept)
    return Block(block.times, nodes, values.compress(present, axis=1), block.gaps)


def gaps_of(block: Block) -> Array:
    """True on each row that follows a gap."""
    return np.zeros(len(block), bool) if block.gaps is None else block.gaps.astype(bool)


def join(blocks: Sequence[Block], nodes: Sequence[Hashable] | None = None) -> Block:
    """Consecutive blocks as a new one, with these series or else with all of theirs."""
    if nodes is None:
        nodes = list(dict.fromkeys(node for block in blocks for node in block.nodes))
    column_of = {node: at for at, node in enumerate(nodes)}
    values = np.full((sum(map(len, blocks)), len(nodes)), np.nan)
    start = 0
    for block in blocks:
        columns = np.array([column_of.get(node, -1) for node in block.nodes], int)
        wanted = columns >= 0
        values[start : start + len(block), columns[wanted]] = block.values[:, wanted]
        start += len(block)
    first, *others = [block.times for block in blocks if len(block)] or [blocks[0].times]
    times = first.append([_in_zone_of(first, other) for other in others])
    return Block(times, tuple(nodes), values, np.concatenate([gaps_of(block) for block in blocks]))


def _in_zone_of(model: pd.Index, times: Any) -> pd.Index:
    """Times in two zones would be joined as plain objects."""
    zone = getattr(model, "tz", None)
    return times.tz_convert(zone) if zone and getattr(times, "tz", None) else times


def digest(block: Block, number: int, earlier: int) -> int:
    """The checksum of a stream after this block, whose first row has this `number`.

    It is a sum over the cells, so it does not depend on how the rows were cut into blocks, on the
    order of the series, or on series without a value.
    """
    values = np.ascontiguousarray(block.values, float)
    row_keys = _mixed(np.arange(number + 1, number + 1 + len(block), dtype=np.uint64))
    cells = _mixed(_mixed(values.view(np.uint64) ^ _node_keys(block.nodes)) + row_keys[:, None])
    total = int(cells.sum(where=np.isfinite(values)))
    total += int(row_keys.sum()) + int(row_keys[gaps_of(block)].sum())
    return (earlier + total) % _MODULUS


def _mixed(words: Array) -> Array:
    words = words * _MIXER
    return words ^ (words >> _HALF_WORD)


@functools.lru_cache(maxsize=4)
def _node_keys(nodes: tuple[Hashable, ...]) -> Array:
    return _mixed(np.array([zlib.crc32(str(node).encode()) for node in nodes], np.uint64))


def to_bytes(blocks: Sequence[Block]) -> bytes:
    """Blocks as one record."""
    fields = [[block.times, block.nodes, block.values, block.gaps] for block in blocks]
    return container.to_bytes(fields)


class Spool:
    """Rows set aside in a file, since a pipe cannot be read twice and memory may not hold them.

    Attributes
    ----------
    digest
        Their checksum.
    """

    def __init__(self, file: IO[bytes]):
        self.digest = 0
        self._file = file
        self._sizes: list[int] = []
        self._n_rows = 0

    def __len__(self) -> int:
        return self._n_rows

    def add(self, block: Block) -> None:
        """Set the next rows aside."""
        if len(block):
            self.digest = digest(block, self._n_rows, self.digest)
            self._n_rows += len(block)
            self._sizes.append(self._file.write(to_bytes([compact(block)])))

    def __iter__(self) -> Iterator[Block]:
        self._file.seek(0)
        for size in self._sizes:
            (fields,) = container.unpack(self._file.read(size), "A temporary file")
            yield Block(*fields)
