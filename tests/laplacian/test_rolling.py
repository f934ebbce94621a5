import numpy as np
import pandas as pd
import pytest
from laplacian.oracles import market, matrix
from river import checks, linear_model, preprocessing

import graphstream as gs
from graphstream.laplacian.features import turnover
from graphstream.laplacian.sampling.similarity import summarise
from graphstream.laplacian.solvers.single import newton

STRUCTURES = [
    {},
    {"nu": 4},
    {"degree": 1},
    {"components": 2},
    {"sparsity": 0.03},
    {"mask": {f"s{at}": at % 2 for at in range(8)}},
]


def fed(frame, **options):
    model = gs.RollingLaplacian(**options)
    model.learn_many(frame)
    return model


def similarity(frame, kind="pearson"):
    upper = np.triu(summarise(frame.to_numpy().copy(), kind).similarity)
    return upper + np.triu(upper, 1).T


def test_rivers_checks_pass_with_a_tie_and_exponential_weights():
    checks.check_estimator(
        gs.RollingLaplacian(window=20, step=10, consistency=5, regularizer="l1", half_life=10)
    )


@pytest.mark.parametrize("step", [1, 7])
def test_every_days_graph_is_that_of_its_window(step):
    frame = market(90)
    model = gs.RollingLaplacian(window=30, step=step, similarity="pearson")
    for stop, row in enumerate(frame.to_dict("records"), 1):
        model.learn_one(row)
        if stop >= 10:
            expected = gs.learn_laplacian(frame[max(stop - 30, 0) : stop].corr())
            np.testing.assert_allclose(matrix(model.graph()), matrix(expected), atol=5e-4)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_each_structure_rolls_to_its_static_graph(structure):
    frame = market(152)
    expected = matrix(gs.fit_laplacian(frame[-60:], **structure))
    np.testing.assert_allclose(
        matrix(fed(frame, window=60, step=10, **structure).graph()), expected, atol=5e-3
    )


@pytest.mark.parametrize("consistency", [0, 10])
@pytest.mark.parametrize("structure", STRUCTURES)
def test_neither_looking_nor_saving_changes_a_later_graph(structure, consistency, tmp_path):
    frame = market(125)
    options = {"window": 40, "step": 20, "consistency": consistency, **structure}
    frame.loc[:50, "s3"] = np.nan
    model = gs.RollingLaplacian(**options)
    for at, row in enumerate(frame.to_dict("records")):
        model.learn_one(row)
        if at % 17 == 0:
            model.graph()
            model.transform_one(row)
            model.save(tmp_path / "state")
            model = gs.load(tmp_path / "state")
    quiet = fed(frame, **options)
    np.testing.assert_allclose(matrix(model.graph()), matrix(quiet.graph()), atol=1e-9)
    assert model.transform_one(row) == pytest.approx(quiet.transform_one(row), abs=1e-9)


def test_snapshots_of_a_large_graph_start_warm_and_stay_within_the_tolerance(monkeypatch, tmp_path):
    frame = market(400, 60, 6)
    frame.loc[:280, "s3"] = np.nan
    model = fed(frame[:252])
    model.graph()
    steps = []
    step = newton.newton_step
    monkeypatch.setattr(newton, "newton_step", lambda *given: steps.append(1) or step(*given))
    warm = []
    for start in range(252, 400, 21):
        model.learn_many(frame[start : start + 21])
        warm.append(model.graph())
        model.save(tmp_path / "state")
        model = gs.load(tmp_path / "state")
    warm_steps = len(steps)
    for graph in warm:
        cold = fed(frame[: graph.info["rows"]]).graph()
        np.testing.assert_allclose(matrix(graph), matrix(cold), atol=2e-3)
        assert graph.info["certified"]
    assert warm_steps < 0.8 * (len(steps) - warm_steps)


def test_exponential_weights_match_pandas():
    frame = market(500)
    expected = gs.learn_laplacian(frame.ewm(halflife=15).corr().loc[499])
    found = fed(frame, window=30, half_life=15, similarity="pearson").graph()
    np.testing.assert_allclose(matrix(found), matrix(expected), atol=1e-3)


def test_missing_values_give_pandas_pairwise_correlations_where_those_fit_together():
    frame = market(300).mask(np.random.default_rng(0).random((300, 8)) < 0.3)
    frame.loc[:150, "s0"] = np.nan
    np.testing.assert_allclose(similarity(frame), frame.corr(), atol=1e-12)


def test_missing_values_never_give_an_indefinite_similarity():
    frame = market(40, 30).mask(np.random.default_rng(0).random((40, 30)) < 0.2)
    assert np.linalg.eigvalsh(frame.corr())[0] < -0.1
    assert np.linalg.eigvalsh(similarity(frame))[0] > -1e-9
    assert np.abs(similarity(frame) - frame.corr().to_numpy()).mean() < 0.04
    assert "not positive semi-definite" in gs.learn_laplacian(frame.corr()).info["notes"][0]


def test_series_that_never_meet_get_no_edge():
    frame = market()
    frame.loc[:99, "s0"] = frame.loc[100:, "s1"] = np.nan
    adjacency = fed(frame, window=200).graph().adjacency()
    assert adjacency.loc["s0", "s1"] == 0
    assert adjacency.sum().min() > 0


def test_the_robust_similarity_is_the_correlation_of_scaled_and_clipped_rows():
    frame = market(101)
    scores = (frame - frame.median()) / (frame.quantile(0.9) - frame.quantile(0.1)) * 2.5631
    scores = scores.div(np.sqrt((np.square(scores).sum(axis=1) + 4) / (8 + 4)), axis=0).clip(-3, 3)
    np.testing.assert_allclose(similarity(frame, "robust"), scores.corr(), atol=1e-12)


@pytest.mark.parametrize("jump", [-1.4, 1e12, 1e200])
def test_one_bad_tick_hardly_moves_the_default_graph(jump):
    frame = market(252)
    clean = matrix(fed(frame).graph())
    frame.loc[100, "s0"] = jump
    np.testing.assert_allclose(matrix(fed(frame).graph()), clean, atol=0.08)


@pytest.mark.parametrize("kind", ["robust", "pearson"])
@pytest.mark.parametrize("unit", [1e-6, 1e-200, 1e150])
def test_units_change_nothing(kind, unit):
    frame = market()
    graphs = [
        fed(rows, window=100, similarity=kind).graph() for rows in (frame, (frame + 1) * unit)
    ]
    np.testing.assert_allclose(*map(matrix, graphs), atol=1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"similarity": "pearson"}, {"consistency": 5, "regularizer": "l1"}]
)
def test_twins_constants_and_rare_series_are_named_and_the_graph_is_finite(options):
    frame = market().assign(twin=lambda rows: 2 * rows.s0 + 1, flat=0.1, rare=np.nan)
    frame.loc[198:, "rare"] = [1, 2]
    graph = fed(frame, window=100, **options).graph()
    for note, name in zip(graph.info["notes"], ["s0 and twin", "flat", "rare"], strict=True):
        assert name in note
    assert np.isfinite(matrix(graph)).all()
    assert graph.adjacency()[["flat", "rare"]].sum().sum() == 0
    assert graph.info["certified"]


def test_a_correlation_matrix_with_a_constant_and_twins_names_them():
    frame = market().assign(twin=lambda rows: rows.s0, flat=1.0)
    notes = gs.learn_laplacian(frame.corr()).info["notes"]
    assert "s0 and twin" in notes[0]
    assert "flat" in notes[1]


def test_features_describe_the_last_scheduled_graph():
    frame = market(125)
    options = {"window": 60, "step": 20, "similarity": "pearson"}
    before, now = (matrix(fed(frame[:stop], **options).graph()) for stop in (100, 120))
    model = fed(frame, **options)
    names, [values] = model._transform(model._look({"s0": 0.5, "s1": 0.0, "s2": 0.0})[None])
    features = dict(zip(names, values, strict=True))  # as they are before the base bounds them
    inverse = np.linalg.pinv(now)
    assert features["algebraic_connectivity"] == pytest.approx(np.linalg.eigvalsh(now)[1])
    assert features["change"] == pytest.approx(turnover(-np.triu(before, 1), -np.triu(now, 1)))
    assert features["degree_s3"] == pytest.approx(now[3, 3])
    assert features["closeness_s3"] == pytest.approx(7 / (8 * inverse[3, 3] + inverse.trace()))
    assert features["residual_s0"] > 10
    assert features["residual_s5"] == 0


def test_a_row_against_the_graph_or_far_out_scores_higher():
    frame = market(400)
    model = fed(frame[:252])
    scores = [model.score_one(row) for row in frame[252:].to_dict("records")]
    assert np.mean(scores) == pytest.approx(1, abs=0.4)
    assert model.score_one(dict(zip(frame, [0.02, -0.02] * 4, strict=True))) > 3
    assert model.score_one(dict.fromkeys(frame, 0.2)) > 3


def test_it_works_between_other_steps_of_a_pipeline():
    pipeline = (
        preprocessing.StandardScaler()
        | gs.RollingLaplacian(window=50, step=10)
        | linear_model.LinearRegression()
    )
    errors = []
    for row in market(600).to_dict("records"):
        target = 100 * (row["s0"] - row["s1"])
        errors.append((pipeline.predict_one(row) - target) ** 2)
        pipeline.learn_one(row, target)
    assert np.mean(errors[-100:]) < 0.7 * np.var(100 * (market(600).s0 - market(600).s1))


@pytest.mark.parametrize(
    "bad",
    [
        {"window": 2},
        {"step": 0},
        {"consistency": -1},
        {"regularizer": "l3"},
        {"similarity": "spearman"},
        {"half_life": 0},
        {"nu": 0},
        {"degree": -1},
        {"components": 0},
        {"sparsity": np.nan},
        {"mask": "ab"},
    ],
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(gs.GraphstreamError, match=next(iter(bad))):
        gs.RollingLaplacian(**bad)


def test_an_empty_or_single_stream_gives_an_empty_graph_that_says_why():
    for frame in (pd.DataFrame(), market()[["s0"]], market(2)):
        graph = fed(frame).graph()
        assert graph.edges().empty
        assert graph.info["notes"]
