"""Why the Laplacian solvers keep their own components and spanning forest, and not SciPy's.

Usage: laplacian_connectivity.py [DATA_FOLDER]
"""

import sys
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csgraph, csr_array
from threadpoolctl import threadpool_limits
from timing import header, row

import graphstream as gs
from graphstream.laplacian.solvers import connectivity, pairs

DATA = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")


def milliseconds(work):
    """The least processor time of a call."""
    return 1e3 * min(timeit.repeat(work, timer=time.process_time, number=1, repeat=10))


def compare(correlation):
    """Time what a cold solve needs: the components of the allowed pairs, and one forest."""
    nodes = len(correlation)
    cost = pairs.distances(correlation)
    allowed = cost < pairs.FORBIDDEN

    def ours():
        connectivity.label_components(allowed, nodes)
        connectivity.spanning_forest(pairs.expand(cost, nodes))

    def theirs():
        graph = csr_array((cost, pairs.ends(nodes)), shape=(nodes, nodes))
        csgraph.connected_components(graph, directed=False)
        csgraph.minimum_spanning_tree(graph)

    whole = milliseconds(lambda: gs.learn_laplacian(correlation))
    own = milliseconds(ours)
    other = milliseconds(theirs)
    row(nodes, own, other, whole, (whole - own + other) / whole)


if __name__ == "__main__":
    prices = pd.read_csv(DATA / "markets/sp500_2015_2020/prices.csv", index_col=0)
    returns = np.log(prices).diff()[-252:]
    header("Stocks", "Ours, ms", "SciPy, ms", "learn_laplacian, ms", "With SciPy, times as long")
    with threadpool_limits(1):
        for stocks in (30, 100, 471):
            compare(returns.iloc[:, :stocks].corr().to_numpy())
