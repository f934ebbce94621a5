"""The Laplacian learners' speed beside L-BFGS-B and cvxpy.

Usage: laplacian_speed.py [DATA_FOLDER [TABLE]...]
"""

import itertools
import sys
import time
import tracemalloc
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
from baselines import laplacian_lbfgs, laplacian_objective
from threadpoolctl import threadpool_limits
from timing import header, once, row, seconds

import graphstream as gs
from graphstream.laplacian.features import turnover

DATA = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
PRICES = pd.read_csv(DATA / "markets/sp500_2015_2020/prices.csv", index_col=0)
RETURNS = np.log(PRICES).diff()[1:]
END = len(RETURNS)
YEAR = 252


def window(nodes, stop=END):
    return RETURNS.iloc[stop - YEAR : stop, :nodes]


def cold():
    columns = ["learn_laplacian, ms", "L-BFGS-B, ms", "Ratio (target 5)"]
    header("Stocks", *columns, "Our objective less theirs")
    for nodes in (100, 200, 471):
        similarity = window(nodes).corr()
        matrix = similarity.to_numpy()
        ours = seconds(partial(gs.learn_laplacian, similarity))
        start = time.perf_counter()
        other = laplacian_lbfgs(matrix)
        theirs = time.perf_counter() - start
        own = gs.learn_laplacian(similarity).laplacian().to_numpy()
        excess = laplacian_objective(own, matrix) - laplacian_objective(other, matrix)
        row(nodes, 1e3 * ours, 1e3 * theirs, theirs / ours, excess)


def our_step(nodes, start, steps, step=1, similarity="pearson", **options):
    """The time of `step` calls of learn_one and one of graph."""
    days = RETURNS.iloc[start : start + steps * step, :nodes].to_dict("records")

    def follow(model):
        for count, day in enumerate(days, 1):
            model.learn_one(day)
            if count % step == 0:
                model.graph()

    times = []
    for _ in range(3):
        model = gs.RollingLaplacian(step=step, similarity=similarity, **options)
        model.learn_many(window(nodes, start))
        model.graph()
        times.append(once(partial(follow, model)))
    return min(times) / steps


def their_step(nodes, start, steps):
    """The time of one L-BFGS-B call that starts from the day before."""
    first = gs.learn_laplacian(window(nodes, start).corr()).laplacian().to_numpy()
    windows = [window(nodes, start + day).to_numpy() for day in range(1, steps + 1)]

    def follow():
        laplacian = first
        for rows in windows:
            laplacian = laplacian_lbfgs(np.corrcoef(rows.T), laplacian)

    return once(follow) / steps


def rolling():
    """The baseline solves Pearson's problem. The default also takes out pasts and tests pairs."""
    columns = ["A day, ms", "Warm L-BFGS-B, ms", "Ratio (target 15)", "With the default similarity"]
    header("Stocks", "From", *columns)
    for nodes, steps in [(100, 20), (200, 8), (471, 2)]:
        for start in (700, 1300, END - 20):
            ours = our_step(nodes, start, steps)
            theirs = their_step(nodes, start, steps)
            robust = our_step(nodes, start, steps, similarity="robust")
            ratios = [theirs / ours, theirs / robust]
            row(nodes, RETURNS.index[start], 1e3 * ours, 1e3 * theirs, *ratios)


def snapshots():
    """The default job with a snapshot every 21 days, against each window solved from nothing.

    Both are in process time. The job's includes reading and learning its rows.
    """
    columns = ["A snapshot, ms", "fit_laplacian, ms", "Ratio (target 0.5)", "Weight that differs"]
    header("Stocks", *columns)
    for nodes in (100, 250, 471):
        returns = RETURNS.iloc[-YEAR - 24 * 21 :, :nodes]
        source = gs.open_source(returns, values="signal")
        list(gs.track(source, gs.RollingLaplacian(), every=YEAR))  # loads the compiled loops
        start = time.process_time()
        graphs = list(gs.track(source, gs.RollingLaplacian(), every=21))
        job = (time.process_time() - start) / len(graphs)
        windows = [returns[: graph.info["rows"]][-YEAR:] for graph in graphs]
        start = time.process_time()
        alone = [gs.fit_laplacian(rows) for rows in windows]
        cold = (time.process_time() - start) / len(graphs)
        moved = [
            turnover(ours.adjacency().to_numpy(), theirs.adjacency().to_numpy())
            for ours, theirs in zip(graphs, alone, strict=True)
        ]
        row(nodes, 1e3 * job, 1e3 * cold, job / cold, max(moved))


def consistency():
    deltas = (1, 10, 100, 1000)
    columns = [f"δ = {delta}" for delta in deltas]
    header("100 stocks: time against δ = 0", "Step", *columns, "Target")
    for distance, target in [("l2", 1.5), ("l1", 10)]:
        for step in (1, 21):
            timed = partial(our_step, nodes=100, start=900, steps=10, step=step)
            plain = timed()
            ratios = [timed(consistency=delta, regularizer=distance) / plain for delta in deltas]
            row(distance, step, *ratios, target)


def structures():
    header("100 stocks", "ms", "Share of one L-BFGS-B call", "Target")
    frame = window(100)
    theirs = seconds(lambda: laplacian_lbfgs(np.corrcoef(frame.to_numpy().T)))
    cases = [("degree", 1, 2), ("nu", 4, 5), ("components", 3, 20), ("components", 10, 20)]
    for name, value, target in cases:
        ours = seconds(partial(gs.fit_laplacian, frame, "pearson", **{name: value}))
        row(f"{name}={value}", 1e3 * ours, ours / theirs, target)


def with_cvxpy(frame, chunk, delta, distance):
    nodes = frame.shape[1]
    laplacians = []
    constraints = []
    objective = 0
    for start in range(0, len(frame), chunk):
        similarity = frame[start : start + chunk].corr().to_numpy()
        laplacian = cp.Variable((nodes, nodes), symmetric=True)
        objective += chunk * (cp.trace(laplacian @ similarity) - cp.log_det(laplacian + 1 / nodes))
        constraints += [cp.sum(laplacian, 1) == 0, cp.upper_tri(laplacian) <= 0]
        laplacians.append(laplacian)
    for before, after in itertools.pairwise(laplacians):
        change = after - before
        size = cp.sum_squares(change) if distance == "l2" else cp.sum(cp.abs(change))
        objective += delta * size
    cp.Problem(cp.Minimize(objective / len(frame)), constraints).solve("SCS")


def joint():
    header("30 stocks, 12 chunks", "δ", "Ours, ms", "cvxpy with SCS, ms", "Ratio (target 50)")
    chunk = 60
    frame = RETURNS.iloc[-12 * chunk :, :30]
    for distance, delta in [("l2", 10), ("l2", 100), ("l1", 1), ("l1", 10)]:
        ours = seconds(partial(gs.smooth_laplacians, frame, chunk, delta, distance, "pearson"))
        theirs = once(partial(with_cvxpy, frame, chunk, delta, distance))
        row(distance, delta, 1e3 * ours, 1e3 * theirs, theirs / ours)


def long_chains():
    header("200 stocks: chunks", "s", "ms a chunk", "Peak of arrays, MB")
    chunk = 23
    for chunks in (15, 30, 60):
        frame = RETURNS.iloc[: chunk * chunks, :200]
        tracemalloc.start()
        taken = once(partial(gs.smooth_laplacians, frame, chunk))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        row(chunks, taken, 1e3 * taken / chunks, round(peak / 1e6))


def cores():
    header("Work", "One core, ms", "Two cores, ms", "Gain")
    works = {}
    for nodes in (30, 100, 200, 471):
        works[f"{nodes} stocks"] = partial(gs.learn_laplacian, window(nodes).corr())
    two_years = np.hstack([RETURNS.to_numpy()[start : start + YEAR] for start in (0, 400)])
    works["942 series"] = partial(gs.learn_laplacian, np.corrcoef(two_years.T))
    quarters = RETURNS.iloc[: 16 * 63, :200]
    works["Joint, 200 stocks, 16 chunks"] = partial(gs.smooth_laplacians, quarters, 63)
    for name, work in works.items():
        one = seconds(work, threads=1)
        two = seconds(work, threads=2)
        row(name, 1e3 * one, 1e3 * two, one / two)


TABLES = (cold, rolling, snapshots, consistency, structures, joint, long_chains, cores)

if __name__ == "__main__":
    with threadpool_limits(1):
        for table in TABLES:
            if table.__name__ in sys.argv[2:] or not sys.argv[2:]:
                table()
