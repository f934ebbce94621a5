"""What a store adds to a run at the default snapshot rate. The target is 10% at the most.

python benchmarks/store.py [LEARNER...]
"""

import itertools
import logging
import sys
import tempfile
from collections import deque
from functools import partial
from pathlib import Path
from typing import NamedTuple

from command import prices, python
from timing import best, header, once, row

import graphstream as gs

SIZES = ((10, 2500), (30, 1500), (100, 1500))  # nodes and rows
ROUNDS = 3


class Cost(NamedTuple):
    seconds: float
    stored_bytes: int


def run(frame, learner, stored=False, events=False):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.db"
        options = {"store": path if stored else None, "on_event": len if events else None}
        seconds = once(lambda: deque(gs.track(frame, learner, **options), maxlen=0))
        return Cost(seconds, path.stat().st_size if stored else 0)


def measure_library(learner, nodes, rows):
    frame = gs.open_source("market", nodes=nodes, rows=rows, seed=7).to_frame()
    snapshots = len(list(gs.track(frame, learner)))
    ways = ({}, {"events": True}, {"events": True, "stored": True})
    # The ways take turns, so that a slow spell of the machine falls on all of them.
    rounds = [[run(frame, learner, **way) for way in ways] for _ in range(ROUNDS)]
    plain, watched, stored = map(min, zip(*rounds, strict=True))
    seconds = [cost.seconds for cost in (plain, watched, stored)]
    added = [f"{stored.seconds / base.seconds - 1:.0%}" for base in (plain, watched)]
    kilobytes = round(stored.stored_bytes / snapshots / 1e3)
    row(learner, nodes, snapshots, *seconds, *added, kilobytes)


def measure_command(learner, nodes, rows):
    with tempfile.TemporaryDirectory() as folder:
        stores = (Path(folder) / f"{number}.db" for number in itertools.count())
        file = prices(folder, nodes, rows)
        track = partial(python, "-m", "graphstream", "track", file, "--learner", learner)
        plain, stored = best(track, lambda: track("--store", next(stores)))
    row(learner, nodes, rows, plain, stored, f"{stored / plain - 1:.0%}")


def main(*learners):
    learners = learners or ("svarm", "gradient", "laplacian")
    logging.getLogger("graphstream").setLevel(logging.ERROR)
    times = ("Plain (s)", "With events (s)", "With a store (s)")
    added = ("Added to plain", "Added to events")
    header("Learner", "Nodes", "Snapshots", *times, *added, "kB a snapshot")
    for learner in learners:
        for nodes, rows in SIZES:
            measure_library(learner, nodes, rows)
    times = ("Plain (s)", "With --store (s)")
    header("The command, from start to result", "Nodes", "Rows", *times, "Added")
    for learner in learners:
        measure_command(learner, *SIZES[-1])


if __name__ == "__main__":
    main(*sys.argv[1:])
