"""Writes small stores and saved models, in this release's format, to tests/store/versionN.

Run it once for each format version. What it wrote stays as it is, and every later release must open
it. So the rows, the plugins and the cases below may be added to, and never changed.
"""

import json
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.state import container
from graphstream.store import checkpoint

SAVED = 330  # rows in each file
CHECKPOINT = 200  # so that resuming needs both saved state and stored rows
WAITING = 5  # the last rows of a rough model, which learn_one holds back
EVERY = 100
ROUGH_EVERY = 20
PATIENCE = 60
GAPS = [150, 290, 291]


def rows():
    """x drives y a day later, and u and v move together."""
    x, y, u, v = np.random.RandomState(1).standard_normal((4, 600))  # a frozen stream
    y[1:] += x[:-1]
    days = pd.bdate_range("2020-01-01", periods=600)
    return pd.DataFrame({"u": u, "v": u + v / 2, "x": x, "y": y}, days)


class Rough(gs.Source):
    """Those rows with gaps and missing values, a series that leaves and one that joins."""

    def __init__(self, start=0, stop=None):
        super().__init__()
        frame = rows()
        frame["gone"], frame["late"] = np.random.RandomState(2).standard_normal((2, len(frame)))
        frame.loc[frame.index[100:], "gone"] = np.nan
        frame.loc[frame.index[:250], "late"] = np.nan
        frame.loc[frame.index[280:285], "u"] = np.nan
        gaps = np.isin(np.arange(len(frame)), GAPS)
        self.block = gs.Block(frame.index, tuple(frame), frame.to_numpy(), gaps)[start:stop]

    def blocks(self):
        yield self.block


class Cauchy(gs.Kernel):
    def __init__(self, width=1.0):
        self.width = width

    def __call__(self, x, y):
        return 1 / (1 + np.square((x - y) / self.width))


class Tally(gs.Learner):
    """A plugin as the first release's manual describes one: it declares nothing."""

    min_rows = 5

    def __init__(self, level=0.3, patience=250):
        super().__init__(patience)
        self.level = level
        self.products = np.zeros((0, 0))
        self.previous = np.zeros(0)

    def _reindex(self, origin):
        self.products = np.pad(self.products, (0, 1))[np.ix_(origin, origin)]
        self.previous = np.pad(self.previous, (0, 1))[origin]

    def _learn(self, values):
        for row in np.nan_to_num(values):
            self.products += np.outer(self.previous, row)
            self.previous = row

    def _gap(self):
        self.previous = np.zeros_like(self.previous)

    def _graph(self):
        means = self.products / self.n_rows
        source, target = np.nonzero(means > self.level)
        table = {
            "source": source,
            "target": target,
            "lag": np.ones(len(source), int),
            "weight": means[source, target],
            "directed": np.ones(len(source), bool),
        }
        return gs.Graph(self.nodes, table, True)

    def _bytes_needed(self, nodes):
        return 8 * nodes**2

    _forecast = _score = _transform = None


def learners():
    return {
        "svarm": gs.KernelSVARM(lags=1),
        "gradient": gs.GradientSVARM(lags=1),
        "laplacian": gs.RollingLaplacian(window=100, consistency=10),
    }


def rough_learners():
    """Their windows have all moved on by the time that they are saved."""
    return {
        "svarm": gs.KernelSVARM(kernel=Cauchy(2.0), window=128, half_life=80, patience=PATIENCE),
        "gradient": gs.GradientSVARM(
            lags=1,
            kernel=["linear", Cauchy()],
            expansion="dictionary",
            budget=40,
            patience=PATIENCE,
        ),
        "laplacian": gs.RollingLaplacian(window=70, step=9, patience=PATIENCE),
        "plugin": Tally(patience=PATIENCE),
    }


def summary(graphs):
    """What each snapshot shows, in text that is the same on every machine."""
    return [
        {
            "time": str(graph.time),
            "nodes": graph.nodes,
            "table": {name: column.astype(str).tolist() for name, column in graph.table.items()},
            "events": [{key: str(event[key]) for key in event} for event in graph.events],
        }
        for graph in graphs
    ]


def make(folder):
    folder.mkdir()
    for name, learner in learners().items():
        learner.learn_many(rows()[:SAVED])
        learner.save(folder / f"{name}.model")
    for name, learner in rough_learners().items():
        learner.learn_many(Rough(stop=SAVED - WAITING))
        for row in Rough(SAVED - WAITING, SAVED):
            learner.learn_one(row)
        learner.save(folder / f"rough_{name}.model")

    def due(timer, learner, closing):
        return learner.n_rows == CHECKPOINT

    snapshots = {}
    with mock.patch.object(checkpoint.Timer, "due", due):
        list(gs.track(rows()[:SAVED], learners()["svarm"], EVERY, store=folder / "run.db"))
        for name, learner in rough_learners().items():
            path = folder / f"rough_{name}.db"
            list(gs.track(Rough(stop=SAVED), learner, ROUGH_EVERY, store=path, keep=4))
            snapshots[name] = summary(gs.History(path))
    (folder / "rough_snapshots.json").write_text(json.dumps(snapshots) + "\n")


if __name__ == "__main__":
    default = Path(__file__).with_name(f"version{container.VERSION}")
    make(Path(sys.argv[1]) if sys.argv[1:] else default)
