"""The steps of a job, each against what a skilled user would write instead."""

import tempfile
from functools import partial
from pathlib import Path

import baselines
import command
from timing import best

import graphstream as gs
from suite.common import LEARNERS, at_once, create, network
from suite.pipeline import RiverParts, predict_and_learn
from suite.verdicts import faster, real, within


def rows(nodes=100, count=8000, few=200):
    """Means over all the rows, with one graph at the end."""
    frame = network(nodes, count).to_frame()
    records = frame.to_dict("records")

    def one_by_one():
        model = gs.KernelSVARM()
        for x in records:
            model.learn_one(x)
        model.graph()

    descent = partial(baselines.feature_gradient, frame[: few + 2].to_numpy(), 2)
    base, many, one = best(descent, lambda: at_once(gs.KernelSVARM(), frame), one_by_one, repeats=1)
    for method, time, least in (("learn_many", many, 20), ("learn_one", one, 10)):
        work = f"`KernelSVARM.{method}`, {nodes} nodes, a row"
        faster(work, time / count, "`feature_gradient`", base / few, least)

    model = gs.KernelSVARM()
    model.learn_many(frame)

    def refresh():
        model.learn_one(records[0])
        model.graph()

    [time] = best(refresh)
    work = f"`KernelSVARM.graph()`, {nodes} nodes, a full window"
    within(work, time, "a row of `feature_gradient`", base / few, 50)


def pipelines():
    for nodes, few in ((16, 300), (100, 25)):
        records = network(nodes, 2000).to_frame().to_dict("records")
        theirs = predict_and_learn(RiverParts(), records[:few])[5:].mean()
        for name in ("svarm", "gradient"):
            ours = min(predict_and_learn(create(name), records).mean() for _ in range(2))
            work = f"`{type(create(name)).__name__} \\| LinearRegression`, {nodes} nodes, a row"
            faster(work, ours, "river's parts", theirs, 10)


def solves():
    real("markets/sp500_2015_2020/prices.csv")
    import laplacian_speed as stocks  # which reads that file

    for nodes in (100, 471):
        similarity = stocks.window(nodes).corr()
        ours, theirs = best(
            partial(gs.learn_laplacian, similarity),
            partial(baselines.laplacian_lbfgs, similarity.to_numpy()),
            repeats=1,
        )
        faster(f"`learn_laplacian`, {nodes} stocks", ours, "`laplacian_lbfgs`", theirs, 5)
    for nodes, days in ((100, 20), (471, 2)):
        ours = stocks.our_step(nodes, 1000, days)
        theirs = stocks.their_step(nodes, 1000, days)
        work = f"`RollingLaplacian`, {nodes} stocks, a day"
        faster(work, ours, "warm `laplacian_lbfgs`", theirs, 15)


def commands(nodes=100, count=750):
    with tempfile.TemporaryDirectory() as folder:
        path = command.prices(folder, nodes, count)
        frame = gs.open_source(path).to_frame()
        options = ["--every", command.EVERY, "--out", Path(folder) / "edges.csv"]
        for name in LEARNERS:
            ours, theirs = best(
                partial(command.command, "track", path, "--learner", name, *options),
                partial(command.by_hand, frame, name),
                repeats=1,
            )
            work = f"The command beyond start-up, {name}, {nodes} nodes"
            within(work, ours, "`learn_many` and `graph`", theirs, 1.3)
