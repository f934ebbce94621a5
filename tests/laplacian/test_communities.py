import numpy as np
import pytest
from laplacian.oracles import market
from sklearn.metrics import adjusted_rand_score

import graphstream as gs
from graphstream.core.graph import edge_table


def made(nodes, links, directed=False):
    source, target = np.array(links, int).reshape(-1, 2).T
    return gs.Graph(
        range(nodes), edge_table(source, target, 0, np.ones(len(source)), directed), directed
    )


@pytest.mark.parametrize("sectors", [2, 3, 6])
def test_planted_sectors_are_found_with_or_without_their_number(sectors):
    graph = gs.fit_laplacian(market(300, 36, sectors))
    for k in (sectors, None):
        assert adjusted_rand_score(np.arange(36) * sectors // 36, graph.communities(k)) == 1


def test_labels_stay_put_while_the_sizes_of_communities_cross():
    frame = market(400, 12, 3)
    frame.loc[200:, ["s0", "s1"]] = np.nan
    frame.loc[:199, ["s10", "s11"]] = np.nan
    model, labels = gs.RollingLaplacian(window=100, patience=20), []
    for start in range(0, 400, 100):
        model.learn_many(frame[start : start + 100])
        labels.append(model.graph().communities(3)[["s2", "s5", "s9"]].tolist())
    assert labels == [labels[0]] * 4
    assert sorted(labels[0]) == [0, 1, 2]


def test_components_of_a_directed_graph_are_its_communities_and_loners_have_none():
    graph = made(8, [(0, 1), (1, 2), (2, 0), (2, 3), (5, 4), (5, 6), (7, 7)], directed=True)
    assert graph.communities(2).tolist() == [0, 0, 0, 0, 1, 1, 1, -1]
    assert graph.communities().tolist() == [0, 0, 0, 0, 1, 1, 1, -1]


def test_components_are_split_or_pooled_to_give_k():
    triangles = [(a + at, b + at) for at in (0, 3, 6) for a, b in [(0, 1), (1, 2), (0, 2)]]
    graph = made(11, [*triangles, (2, 3), (9, 10)])
    assert adjusted_rand_score(graph.communities(4), [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3]) == 1
    assert graph.communities(2).tolist() == [0] * 6 + [1] * 5
    assert set(graph.communities(1)) == {0}


def test_fragments_share_one_community_and_leave_the_others_to_the_bulk():
    cliques = [(at + a, at + b) for at in (0, 10, 20) for a in range(10) for b in range(a)]
    graph = made(36, [*cliques, (0, 10), (10, 20), (30, 31), (32, 33), (34, 35)])
    assert adjusted_rand_score(graph.communities(4), np.arange(36) // 10) == 1


def test_empty_and_tiny_graphs_have_labels_too():
    assert made(0, []).communities().empty
    assert made(3, []).communities(2).tolist() == [-1] * 3
    assert made(2, [(0, 1)]).communities().tolist() == [0, 0]
    assert sorted(made(2, [(0, 1)]).communities(2)) == [0, 1]


@pytest.mark.parametrize("k", [0, 4, 1.5])
def test_an_impossible_k_is_refused(k):
    with pytest.raises(gs.GraphstreamError, match="k must be"):
        made(3, [(0, 1)]).communities(k)
