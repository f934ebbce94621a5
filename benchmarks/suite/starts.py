"""Work in a new process: compiling, starting up, and one batch fit."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import baselines
import command
from timing import best, once

from suite.common import LEARNERS, network
from suite.verdicts import faster, within

RELEASE = os.environ.get("BENCHMARK_RELEASE")

_BATCH = """
import time, graphstream as gs
frame = gs.open_source("svar", nodes=100, rows=1000, nonlinear=0.5, seed=90_210).to_frame()
gs.fit_svarm(frame.iloc[:200, :5])
start = time.perf_counter()
gs.fit_svarm(frame)
print(time.perf_counter() - start)
"""


def python(*arguments, checkout=None, **variables):
    """The output of Python in an empty folder, with this graphstream or that of a checkout."""
    if checkout:
        root = Path(checkout).resolve()
        variables["PYTHONPATH"] = os.pathsep.join([str(root), str(root / "plugins")])
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, *map(str, arguments)]
        settings = os.environ | variables
        return subprocess.run(
            line, check=True, capture_output=True, cwd=folder, env=settings
        ).stdout


def batch():
    work = "`fit_svarm`, 100 nodes, 1,000 rows"
    ours = float(python("-c", _BATCH))
    if RELEASE:
        faster(work, ours, "the earlier release", float(python("-c", _BATCH, checkout=RELEASE)), 4)
    else:
        values = network(100, 1000).to_frame().to_numpy()
        faster(work, ours, "`lasso_var`", once(partial(baselines.lasso_var, values, 2)))


def first_and_later_run(checkout=None):
    """The seconds of a small job with an empty cache, and then with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        job = ["-m", "graphstream", "track", "market"]
        run = partial(python, *job, checkout=checkout, NUMBA_CACHE_DIR=cache)
        return once(run), once(run)


def compiling():
    work = "Compiling, in the first `graphstream track market`"
    first, later = first_and_later_run()
    if RELEASE:
        their_first, their_later = first_and_later_run(RELEASE)
        within(work, first - later, "the earlier release", their_first - their_later, 0.5)
    else:
        within(work, first - later, "a later run", later)


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        small = command.prices(folder, 10, 500)
        start = partial(python, "-m", "graphstream")
        runs = (partial(start, "track", small, "--learner", name) for name in LEARNERS)
        importing = partial(python, "-c", "import pandas")
        pandas, usage, *times = best(importing, partial(start, "--help"), *runs, repeats=1)
    within("`graphstream --help`", usage, "`import pandas`", pandas, 1)
    for name, time in zip(LEARNERS, times, strict=True):
        within(f"A small file from start to result, {name}", time, "`import pandas`", pandas, 5)
