"""What every benchmark shares: fair timing, and a table of ratios against their targets."""

import time

from threadpoolctl import threadpool_limits


def seconds(work, repeats=3, threads=1):
    """The best wall time of `work()`, after one call that compiles and warms it."""
    work()
    with threadpool_limits(threads):
        return min(once(work) for _ in range(repeats))


def best(*works, repeats=3, warm=True):
    """The least wall time of each, taken in turns, by default after one round that warms them."""
    for work in works if warm else ():
        work()
    rounds = [[once(work) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def once(work):
    """The wall time of one call."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(*cells):
    """Print one row of a Markdown table."""
    print(
        "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def header(*cells):
    """Start a Markdown table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))
