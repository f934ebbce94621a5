import itertools

import numpy as np
import pandas as pd
import pytest
from laplacian.oracles import market, matrix, objective, optimum

import graphstream as gs
from graphstream.laplacian.features import turnover
from graphstream.laplacian.solvers.chain import newton_system


class Huber(gs.Regularizer):
    def value(self, size):
        return np.where(size < 0.05, size**2, 0.1 * size - 0.0025)

    def prox(self, size, step):
        return np.maximum(size / (1 + 2 * step), size - 0.1 * step)


class Net(gs.Regularizer):
    def value(self, size):
        return size / 10 + size**2

    def prox(self, size, step):
        return np.maximum(size - step / 10, 0) / (1 + 2 * step)


REGULARIZERS = {"l2": "l2", "l1": "l1", "huber": Huber(), "net": Net()}
SIDE = np.arange(6) % 2
STRUCTURES = {
    "free": ({}, {}),
    "degree": ({"degree": 1}, {"degree": 1}),
    "mask": (
        {"mask": {f"s{at}": side for at, side in enumerate(SIDE)}},
        {"allowed": SIDE[:, None] != SIDE},
    ),
}
CASES = [
    *itertools.product(["l2", "l1"], [1, 10], STRUCTURES),
    *itertools.product(["huber", "net"], [10], ["free"]),
    ("l2", 1000, "free"),
]


def rolling(frame, window, **options):
    model = gs.RollingLaplacian(window, window, similarity="pearson", **options)
    for start in range(0, len(frame), window):
        model.learn_many(frame[start : start + window])
        yield model.graph()


@pytest.mark.parametrize(("distance", "consistency", "structure"), CASES)
def test_unequal_chunks_jointly_reach_cvxpys_optimum(distance, consistency, structure):
    frame = market(120, 6)
    sizes = [30, 50, 15, 25]
    ours, theirs = STRUCTURES[structure]
    history = gs.smooth_laplacians(
        frame, sizes, consistency, REGULARIZERS[distance], "pearson", **ours
    )
    similarities = [frame[a:b].corr() for a, b in itertools.pairwise([0, *np.cumsum(sizes)])]
    penalty = {"consistency": consistency, "distance": distance}
    found = objective([matrix(graph) for graph in history], similarities, sizes, **penalty).value
    assert found == pytest.approx(optimum(similarities, sizes, **theirs, **penalty)[0], abs=1e-4)
    assert all(graph.info["certified"] and graph.info["looks_ahead"] for graph in history)
    assert [graph.time for graph in history] == [29, 79, 94, 119]


@pytest.mark.parametrize(("distance", "consistency", "structure"), CASES)
def test_a_causal_step_reaches_cvxpys_optimum(distance, consistency, structure):
    frame = market(80, 6)
    ours, theirs = STRUCTURES[structure]
    before, after = rolling(
        frame, 40, consistency=consistency, regularizer=REGULARIZERS[distance], **ours
    )
    penalty = {"consistency": consistency, "distance": distance, "previous": matrix(before)}
    found = objective([matrix(after)], [frame[40:].corr()], [40], **penalty).value
    assert found == pytest.approx(
        optimum([frame[40:].corr()], [40], **theirs, **penalty)[0], abs=1e-4
    )
    assert after.info["certified"]


def test_no_consistency_gives_the_independent_graphs():
    frame = market(150)
    alone = [matrix(gs.learn_laplacian(frame[at : at + 50].corr())) for at in (0, 50, 100)]
    for graphs in (gs.smooth_laplacians(frame, 50, 0, similarity="pearson"), rolling(frame, 50)):
        np.testing.assert_allclose([matrix(graph) for graph in graphs], alone, atol=1e-4)


@pytest.mark.parametrize("regularizer", ["l2", "l1", "mcp"])
@pytest.mark.parametrize("consistency", [1e8, np.inf])
def test_a_huge_consistency_gives_jointly_the_graph_of_the_weighted_mean(regularizer, consistency):
    frame = market(150)
    mean = (20 * frame[:20].corr() + 100 * frame[20:120].corr() + 30 * frame[120:].corr()) / 150
    for graph in gs.smooth_laplacians(frame, [20, 100, 30], consistency, regularizer, "pearson"):
        np.testing.assert_allclose(matrix(graph), matrix(gs.learn_laplacian(mean)), atol=1e-3)
        assert graph.info["certified"]


@pytest.mark.parametrize("regularizer", ["l2", "l1", "mcp"])
@pytest.mark.parametrize("consistency", [1e8, np.inf])
def test_a_huge_consistency_gives_causally_the_first_graph_for_ever(regularizer, consistency):
    frame = market(300)
    for graph in rolling(frame, 50, consistency=consistency, regularizer=regularizer):
        np.testing.assert_allclose(
            matrix(graph), matrix(gs.learn_laplacian(frame[:50].corr())), atol=1e-4
        )
        assert graph.info["certified"]


@pytest.mark.parametrize("regularizer", ["l1", "mcp"])
def test_a_kink_leaves_some_weights_exactly_as_they_were(regularizer):
    frame = market(80, 12)
    joint = gs.smooth_laplacians(frame, 40, 1, regularizer)
    for before, after in (joint, rolling(frame, 40, consistency=1, regularizer=regularizer)):
        # A held weight is a copy, not a second computation, so it is equal on any machine.
        same = (matrix(before) == matrix(after))[matrix(after) < 0]
        assert 0 < same.mean() < 1
        assert after.info["certified"]


@pytest.mark.parametrize("regularizer", ["l2", "l1"])
def test_nodes_join_and_leave_across_a_firm_tie(regularizer):
    frame = market(200)
    frame.loc[:99, "s0"] = frame.loc[150:, "s7"] = np.nan
    causal = list(rolling(frame, 50, consistency=1e6, regularizer=regularizer, patience=20))
    for graphs in (causal, gs.smooth_laplacians(frame, 50, 1e6, regularizer)):
        first = graphs[0].adjacency()
        last = graphs[-1].adjacency()
        assert last["s0"].sum() > 0.3
        assert "s7" not in set(graphs[-1].edges()[["source", "target"]].to_numpy().ravel())
        np.testing.assert_allclose(
            last.loc["s1":"s6", "s1":"s6"], first.loc["s1":"s6", "s1":"s6"], atol=1e-3
        )
        assert all(graph.info["certified"] for graph in graphs)


def test_rows_left_over_are_never_dropped():
    assert [graph.info["memory"] for graph in gs.smooth_laplacians(market(110), 50)] == [50, 50, 10]
    assert [graph.info["memory"] for graph in gs.smooth_laplacians(market(102), 50)] == [50, 52]
    assert [graph.info["memory"] for graph in gs.smooth_laplacians(market(30), 50)] == [30]


@pytest.mark.parametrize("chunk", [0, 2.5, "month", [50, 50], [198, 2]])
def test_bad_chunks_are_refused(chunk):
    with pytest.raises(gs.GraphstreamError, match="chunk"):
        gs.smooth_laplacians(market(), chunk)


@pytest.mark.parametrize("regularizer", ["l2", "l1"])
def test_the_chosen_consistency_lowers_error_and_turnover_on_a_switching_graph(regularizer):
    orders = [np.arange(10), np.random.default_rng(0).permutation(10)]
    long = market(20_000, 10).to_numpy()
    truths = [matrix(gs.learn_laplacian(np.corrcoef(long[:, order].T))) for order in orders]
    frame = pd.DataFrame(np.vstack([long[:300, orders[0]], long[300:600, orders[1]]]))
    chosen = gs.choose_consistency(frame, 30, 30, regularizer=regularizer, similarity="pearson")

    def faults(consistency):
        found = [
            matrix(graph)
            for graph in rolling(frame, 30, consistency=consistency, regularizer=regularizer)
        ]
        error = np.mean([np.linalg.norm(own - truths[at // 10]) for at, own in enumerate(found)])
        weights = [-np.triu(own, 1) for own in found]
        moved = np.mean([turnover(*two) for two in itertools.pairwise(weights)])
        return np.array([error, moved])

    assert (faults(chosen) < 0.9 * faults(0)).all()


def test_choosing_needs_rows_beyond_the_first_window():
    with pytest.raises(gs.GraphstreamError, match="at least 294 rows"):
        gs.choose_consistency(market())


def test_sharing_a_chain_among_cores_changes_nothing(monkeypatch):
    whole = gs.smooth_laplacians(market(), 40)
    monkeypatch.setattr(newton_system, "_BATCH", 1)
    for ours, theirs in zip(gs.smooth_laplacians(market(), 40), whole, strict=True):
        np.testing.assert_allclose(matrix(ours), matrix(theirs), atol=1e-6)
