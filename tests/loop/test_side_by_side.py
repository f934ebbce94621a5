"""A back-fill on two cores gives what it gives on one."""

import os
import signal
import threading

import numpy as np
import pytest
from loop.toys import Rows, assert_same
from threadpoolctl import threadpool_info, threadpool_limits

import graphstream as gs
from graphstream.laplacian import rolling
from graphstream.numeric import cores, lapack
from graphstream.runtime import ahead
from graphstream.svarm.tracker import learner as tracker

EVERY = 40


@pytest.fixture(scope="module")
def frame():
    """One series joins late, and one leaves."""
    rows = gs.open_source("market", nodes=10, rows=450).to_frame()
    rows.iloc[:130, 2] = np.nan
    rows.iloc[200:, 5] = np.nan
    return rows


@pytest.fixture
def solved_ahead(monkeypatch):
    """The threads that solved each snapshot ahead. Small networks are let in, on any machine."""
    monkeypatch.setattr(tracker, "_THREADED_VALUES", 0)
    monkeypatch.setattr(rolling, "_THREADED_NODES", 0)
    monkeypatch.setattr(rolling, "_WARM_NODES", 0)
    monkeypatch.setattr(ahead, "_affordable_lanes", lambda learner, turn: 2)
    threads = {}
    solve = ahead._Lane.solve

    def noting(lane, coming, rows):
        threads[rows] = threading.current_thread()
        return solve(lane, coming, rows)

    monkeypatch.setattr(ahead._Lane, "solve", noting)
    with threadpool_limits(2):
        yield threads


def in_turn(frame, learner, **options):
    """A live source is never solved ahead."""
    return gs.track(Rows(frame, 300, live=True), learner, EVERY, **options)


def side_by_side(frame, learner, **options):
    return gs.track(Rows(frame, 300), learner, EVERY, **options)


def on_schedule(graphs):
    """Without the snapshots that an alert brings forward in a live run."""
    return [graph for graph in graphs if graph.info["rows"] in (*range(0, 450, EVERY), 450)]


@pytest.mark.parametrize(
    ("learner", "tolerance"), [("svarm:patience=50", 1e-6), ("laplacian:window=200,step=40", 1e-3)]
)
def test_graphs_events_and_the_store_are_those_of_one_core(
    learner, tolerance, frame, solved_ahead, monkeypatch, tmp_path
):
    events = []
    graphs = list(side_by_side(frame, learner, store=tmp_path / "run.db", on_event=events.append))
    assert len(set(solved_ahead.values())) > 1
    assert len(solved_ahead) >= len(graphs) - 1

    monkeypatch.setattr(ahead, "_affordable_lanes", lambda learner, turn: 1)
    expected_events = []
    expected = list(side_by_side(frame, learner, on_event=expected_events.append))
    assert_same(graphs, expected, tolerance)
    assert_same(gs.History(tmp_path / "run.db"), expected, tolerance)
    assert [(each["type"], each["time"]) for each in events] == [
        (each["type"], each["time"]) for each in expected_events
    ]
    for ours, theirs in zip(graphs, expected, strict=True):
        assert ours.alerts == theirs.alerts
        np.testing.assert_allclose(ours.arrays["connectedness"], theirs.arrays["connectedness"])


def test_a_warm_started_learner_gets_consecutive_snapshots(frame, solved_ahead):
    list(gs.track(Rows(frame, 450), "laplacian:window=200", 50))
    first, second = solved_ahead[200], solved_ahead[450]
    assert first is not second
    assert [solved_ahead[rows] for rows in range(200, 451, 50)] == [first] * 3 + [second] * 3


def test_the_learner_is_never_ahead_of_the_snapshot_just_yielded(frame, solved_ahead):
    model = gs.KernelSVARM()
    for graph in side_by_side(frame, model):
        assert model.n_rows == graph.info["rows"]
        assert_same([model.graph()], [graph], 1e-6)
    assert solved_ahead


@pytest.mark.parametrize(
    "steer",
    [
        lambda model: model.mutate({"fdr": 0.9}),
        lambda model: model.mark_gap(),
        lambda model: model.learn_many(gs.open_source("market", nodes=10, rows=EVERY).to_frame()),
    ],
    ids=["parameter", "gap", "rows"],
)
def test_a_caller_may_change_the_learner_between_snapshots(steer, frame, solved_ahead):
    def steered(track):
        model = gs.KernelSVARM()
        for graph in track(frame, model):
            yield graph
            if graph.info["rows"] == 2 * EVERY:
                steer(model)

    graphs = on_schedule(steered(side_by_side))
    assert solved_ahead
    assert_same(graphs, on_schedule(steered(in_turn)), 1e-6)


def test_ctrl_c_stops_at_the_snapshot_being_delivered(frame, solved_ahead):
    model = gs.KernelSVARM()
    seen = []

    def interrupt_the_second(graph):
        seen.append(graph.info["rows"])
        if len(seen) == 2:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        list(side_by_side(frame, model, on_graph=interrupt_the_second))
    assert seen == [EVERY, 2 * EVERY]
    assert model.n_rows == seen[-1]
    for thread in solved_ahead.copy().values():
        thread.join(60)
        assert not thread.is_alive()


def test_users_code_and_live_sources_stay_in_the_callers_thread(frame, solved_ahead):
    class Subclass(gs.KernelSVARM):
        pass

    class Halving(gs.Regularizer):
        def value(self, sizes):
            return sizes**2

        def prox(self, sizes, step):
            return sizes / (1 + 2 * step)

    for learner in (
        Subclass(),
        gs.KernelSVARM(prior=lambda source, target: 1),
        gs.KernelSVARM(regularizer=Halving()),
        gs.RollingLaplacian(window=80, consistency=10),
    ):
        assert len(list(side_by_side(frame[:200], learner))) > 2
    assert len(list(in_turn(frame[:200], "svarm"))) > 2
    assert not solved_ahead


def test_lanes_are_bounded_by_the_memory(frame, monkeypatch):
    model = gs.KernelSVARM()
    model.learn_many(frame)
    monkeypatch.setattr(cores, "available", lambda: 2)
    assert ahead._affordable_lanes(model, 1) == 2
    monkeypatch.setattr(ahead.limits, "memory_room", lambda: (3 * model._bytes_needed(10), ""))
    assert ahead._affordable_lanes(model, 1) < 2


def test_blas_has_one_thread_in_the_lanes_and_gets_its_own_back(frame, solved_ahead, monkeypatch):
    counts = {}
    estimate = gs.KernelSVARM._graph

    def counting(model):
        counts[model.n_rows] = cores.available()
        return estimate(model)

    monkeypatch.setattr(gs.KernelSVARM, "_graph", counting)
    with threadpool_limits(2):
        before = threadpool_info()
        list(side_by_side(frame, "svarm"))
        assert {counts[rows] for rows in solved_ahead} == {1}
        assert threadpool_info() == before


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_the_factor_and_the_inverses_are_numpys(precision):
    rows = np.random.default_rng(0).standard_normal((40, 7))
    gram = rows.T @ rows
    factor = gram.astype(precision)
    assert lapack.factorise(factor)
    expected = np.linalg.cholesky(gram).T
    np.testing.assert_allclose(np.triu(factor), expected, atol=1e-5)
    inverse = factor.copy()
    assert lapack.invert_factored(inverse)
    np.testing.assert_allclose(np.triu(inverse), np.triu(np.linalg.inv(gram)), atol=1e-5)
    product = lapack.symmetric_product(inverse, rows.T)
    np.testing.assert_allclose(product, np.linalg.solve(gram, rows.T), atol=1e-5)
    assert lapack.invert_triangle(factor)
    np.testing.assert_allclose(np.triu(factor), np.linalg.inv(expected), atol=1e-5)
    assert not lapack.factorise(-gram.astype(precision))
