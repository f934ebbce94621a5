"""Sends a store's snapshots to sinks."""

import bisect
import contextlib
import math
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from graphstream.core.graph import Graph
from graphstream.core.outputs import Outputs, Target
from graphstream.core.report import Report
from graphstream.core.source import Block, Source
from graphstream.store import reader, writer
from graphstream.times import format_time

_POLL_SECONDS = 1.0  # between two looks for new snapshots


class _Stored(Source):
    """Stands in for the source that a store was written from."""

    def __init__(self, path: Path, live: bool):
        super().__init__()
        self.path = path
        self.live = live
        self.refresh()

    def blocks(self) -> Iterator[Block]:
        return iter(())

    def next_row_in(self) -> float | None:
        return None if self._is_written else math.inf

    def refresh(self) -> None:
        """Take up what a run has written since."""
        self._is_written = self.live and writer.is_locked(self.path)
        facts = reader.facts(self.path)
        report = Report()
        for line in facts["report"]["lines"]:
            report.add(line.removesuffix("."))
        self.report = report
        self.status = f"stored up to {format_time(facts['position']['time'])}"
        self.inputs = [self.path, *map(Path, facts["settings"]["files"])]


def replay(
    path: str | os.PathLike[str],
    out: Iterable[Target],
    start: Any = None,
    end: Any = None,
    follow: bool = False,
) -> None:
    """Write the snapshots from `start` to `end`, and with `follow` each new one until Ctrl-C."""
    snapshots = reader.Snapshots(path, start, end)
    source = _Stored(snapshots.path, live=follow)
    outputs = Outputs(out, source.inputs)
    graphs = _followed(snapshots, source, start, end) if follow else snapshots
    ending = contextlib.suppress(KeyboardInterrupt) if follow else contextlib.nullcontext()
    with ending, outputs.opened(source):
        for graph in graphs:
            source.sectors = graph.sectors
            outputs.write(graph)


def _followed(
    snapshots: reader.Snapshots, source: _Stored, start: Any, end: Any
) -> Iterator[Graph]:
    """These snapshots, and then each that a run adds, without end."""
    next_number = 0
    while True:
        n_read = bisect.bisect_left(snapshots.numbers, next_number)
        yield from snapshots[n_read:]
        if snapshots:
            next_number = snapshots.numbers[-1] + 1
        time.sleep(_POLL_SECONDS)
        snapshots = reader.Snapshots(source.path, start, end)
        source.refresh()
