import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.tsa.api import VAR
from var.test_fit import simulated

import graphstream as gs
from graphstream import analysis
from graphstream.cli import overview, summary


def frame(rows=500, nodes=4, **more):
    return pd.DataFrame(simulated(rows, nodes, **more)).add_prefix("s")


def trained(rows, **parameters):
    model = gs.RollingVAR(**parameters)
    model.learn_many(rows)
    return model


def coefficients(model):
    return model.graph().arrays["coefficients"].transpose(0, 2, 1)


def third_order(rows):
    values = np.random.default_rng(0).normal(size=(rows, 3))
    for t in range(3, rows):
        values[t] += 0.3 * values[t - 1] - 0.4 * np.roll(values[t - 3], 1)
    return values


@pytest.mark.parametrize(("rows", "window"), [(500, 120), (500, None), (3500, None)])
def test_the_fit_and_the_forecasts_are_statsmodels_on_the_window(rows, window):
    values = frame(rows)
    model = trained(values, lags=3, window=window)
    theirs = VAR(values.to_numpy()[-(window or rows) :]).fit(3)
    np.testing.assert_allclose(coefficients(model), theirs.coefs, rtol=1e-5)
    np.testing.assert_allclose(model.graph().arrays["covariance"], theirs.sigma_u, rtol=1e-6)
    np.testing.assert_allclose(model.forecast(5), theirs.forecast(values.to_numpy(), 5), rtol=1e-6)


def test_the_graph_is_the_table_and_the_index_its_total():
    graph = trained(frame(), horizon=6).graph()
    table = analysis.diebold_yilmaz(graph, 6)
    np.testing.assert_allclose(graph.adjacency(), table - np.diag(np.diag(table)))
    np.testing.assert_allclose(analysis.diebold_yilmaz(graph), table)
    assert graph.info["spillover_index"] == pytest.approx(100 - np.diag(table).mean())


def test_an_order_gives_statsmodels_decomposition():
    rows = frame()
    order = ["s2", "s0", "s3", "s1"]
    table = analysis.diebold_yilmaz(trained(rows, window=None).graph(), order=order)
    theirs = VAR(rows[order].to_numpy()).fit(2).fevd(10).decomp[:, -1]
    np.testing.assert_allclose(table.loc[order, order], 100 * theirs.T, rtol=1e-5)


@pytest.mark.parametrize(("order", "cause"), [(["s0"], "leaves out s1"), (["s0", "s0"], "twice")])
def test_an_order_must_name_each_series_once(order, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        analysis.diebold_yilmaz(trained(frame(nodes=2)).graph(), order=order)


def test_twins_and_constants_have_a_table_in_any_order():
    rows = frame(nodes=2).assign(twin=lambda rows: rows.s0, flat=0.1)
    graph = trained(rows).graph()
    table = analysis.diebold_yilmaz(graph, order=["flat", "s0", "twin", "s1"])
    assert table.loc["flat", "flat"] == pytest.approx(100)
    assert table.loc["twin"].max() < 1e-3
    assert "flat" in graph.info["notes"][0]


@pytest.mark.parametrize("window", [600, None])
def test_the_automatic_order_is_that_of_statsmodels(window):
    values = third_order(2500)
    model = trained(values, lags="auto", window=window)
    theirs = VAR(values[-(window or 2500) :]).fit(20, ic="bic")
    assert model.graph().info["lags"] == theirs.k_ar == 3
    np.testing.assert_allclose(coefficients(model), theirs.coefs, atol=1e-7)


@pytest.mark.parametrize("lags", [3, "auto"])
def test_trials_are_pooled_whatever_their_order(lags):
    trials = third_order(3000).reshape(100, 30, 3)
    model = gs.RollingVAR(lags, window=None)
    for trial in np.random.default_rng(0).permutation(trials):
        model.learn_many(trial)
        model.mark_gap()
    past = np.concatenate([trials[:, 3 - lag : -lag] for lag in (1, 2, 3)], axis=2).reshape(-1, 9)
    theirs = sm.OLS(trials[:, 3:, 0].ravel(), sm.add_constant(past)).fit().params
    np.testing.assert_allclose(coefficients(model)[:, 0].ravel(), theirs[1:], atol=1e-7)


def test_a_series_that_joins_late_is_linked_and_the_old_rows_are_kept():
    rows = frame(4000)
    whole = trained(rows, window=None).graph()
    rows.loc[:3000, "s1"] = np.nan
    late = trained(rows, window=None).graph()
    np.testing.assert_allclose(late.adjacency(), whole.adjacency(), atol=3)


def test_a_forbidden_pair_has_no_edge_and_is_left_out_of_the_equation():
    rows = frame()
    model = trained(rows, lags=1, window=None, prior=lambda a, b: (a, b) != ("s0", "s1"))
    assert model.graph().adjacency().loc["s0", "s1"] == 0
    design = sm.add_constant(rows.to_numpy()[:-1, 1:])
    theirs = sm.OLS(rows.s1.to_numpy()[1:], design).fit().params
    np.testing.assert_allclose(coefficients(model)[0, 1], [0, *theirs[1:]], rtol=1e-6)


def test_a_likelier_pair_is_shrunk_less():
    rows = frame(40, 20, own=0)
    prior = pd.DataFrame({"s1": [30.0]}, index=["s0"])
    plain, told = (trained(rows, window=40, prior=given) for given in (None, prior))
    assert plain.graph().info["shrunk"]
    assert coefficients(told)[0, 1, 0] > 1.5 * coefficients(plain)[0, 1, 0] > 0


def test_an_exogenous_index_drives_is_not_driven_and_explains_the_common_move():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=["a", "b", "i"])
    rows = rows.assign(a=rows.a + rows.i, b=rows.b - rows.i)
    assert trained(rows, window=None).graph().adjacency().loc["a", "b"] > 10
    graph = trained(rows, window=None, exogenous=["i"]).graph()
    wanted = [[0, 0, 0], [0, 0, 0], [50, 50, 0]]
    np.testing.assert_allclose(graph.adjacency(), wanted, atol=2.5)
    assert "i" not in set(graph.edges().target)
    assert graph.edges()[:2].set_index("target")["sign"].to_dict() == {"a": 1, "b": -1}
    assert analysis.diebold_yilmaz(graph).loc["i", "a"] == graph.adjacency().loc["i", "a"]


def test_an_explosive_model_has_a_finite_table_at_any_horizon():
    rows = frame(100) + np.outer(1.2 ** np.arange(100), [1e-3, 1, 1, 1e3])
    table = analysis.diebold_yilmaz(trained(rows).graph(), horizon=10_000)
    np.testing.assert_allclose(table.sum(), 100)


def test_a_saved_model_goes_on_as_the_original(tmp_path):
    rows = frame(2600)
    model = trained(rows[:1500], window=None)
    model.save(tmp_path / "var.model")
    loaded = gs.load(tmp_path / "var.model")
    for each in (model, loaded):
        each.learn_many(rows[1500:])
    np.testing.assert_allclose(coefficients(loaded), coefficients(model))


@pytest.mark.parametrize("bad", [{"lags": 0}, {"lags": "bic"}, {"window": 3}, {"horizon": 0}])
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(gs.GraphstreamError, match=next(iter(bad))):
        gs.RollingVAR(**bad)


def test_the_table_raises_alerts_and_no_events_about_edges():
    history = gs.History(gs.track("market", "var", every=100))
    assert set(history.events().type) == {"regime_changed"}


def test_the_summary_speaks_of_spillovers_and_not_of_leads():
    graph = trained(frame()).graph()
    text = overview.describe(graph, overview.Past.of([graph])) + summary.describe(graph)
    assert f"{graph.info['spillover_index']:.1f}% of the variance 10 rows ahead" in text
    assert "lead" not in text
    assert "lag" not in text
