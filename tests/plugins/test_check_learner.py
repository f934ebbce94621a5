"""`check_learner` passes a sound learner, and names the rule that each faulty one breaks."""

import numpy as np
import pandas as pd
import pytest

import graphstream as gs


class Correlation(gs.Learner):
    """Keeps all five rules."""

    def __init__(self, window=200):
        super().__init__()
        self.window = window
        self.recent = np.empty((0, 0))

    def _reindex(self, origin):
        self.recent = np.column_stack([self.recent, np.full(len(self.recent), np.nan)])[:, origin]

    def _learn(self, values):
        self.recent = np.vstack([self.recent, values])[-self.window :]

    def _scores(self):
        return pd.DataFrame(self.recent).corr().abs().fillna(0).to_numpy()

    def _graph(self):
        table = gs.edge_table([], [], 0, [], False)
        return gs.Graph(self._nodes, table, False, arrays={"scores": self._scores()})


class SharesItsArray(Correlation):
    def _reindex(self, origin):
        super()._reindex(origin)
        self.shown = np.zeros((len(origin), len(origin)))

    def _scores(self):
        self.shown = getattr(self, "shown", np.zeros((0, 0)))
        self.shown[:] = super()._scores()
        return self.shown


class DecaysByBlock(Correlation):
    def _learn(self, values):
        self.recent = 0.5 * self.recent
        super()._learn(values)


class ForgetsWhenLookedAt(Correlation):
    def _graph(self):
        graph = super()._graph()
        self.recent = self.recent[-20:]
        return graph


class Unseeded(Correlation):
    def _learn(self, values):
        super()._learn(values + np.random.default_rng().normal(size=values.shape))


class UsesCovariance(Correlation):
    def _scores(self):
        return pd.DataFrame(self.recent).cov().to_numpy() if self._n_rows > 3 else super()._scores()


class DoesNotCentre(Correlation):
    def _scores(self):
        unit = self.recent / np.linalg.norm(self.recent, axis=0)
        return unit.T @ unit


class FillsWithZero(Correlation):
    def _learn(self, values):
        super()._learn(np.nan_to_num(values))


class SpreadsNaN(Correlation):
    def _scores(self):
        return np.corrcoef(self.recent.T) if self._n_rows > 3 else super()._scores()


class KeepsEveryRow(Correlation):
    def _learn(self, values):
        self.recent = np.vstack([self.recent, values])


@pytest.mark.parametrize("learner", [Correlation(), Correlation(window=20_000)])
def test_a_sound_learner_passes_and_is_left_untrained(learner):
    gs.testing.check_learner(learner)
    assert learner.n_rows == 0


@pytest.mark.parametrize(
    ("faulty", "fault"),
    [
        (SharesItsArray, "rule 1: later rows"),
        (DecaysByBlock, "rule 2: the size of the blocks"),
        (ForgetsWhenLookedAt, "rule 2: looking"),
        (Unseeded, "rule 2: the same rows"),
        (UsesCovariance, "rule 3: the unit"),
        (DoesNotCentre, "rule 3: the offset"),
        (FillsWithZero, "rule 4: it learns a missing value"),
        (SpreadsNaN, "rule 4: missing values spoil"),
        (KeepsEveryRow, "rule 5: its state grows"),
    ],
)
def test_each_broken_rule_is_named(faulty, fault):
    with pytest.raises(gs.GraphstreamError, match=f"{faulty.__name__} breaks {fault}"):
        gs.testing.check_learner(faulty())


def test_a_parameter_under_another_name_is_named():
    model = Correlation()
    del model.window
    with pytest.raises(gs.GraphstreamError, match="Keep its parameter 'window'"):
        gs.testing.check_learner(model)
