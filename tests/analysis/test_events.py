import copy
import pickle

import numpy as np
import pytest
from analysis.made import graph, random_graph
from hypothesis import given
from hypothesis import strategies as st
from river import drift

import graphstream as gs
from graphstream.core import regime
from graphstream.events import Watcher, watched

LINK = ("a", "b", 1, 0.5)


def story(graphs):
    """Each event's snapshot and type."""
    return [(at, event["type"]) for at, made in enumerate(watched(graphs)) for event in made.events]


def blinking(pattern):
    return [graph(*[LINK] * (mark == "#")) for mark in pattern]


def misfits(values, every=20):
    ends = range(every, len(values) + 1, every)
    return [graph(info={"rows": end}, arrays={"misfit": values[:end][-512:]}) for end in ends]


def alerts(source, learner):
    events = []
    history = gs.History(gs.track(source, learner, every=21, on_event=events.append))
    assert len(history.events()) == len(events)
    return [
        g.info["rows"] for g in history for event in g.events if event["type"] == "regime_changed"
    ]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (".###....", [(2, "edge_appeared"), (6, "edge_vanished")]),
        ("####", []),
        (".#.#.#.#.", []),
        ("#..#..#.#", []),
    ],
)
def test_an_edge_must_stay_to_appear_and_stay_away_to_vanish(pattern, expected):
    assert story(blinking(pattern)) == expected


def test_a_tested_edge_vanishes_only_once_its_evidence_is_gone():
    graphs = blinking("#" + "." * 9)
    for made, p in zip(graphs, [0.001] + [0.01] * 6 + [0.5] * 3, strict=True):
        made.arrays["p_values"] = np.ones((2, 3, 3))
        made.arrays["p_values"][1, 0, 1] = p
    assert story(graphs) == [(9, "edge_vanished")]


def test_a_faint_untested_edge_is_not_news():
    strong = [("a", "b", 0, 1), ("b", "c", 0, 1)]
    assert story([graph(*strong), *[graph(*strong, ("a", "c", 0, 0.01))] * 3]) == []


def test_a_change_of_lag_or_orientation_is_no_event():
    first, second = (
        graph(LINK, ("b", "c", 0, 1, True)),
        graph(("a", "b", 2, 0.5), ("c", "b", 0, 1, True)),
    )
    assert story([first, *[second] * 4]) == []


def test_the_edges_of_a_node_that_leaves_vanish_at_once_and_others_keep_their_names():
    graphs = [graph(LINK, ("b", "c", 1, 1)), *[graph(("b", "c", 1, 1), nodes="bcd", time=1)] * 4]
    events = gs.History(graphs).events()
    assert events[["time", "type", "source", "target"]].to_numpy().tolist() == [
        [1, "edge_vanished", "a", "b"]
    ]


@given(st.integers(0, 1000), st.integers(1, 19))
def test_a_copied_watcher_goes_on_alike_and_no_edge_appears_twice_running(seed, stop):
    graphs = [random_graph(seed + at // 3, nodes=4 + at % 7 // 5) for at in range(20)]
    watcher = Watcher()
    events = [watcher.watch(made) for made in graphs[:stop]]
    twin = pickle.loads(pickle.dumps(copy.deepcopy(watcher)))
    events += [twin.watch(made) for made in graphs[stop:]]
    assert events == [made.events for made in watched(graphs)]
    last = {}
    for event in (event for some in events for event in some if "source" in event):
        link = event["source"], event["target"], event["lag"] > 0
        assert last.get(link) != event["type"]
        last[link] = event["type"]


@pytest.mark.parametrize("every", [1, 20, 500])
def test_a_rise_in_misfit_gives_one_alert_and_noise_or_an_outlier_none(every):
    values = np.random.default_rng(0).normal(size=3000)
    values[700] = 1e9
    values[2100:2200] += 1.5
    [event] = gs.History(misfits(values, every)).events().to_dict("records")
    assert event["type"] == "regime_changed"
    assert 2100 < event["row"] < 2140


def test_a_learner_that_cuts_its_memory_gives_one_alert():
    graphs = misfits(np.zeros(400))
    for made in graphs[10:]:
        made.info["changed"] = 190
    assert story(graphs) == [(10, "regime_changed")]


def test_without_misfit_a_lasting_rise_in_connectedness_gives_an_alert():
    steps = np.random.default_rng(0).normal(0, 0.01, 80) + 0.06 * (np.arange(80) >= 60)
    graphs = [graph(("a", "b", 0, weight)) for weight in np.exp(steps.cumsum())]
    assert 60 <= story(graphs)[0][0] <= 64


def test_a_calm_network_has_at_most_one_false_alert_in_5000_rows():
    assert (
        len(alerts(gs.open_source("svar", rows=5000, nonlinear=0.5, seed=1), gs.KernelSVARM())) <= 1
    )


def test_a_rewiring_of_16_nodes_is_flagged_within_100_rows():
    rows = alerts(
        gs.open_source("svar", rows=1700, switches=1500, nonlinear=0.5, seed=2), gs.KernelSVARM()
    )
    assert any(1500 < row <= 1600 for row in rows)


def test_an_untested_edge_vanishes_only_once_its_score_is_well_under_the_weakest_asserted():
    other = ("b", "c", 1, 0.5)
    graphs = [graph(LINK, other), *(graph(other) for _ in range(9))]
    for made, score in zip(graphs, [50] + [40] * 6 + [10] * 3, strict=True):
        made.arrays["scores"] = np.array([[0, score, 0], [0, 0, 50], [0, 0, 0]])
    assert story(graphs) == [(9, "edge_vanished")]


def test_frequent_snapshots_do_not_make_an_edge_vanish_sooner_than_60_rows():
    graphs = blinking("#" + "." * 70)
    for rows, made in enumerate(graphs, 100):
        made.info["rows"] = rows
    assert story(graphs) == [(60, "edge_vanished")]


@given(st.integers(0, 1000), st.sampled_from(["misfit", "graph"]))
def test_the_first_alarm_is_that_of_rivers_page_hinkley(seed, signal):
    series = np.random.default_rng(seed).normal(size=200)
    series[seed % 200 :] += seed % 3
    settings = regime._SETTINGS[signal]
    detector = drift.PageHinkley(alpha=1, mode="up", **settings)
    expected = None
    for at, value in enumerate(series):
        detector.update(value)
        if detector.drift_detected:
            expected = at
            break
    assert regime._drift(series, 0, settings) == expected
