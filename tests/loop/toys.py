"""A learner, a source and a sink to check the loop and the store against. Also a plugin."""

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.core.graph import edge_table
from graphstream.core.rows import carry


class Products(gs.Learner):
    """Sums of lag-one products. A row that is lost, doubled or misplaced changes later graphs."""

    min_rows = 5

    def __init__(self, fail_at=None, kernel=None, patience=250):
        super().__init__(patience)
        self.fail_at = fail_at
        self.kernel = kernel
        self.sums = np.zeros((0, 0))
        self.previous = np.zeros(0)

    def _reindex(self, origin):
        self.sums = carry(carry(self.sums, origin), origin, 1)
        self.previous = carry(self.previous, origin)

    def _learn(self, values):
        for at, row in enumerate(np.nan_to_num(values)):
            self.sums = 0.99 * self.sums + np.outer(self.previous, row)
            if self._n_rows + at == self.fail_at:
                self.fail()
            self.previous = row

    def fail(self):
        raise RuntimeError("the toy broke")

    def _gap(self):
        self.previous = np.zeros_like(self.previous)

    def _graph(self):
        source, target = np.nonzero(self.sums > 2)
        table = edge_table(source, target, 1, self.sums[source, target], True)
        return gs.Graph(self._nodes, table, True, arrays={"scores": self.sums.copy()})

    def _bytes_needed(self, nodes):
        return 8 * nodes**2

    _forecast = _score = _transform = None


class Rows(gs.Source):
    """A frame in blocks of `size`. `after` maps a count of rows read to what then happens."""

    every = 10

    def __init__(self, frame, size=7, live=False, after=None, identity=None):
        super().__init__()
        self.frame = frame
        self.size = size
        self.live = live
        self.after = after or {}
        self.extra = identity or {}
        self.closed = False

    def identity(self):
        return {"source": "rows"} | self.extra

    def blocks(self):
        try:
            for at in range(0, len(self.frame), self.size):
                part = self.frame.iloc[at : at + self.size]
                yield gs.Block(part.index, tuple(part.columns), part.to_numpy())
                self.after.get(at + len(part), lambda: None)()
        finally:
            self.closed = True


class Recorder(gs.Sink):
    def __init__(self):
        self.graphs = []
        self.ending = None

    def write(self, graph):
        self.graphs.append(graph)

    def close(self):
        self.ending = "closed"

    def abort(self):
        self.ending = "aborted"


def noise(rows=95, seed=0, nodes="abcd"):
    values = np.random.default_rng(seed).standard_normal((rows, len(nodes)))
    return pd.DataFrame(values, pd.bdate_range("2020-01-01", periods=rows), list(nodes))


def on_schedule(graphs, every=10):
    """A store's snapshots, without those with which its earlier runs closed."""
    *earlier, last = graphs
    return [graph for graph in earlier if graph.info["rows"] % every == 0] + [last]


def assert_same(graphs, expected, tolerance=1e-9):
    """The default allows for rounding, which differs between machines and between processes."""
    graphs, expected = list(graphs), list(expected)
    assert [graph.time for graph in graphs] == [graph.time for graph in expected]
    for graph, other in zip(graphs, expected, strict=True):
        assert graph.nodes == other.nodes
        assert graph.annotations == other.annotations
        assert graph.sectors == other.sectors
        pd.testing.assert_frame_equal(graph.edges(), other.edges(), rtol=tolerance, atol=tolerance)
        np.testing.assert_allclose(graph.scores(), other.scores(), rtol=tolerance, atol=tolerance)


@gs.hookimpl
def register_learners(register):
    register("products", Products)
