"""Both estimators on series with a past of their own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima_process import arma2ma

import graphstream as gs
from graphstream.svarm.features.innovations import OwnPast

RELEASED = {("u", "v", 0): 0.872985, ("x", "y", 1): 0.639234}  # what release 0.1.0 gives
TIME = np.arange(1000)[:, None]
KINDS = {
    "walk": lambda random: 5 * random.normal(size=(1000, 8)).cumsum(0),
    "cycle": lambda random: 2 * np.sin(TIME / 3 + random.uniform(0, 7, 8)),
    "trend": lambda random: TIME * random.uniform(0.005, 0.02, 8),
    "shift": lambda random: 4 * (random.integers(550, 900, 8) < TIME),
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
    values = lfilter([1], [1, -0.9, 0.4], noise(1, 5000), axis=0)
    values /= values.std()
    depth = np.arange(len(values))
    fit = OwnPast.fit(values, depth)
    parts = fit.split(values, depth)
    echoes = arma2ma([1, -0.9, 0.4], [1], 3)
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


def test_only_a_memory_that_could_mislead_is_taken_out():
    memories = [0, 0.25, 0.7, -0.7]
    shocks = noise(4, 3000).T
    values = np.column_stack(
        [lfilter([1], [1, -a], each) for a, each in zip(memories, shocks, strict=True)]
    )
    depth = np.arange(len(values))
    fit = OwnPast.fit(values, depth)
    assert fit.removed.tolist() == [False, False, True, True]
    np.testing.assert_allclose(fit.split(values, depth).moves[:, :2], values[:, :2])
