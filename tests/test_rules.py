"""The rules that every learner keeps, and its life among river's estimators."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import checks, compose, datasets, drift, evaluate, linear_model, metrics, preprocessing

import graphstream as gs

LEARNERS = {
    "kernel": lambda **more: gs.KernelSVARM(**more),
    "linear, forgetting": lambda **more: gs.KernelSVARM(
        kernel="linear", regularizer="l2", half_life=12, **more
    ),
    "gradient": lambda **more: gs.GradientSVARM(**more),
    "dictionary": lambda **more: gs.GradientSVARM(expansion="dictionary", budget=30, **more),
    "laplacian": lambda **more: gs.RollingLaplacian(window=60, step=10, **more),
    "consistent laplacian": lambda **more: gs.RollingLaplacian(
        window=60, step=10, consistency=20, **more
    ),
    "var": lambda **more: gs.RollingVAR(window=100, **more),
    "var of all rows": lambda **more: gs.RollingVAR(lags=1, window=None, **more),
}
seeds = st.integers(0, 10_000)
few = settings(max_examples=6)


@pytest.fixture(params=LEARNERS, scope="module")
def make(request):
    return LEARNERS[request.param]


def stream(seed, rows=330, holes=True):
    """A network that is rewired midway, with stray holes, a node that joins and one that leaves."""
    frame = gs.open_source(
        "svar", nodes=6, rows=rows, nonlinear=0.5, switches=rows // 2, seed=seed
    ).to_frame()
    random = np.random.default_rng(seed)
    frame = frame.reset_index(drop=True) + random.standard_normal((rows, 1))
    if holes:
        frame = frame.mask(random.random(frame.shape) < 0.02)
        frame.iloc[: rows // 3, 4] = frame.iloc[2 * rows // 3 :, 5] = np.nan
    return frame


def fed(model, rows):
    for x in rows.to_dict("records") if isinstance(rows, pd.DataFrame) else rows:
        model.learn_one(x)
    return model


def assert_same(first, second, tolerance=2e-3):
    assert first.nodes == second.nodes
    np.testing.assert_allclose(first.scores(), second.scores(), rtol=tolerance, atol=tolerance)
    np.testing.assert_allclose(
        first.adjacency(), second.adjacency(), rtol=tolerance, atol=tolerance
    )


def test_passes_rivers_checks(make):
    checks.check_estimator(make())


def test_passes_rivers_checks_on_rows(make):
    """`check_estimator` skips these, since it would download their rows."""
    unfit = {"check_roc_auc", "check_transform_many_matches_transform_one"}  # labels; frozen lags
    names = make()._unit_test_skips() - unfit
    assert "check_shuffle_features_no_impact" in names
    for check in checks.yield_checks(make()):
        if check.__name__ in names:
            rows = 1000 if "memory" in check.__name__ else 200
            check(make(), dataset=datasets.TrumpApproval().take(rows))


def test_passes_the_check_that_plugins_get(make):
    gs.testing.check_learner(make())


def assert_no_look_ahead(make, seed, cut):
    """Learn two whole streams that part at a row, and only then compare the snapshots before it."""
    frame = stream(seed)
    altered = pd.concat([frame[:cut], 50 * stream(seed + 1)[cut:]])
    runs = [
        list(gs.track(gs.open_source(rows, values="signal"), make(), every=35))
        for rows in (frame, altered)
    ]
    assert all(run[-1].info["rows"] == len(frame) for run in runs)
    first, second = ([graph for graph in run if graph.info["rows"] <= cut] for run in runs)
    assert first
    for graphs in zip(first, second, strict=True):
        assert_same(*graphs, tolerance=1e-9)


@few
@given(seed=seeds, cut=st.integers(105, 300))
def test_a_graph_depends_on_no_later_row(make, seed, cut):
    assert_no_look_ahead(make, seed, cut)


@few
@given(seed=seeds, cuts=st.lists(st.integers(0, 330), max_size=6))
def test_neither_looking_nor_the_size_of_blocks_changes_a_result(make, seed, cuts):
    frame, model = stream(seed), make(patience=40)
    for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), len(frame)], strict=True):
        model.learn_many(frame[start:stop])
        model.graph()
        model.forecast_one()
        model.score_one({"x0": 9.0})
        model.transform_one({"x1": -4.0, "new": 1})
    plain = fed(make(patience=40), frame)
    x = frame.iloc[5].to_dict()
    assert_same(model.graph(), plain.graph())
    assert model.graph().time == plain.graph().time
    assert model.forecast_one() == pytest.approx(plain.forecast_one(), abs=2e-3)
    assert model.transform_one(x) == pytest.approx(plain.transform_one(x), abs=2e-3)
    assert model.score_one(x) == pytest.approx(plain.score_one(x), abs=2e-3)


@few
@given(seed=seeds)
def test_the_order_of_keys_and_the_units_change_nothing(make, seed):
    frame, random = stream(seed), np.random.default_rng(seed)
    other = (frame + random.uniform(-100, 100, 6)) * 10.0 ** random.integers(-7, 7, 6)
    rows = [
        {node: x[node] for node in random.permutation(list(x)).tolist()}
        for x in other.to_dict("records")
    ]
    assert_same(fed(make(), frame).graph(), fed(make(), rows).graph())


@few
@given(seed=seeds, blank=st.sampled_from([None, math.inf, -math.inf, pd.NA, "absent"]))
def test_every_spelling_of_a_missing_value_is_the_same(make, seed, blank):
    frame = stream(seed)
    rows = [
        {node: blank if math.isnan(v) else v for node, v in x.items()}
        for x in frame.to_dict("records")
    ]
    rows = [{node: v for node, v in x.items() if not isinstance(v, str)} for x in rows]
    assert_same(fed(make(), frame).graph(), fed(make(), rows).graph(), tolerance=1e-12)


def test_a_missing_value_is_not_learned_as_zero(make):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(100 + random.standard_normal((400, 4)), columns=list("abcd"))
    frame["c"] += frame.d + frame.d.shift(fill_value=100)
    frame.loc[random.random(400) < 0.2, ["a", "b"]] = np.nan
    model = fed(make(), frame)
    assert model.graph().scores().loc["a", "b"] < model.graph().scores().loc["d", "c"]
    assert model.forecast_one()["a"] == pytest.approx(100, abs=2)


def test_nodes_join_at_any_time_and_leave_after_the_stated_absence(make):
    frame = stream(0, holes=False)
    model = fed(make(patience=25), frame[["x0", "x1", "x2"]][:100])
    assert fed(model, frame[["x0", "x1", "x3"]][100:124]).nodes == ["x0", "x1", "x2", "x3"]
    assert fed(model, frame[["x0", "x1", "x3"]][124:125]).graph().nodes == ["x0", "x1", "x3"]
    assert fed(model, [{}] * 25).graph().nodes == []
    assert np.isfinite(fed(model, frame[125:]).graph().scores()).all(axis=None)


def test_the_state_does_not_grow_with_the_stream(make):
    frame, model = stream(0, rows=5000, holes=False), make()
    model.learn_many(frame)
    size = len(pickle.dumps(model))
    for _ in range(3):
        model.learn_many(frame)
    assert len(pickle.dumps(model)) < 1.05 * size


@few
@given(
    cells=st.lists(
        st.dictionaries(
            st.sampled_from("abcd"), st.sampled_from([0.0, 1.0, -1e12, 1e-12, 3.5, 1e150, math.nan])
        ),
        min_size=1,
        max_size=12,
    ),
    at=st.integers(0, 200),
)
def test_every_number_stays_finite_on_hostile_rows(make, cells, at):
    rows = stream(0).set_axis(list("abcdef"), axis=1).to_dict("records")
    model = fed(make(), rows[:at] + 12 * cells + rows[at : at + 40])
    graph = model.graph()
    looks = [
        *model.forecast_one().values(),
        *model.transform_one(cells[0]).values(),
        model.score_one(cells[0]),
    ]
    assert np.isfinite([*looks, *graph.scores().to_numpy().ravel(), *graph.edges().weight]).all()


def test_a_refused_row_leaves_the_learner_as_it_was(make):
    frame = stream(0)
    model = fed(make(), frame[:200])
    with pytest.raises(gs.GraphstreamError, match="'x1' holds 'high'"):
        model.learn_one({"new": 1.0, "x1": "high"})
    with pytest.raises(gs.GraphstreamError, match="'note' holds 'text'"):
        model.learn_many(frame[200:].assign(note="text"))
    assert_same(fed(model, frame[200:]).graph(), fed(make(), frame).graph(), tolerance=1e-12)


def test_a_learner_that_has_seen_nothing_answers(make):
    model = make()
    assert model.forecast_one() == {}
    assert set(model.transform_one({"a": 1}).values()) == {0}
    assert model.score_one({"a": 1}) == 0
    assert model.graph().edges().empty


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_kinds_of_frame_give_the_same_graph(make, convert):
    frame, model = stream(0), make()
    model.learn_many(convert(frame))
    assert_same(model.graph(), fed(make(), frame).graph())
    assert type(model.transform_many(convert(frame[:5]))) is type(convert(frame))


def test_works_after_a_scaler_and_in_a_union(make):
    pipeline = fed(preprocessing.StandardScaler() | make(), stream(0, holes=False))
    assert len(pipeline[-1].graph().nodes) == 6
    union = fed(make() + compose.Select("x0"), stream(0, holes=False))
    assert set(union.transform_one({"x0": 1.0})) > {"x0"}


def test_works_before_a_regressor_on_real_returns(make):
    rows = [x for x, _ in datasets.SP500Stocks().take(300)]
    pairs = [(x, after["AAPL"]) for x, after in itertools.pairwise(rows)]
    pipeline = make() | linear_model.LinearRegression()
    assert evaluate.progressive_val_score(pairs, pipeline, metrics.MAE()).get() < 2
    batched = make() | linear_model.LinearRegression()
    for part in (pd.DataFrame(rows[:150]), pd.DataFrame(rows[150:])):
        batched.learn_many(part, part.AAPL)
    assert batched[0].n_rows == 300


def test_scores_let_a_drift_detector_see_a_shock(make):
    frame = stream(0, rows=800, holes=False)[:400]
    model = make()
    detector = drift.PageHinkley(threshold=10)
    alarms = []
    frame.iloc[300:] += 6 * np.random.default_rng(0).standard_normal((100, 6))
    for row, x in enumerate(frame.to_dict("records")):
        if row >= 200:
            detector.update(model.score_one(x))
            alarms += [row] * detector.drift_detected
        model.learn_one(x)
    assert any(300 <= row < 340 for row in alarms)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_frame_that_runs_backwards_is_refused(make, as_text):
    days = pd.date_range("2024-01-01", periods=330)[::-1]
    with pytest.raises(gs.GraphstreamError, match="run backwards"):
        make().learn_many(stream(0).set_axis(days.strftime("%Y-%m-%d") if as_text else days))


def test_arrays_and_sources_are_learned_and_other_things_refused(make):
    frame, models = stream(0).set_axis(range(6), axis=1), [make(), make()]
    models[0].learn_many(frame.to_numpy())
    models[1].learn_many(gs.open_source(frame, values="signal"))
    np.testing.assert_allclose(*(model.graph().scores() for model in models), atol=2e-3)
    with pytest.raises(gs.GraphstreamError, match="not a list"):
        make().learn_many([1, 2])
    with pytest.raises(gs.GraphstreamError, match="not a list"):
        make().learn_one([1, 2])
