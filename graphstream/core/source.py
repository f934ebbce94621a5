"""What a source plugin implements, and the blocks of rows that it yields."""

import abc
import functools
import itertools
import math
import time
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.report import Report
from graphstream.core.traits import Traits
from graphstream.errors import listing
from graphstream.typing import Array

_LONGEST_WAIT = 1.0  # seconds without a block, so that the loop stays responsive

# A NaN with a mark in its spare bits, as R's NA is. It is missing to all arithmetic, and it keeps
# its meaning through every copy, frame and store.
_CLOSED_BITS = np.uint64(0x7FF8_0000_0000_C105)
CLOSED = float(_CLOSED_BITS.view(float))
"""The missing value of a series whose market is closed. It uses up none of a learner's patience.

Examples
--------
>>> import graphstream as gs
>>> model = gs.KernelSVARM(patience=5)
>>> model.learn_one({"coin": 0.1, "stock": 0.2})
>>> model.learn_many(pd.DataFrame({"coin": np.arange(20.0), "stock": gs.CLOSED}))
>>> model.nodes
['coin', 'stock']
"""


def is_closed(values: Array) -> Array:
    """Which cells hold `CLOSED`, and not just any NaN."""
    return np.asarray(values, float).view(np.uint64) == _CLOSED_BITS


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
        (rows, nodes) floats, with NaN where a value is missing, or `CLOSED` where its market is.
    gaps
        True on each row that no lag may reach back from. None when there is no such row.
    targets
        What the supervised steps of a pipeline learn from each row, if the source has that.

    Examples
    --------
    >>> block = Block(pd.Index([10, 11]), ("a", "b"), np.array([[1.0, 2.0], [3.0, np.nan]]))
    >>> block[1:].to_frame()
          a   b
    11  3.0 NaN
    """

    times: pd.Index
    nodes: tuple[Hashable, ...]
    values: Array
    gaps: Array | None = None
    targets: Array | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Array) -> "Block":
        gaps = None if self.gaps is None else self.gaps[rows]
        targets = None if self.targets is None else self.targets[rows]
        return Block(self.times[rows], self.nodes, self.values[rows], gaps, targets)

    def to_frame(self) -> pd.DataFrame:
        """The rows, labelled by time and node."""
        return pd.DataFrame(self.values, index=self.times, columns=list(self.nodes))


class Row(dict[Hashable, float]):
    """A row for ``learn_one``, without missing values, with its `time` and any `gap` before it."""

    __slots__ = ("closed", "gap", "time")
    closed: tuple[Hashable, ...]  # the nodes whose market is closed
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
    series
        The names of the series, if the source asks a vendor for them by name. A store then takes
        any revision of their values, and keeps the past of one that fails for a run.
    memory
        What the source carries from one run of a store to the next, such as its last prices. It is
        None without a store, and empty on the first run. To change it, assign a new dict.
    length
        The number of rows, where it is known beforehand or by the first block.
    rate
        Rows a second, for a signal that is sampled evenly.
    traits
        What a learner should know of the rows: see `Traits`.
    report
        What the source did to the data.
    sectors
        A label for each node that has one.
    annotations
        (time, text) marks on the stream, in time order. The list may grow while the source runs.
    status
        The state of a live feed, in a few words.
    trouble
        What is wrong with a live feed, for as long as it lasts. It is empty while all is well.
    files
        Every file that the source reads, so that no output overwrites one.

    Examples
    --------
    >>> class Two(Source):
    ...     def blocks(self):
    ...         yield Block(pd.Index([0, 1]), ("a", "b"), np.array([[1.0, 2.0], [3.0, np.nan]]))
    >>> list(Two())
    [{'a': 1.0, 'b': 2.0}, {'a': 3.0}]
    """

    every: int = 21
    live: bool = False
    series: Collection[Hashable] | None = None
    memory: dict[str, Any] | None = None
    length: int | None = None
    rate: float | None = None
    traits: Traits = Traits()
    trouble: str = ""

    def __init__(self) -> None:
        self.report = Report()
        self.sectors: dict[Hashable, str] = {}
        self.annotations: list[tuple[Any, str]] = []
        self.status = ""
        self.files: list[Path] = []

    @functools.cached_property
    def title(self) -> str:
        """What the data are, for the head of a picture: by default, the names of the files.

        Examples
        --------
        >>> open_source("market").title
        'Simulated data'
        """
        return listing([file.name for file in self.files], 2)

    @abc.abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The rows, from the start on each call.

        While it waits, a live source yields an empty block each second.
        """

    def behind(self) -> bool:
        """Whether live rows wait to be learned. The loop then skips snapshots, never rows.

        Examples
        --------
        >>> open_source("svar").behind()
        False
        """
        return False

    def next_row_in(self) -> float | None:
        """The seconds until a live row is expected: negative once it is late, None if unknown.

        It is infinite while nothing feeds the source. It may be called from another thread.

        Examples
        --------
        >>> print(open_source("svar").next_row_in())
        None
        """
        return None

    def identity(self) -> dict[str, Any]:
        """What decides the meaning of the rows, as JSON. A store resumes only on the same.

        Examples
        --------
        >>> open_source("svar", seed=1).identity() == open_source("svar", seed=2).identity()
        False
        """
        return {"source": type(self).__name__}

    def mark(self, graph: Graph) -> None:
        """Add to a snapshot what only the source knows.

        Examples
        --------
        >>> import graphstream as gs
        >>> graph = Graph(["BANK1"], gs.edge_table([], [], 1, [], True), directed=True)
        >>> open_source("market").mark(graph)
        >>> graph.sectors["BANK1"]
        'Banks'
        """
        graph.sectors = self.sectors
        graph.lineage["title"] = self.title
        graph.lineage.setdefault("files", set()).update(self._inputs)
        if self.sectors and graph.nodes and self.sectors.keys().isdisjoint(graph.nodes):
            listed = next(iter(self.sectors))
            self.report.add(
                f"No series has a sector: the names in sectors, such as {listed!r}, "
                "match none of them"
            )
        if self.rate:
            graph.info["rate"] = self.rate

    def would_read(self, path: Path) -> bool:
        """Whether a new file at this path would become an input, so no output may go there.

        Examples
        --------
        >>> open_source("svar").would_read(Path("edges.csv"))
        False
        """
        return False

    @functools.cached_property
    def _inputs(self) -> set[str]:
        return {str(file.absolute()) for file in self.files}

    def __iter__(self) -> Iterator[Row]:
        for block in self.blocks():
            yield from rows_of(block)
        self.report.announce()

    def to_frame(self) -> pd.DataFrame:
        """All the rows, as a learner sees them.

        Examples
        --------
        >>> source = open_source("svar", nodes=3, rows=50)
        >>> source.to_frame().columns.tolist()
        ['x0', 'x1', 'x2']
        """
        frames = [block.to_frame() for block in self.blocks() if len(block)]
        self.report.announce()
        return pd.concat(frames) if frames else pd.DataFrame(np.empty((0, 0)))


def rows_of(block: Block) -> Iterator[Row]:
    """A dict for each row of a block."""
    known = np.isfinite(block.values)
    closed = is_closed(block.values)
    complete = np.all(known, axis=1).tolist()
    gaps = [False] * len(block) if block.gaps is None else block.gaps.astype(bool).tolist()
    for at, moment in enumerate(block.times):
        pairs = zip(block.nodes, block.values[at].tolist(), strict=True)
        row = Row(pairs if complete[at] else itertools.compress(pairs, known[at].tolist()))
        row.time = moment
        row.gap = gaps[at]
        row.closed = () if complete[at] else tuple(itertools.compress(block.nodes, closed[at]))
        yield row


def paced(blocks: Iterable[Block], speed: float) -> Iterator[Block]:
    """Replay blocks at `speed` rows a second.

    A reader that falls behind gets the rows that are due together.

    Examples
    --------
    >>> block = Block(pd.RangeIndex(3), ("a",), np.ones((3, 1)))
    >>> sum(len(part) for part in paced([block], speed=1000))
    3
    """
    due = time.monotonic()  # of the next row
    for block in blocks:
        if not len(block):
            due = max(due, time.monotonic())
            yield block
        while len(block):
            wait = max(due - time.monotonic(), 0)
            time.sleep(min(wait, _LONGEST_WAIT))
            rows_due = math.floor((time.monotonic() - due) * speed) + 1
            count = min(max(rows_due, 0), len(block))
            yield block[:count]
            block = block[count:]
            due += count / speed


def open_source(spec: Any, **options: Any) -> Source:
    """Open a source.

    Parameters
    ----------
    spec
        A path, a list of paths, a DataFrame, ``"name:argument"``, a Source, or an iterable of
        dicts, which may be asynchronous.
    options
        The source's own parameters. Any source takes ``values="prices"``, for log returns with
        the clean-up that prices need.

    Examples
    --------
    >>> open_source("svar", nodes=3, rows=50).to_frame().shape
    (50, 3)
    """
    if isinstance(spec, Source) and not options:
        return spec
    name, argument = registry.find_source(spec)
    source: Source = registry.create("source", name, argument, **options)
    return source
