"""The command's start-up against importing pandas, and its work against learn_many.

python benchmarks/command.py [LEARNER...]
"""

import contextlib
import io
import logging
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import best, header, row

import graphstream as gs
from graphstream import cli, registry

SIZES = ((10, 10_000), (30, 3000), (100, 1500))
EVERY = 21


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def prices(folder, nodes, rows):
    path = Path(folder) / f"{nodes}.csv"
    returns = gs.open_source("market", nodes=nodes, rows=rows, seed=3).to_frame()
    (100 * np.exp(returns.cumsum())).rename_axis("Date").to_csv(path, float_format="%.6g")
    return path


def command(*arguments):
    """The command within this process, and so without its start-up."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            cli.main([*map(str, arguments)])
        except SystemExit as ending:
            if ending.code:
                raise


def by_hand(frame, name):
    learner = registry.create("learner", name)
    for at in range(0, len(frame), EVERY):
        learner.learn_many(frame.iloc[at : at + EVERY])
        if learner.n_rows >= learner.min_rows:
            learner.graph()


def main(*learners):
    logging.getLogger("graphstream").setLevel(logging.ERROR)
    learners = learners or ("svarm", "gradient", "laplacian")
    with tempfile.TemporaryDirectory() as folder:
        small = prices(folder, 10, 500)
        lines = {"--help": ["--help"]} | {
            f"A small file, {n}": ["track", small, "--learner", n] for n in learners
        }
        pandas, *times = best(
            partial(python, "-c", "import pandas"),
            *(partial(python, "-m", "graphstream", *line) for line in lines.values()),
        )
        header("From start to result", "Seconds", "Times the import of pandas", "Target")
        for label, seconds in zip(lines, times, strict=True):
            row(label, seconds, seconds / pandas, 1 if label == "--help" else 5)
        header(
            "Learner",
            "Nodes",
            "Rows",
            "learn_many (s)",
            "The command, times that",
            "With --out edges.csv",
            "Target",
        )
        for name in learners:
            for nodes, rows in SIZES:
                path = prices(folder, nodes, rows)
                plain = partial(command, "track", path, "--learner", name, "--every", EVERY)
                base, *times = best(
                    partial(by_hand, gs.open_source(path).to_frame(), name),
                    plain,
                    partial(plain, "--out", Path(folder) / "edges.csv"),
                    repeats=2,
                )
                row(name, nodes, rows, base, *(seconds / base for seconds in times), 1.3)


if __name__ == "__main__":
    main(*sys.argv[1:])
