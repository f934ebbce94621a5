"""Prior weights and exogenous series, from the user's form to arrays."""

import numpy as np
import pandas as pd
import pytest

import graphstream as gs
from graphstream.cli.knowledge import read_prior
from graphstream.core.prior import as_exogenous, as_prior, prior_weights, unmatched_notes


class Knowing(gs.Learner):
    def __init__(self, prior=None, exogenous=None):
        super().__init__()
        self.prior = as_prior(prior)
        self.exogenous = as_exogenous(exogenous)

    def _learn(self, values):
        pass

    def _graph(self):
        return gs.Graph(self._nodes, gs.edge_table([], [], 1, [], True), True)


FRAME = pd.DataFrame({"b": [3, 0, 0], "a": [None, 0.5, 2]}, index=["a", "b", "gone"])


def test_a_frame_is_matched_by_name_and_the_rest_is_neutral():
    weights = prior_weights(as_prior(FRAME), ["a", "b", "c"])
    assert weights.tolist() == [[1, 3, 1], [0.5, 1, 1], [1, 1, 1]]
    assert "gone" in unmatched_notes(FRAME, None, ["a", "b", "c"])[0]


def test_a_function_takes_the_source_first():
    assert prior_weights(lambda source, target: source < target, "ab").tolist() == [[1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (np.ones((2, 2)), "must be a DataFrame"),
        (-FRAME, "-3.* from a to b"),
        (FRAME.replace(3, np.inf), "inf from a to b"),
        (pd.DataFrame({"b": ["high"]}, ["a"]), "high from a to b"),
        (pd.DataFrame({"b": [1, 2]}, ["a", "a"]), "repeats the source a"),
        (pd.DataFrame({"source": ["a"], "target": ["b"]}), "list of edges"),
        (lambda source, target: None, "None from a to b"),
        (lambda source, target: {}[source], "raised KeyError"),
    ],
)
def test_a_bad_prior_is_refused_with_its_cause(prior, message):
    with pytest.raises(gs.GraphstreamError, match=message):
        prior_weights(as_prior(prior), "ab")


def test_exogenous_takes_names_and_not_values():
    with pytest.raises(gs.GraphstreamError, match="names of series"):
        as_exogenous(FRAME)


def test_a_frame_survives_a_clone_a_file_and_a_store(tmp_path):
    model = Knowing(FRAME, ())
    model.save(tmp_path / "model")
    for other in (model.clone(), gs.load(tmp_path / "model")):
        pd.testing.assert_frame_equal(other.prior, model.prior)
        assert repr(other) == repr(model)

    def run(rows, prior):
        source = gs.open_source("svar:nodes=3").to_frame()[:rows]
        return list(gs.track(source, Knowing(prior), every=10, store=tmp_path / "run.db"))

    run(20, FRAME)
    assert run(30, FRAME)[-1].info["rows"] == 30
    with pytest.raises(gs.GraphstreamError, match="prior was"):
        run(40, 2 * FRAME)


def test_a_function_cannot_be_saved_or_stored(tmp_path):
    model = Knowing(lambda source, target: 1)
    with pytest.raises(gs.GraphstreamError, match="Cannot save the function"):
        model.save(tmp_path / "model")
    with pytest.raises(gs.GraphstreamError, match="Cannot save the function"):
        next(iter(gs.track("svar:nodes=3", model, store=tmp_path / "run.db")))


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\nNA,0700,2\n0700,NA,0\n",
        "\ufeffTarget; Source; Weight\r\n0700; NA; 2\r\n\r\nNA; 0700; 0\r\n",
        ",NA,0700\nNA,,2\n0700,0,\n",
        "source\t0700\tNA\nNA\t2\t1\n0700\t1\t0",
    ],
)
def test_a_file_may_list_edges_or_hold_a_matrix(tmp_path, text):
    (tmp_path / "prior.csv").write_bytes(text.encode())
    prior = as_prior(read_prior(str(tmp_path / "prior.csv")))
    assert prior_weights(prior, ["NA", "0700"]).tolist() == [[1, 2], [0, 1]]
