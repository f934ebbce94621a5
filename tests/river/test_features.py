"""Features are safe for the next step, whatever the stream and the learner."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from river import datasets, evaluate, linear_model, metrics, preprocessing
from scipy import optimize

import graphstream as gs
from graphstream.core.features import bounds


def noise(rows, nodes, seed=0):
    values = np.random.default_rng(seed).standard_normal((rows, nodes))
    return pd.DataFrame(values).add_prefix("x")


def error_of(step, rows, target):
    pairs = [(x, after[target]) for x, after in itertools.pairwise(rows)]
    pipeline = step | linear_model.LinearRegression()
    return evaluate.progressive_val_score(pairs, pipeline, metrics.MAE()).get()


@given(seed=st.integers(0, 999), size=st.integers(1, 40))
def test_only_the_longest_families_shrink_and_all_to_one_length(seed, size):
    random = np.random.default_rng(seed)
    family = np.unique(random.integers(0, 5, size), return_inverse=True)[1]
    row = random.standard_normal(size) * 10 ** random.uniform(-2, 2, 5)[family]
    lengths = np.sqrt(np.bincount(family, row**2))
    expected = row
    if np.linalg.norm(row) > 7:
        level = optimize.brentq(lambda top: np.linalg.norm(lengths.clip(max=top)) - 7, 0, 7.1)
        expected = row * (lengths.clip(max=level) / lengths)[family]
    bounded = row[None].copy()
    bounds.bound(bounded, family)
    np.testing.assert_allclose(bounded[0], expected, rtol=1e-6)


def test_a_plugins_wild_features_are_tamed():
    class Wild(gs.Learner):
        def _learn(self, values):
            pass

        _graph = None

        def _transform(self, values):
            features = [np.nan, np.inf, 1e300, 0.5]
            return ["nan", "inf", "huge_a", "small_a"], np.tile(features, (len(values), 1))

    model = Wild()
    model.learn_one({"a": 1})
    expected = {"nan": 0, "inf": 0, "huge_a": np.sqrt(49 - 0.25), "small_a": 0.5}
    assert model.transform_one({"a": 1}) == pytest.approx(expected)


def test_the_names_are_the_same_from_the_first_row_on(make):
    frame = noise(91, 3) * [1e-9, 1, 1e9] + 100
    frame.iloc[:5, 1] = np.nan
    frame.iloc[80] = 1e100
    model = make()
    names = set()
    for x in frame.to_dict("records"):
        features = model.transform_one(x)
        names.add(tuple(features))
        assert np.linalg.norm(list(features.values())) <= 7 + 1e-9
        model.learn_one(x)
    assert len(names) == 1
    assert tuple(make().transform_many(frame[:20])) in names
    assert tuple(make().transform_many(frame[:0])) in names


def test_a_row_without_series_has_features_too(make):
    assert set() < set(make().transform_one({})) < set(make().transform_one({"a": 1}))


def test_a_regression_does_as_well_as_after_a_scaler_on_a_series_far_from_zero(make):
    rows = [{"flow": y} for _, y in datasets.WaterFlow()]
    scaled = error_of(preprocessing.StandardScaler(), rows, "flow")
    # Learners without lags do not hand the level on, so they can only match a running mean.
    limit = 1.5 if isinstance(make(), gs.KernelSVARM | gs.GradientSVARM) else 2.5
    assert error_of(make(), rows, "flow") < limit * scaled


def test_a_regression_does_not_diverge_on_many_series(make):
    rows = noise(130, 250).to_dict("records")
    assert error_of(preprocessing.StandardScaler(), rows, "x0") > 3
    assert error_of(make(), rows, "x0") < 1.6


def test_the_first_batch_trains_the_next_step():
    frame = noise(1500, 3)
    frame["x1"] += 2 * frame.x0.shift(fill_value=0)
    target = frame.x1.shift(-1, fill_value=0)
    regression = linear_model.LinearRegression()
    pipeline = gs.KernelSVARM() | preprocessing.StandardScaler() | regression
    pipeline.learn_many(frame, target)
    assert max(regression.weights, key=regression.weights.get) == "forecast_x1"
    assert pipeline[0].n_rows == len(frame)


def test_a_first_batchs_features_depend_on_no_later_row(make):
    frame = noise(200, 4)
    altered = pd.concat([frame[:150], 9 * noise(80, 4, seed=1)], ignore_index=True)
    model = make()
    features = model.transform_many(frame)
    assert features[100:].abs().to_numpy().mean() > 0.05
    np.testing.assert_allclose(features[:150], model.transform_many(altered)[:150], atol=1e-6)
    assert model.n_rows == 0
