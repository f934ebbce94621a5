"""Files that version 1 wrote. Never rewrite them to make a test pass: users have such files too."""

import shutil
from pathlib import Path

import pytest
from loop.toys import assert_same
from store.make_fixtures import EVERY, SAVED, learners, rows

import graphstream as gs

FOLDER = Path(__file__).with_name("version1")


def pairs(graph):
    return set(zip(graph.edges()["source"], graph.edges()["target"], strict=True))


@pytest.mark.parametrize("name", ["svarm", "gradient", "laplacian"])
def test_a_version_1_model_opens_and_goes_on_like_one_never_saved(name):
    loaded, fresh = gs.load(FOLDER / f"{name}.model"), learners()[name]
    assert (loaded.n_rows, loaded.nodes) == (SAVED, list("uvxy"))
    loaded.learn_many(rows()[SAVED:])
    fresh.learn_many(rows())
    assert (("u", "v") if name == "laplacian" else ("x", "y")) in pairs(loaded.graph())
    assert_same([loaded.graph()], [fresh.graph()], 1e-3)


def test_a_version_1_store_opens_and_resumes(tmp_path):
    path = shutil.copy(FOLDER / "run.db", tmp_path)
    assert [graph.info["rows"] for graph in gs.History(path)] == [100, 200, 300, SAVED]
    assert ("x", "y") in pairs(gs.History(path)[-1])
    resumed = list(gs.track(rows(), learners()["svarm"], EVERY, store=path))
    assert [graph.info["rows"] for graph in gs.History(path)] == [100, 200, 300, 400, 500, 600]
    assert_same(resumed, list(gs.track(rows(), learners()["svarm"], EVERY))[3:], 1e-3)
