"""Can the default tracker's edges be trusted?

This measures false edges on real returns, recall, rewiring and directions.

Usage: trust.py [DATA], where DATA holds markets/*/prices.csv. Without it, the real
returns are left out.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import header, row

import graphstream as gs
from graphstream import evaluation


def learned(frame, **parameters):
    model = gs.KernelSVARM(**parameters)
    model.learn_many(frame)
    return model.graph()


def sign_flips(data, runs=40):
    """Flipping each day's signs keeps correlations and volatility, but no lagged effect."""
    header(
        "Returns with signs flipped",
        "Stocks",
        "Lagged edges a run",
        "Most",
        "p-values under 0.05",
    )
    random = np.random.default_rng(0)
    for name, sizes in (
        ("sp500_2015_2020", (20, 50, 100)),
        ("sp500_3sectors_2014_2017", (80,)),
        ("crypto_2022", (40,)),
    ):
        returns = (
            np.log(pd.read_csv(data / "markets" / name / "prices.csv", index_col=0)).diff().iloc[1:]
        )
        for size in sizes:
            counts = []
            small = []
            for _ in range(runs):
                stop = len(returns) - random.integers(120)
                rows = returns.iloc[
                    max(stop - 750, 0) : stop, random.choice(returns.shape[1], size, replace=False)
                ]
                graph = learned(rows * random.choice([-1, 1], (len(rows), 1)))
                counts.append((graph.edges().lag > 0).sum())
                small.append((graph.arrays["p_values"][1][~np.eye(size, dtype=bool)] < 0.05).mean())
            row(name, size, np.mean(counts), max(counts), np.mean(small))


def recall(runs=10):
    header("40 nodes, three parents, 1,000 rows", "Recall", "False share")
    for noise, strength in (("gaussian", 0.5), ("student", 0.5), ("gaussian", 0.25)):
        found = []
        for seed in range(runs):
            shape = {"nodes": 40, "parents": 3, "rows": 1000, "nonlinear": 1.0}
            source = gs.open_source("svar", **shape, noise=noise, strength=strength, seed=seed)
            graph = learned(source.to_frame())
            truth = source.truth()
            found.append(
                [evaluation.recall(graph, truth), evaluation.false_discovery_rate(graph, truth)]
            )
        row(f"nonlinear, {noise} noise, strength {strength}", *np.mean(found, axis=0))


def rewiring(runs=10):
    header(
        "16 nodes rewired: average precision",
        "Before",
        "After 200 rows",
        "After 400",
    )
    for name, options in (
        ("linear", {}),
        ("nonlinear", {"nonlinear": 1.0}),
        ("weak", {"nonlinear": 0.5, "strength": 0.3}),
    ):
        found = []
        for seed in range(runs):
            source = gs.open_source("svar", rows=1900, switches=1500, seed=seed, **options)
            graphs = {graph.info["rows"]: graph for graph in gs.track(source, every=100)}
            at = (graphs[rows] for rows in (1500, 1700, 1900))
            found.append(
                [evaluation.average_precision(graph, source.truth(graph.time)) for graph in at]
            )
        row(name, *np.mean(found, axis=0))


def hard_cases(runs=10):
    header("Hard cases, 2,000 rows", "Edges", "Recall", "False share")
    curved = {"nodes": 8, "rows": 2000, "instantaneous": 1, "nonlinear": 1.0}
    for name, spec, options, kind in (
        ("The paper's dense, low-noise network", "paper", {}, "lagged"),
        ("Curves at lag 0 and later", "svar", curved, "lagged"),
        ("Curves at lag 0 and later", "svar", curved, "instantaneous"),
        ("Lorenz-96, whose effects are products", "lorenz96", {"rows": 2000}, "lagged"),
    ):
        found = []
        for seed in range(runs):
            source = gs.open_source(spec, seed=seed, **options)
            pair = learned(source.to_frame()), source.truth()
            found.append(
                [evaluation.recall(*pair, kind), evaluation.false_discovery_rate(*pair, kind)]
            )
        row(name, kind, *np.mean(found, axis=0))


def structural_var(seed, nodes, rows, noise):
    """A linear structural VAR of order 1, with a (source, target) matrix for each kind of edge."""
    random = np.random.default_rng(seed)

    def links(chance, low, high):
        shape = (nodes, nodes)
        return (
            (random.random(shape) < chance)
            * random.uniform(low, high, shape)
            * random.choice([-1, 1], shape)
        )

    order = random.permutation(nodes)
    present = np.triu(links(2.5 / nodes, 0.3, 0.9), 1)[np.ix_(order, order)]
    mixing = np.linalg.inv(np.eye(nodes) - present)
    lagged = links(1 / nodes, 0.25, 0.45) * ~np.eye(nodes, dtype=bool) + 0.3 * np.eye(nodes)
    lagged *= min(1, 0.9 / np.abs(np.linalg.eigvals(lagged @ mixing)).max())
    x = noise(random, (rows, nodes))
    for t in range(1, rows):
        x[t] = (x[t - 1] @ lagged + x[t]) @ mixing
    return pd.DataFrame(x), present != 0, lagged != 0


NOISES = {
    "uniform": lambda random, shape: random.uniform(-1.7, 1.7, shape),
    "Laplace": lambda random, shape: random.laplace(0, 0.7, shape),
    "Student-t": lambda random, shape: random.standard_t(5, shape),
    "exponential": lambda random, shape: random.exponential(1, shape) - 1,
    "Gaussian": lambda random, shape: random.standard_normal(shape),
}


def directions(runs=15):
    from lingam import VARLiNGAM

    right = ("Right arrows: ours", "VARLiNGAM")
    wrong = ("Wrong or false arrows: ours", "VARLiNGAM")
    undirected = ("Ours undirected: true", "false")
    lagged_edges = ("Our false lagged edges", "Lagged recall")
    header("Noise", "Nodes, rows", *right, *wrong, *undirected, *lagged_edges)
    for name, noise in NOISES.items():
        for nodes, rows in ((6, 1000), (10, 2000)):
            counts = []
            for seed in range(runs):
                frame, present, lagged = structural_var(seed, nodes, rows, noise)
                edges = learned(frame, lags=1).edges()
                ours, open_, past = (np.zeros((nodes, nodes), bool) for _ in range(3))
                for found, kind in (
                    (ours, "lag == 0 and directed"),
                    (open_, "not directed"),
                    (past, "lag > 0"),
                ):
                    found[tuple(edges.query(kind)[["source", "target"]].to_numpy(int).T)] = True
                with warnings.catch_warnings(action="ignore"):
                    theirs = (
                        VARLiNGAM(lags=1, criterion=None).fit(frame).adjacency_matrices_[0].T != 0
                    )
                either = present | present.T
                marks = [
                    present,
                    ours & present,
                    theirs & present,
                    ours & ~present,
                    theirs & ~present,
                ]
                marks += [
                    open_ & either,
                    open_ & ~either,
                    past & ~lagged,
                    past & lagged,
                    lagged & ~np.eye(nodes, dtype=bool),
                ]
                counts.append([mark.sum() for mark in marks])
            total, *shares, false, hits, planted = np.sum(counts, axis=0)
            row(
                name,
                f"{nodes}, {rows}",
                *np.divide(shares, total),
                false / max(false + hits, 1),
                hits / planted,
            )


if __name__ == "__main__":
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    if data.exists():
        sign_flips(data)
    recall()
    rewiring()
    hard_cases()
    directions()
