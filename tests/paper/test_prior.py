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


def online(frame, **settings):
    model = gs.GradientSVARM(**settings)
    model.learn_many(frame)
    return model.graph()


def dictionary(frame, **settings):
    return online(frame, expansion="dictionary", budget=300, kernel="linear", **settings)


def links(graph):
    edges = graph.edges()[["source", "target", "lag", "directed"]]
    return set(edges.itertuples(index=False, name=None))


def noise(names, rows=800):
    return pd.DataFrame(np.random.default_rng(2).normal(size=(rows, len(names))), columns=[*names])


@pytest.mark.parametrize("fit", [online, dictionary, gs.fit_svarm])
def test_a_weight_of_zero_forbids_an_edge_and_no_other(fit):
    frame = noise("abc")
    frame[["b", "c"]] += frame[["a"]].shift(fill_value=0).to_numpy()
    graph = fit(frame, instantaneous=False, prior=pd.DataFrame({"b": [0]}, ["a"]))
    assert links(graph) == {("a", "c", 1, True)}
    assert graph.scores().loc["a", "b"] == 0


@pytest.mark.parametrize("fit", [online, gs.fit_svarm])
def test_a_likelier_edge_needs_less_evidence(fit):
    frame = noise("abcdefghijklmnopqrst")
    frame.iloc[1:, 10:] += 0.17 * frame.iloc[:-1, :10].to_numpy()
    planted = set(zip(frame.columns[:10], frame.columns[10:], strict=True))

    def found(weight):
        graph = fit(frame, prior=lambda *pair: weight if pair in planted else 1)
        return len(planted & {link[:2] for link in links(graph)})

    assert found(1e-4) <= found(1) < found(100)


@pytest.mark.parametrize("fit", [online, gs.fit_svarm])
def test_an_exogenous_series_drives_and_is_not_driven(fit):
    frame = noise("abmz")
    frame["m"] += frame["z"].shift(fill_value=0)
    frame[["a", "b"]] += frame[["m"]].to_numpy()
    graph = fit(frame, exogenous=["m", "typo"])
    assert {("m", "a", 0, True), ("m", "b", 0, True)} <= links(graph)
    assert not graph.scores()["m"].any()
    assert "typo" in graph.info["notes"][0]


def test_a_prior_follows_the_nodes_and_survives_saving(tmp_path):
    frame = noise("abc")
    frame["c"] += frame["b"].shift(fill_value=0)
    frame.loc[:100, "a"] = np.nan  # it joins late, and moves the others
    model = gs.GradientSVARM(prior=pd.DataFrame({"c": [0]}, ["b"]))
    model.learn_many(frame[:400])
    model.save(tmp_path / "model")
    model = gs.load(tmp_path / "model")
    model.learn_many(frame[400:])
    assert model.graph().scores().loc["b", "c"] == 0
