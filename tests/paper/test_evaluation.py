import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

import graphstream as gs
from graphstream import evaluation
from graphstream.core.graph import edge_table


def graph(nodes, *edges, **arrays):
    source, target, lag = np.array(edges, int).reshape(-1, 3).T
    return gs.Graph(
        nodes, edge_table(source, target, lag, np.ones(len(lag)), lag > 0), True, arrays=arrays
    )


@given(st.integers(0, 999), st.integers(1, 50))
def test_rankings_agree_with_scikit_learn_through_ties_and_any_order_of_nodes(seed, levels):
    random = np.random.default_rng(seed)
    truth = gs.open_source("svar", nodes=7, seed=seed).truth()
    scores = random.integers(0, levels, (7, 7)).astype(float)
    order = random.permutation(7)
    learned = graph([truth.nodes[at] for at in order], scores=scores[np.ix_(order, order)])
    pairs = ~np.eye(7, dtype=bool)
    given = truth.adjacency().to_numpy()[pairs] > 0, scores[pairs]
    assert evaluation.auroc(learned, truth) == pytest.approx(roc_auc_score(*given))
    assert evaluation.average_precision(learned, truth) == pytest.approx(
        average_precision_score(*given)
    )


def test_lagged_links_have_a_direction_and_instantaneous_ones_have_none():
    truth = graph("abc", (0, 1, 1), (1, 2, 0), (0, 2, 1))
    learned = graph("abc", (0, 1, 2), (2, 1, 0), (2, 0, 1), (1, 1, 1))
    assert evaluation.false_discoveries(learned, truth) == 1
    assert evaluation.false_discovery_rate(learned, truth, "lagged") == pytest.approx(1 / 2)
    assert evaluation.recall(learned, truth) == pytest.approx(2 / 3)
    assert evaluation.recall(learned, truth, "instantaneous") == 1


def test_the_delay_counts_rows_until_the_new_links_show():
    source = gs.open_source("market")
    snapshots = [source.truth(row) for row in range(850, 1000, 10)]
    for snapshot in snapshots[:8]:
        snapshot.table = snapshots[0].table
    assert evaluation.detection_delay(snapshots, source, source.changes[0]) == 30
    assert evaluation.detection_delay(snapshots[:8], source, source.changes[0]) is None
    with pytest.raises(gs.GraphstreamError, match="No link appears"):
        evaluation.detection_delay(snapshots, source, 5)


def test_the_tracking_error_compares_functions_whatever_their_scales():
    grid = np.linspace(-3, 3, 25)

    def line(slope, centre, spread):
        curves = slope * spread[0] * grid[None] / spread[1]
        return graph(
            "ab",
            (0, 1, 1),
            curves=curves,
            curve_grid=grid,
            centre=np.array(centre),
            spread=np.array(spread),
        )

    truth = line(2, [0, 0], [1, 1])
    x = np.linspace(-2, 2, 17)
    assert evaluation.tracking_error(line(2, [1, 5], [3, 7]), truth) == pytest.approx(0, abs=1e-20)
    variance = np.average(x**2, weights=np.exp(-(x**2) / 2))
    assert evaluation.tracking_error(line(5, [1, 5], [3, 7]), truth) == pytest.approx(
        9 * variance / 2
    )


def test_a_run_is_judged_against_the_truth_of_each_time():
    source = gs.open_source("svar", switches=500)
    table = evaluation.evaluate([source.truth(100), source.truth(900)], source)
    assert table.index.tolist() == [100, 900]
    assert table.to_numpy().tolist() == [[1, 1, 1, 0, 0]] * 2
