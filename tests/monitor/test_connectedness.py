"""Connectedness, against literal fits and against series whose true share is known."""

import numpy as np
import pandas as pd
import pytest

import graphstream as gs
from graphstream import analysis
from graphstream.monitor import connectedness
from graphstream.monitor.innovations import Whitener

ROWS = 800


class Blind(gs.Learner):
    """A plugin that learns nothing."""

    def _learn(self, values):
        pass

    def _graph(self):
        return gs.Graph(self._nodes, gs.edge_table([], [], 0, [], False), False)


def noise(nodes, seed=0):
    return np.random.default_rng(seed).standard_normal((ROWS, nodes))


def shares(values):
    """Each node's share, on average over some late snapshots."""
    model = Blind()
    graphs = []
    for part in np.split(values, range(400, len(values), 50)):
        model.learn_many(part)
        graphs.append(model.graph())
    return analysis.connectedness(gs.History(graphs), by="node").mean()


def test_the_closed_form_equals_a_ridge_fit_without_each_row():
    values = (noise(4) + noise(1, seed=1))[:150].astype(np.float32)
    weights = 0.5 ** (np.arange(150)[::-1] / connectedness._FIT_HALF_LIFE)
    sizes = np.sqrt((values**2).mean(axis=1))
    fitted = values * (np.sqrt(weights) / np.maximum(sizes / 2, 1))[:, None]
    squares = (fitted**2).sum(axis=0)
    ridge = 2 * 4 * (weights @ weights) / weights.sum() ** 2 + 0.02
    penalty = np.diag(ridge * np.maximum(squares, squares.mean()))
    judged = range(150 - 128, 150)
    fading = 0.5 ** (np.arange(128)[::-1] / 21)
    expected = []
    for node in range(4):
        others = np.arange(4) != node
        guesses = []
        for row in judged:
            rest = np.delete(fitted, row, axis=0)
            gram = rest.T @ rest + penalty
            slopes = np.linalg.solve(gram[others][:, others], gram[others, node])
            guesses.append(values[row, others] @ slopes)
        guesses = np.array(guesses)
        actual = values[judged, node]
        gains = (guesses @ actual - guesses * actual) / (guesses @ guesses - guesses**2)
        expected.append(1 - fading @ (actual - gains * guesses) ** 2 / (fading @ actual**2))
    assert connectedness.shares(values, np.zeros(150, bool)) == pytest.approx(expected, abs=1e-4)


def test_the_innovations_of_an_autoregression_are_its_shocks():
    shocks = noise(1)[:, 0]
    values = np.zeros(ROWS)
    for row in range(2, ROWS):
        values[row] = 1.5 * values[row - 1] - 0.7 * values[row - 2] + shocks[row]
    whitener = Whitener()
    whitener.reindex(np.array([-1]))
    found = whitener.innovations(1e6 + 1e3 * values[:, None], np.zeros(ROWS, bool), 1)[200:, 0]
    assert np.corrcoef(found, shocks[200:])[0, 1] > 0.97
    assert found.std() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "values",
    [
        noise(300),
        noise(20).cumsum(axis=0),
        (noise(20) + 0.5).cumsum(axis=0),
        noise(20) + np.arange(ROWS)[:, None],
        noise(20) + 2 * np.sin(np.arange(ROWS)[:, None] / 3),
        np.where(noise(20, seed=1) > 0.8, np.nan, noise(20).cumsum(axis=0)),
    ],
    ids=["many", "walks", "drifting walks", "trends", "a cycle", "walks with holes"],
)
def test_unrelated_series_are_not_connected(values):
    assert shares(values).mean() < 0.05


@pytest.mark.parametrize("nodes", [10, 50, 300])
@pytest.mark.parametrize("as_levels", [False, True])
def test_a_common_factor_gives_its_share_at_any_size(nodes, as_levels):
    values = noise(nodes) + noise(1, seed=1)
    true_share = (1 - 1 / nodes) / 2
    found = shares(values.cumsum(axis=0) if as_levels else values).mean()
    assert found == pytest.approx(true_share, abs=0.08)


def test_missing_values_cost_little():
    values = noise(30) + noise(1, seed=1)
    holed = np.where(noise(30, seed=2) > 0.84, np.nan, values)  # a fifth
    assert shares(holed).mean() == pytest.approx(shares(values).mean(), abs=0.08)


@pytest.mark.parametrize("lag", [1, 2])
def test_a_follower_is_explained_by_its_leader(lag):
    values = noise(6)
    values[lag:, 1] += values[:-lag, 0]
    assert shares(values).to_numpy() == pytest.approx([0, 0.5, 0, 0, 0, 0], abs=0.1)


def test_twins_count_as_two_series():
    values = noise(20)
    values[:, 1] = values[:, 0]
    assert shares(values).mean() == pytest.approx(2 / 20, abs=0.02)


def test_it_is_unknown_in_the_warm_up_and_for_a_new_or_constant_series():
    frame = pd.DataFrame(noise(4) + noise(1, seed=1)).assign(still=1.0)
    frame.loc[: ROWS - 30, 0] = np.nan
    model = Blind()
    model.learn_many(frame[:45])
    assert np.isnan(analysis.connectedness(model.graph()))
    model.learn_many(frame[45:])
    by_node = analysis.connectedness(model.graph(), by="node")
    assert by_node.index[by_node.isna()].tolist() == [0, "still"]


def test_a_misprint_is_forgotten():
    values = noise(10) + noise(1, seed=1)
    misprinted = values.copy()
    misprinted[100, 0] = 1e300
    assert shares(misprinted)[0] == pytest.approx(shares(values)[0], abs=0.05)


def test_chunks_that_are_estimated_together_get_the_same_readings():
    frame = gs.open_source("market", nodes=8, rows=1000).to_frame()
    joint = gs.smooth_laplacians(frame, chunk=500)
    model = Blind()
    model.learn_many(frame)
    assert analysis.connectedness(joint[-1]) == pytest.approx(analysis.connectedness(model.graph()))
    assert joint[-1].alerts == model.alerts() != []
