import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.tsa.api import VAR

import graphstream as gs
from graphstream import analysis
from graphstream.numeric.moments import equivalent_rows, moments
from graphstream.numeric.var import fit_var


def simulated(rows=1500, nodes=5, own=0.6, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, nodes)) + rng.normal(size=(rows, 1))
    for t in range(1, rows):
        values[t] += own * values[t - 1] + (0.9 - own) * np.roll(values[t - 1], 1)
    return values * np.logspace(-3, 3, nodes) + 7


def total(fit):
    arrays = {"coefficients": fit.coefficients, "covariance": fit.covariance}
    graph = gs.Graph(range(len(fit.idle)), gs.edge_table([], [], 1, [], True), True, arrays=arrays)
    return 100 - np.diag(analysis.diebold_yilmaz(graph)).mean()


@pytest.mark.parametrize("lags", [1, 3])
def test_complete_rows_give_statsmodels_fit(lags):
    values = simulated()
    fit = fit_var(values, lags)
    theirs = VAR(values).fit(lags)
    np.testing.assert_allclose(fit.coefficients, theirs.coefs.transpose(0, 2, 1), rtol=1e-5)
    np.testing.assert_allclose(fit.intercepts, theirs.intercept, rtol=1e-5)
    np.testing.assert_allclose(fit.covariance, theirs.sigma_u, rtol=1e-6)
    assert not fit.notes()


def test_weights_and_gaps_give_weighted_least_squares_on_the_rows_that_follow():
    values = simulated(200)
    weights = 0.99 ** np.arange(200)[::-1]
    fit = fit_var(values, 2, gaps=np.arange(200) % 10 == 0, weights=weights)
    rows = np.flatnonzero(np.arange(200) % 10 >= 2)
    design = sm.add_constant(np.hstack([values[rows - 1], values[rows - 2]]))
    theirs = sm.WLS(values[rows, 3], design, weights[rows]).fit().params
    np.testing.assert_allclose(fit.coefficients[:, :, 3].ravel(), theirs[1:], rtol=1e-5)


@pytest.mark.parametrize("own", [0.0, 0.85])
def test_a_fifth_missing_moves_the_total_by_under_two_points(own):
    values = simulated(own=own)
    holed = np.where(np.random.default_rng(1).random(values.shape) < 0.2, np.nan, values)
    assert total(fit_var(holed, 2)) == pytest.approx(total(fit_var(values, 2)), abs=2)


def test_missing_values_do_not_inflate_the_total_of_many_series():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 20)) + 0.6 * rng.normal(size=(600, 1))
    holed = np.where(rng.random(values.shape) < 0.2, np.nan, values)
    assert total(fit_var(holed, 2)) == pytest.approx(total(fit_var(values, 2)), abs=2)


def test_too_few_rows_are_shrunk_and_unrelated_series_stay_unrelated():
    fit = fit_var(np.random.default_rng(0).normal(size=(60, 80)), 2)
    assert "shrunk" in fit.notes()[0]
    assert total(fit) < 10
    assert np.linalg.eigvalsh(fit.covariance).min() > 0.1


def test_a_shrunk_fit_keeps_each_series_own_past():
    walks = np.random.default_rng(0).normal(size=(100, 60)).cumsum(axis=0)
    fit = fit_var(walks, 1)
    assert fit.shrunk
    assert fit.coefficients[0].diagonal().mean() > 0.85


@pytest.mark.parametrize("holes", [0, 0.1])
def test_constant_empty_new_and_twin_series_leave_the_others_alone(holes):
    values = simulated(600, 3)
    values[np.random.default_rng(1).random(values.shape) < holes] = np.nan
    new = np.where(np.arange(600) > 592, np.cos(np.arange(600)), np.nan)
    fit = fit_var(np.c_[values, values[:, 0], np.full(600, 0.1), np.full(600, np.nan), new], 1)
    assert fit.idle.tolist() == [False] * 4 + [True] * 3
    assert not fit.coefficients[:, 4:].any()
    plain = fit_var(values, 1)
    np.testing.assert_allclose(fit.covariance[:3, :3], plain.covariance, rtol=0.02)
    shared = fit.coefficients[0, [0, 3], 0]
    np.testing.assert_allclose(shared.sum(), plain.coefficients[0, 0, 0], rtol=0.02)


@pytest.mark.parametrize("shape", [(0, 3), (1, 3), (3, 3), (4, 3), (6, 1), (5, 0)])
def test_hardly_any_rows_give_a_finite_fit(shape):
    fit = fit_var(np.random.default_rng(0).normal(size=shape), 2)
    assert fit.coefficients.shape == (2, shape[1], shape[1])
    assert np.isfinite(fit.coefficients).all()
    assert np.isfinite(fit.covariance).all()


def test_equivalent_rows_have_the_same_moments():
    summary = moments(simulated(100))
    for found, wanted in zip(moments(*equivalent_rows(summary)), summary, strict=True):
        np.testing.assert_allclose(found, wanted)
