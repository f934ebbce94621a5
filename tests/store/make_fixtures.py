"""Writes a small store and saved models, in this release's format, to a folder such as tests/store/version1.

Run it once for each format version. What it wrote stays as it is, and every later release must open it.
"""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.state import container as state
from graphstream.store import checkpoint

SAVED, EVERY = 330, 100


def rows():
    """x drives y a day later, and u and v move together."""
    x, y, u, v = np.random.RandomState(1).standard_normal(
        (4, 600)
    )  # this generator's stream is frozen
    y[1:] += x[:-1]
    return pd.DataFrame(
        {"u": u, "v": u + v / 2, "x": x, "y": y}, pd.bdate_range("2020-01-01", periods=600)
    )


def learners():
    return {
        "svarm": gs.KernelSVARM(lags=1),
        "gradient": gs.GradientSVARM(lags=1),
        "laplacian": gs.RollingLaplacian(window=100, consistency=10),
    }


def make(folder):
    folder.mkdir()
    for name, learner in learners().items():
        learner.learn_many(rows()[:SAVED])
        learner.save(folder / f"{name}.model")
    # One checkpoint half-way, so that resuming needs both saved state and stored rows.
    with mock.patch.object(
        checkpoint.Schedule, "due", lambda _, learner, closing: learner.n_rows == 200
    ):
        list(gs.track(rows()[:SAVED], learners()["svarm"], EVERY, store=folder / "run.db"))


if __name__ == "__main__":
    make(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name(f"version{state.VERSION}"))
