"""Kill runs at random moments, resume them, and compare each history with that of a run left alone.

    python benchmarks/kills.py [KILLS] [LEARNER...]

Exits 1 if any history differs. It needs fork, so that a kill lands in the work and not in the imports.
"""

import logging
import multiprocessing
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import header, once, row

import graphstream as gs
from graphstream.store import checkpoint

FORK = multiprocessing.get_context("fork")


def run(learner, seed, folder):
    source = gs.open_source("market", nodes=12, rows=1300, seed=seed)
    for _ in gs.track(source, learner, store=folder / "run.db", out=folder / "edges.csv"):
        pass


def survives(seconds, *arguments):
    """Whether a run ends by itself before SIGKILL."""
    child = FORK.Process(target=run, args=arguments)
    child.start()
    child.join(seconds)
    child.kill()
    child.join()
    if child.exitcode > 0:
        raise SystemExit("A resumed run failed.")
    return child.exitcode == 0


def contents(folder):
    """Everything that a run leaves, to the last bit."""
    graphs = [
        (
            repr((g.time, g.nodes, g.info, g.events, g.annotations)),
            {n: a.tobytes() for n, a in (g.table | g.arrays).items()},
        )
        for g in gs.History(folder / "run.db")
    ]
    return graphs, (folder / "edges.csv").read_bytes()


def trial(learner, seed, random, wanted):
    """The kills that one run took, and whether its history came out equal."""
    with tempfile.TemporaryDirectory() as calm, tempfile.TemporaryDirectory() as rough:
        seconds = once(lambda: run(learner, seed, Path(calm)))
        kills = 0
        while not survives(
            random.uniform(0, 0.6 * seconds) if kills < wanted else None, learner, seed, Path(rough)
        ):
            kills += 1
        return kills, contents(Path(rough)) == contents(Path(calm))


def main(kills=200, *learners):
    logging.getLogger("graphstream").setLevel(logging.ERROR)
    checkpoint.SECONDS = 0.02  # so that kills land in checkpoints too
    learners = learners or ("svarm", "gradient", "laplacian")
    random, failed = np.random.default_rng(0), False
    header("Learner", "Kills", "Histories", "Equal to the uninterrupted one, bit for bit")
    for at, learner in enumerate(learners):
        list(gs.track(gs.open_source("market", rows=400), learner))  # compiles before the forks
        share, done, results = len(range(at, int(kills), len(learners))), 0, []
        while done < share:
            count, equal = trial(learner, len(results), random, min(share - done, 6))
            done += count
            results.append(equal)
        row(learner, done, len(results), sum(results))
        failed |= not all(results)
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
