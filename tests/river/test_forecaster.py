"""Forecasts several rows ahead, and river's interface to them."""

import numpy as np
import pandas as pd
import pytest
from river import checks, datasets, evaluate, metrics, preprocessing, time_series

import graphstream as gs
from graphstream import forecaster


def error_of(model, data, horizon):
    return np.mean(evaluate.evaluate(data, model, metrics.MAE(), horizon).get())


def test_before_it_has_learned_enough_a_forecast_is_the_last_value(make):
    model = make()
    for value in (100.0, 103.0, 101.0):
        model.learn_one({"a": value, "b": -value})
    model.learn_one({"a": 102.0})
    assert model.forecast(3).to_numpy().tolist() == [[102, -101]] * 3


def test_the_first_row_is_forecast_one_and_looking_changes_nothing(make):
    model = make()
    model.learn_many(gs.open_source("svar", nodes=3, rows=200).to_frame() + 100)
    before = model.forecast_one()
    forecasts = model.forecast(40)
    assert forecasts.loc[1].to_dict() == pytest.approx(before)
    assert model.forecast_one() == before
    assert (forecasts - 100).abs().max(axis=None) < 6


@pytest.mark.parametrize("horizon", [0, -1, 2.5, 10**9])
def test_a_bad_horizon_is_refused(horizon):
    with pytest.raises(gs.GraphstreamError, match="horizon must be"):
        gs.KernelSVARM().forecast(horizon)


def test_it_passes_rivers_checks():
    checks.check_estimator(gs.Forecaster(gs.KernelSVARM()))


def test_the_ridge_is_least_squares_on_a_clear_effect_and_shrinks_noise():
    random = np.random.default_rng(0)
    inputs = random.standard_normal((400, 8))
    inputs /= np.linalg.norm(inputs, axis=0)

    def both(target):
        target = target / np.linalg.norm(target)
        ridge = forecaster._ridge(inputs.T @ inputs, inputs.T @ target, 400)
        return ridge, np.linalg.lstsq(inputs, target)[0]

    noise = random.standard_normal(400)
    np.testing.assert_allclose(*both(inputs @ np.arange(8) + 0.01 * noise), atol=1e-3)
    ridge, plain = both(noise)
    assert np.linalg.norm(ridge) < 0.6 * np.linalg.norm(plain)


def test_known_inputs_act_at_once_and_through_their_lags():
    random = np.random.default_rng(0)
    rain = pd.Series(random.standard_normal(600))
    level = 50 + 2 * rain + 3 * rain.shift(fill_value=0) + 0.2 * random.standard_normal(600)
    model = gs.Forecaster(gs.KernelSVARM())
    for y, x in zip(level, rain, strict=True):
        model.learn_one(y, {"rain": x, "day": "Monday"})
    forecasts = model.forecast(3, xs=[{"rain": 1}, {"rain": -1}, None])
    assert forecasts == pytest.approx([52 + 3 * rain.iloc[-1], 51, 47], abs=0.6)
    assert model.learner.n_rows == 600


@pytest.mark.parametrize("horizon", [1, 12])
@pytest.mark.parametrize(
    "data_set",
    [datasets.AirlinePassengers, datasets.WaterFlow, datasets.TrumpApproval, datasets.SP500Stocks],
)
def test_it_is_as_accurate_as_snarimax_on_rivers_series(data_set, horizon):
    series = [(None, y) for _, y in data_set()]
    peer = error_of(time_series.SNARIMAX(2, 1, 0), series, horizon)
    assert error_of(gs.Forecaster(gs.KernelSVARM()), series, horizon) <= peer


def test_it_works_at_the_end_of_a_pipeline():
    pipeline = preprocessing.StandardScaler() | gs.Forecaster()
    assert error_of(pipeline, datasets.TrumpApproval().take(100), horizon=2) < 1


def test_mistakes_are_named():
    with pytest.raises(gs.GraphstreamError, match="xs has 1 rows"):
        gs.Forecaster().forecast(2, xs=[{}])
    with pytest.raises(gs.GraphstreamError, match="another target="):
        gs.Forecaster().learn_one(1.0, {"target": 2})
    with pytest.raises(gs.GraphstreamError, match="takes a learner"):
        gs.Forecaster(time_series.SNARIMAX(1, 0, 0))
