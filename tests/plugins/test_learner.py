"""A learner with two methods gets all the rest."""

import numpy as np
import pandas as pd
import pytest
from river import checks

import graphstream as gs


class CrossProducts(gs.Learner):
    """Links two series by the sum of their products."""

    def __init__(self, patience=250):
        super().__init__(patience)
        self.total = 0.0

    def _learn(self, values):
        values = np.nan_to_num(values)
        self.total = self.total + values.T @ values

    def _graph(self):
        total = self.total + np.zeros((len(self._nodes), len(self._nodes)))
        source, target = np.nonzero(np.triu(total, 1))
        table = gs.edge_table(source, target, 0, np.abs(total[source, target]), False)
        return gs.Graph(self._nodes, table, directed=False)


class Forecasting(CrossProducts):
    def _forecast(self):
        return np.ones(len(self._nodes))


def fed(model):
    model.learn_one({"a": 1, "b": 2})
    model.mark_gap()
    model.learn_one({"a": 3, "b": 1})
    return model


def test_it_is_tracked_saved_and_loaded(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))
    model = CrossProducts()
    assert len(list(gs.track(gs.open_source(frame, values="signal"), model, every=20))) == 3
    model.save(tmp_path / "model")
    weight = gs.load(tmp_path / "model").graph().adjacency().loc["a", "b"]
    assert weight == pytest.approx(abs(frame.a @ frame.b))


def test_it_passes_rivers_checks():
    checks.check_estimator(CrossProducts())


def test_its_own_skips_bring_back_no_check_that_downloads():
    class Skipping(CrossProducts):
        def _unit_test_skips(self):
            return {"check_doc"}

    assert Skipping()._unit_test_skips() > {"check_doc", "check_roc_auc"}


def test_its_features_are_the_weights_at_each_node():
    model = CrossProducts()
    model.learn_one({"a": 1, "b": 2.5})
    features = model.transform_one({"a": 0})
    names = ["a_to", "b_to", "a_from", "b_from", "mean_strength"]
    assert features == pytest.approx(dict.fromkeys(names, 2.5))


def test_it_forecasts_the_last_value():
    model = fed(CrossProducts())
    model.learn_one({"a": 5})
    assert model.forecast_one() == {"a": 5, "b": 1}
    assert model.forecast(3).to_numpy().tolist() == [[5, 1]] * 3


def test_a_forecast_of_one_row_is_iterated_on_a_copy():
    class Halving(CrossProducts):
        def _forecast(self):
            return self._last_values / 2

    model = fed(Halving())
    assert model.forecast(3)["a"].tolist() == pytest.approx([1.5, 0.75, 0.375])
    assert model.graph().adjacency().loc["a", "b"] == pytest.approx(5)


def test_it_scores_a_row_by_its_distance_from_the_last():
    assert fed(CrossProducts()).score_one({"a": 1}) == pytest.approx(4)


def test_a_forecast_gives_it_a_score():
    assert fed(Forecasting()).score_one({"a": 4}) == pytest.approx(9)


def test_it_starts_afresh_and_says_so_when_a_node_joins(caplog):
    model = fed(CrossProducts())
    assert not caplog.messages
    model.learn_one({"a": 1, "aa": 2, "b": 7})
    assert model.n_rows == 3
    assert model.graph().adjacency().loc["a"].tolist() == pytest.approx([0, 2, 7])
    assert "starts afresh" in caplog.text
