"""The Laplacian learners' speed beside L-BFGS-B and cvxpy. Usage: laplacian_speed.py [DATA_FOLDER]"""

import itertools
import sys
import tracemalloc
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
from baselines import laplacian_lbfgs, laplacian_objective
from threadpoolctl import threadpool_limits
from timing import header, once, row, seconds

import graphstream as gs

DATA = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
RETURNS = np.log(pd.read_csv(DATA / "markets/sp500_2015_2020/prices.csv", index_col=0)).diff()[1:]
END = len(RETURNS)


def window(nodes, stop=END):
    return RETURNS.iloc[stop - 252 : stop, :nodes]


def cold():
    header(
        "Stocks",
        "learn_laplacian, ms",
        "L-BFGS-B, ms",
        "Ratio (target 5)",
        "Our objective less theirs",
    )
    for nodes in (100, 200, 471):
        similarity = window(nodes).corr()
        ours, found = seconds(lambda s=similarity: gs.learn_laplacian(s)), []
        theirs = once(lambda s=similarity, f=found: f.append(laplacian_lbfgs(s.to_numpy())))
        found.append(gs.learn_laplacian(similarity).laplacian().to_numpy())
        other, own = (laplacian_objective(laplacian, similarity.to_numpy()) for laplacian in found)
        row(nodes, 1e3 * ours, 1e3 * theirs, theirs / ours, own - other)


def our_step(nodes, start, steps, step=1, **options):
    """The time of `step` calls of learn_one and one of graph."""
    days = RETURNS.iloc[start : start + steps * step, :nodes].to_dict("records")

    def run():
        model = gs.RollingLaplacian(step=step, similarity="pearson", **options)
        model.learn_many(window(nodes, start))
        model.graph()
        return once(
            lambda: [
                model.learn_one(day) or at % step or model.graph() for at, day in enumerate(days, 1)
            ]
        )

    return min(run() for _ in range(3)) / steps


def their_step(nodes, start, steps):
    found = [gs.learn_laplacian(window(nodes, start).corr()).laplacian().to_numpy()]
    windows = [window(nodes, start + day).to_numpy() for day in range(1, steps + 1)]
    return (
        once(
            lambda: [
                found.append(laplacian_lbfgs(np.corrcoef(rows.T), found[-1])) for rows in windows
            ]
        )
        / steps
    )


def rolling():
    header("Stocks", "From", "A day, ms", "Warm L-BFGS-B, ms", "Ratio (target 15)")
    for (nodes, steps), start in itertools.product(
        [(100, 20), (200, 8), (471, 2)], (700, 1300, END - 20)
    ):
        ours, theirs = our_step(nodes, start, steps), their_step(nodes, start, steps)
        row(nodes, RETURNS.index[start], 1e3 * ours, 1e3 * theirs, theirs / ours)


def consistency():
    values = (1, 10, 100, 1000)
    header(
        "100 stocks: time against δ = 0", "Step", *(f"δ = {value}" for value in values), "Target"
    )
    for (distance, target), step in itertools.product([("l2", 1.5), ("l1", 10)], (1, 21)):
        plain = our_step(100, 900, 10, step)
        tied = (
            our_step(100, 900, 10, step, consistency=value, regularizer=distance)
            for value in values
        )
        row(distance, step, *(time / plain for time in tied), target)


def forms():
    header("100 stocks", "ms", "Share of one L-BFGS-B call", "Target")
    frame = window(100)
    theirs = seconds(lambda: laplacian_lbfgs(np.corrcoef(frame.to_numpy().T)))
    for name, value, target in [
        ("degree", 1, 2),
        ("nu", 4, 5),
        ("components", 3, 20),
        ("components", 10, 20),
    ]:
        ours = seconds(lambda form={name: value}: gs.fit_laplacian(frame, "pearson", **form))
        row(f"{name}={value}", 1e3 * ours, ours / theirs, target)


def with_cvxpy(frame, strength, distance):
    chunks = [frame[at : at + 60].corr().to_numpy() for at in range(0, len(frame), 60)]
    found = [cp.Variable((30, 30), symmetric=True) for _ in chunks]
    cost = sum(
        60 * (cp.trace(own @ s) - cp.log_det(own + 1 / 30))
        for own, s in zip(found, chunks, strict=True)
    )
    change = {"l2": cp.sum_squares, "l1": lambda entries: cp.sum(cp.abs(entries))}[distance]
    cost += strength * sum(change(after - before) for before, after in itertools.pairwise(found))
    rules = [rule for own in found for rule in (cp.sum(own, 1) == 0, cp.upper_tri(own) <= 0)]
    cp.Problem(cp.Minimize(cost / len(frame)), rules).solve("SCS")


def joint():
    header("30 stocks, 12 chunks", "δ", "Ours, ms", "cvxpy with SCS, ms", "Ratio (target 50)")
    frame = RETURNS.iloc[-720:, :30]
    for distance, strength in [("l2", 10), ("l2", 100), ("l1", 1), ("l1", 10)]:
        ours = seconds(
            lambda d=distance, s=strength: gs.smooth_laplacians(frame, 60, s, d, "pearson")
        )
        theirs = once(lambda d=distance, s=strength: with_cvxpy(frame, s, d))
        row(distance, strength, 1e3 * ours, 1e3 * theirs, theirs / ours)
    header("200 stocks: chunks", "s", "ms a chunk", "Peak of arrays, MB")
    for chunks in (15, 30, 60):
        tracemalloc.start()
        taken = once(
            lambda count=chunks: gs.smooth_laplacians(RETURNS.iloc[: 23 * count, :200], 23)
        )
        row(chunks, taken, 1e3 * taken / chunks, round(tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()


def cores():
    header("Work", "One core, ms", "Two cores, ms", "Gain")
    wide = np.corrcoef(np.hstack([RETURNS.to_numpy()[at : at + 252] for at in (0, 400)]).T)
    works = {f"{nodes} stocks": window(nodes).corr() for nodes in (30, 100, 200, 471)} | {
        "942 series": wide
    }
    works = {name: lambda s=similarity: gs.learn_laplacian(s) for name, similarity in works.items()}
    works["Joint, 200 stocks, 16 chunks"] = lambda: gs.smooth_laplacians(
        RETURNS.iloc[:1008, :200], 63
    )
    for name, work in works.items():
        one, two = (seconds(work, threads=count) for count in (1, 2))
        row(name, 1e3 * one, 1e3 * two, one / two)


if __name__ == "__main__":
    with threadpool_limits(1):
        for table in (cold, rolling, consistency, forms, joint, cores):
            table()
