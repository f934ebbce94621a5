import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from river import checks, linear_model
from threadpoolctl import threadpool_limits

import graphstream as gs
from graphstream import evaluation
from graphstream.svarm.features.fourier import tabulate_fourier
from graphstream.svarm.features.innovations import Inputs
from graphstream.svarm.features.table import GRID, tabulate
from graphstream.svarm.gradient.feature_map import FeatureMap

SETTINGS = [
    {},
    {"expansion": "fourier"},
    {"expansion": "dictionary", "budget": 40},
    {"kernel": ["linear", "gaussian"], "regularizer": "mcp"},
    {"scale": False, "instantaneous": False, "regularizer": "l2"},
]


def trained(frame, **settings):
    model = gs.GradientSVARM(**settings)
    model.learn_many(frame)
    return model


@pytest.fixture(scope="module")
def ragged():
    """Holes, a node that joins late and one that leaves."""
    frame = gs.open_source("svar", nodes=6, rows=330, nonlinear=0.5).to_frame()
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)
    frame.iloc[:75, 1] = frame.iloc[140:, 4] = np.nan
    return frame


@pytest.mark.parametrize("step", [None, 0.02])
def test_a_block_of_steps_is_one_step_after_another(step):
    nodes = 70  # more than one tile
    rule = gs.GradientSVARM(lags=1, step=step, penalty=0.1)._rules[0]
    values = np.random.default_rng(0).normal(size=(33, nodes))
    values[5, 3] = values[20, 66] = np.nan
    state = FeatureMap.empty(rule).reindex(np.full(nodes, -1), np.arange(nodes))
    errors, _ = state.learn(rule, Inputs(values, values[1:], np.ones(32, bool)), None)

    features = np.stack([np.interp(values, GRID, column) for column in rule.table.T], 1)
    features = np.nan_to_num(features - np.nanmean(features[1:], 0))
    wanted = values - np.nanmean(values[1:], 0)
    weights = np.zeros(state.weights.shape)
    length = 0
    for t in range(1, 33):
        phi = features[[t, t - 1]]
        error = wanted[t] - np.einsum("jldi,ldi->j", weights, phi)
        np.testing.assert_allclose(errors[t - 1], error, atol=1e-4)
        eta = step or min(0.5 / np.sum(phi**2), 0.004 / rule.spectrum.sum())
        weights += eta * np.nan_to_num(error)[:, None, None, None] * phi
        weights[range(nodes), 0, :, range(nodes)] = 0
        length += eta
    norms = np.linalg.norm(weights, axis=2, keepdims=True)
    np.testing.assert_allclose(
        state.weights, weights * np.maximum(1 - length * 0.1 / (norms + 1e-30), 0), atol=1e-5
    )


@pytest.mark.parametrize(("nodes", "least"), [(16, 0.98), (150, 0.95)])
@pytest.mark.parametrize("expansion", ["features", "fourier"])
def test_it_ranks_the_edges_of_a_nonlinear_network(nodes, least, expansion):
    source = gs.open_source("svar", nodes=nodes, nonlinear=True, seed=21)
    graph = trained(source.to_frame(), expansion=expansion).graph()
    assert evaluation.auroc(graph, source.truth()) > least
    assert evaluation.recall(graph, source.truth()) > 0.8
    assert evaluation.false_discovery_rate(graph, source.truth()) < 0.2
    assert "p_value" not in graph.edges()


def test_noise_with_bursts_of_volatility_has_no_lagged_edges():
    random = np.random.default_rng(0)
    volatility = np.exp(np.convolve(random.normal(size=1560), np.ones(61) / 10, "valid"))[:, None]
    graph = trained(pd.DataFrame(volatility * random.standard_t(4, (1500, 30)))).graph()
    assert (graph.edges().lag > 0).sum() <= 1


def test_instantaneous_edges_are_undirected_and_listed_once():
    source = gs.open_source("svar", nodes=8, parents=0, instantaneous=1)
    graph = trained(source.to_frame()).graph()
    edges = graph.edges().query("lag == 0")
    assert evaluation.recall(graph, source.truth()) == 1
    assert not edges.directed.any()
    assert len(edges) == len(
        {frozenset(pair) for pair in zip(edges.source, edges.target, strict=True)}
    )


def test_it_follows_a_switch():
    source = gs.open_source("svar", rows=3000, switches=1500, nonlinear=0.5)
    history = gs.History(gs.track(source, "gradient", 100))
    assert evaluation.detection_delay(history, source, 1500) <= 500
    assert evaluation.auroc(history[-1], source.truth()) > 0.98


def test_a_curve_has_the_shape_of_the_link_in_the_units_of_the_data():
    x = np.random.default_rng(0).normal(size=(4000, 2))
    frame = pd.DataFrame({"a": 50 + 10 * x[:, 0], "b": 3 * np.cos(np.roll(x[:, 0], 1)) + x[:, 1]})
    curve = trained(frame).graph().response("a", "b")[1].loc[35:65]
    assert np.abs(curve - 3 * (np.cos((curve.index - 50) / 10) - np.exp(-0.5))).max() < 0.3


def test_each_target_favours_the_kernel_that_fits_it():
    x = np.random.default_rng(0).normal(size=(2000, 3))
    past = np.roll(x[:, 0], 1)
    frame = pd.DataFrame(
        {"a": x[:, 0], "b": past + x[:, 1] / 4, "c": np.cos(2 * past) + x[:, 2] / 4}
    )
    linear, gaussian = (
        trained(frame, kernel=["linear", "gaussian"]).graph().arrays["kernel_weights"]
    )
    assert linear[1] > 0.9
    assert gaussian[2] > 0.9


@pytest.mark.parametrize("name", ["gaussian:width=0.7", "laplacian", "matern"])
def test_fourier_features_approach_their_kernel(name):
    kernel = gs.as_kernel(name)
    assert np.abs(tabulate_fourier(kernel, 8000, 0) - tabulate(kernel)).max() < 0.06


@pytest.mark.parametrize(
    "settings", [{}, {"kernel": "polynomial"}, {"expansion": "dictionary", "budget": 20}]
)
def test_the_default_step_does_not_diverge_on_copies_of_one_wild_series(settings):
    series = np.random.default_rng(0).standard_cauchy((400, 1))
    model = trained(pd.DataFrame(series * np.arange(1, 61)), lags=3, **settings)
    assert model.graph().scores().to_numpy().max() < 10


@pytest.mark.parametrize("settings", [{}, {"expansion": "dictionary", "scale": False}])
@pytest.mark.parametrize("step", [5, 1e6])
def test_a_fixed_step_that_diverges_is_named(settings, step):
    with pytest.raises(gs.GraphstreamError, match="diverged"):
        trained(gs.open_source("svar", rows=300).to_frame(), step=step, **settings)


@pytest.mark.parametrize("settings", SETTINGS)
def test_blocks_looks_and_saving_change_nothing(settings, ragged, tmp_path):
    whole = trained(ragged, patience=50, **settings)
    model = gs.GradientSVARM(patience=50, **settings)
    for at, row in enumerate(ragged.to_dict("records")):
        model.learn_one(row)
        if at % 41 == 0:
            model.graph(), model.transform_one(row), model.score_one(row), model.forecast_one()
            model.save(tmp_path / "model")
            model = gs.load(tmp_path / "model")
    assert model.nodes == ["x0", "x1", "x2", "x3", "x5"]
    assert model.forecast_one() == pytest.approx(whole.forecast_one(), abs=1e-6)
    for name, array in whole.graph().arrays.items():
        np.testing.assert_allclose(model.graph().arrays[name], array, atol=1e-6)


@pytest.mark.parametrize("settings", SETTINGS[:4])
def test_units_and_offsets_change_nothing(settings, ragged):
    moved = ragged * [1e-6, 1, 1e6, 3, 2, 1e3] + [0, 1e4, -5, 0, 7, 1]
    first, second = (
        trained(frame, **settings).graph().scores() for frame in (ragged, moved.iloc[:, ::-1])
    )
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_two_cores_give_the_result_of_one():
    frame = gs.open_source("svar", nodes=500, rows=70).to_frame()  # enough to wake a second core
    scores = []
    for cores in (1, 2):
        with threadpool_limits(cores):
            scores.append(trained(frame).graph().scores())
    np.testing.assert_allclose(*scores, atol=1e-7)


def test_no_lag_reaches_across_a_gap():
    """b repeats a only across gaps."""
    model = gs.GradientSVARM(lags=1)
    random = np.random.default_rng(0)
    last = 0
    joined = model.clone()
    for a, next_a, b in random.normal(size=(500, 3)):
        for learner in (model, joined):
            learner.learn_one({"a": a, "b": last})
            learner.learn_one({"a": next_a, "b": b})
        model.mark_gap()
        last = next_a
    assert (len(model.graph().edges()), len(joined.graph().edges())) == (0, 1)


@pytest.mark.parametrize("settings", SETTINGS)
def test_its_state_does_not_grow(settings):
    frame = gs.open_source("svar", nodes=3, rows=1024).to_frame()
    model = trained(pd.concat([frame] * 5, ignore_index=True), **settings)  # fills the monitor
    size = len(pickle.dumps(model))
    model.learn_many(frame)
    assert len(pickle.dumps(model)) <= size + 64


def test_a_batch_of_features_is_that_of_one_row_at_a_time():
    frame = gs.open_source("svar", nodes=4, rows=340).to_frame()
    model = trained(frame[:320])
    batch = model.transform_many(frame[320:])
    for time, row in frame[320:].iterrows():
        assert model.transform_one(dict(row)) == pytest.approx(dict(batch.loc[time]), abs=1e-5)
        assert model.score_one(dict(row)) == pytest.approx(batch.surprise[time], abs=1e-5)
        model.learn_one(dict(row))


def test_its_features_help_the_next_step_of_a_pipeline():
    frame = gs.open_source("svar", nodes=4).to_frame()
    pipeline = gs.GradientSVARM() | linear_model.LinearRegression()
    errors = []
    for row, target in zip(frame.to_dict("records"), frame.x0[1:], strict=False):
        errors.append(target - pipeline.predict_one(row))
        pipeline.learn_one(row, target)
    assert np.var(errors[-500:]) < 0.9 * frame.x0[-500:].var()


@pytest.mark.parametrize("settings", SETTINGS[2:4])
def test_river_accepts_its_other_forms(settings):
    checks.check_estimator(gs.GradientSVARM(**settings))


@pytest.mark.parametrize("settings", SETTINGS)
def test_it_answers_with_no_rows_one_node_or_a_constant(settings):
    model = gs.GradientSVARM(**settings)
    assert model.graph().edges().empty
    model.learn_many(pd.DataFrame({"a": np.full(40, np.nan)}))
    for _ in range(70):
        model.learn_one({"a": 2.0})
        assert np.isfinite(copy.deepcopy(model).forecast_one()["a"])
    assert model.graph().edges().empty
    assert model.forecast_one()["a"] == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lags": 0}, "lags"),
        ({"step": -1}, "step"),
        ({"expansion": "dictonary"}, "Did you mean 'dictionary'"),
        ({"kernel": []}, "empty"),
        ({"kernel": "linear", "expansion": "fourier"}, "x − y"),
        ({"kernel": "gaussian:width=1e9"}, "constant"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        gs.GradientSVARM(**settings)


def test_a_network_too_large_for_memory_is_refused():
    with pytest.raises(gs.GraphstreamError, match="Ray"):
        gs.GradientSVARM(lags=100).learn_one(dict.fromkeys(range(90_000), 1.0))
