"""Sends a store's snapshots to sinks."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from graphstream.core.outputs import Outputs, Target
from graphstream.core.report import Report
from graphstream.core.source import Block, Source
from graphstream.store import reader

_POLL = 1.0  # seconds between two looks for new snapshots


class _Stored(Source):
    """Stands in for the source that a store was written from."""

    def __init__(self, path: Path, live: bool):
        super().__init__()
        self.path, self.live = path, live
        self.refresh()

    def blocks(self) -> Iterator[Block]:
        return iter(())

    def refresh(self) -> None:
        facts, report = reader.facts(self.path), Report()
        for line in facts["report"]["lines"]:
            report.add(line.removesuffix("."))
        self.report = report
        self.status = f"stored up to {facts['position']['time']}"
        self.inputs = [self.path, *map(Path, facts["settings"]["files"])]


def replay(
    path: str | os.PathLike[str], out: Iterable[Target], start: Any = None, end: Any = None, follow: bool = False
) -> None:
    """Write the snapshots from `start` to `end`. With `follow`, go on with each new one until Ctrl-C."""
    snapshots = reader.Snapshots(path, start, end)
    source = _Stored(snapshots.path, live=follow)
    outputs = Outputs(out, source.inputs)
    rows, number = -1, 0
    with contextlib.suppress(*[KeyboardInterrupt] * follow), outputs.opened(source):
        while True:
            # The last one is read again, since a later snapshot takes the number of a provisional one.
            for graph in snapshots[max(number - snapshots.numbers.start, 0) :]:
                if graph.info["rows"] > rows:
                    rows, source.sectors = graph.info["rows"], graph.sectors
                    outputs.write(graph)
            if not follow:
                return
            number = snapshots.numbers.stop - 1
            time.sleep(_POLL)
            snapshots = reader.Snapshots(path, start, end)
            source.refresh()
