"""The rows of the table of targets."""

import os
import sys
from pathlib import Path

from timing import row

from suite.common import whole

_WITH_VERDICTS = bool(os.environ.get("BENCHMARK_VERDICTS"))


def judge(work, ours, measure, figure, least=None, most=None, unit="x"):
    """One row. A figure without a bound has no target."""
    verdict = ["", ""]
    if least is not None:
        verdict = [f"≥ {least:g}{unit}", "met" if figure >= least else "**missed**"]
    if most is not None:
        verdict = [f"≤ {most:g}{unit}", "met" if figure <= most else "**missed**"]
    row(work, ours, measure, f"{whole(figure)}{unit}", *(verdict if _WITH_VERDICTS else []))


def span(time):
    if time >= 1:
        return f"{whole(time)} s"
    if time >= 1e-3:
        return f"{whole(1e3 * time)} ms"
    return f"{whole(1e6 * time)} µs"


def faster(work, ours, peer, theirs, least=None):
    judge(work, span(ours), f"Speed against {peer}", theirs / ours, least=least)


def within(work, ours, peer, theirs, most=None):
    judge(work, span(ours), f"Time against {peer}", ours / theirs, most=most)


def real(name):
    """A file in the folder of real data. Without it, the part says so and ends."""
    path = Path(sys.argv[1], name)
    if not path.exists():
        print(f"Not run, for want of {path}.", file=sys.stderr)
        sys.exit()
    return path
