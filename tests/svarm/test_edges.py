"""What KernelSVARM asserts, and what it does not."""

import numpy as np
import pandas as pd
import pytest
from river import datasets

import graphstream as gs
from graphstream import evaluation


def graph_of(columns, **parameters):
    model = gs.KernelSVARM(**parameters)
    model.learn_many(pd.DataFrame(columns))
    return model.graph()


def links(graph):
    """Edges as text: x>y@1 is directed, x-y@0 is not."""
    return {
        f"{e.source}{'>' if e.directed else '-'}{e.target}@{e.lag}"
        for e in graph.edges().itertuples()
    }


def noise(count, rows=2000, seed=0):
    return np.random.default_rng(seed).standard_normal((count, rows))


def lagged(series, lag=1):
    return np.concatenate([np.zeros(lag), series[:-lag]])


def test_real_returns_with_flipped_signs_have_no_lagged_edges():
    returns, random = pd.DataFrame(x for x, _ in datasets.SP500Stocks()), np.random.default_rng(0)
    graphs = [graph_of(returns * random.choice([-1, 1], (len(returns), 1))) for _ in range(20)]
    assert sum((graph.edges().lag > 0).sum() for graph in graphs) <= 3
    assert all((graph.edges().lag == 0).sum() >= 5 for graph in graphs)
    assert "No lagged edge passes a 0.05 false discovery rate" in graphs[0].info["notes"][0]


@pytest.mark.parametrize("half_life", [None, 60])
def test_p_values_hold_under_heavy_tails_shared_volatility_and_a_factor(half_life):
    small = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        volatility = np.exp(
            pd.Series(random.standard_normal(800)).ewm(alpha=0.03).mean().to_numpy() * 6
        )
        rows = (random.standard_t(3, (800, 15)) + random.standard_t(3, (800, 1))) * volatility[
            :, None
        ]
        small.append(
            graph_of(rows, half_life=half_life).arrays["p_values"][1][~np.eye(15, dtype=bool)]
        )
    assert np.mean(np.array(small) < 0.05) < 0.056  # two standard errors over
    assert np.mean(np.array(small) < 0.005) < 0.008  # allowing for chance


@pytest.mark.parametrize("lags", [2, 6])
def test_a_nonlinear_network_is_recovered_with_or_without_surplus_lags(lags):
    source = gs.open_source("svar", nodes=40, parents=3, rows=1000, nonlinear=1.0, strength=0.35)
    graph = graph_of(source.to_frame(), lags=lags)
    assert evaluation.recall(graph, source.truth()) > 0.95
    assert evaluation.false_discovery_rate(graph, source.truth()) < 0.1


def test_edges_are_those_whose_q_value_passes():
    frame = gs.open_source("svar", nodes=8, rows=300, strength=0.2).to_frame()
    counts = []
    for fdr in (0.001, 0.05, 0.5):
        graph = graph_of(frame, fdr=fdr)
        edges = graph.edges()
        assert (edges.q_value <= fdr).all()
        assert (edges.p_value <= edges.q_value).all()
        passing = (graph.arrays["q_values"][1] <= fdr) & ~np.eye(8, dtype=bool)
        assert len(edges[edges.lag > 0].groupby(["source", "target"])) == passing.sum()
        counts.append(len(edges))
    assert counts[0] < counts[1] < counts[2]


def test_the_memory_is_long_in_calm_and_short_after_a_change():
    source = gs.open_source("svar", rows=1900, switches=1500, nonlinear=0.5)
    graphs = {graph.info["rows"]: graph for graph in gs.track(source, every=100)}
    assert graphs[1500].info["memory"] == 1498
    assert graphs[1700].info["changed"] == pytest.approx(1500, abs=20)
    assert evaluation.average_precision(graphs[1700], source.truth()) > 0.9


def test_new_edges_alone_shorten_the_memory():
    parts = [
        gs.open_source("svar", rows=rows, parents=parents).to_frame()
        for rows, parents in ((1500, 0), (300, 2))
    ]
    assert graph_of(pd.concat(parts)).info["memory"] < 320


def test_a_change_of_volatility_or_a_short_burst_leaves_the_memory():
    source = gs.open_source("svar", rows=2000)
    frame = source.to_frame()
    frame.iloc[1000:1300] *= 3
    frame.iloc[1700:1715] = 3 * noise(15, 16)
    assert graph_of(frame).info["changed"] is None


def test_an_explicit_half_life_is_obeyed_through_a_change():
    graph = graph_of(gs.open_source("svar", rows=1700, switches=1500).to_frame(), half_life=200)
    assert graph.info["memory"] == pytest.approx(2 * 200 / np.log(2), rel=0.02)


def test_no_lag_reaches_across_a_gap():
    x, y = noise(2, 1200)
    y[4::4] += 3 * x[3:-1:4]
    frame, model = pd.DataFrame({"x": x, "y": y}), gs.KernelSVARM(lags=1)
    for start in range(0, 1200, 4):
        model.learn_many(frame[start : start + 4])
        model.mark_gap()
    assert links(model.graph()) == set()
    assert links(graph_of(frame, lags=1)) == {"x>y@1"}


@pytest.mark.parametrize(("shock", "arrow"), [("standard_normal", "-"), ("laplace", ">")])
def test_an_instantaneous_chain_makes_no_false_lagged_edge(shock, arrow):
    x, y, z = getattr(np.random.default_rng(0), shock)(size=(3, 2000))
    y += 0.7 * lagged(x)
    assert links(graph_of({"x": x, "y": y, "z": z + 0.8 * y})) == {"x>y@1", f"y{arrow}z@0"}


def test_a_collider_links_neither_of_its_causes():
    x, y, w, z = noise(4)
    graph = graph_of({"w": w, "x": x, "y": y, "z": z + 0.8 * (lagged(x) + y + w)})
    assert links(graph) == {"x>z@1", "y-z@0", "w-z@0"}


@pytest.mark.parametrize("direct", [0.49, -0.49])
def test_a_link_that_a_triangle_cancels_is_found_from_the_arrows(direct):
    """With −0.49, x and z are uncorrelated. With 0.49, x and y are nearly so, given z."""
    random = np.random.default_rng(0)
    x, y, z = random.laplace(size=(3, 2500))
    y += (0.7 if direct < 0 else 0.34) * x
    z += 0.7 * y + direct * x
    assert links(graph_of({"x": x, "y": y, "z": z})) == {"x>y@0", "y>z@0", "x>z@0"}


def test_two_effects_stay_unlinked_where_their_cause_is_sometimes_missing():
    random = np.random.default_rng(0)
    x, y, z = random.laplace(size=(3, 2500))
    columns = {"x": np.where(random.random(2500) < 0.2, np.nan, x), "y": y + x, "z": z + x}
    assert links(graph_of(columns)) == {"x>y@0", "x>z@0"}


def test_a_curve_orients_an_instantaneous_edge_with_gaussian_noise():
    z, y = noise(2)
    graph = graph_of({"y": y + 0.7 * z**2, "z": z})
    assert links(graph) == {"z>y@0"}
    assert graph.edges().nonlinear[0] > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_non_gaussian_structural_var_is_oriented(seed):
    source = gs.open_source("svar", nodes=8, rows=2000, instantaneous=2, noise="uniform", seed=seed)
    found, planted = (
        {e for e in links(g) if e.endswith("@0")}
        for g in (graph_of(source.to_frame()), source.truth())
    )
    assert found >= planted
    assert len(found - planted) <= 1


def test_instantaneous_edges_can_be_turned_off():
    x, y = noise(2)
    assert links(graph_of({"x": x, "y": x + y}, instantaneous=False)) == set()


def test_strength_share_and_curve_match_what_was_planted():
    x, y, z = noise(3, 3000)
    y, z = y + 0.75 * lagged(x), 10 * (z + np.abs(lagged(x, 2)))
    graph = graph_of({"x": 5 + 2 * x, "y": y, "z": z})
    edges = graph.edges().set_index("target")
    assert edges.weight.to_dict() == pytest.approx(
        {"y": 0.75 / y.std(), "z": 10 * np.abs(x).std() / z.std()}, abs=0.04
    )
    assert edges.nonlinear.to_dict() == pytest.approx({"y": 0, "z": 1}, abs=0.02)
    curve = graph.response("x", "z")[2].loc[2:8]
    np.testing.assert_allclose(curve, 10 * (np.abs(curve.index - 5) / 2 - np.abs(x).mean()), atol=2)
    with pytest.raises(gs.GraphstreamError, match="No edge runs from 'y' to 'x'"):
        graph.response("y", "x")


def test_the_kernel_dictionary_learns_whether_links_are_straight():
    frames = (gs.open_source("svar", nonlinear=share).to_frame() for share in (0.0, 1.0))
    straight, curved = (graph_of(frame).info["kernels"]["Linear"] for frame in frames)
    assert straight > 0.6 > 0.2 > curved


def test_a_near_twin_of_the_true_source_is_not_asserted_in_its_place():
    for seed in range(20):
        x, blur, y = noise(3, 400, seed)
        assert "twin>y@1" not in links(
            graph_of({"x": x, "twin": x + 0.1 * blur, "y": y + 0.4 * lagged(x)})
        )


def test_twins_and_constants_are_named_and_get_no_lagged_edge():
    x, y = noise(2)
    x = x + 0.8 * lagged(x)
    graph = graph_of({"x": x, "twin": 3 * x + 1, "y": y, "flat": 7.0})
    assert links(graph) == {"twin-x@0"}
    assert "Constant or too new to have edges: flat." in graph.info["notes"]
    assert any("twin and x" in note for note in graph.info["notes"])


@pytest.mark.parametrize(("step", "kept"), [(1e-9, 8), (0.05, 8), (1e-9, 6)])
def test_an_average_reference_makes_no_instantaneous_edge(step, kept):
    channels = noise(8).T
    referenced = np.round((channels - channels.mean(1, keepdims=True)) / step) * step
    graph = graph_of(referenced[:, :kept])
    assert not (graph.edges().lag == 0).any()
    assert any("average reference" in note for note in graph.info["notes"])


def test_holes_in_a_source_make_no_edge_from_its_neighbour():
    x, near, y = noise(3, 3000)
    frame = pd.DataFrame({"x": x, "near": x + 0.5 * near, "y": y + lagged(x)})
    frame.loc[np.random.default_rng(1).random(3000) < 0.2, "x"] = np.nan
    assert {edge for edge in links(graph_of(frame)) if "@0" not in edge} == {"x>y@1"}


def test_fewer_rows_than_nodes_give_a_finite_and_nearly_empty_graph():
    graph = graph_of(noise(40, 90))
    assert np.isfinite(graph.scores()).all(axis=None)
    assert len(graph.edges()) <= 1


def test_forecasts_beat_the_mean_on_a_nonlinear_network():
    frame, model = (
        gs.open_source("svar", nodes=6, rows=1200, nonlinear=1.0).to_frame(),
        gs.KernelSVARM(),
    )
    model.learn_many(frame[:1000])
    errors = []
    for x in frame[1000:].to_dict("records"):
        errors.append([x[node] - value for node, value in model.forecast_one().items()])
        model.learn_one(x)
    assert np.var(errors) < 1.15 < 1.4 < frame.var().mean()


def test_a_batch_of_features_advances_the_lags_as_single_rows_do():
    frame, model = gs.open_source("svar", nodes=4, rows=660).to_frame(), gs.KernelSVARM()
    model.learn_many(frame[:640])
    batch = model.transform_many(frame[640:])
    for time, x in frame[640:].iterrows():
        assert model.transform_one(x.to_dict()) == pytest.approx(
            batch.loc[time].to_dict(), abs=1e-5
        )
        model.learn_one(x.to_dict())


@pytest.mark.parametrize(
    "bad", [{"lags": 0}, {"lags": 1.5}, {"fdr": 2}, {"half_life": -1}, {"kernel": "gausian"}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(gs.GraphstreamError, match=next(iter(bad))):
        gs.KernelSVARM(**bad)


def test_one_edge_that_stops_is_dropped_while_the_others_keep_their_memory():
    source = gs.open_source("svar", nodes=40, rows=2400)
    frame, shocks = source.to_frame(), noise(1, 2400)[0]
    frame["y"] = shocks + 0.4 * lagged(frame.x0.to_numpy()) * (np.arange(2400) < 2200)
    before, after = graph_of(frame[:2200]), graph_of(frame)
    assert "x0>y@1" in links(before) - links(after)
    assert after.scores().loc["x0", "y"] < 0.1
    assert after.info["memory"] == 2398


def test_a_late_joiners_edge_has_its_true_strength():
    x, y = noise(2, 3000)
    frame = pd.DataFrame(
        {"x": x, "y": np.where(np.arange(3000) < 2000, np.nan, y + 0.75 * lagged(x))}
    )
    assert graph_of(frame).edges().weight[0] == pytest.approx(0.6, abs=0.05)


def test_two_curved_effects_of_one_present_value_are_not_linked():
    x, y, z, w = noise(4, 3000)
    y += lagged(x)
    graph = graph_of({"x": x, "y": y, "z": z + 1.5 * np.abs(y), "w": w + 2 * np.cos(y)})
    assert {edge.replace(">", "-") for edge in links(graph) if edge.endswith("@0")} == {
        "y-z@0",
        "y-w@0",
    }


def test_channels_that_share_a_square_wave_give_one_graph_whatever_their_names():
    channels = pd.DataFrame(np.round(100 * (np.arange(6000) // 100 % 2) + 0.6 * noise(32, 6000))).T
    first, second = graph_of(channels), graph_of(channels.set_axis(range(31, -1, -1), axis=1))
    np.testing.assert_allclose(
        first.adjacency(), second.adjacency().to_numpy()[::-1, ::-1], atol=0.05
    )
    assert (first.edges().weight < 0.5).all()  # a fit to rounding errors shows as a large weight


def test_the_memory_stays_near_the_window():
    graphs = gs.track(gs.open_source("svar", nodes=4, rows=1500), gs.KernelSVARM(window=252))
    memories = [graph.info["memory"] for graph in graphs if graph.time > 252]
    assert 0.75 * 252 <= min(memories) <= max(memories) <= 1.3 * 252
