"""The default similarity links what is related, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from laplacian.oracles import market, matrix
from scipy.stats import norm, pearsonr
from statsmodels.tsa.ar_model import AutoReg

import graphstream as gs
from graphstream.laplacian import relations

ROWS = 504
TIME = np.arange(ROWS)[:, None]
PASTS = {
    "white": lambda random: 0,
    "walk": lambda random: random.normal(size=(ROWS, 10)).cumsum(0),
    "cycle": lambda random: 2 * np.sin(TIME / 4 + random.uniform(0, 7, 10)),
    "weekend": lambda random: (TIME % 7 >= 5) * random.uniform(1, 4, 10),
    "trend": lambda random: TIME * random.uniform(0.01, 0.05, 10),
    "shift": lambda random: 3 * (random.integers(300, 450, 10) < TIME),
}


def rolled(frame, **options):
    model = gs.RollingLaplacian(**options)
    model.learn_many(frame)
    return model


LEARNERS = {
    "static": gs.fit_laplacian,
    "rolling": lambda frame, **options: rolled(frame, **options).graph(),
    "tied": lambda frame, **options: rolled(frame, window=42, consistency=40, **options).graph(),
    "joint": lambda frame, **options: gs.smooth_laplacians(frame, **options)[-1],
}


@pytest.fixture(params=LEARNERS)
def learn(request):
    return LEARNERS[request.param]


def unrelated(kind, seed):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(ROWS, 10))
    if kind == "illiquid":
        return pd.DataFrame(noise * (random.random(noise.shape) < 0.02))
    return pd.DataFrame(noise + PASTS[kind](random))


def linked(graph):
    return {frozenset(pair) for pair in graph.edges()[["source", "target"]].to_numpy().tolist()}


@pytest.mark.parametrize("kind", [*PASTS, "illiquid"])
def test_unrelated_series_get_almost_no_edge(learn, kind):
    assert sum(len(learn(unrelated(kind, seed)).edges()) for seed in range(4)) <= 2


def test_an_empty_graph_says_how_strong_a_link_would_have_been_seen(learn):
    graph = learn(unrelated("white", 1))
    assert graph.edges().empty
    assert "sign" in graph.edges()
    assert "No series moves with another beyond chance" in graph.info["notes"][0]


def test_the_strength_of_a_correlation_is_pearsons_test_where_rows_count_alike():
    frame = market(4000, 2).to_numpy() + np.random.default_rng(1).normal(size=(4000, 2)) / 30
    rows = (frame - frame.mean(0)).astype(np.float32)
    expected = norm.isf(pearsonr(*frame.T, alternative="greater").pvalue)
    assert expected > 2
    assert relations._strength(rows, np.ones_like(rows))[0, 1] == pytest.approx(expected, rel=0.05)


def test_the_levels_of_a_market_give_the_graph_of_its_returns(learn):
    returns = market(ROWS)
    np.testing.assert_allclose(matrix(learn(returns.cumsum())), matrix(learn(returns)), atol=0.15)


def test_unrelated_markets_and_a_series_that_moves_against_them_stay_apart(learn):
    first = market(ROWS)
    frame = first.join(market(ROWS, seed=1).add_prefix("other_"))
    frame["fear"] = np.random.default_rng(2).normal(size=ROWS) / 100 - first.mean(axis=1)
    graph = learn(frame)
    assert all(len({name[0] for name in pair}) == 1 for pair in linked(graph))
    assert graph.adjacency().drop(columns="fear").sum().min() > 0
    assert set(graph.edges().sign) == {1}
    assert "fear" in graph.info["notes"][0]
    assert graph.info["certified"]


def test_the_exact_problem_links_everything_and_signs_its_edges():
    frame = market(nodes=3)
    frame["s2"] *= -1
    for graph in (gs.fit_laplacian(frame, "pearson"), gs.learn_laplacian(frame.corr())):
        edges = graph.edges()
        assert edges.sign.tolist() == np.where(edges.target == "s2", -1, 1).tolist()
        assert -1 in edges.sign.tolist()


def test_fixed_degrees_hold_among_unrelated_series_and_a_note_says_so(learn):
    graph = learn(unrelated("white", 1), degree=1)
    np.testing.assert_allclose(matrix(graph).diagonal(), 1, atol=1e-3)
    assert "only since degrees are fixed" in graph.info["notes"][0]


def test_a_mask_narrows_the_related_pairs(learn):
    graph = learn(market(ROWS), mask=[("s0", "s1"), ("s2", "s7")])
    assert linked(graph) == {frozenset(["s0", "s1"]), frozenset(["s2", "s7"])}


def test_a_tie_keeps_no_edge_between_series_that_have_long_been_unrelated():
    frame = pd.concat([market(300, 10).set_axis(range(10), axis=1) * 60, unrelated("white", 1)])
    frame = frame.reset_index(drop=True)
    assert len(rolled(frame[:300], window=42, consistency=1e4).graph().edges()) > 9
    assert rolled(frame, window=42, consistency=1e4).graph().edges().empty


def indexed(seed=0):
    """Series that follow an index by unequal slopes. Beyond that, only s0 and s1 are related."""
    random = np.random.default_rng(seed)
    index = random.standard_t(4, size=(ROWS, 1))
    values = index * random.uniform(0.5, 2, 6) + random.normal(size=(ROWS, 6))
    values[:, :2] += random.normal(size=(ROWS, 1))
    return pd.DataFrame(values).add_prefix("s").assign(index=index)


@pytest.mark.parametrize("form", ["returns", "levels", "holes"])
def test_an_exogenous_index_leaves_only_the_links_beyond_it(learn, form):
    frame = indexed().cumsum() if form == "levels" else indexed()
    if form == "holes":
        frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    assert len(learn(frame).edges()) >= 6
    graph = learn(frame, exogenous=["index"])
    assert linked(graph) == {frozenset(["s0", "s1"])}
    assert "exogenous" in graph.info["notes"][0]


def test_with_pearson_an_exogenous_series_gives_the_partial_correlations():
    frame = indexed()
    covariance = frame.cov().to_numpy()
    partial = covariance[:6, :6] - np.outer(covariance[6, :6], covariance[6, :6]) / covariance[6, 6]
    expected = gs.learn_laplacian(partial / np.sqrt(np.outer(*[partial.diagonal()] * 2)))
    found = gs.fit_laplacian(frame, "pearson", exogenous="index").laplacian()
    np.testing.assert_allclose(found.loc["s0":, "s0":], matrix(expected), atol=1e-4)


def test_an_exogenous_name_that_is_missing_or_of_no_use_is_named():
    for fit in (gs.fit_laplacian, gs.smooth_laplacians):
        with pytest.raises(gs.GraphstreamError, match="SPY"):
            fit(indexed(), exogenous=["SPY"])
    assert "SPY" in rolled(indexed(), exogenous=["SPY"]).graph().info["notes"][-1]
    graph = gs.fit_laplacian(indexed().assign(flat=1.0), exogenous=["flat"])
    assert "too scarce or constant to control for: flat" in graph.info["notes"][0]
    assert linked(graph) == linked(gs.fit_laplacian(indexed()))


def test_a_source_gives_its_sectors_and_its_rate():
    source = gs.open_source("market", seed=0, rows=300)
    source.rate = 128.0
    for graph in (gs.fit_laplacian(source), *gs.smooth_laplacians(source, 150)):
        assert graph.sectors
        assert graph.sectors == source.sectors
        assert graph.info["rate"] == 128


def test_forecasts_follow_an_autoregression_a_level_and_a_trend():
    noise = np.random.default_rng(0).normal(size=(2000, 3))
    cyclic = noise[:, 0].copy()
    for t in range(2, len(cyclic)):
        cyclic[t] += 1.2 * cyclic[t - 1] - 0.7 * cyclic[t - 2]
    frame = pd.DataFrame({"cyclic": 50 + cyclic, "walk": 1000 + noise[:, 1].cumsum()})
    frame["trend"] = (3 + noise[:, 2]).cumsum()
    forecasts = rolled(frame, window=2000).forecast(5)
    expected = AutoReg(frame.cyclic.to_numpy(), 2).fit().forecast(5)
    np.testing.assert_allclose(forecasts.cyclic, expected, atol=0.15)
    np.testing.assert_allclose(forecasts.walk, frame.walk.iloc[-1], atol=0.5)
    np.testing.assert_allclose(forecasts.trend - frame.trend.iloc[-1], [3, 6, 9, 12, 15], atol=0.5)
    assert rolled(frame[:30]).forecast_one() == frame.iloc[29].to_dict()


def test_a_series_that_moves_in_rare_steps_is_forecast_to_stay():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"gauge": random.normal(size=20).repeat(15), "line": np.arange(300.0)})
    frame["returns"] = random.normal(size=300)
    forecast = rolled(frame).forecast_one()
    assert forecast["gauge"] == frame.gauge.iloc[-1]
    assert forecast["line"] == pytest.approx(300)
    assert forecast["returns"] == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize("frame", [market(ROWS).cumsum(), unrelated("white", 1)])
def test_scores_are_near_one_on_levels_and_without_edges(frame):
    model = rolled(frame[:400])
    scores = []
    for row in frame[400:].to_dict("records"):
        scores.append(model.score_one(row))
        model.learn_one(row)
    assert np.mean(scores) == pytest.approx(1, abs=0.4)
    assert model.score_one((frame.iloc[-1] + 5 * frame.diff().std()).to_dict()) > 3


def test_no_lag_reaches_across_a_gap():
    levels = market(300).cumsum()
    graphs = []
    for jump in (0.05, -0.05):
        model = rolled(levels[:200])
        model.mark_gap()
        model.learn_many(levels[200:] + jump)
        graphs.append(matrix(model.graph()))
    np.testing.assert_allclose(*graphs, atol=1e-4)
