import base64
import itertools
import json
import zlib

import numpy as np
import pytest
from analysis.made import graph, random_graph
from hypothesis import given
from hypothesis import strategies as st

import graphstream as gs
from graphstream.views import packing
from graphstream.views.buffer import FrameBuffer
from graphstream.views.names import shortened
from graphstream.views.placement import arrange


def places(placement):
    return (placement.nodes["x"] + 1j * placement.nodes["y"]).to_numpy()


def unpacked(piece):
    text, _, arrays = zlib.decompress(base64.b64decode(piece)).partition(b"\n")

    def revive(value):
        if "dtype" not in value:
            return value
        return np.frombuffer(arrays, value["dtype"], value["length"], value["start"])

    return json.loads(text, object_hook=revive)


def frames_of(graphs):
    *frames, _changes = map(unpacked, packing.pieces(FrameBuffer.of(graphs)))
    return frames


def test_a_long_stream_is_thinned_evenly_and_keeps_both_ends_and_its_alerts():
    buffer = FrameBuffer(most=8)
    for time in range(50):
        buffer.add(graph(time=time, events=[{"type": "regime_changed"}] * (time == 2)))
    assert [frame.time for frame in buffer.frames] == [0, 8, 16, 24, 32, 40, 48, 49]
    assert [mark.time for mark in buffer.alerts] == [2]
    assert [change.words for change in buffer.changes] == ["The regime changed"]


@given(st.lists(st.text("ab ", max_size=6).map(lambda end: "A long shared start " * 2 + end)))
def test_shortened_names_are_short_and_distinct(names):
    short = shortened(names)
    assert len(set(short)) == len(names)
    assert all(len(name) < 25 for name in short)


@given(st.integers(2, 150), st.integers(1, 25))
def test_no_two_nodes_crowd_each_other_and_no_two_clusters_overlap(nodes, sectors):
    made = random_graph(nodes, nodes, 3 * nodes)
    made.sectors = {node: str(int(at**0.7) % sectors) for at, node in enumerate(made.nodes)}
    placement = arrange(FrameBuffer.of([made]))
    apart = np.abs(places(placement)[:, None] - places(placement)) + np.eye(nodes)
    assert apart.min() > 0.15 / np.sqrt(nodes)
    for one, other in itertools.combinations(placement.clusters.itertuples(), 2):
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
    monkeypatch.setattr(packing, "_EDGES", 5000)
    monkeypatch.setattr(packing, "_CURVES", 1000)
    *earlier, last = [frame["edges"] for frame in frames_of([made] * 10)]
    first = earlier[0]["weight"]
    assert len(first) == 500 < len(last["weight"]) == len(last["curved"])
    assert first.min() >= np.sort(last["weight"][last["lag"] > 0])[-500]
    assert all(len(edges["curved"]) < 150 for edges in earlier)
    assert len(set(np.concatenate([edges["curved"] for edges in earlier]))) == 500


def test_a_figure_has_a_legend_and_says_that_no_undirected_cell_drives():
    figure = graph(("a", "b", 0, 1), directed=False).plot()
    network, matrix, ranking = figure.axes
    assert [text.get_text() for text in network.get_legend().texts] == ["Linked in the same row"]
    assert matrix.get_title("left") == "Links, which have no direction"
    assert ranking.get_title("left") == "Most connected"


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
    [
        (["2020-01-02", "2020-01-03"], ["2020-01-02", "2020-01-03"]),
        ([None, "late"], ["row 0", "row 1"]),
    ],
)
def test_times_in_text_become_dates_and_others_the_snapshots_number(times, labels):
    first, second = frames_of(graph(time=time) for time in times)
    assert [first["label"], second["label"]] == labels
    assert first["x"] < second["x"]
