"""Files that each format version wrote. Never rewrite them: users have such files too."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from loop.toys import assert_same
from store import make_fixtures as made
from store.make_fixtures import EVERY, ROUGH_EVERY, SAVED, Rough, learners, rough_learners, rows

import graphstream as gs
from graphstream.state import container
from graphstream.store import checkpoint
from graphstream.store.migration import learners as migration
from graphstream.store.migration import upgrade_detector

HERE = Path(__file__).parent
VERSION_1 = HERE / "version1"
BUILT_IN = ["svarm", "gradient", "laplacian"]
ALL = [*BUILT_IN, "plugin"]


@pytest.fixture(params=sorted(HERE.glob("version[0-9]*")), ids=lambda folder: folder.name)
def folder(request):
    return request.param


def copy(path, tmp_path):
    return Path(shutil.copy(path, tmp_path))


def finds_planted_edge(name, graph):
    planted = ("u", "v") if name == "laplacian" else ("x", "y")
    edges = graph.edges()
    return planted in zip(edges["source"], edges["target"], strict=True)


def resume(path, name, stop=None):
    return list(gs.track(Rough(stop=stop), rough_learners()[name], ROUGH_EVERY, store=path))


def version(path):
    with closing(sqlite3.connect(path)) as tables:
        return tables.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_model_opens_with_its_rows_and_its_edge_and_goes_on(folder, name):
    model = gs.load(folder / f"{name}.model")
    assert (model.n_rows, model.nodes) == (SAVED, list("uvxy"))
    assert model.graph().time == rows().index[SAVED - 1]
    assert finds_planted_edge(name, model.graph())
    model.learn_many(rows()[SAVED:])
    assert model.n_rows == len(rows())
    assert finds_planted_edge(name, model.graph())


@pytest.mark.parametrize("name", ALL)
def test_a_model_with_gaps_and_changing_series_opens_goes_on_and_saves(folder, name, tmp_path):
    model = gs.load(folder / f"rough_{name}.model")
    assert repr(model) == repr(rough_learners()[name])
    assert (model.n_rows, model.nodes) == (SAVED, ["late", *"uvxy"])
    assert model.graph().time == rows().index[SAVED - 1]
    model.save(tmp_path / "model")
    again = gs.load(tmp_path / "model")
    for learner in (model, again):
        learner.learn_many(Rough(start=SAVED))
    assert finds_planted_edge(name, model.graph())
    assert_same([again.graph()], [model.graph()], 1e-5)


@pytest.mark.parametrize("name", ["laplacian", "plugin"])
def test_a_model_whose_whole_state_was_kept_equals_one_never_saved(folder, name):
    model = gs.load(folder / f"rough_{name}.model")
    fresh = rough_learners()[name]
    fresh.learn_many(Rough(stop=SAVED))
    assert_same([model.graph()], [fresh.graph()], 1e-3)
    for learner in (model, fresh):
        learner.learn_many(Rough(SAVED, SAVED + 30))
    assert_same([model.graph()], [fresh.graph()], 1e-3)


def test_a_consistent_laplacian_stays_tied_to_its_earlier_graphs(folder):
    tied = learners()["laplacian"]
    restarted = learners()["laplacian"]
    tied.learn_many(rows()[:SAVED])
    restarted.learn_many(rows()[SAVED - 120 : SAVED])  # only the last scheduled window, and after
    loaded = gs.load(folder / "laplacian.model").graph().adjacency().to_numpy()
    to_tied, to_restarted = (
        np.abs(loaded - model.graph().adjacency().to_numpy()).sum() for model in (tied, restarted)
    )
    assert to_tied < to_restarted / 2


@pytest.mark.parametrize("name", ALL)
def test_only_a_learner_that_is_rebuilt_says_so(name, caplog):
    gs.load(VERSION_1 / f"rough_{name}.model")
    assert ("rebuilt from the latest" in caplog.text) == (name in ("svarm", "laplacian"))


def test_a_tracker_is_rebuilt_from_its_true_rows_and_gaps(monkeypatch):
    blocks = []
    learn_block = gs.KernelSVARM.learn_block

    def spy(self, block):
        blocks.append((self.n_rows, block))
        learn_block(self, block)

    monkeypatch.setattr(gs.KernelSVARM, "learn_block", spy)
    gs.load(VERSION_1 / "rough_svarm.model")
    start, held = blocks[0]
    true = Rough(start, SAVED - made.WAITING).to_frame()[list(held.nodes)]
    assert start > 0
    np.testing.assert_array_equal(held.values, true)
    assert list(start + np.flatnonzero(held.gaps)) == [gap for gap in made.GAPS if gap >= start]


@pytest.mark.parametrize(("depth", "gaps"), [(0, [4]), (1, [3]), (2, [2])])
def test_a_gap_in_the_last_rows_of_a_window_is_found(depth, gaps):
    weights = np.ones(6)
    weights[6 - depth :] = 0
    window = {"lags": 2, "stop": 6, "depth": depth, "weights": weights, "values": np.ones((6, 1))}
    held = migration._window_rows(window)
    assert list(np.flatnonzero([*held.gaps, held.ends_in_gap])) == gaps


def test_a_series_with_no_value_in_the_rows_held_leaves_when_it_would_have():
    old = {
        "_nodes": ("a", "b", "quiet"),
        "_absent": np.array([0, 0, 40]),
        "_waiting": np.zeros((32, 3)),
        "_n_waiting": 0,
        "_n_rows": 500,
        "_time": None,
        "_ring": np.random.default_rng(0).standard_normal((30, 3)) * [1, 1, np.nan],
    } | dict.fromkeys(["_misfit", "_due", "_previous"])
    model = migration.upgrade_learner("laplacian", {"window": 20, "step": 5, "patience": 42}, old)
    model.learn_one({"a": 1.0, "b": 0.5})
    assert model.nodes == ["a", "b", "quiet"]
    model.learn_one({"a": 0.5, "b": 1.0})
    assert (model.nodes, model.graph().time) == (["a", "b"], 501)


def test_a_plugin_whose_attribute_was_renamed_since_is_refused(folder, monkeypatch):
    construct = made.Tally.__init__

    def renamed(self, level=0.3, patience=250):
        construct(self, level, patience)
        self.last_row = np.zeros(0)

    monkeypatch.setattr(made.Tally, "__init__", renamed)
    with pytest.raises(gs.GraphstreamError, match="Tally lacks the attribute 'last_row'"):
        gs.load(folder / "rough_plugin.model")


def test_a_store_opens_and_resumes(folder, tmp_path):
    path = copy(folder / "run.db", tmp_path)
    assert [graph.info["rows"] for graph in gs.History(path)] == [100, 200, 300, SAVED]
    assert finds_planted_edge("svarm", gs.History(path)[-1])
    resumed = list(gs.track(rows(), learners()["svarm"], EVERY, store=path))
    assert [graph.info["rows"] for graph in resumed] == [400, 500, 600]
    assert [graph.info["rows"] for graph in gs.History(path)] == sorted(
        [SAVED, *range(100, 601, 100)]
    )
    assert all(finds_planted_edge("svarm", graph) for graph in resumed)


@pytest.mark.parametrize("name", ALL)
def test_snapshots_and_events_come_back_unchanged_and_reading_writes_nothing(
    folder, name, tmp_path
):
    path = copy(folder / f"rough_{name}.db", tmp_path)
    before = path.read_bytes()
    written = json.loads((folder / "rough_snapshots.json").read_text())[name]
    assert made.summary(gs.History(path)) == written
    assert path.read_bytes() == before

    resume(path, name, stop=450)
    resume(path, name)
    history = gs.History(path)
    assert made.summary(history[:4]) == written
    assert [graph.info["rows"] for graph in history] == sorted(
        [SAVED, 450, *range(280, 601, ROUGH_EVERY)]
    )
    assert finds_planted_edge(name, history[-1])
    assert version(path) == container.VERSION


@pytest.mark.parametrize("name", ["svarm", "laplacian", "plugin"])
def test_an_edge_that_was_known_is_not_announced_again(folder, name, tmp_path):
    events = gs.History(resume(copy(folder / f"rough_{name}.db", tmp_path), name)).events()
    planted = {"u", "v"} if name == "laplacian" else {"x", "y"}
    assert not (events["source"].isin(planted) & events["target"].isin(planted)).any()


def test_the_detector_goes_on_from_the_events_that_were_stored():
    def snapshot(number, target, events=()):
        table = gs.edge_table([0], [target], 1, [1.0], True)
        return gs.Graph("abc", table, True, number, {"rows": 20 * number}, events=list(events))

    edge = {"source": "a", "lag": 1, "weight": 1.0, "directed": True}
    swap = [
        edge | {"type": "edge_vanished", "target": "b"},
        edge | {"type": "edge_appeared", "target": "c"},
    ]
    detector = upgrade_detector({"links": None}, [snapshot(1, 1), snapshot(2, 2, swap)])
    assert not [event for number in range(3, 9) for event in detector.watch(snapshot(number, 2))]
    back = [event for number in range(9, 15) for event in detector.watch(snapshot(number, 1))]
    assert {(event["type"], event["target"]) for event in back} == {
        ("edge_appeared", "b"),
        ("edge_vanished", "c"),
    }


def test_an_announced_edge_that_has_grown_faint_is_not_announced_again():
    def snapshot(number, weight):
        table = gs.edge_table([0, 1, 2], [1, 2, 3], 0, [1.0, weight, 1.0], False)
        return gs.Graph("abcd", table, False, number, {"rows": 20 * number})

    links = {"nodes": list("abcd"), "table": snapshot(1, 0.001).table}
    detector = upgrade_detector({"links": links, "announced": np.ones(3, bool), "rows": 20}, [])
    assert not [event for number in range(2, 6) for event in detector.watch(snapshot(number, 1.0))]


def test_a_refused_run_and_a_failed_upgrade_leave_the_store_as_it_was(tmp_path, monkeypatch):
    path = copy(VERSION_1 / "run.db", tmp_path)
    before = path.read_bytes()
    with pytest.raises(gs.GraphstreamError, match="different source"):
        list(gs.track(-rows(), learners()["svarm"], EVERY, store=path))
    monkeypatch.setattr(checkpoint, "write", lambda *_: 1 / 0)  # the last step of the commit
    with pytest.raises(ZeroDivisionError):
        list(gs.track(rows(), learners()["svarm"], EVERY, store=path))
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ALL)
def test_a_store_of_version_1_learns_a_revised_past_again(name, tmp_path):
    def revised():
        source = Rough()
        blocks = list(source.blocks())
        blocks[0] = replace(blocks[0], values=blocks[0].values.copy())
        blocks[0].values[3] += 1
        source.blocks = lambda: iter(blocks)
        return source

    path = copy(VERSION_1 / f"rough_{name}.db", tmp_path)
    *_, last = gs.track(revised(), rough_learners()[name], ROUGH_EVERY, store=path)
    *_, fresh = gs.track(revised(), rough_learners()[name], ROUGH_EVERY)
    assert_same([last], [fresh], 1e-4)


@pytest.mark.parametrize("first_row", [0, 100])
def test_a_store_of_version_1_that_has_dropped_rows_goes_back_as_far_as_it_can(tmp_path, first_row):
    path = copy(VERSION_1 / "run.db", tmp_path)
    with closing(sqlite3.connect(path)) as tables, tables:
        tables.execute("DELETE FROM rows WHERE last <= 100")
    frame = rows()[first_row:].copy()
    frame.iloc[120 - first_row, 0] += 5
    *_, last = gs.track(frame, learners()["svarm"], EVERY, store=path)
    *_, fresh = gs.track(frame, learners()["svarm"], EVERY)
    assert_same([last], [fresh], 1e-4)


def test_a_store_is_rebuilt_only_once(tmp_path, caplog):
    path = copy(VERSION_1 / "rough_svarm.db", tmp_path)
    for stop in (SAVED, 400):
        resume(path, "svarm", stop)
    assert caplog.text.count("is rebuilt from") == 1
    assert caplog.text.count("earlier releases cannot open") == 1
