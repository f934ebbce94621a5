"""KernelSVARM's mathematics against statsmodels, cvxpy and literal NumPy."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from threadpoolctl import threadpool_limits

import graphstream as gs
from graphstream.core.kernel import as_kernel
from graphstream.core.regularizer import as_regularizer
from graphstream.svarm.features.scaling import fit_scale
from graphstream.svarm.features.table import GRID, eigenfunctions, tabulate
from graphstream.svarm.tracker.confirmation import confirm
from graphstream.svarm.tracker.fit import regularize
from graphstream.svarm.tracker.ranking import ridge_evidence
from graphstream.svarm.tracker.selection import order_shares, select
from graphstream.svarm.tracker.significance import q_values, residuals, screen


def simulated(**options):
    return gs.open_source("svar", **{"nodes": 5, "rows": 700} | options).to_frame()


def learned(frame, **parameters):
    model = gs.KernelSVARM(**parameters)
    model.learn_many(frame)
    return model


def regression_of(model):
    """The regression, and its weighted columns as a plain (rows, columns) matrix."""
    model.graph()
    regression = model._window.regression(model._window.stop)
    columns = [
        regression.flat[offset : offset + len(regression.root)] for offset in regression.offsets
    ]
    return regression, np.array(columns, float).T * regression.root[:, None]


def leftover(design, y):
    return y - design @ np.linalg.lstsq(design, y)[0]


@pytest.mark.parametrize("plain", [{"regularizer": None}, {"penalty": 0}])
def test_the_unpenalised_linear_tracker_is_statsmodels_var(plain):
    frame = simulated(rows=992) * [1, 1e-3, 50, 1, 2] + [0, 1, -300, 5, 0]
    model, fitted = learned(frame, kernel="linear", **plain), sm.tsa.VAR(frame.to_numpy()).fit(2)
    arrays, unit = model.graph().arrays, frame.std().to_numpy()
    ratio = unit / unit[:, None]
    np.testing.assert_allclose(
        arrays["coefficients"] / ratio, fitted.coefs.transpose(0, 2, 1) / ratio, atol=1e-5
    )
    np.testing.assert_allclose(
        *(c / np.outer(unit, unit) for c in (arrays["covariance"], fitted.sigma_u)), atol=1e-5
    )
    forecast = np.array(list(model.forecast_one().values()))
    np.testing.assert_allclose(
        forecast / unit, fitted.forecast(frame.to_numpy()[-2:], 1)[0] / unit, atol=1e-5
    )


@pytest.mark.parametrize("missing", [0.0, 0.1, 0.45])
def test_a_half_life_is_weighted_least_squares_on_the_rows_that_a_target_has(missing):
    frame = simulated(switches=500)
    frame.loc[np.random.default_rng(0).random(len(frame)) < missing, "x0"] = np.nan
    model = learned(frame, lags=1, kernel="linear", regularizer=None, half_life=100, window=4096)
    rows = (
        frame.shift().assign(y=frame.x0, weight=0.5 ** (np.arange(len(frame))[::-1] / 100)).dropna()
    )
    fitted = sm.WLS(rows.y, sm.add_constant(rows[frame.columns]), weights=rows.weight).fit()
    np.testing.assert_allclose(
        model.graph().arrays["coefficients"][0, :, 0], fitted.params[1:], atol=1e-4
    )


@given(seed=st.integers(0, 999), rows=st.integers(40, 900), half_life=st.sampled_from([None, 30]))
def test_the_gram_matrix_is_that_of_the_kept_rows_whatever_happened(seed, rows, half_life):
    random = np.random.default_rng(seed)
    frame = simulated(rows=900, switches=400, seed=seed)[:rows]
    frame["x1"] *= np.geomspace(1, 1e3, rows)
    frame.iloc[: random.integers(rows), 2] = frame.iloc[random.integers(rows) :, 3] = np.nan
    regression, design = regression_of(learned(frame, half_life=half_life, window=320, patience=50))
    np.testing.assert_allclose(
        regression.gram, design.T @ design, atol=1e-4 * np.abs(regression.gram).max()
    )


def test_a_terms_z_scores_are_those_of_nested_least_squares_fits():
    regression, design = regression_of(learned(simulated(nonlinear=0.6), half_life=np.inf))
    selection, terms = select(regression), regression.terms
    for j, g in np.ndindex(5, terms):
        chosen, y = (
            [c for c in selection.columns[j] if c >= 0],
            design[:, regression.first_target + j],
        )
        noise = np.sum(leftover(design[:, chosen], y) ** 2) / (regression.counts[j] - len(chosen))
        others = [c for c in chosen if c % terms != g or c >= regression.first_target]
        sums = [
            np.sum(leftover(design[:, others + [d * terms + g for d in range(k)]], y) ** 2)
            for k in range(6)
        ]
        np.testing.assert_allclose(
            selection.squares[j, :, g], -np.diff(sums) / noise, rtol=1e-2, atol=1e-2
        )


def test_a_p_value_is_that_of_the_robust_score_test():
    regression, design = regression_of(
        learned(simulated(nonlinear=0.6, strength=0.2, noise="student"))
    )
    selection, terms = select(regression), regression.terms
    tests = screen(regression, selection, residuals(regression, selection))
    wanted = (tests.statistics < 40) & np.isclose(selection.retained, 1 / selection.leak[:, None])
    found = confirm(regression, selection, tests, wanted)[0]
    for j, g in np.argwhere(wanted):
        others = [
            c
            for c in selection.columns[j]
            if c >= 0 and (c % terms != g or c >= regression.first_target)
        ]
        order, rows = tests.orders[j, g], regression.counts[j]
        parts = leftover(design[:, others], design[:, [d * terms + g for d in range(order)]])
        scores = (
            parts * leftover(design[:, others], design[:, regression.first_target + j])[:, None]
        )
        statistic = (
            scores.sum(0)
            @ np.linalg.solve(scores.T @ scores, scores.sum(0))
            * (1 - len(others) / rows)
        )
        statistic /= selection.leak[j]
        assert found[j, g] == pytest.approx(
            min(stats.chi2.sf(statistic, order) / order_shares(5)[order - 1], 1), 0.01
        )
    assert (found[wanted] < 0.01).any()


@pytest.mark.parametrize(("name", "omega"), [("l1", cp.norm2), ("l2", cp.sum_squares)])
def test_the_regularized_fit_is_cvxpys_optimum(name, omega):
    regression, design = regression_of(learned(simulated(nonlinear=0.6)))
    fit, terms = (
        regularize(regression, select(regression), as_regularizer(name), 0.2),
        regression.terms,
    )
    for j in range(5):
        chosen = fit.columns[j][fit.columns[j] >= 0]
        scaled = design / np.linalg.norm(design[:, -1]) / fit.noise[j]
        free = (chosen == chosen[0]) | ((chosen < terms) & (chosen % 5 == j))
        beyond, beta = (
            leftover(scaled[:, chosen[free]], scaled[:, chosen]),
            cp.Variable(len(chosen)),
        )
        groups = [np.flatnonzero(~free & (chosen % terms == g)) for g in set(chosen[~free] % terms)]
        loss = cp.sum_squares(scaled[:, regression.first_target + j] - scaled[:, chosen] @ beta) / 2
        cp.Problem(
            cp.Minimize(loss + 0.2 * sum(omega(beyond[:, g] @ beta[g]) for g in groups))
        ).solve()
        np.testing.assert_allclose(fit.coefficients[j, : len(chosen)], beta.value, atol=2e-3)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_q_values_are_scipys_with_ranks_a_half_less(p_values):
    found = q_values(np.array(p_values), np.ones(len(p_values), bool))
    ranks = stats.rankdata(p_values, method="max")
    literal = [
        min(
            [1]
            + [r * len(ranks) / (k - 0.5) for r, k in zip(p_values, ranks, strict=True) if r >= p]
        )
        for p in p_values
    ]
    np.testing.assert_allclose(found, literal)
    assert (found >= stats.false_discovery_control(p_values) * (1 - 1e-12)).all()


def test_a_few_eigenfunctions_give_back_the_kernel():
    kernel, near = as_kernel("gaussian"), np.abs(GRID) < 2
    values, functions = eigenfunctions(tabulate(kernel), 12)
    np.testing.assert_allclose(
        functions[near] * values @ functions[near].T,
        kernel(GRID[near, None], GRID[near]),
        atol=2e-3,
    )


def test_the_scale_is_the_mean_and_deviation_but_for_wild_values():
    values = np.random.default_rng(0).normal(5, 3, (2000, 3))
    clean = pd.DataFrame(values.copy())
    values[7, 1], values[:, 2] = 1e12, 4
    centre, spread = fit_scale(values)
    assert (centre[0], spread[0]) == pytest.approx((clean[0].mean(), clean[0].std(ddof=0)))
    assert spread[1] == pytest.approx(clean[1].std(), rel=0.03)
    assert (centre[2], spread[2]) == (4, 0)


def test_two_cores_give_the_graph_of_one():
    frame, graphs = simulated(nodes=130, rows=300, nonlinear=0.5), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            graphs.append(learned(frame).graph())
    np.testing.assert_allclose(graphs[0].scores(), graphs[1].scores(), rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(graphs[0].adjacency(), graphs[1].adjacency(), atol=1e-4)


def test_the_ridge_evidence_is_a_ratio_of_marginal_likelihoods():
    regression, design = regression_of(
        learned(simulated(rows=150, nonlinear=0.5), lags=1, regularizer=None)
    )
    centred, rows = leftover(design[:, -1:], design), regression.counts.max()
    prior = 0.002 * np.repeat([1.0, 0.7, 0.5], 5)

    def fit(columns):
        covariance = (
            np.eye(len(design)) + centred[:, columns] * prior[columns] @ centred[:, columns].T
        )
        targets = centred[:, regression.first_target : -1]
        return (targets * np.linalg.solve(covariance, targets)).sum(0), np.linalg.slogdet(
            covariance
        )[1]

    (wald, cost), (left, volume) = ridge_evidence(regression), fit(np.arange(15))
    for i in range(5):
        without, smaller = fit(np.flatnonzero(np.arange(15) % 5 != i))
        np.testing.assert_allclose(wald[i], rows * (without - left) / left, rtol=1e-2, atol=1e-3)
        assert cost[i, 0] == pytest.approx(volume - smaller, rel=1e-3)
