"""Both estimators on series with a past of their own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from statsmodels.tsa.arima_process import arma2ma

import graphstream as gs
from graphstream.core.curves import CURVE_GRID
from graphstream.svarm.effects import confirmed
from graphstream.svarm.features.innovations import Inputs, News, OwnPast

RELEASED = {("u", "v", 0): 0.872985, ("x", "y", 1): 0.639234}  # what release 0.1.0 gives
TIME = np.arange(1000)[:, None]
KINDS = {
    "walk": lambda random: 5 * random.normal(size=(1000, 8)).cumsum(0),
    "cycle": lambda random: 2 * np.sin(TIME / 3 + random.uniform(0, 7, 8)),
    "trend": lambda random: TIME * random.uniform(0.005, 0.02, 8),
    "shift": lambda random: 4 * (random.integers(550, 900, 8) < TIME),
    "slow": lambda random: 5 * lfilter([1], [1, -0.85], random.normal(size=(1000, 8)), axis=0),
    "rhythm": lambda random: lfilter([1], [1, -1.8, 0.95], random.normal(size=(1000, 8)), axis=0),
}


def trained(values, **settings):
    model = gs.GradientSVARM(**settings)
    model.learn_many(pd.DataFrame(values))
    return model


def online(frame):
    return trained(frame).graph()


def noise(columns, rows=1000):
    return np.random.default_rng(1).normal(size=(rows, columns))


both = pytest.mark.parametrize("fit", [online, gs.fit_svarm])


def test_a_move_is_the_error_of_a_prediction_three_rows_ahead():
    values = lfilter([1], [1, -1.4, 0.42], noise(1, 5000), axis=0)
    values /= values.std()
    depth = np.arange(len(values))
    fit = OwnPast.fit(values, depth)
    parts = fit.split(values, depth)
    echoes = arma2ma([1, -1.4, 0.42], [1], 3)
    expected = lfilter(echoes / np.linalg.norm(echoes), 1, noise(1, 5000), axis=0)
    assert (parts.innovations - noise(1, 5000)).std() < 0.1
    assert (parts.moves - expected).std() < 0.1
    assert fit.stretch() == pytest.approx(np.linalg.norm(echoes), rel=0.03)


@both
@pytest.mark.parametrize("kind", KINDS)
def test_unrelated_series_are_not_linked(fit, kind):
    values = KINDS[kind](np.random.default_rng(0)) + noise(8)
    assert len(fit(pd.DataFrame(values)).edges()) <= 1


@both
def test_series_that_seldom_move_are_not_linked_by_coincidences(fit):
    values = noise(30) * (np.random.default_rng(0).random((1000, 30)) < 0.01)
    assert len(fit(pd.DataFrame(values)).edges()) <= 1


@both
def test_a_lead_between_two_walks_is_found(fit):
    steps = noise(4)
    steps[1:, 1] -= 0.6 * steps[:-1, 0]
    edges = fit(pd.DataFrame(steps.cumsum(0))).edges()
    assert set(zip(edges.source, edges.target, strict=True)) == {(0, 1)}
    assert (edges.lag[0], edges.sign[0]) == (1, -1)


@both
def test_the_sign_is_that_of_the_effect_and_a_v_has_none(fit):
    values = noise(6)
    past = np.roll(values[:, 0], 1)
    values[:, 1:4] += np.column_stack([past, -past, 1.5 * np.abs(past)])
    values[:, 5] -= values[:, 4]
    edges = fit(pd.DataFrame(values)).edges()
    signs = edges.set_index(["source", "target"]).sign
    assert signs[[(0, 1), (0, 2), (0, 3), (4, 5)]].tolist() == [1, -1, 0, -1]


@pytest.mark.parametrize("memory", [0, 0.7, 1])
def test_forecasts_are_near_those_of_the_true_autoregression(memory):
    values = 100 + lfilter([1], [1, -memory], noise(5), axis=0)
    model = trained(values[:700])
    errors = []
    for row in values[700:]:
        errors.append(row - list(model.forecast_one().values()))
        model.learn_one(dict(enumerate(row)))
    assert np.abs(errors).mean() < 1.05 * np.abs(noise(5)[700:]).mean()


def test_forecasts_ahead_carry_a_lead_and_then_fade():
    values = lfilter([1], [1, -0.6], noise(2, 2000), axis=0)
    values[:, 1] = np.roll(values[:, 0], 2) + 0.3 * noise(3, 2000)[:, 2]
    values[-2:, 0] = [1.5, -1.5]
    model = trained(values, instantaneous=False, kernel="linear")
    forecasts = model.forecast(30)
    assert forecasts.iloc[0].to_dict() == model.forecast_one()
    assert forecasts[1][:2].tolist() == pytest.approx([1.5, -1.5], abs=0.6)
    assert forecasts.iloc[-1].tolist() == pytest.approx([0, 0], abs=0.4)


def test_a_learner_of_version_1_has_the_weights_that_it_had():
    folder = Path(__file__).parents[1] / "store" / "version1"
    graph = gs.load(folder / "gradient.model").graph()
    weights = graph.edges().set_index(["source", "target", "lag"]).weight
    assert weights.to_dict() == pytest.approx(RELEASED, rel=1e-4)
    assert "earlier release" in graph.info["notes"][0]


def test_only_a_long_memory_is_taken_out():
    memories = [0, 0.25, 0.7, -0.7, 0.98]
    shocks = noise(5, 3000).T
    values = np.column_stack(
        [lfilter([1], [1, -a], each) for a, each in zip(memories, shocks, strict=True)]
    )
    values /= values.std(0)
    depth = np.arange(len(values))
    fit = OwnPast.fit(values, depth)
    assert fit.misleads.tolist() == [False, False, True, True, True]
    assert fit.removed.tolist() == [False, False, False, False, True]
    np.testing.assert_allclose(fit.split(values, depth).moves[:, :4], values[:, :4])


@both
def test_a_curve_between_series_of_short_memory_runs_over_the_values(fit):
    shocks = noise(2, 4000)
    source = lfilter([0.6], [1, -0.8], shocks[:, 0])
    target = lfilter([1], [1, -0.6], np.cos(1.5 * np.roll(source, 1)) + shocks[:, 1] / 3)
    curve = fit(pd.DataFrame({"a": source, "b": target})).response("a", "b")[1].loc[-1.6:1.6]
    assert np.std(curve - np.cos(1.5 * curve.index)) < 0.15


def test_a_slow_driver_that_only_the_values_show_ranks_first_and_is_not_asserted():
    values = noise(6).cumsum(0)
    values[:, 1] = np.convolve(values[:, 0], np.ones(40) / 40)[:1000]
    values += 3 * np.random.default_rng(2).normal(size=values.shape)
    graph = gs.fit_svarm(pd.DataFrame(values))
    assert set(graph.scores().stack().idxmax()) == {0, 1}
    assert graph.edges().empty


def test_effects_are_confirmed_by_benjamini_and_hochbergs_rule():
    values = noise(6, 401)
    values[1:, 1:] += np.linspace(0.05, 0.3, 5) * values[:-1, :1]
    source, target = np.nonzero(~np.eye(6, dtype=bool))
    causes = values[:-1, source].clip(-3, 3)
    outcomes = values[1:, target]
    products = (causes - causes.mean(0)) * (outcomes - outcomes.mean(0))
    p_values = 2 * stats.norm.sf(products.sum(0) / np.linalg.norm(products, axis=0))
    family = np.concatenate([p_values.clip(max=1), np.ones(30)])  # with the pairs at lag 0
    expected = stats.false_discovery_control(family)[:30] <= 0.05

    inputs = Inputs(values, values[1:], np.ones(400, bool))
    news = News(values[1:], np.ones(6, bool), np.zeros(6, bool))
    curves = np.tile(CURVE_GRID, (30, 1))
    holds = confirmed(source, target, np.ones(30, int), curves, inputs, news)
    assert 0 < expected.sum() < 5
    assert holds.tolist() == expected.tolist()
