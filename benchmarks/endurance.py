"""A long, hostile stream through each learner: does memory, speed or accuracy wear out?

    python benchmarks/endurance.py [ROWS] [LEARNER...]

Five series follow a fixed network, and a sixth comes and goes under ever new names. There are
outliers of 1e12 and flat stretches, and the scale of two series drifts a millionfold, one up and
one down. The outliers and flat stretches end some rows before the stream does; a fresh learner gets
only those last rows. Exits 1 if a check fails.
"""

import logging
import sys
import time
from collections import namedtuple

import numpy as np
import pandas as pd
import psutil
from scipy.signal import lfilter
from timing import header, row

import graphstream as gs
from graphstream import evaluation, registry
from graphstream.state import container as state

BLOCK = 1000
CALM = 5000
NODES = ("a", "b", "c", "d", "e")
LAGGED = gs.Graph(NODES, gs.edge_table([0, 1, 3], [1, 2, 4], 1, np.ones(3), True), True)
TOGETHER = gs.Graph(NODES, gs.edge_table([0, 1, 3], [1, 2, 4], 0, np.ones(3), False), False)

Accuracy = namedtuple("Accuracy", "auroc recall false_edges error")


class Hostile(gs.Source):
    """a drives b, b drives c and d drives e: a row later, or within the row if `lag` is 0."""

    def __init__(self, rows, lag, start=0, seed=0):
        super().__init__()
        self.length = rows
        self.lag = lag
        self.start = start
        self.seed = seed

    def blocks(self):
        for start in range(self.start, self.length, BLOCK):
            random = np.random.default_rng([start, self.seed])
            values = random.standard_normal((BLOCK, 6))
            for source, target in zip(LAGGED.table["source"], LAGGED.table["target"], strict=True):
                values[:, target] += lfilter([0] * self.lag + [0.6], 1, values[:, source])
            times = pd.RangeIndex(start, start + BLOCK)
            values[:, [1, 3]] *= 1e6 ** np.outer(times / self.length, [1, -1])
            if start < self.length - CALM:
                self.spoil(values, random)
            if start // BLOCK % 7 >= 4 or start >= self.length - CALM:
                values[:, 5] = np.nan
            yield gs.Block(times, (*NODES, f"guest{start // BLOCK // 7}"), values)

    def spoil(self, values, random):
        if random.random() < 0.3:
            values[random.integers(BLOCK), random.integers(6)] = random.choice([-1e12, 1e12])
        if random.random() < 0.1:
            at = random.integers(BLOCK)
            columns = random.random(6) < random.choice([0.2, 1])
            values[at:, columns] = values[at, columns]


def finite(graph, learner):
    numbers = [*graph.table.values(), *graph.arrays.values(), list(learner.forecast_one().values())]
    return all(np.isfinite(array).all() for array in numbers)


def accuracy(learner, truth, rows):
    """AUROC, recall, false edges and a finer error.

    That is the share of the next rows' variance that forecasts miss or, with no direction, of
    weight on false edges.
    """
    graph = learner.graph()
    targets = list("bce")
    measures = [
        m(graph, truth) for m in (evaluation.auroc, evaluation.recall, evaluation.false_discoveries)
    ]
    if not truth.directed:
        weights = graph.adjacency()
        on_true_edges = (weights * truth.adjacency()).sum().sum() / weights.sum().sum()
        return Accuracy(*measures, 1 - on_true_edges)
    *_, block = Hostile(rows, 1, rows - BLOCK, seed=1).blocks()
    frame = block.to_frame()
    forecasts = []
    for x in frame.to_dict("records"):
        forecasts.append(learner.forecast_one())
        learner.learn_one(x)
    errors = frame[targets] - pd.DataFrame(forecasts, frame.index)[targets]
    return Accuracy(*measures, ((errors**2).mean() / frame[targets].var()).mean())


def endure(name, rows):
    learner = registry.create("learner", name)
    truth = TOGETHER if name.startswith("laplacian") else LAGGED
    lag = int(truth.directed)
    marks = []
    sound = True
    for graph in gs.track(Hostile(rows, lag), learner, BLOCK):
        sound &= finite(graph, learner)
        if graph.info["rows"] % (rows // 10) == 0:
            used = psutil.Process().memory_info().rss
            saved = sum(map(len, state.pack(learner)))
            marks.append((time.process_time(), used / 1e6, saved / 1e3))
    fresh = registry.create("learner", name)
    fresh.learn_many(Hostile(rows, lag, rows - CALM).to_frame())
    clock, memory, size = np.array(marks).T
    pace = np.diff(clock) / (rows // 10) * 1e6
    early_pace = np.median(pace[:3])
    late_pace = np.median(pace[-3:])
    early_memory, late_memory = memory[[1, -1]]
    early_size, late_size = size.reshape(2, -1).max(1)
    old = accuracy(learner, truth, rows)
    new = accuracy(fresh, truth, rows)
    costs = [(early_pace, late_pace), (early_memory, late_memory), (early_size, late_size)]
    cells = [f"{one:.3g}, {other:.3g}" for one, other in [*costs, *zip(old, new, strict=True)]]
    row(name, f"{rows:,}", "yes" if sound else "no", *cells)
    steady = rows < 1e6 or late_pace < 1.5 * early_pace  # a short run is too brief to time
    bounded = late_memory < early_memory + 20 and late_size < 1.5 * early_size
    ranks_as_well = old.auroc >= new.auroc - 0.02 and old.recall >= new.recall
    return sound and steady and bounded and ranks_as_well and old.error <= new.error + 0.02


def main(rows=1_000_000, *learners):
    logging.getLogger("graphstream").setLevel(logging.ERROR)
    rows = max(round(float(rows) / (10 * BLOCK)), 1) * 10 * BLOCK
    costs = (f"{name}: early, late" for name in ("µs a row", "Process MB", "State kB"))
    scores = (f"{name}: old, fresh" for name in ("AUROC", "Recall", "False edges", "Error"))
    header("Learner", "Rows", "All finite", *costs, *scores)
    passed = [endure(name, rows) for name in learners or ("svarm", "gradient", "laplacian")]
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
