import networkx
import numpy as np
import pandas as pd
import pytest
from analysis.made import graph, random_graph
from hypothesis import given
from hypothesis import strategies as st

import graphstream as gs
from graphstream import analysis

seeds = st.integers(0, 10_000)
CHAIN = graph(("a", "b", 1, 0.5), ("a", "b", 2, 0.25), ("b", "c", 0, 0.3), ("c", "c", 1, 9))


def test_influence_runs_from_source_to_target_and_leaves_out_self_loops():
    table = analysis.influence(CHAIN)
    assert list(table.index) == ["a", "c", "b"]
    np.testing.assert_allclose(
        table[["to", "from", "net"]], [[0.75, 0, 0.75], [0.3, 0.3, 0], [0.3, 1.05, -0.75]]
    )


def test_influence_by_sector_keeps_the_weight_within_apart():
    made = graph(("a", "b", 1, 0.5), ("b", "c", 1, 0.25), sectors={"a": "Banks", "b": "Banks"})
    assert analysis.influence(made, by="sector").to_dict("index") == {
        "Banks": {"to": 0.25, "from": 0, "net": 0.25, "within": 0.5},
        "Other": {"to": 0, "from": 0.25, "net": -0.25, "within": 0},
    }


@given(seeds)
def test_connectedness_of_a_matrix_is_the_mean_weight_from_others(seed):
    made = random_graph(seed)
    total = analysis.connectedness(made, matrix=gs.Graph.adjacency)
    assert total == pytest.approx(made.adjacency().sum().mean())
    assert analysis.influence(made)["net"].sum() == pytest.approx(0)


@given(seeds)
def test_networkx_gets_the_adjacency(seed):
    made = random_graph(seed)
    np.testing.assert_allclose(
        networkx.to_numpy_array(made.to_networkx(), made.nodes), made.adjacency()
    )


def test_an_undirected_learner_gives_networkx_one_edge_a_pair():
    network = graph(("a", "b", 0, 0.5), directed=False, sectors={"a": "Banks"}).to_networkx()
    assert not network.is_directed()
    assert list(network.edges(data="weight")) == [("a", "b", 0.5)]
    assert network.nodes["a"] == {"sector": "Banks"}


@given(seeds)
def test_centralities_match_networkx(seed):
    made = random_graph(seed)
    network, found = made.to_networkx(), analysis.centralities(made)
    for _, _, edge in network.edges(data=True):
        edge["length"] = 1 / edge["weight"]
    expected = {
        "degree": dict(network.out_degree),
        "strength": dict(network.out_degree(weight="weight")),
        "pagerank": networkx.pagerank(network.reverse(), tol=1e-10, max_iter=1000),
        "closeness": networkx.harmonic_centrality(network.reverse(), distance="length"),
        "betweenness": networkx.betweenness_centrality(network, weight="length"),
    }
    for kind, values in expected.items():
        assert found[kind].to_dict() == pytest.approx(values, abs=1e-7)
    both = (made.adjacency() + made.adjacency().T).to_numpy()
    np.testing.assert_allclose(
        both @ found["eigenvector"], np.linalg.eigvalsh(both)[-1] * found["eigenvector"], atol=1e-9
    )


def test_a_driver_is_more_central_than_what_it_drives():
    found = analysis.centralities(graph(("b", "a", 1, 1), ("b", "c", 1, 1)))
    assert set(found.drop(columns="betweenness").idxmax()) == {"b"}


def test_algebraic_connectivity_matches_networkx_and_is_zero_in_pieces():
    made = graph(("a", "b", 0, 0.5), ("b", "c", 0, 2), directed=False)
    expected = networkx.algebraic_connectivity(made.to_networkx(), seed=0)
    assert analysis.algebraic_connectivity(made) == pytest.approx(expected)
    assert analysis.algebraic_connectivity(graph(("a", "b", 0, 0.5))) == 0


def test_turnover_counts_edges_or_weight():
    history = gs.History(
        [graph(("a", "b", 1, 1), ("b", "c", 1, 1)), graph(("a", "b", 2, 2), time=1), graph(time=2)]
    )
    assert analysis.turnover(history).to_dict() == pytest.approx({1: 0.5, 2: 1})
    assert analysis.turnover(history, weighted=True).to_dict() == pytest.approx({1: 0.5, 2: 1})
    assert analysis.turnover(gs.History([CHAIN, CHAIN])).tolist() == [0]


def test_connectedness_comes_by_node_and_by_sector_and_skips_what_is_unknown():
    shares = {"connectedness": np.array([0.2, 0.4, np.nan])}
    made = graph(arrays=shares, sectors={"a": "X", "b": "X"})
    assert analysis.connectedness(made) == pytest.approx(0.3)
    by_sector = analysis.connectedness(made, by="sector")
    assert by_sector.dropna().to_dict() == pytest.approx({"X": 0.3})
    by_node = analysis.connectedness(gs.History([made, graph(time=1)]), by="node")
    assert by_node.loc[0, "b"] == 0.4
    assert by_node.loc[1].isna().all()


@given(seeds)
def test_a_negative_weight_counts_by_its_size(seed):
    made = random_graph(seed)
    signed = random_graph(seed)
    signed.table["weight"][::2] *= -1
    for measure in (analysis.centralities, analysis.influence):
        pd.testing.assert_frame_equal(measure(signed), measure(made))
    assert analysis.algebraic_connectivity(signed) == analysis.algebraic_connectivity(made)


def test_a_history_adds_the_level_time():
    history = gs.History(random_graph(seed) for seed in range(3))
    assert analysis.connectedness(history, gs.Graph.adjacency).to_dict() == {
        g.time: analysis.connectedness(g, gs.Graph.adjacency) for g in history
    }
    table = analysis.influence(history)
    assert table.index.names == ["time", "node"]
    pd.testing.assert_frame_equal(table.loc[2], analysis.influence(history[2]))


@pytest.mark.parametrize("nodes", ["", "a", "abc"])
def test_every_measure_takes_a_graph_without_edges(nodes):
    empty = graph(nodes=nodes)
    assert np.isnan(analysis.connectedness(empty))
    assert analysis.connectedness(empty, gs.Graph.adjacency) == 0
    assert analysis.algebraic_connectivity(empty) == 0
    assert (
        len(analysis.influence(empty)) == len(analysis.centralities(empty).dropna()) == len(nodes)
    )
    assert empty.diff(empty).empty


def test_the_array_is_time_by_source_by_target_with_nan_for_absent_nodes():
    history = gs.History([graph(("b", "c", 1, 2), nodes="bc"), graph(("a", "b", 1, 1), time=1)])
    assert history.nodes == ["b", "c", "a"]
    absent = [np.nan] * 3
    expected = [[[0, 2, np.nan], [0, 0, np.nan], absent], [[0, 0, 0], [0, 0, 0], [1, 0, 0]]]
    np.testing.assert_allclose(history.to_array(), expected)


def test_diff_names_each_change_across_different_nodes():
    earlier = graph(
        ("b", "c", 1, 0.5),
        ("c", "d", 1, 0.4),
        ("c", "b", 0, 0.2, True),
        ("c", "b", 1, 1),
        nodes="bcd",
    )
    later = graph(
        ("a", "b", 1, 0.9), ("b", "c", 2, 0.6), ("b", "c", 0, 0.2, True), ("c", "b", 1, 1)
    )
    assert later.diff(earlier).drop(columns="directed").to_numpy().tolist() == [
        ["a", "b", 1, "appeared", 0, 0.9],
        ["c", "d", 1, "vanished", 0.4, 0],
        ["b", "c", 2, "strengthened", 0.5, 0.6],
        ["b", "c", 0, "turned", 0.2, 0.2],
    ]


@given(seeds)
def test_a_diff_adds_up_to_the_change_in_weight(seed):
    earlier, later = random_graph(seed), random_graph(seed + 1, nodes=8)
    diff = later.diff(earlier)
    change = later.edges()["weight"].sum() - earlier.edges()["weight"].sum()
    assert (diff["after"] - diff["before"]).sum() == pytest.approx(change)


def test_p_values_are_labelled_by_source_and_target():
    made = graph(nodes="ab", arrays={"p_values": np.arange(8.0).reshape(2, 2, 2)})
    assert made.p_values().loc["a", "b"] == 5
    assert made.p_values(lagged=False).loc["b", "a"] == 2


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: analysis.influence(CHAIN, by="sector"), "no sectors"),
        (lambda: analysis.centralities(CHAIN, "pagernak"), "Did you mean 'pagerank'"),
        (lambda: analysis.connectedness([CHAIN]), "History"),
        (lambda: analysis.diebold_yilmaz(CHAIN), "kernel='linear'"),
        (CHAIN.q_values, "no test"),
    ],
)
def test_a_mistake_names_its_mend(mistake, words):
    with pytest.raises(gs.GraphstreamError, match=words):
        mistake()
