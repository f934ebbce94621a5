"""Saved state names tags and fields, and nothing that a change of the code may move."""

import dataclasses
import re
import subprocess
import sys

import numpy as np
import pytest
from loop.toys import noise
from store.make_fixtures import Cauchy, Rough, Tally, rough_learners

import graphstream as gs
from graphstream.state import container, objects, schema


@schema.record("test.point")
@dataclasses.dataclass
class Point:
    x: float


def declare(monkeypatch, *fields):
    renamed = dataclasses.make_dataclass("Renamed", fields)
    monkeypatch.setitem(schema.RECORDS, "test.point", renamed)
    return renamed


def refusal(data):
    with pytest.raises(gs.GraphstreamError) as error:
        container.unpack(data, "It")
    assert "corrupt" not in str(error.value)
    return str(error.value)


def trained(name):
    learner = rough_learners()[name]
    learner.learn_many(Rough())
    return learner


def test_a_record_may_be_renamed_and_moved(monkeypatch):
    data = container.to_bytes(Point(1.5))
    renamed = declare(monkeypatch, "x")
    assert container.unpack(data, "It") == renamed(1.5)


@pytest.mark.parametrize(
    ("fields", "cause"), [(["x", "y"], "lacks the field 'y'"), ([], "has the unknown field 'x'")]
)
def test_a_missing_or_unknown_field_is_named(monkeypatch, fields, cause):
    data = container.to_bytes(Point(1.5))
    declare(monkeypatch, *fields)
    assert f"record 'test.point' {cause}" in refusal(data)


def test_an_unknown_tag_is_named(monkeypatch):
    data = container.to_bytes(Point(1.5))
    monkeypatch.delitem(schema.RECORDS, "test.point")
    assert "unknown tag 'test.point'" in refusal(data)


def test_a_declared_attribute_may_be_renamed_and_its_field_may_not(monkeypatch):
    learner = trained("plugin")
    monkeypatch.setattr(Tally, "_saved", {"sums": "products"}, raising=False)
    data = container.to_bytes(learner)
    monkeypatch.setattr(Tally, "_saved", {"totals": "products"})
    assert "lacks the field 'totals'" in refusal(data)

    def renamed(self, level=0.3, patience=250):
        gs.Learner.__init__(self, patience)
        self.level = level
        self.matrix = self.previous = None

    monkeypatch.setattr(Tally, "_saved", {"sums": "matrix"})
    monkeypatch.setattr(Tally, "__init__", renamed)
    np.testing.assert_array_equal(container.unpack(data, "It").matrix, learner.products)


def test_an_attribute_that_a_plugin_no_longer_uses_is_kept_and_named(caplog):
    learner = trained("plugin")
    container.unpack(container.to_bytes(learner), "It")
    assert not caplog.text
    learner.former_total = 3
    assert container.unpack(container.to_bytes(learner), "It").former_total == 3
    assert "'former_total'" in caplog.text


@pytest.mark.parametrize("name", ["svarm", "gradient", "laplacian"])
def test_a_built_in_learner_declares_all_its_state(name):
    learner = trained(name)
    row = {"x": 1.0}
    for use in (learner.transform_one, learner.score_one, learner.learn_one):
        use(row)
    learner.graph()
    learner.forecast_one()
    assert not objects.learner_state(learner).own
    text = container.pack(learner)[2].decode()
    assert not re.findall(r'graphstream\.\w+|"_\w+"', text)


def test_every_tag_is_found_in_a_new_process(tmp_path):
    models = [
        gs.KernelSVARM(),
        gs.GradientSVARM(),
        gs.GradientSVARM(expansion="dictionary", budget=10),
        gs.RollingLaplacian(window=50, consistency=1),
    ]
    for number, model in enumerate(models):
        model.learn_many(noise(300))
        model.save(tmp_path / f"{number}.model")
    script = "import sys, graphstream as gs; print(*(gs.load(f).n_rows for f in sys.argv[1:]))"
    command = [sys.executable, "-c", script, *sorted(tmp_path.glob("*.model"))]
    assert subprocess.check_output(command, text=True).split() == ["300"] * len(models)


def test_a_parameter_that_was_added_since_counts_as_its_default(tmp_path, monkeypatch):
    def run(stop, **added):
        learner = gs.GradientSVARM(kernel=[Cauchy()], **added)
        return list(gs.track(Rough(stop=stop), learner, 50, store=tmp_path / "run.db"))

    parameters = objects.parameters

    def earlier(plugin):
        given = parameters(plugin)
        return {name: given[name] for name in given if name not in ("threshold", "width")}

    with monkeypatch.context() as patch:
        patch.setattr(objects, "parameters", earlier)
        run(100)
    with pytest.raises(gs.GraphstreamError, match=r"threshold was 1\.0, and is now 2"):
        run(150, threshold=2)
    assert [graph.info["rows"] for graph in run(150)] == [150]
