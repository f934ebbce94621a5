import itertools

import numpy as np
import pytest
from analysis.made import graph, random_graph
from hypothesis import given
from hypothesis import strategies as st

import graphstream as gs
from graphstream.views import packing
from graphstream.views.buffer import FrameBuffer
from graphstream.views.placement import arrange


def places(placement):
    return (placement.nodes["x"] + 1j * placement.nodes["y"]).to_numpy()


def test_a_long_stream_is_thinned_evenly_and_keeps_its_last_snapshot_and_its_alerts():
    buffer = FrameBuffer(most=8)
    for time in range(50):
        buffer.add(graph(time=time, events=[{"type": "regime_changed"}] * (time == 2)))
    assert [frame.time for frame in buffer.frames] == [7, 15, 23, 31, 39, 47, 49]
    assert list(buffer.alerts) == [2]
    assert buffer.frames[0].changes == [("regime_changed", "The regime changed")]


@given(st.integers(2, 150), st.integers(1, 25))
def test_no_two_nodes_crowd_each_other_and_no_two_groups_overlap(nodes, sectors):
    made = random_graph(nodes, nodes, 3 * nodes)
    made.sectors = {node: str(int(at**0.7) % sectors) for at, node in enumerate(made.nodes)}
    placement = arrange(FrameBuffer.of([made]))
    apart = np.abs(places(placement)[:, None] - places(placement)) + np.eye(nodes)
    assert apart.min() > 0.15 / np.sqrt(nodes)
    for one, other in itertools.combinations(placement.groups.itertuples(), 2):
        assert np.hypot(one.x - other.x, one.y - other.y) > one.radius + other.radius


def test_without_sectors_colour_is_by_community_and_a_newcomer_moves_no_one_far():
    names = [f"n{at:02}" for at in range(30)]
    edges = [
        (a, b, 0, 1)
        for part in (names[::2], names[1::2])
        for a, b in itertools.combinations(part, 2)
    ]
    buffer = FrameBuffer.of([graph(*edges, nodes=names)])
    before = arrange(buffer)
    assert before.nodes["color"].tolist() == before.nodes["color"].tolist()[:2] * 15
    assert before.nodes["color"].nunique() == 2
    buffer.add(graph(*edges, ("a", "n01", 0, 1), nodes=["a", *names]))
    after = arrange(buffer, before)
    assert after.nodes["color"].tolist() == [*before.nodes["color"], before.nodes["color"][1]]
    assert np.abs(places(after)[:30] - places(before)).mean() < 0.05


def test_past_the_budget_the_strongest_edges_stay_and_curves_take_turns(monkeypatch):
    made = random_graph(0, nodes=100, edges=1000)
    made.arrays = {"curve_grid": np.arange(3.0), "curves": np.ones((len(made.table["lag"]), 3))}
    for name, value in {"_PRECISE": 0, "_EDGE_BYTES": 45_000, "_CURVES": 1000}.items():
        monkeypatch.setattr(packing, name, value)
    columns = packing.pack(FrameBuffer.of([made] * 10), 10)
    first, last = columns["weight"][0], columns["weight"][-1]
    assert 200 < len(first) < 900 < len(last) == columns["count"][0]
    assert first.min() >= np.sort(last[columns["directed"][-1] == 1])[-len(first)]
    assert len(set(np.concatenate(columns["curved"][:-1]))) == len(first)


def test_a_figure_refuses_another_ending(tmp_path):
    with pytest.raises(gs.GraphstreamError, match=r"\.png"):
        graph().plot(tmp_path / "figure.doc")


def test_electrodes_lie_as_on_a_head_but_only_in_a_signal():
    names = ["Fp1", "EEG Cz-REF", "T4", "O2..", "C3", "ECG"]
    fp1, cz, t4, o2, c3, ecg = places(
        arrange(FrameBuffer.of([graph(nodes=names, info={"rate": 128})]))
    )
    assert cz == 0
    assert [t4, c3, o2] == pytest.approx([0.8, -0.4, -fp1])
    assert np.angle(fp1, deg=True) == pytest.approx(108)
    assert abs(ecg) > 1
    assert places(arrange(FrameBuffer.of([graph(nodes=names)])))[1] != 0


@pytest.mark.parametrize(
    ("times", "labels"),
    [(["2020-01-02", "2020-01-03"], ["2020-01-02", "2020-01-03"]), ([None, "late"], ["0", "1"])],
)
def test_times_in_text_become_dates_and_others_the_snapshots_number(times, labels):
    columns = packing.pack(FrameBuffer.of(graph(time=time) for time in times), 2)
    assert columns["label"] == labels
    assert columns["x"][0] < columns["x"][1]
