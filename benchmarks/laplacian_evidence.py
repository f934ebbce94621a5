"""The evidence behind the Laplacian's defaults, on real prices.

Usage: laplacian_evidence.py [DATA_FOLDER]
"""

import itertools
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score
from timing import header, row

import graphstream as gs
from graphstream.laplacian.features import turnover
from graphstream.laplacian.selection import consistency_losses

MARKETS = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data") / "markets"


def read(name):
    returns = np.log(pd.read_csv(MARKETS / name / "prices.csv", index_col=0)).diff()[1:]
    return returns, pd.read_csv(MARKETS / name / "sectors.csv", index_col=0)["sector"]


def ward(frame, k):
    scores = ((frame - frame.mean()) / frame.std()).to_numpy().T
    return pd.Series(fcluster(linkage(scores, "ward"), k, "maxclust"), frame.columns)


def sectors(returns, labels, few, few_labels):
    random = np.random.default_rng(1)
    windows = [
        returns.iloc[stop - 252 : stop].sample(120, axis=1, random_state=random)
        for stop in range(260, 1440, 60)
    ]
    cases = [([few], few_labels), ([returns.iloc[-252:, :100]], labels), (windows, labels)]
    index = np.log(pd.read_csv(MARKETS / "sp500_2015_2020/index.csv", index_col=0)).diff()

    def beyond_index(frame, k):
        graph = gs.fit_laplacian(frame.join(index), exogenous=index.columns)
        return graph.communities(k)[frame.columns]

    def placed_beyond_index(frame, k):
        found = beyond_index(frame, k)
        return found[found >= 0]

    methods = {
        "Default": lambda frame, k: gs.fit_laplacian(frame).communities(k),
        "Default, k not given": lambda frame, k: gs.fit_laplacian(frame).communities(),
        "The index exogenous": beyond_index,
        "The same, on stocks with an edge": placed_beyond_index,
        "Pearson": lambda frame, k: gs.fit_laplacian(frame, "pearson").communities(k),
        "Pearson, nu=4": lambda frame, k: gs.fit_laplacian(frame, "pearson", nu=4).communities(k),
        "components=k": lambda frame, k: gs.fit_laplacian(frame, components=k).communities(k),
        "Ward": ward,
    }
    header(
        "Adjusted Rand index",
        "82 stocks, 2014 to 2017",
        "100 stocks, last year",
        "Mean of 20 one-year windows",
    )
    for name, method in methods.items():
        means = []
        for frames, truth in cases:
            found = [method(frame, truth[frame.columns].nunique()) for frame in frames]
            means.append(np.mean([adjusted_rand_score(truth[own.index], own) for own in found]))
        row(name, *means)


def unrelated(seeds=range(20), shape=(252, 30)):
    time = np.arange(shape[0])[:, None]

    def noise_plus(past):
        return lambda random: past(random) + random.normal(size=shape)

    kinds = {
        "White noise": noise_plus(lambda random: 0),
        "Random walks": lambda random: random.normal(size=shape).cumsum(axis=0),
        "Cycles": noise_plus(lambda random: 2 * np.sin(time / 4 + random.uniform(0, 7, shape[1]))),
        "Trends": noise_plus(lambda random: time * random.uniform(0.005, 0.05, shape[1])),
        "Shifts": noise_plus(lambda random: 3 * (time > random.integers(50, 200, shape[1]))),
        "Illiquid": lambda random: random.normal(size=shape) * (random.random(shape) < 0.02),
    }
    header("Edges among 30 unrelated series", *kinds)
    for similarity in ("robust", "pearson"):
        counts = []
        for make in kinds.values():
            frames = [make(np.random.default_rng(seed)) for seed in seeds]
            counts.append(np.mean([len(gs.fit_laplacian(f, similarity).edges()) for f in frames]))
        row(similarity, *counts)


def next_month(returns):
    shares = (0, 0.1, 0.3, 1, 3, 10)
    frame = returns.sample(50, axis=1, random_state=1)
    header("Loss on the next 21 days; δ / window", *shares)
    for window in (21, 63, 126, 252, 504):
        # Every window is judged on the same days.
        losses = consistency_losses(
            frame[504 - window :], window, 21, [share * window for share in shares]
        )
        row(f"window={window}", *(f"{loss:.2f}" for loss in losses))


def random_covariance(random, nodes=20):
    """The covariance of a market factor and a sparse graph, which a path keeps connected."""
    weights = random.uniform(0.5, 2, (nodes, nodes)) * (random.random((nodes, nodes)) < 0.15)
    weights = np.triu(weights + np.eye(nodes, k=1), 1)
    order = random.permutation(nodes)
    weights = (weights + weights.T)[np.ix_(order, order)]
    return np.linalg.pinv(np.diag(weights.sum(1)) - weights) + 0.1


def switching(window=40, regime=400):
    random = np.random.default_rng(0)
    truths = []
    rows = []
    for _ in range(3):
        covariance = random_covariance(random)
        scale = np.sqrt(covariance.diagonal())
        truth = gs.learn_laplacian(covariance / np.outer(scale, scale))
        truths.append(truth.adjacency().to_numpy())
        rows.append(random.multivariate_normal(np.zeros(len(scale)), covariance, regime))
    frame = pd.DataFrame(np.vstack(rows))

    header("A graph that switches twice", "δ", "Relative error", "Turnover")
    for distance in (None, "l2", "l1"):
        delta = 0
        if distance:
            delta = gs.choose_consistency(frame, window, window, regularizer=distance)
        model = gs.RollingLaplacian(window, window, delta, distance or "l2")
        found = []
        errors = []
        for start in range(0, len(frame), window):
            model.learn_many(frame[start : start + window])
            weights = model.graph().adjacency().to_numpy()
            truth = truths[start // regime]
            found.append(weights)
            errors.append(np.linalg.norm(weights - truth) / np.linalg.norm(truth))
        moved = [turnover(*two) for two in itertools.pairwise(found)]
        row(distance or "No tie", delta, np.mean(errors), np.mean(moved))


if __name__ == "__main__":
    market = read("sp500_2015_2020")
    sectors(*market, *read("sp500_3sectors_2014_2017"))
    unrelated()
    next_month(market[0])
    switching()
