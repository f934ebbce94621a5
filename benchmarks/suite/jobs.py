"""Whole jobs: every row learned, and every snapshot solved."""

import tempfile
from functools import cache, partial
from pathlib import Path
from unittest import mock

import baselines
import numpy as np
from threadpoolctl import threadpool_limits
from timing import best, once

import graphstream as gs
from graphstream.monitor.monitor import Monitor
from suite.common import apart, at_once, network, peak_mb
from suite.verdicts import faster, judge, real, within

EVERY = 21  # trading days: a month
LAGS = 2
FUNCTIONS = 5  # of each series, with the default kernel
NOISE = 0.05  # what "never slower" allows for
NAMES = {"svarm": "`KernelSVARM`", "laplacian": "`RollingLaplacian`"}


@cache
def returns():
    return gs.open_source(real("markets/sp500_2015_2020/prices.csv")).to_frame()


def track(learner, stocks, threads=1, every=EVERY):
    """Run the job, and give the number of rows at each snapshot."""
    source = gs.open_source(returns().iloc[:, :stocks], values="returns")
    with threadpool_limits(threads):
        return [graph.info["rows"] for graph in gs.track(source, learner, every)]


def timed(*works, stocks):
    """The best of three turns, or of two for a large job, once the compiled loops are loaded."""
    return best(*works, repeats=3 if stocks <= 100 else 2, warm=False)


def warm(learner):
    track(learner, 60, every=10 * EVERY)


def scheduled(first):
    rows = len(returns())
    return [*(stop for stop in range(0, rows, EVERY) if stop >= first), rows]


def refit_granger(stocks):
    values = returns().iloc[:, :stocks].fillna(0).to_numpy()
    for stop in scheduled(gs.KernelSVARM().min_rows):
        baselines.granger(values[:stop], LAGS)


def refit_laplacians(stocks):
    window = gs.RollingLaplacian().window
    for stop in scheduled(window):
        gs.fit_laplacian(returns().iloc[stop - window : stop, :stocks])


def default_job():
    warm("svarm")
    for stocks in (100, 300, 471):
        works = partial(track, "svarm", stocks), partial(refit_granger, stocks)
        ours, theirs = timed(*works, stocks=stocks)
        within(f"The default job, {stocks} stocks", ours, "`granger`, refitted", theirs, 2)


def laplacian_job():
    warm("laplacian")
    count = len(scheduled(gs.RollingLaplacian().window))
    for stocks in (100, 471):
        works = partial(track, "laplacian", stocks), partial(refit_laplacians, stocks)
        ours, cold = timed(*works, stocks=stocks)
        work = f"The job with `RollingLaplacian`, {stocks} stocks, a snapshot"
        within(work, ours / count, "`fit_laplacian` of its window", cold / count, 0.5)


def two_cores():
    for learner, name in NAMES.items():
        warm(learner)
        for stocks, least in ((16, 1 - NOISE), (100, 1.7), (300, 1.7), (471, 1.7)):
            works = (partial(track, learner, stocks, threads) for threads in (1, 2))
            one, two = timed(*works, stocks=stocks)
            faster(f"The job on two cores, {name}, {stocks} stocks", two, "one core", one, least)


def monitor():
    def unmonitored(learner, stocks):
        with mock.patch.object(Monitor, "catch_up"):
            track(learner, stocks)

    for learner, stocks in (("svarm", 100), ("laplacian", 100), ("laplacian", 300)):
        warm(learner)
        works = partial(track, learner, stocks), partial(unmonitored, learner, stocks)
        ours, bare = timed(*works, stocks=stocks)
        work = f"The job with {NAMES[learner]}, {stocks} stocks"
        within(work, ours, "the job without connectedness and alerts", bare, 1.2)


def large_graph(nodes, rows):
    at_once(gs.KernelSVARM(), network(20, rows).to_frame())
    model = gs.KernelSVARM()
    model.learn_many(network(nodes, rows).to_frame())
    return once(model.graph), peak_mb()


def large_network(nodes=3000, rows=1000):
    time, peak = apart(large_graph, nodes, rows)
    features = np.ones((nodes * FUNCTIONS * LAGS, rows), np.float32)
    targets = np.ones((rows, nodes), np.float32)
    product = once(partial(np.matmul, features, targets))
    work = f"`KernelSVARM.graph()`, {nodes:,} series, {rows:,} rows"
    within(work, time, "one product of its features with its targets", product, 30)
    judge(work, "", "Peak memory of the process", peak / 1e3, most=4, unit=" GB")


def recording():
    import eeg

    with tempfile.TemporaryDirectory() as folder:
        path = eeg.write_real(Path(folder) / "real.edf", real("eeg/eeglab/eeglab_data.set"))
        duration = eeg.stream(path) / eeg.RATE
        list(gs.track(path, every=30 * eeg.RATE))  # loads the compiled loops
        for threads, cores, least in ((1, "", 30), (2, ", two cores", None)):
            with threadpool_limits(threads):
                time = once(lambda: sum(1 for _ in gs.track(path, every=eeg.RATE)))
            work = f"64 channels of real EEG, a graph each second{cores}"
            faster(work, time / duration, "the clock", 1, least)


def spillover_tables(lags=2, window=200):
    import spillovers

    frame = gs.open_source("market", nodes=20, rows=window + spillovers.DAYS).to_frame()
    jobs = spillovers.by_statsmodels, spillovers.by_learn_one, spillovers.by_track
    rounds = [
        [spillovers.seconds_a_table(job, frame, lags, window) for job in jobs]
        for _ in range(spillovers.ROUNDS)
    ]
    theirs, *ours = np.min(rounds, axis=0).tolist()
    for way, time in zip(("`learn_one` and `graph`", "`track`"), ours, strict=True):
        work = f"`RollingVAR`, 20 series, a day by {way}"
        faster(work, time, "statsmodels' refit and decomposition", theirs, 20)
