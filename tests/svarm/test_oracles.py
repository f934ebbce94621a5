"""KernelSVARM's mathematics against statsmodels, SciPy and literal NumPy."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from statsmodels.regression.linear_model import burg
from threadpoolctl import threadpool_limits

import graphstream as gs
from graphstream.core.kernel import as_kernel
from graphstream.numeric import autoregression
from graphstream.svarm.features.scaling import fit_scale
from graphstream.svarm.features.table import GRID, eigenfunctions, tabulate
from graphstream.svarm.tracker import ranking, settings
from graphstream.svarm.tracker.fitting import fit_models
from graphstream.svarm.tracker.instantaneous import orientation
from graphstream.svarm.tracker.instantaneous.peers import predictions_of
from graphstream.svarm.tracker.memory import Memory
from graphstream.svarm.tracker.stepwise import breaks, significance
from graphstream.svarm.tracker.stepwise.design import (
    make_design,
    sweep_in,
    unexplained,
    weighted_columns,
)
from graphstream.svarm.tracker.stepwise.margins import screened_p_values
from graphstream.svarm.tracker.stepwise.screen import screen


def simulated(**options):
    return gs.open_source("svar", **{"nodes": 5, "rows": 700} | options).to_frame()


def learned(frame, **parameters):
    model = gs.KernelSVARM(**parameters)
    model.learn_many(frame)
    return model


def evidence_of(frame, **parameters):
    model = learned(frame, **parameters)
    return fit_models(*model._memory.latest(model._span), model._options)


def leftover(design, y):
    return y - design @ np.linalg.lstsq(design, y)[0]


def columns_of(regression, target, terms):
    """A target's weighted controls, its (term, order) columns, and its response."""
    lags, root = regression.lags, regression.roots[target].astype(float)
    rows = len(root)
    controls = [np.ones(rows)]
    for nuisance, lag in regression.controls[target]:
        controls += [regression.nuisances[nuisance, lags - lag :][:rows]] if nuisance >= 0 else []
    groups = []
    for term, order in terms:
        lag, source = divmod(term, regression.features.shape[1])
        groups.append((regression.features[:order, source, lags - lag :][:, :rows] * root).T)
    return (np.array(controls) * root).T, groups, regression.responses[target] * root


def chosen(models, target):
    return [(t, o) for t, o in zip(models.terms[target], models.orders[target], strict=True) if o]


def weighted(regression, target, terms):
    numbers, widths = map(np.array, zip(*terms, strict=True))
    root = regression.roots[target]
    no_others = np.empty((0, len(root)), "f4")
    return weighted_columns(regression, target, numbers, widths, root, no_others)


@pytest.mark.parametrize("plain", [{"regularizer": None}, {"penalty": 0}])
def test_the_unpenalised_linear_tracker_is_statsmodels_var(plain):
    frame = simulated(rows=1024) * [1, 1e-3, 50, 1, 2] + [0, 1, -300, 5, 0]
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


def test_a_half_life_is_weighted_least_squares():
    frame = simulated(switches=500)
    model = learned(frame, lags=1, kernel="linear", regularizer=None, half_life=100, window=4096)
    rows = (
        frame.shift().assign(y=frame.x0, weight=0.5 ** (np.arange(len(frame))[::-1] / 100)).dropna()
    )
    fitted = sm.WLS(rows.y, sm.add_constant(rows[frame.columns]), weights=rows.weight).fit()
    np.testing.assert_allclose(
        model.graph().arrays["coefficients"][0, :, 0], fitted.params[1:], atol=1e-4
    )


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), max_size=12), st.integers(0, 8))
def test_the_memory_is_the_latest_rows_however_they_came(blocks, skipping):
    memory, values, gaps, pending = Memory(20), [], [], False
    memory.reindex(np.array([-1]))
    for count, gap in blocks:
        memory.gap_ahead = pending = pending or gap
        if count:
            memory.append(np.arange(len(values), len(values) + count, dtype=float)[:, None])
            values += range(len(values), len(values) + count)
            gaps += [pending] + [False] * (count - 1)
            pending = False
    kept, kept_gaps = memory.latest(12, skipping)
    stop = max(len(values) - skipping, 0)
    assert kept.ravel().tolist() == values[:stop][-12:]
    assert kept_gaps.tolist() == gaps[:stop][-12:]


@pytest.mark.parametrize("true", [[0.6], [1.2, -0.5], [0.2, 0, 0, 0, 0, 0, 0.5]])
def test_an_own_past_is_burgs_autoregression(true):
    x = np.random.default_rng(0).standard_normal(3000)
    for t in range(len(true), len(x)):
        x[t] += x[t - len(true) : t][::-1] @ true
    series, depth = ((x - x.mean()) / x.std()).astype("f4")[None], np.arange(3000, dtype="i4")
    partials, [order] = autoregression.fit_autoregressions(series, depth)
    _, predicted, slopes = autoregression.predict_own_past(
        series, depth, partials, np.array([order])
    )
    assert len(true) <= order <= len(true) + 3
    np.testing.assert_allclose(slopes[0, :order], burg(x, order)[0], atol=2e-3)
    literal = np.convolve(series[0], [0, *slopes[0, :order]])[:3000]
    np.testing.assert_allclose(predicted[0, order:], literal[order:], atol=1e-4)


def test_the_features_are_orthonormal_and_span_the_basis():
    frame = simulated(noise="student").mask(np.random.default_rng(0).random((700, 5)) < 0.1)
    sources, table = evidence_of(frame).sources, learned(frame)._basis.table
    for node in range(5):
        known = sources.known[node]
        features = sources.features[:, node, known]
        np.testing.assert_allclose(np.cov(features, bias=True), np.eye(5), atol=1e-3)
        basis = [np.interp(sources.values[node, known], GRID, column) for column in table.T]
        mixed = sources.mixing[node] @ np.vstack([basis, np.ones(known.sum())])
        np.testing.assert_allclose(features, mixed, atol=1e-3)


def test_slopes_and_gains_are_those_of_nested_least_squares_fits():
    found = evidence_of(simulated(nonlinear=0.6, noise="student"))
    for target in range(5):
        controls, groups, y = columns_of(found.regression, target, chosen(found.models, target))
        assert len(groups) >= 2
        fit = sm.OLS(y, np.hstack([*groups, controls])).fit()
        noise = fit.ssr / (found.regression.counts[target] - len(fit.params))
        slopes = found.models.slopes[target]
        np.testing.assert_allclose(slopes[slopes != 0], fit.params[: -controls.shape[1]], atol=1e-4)
        for k, group in enumerate(groups):
            rest = np.hstack([controls, *groups[:k], *groups[k + 1 :]])
            nested = [np.hstack([rest, group[:, :order]]) for order in range(group.shape[1] + 1)]
            gains = -np.diff([np.sum(leftover(design, y) ** 2) for design in nested]) / noise
            ours = found.models.gains[target, k, : len(gains)]
            np.testing.assert_allclose(ours, gains, rtol=1e-2, atol=1e-2)


def hubers_scores(regression, residuals, target):
    root = regression.roots[target]
    errors = residuals[target] * root
    deviation = np.sqrt(errors @ errors / regression.counts[target])
    return root * leftover(root[:, None], np.clip(errors / deviation, -1.5, 1.5))


def test_the_screen_at_lag_0_is_each_self_normalised_product_with_hubers_scores():
    peers = evidence_of(simulated(noise="student")).present.peers
    z_scores = screen(peers.regression, peers.models.residuals, np.arange(5))
    for target, source in np.ndindex(5, 5):
        scores = hubers_scores(peers.regression, peers.models.residuals, target)
        products = peers.regression.features[0, source] * scores
        literal = products.sum() / np.linalg.norm(products)
        assert z_scores[target, 0, 0, source] == pytest.approx(literal, abs=1e-3)


def test_the_lagged_screen_takes_its_variance_from_stretches_of_eight_rows():
    found = evidence_of(simulated(noise="student", rows=702))
    regression = found.regression
    z_scores = screen(regression, found.models.residuals, np.arange(5))
    for target, lag, source in itertools.product(range(5), (1, 2), range(5)):
        scores = np.pad(hubers_scores(regression, found.models.residuals, target), (2 - lag, lag))
        features = regression.features[:, source]
        sizes = [np.square(series).reshape(-1, 8).mean(1) for series in (scores, features[0])]
        literal = features @ scores / np.sqrt(8 * sizes[0] @ sizes[1])
        np.testing.assert_allclose(z_scores[target, lag - 1, :, source], literal, atol=1e-3)


def test_the_screens_p_value_is_the_tail_of_the_order_with_the_best_margin():
    z_scores = np.random.default_rng(0).normal(0, 2, (20, 2, 3, 7)).astype("f4")
    shares = np.array([0.7, 0.2, 0.1])
    bars = stats.chi2.isf(1e-3 * shares, [1, 2, 3])
    statistics = np.square(z_scores).cumsum(2).swapaxes(2, 3).reshape(20, 14, 3)
    best = (statistics - bars).argmax(2)
    tails = stats.chi2.sf(statistics, [1, 2, 3]) / shares
    literal = np.take_along_axis(tails, best[..., None], 2)[..., 0].clip(max=1)
    p_values, orders = screened_p_values(z_scores, bars, shares)
    np.testing.assert_allclose(p_values[:, 7:], literal, rtol=1e-3)
    assert (orders[:, 7:] == best + 1).all()


@given(seed=st.integers(0, 999))
def test_a_statistic_is_the_smaller_of_the_robust_and_the_usual_score_test(seed):
    regression = evidence_of(simulated(nonlinear=0.6, noise="student", seed=seed)).regression
    term, rows = regression.features.shape[1] + 1, regression.counts[0]
    controls, [tested], y = columns_of(regression, 0, [(term, 3)])
    residuals = leftover(controls, y)
    shocks = np.clip(residuals / np.sqrt(residuals @ residuals / rows), -1.5, 1.5)
    literal = []
    for order in (1, 2, 3):
        parts = leftover(controls, tested[:, :order])
        scores = parts * shocks[:, None]
        spreads = scores.T @ scores, parts.T @ parts * (shocks @ shocks) / rows
        both = [scores.sum(0) @ np.linalg.solve(spread, scores.sum(0)) for spread in spreads]
        literal.append(min(both) * (1 - controls.shape[1] / rows))
    design = make_design(*weighted(regression, 0, [(term, 3)]), slice(0, len(y)))
    ours = significance.score_statistics(design, *design.starts, rows, 1.0)
    np.testing.assert_allclose(ours, literal, rtol=5e-3, atol=1e-3)


@given(statistic=st.floats(0, 1000), degrees=st.integers(1, 5))
def test_the_tail_is_scipys(statistic, degrees):
    ours = significance.chi_squared_tail(statistic, degrees)
    assert ours == pytest.approx(stats.chi2.sf(statistic, degrees), rel=1e-9)


@given(st.lists(st.tuples(st.floats(1e-9, 0.99), st.floats(0.1, 10)), min_size=1, max_size=30))
def test_q_values_are_weighted_benjamini_hochberg_with_ranks_a_half_less(tests):
    p_values, weights = np.array(tests).T
    weighted = p_values * weights.mean() / weights
    ratios = weighted * len(tests) / (stats.rankdata(weighted, method="max") - 0.5)
    literal = [min(1, *ratios[weighted >= value]) for value in weighted]
    ours = significance.weighted_q_values(p_values, weights)
    np.testing.assert_allclose(ours, np.maximum(literal, p_values), rtol=1e-6)


def test_weights_at_lag_0_are_the_partial_correlations():
    precision = np.eye(6)
    for i, j, value in [(0, 1, -0.45), (1, 2, -0.3), (0, 2, -0.2), (2, 3, 0.35), (4, 5, 0.5)]:
        precision[i, j] = precision[j, i] = value
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(6), np.linalg.inv(precision), 2500)
    sample = np.linalg.inv(np.cov(rows.T))
    partial = -sample / np.sqrt(np.outer(sample.diagonal(), sample.diagonal()))
    edges = learned(rows).graph().edges().query("lag == 0")
    assert len(edges) == 5
    pairs = edges.source.to_numpy(), edges.target.to_numpy()
    np.testing.assert_allclose(edges.weight * edges.sign, partial[pairs], atol=0.03)


def test_a_break_is_where_two_fits_do_best_and_its_evidence_is_walds():
    random = np.random.default_rng(0)
    x, y = random.uniform(-1, 1, (2, 600))  # bounded, so that no row is scaled down
    y[1:400] += 0.7 * x[:399]
    regression = evidence_of(pd.DataFrame({"x": x, "y": y}), lags=1, half_life=np.inf).regression
    term = regression.features.shape[1]
    controls, [tested], response = columns_of(regression, 1, [(term, 1)])
    design = np.hstack([tested, controls])

    def fits(row):
        return [sm.OLS(response[at], design[at]).fit() for at in (slice(1, row), slice(row, None))]

    root = regression.roots[1]
    evidence, row = breaks.strongest_break(
        *weighted(regression, 1, [(term, 1)]), root, np.ones(1, bool), False
    )
    best = min(range(350, 450), key=lambda at: sum(fit.ssr for fit in fits(at)))
    assert row == pytest.approx(best, abs=3)
    before, after = fits(row)
    wald = (before.params[0] - after.params[0]) ** 2 / (before.bse[0] ** 2 + after.bse[0] ** 2)
    assert evidence == pytest.approx(wald - settings.FORGIVEN, rel=0.02)


def test_the_rest_of_a_fit_is_taken_out_of_a_column_in_it():
    regression = evidence_of(simulated(nonlinear=0.6)).regression
    sources = regression.features.shape[1]
    columns, starts = weighted(regression, 0, [(sources + 1, 3), (sources + 2, 2)])
    design = make_design(columns, starts, slice(0, columns.shape[1]))
    sweep_in(design, 0, starts[-1])
    part = np.empty(columns.shape[1], "f4")
    for column in range(starts[0], len(columns)):
        unexplained(design, column, part)
        rest = [k for k in np.flatnonzero(design.swept) if k != column]
        np.testing.assert_allclose(part, leftover(columns[rest].T, columns[column]), atol=1e-3)


def test_what_peers_predict_is_the_product_of_their_slopes_and_residuals():
    frame = gs.open_source("market", nodes=30, rows=600).to_frame()
    peers = evidence_of(frame).present.peers
    assert (peers.groups >= 0).any()
    literal = peers.slopes @ peers.regression.responses
    np.testing.assert_allclose(predictions_of(peers), literal, atol=1e-4)


def test_faint_leads_among_many_series_are_ranked_with_their_common_factor_taken_out():
    random = np.random.default_rng(0)
    values = random.standard_normal((600, 140)) + 1.5 * random.standard_normal((600, 1))
    values[1:, 70:] += 0.15 * values[:-1, :70]
    scores = learned(values, instantaneous=False).graph().scores().to_numpy()
    true = scores[np.arange(70), np.arange(70, 140)]
    assert (true[:, None] > scores[:70, 70:].ravel()).mean() > 0.95


def test_a_terms_test_is_the_same_whichever_others_share_its_design(monkeypatch):
    frame = simulated(nodes=12, nonlinear=0.5)
    shared = learned(frame, lags=3, fdr=1).graph().edges()
    monkeypatch.setattr("graphstream.svarm.tracker.lagged.terms._TESTS_IN_A_DESIGN", 1)
    alone = learned(frame, lags=3, fdr=1).graph().edges()
    assert shared.groupby("target").size().max() > 24
    ours, theirs = (e.set_index(["source", "target", "lag"]).sort_index() for e in (shared, alone))
    pd.testing.assert_frame_equal(
        ours[["weight", "p_value"]], theirs[["weight", "p_value"]], atol=1e-4, rtol=1e-2
    )


def test_negentropy_is_near_the_exact_one_for_a_nearly_normal_law():
    law = stats.gennorm(1.5)
    exact = stats.norm(scale=law.std()).entropy() - law.entropy()
    grid = law.ppf((np.arange(100_000) + 0.5) / 100_000) / law.std()
    assert orientation.negentropy(grid)[0] == pytest.approx(exact, rel=0.2)


def test_a_directions_evidence_is_the_gain_in_negentropy_over_the_reverse_regression():
    cause, noise = np.random.default_rng(0).laplace(size=(2, 2000))
    pair = np.array([cause, 0.8 * cause + noise])
    pair -= pair.mean(1, keepdims=True)

    def expected(function):
        return integrate.quad(lambda u: function(u) * stats.norm.pdf(u), -12, 12)[0]

    def distance(series):  # Hyvärinen's approximation, with each contrast made orthonormal
        u, total = series / series.std(), 0
        for contrast in (lambda u: np.sqrt(1 + u * u), lambda u: u / (1 + u * u)):
            moments = [expected(lambda u, k=k, g=contrast: g(u) * u**k) for k in range(3)]
            explained = moments[0] ** 2 + moments[1] ** 2 + (moments[2] - moments[0]) ** 2 / 2
            variance = expected(lambda u, g=contrast: g(u) ** 2) - explained
            total += (contrast(u).mean() - moments[0]) ** 2 / variance / 2
        return total

    def model(first, second):
        return distance(first) + distance(leftover(first[:, None], second))

    usable = np.ones(pair.shape, bool)
    verdicts = orientation._judge_as_effect(pair.astype("f4"), usable, np.array([True, False]), 1)
    assert verdicts.ratios[0] == pytest.approx(2000 * (model(*pair) - model(*pair[::-1])), 0.01)
    assert verdicts.ratios[0] > 20


def test_the_ridge_evidence_is_a_ratio_of_marginal_likelihoods():
    random = np.random.default_rng(0)
    columns, responses = random.normal(1, 1, (12, 150)), random.standard_normal((4, 150))
    responses += columns[::3]
    variances, constant = np.array([0.02, 0.01, 0.005]), np.ones((150, 1))
    centred, targets = leftover(constant, columns.T), leftover(constant, responses.T)

    def fit(kept):
        covariance = (
            np.eye(150) + centred[:, kept] * np.tile(variances, 4)[kept] @ centred[:, kept].T
        )
        left = (targets * np.linalg.solve(covariance, targets)).sum(0)
        return left, np.linalg.slogdet(covariance)[1]

    single = [array.astype("f4") for array in (columns, responses, constant[:, 0])]
    wald, cost = ranking.ridge_evidence(*single, variances)
    left, volume = fit(np.arange(12))
    for source in range(4):
        without, smaller = fit(np.arange(12) // 3 != source)
        np.testing.assert_allclose(wald[source], (without - left) / left, rtol=1e-2, atol=1e-4)
        assert cost[source] == pytest.approx(volume - smaller, rel=1e-3)


def test_an_arrow_at_lag_0_scores_above_no_arrow_and_that_above_its_reverse():
    random = np.random.default_rng(0)
    cause, noise = random.uniform(-1, 1, (2, 2000))
    a, b, alone = random.standard_normal((3, 2000))
    frame = pd.DataFrame({"cause": cause, "effect": cause + noise, "a": a, "b": a + b, "z": alone})
    scores = learned(frame).graph().scores()
    pairs = [("cause", "effect"), ("a", "b"), ("effect", "cause"), ("z", "a")]
    literal = -np.log(1 - np.array([0.95, 0.25, 0.02, 0]))
    found = np.array([scores.loc[pair] for pair in pairs])
    assert (found > literal - 0.01).all()  # the lagged odds add a little
    assert (found < literal + 0.15).all()
    assert scores.loc["effect", "cause"] < scores.loc["a", "b"]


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
    frame, graphs = simulated(nodes=200, rows=500, nonlinear=0.5), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            graphs.append(learned(frame).graph())
    np.testing.assert_allclose(graphs[0].scores(), graphs[1].scores(), rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(graphs[0].adjacency(), graphs[1].adjacency(), atol=1e-4)
