import contextlib

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.linalg.lapack import dpstrf
from statsmodels.tsa.api import VAR

import graphstream as gs
from graphstream import evaluation
from graphstream.core.kernel import as_kernel
from graphstream.svarm.batch.estimator import choose_lags
from graphstream.svarm.features.factor import pivoted_cholesky

PENALTIES = {
    "l1": cp.norm,
    "l2": cp.sum_squares,
    "elastic_net": lambda b: (cp.norm(b) + cp.sum_squares(b)) / 2,
}


def equation_7(y, kernel, omega, penalty):
    """The (lags, source, target) norms √(αᵀKα) at one lag, in the variables β = √K·α."""
    nodes = range(y.shape[1])
    roots = {}
    for lag in (0, 1):
        for i in nodes:
            x = y[1 - lag : len(y) - lag, i]
            values, vectors = np.linalg.eigh(kernel(x[:, None], x))
            roots[lag, i] = vectors * np.sqrt(np.maximum(values, 0))
    norms = np.zeros((2, len(nodes), len(nodes)))
    for j in nodes:
        beta = {term: cp.Variable(len(y) - 1) for term in roots if term != (0, j)}
        misfit = cp.sum_squares(y[1:, j] - sum(roots[term] @ b for term, b in beta.items())) / 2
        cp.Problem(cp.Minimize(misfit + penalty * sum(omega(b) for b in beta.values()))).solve(
            cp.CLARABEL
        )
        for term, b in beta.items():
            norms[*term, j] = np.linalg.norm(b.value)
    return norms


@pytest.mark.parametrize("regularizer", PENALTIES)
@pytest.mark.parametrize(("kernel", "rows"), [("gaussian", 90), ("laplacian", 30), ("linear", 90)])
def test_it_solves_equation_7_as_cvxpy_does(regularizer, kernel, rows):
    frame = gs.open_source("svar", nodes=3, rows=rows, lags=1, parents=1, nonlinear=0.5).to_frame()
    graph = gs.fit_svarm(frame, 1, kernel, regularizer, penalty=4, scale=False)
    expected = equation_7(frame.to_numpy(), as_kernel(kernel), PENALTIES[regularizer], 4)
    assert expected.max() > 0.1
    np.testing.assert_allclose(graph.arrays["norms"], expected, atol=5e-4)


@pytest.mark.parametrize("share", [0.02, 0.7])
def test_a_missing_target_is_left_out_and_a_missing_input_stands_at_its_mean(share):
    frame = gs.open_source("svar", nodes=3, rows=60).to_frame()
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < share)
    graph = gs.fit_svarm(frame, 1, "linear", None, penalty=0, scale=False, instantaneous=False)
    past = frame[:-1].fillna(frame[:-1].mean()).to_numpy()
    for j, wanted in enumerate(frame[1:].to_numpy().T):
        seen = ~np.isnan(wanted)
        expected = np.abs(np.linalg.lstsq(past[seen], wanted[seen])[0])
        np.testing.assert_allclose(graph.arrays["norms"][0, :, j], expected, atol=1e-5)


@pytest.mark.parametrize("spec", ["svar:nonlinear=0.5,seed=31", "market:crisis=false,seed=31"])
def test_by_default_it_finds_the_edges_and_few_others(spec):
    source = gs.open_source(spec)
    graph = gs.fit_svarm(source)
    assert evaluation.recall(graph, source.truth()) > 0.9
    assert evaluation.false_discovery_rate(graph, source.truth(), "lagged") < 0.15
    assert graph.sectors == source.sectors


def test_noise_has_no_edges():
    assert (
        len(gs.fit_svarm(gs.open_source("svar", parents=0, noise="student", rows=600)).edges()) <= 1
    )


def test_units_the_order_of_columns_and_idle_columns_change_nothing():
    frame = gs.open_source("svar", nodes=4, rows=400).to_frame()
    other = (frame * [1e-5, 1, 1e5, 2] + 3).iloc[:, ::-1].assign(empty=np.nan)
    np.testing.assert_allclose(
        gs.fit_svarm(frame).scores(), gs.fit_svarm(other).scores(), atol=1e-4
    )
    assert "still" not in gs.fit_svarm(frame.assign(still=1.0)).edges(self_loops=True).to_numpy()


def test_no_lag_reaches_across_a_gap_of_the_source():
    values = np.random.default_rng(0).normal(size=(600, 2))
    values[2::2, 1] = values[1:-1:2, 0]

    class Pairs(gs.Source):
        def blocks(self):
            yield gs.Block(pd.RangeIndex(600), ("a", "b"), values, np.arange(600) % 2 == 0)

    assert [len(gs.fit_svarm(given, 1).edges()) for given in (Pairs(), Pairs().to_frame())] == [
        0,
        1,
    ]


@pytest.mark.parametrize("lags", [1, 2, 4])
def test_bic_finds_the_order_of_a_linear_network_as_statsmodels_does(lags):
    frame = gs.open_source("svar", nodes=5, lags=lags, seed=3).to_frame()
    assert (
        choose_lags(frame, 6, "linear").idxmin()
        == VAR(frame.to_numpy()).select_order(6).bic
        == lags
    )


def test_bic_finds_a_lag_that_only_a_curve_reveals():
    x = np.random.default_rng(0).normal(size=(600, 2))
    frame = pd.DataFrame({"a": x[:, 0], "b": np.abs(np.roll(x[:, 0], 3)) + x[:, 1]})
    graph = gs.fit_svarm(frame, "bic")
    assert graph.info["lags"] == 3
    assert graph.edges()[["source", "target", "lag"]].to_numpy().tolist() == [["a", "b", 3]]


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        (5, {}, "more rows"),
        (0, {}, "more rows"),
        (50, {"lags": "aic"}, "bic"),
        (50, {"penalty": -1}, "penalty"),
    ],
)
def test_bad_input_is_named(rows, settings, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        gs.fit_svarm(gs.open_source("svar", nodes=3).to_frame()[:rows], **settings)


def test_the_pivoted_cholesky_factor_is_the_start_of_lapacks():
    kernel = as_kernel("linear+gaussian")
    values = np.random.default_rng(0).normal(size=60)
    upper, pivots = pivoted_cholesky(kernel, values, 6)
    factor, order, rank, _ = dpstrf(kernel(values[:, None], values))
    assert rank > 6
    assert pivots == list(order[:6] - 1)
    np.testing.assert_allclose(upper[:, order - 1], np.triu(factor)[:6], atol=1e-9)


@pytest.mark.parametrize("rows", [5, 100])
def test_a_sources_report_is_heard_once_even_if_the_fit_fails(rows, caplog):
    source = gs.open_source("svar", nodes=3, rows=rows)
    source.report.add("Rows were dropped")
    source.sectors = {"absent": "Banks"}
    with contextlib.suppress(gs.GraphstreamError):
        gs.fit_svarm(source)
    assert caplog.text.count("Rows were dropped") == 1
    assert ("No series has a sector" in caplog.text) == (rows == 100)
