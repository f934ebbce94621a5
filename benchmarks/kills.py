"""Kill runs at random moments, resume them, and compare each history with an undisturbed one.

    python benchmarks/kills.py [KILLS] [LEARNER...]

Every other run starts on a store whose past the source has revised, so that kills also land while
it is learned again. Exits 1 if any history differs. It needs fork, so that a kill lands in the
work, after the imports.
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
KILLS_A_RUN = 6  # at the most
LATEST_KILL = 0.6  # as a share of a whole run's time, so that most runs are killed before they end


def run(learner, seed, folder):
    rows = gs.open_source("market", nodes=12, rows=1300, seed=seed).to_frame()
    for _ in gs.track(rows, learner, store=folder / "run.db", out=folder / "edges.csv"):
        pass


def start_on_wrong_rows(learner, seed, folder):
    rows = gs.open_source("market", nodes=12, rows=1300, seed=seed).to_frame()[:1200]
    rows.iloc[50] *= 2
    list(gs.track(rows, learner, every=600, store=folder / "run.db"))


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


def bits(graph):
    facts = repr((graph.time, graph.nodes, graph.info, graph.events, graph.annotations))
    arrays = {name: array.tobytes() for name, array in (graph.table | graph.arrays).items()}
    return facts, arrays


def contents(folder):
    """Everything that a run leaves, to the last bit."""
    graphs = [bits(graph) for graph in gs.History(folder / "run.db")]
    return graphs, (folder / "edges.csv").read_bytes()


def trial(learner, seed, random, wanted):
    """The kills that one run took, and whether its history came out equal."""
    with tempfile.TemporaryDirectory() as calm, tempfile.TemporaryDirectory() as rough:
        if seed % 2 == 0:
            for folder in (calm, rough):
                start_on_wrong_rows(learner, seed, Path(folder))
        seconds = once(lambda: run(learner, seed, Path(calm)))
        kills = 0
        while True:
            deadline = random.uniform(0, LATEST_KILL * seconds) if kills < wanted else None
            if survives(deadline, learner, seed, Path(rough)):
                return kills, contents(Path(rough)) == contents(Path(calm))
            kills += 1


def main(kills=200, *learners):
    logging.getLogger("graphstream").setLevel(logging.ERROR)
    checkpoint.SECONDS = 0.02  # so that kills land in checkpoints too
    learners = learners or ("svarm", "gradient", "laplacian")
    random = np.random.default_rng(0)
    failed = False
    header("Learner", "Kills", "Histories", "Equal to the uninterrupted one, bit for bit")
    for at, learner in enumerate(learners):
        list(gs.track(gs.open_source("market", rows=400), learner))  # compiles before the forks
        share = len(range(at, int(kills), len(learners)))
        done = 0
        results = []
        while done < share:
            count, equal = trial(learner, len(results), random, min(share - done, KILLS_A_RUN))
            done += count
            results.append(equal)
        row(learner, done, len(results), sum(results))
        failed |= not all(results)
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
