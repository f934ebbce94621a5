"""KernelSVARM on series like real ones: with long pasts, common factors, changes and artefacts."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from svarm.test_edges import graph_of, lagged, links, noise

import graphstream as gs

TIME = np.arange(1200)[:, None]
OWN_PASTS = {
    "cycle": lambda random: 2 * np.sin(2 * np.pi * TIME / 17.3 + random.uniform(0, 7, 8)),
    "long season": lambda random: 4.0 * ((TIME + random.integers(0, 3, 8)) % 60 == 0),
    "weekend": lambda random: (TIME % 7 >= 5) * random.uniform(1, 4, 8),
    "square wave": lambda random: 3.0 * ((TIME + random.integers(0, 100, 8)) % 100 < 50),
    "day and week": lambda random: 3.0 * (TIME % 168 >= 120) + 2 * np.sin(TIME * np.pi / 12),
    "counter": lambda random: random.gamma(1, 100, (1200, 8)).cumsum(0),
    "trend": lambda random: TIME * random.uniform(0.002, 0.02, 8),
    "walk": lambda random: random.standard_normal((1200, 8)).cumsum(0),
    "shift": lambda random: random.uniform(0.5, 3, 8) * (random.integers(200, 900, 8) < TIME),
    "rhythm": lambda random: lfilter([1], [1, -1.6, 0.95], random.standard_normal((1200, 8)), 0),
}


def count_edges(graph):
    return len(graph.edges()) + len(graph.group_edges())


def market(stocks, rows=1500, seed=0):
    """Returns that share one factor."""
    common, *own = noise(stocks + 1, rows, seed)
    return pd.DataFrame(np.transpose(common + own)).add_prefix("s")


@pytest.mark.parametrize("kind", OWN_PASTS)
def test_unrelated_series_with_pasts_of_their_own_get_next_to_no_edges(kind):
    randoms = map(np.random.default_rng, range(6))
    frames = [OWN_PASTS[kind](random) + random.standard_normal((1200, 8)) for random in randoms]
    assert sum(count_edges(graph_of(frame)) for frame in frames) <= 4


@pytest.mark.parametrize("signed", [True, False])
def test_series_that_seldom_move_get_next_to_no_edges(signed):
    random = np.random.default_rng(0)
    moves = random.standard_normal((5, 1000, 20)) * (random.random((5, 1000, 20)) < 0.02)
    assert sum(count_edges(graph_of(m if signed else np.abs(m))) for m in moves) <= 2


def test_a_link_between_two_cycles_is_still_found():
    x, y = noise(2, 1200)
    x += 2 * np.sin(TIME[:, 0] / 3)
    y += 2 * np.cos(TIME[:, 0] / 3) + 0.4 * lagged(x)
    assert "x>y@1" in links(graph_of({"x": x, "y": y}))


@pytest.mark.parametrize("size", [3, 20])
def test_a_group_is_asserted_where_no_member_can_be_singled_out(size):
    common, y, *blurs = noise(size + 2, 800)
    frame = pd.DataFrame(np.transpose(common + np.array(blurs) * (0.05 if size == 3 else 1)))
    graph = graph_of(frame.add_prefix("s").assign(y=y - 0.3 * lagged(common)))
    assert graph.edges().query("lag > 0").empty
    [edge] = graph.group_edges().query("lag > 0").itertuples()
    assert (edge.target, edge.lag, edge.sign, len(edge.members)) == ("y", 1, -1, size)
    assert edge.weight == pytest.approx(0.28, abs=0.08)
    assert not any("No lagged edge" in note for note in graph.info["notes"])


def test_a_member_that_can_be_singled_out_is_asserted_without_its_group():
    frame = market(20)
    graph = graph_of(frame.assign(y=noise(1, 1500, 9)[0] + 0.3 * lagged(frame.s3.to_numpy())))
    assert {edge for edge in links(graph) if "@0" not in edge} == {"s3>y@1"}
    assert graph.group_edges().query("lag > 0").empty


def test_every_stock_of_a_market_has_an_edge_from_the_rest():
    groups = graph_of(market(30, 400)).group_edges()
    assert sorted(groups.target) == sorted(market(30))
    assert all(edge.target not in edge.members for edge in groups.itertuples())
    assert (groups.lag == 0).all()


def test_a_lead_that_a_whole_market_shares_is_found_for_each_member():
    frame, [leader] = market(6, 2000), noise(1, 2000, 5)
    volatility = np.exp(lfilter([0.1], [1, -0.98], noise(1, 2000, 6)[0]))[:, None]
    frame = (frame + 0.5 * lagged(leader)[:, None]) * volatility
    graph = graph_of(frame.assign(leader=leader * volatility[:, 0]))
    assert {f"leader>{name}@1" for name in frame} <= links(graph)


def test_partners_that_change_at_lag_0_are_forgotten_and_the_others_keep_their_rows():
    frame = market(12, 2200)
    for pair, shared in zip(("s0 s1", "s2 s3", "s4 s5"), noise(3, 2200, 1), strict=True):
        frame[pair.split()] += shared[:, None]
    frame.loc[2000:, ["s0", "s2"]] = frame.loc[2000:, ["s2", "s0"]].to_numpy()
    graph = graph_of(frame)
    strong = graph.edges().query("weight > 0.25")
    assert set(strong.source + strong.target) == {"s0s3", "s1s2", "s4s5"}
    assert graph.info["changed"] == pytest.approx(2000, abs=40)
    assert (graph.arrays["memory"][:, 4:] > 2100).all()


@pytest.mark.parametrize("shape", ["step", "decay", "noise"])
def test_a_burst_in_one_series_erases_nothing_and_is_named(shape):
    frame = gs.open_source("svar", nodes=10, rows=2500).to_frame()
    calm = graph_of(frame)
    bursts = {"step": 1, "decay": np.exp(-np.arange(128) / 40), "noise": noise(1, 128)[0]}
    frame.iloc[2200:2328, 3] += 40 * bursts[shape]
    graph = graph_of(frame)
    assert len(links(graph) & links(calm)) >= 20 == len(calm.edges().query("weight > 0.15"))
    assert any("artefacts" in note and "x3" in note for note in graph.info["notes"])


def test_signs_tell_a_hedge_from_a_share_class_and_a_v_has_none():
    x, a, b, c = noise(4)
    frame = {"x": x, "hedge": a - x, "echo": b + lagged(x), "size": c + np.abs(lagged(x))}
    edges = graph_of(frame).edges().query("weight > 0.1")
    signs = dict(zip(edges.source + " " + edges.target, edges.sign, strict=True))
    assert signs == {"hedge x": -1, "x echo": 1, "x size": 0}


def test_a_weight_stays_steady_while_its_edge_gains_an_arrow():
    cause, shock = np.random.default_rng(0).laplace(size=(2, 900))
    frame = pd.DataFrame({"cause": cause, "effect": cause + shock})
    edges = gs.History(gs.track(gs.open_source(frame, values="signal"), every=50)).edges()
    edges = edges.query("lag == 0 and time > 100")
    assert set(edges.directed) == {False, True}
    assert edges.weight.diff().abs().max() < 0.05


def test_p_values_do_not_depend_on_the_false_discovery_rate():
    frame = gs.open_source("svar", nodes=8, rows=400, strength=0.2, instantaneous=1).to_frame()
    strict, loose = (graph_of(frame + noise(1, 400).T, fdr=fdr) for fdr in (0.001, 0.9))
    np.testing.assert_allclose(strict.arrays["p_values"], loose.arrays["p_values"], rtol=1e-9)
    np.testing.assert_allclose(strict.arrays["q_values"], loose.arrays["q_values"], rtol=1e-9)


def test_a_penalty_shrinks_weights_and_hides_no_edge():
    frame = gs.open_source("svar", nodes=6, rows=600).to_frame()
    plain, mild, harsh = (graph_of(frame, penalty=penalty) for penalty in (0, 0.1, 100))
    assert links(plain) == links(mild) == links(harsh)
    totals = [graph.adjacency().to_numpy().sum() for graph in (plain, mild, harsh)]
    assert totals[0] > totals[1] > totals[2]
    assert (harsh.edges().weight > 0).all()


@pytest.mark.parametrize("binary", [True, False])
def test_an_exact_copy_has_one_edge(binary):
    x, z = noise(2, 500)
    x = np.sign(x) if binary else x
    assert links(graph_of({"x": x[1:], "y": x[:-1], "z": z[1:]})) == {"x>y@1"}


def test_an_empty_graph_says_how_strong_a_link_would_have_been_seen():
    [note] = graph_of(noise(10, 1000).T).info["notes"]
    size = float(note.split("partial correlation of ")[1].split()[0])
    seen = 0
    for seed in range(30):
        series = noise(10, 1000, seed)
        series[1] += size / np.sqrt(1 - size**2) * lagged(series[0])
        seen += "0>1@1" in links(graph_of(series.T))
    assert 17 <= seen <= 29


def test_a_prior_forbids_an_edge_and_a_likely_one_needs_less_evidence():
    x, y, z = noise(3, 1000)
    frame = pd.DataFrame({"x": x, "y": y + lagged(x), "z": z + x})
    forbidding = pd.DataFrame({"y": [0, 1], "z": [0, 1], "x": [1, 0]}, ["x", "z"])
    graph = graph_of(frame, prior=forbidding)
    assert not {"x>y@1", "x-z@0", "x>z@0", "z>x@0"} & links(graph)
    assert graph.scores().loc["x", "y"] == 0
    faint = noise(12, 1000, 3)
    faint[1] += 0.15 * lagged(faint[0])
    priors = None, lambda source, target: 50 if (source, target) == (0, 1) else 1
    neutral, hopeful = (graph_of(faint.T, prior=prior).q_values().loc[0, 1] for prior in priors)
    assert hopeful < neutral / 5


def test_a_prior_that_allows_one_direction_gives_the_arrow():
    x, y = noise(2)
    prior = pd.DataFrame({"y": [0]}, ["x"])
    assert links(graph_of({"x": x, "y": x + y}, prior=prior)) == {"y>x@0"}


def test_a_wrong_prior_keeps_the_false_discovery_rate():
    random = np.random.default_rng(0)
    priors = [pd.DataFrame(random.lognormal(0, 2, (10, 10))) for _ in range(40)]
    graphs = [graph_of(noise(10, 300, seed).T, prior=prior) for seed, prior in enumerate(priors)]
    assert sum(count_edges(graph) > 0 for graph in graphs) <= 5


def test_an_exogenous_series_drives_and_is_not_driven():
    index, a, b = noise(3)
    frame = {"a": a + index, "b": b + index, "index": index}
    assert links(graph_of(frame, exogenous=["index"])) == {"index>a@0", "index>b@0"}
    frame = {"a": a, "index": index + lagged(a), "b": b}
    assert links(graph_of(frame, exogenous=["index"])) == set()


def test_a_given_kernel_is_the_whole_space_of_functions():
    x, falls, rises = noise(3)
    frame = {"x": x, "falls": falls + lagged(np.minimum(x, 0))}
    frame["rises"] = rises + 1.5 * lagged(np.maximum(x, 0))
    graph = graph_of(frame, kernel="downside")
    assert graph.edges().target[0] == "falls"
    curve = graph.response("x", "falls")[1]
    assert np.ptp(curve[curve.index > 0.2]) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("kind", ["walk", "trend", "cycle", "rhythm"])
def test_forecasts_of_persistent_series_beat_or_match_the_last_value(kind):
    random = np.random.default_rng(0)
    values = 100 + OWN_PASTS[kind](random) + 0.3 * random.standard_normal((1200, 8))
    model, errors = gs.KernelSVARM(), []
    model.learn_many(values[:900])
    for row in values[900:]:
        errors.append(row - list(model.forecast_one().values()))
        model.learn_one(dict(enumerate(row)))
    assert np.abs(errors).mean() < 1.03 * np.abs(np.diff(values[899:], axis=0)).mean()


def test_forecasts_several_rows_ahead_follow_a_cycle_and_a_lead():
    wave, [x, y] = np.sin(np.arange(1030) / 4), noise(2, 1030)
    frame = pd.DataFrame({"wave": wave + 0.01 * y, "x": x, "late": lagged(x, 2)})
    model = gs.KernelSVARM()
    model.learn_many(frame[:1024])
    ahead = model.forecast(6)
    np.testing.assert_allclose(ahead.wave, wave[1024:], atol=0.05)
    np.testing.assert_allclose(ahead.late[:2], x[1022:1024], atol=0.05)
