"""`track` takes what a river user has: pipelines, iterables and data sets."""

import asyncio
import itertools

import numpy as np
import pandas as pd
import pytest
from river import anomaly, compose, datasets, linear_model, preprocessing

import graphstream as gs

FRAME = gs.open_source("svar", nodes=4, rows=200).to_frame().reset_index(drop=True)
ROWS = FRAME.to_dict("records")


async def pushed(rows):
    for row in rows:
        await asyncio.sleep(0)
        yield row


def assert_same(graph, other):
    np.testing.assert_allclose(graph.scores(), other.scores(), atol=2e-3)


@pytest.mark.parametrize("kind", [list, tuple, iter, pushed])
def test_any_iterable_gives_the_graphs_of_the_frame(kind):
    expected = list(gs.track(gs.open_source(FRAME, values="signal"), every=100))
    graphs = list(gs.track(kind(ROWS), every=100))
    assert [graph.time for graph in graphs] == [99, 199]
    assert_same(graphs[-1], expected[-1])


def test_a_generator_is_not_read_ahead():
    rows = iter(ROWS)
    next(gs.track(rows, every=100))
    assert next(rows) == ROWS[100]


def test_a_generator_may_use_one_dict_again_and_again():
    def rows():
        row = {}
        for values in ROWS:
            row.update(values)
            yield row

    pd.testing.assert_frame_equal(gs.open_source(rows()).to_frame(), FRAME)


def test_the_rows_of_a_source_keep_their_times():
    source = gs.open_source("market", nodes=8, rows=100)
    [graph] = gs.track((row for row in source), every=1000)
    assert graph.time == source.to_frame().index[-1]


def test_an_async_generator_works_within_a_running_loop_and_is_closed():
    closed = []

    async def endless():
        try:
            for row in itertools.cycle(ROWS):
                yield row
        finally:
            closed.append(True)

    async def notebook():
        graphs = gs.track(endless(), every=100)
        first = next(graphs)
        graphs.close()
        return first

    assert asyncio.run(notebook()).info["rows"] == 100
    assert closed


def test_a_quiet_async_generator_gives_empty_blocks_and_its_error():
    async def failing():
        await asyncio.sleep(1.2)
        yield {"a": 1.0}
        raise ConnectionError("lost")

    blocks = gs.open_source(failing()).blocks()
    assert len(next(blocks)) == 0
    with pytest.raises(ConnectionError, match="lost"):
        list(blocks)


def test_text_and_dates_of_a_data_set_are_left_out_and_named(caplog):
    rows = [({**x, "note": "calm", "day": pd.Timestamp(0)}, y) for x, y in datasets.TrumpApproval()]
    [graph] = gs.track(rows, "laplacian", every=5000)
    [plain] = gs.track(datasets.TrumpApproval(), "laplacian", every=5000)
    assert_same(graph, plain)
    assert caplog.text.count("Text and dates are left out: note, day.") == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (datasets.WaterFlow(), r"no number, only text or dates \(Time\)"),
        ([1.5, 2.5], "must be a dict"),
        (iter([]), "0 usable rows"),
    ],
)
def test_rows_without_series_are_refused(rows, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        list(gs.track(rows))


@pytest.mark.parametrize(
    "build",
    [
        lambda learner: preprocessing.StandardScaler() | learner,
        lambda learner: learner | linear_model.LinearRegression(),
        lambda learner: (
            compose.Discard("x0")
            | learner
            | preprocessing.MinMaxScaler()
            | anomaly.HalfSpaceTrees(2)
        ),
    ],
)
def test_a_pipeline_is_trained_as_by_its_own_learn_one(build):
    pairs = [(x, after["x1"]) for x, after in itertools.pairwise(ROWS)]
    tracked = build(gs.KernelSVARM())
    by_hand = build(gs.KernelSVARM())
    for x, y in pairs:
        by_hand.learn_one(x, y)
    *_, graph = gs.track(pairs, tracked)
    assert_same(graph, by_hand["KernelSVARM"].graph())
    if isinstance(tracked[-1], linear_model.LinearRegression):
        assert tracked.predict_one(ROWS[0]) == pytest.approx(by_hand.predict_one(ROWS[0]))


def test_a_pipeline_keeps_the_times_and_says_what_it_cannot_train(caplog):
    source = gs.open_source("market", nodes=8, rows=100)
    union = gs.KernelSVARM() + compose.Discard()
    pipeline = preprocessing.StandardScaler() | union | linear_model.LinearRegression()
    [graph] = gs.track(source, pipeline, every=1000)
    assert graph.time == source.to_frame().index[-1]
    assert "do not train these steps of the pipeline: LinearRegression" in caplog.text


def test_a_filter_in_a_pipeline_repeats_no_snapshot():
    pipeline = anomaly.QuantileFilter(gs.RollingLaplacian(window=30), q=0.7)
    with pytest.raises(gs.GraphstreamError, match="not a QuantileFilter"):
        gs.track(ROWS, pipeline)
    trees = anomaly.HalfSpaceTrees(2, window_size=20, seed=0)
    pipeline = anomaly.QuantileFilter(trees, q=0.7) | gs.RollingLaplacian(window=10)
    counts = [graph.info["rows"] for graph in gs.track(ROWS, pipeline, every=1)]
    assert 10 < counts[-1] < len(ROWS)
    assert counts == sorted(set(counts))


def test_a_pipeline_needs_one_learner_and_no_store(tmp_path):
    scaler = preprocessing.StandardScaler()
    with pytest.raises(gs.GraphstreamError, match="holds 0 of"):
        gs.track(ROWS, scaler | linear_model.LinearRegression())
    with pytest.raises(gs.GraphstreamError, match="holds 2 of"):
        gs.track(ROWS, gs.KernelSVARM() | gs.RollingLaplacian())
    with pytest.raises(gs.GraphstreamError, match="store cannot keep the other steps"):
        gs.track(ROWS, scaler | gs.KernelSVARM(), store=tmp_path / "run.db")
    assert not list(tmp_path.iterdir())


def test_a_store_resumes_on_the_same_rows_and_refuses_others(tmp_path):
    def run(rows):
        return [graph.time for graph in gs.track(iter(rows), every=50, store=tmp_path / "run.db")]

    assert run(ROWS[:100])[-1] == 99
    with pytest.raises(gs.GraphstreamError, match="different source"):
        run(ROWS[100:])
    assert run(ROWS) == [149, 199]


def test_a_store_refuses_names_that_it_cannot_keep(tmp_path):
    name = object()
    rows = [{**row, name: row["x0"] ** 2} for row in ROWS]
    with pytest.raises(gs.GraphstreamError, match="object"):
        list(gs.track(rows, store=tmp_path / "run.db"))
