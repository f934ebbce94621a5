import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.covariance import ledoit_wolf

import graphstream as gs


def forecast(values, learner=gs.RollingVAR):
    model = learner()
    model.learn_many(pd.DataFrame(values))
    return model.covariance().to_numpy()


def market(rows=1000, nodes=8, seed=0):
    """Returns with one factor, and their covariance."""
    rng = np.random.default_rng(seed)
    truth = 0.5 + 0.5 * np.eye(nodes)
    return rng.multivariate_normal(np.zeros(nodes), truth, rows), truth


def correlation(covariance):
    spread = np.sqrt(covariance.diagonal())
    return covariance / np.outer(spread, spread)


def divergence(estimate, truth):
    """Kullback and Leibler's, for each series."""
    ratio = np.linalg.solve(estimate, truth)
    return (np.trace(ratio) - np.linalg.slogdet(ratio)[1]) / len(truth) / 2 - 0.5


def test_the_variance_follows_its_formula():
    values = np.random.default_rng(0).uniform(-1, 1, (400, 3)) * np.linspace(1, 2, 400)[:, None]
    squares = np.square(values - values.mean(axis=0))
    unit = squares.mean(axis=0)

    def before(rows, half_life, prior=1):
        total, weight, means = prior * np.ones(3), prior, [np.ones(3)]
        for row in rows:
            total = 0.5 ** (1 / half_life) * total + row
            weight = 0.5 ** (1 / half_life) * weight + 1
            means.append(total / weight)
        return np.array(means)

    usual = before(squares / unit, 250, prior=20)
    ratios = squares / unit / usual[:-1]
    means = [before(ratios, 21), before(ratios, 4), before(ratios.mean(axis=1), 3)]
    terms = np.stack([np.ones((401, 3)), *means], axis=2)
    shares = np.array([0.25, 0.25, 0.15, 0.35])
    for _ in range(30):
        factor = (terms[:-1] @ shares)[..., None]
        found = (terms[:-1] * ratios[..., None] / factor**2).sum(axis=(0, 1))
        shares *= (found + 1000) / ((terms[:-1] / factor).sum(axis=(0, 1)) + 1000)
        shares /= shares.sum()
    wanted = unit * usual[-1] * (terms[-1] @ shares)
    np.testing.assert_allclose(forecast(values).diagonal(), wanted, rtol=1e-4)


@pytest.mark.parametrize(("rows", "nodes"), [(250, 40), (60, 150)])
def test_the_correlation_is_nearer_the_truth_than_ledoit_and_wolfs(rows, nodes):
    values, truth = market(rows, nodes)
    theirs = correlation(ledoit_wolf(values)[0])
    assert divergence(correlation(forecast(values)), truth) < divergence(theirs, truth)


def test_a_shock_raises_the_forecast_and_more_so_where_earlier_ones_lasted():
    def rise(values):
        shocked = np.vstack([values, np.full((1, 8), 3.0), np.full((1, 8), -3.0)])
        return np.mean(forecast(shocked).diagonal() / forecast(values).diagonal())

    steady, _ = market()
    clustered = steady.copy()
    swings = np.exp(np.sin(np.arange(900) * np.pi / 25))[:, None]
    clustered[:900] *= swings / np.sqrt(np.mean(swings**2))
    assert 1.5 < rise(steady) < rise(clustered) / 1.2


@pytest.mark.parametrize("holes", [0, 0.05])
def test_levels_have_the_covariance_of_their_steps(holes):
    steps, _ = market()
    levels = 100 + steps.cumsum(axis=0)
    levels[np.random.default_rng(1).random(levels.shape) < holes] = np.nan
    levels[:600, 0] = np.nan
    assert divergence(forecast(levels), forecast(steps)) < 0.03


def test_missing_values_and_a_late_start_do_not_hide_the_correlation():
    values, _ = market(nodes=20)
    values[np.random.default_rng(1).random(values.shape) < 0.2] = np.nan
    values[:-80, 0] = np.nan
    found = correlation(forecast(values))
    assert found[0, 1:].mean() == pytest.approx(0.5, abs=0.12)
    assert found[1, 2:].mean() == pytest.approx(0.5, abs=0.06)


@settings(max_examples=40)
@given(st.integers(1, 80), st.integers(3, 40), st.sampled_from([0, 0.3, 0.9]), st.integers(0, 99))
def test_it_is_positive_definite_on_any_rows(rows, nodes, holes, seed):
    values, _ = market(rows, nodes, seed)
    values[:, 1] = values[:, 0]
    values[:, 2] = 3.3
    values[1:][np.random.default_rng(seed).random((rows - 1, nodes)) < holes] = np.nan
    found = forecast(values)
    np.testing.assert_allclose(found, found.T)
    assert np.linalg.eigvalsh(found).min() > 0


def test_it_scales_with_the_units_and_ignores_offsets():
    values, _ = market(300)
    units = np.logspace(-8, 8, 8)
    scaled = forecast((values + 50) * units) / np.outer(units, units)
    np.testing.assert_allclose(scaled, forecast(values), rtol=1e-4)


def test_every_learner_gives_the_same_however_the_rows_came():
    values, _ = market(100)
    model = gs.RollingLaplacian()
    assert model.covariance().empty
    for row in values:
        model.learn_one(dict(enumerate(row)))
        model.covariance()
    np.testing.assert_allclose(model.covariance(), forecast(values))
    assert list(model.covariance().columns) == model.nodes
