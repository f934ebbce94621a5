"""From 5 to 2,000 nodes, and to ten times the usual length.

Each run has a new process, for its peak memory.
"""

from collections import deque

from timing import header, once, row

import graphstream as gs
from suite.common import (
    LEARNERS,
    apart,
    at_once,
    create,
    latencies,
    peak_mb,
    percentiles,
    suited,
    whole,
)

CAP = 100  # seconds


def warm(name):
    at_once(create(name), suited(name, 20, 1200).to_frame())


def stream(name, nodes, rows, every):
    """Seconds a row through `track`, the simulator included, and the peak memory."""
    warm(name)
    time = once(lambda: deque(gs.track(suited(name, nodes, rows), name, every), maxlen=0))
    return time / rows, peak_mb()


def row_by_row(name, nodes, rows):
    warm(name)
    model = create(name)
    times = latencies(model.learn_one, suited(name, nodes, rows))
    return (
        rows / times.sum(),
        *percentiles(times, 1e6),
        1e3 * times.max(),
        1e3 * once(model.graph),
        peak_mb(),
    )


def main():
    delays = "p50, µs", "p99, µs", "Slowest, ms"
    header("Learner", "Nodes", "Rows", "learn_one, rows/s", *delays, "graph(), ms", "Peak MB")
    for name in LEARNERS:
        warm(name)
        for nodes, rows in ((5, 8192), (50, 8192), (500, 2048), (2000, 512)):
            found = apart(row_by_row, name, nodes, rows, cap=CAP)
            row(
                name,
                f"{nodes:,}",
                f"{rows:,}",
                *(map(whole, found) if found else [f"stopped at {CAP} s", *[""] * 5]),
            )
    lengths = 8000, 80_000
    columns = (f"{unit}, {rows:,} rows" for unit in ("µs a row", "Peak MB") for rows in lengths)
    header("track, 30 nodes, a graph every 500 rows", *columns)
    for name in LEARNERS:
        times, peaks = zip(*(apart(stream, name, 30, rows, 500) for rows in lengths), strict=True)
        row(name, *(1e6 * time for time in times), *map(whole, peaks))
