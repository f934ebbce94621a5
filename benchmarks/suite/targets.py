"""Every speed target, marked met or missed."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import baselines
import command
import numpy as np
from threadpoolctl import threadpool_limits
from timing import header, row

import graphstream as gs
from suite import machine, sizes
from suite.common import LEARNERS, apart, at_once, create, latencies, network, suited, whole
from suite.pipeline import RiverParts, predict_and_learn

NOISE = 0.05  # what "flat" and "never slower" allow for


def judge(work, ours, against, figure, least=None, most=None, unit="x"):
    met = figure >= least if most is None else figure <= most
    target = f"≥ {least:g}" if most is None else f"≤ {most:g}"
    row(
        work,
        ours,
        against,
        f"{whole(figure)}{unit}",
        f"{target}{unit}",
        "met" if met else "**missed**",
    )


def span(time):
    if time >= 1:
        return f"{whole(time)} s"
    if time >= 1e-3:
        return f"{whole(1e3 * time)} ms"
    return f"{whole(1e6 * time)} µs"


def faster(work, ours, peer, theirs, least):
    judge(work, span(ours), f"Speed against {peer}", theirs / ours, least=least)


def within(work, ours, peer, theirs, most):
    judge(work, span(ours), f"Time against {peer}", ours / theirs, most=most)


def tracker(nodes):
    frame = network(nodes, 8000).to_frame()
    rows = frame.to_dict("records")
    model = gs.KernelSVARM()

    def one_by_one():
        model = gs.KernelSVARM()
        for x in rows:
            model.learn_one(x)
        model.graph()

    descent = partial(baselines.feature_gradient, frame[:402].to_numpy(), 2)
    base, many, one = command.best(
        descent, lambda: at_once(gs.KernelSVARM(), frame), one_by_one, repeats=2
    )
    for method, time, least in (("learn_many", many, 20), ("learn_one", one, 10)):
        faster(
            f"`KernelSVARM.{method}`, {nodes} nodes, a row",
            time / 8000,
            "`feature_gradient`",
            base / 400,
            least,
        )
    if nodes == 100:
        model.learn_many(frame[:-9])
        refresh = np.median(latencies(lambda x: (model.learn_one(x), model.graph()), rows[-9:]))
        within(
            "`KernelSVARM.graph()`, 100 nodes",
            refresh,
            "one row of `feature_gradient`",
            base / 400,
            50,
        )


def large_tracker():
    rate = machine.tracker_rate(500)
    share = 100 * rate / machine.syrk_rate()
    judge(
        "`KernelSVARM`, 500 nodes",
        f"{rate / 1e9:.0f} GFLOP/s",
        "Share of `ssyrk`",
        share,
        least=50,
        unit="%",
    )
    _, peak = apart(sizes.stream, "svarm", 500, 8000, 8000)
    judge(
        "`KernelSVARM`, 500 nodes, 8,000 rows and a graph",
        "",
        "Peak of the process",
        peak,
        most=1000,
        unit=" MB",
    )
    short, long = (apart(sizes.stream, "svarm", 100, rows, 4000)[1] for rows in (8000, 80_000))
    judge(
        "`KernelSVARM`, 100 nodes, 80,000 rows",
        f"{long:.0f} MB",
        "Peak against 8,000",
        long / short,
        most=1 + NOISE,
    )


def pipelines():
    for nodes, few in ((16, 300), (100, 40)):
        rows = network(nodes, 2000).to_frame().to_dict("records")
        theirs = predict_and_learn(RiverParts(), rows[:few])[5:].mean()
        for name in ("svarm", "gradient"):
            ours = min(predict_and_learn(create(name), rows).mean() for _ in range(2))
            work = f"`{type(create(name)).__name__} \\| LinearRegression`, {nodes} nodes, a row"
            faster(work, ours, "river's parts", theirs, 10)


def laplacians():
    if not Path(sys.argv[1], "markets").is_dir():
        return row("The Laplacians", "", f"Real prices are not in {sys.argv[1]}", "", "", "not run")
    import laplacian_speed as real

    for nodes in (100, 471):
        similarity = real.window(nodes).corr()
        works = (
            partial(gs.learn_laplacian, similarity),
            partial(baselines.laplacian_lbfgs, similarity.to_numpy()),
        )
        ours, theirs = command.best(*works, repeats=2)
        faster(f"`learn_laplacian`, {nodes} stocks", ours, "`laplacian_lbfgs`", theirs, 5)
    for nodes, days in ((100, 20), (471, 2)):
        ours = real.our_step(nodes, 1000, days)
        theirs = real.their_step(nodes, 1000, days)
        faster(
            f"`RollingLaplacian`, {nodes} stocks, a day", ours, "warm `laplacian_lbfgs`", theirs, 15
        )
    return None


def start_up(folder):
    small = command.prices(folder, 10, 500)
    start = partial(command.python, "-m", "graphstream")
    runs = (partial(start, "track", small, "--learner", name) for name in LEARNERS)
    pandas, usage, *times = command.best(
        partial(command.python, "-c", "import pandas"), partial(start, "--help"), *runs
    )
    within("`graphstream --help`", usage, "`import pandas`", pandas, 1)
    for name, time in zip(LEARNERS, times, strict=True):
        within(f"A small file from start to result, {name}", time, "`import pandas`", pandas, 5)


def commands(folder):
    for nodes, rows in ((10, 4000), (100, 750)):
        path = command.prices(folder, nodes, rows)
        frame = gs.open_source(path).to_frame()
        for name in LEARNERS:
            line = [
                "track",
                path,
                "--learner",
                name,
                "--every",
                command.EVERY,
                "--out",
                Path(folder) / "edges.csv",
            ]
            works = partial(command.command, *line), partial(command.by_hand, frame, name)
            ours, theirs = command.best(*works, repeats=2)
            within(
                f"The command beyond start-up, {name}, {nodes} nodes",
                ours,
                "`learn_many`",
                theirs,
                1.3,
            )


def cores():
    def run(name, frame, threads):
        with threadpool_limits(threads):
            at_once(create(name), frame)

    for nodes, rows, repeats in ((16, 4000, 7), (200, 4000, 2), (500, 2000, 1)):
        for name in LEARNERS:
            frame = suited(name, nodes, rows).to_frame()
            one, two = command.best(
                *(partial(run, name, frame, threads) for threads in (1, 2)), repeats=repeats
            )
            faster(
                f"Two cores, {name}, {nodes} nodes",
                two,
                "one core",
                one,
                1.6 if nodes >= 200 else 1 - NOISE,
            )


def main():
    header("Work", "Ours", "Measure", "Result", "Target", "Verdict")
    tracker(64)
    tracker(100)
    large_tracker()
    pipelines()
    laplacians()
    with tempfile.TemporaryDirectory() as folder:
        commands(folder)
        start_up(folder)
    cores()
