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

from command import best, prices, python
from timing import header, once, row

import graphstream as gs

SIZES = ((10, 2500), (30, 1500), (100, 1500))


def run(frame, learner, stored, events):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.db"
        options = {"store": path if stored else None, "on_event": len if events else None}
        seconds = once(lambda: deque(gs.track(frame, learner, **options), maxlen=0))
        return seconds, path.stat().st_size if stored else 0


def main(*learners):
    learners = learners or ("svarm", "gradient", "laplacian")
    logging.getLogger("graphstream").setLevel(logging.ERROR)
    header(
        "Learner",
        "Nodes",
        "Snapshots",
        "Plain (s)",
        "With events (s)",
        "With a store (s)",
        "Added to plain",
        "Added to events",
        "kB a snapshot",
    )
    for learner in learners:
        for nodes, rows in SIZES:
            frame = gs.open_source("market", nodes=nodes, rows=rows, seed=7).to_frame()
            count = len(list(gs.track(frame, learner)))
            rounds = [
                [run(frame, learner, *way) for way in ((0, 0), (0, 1), (1, 1))] for _ in range(3)
            ]
            (plain, _), (watched, _), (stored, size) = map(min, zip(*rounds, strict=True))
            added = (f"{stored / base - 1:.0%}" for base in (plain, watched))
            row(learner, nodes, count, plain, watched, stored, *added, round(size / count / 1e3))
    header(
        "The command, from start to result",
        "Nodes",
        "Rows",
        "Plain (s)",
        "With --store (s)",
        "Added",
    )
    with tempfile.TemporaryDirectory() as folder:
        stores = (Path(folder) / f"{number}.db" for number in itertools.count())
        file = prices(folder, *SIZES[-1])
        for learner in learners:
            track = partial(python, "-m", "graphstream", "track", file, "--learner", learner)
            plain, stored = best(track, lambda track=track: track("--store", next(stores)))
            row(learner, *SIZES[-1], plain, stored, f"{stored / plain - 1:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
