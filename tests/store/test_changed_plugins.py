"""A saved model never goes on from a state that other code has shaped."""

import numpy as np
import pytest
from loop.toys import Products, assert_same, noise

import graphstream as gs

ROWS = noise(200)
ROWS["b"] += np.abs(ROWS["a"].shift(1, fill_value=0))


class Tunable(gs.Kernel):
    power = 2

    def __call__(self, x, y):
        return np.exp(-(np.abs(x - y) ** self.power))


class Shrink(gs.Regularizer):
    slope = 1

    def value(self, size):
        return self.slope * size

    def prox(self, size, step):
        return np.maximum(size - self.slope * step, 0)


class Scaled(Products):
    factor = 1

    def _learn(self, values):
        super()._learn(self.factor * values)


class Random(Products):
    def _learn(self, values):
        super()._learn(np.random.default_rng().random() * values)


def saved(model, path):
    model.learn_many(ROWS)
    model.save(path / "a.model")
    assert_same([gs.load(path / "a.model").graph()], [model.graph()])
    return path / "a.model"


def test_a_tracker_of_rows_gives_the_fresh_result_of_its_new_kernel(tmp_path, monkeypatch, caplog):
    path = saved(gs.KernelSVARM(kernel=Tunable()), tmp_path)
    assert "has changed" not in caplog.text
    monkeypatch.setattr(Tunable, "power", 1)
    loaded = gs.load(path)
    assert "code of its kernel has changed" in caplog.text
    fresh = gs.KernelSVARM(kernel=Tunable())
    fresh.learn_many(ROWS)
    assert_same([loaded.graph()], [fresh.graph()])
    assert loaded.forecast_one() == pytest.approx(fresh.forecast_one())


@pytest.mark.parametrize(
    ("make", "cls", "constant", "said"),
    [
        (lambda: gs.GradientSVARM(kernel=["linear", Tunable()]), Tunable, "power", "its kernel"),
        (lambda: gs.GradientSVARM(regularizer=Shrink()), Shrink, "slope", "its regularizer"),
        (Scaled, Scaled, "factor", "Scaled"),
    ],
)
def test_weights_that_other_code_learned_are_refused(
    tmp_path, monkeypatch, make, cls, constant, said
):
    path = saved(make(), tmp_path)
    monkeypatch.setattr(cls, constant, 1.5)
    with pytest.raises(gs.GraphstreamError, match=f"code of {said} has changed"):
        gs.load(path)


def test_another_reading_of_the_same_state_is_no_change(tmp_path, monkeypatch):
    path = saved(Scaled(), tmp_path)
    empty = gs.edge_table([], [], 1, [], True)
    monkeypatch.setattr(Scaled, "_graph", lambda self: gs.Graph(self._nodes, empty, True))
    assert gs.load(path).graph().edges().empty


def test_a_learner_that_draws_at_random_still_opens(tmp_path):
    assert gs.load(saved(Random(), tmp_path)).n_rows == len(ROWS)
