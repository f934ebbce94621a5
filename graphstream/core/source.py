"""What a source plugin implements, and the blocks of rows that it yields."""

import abc
import functools
import itertools
import math
import time
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.report import Report
from graphstream.typing import Array


@dataclass(frozen=True)
class Block:
    """Consecutive rows, ready to learn. A live row is a block of one.

    Attributes
    ----------
    times
        One time a row, rising: time stamps, seconds or row numbers.
    nodes
        The distinct names of the columns. They may differ from block to block.
    values
        (rows, nodes) floats, with NaN where a value is missing.
    gaps
        True on each row that no lag may reach back from. None when there is no such row.
    """

    times: pd.Index
    nodes: tuple[Hashable, ...]
    values: Array
    gaps: Array | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Array) -> "Block":
        gaps = None if self.gaps is None else self.gaps[rows]
        return Block(self.times[rows], self.nodes, self.values[rows], gaps)

    def to_frame(self) -> pd.DataFrame:
        """The rows, labelled by time and node."""
        return pd.DataFrame(self.values, index=self.times, columns=list(self.nodes))


class Row(dict[Hashable, float]):
    """One row for ``learn_one``, without its missing values. It knows its `time`, and if a `gap` precedes it."""

    __slots__ = ("gap", "time")
    gap: bool
    time: Any


class Source(abc.ABC):
    """A stream of rows. Implement `blocks`; iterating over a source gives a dict for each row.

    Attributes
    ----------
    every
        The suggested number of rows between snapshots.
    live
        Whether the source waits for rows that do not exist yet.
    names_its_series
        Whether `identity` lists the series. A store then resumes though one fails for a run.
    length
        The number of rows, where it is known beforehand or by the first block.
    rate
        Rows a second, for a signal that is sampled evenly.
    report
        What the source did to the data.
    sectors
        A label for each node that has one.
    annotations
        (time, text) marks on the stream, in time order. The list may grow while the source runs.
    status
        The state of a live feed, in a few words.
    files
        Every file that the source reads, so that no output overwrites one.
    """

    every: int = 21
    live: bool = False
    names_its_series: bool = False
    length: int | None = None
    rate: float | None = None

    def __init__(self) -> None:
        self.report = Report()
        self.sectors: dict[Hashable, str] = {}
        self.annotations: list[tuple[Any, str]] = []
        self.status = ""
        self.files: list[Path] = []

    @abc.abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The rows, from the start on each call. While it waits, a live source yields an empty block each second."""

    def behind(self) -> bool:
        """Whether live rows are waiting to be learned. The loop then skips snapshots, never rows."""
        return False

    def identity(self) -> dict[str, Any]:
        """What decides the meaning of the rows, as JSON. A store resumes only on a source of the same identity."""
        return {"source": type(self).__name__}

    def mark(self, graph: Graph) -> None:
        """Add to a snapshot what only the source knows."""
        graph.sectors = self.sectors
        graph.lineage.setdefault("files", set()).update(self._inputs)
        if self.sectors and graph.nodes and self.sectors.keys().isdisjoint(graph.nodes):
            listed = next(iter(self.sectors))
            self.report.add(f"No series has a sector: the names in sectors, such as {listed!r}, match none of them")
        if self.rate:
            graph.info["rate"] = self.rate

    def would_read(self, path: Path) -> bool:
        """Whether a new file at this path would become an input, as in a folder of tables. No output may go there."""
        return False

    @functools.cached_property
    def _inputs(self) -> set[str]:
        return {str(file.absolute()) for file in self.files}

    def __iter__(self) -> Iterator[Row]:
        for block in self.blocks():
            known = np.isfinite(block.values)
            gaps = [False] * len(block) if block.gaps is None else block.gaps.astype(bool).tolist()
            complete = np.all(known, axis=1).tolist()
            for at, (moment, whole, gap) in enumerate(zip(block.times, complete, gaps, strict=True)):
                pairs = zip(block.nodes, block.values[at].tolist(), strict=True)
                row = Row(pairs if whole else itertools.compress(pairs, known[at].tolist()))
                row.time, row.gap = moment, gap
                yield row
        self.report.announce()

    def to_frame(self) -> pd.DataFrame:
        """All the rows, as a learner sees them."""
        frames = [block.to_frame() for block in self.blocks() if len(block)]
        self.report.announce()
        return pd.concat(frames) if frames else pd.DataFrame(np.empty((0, 0)))


def paced(blocks: Iterable[Block], speed: float) -> Iterator[Block]:
    """Replay blocks at `speed` rows a second. A reader that falls behind gets the rows that are due together."""
    due = time.monotonic()
    for block in blocks:
        if not len(block):
            due = max(due, time.monotonic())
            yield block
        while len(block):
            time.sleep(min(max(due - time.monotonic(), 0), 1))
            count = min(max(math.floor((time.monotonic() - due) * speed) + 1, 0), len(block))
            yield block[:count]
            block, due = block[count:], due + count / speed


def open_source(spec: Any, **options: Any) -> Source:
    """A source from a path, a list of paths, a DataFrame or ``"name:argument"``."""
    if isinstance(spec, Source) and not options:
        return spec
    name, argument = registry.find_source(spec)
    source: Source = registry.create("source", name, argument, **options)
    return source
