"""GradientSVARM's speed, memory and accuracy, and the cost of a plugin, beside the baseline."""

import functools
import subprocess
import sys
from pathlib import Path

import baselines
import numpy as np
from timing import header, row, seconds

import graphstream as gs
from graphstream import evaluation

MEMORY = """
import resource, graphstream as gs
graph = list(gs.track("svar:nodes=2000,rows=200", "gradient", 100))[-1]
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def per_row(frame, repeats=3, **settings):
    """Microseconds a row through learn_many, with a new learner and one graph."""

    def work():
        model = gs.GradientSVARM(**settings)
        model.learn_many(frame)
        model.graph()

    return 1e6 * seconds(work, repeats) / len(frame)


def one_at_a_time(frame):
    model = gs.GradientSVARM()
    rows = frame.to_dict("records")
    return 1e6 * seconds(lambda: [model.learn_one(x) for x in rows], 2) / len(rows)


def baseline(frame):
    elapsed = seconds(lambda: baselines.feature_gradient(frame.to_numpy(), 2), 2)
    return 1e6 * elapsed / (len(frame) - 2)


def speed():
    square = np.ones((1500, 1500), np.float32)
    peak = 2 * 1500**3 / seconds(lambda: square @ np.ones_like(square))
    header(
        "Nodes",
        "Baseline, µs a row",
        "learn_many",
        "Ratio (target 10)",
        "learn_one",
        "Ratio",
        "Share of sgemm",
    )
    for nodes, rows, few in (
        (16, 20_000, 1500),
        (50, 5000, 500),
        (150, 2000, 100),
        (500, 1000, 20),
    ):
        frame = gs.open_source("svar", nodes=nodes, rows=rows, nonlinear=0.5, seed=7).to_frame()
        theirs = baseline(frame[:few])
        many = per_row(frame)
        one = one_at_a_time(frame)
        # Two products, of a multiplication and an addition for each of 3 lags and 6 features.
        operations = 2 * 2 * 3 * 6 * nodes**2
        share = operations / (many / 1e6) / peak
        row(nodes, round(theirs), many, round(theirs / many), one, round(theirs / one), share)


def cores():
    header("Nodes", "Two cores against one")
    for nodes, rows in ((16, 5000), (200, 1000), (1000, 128)):
        frame = gs.open_source("svar", nodes=nodes, rows=rows).to_frame()
        work = functools.partial(gs.GradientSVARM().learn_many, frame)
        row(nodes, seconds(work) / seconds(work, threads=2))


def memory():
    process = subprocess.run([sys.executable, "-c", MEMORY], capture_output=True, check=True)
    peak = int(process.stdout)
    header("Nodes", "Peak memory of the process, GB (target 2)")
    row(2000, peak / (1e9 if sys.platform == "darwin" else 1e6))


def accuracy():
    header("Nodes", "Expansion", "AUROC", "Target", "Recall", "False discovery rate")
    cases = [
        (16, "features", 0.98),
        (16, "fourier", 0.98),
        (16, "dictionary", 0.85),
        (150, "features", 0.95),
    ]
    for nodes, expansion, target in cases:
        runs = []
        for seed in range(100, 105):
            source = gs.open_source("svar", nodes=nodes, nonlinear=True, seed=seed)
            graphs = gs.track(source, gs.GradientSVARM(expansion=expansion), source.length)
            last = evaluation.evaluate(graphs, source).iloc[-1]
            runs.append(last[["auroc", "recall", "false_discovery_rate"]])
        auroc, recall, false = np.mean(runs, axis=0)
        row(nodes, expansion, f"{auroc:.3f}", target, f"{recall:.2f}", f"{false:.2f}")


def plugins():
    examples = Path(__file__).parents[1] / "examples"
    gs.load_plugin(examples / "plugin_package" / "graphstream_cauchy.py")
    header("Nodes", "Plugin kernel / Gaussian (target 1.1)", "Plugin regularizer / l1 (target 1.1)")
    for nodes, rows in ((16, 10_000), (150, 1500), (500, 400)):
        frame = gs.open_source("svar", nodes=nodes, rows=rows).to_frame()
        forms = ({}, {"kernel": "cauchy"}, {"regularizer": "huber"})
        times = [[per_row(frame, 1, **form) for form in forms] for _ in range(5)]
        built_in, kernel, regularizer = np.min(times, axis=0)
        row(nodes, kernel / built_in, regularizer / built_in)


if __name__ == "__main__":
    speed()
    cores()
    memory()
    accuracy()
    plugins()
