"""Graphs and sources made to order."""

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.core.graph import edge_table


def graph(*edges, nodes="abc", directed=True, time=0, **fields):
    """Each edge is (source, target, lag, weight). One of lag 0 has no direction, unless a fifth
    item says so.
    """
    nodes = list(nodes)
    source, target = ([nodes.index(edge[end]) for edge in edges] for end in (0, 1))
    lag, weight = ([edge[at] for edge in edges] for at in (2, 3))
    arrows = [edge[4] if len(edge) > 4 else edge[2] > 0 for edge in edges]
    return gs.Graph(
        nodes, edge_table(source, target, lag, weight, arrows), directed, time, **fields
    )


def random_graph(seed, nodes=7, edges=14):
    rng = np.random.default_rng(seed)
    names = [f"n{at}" for at in range(nodes)]
    rows = {(*sorted(rng.choice(names, 2, replace=False).tolist()), 0) for _ in range(edges // 2)}
    rows |= {(*rng.choice(names, 2).tolist(), int(rng.integers(1, 3))) for _ in range(edges)}
    return graph(*[(*row, rng.uniform(0.1, 1)) for row in sorted(rows)], nodes=names, time=seed)


def planted(source="x", target="y", rows=400):
    """Daily noise in three series, of which `source` drives `target` a day later."""
    values = np.random.default_rng(0).normal(size=(rows, 3))
    values[1:, 1] += 1.5 * values[:-1, 0]
    return pd.DataFrame(values, pd.date_range("2020-01-01", periods=rows), [source, target, "z"])


class Idle(gs.Source):
    def __init__(self, live=False):
        super().__init__()
        self.live = live

    def blocks(self):
        return iter(())
