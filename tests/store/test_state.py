import os
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from loop.toys import Products, assert_same, noise

import graphstream as gs
from graphstream import registry
from graphstream.state import codec
from graphstream.state import container as state

names = st.text() | st.integers() | st.tuples(st.text(), st.integers()) | st.just("$")
values = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.dates() | names,
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(names, inner) | st.sets(names)
    ),
)
PLUGIN = """
import numpy as np
import graphstream as gs

class Bump(gs.Kernel):
    def __init__(self, width=1.0):
        self.width = width

    def __call__(self, x, y):
        return 1 / (1 + np.square((x - y) / self.width))

@gs.hookimpl
def register_kernels(register):
    register("saved-bump", Bump)
"""


class Unregistered(gs.Kernel):
    def __init__(self, power=1):
        self.power = power

    def __call__(self, x, y):
        return (x * y) ** self.power


def round_trip(value):
    return state.unpack(b"".join(state.pack(value)), "It")


@given(values)
def test_plain_values_come_back_equal(value):
    assert round_trip(value) == value


@given(
    st.lists(
        st.dictionaries(st.sampled_from("ab"), st.sampled_from([0.5, 1.5, 1, True, "x", (1,), [2]]))
    )
)
def test_lists_of_dicts_come_back_equal(dicts):
    assert repr(round_trip(dicts * 3)) == repr(dicts * 3)


@given(
    arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)),
    st.booleans(),
)
def test_arrays_come_back_equal_writable_and_in_their_order(array, transposed):
    array = array.T if transposed else array
    back = round_trip(array)
    assert (back.tobytes(), back.dtype, back.shape) == (array.tobytes(), array.dtype, array.shape)
    assert (back.flags.f_contiguous, back.flags.writeable) == (array.flags.f_contiguous, True)


@pytest.mark.parametrize(
    "value",
    [
        np.float32(1.5),
        np.int64(3),
        np.arange(12.0).reshape(3, 4)[::-1, ::2],
        np.arange(12)[::5],
        np.arange(12.0).reshape(3, 4)[:1, 1:3],
        pd.Timestamp("2021-11-07 06:30:00.000000001", tz="UTC").tz_convert("America/New_York"),
        pd.Timestamp("2021-01-01 10:00+05:30"),
        pd.Timedelta("1.5s"),
        pd.NaT,
        pd.Index(["a", "b"]),
        float("nan"),
    ],
    ids=repr,
)
def test_scalars_views_and_times_keep_their_type(value):
    assert repr(round_trip(value)) == repr(value)


@pytest.mark.parametrize("name", ["svarm", "gradient", "laplacian"])
def test_a_loaded_learner_goes_on_exactly_as_the_original(name, tmp_path):
    frame, model = (
        gs.open_source("market", nodes=8, rows=450).to_frame(),
        registry.create("learner", name),
    )
    model.learn_many(frame[:300])
    for row in frame[300:305].to_dict("records"):
        model.learn_one(row)
    model.save(tmp_path / "model")
    loaded = gs.load(tmp_path / "model")
    for learner in (model, loaded):
        learner.learn_many(frame[305:])
    assert type(loaded) is type(model)
    assert_same([loaded.graph()], [model.graph()])
    assert loaded.forecast_one() == model.forecast_one()


def test_a_plugin_kernel_is_saved_by_name_and_parameters(tmp_path, monkeypatch):
    (tmp_path / "bump.py").write_text(PLUGIN)
    gs.load_plugin(tmp_path / "bump.py")
    Products(kernel=registry.create("kernel", "saved-bump", width=2.5)).save(tmp_path / "model")
    kernel = gs.load(tmp_path / "model").kernel
    assert (type(kernel).__name__, kernel.width) == ("Bump", 2.5)
    monkeypatch.delitem(registry.entries("kernel"), "saved-bump")
    with pytest.raises(
        gs.GraphstreamError, match=r"needs the kernel 'saved-bump'.*load its plugin"
    ):
        gs.load(tmp_path / "model")


def test_a_kernel_that_is_defined_but_not_registered_comes_back():
    back = round_trip(Unregistered(3))
    assert (type(back), back.power) == (Unregistered, 3)


@pytest.mark.parametrize(
    "node",
    [
        ["record", "this", {}],
        ["record", "this:s", {}],
        ["kernel", "this:s", {}],
        ["learner class", "this:s"],
        ["learner", "this:s", {}, {}, {}],
        ["import", "this"],
    ],
)
def test_a_file_cannot_name_code_to_import(node, monkeypatch):
    monkeypatch.delitem(sys.modules, "this", raising=False)
    monkeypatch.setattr(codec, "encode", lambda *_: {"$": node})
    with pytest.raises(gs.GraphstreamError):
        round_trip(None)
    assert "this" not in sys.modules


@pytest.mark.parametrize("value", [np.array([{}]), print, object()])
def test_what_cannot_be_saved_is_named_and_an_earlier_file_stays(value, tmp_path):
    model = Products()
    model.save(tmp_path / "model")
    model.extra = value
    with pytest.raises(gs.GraphstreamError, match="Cannot save"):
        model.save(tmp_path / "model")
    assert os.listdir(tmp_path) == ["model"]
    assert not hasattr(gs.load(tmp_path / "model"), "extra")


def test_a_newer_version_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(state, "VERSION", 99)
        Products().save(tmp_path / "model")
    with pytest.raises(gs.GraphstreamError, match=r"newer format version 99.*Upgrade"):
        gs.load(tmp_path / "model")


def test_every_cut_and_every_changed_byte_is_refused():
    model = Products()
    model.learn_many(noise(6, nodes="a"))
    data = b"".join(state.pack(model))
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]):
            with pytest.raises(gs.GraphstreamError):
                state.unpack(damaged, "It")


def test_pickles_and_missing_paths_are_refused(tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps({}))
    with pytest.raises(gs.GraphstreamError, match="not saved state"):
        gs.load(tmp_path / "model")
    with pytest.raises(gs.GraphstreamError, match="No such file"):
        gs.load(tmp_path / "absent")
    with pytest.raises(gs.GraphstreamError, match="Cannot write"):
        Products().save(tmp_path / "absent" / "model")
