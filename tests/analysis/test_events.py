import copy
import pickle

import numpy as np
import pytest
from analysis.made import graph, random_graph
from hypothesis import given
from hypothesis import strategies as st

import graphstream as gs
from graphstream.core.groups import group_arrays
from graphstream.events import Watcher, describe, watched

LINK = ("a", "b", 1, 0.5)


def story(graphs):
    """Each event's snapshot and type."""
    return [(at, event["type"]) for at, made in enumerate(watched(graphs)) for event in made.events]


def blinking(pattern):
    return [graph(*[LINK] * (mark == "#")) for mark in pattern]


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


def led(members, target=9, lag=1):
    """A graph of ten nodes, of which a group drives one."""
    arrays = group_arrays([members], [0], [target], lag, [0.3], [-1], [1e-6], [1e-4])
    return graph(nodes="abcdefghij", arrays=arrays)


def test_a_lagged_group_edge_is_debounced_and_its_drifting_members_are_no_news():
    nothing = graph(nodes="abcdefghij")
    drifting = [led([0, 1, 2]), led([1, 2, 3]), nothing, led([2, 3, 4]), led([4, 3, 5, 6])]
    graphs = [nothing, led([0, 1]), nothing, *drifting, *[nothing] * 3]
    assert story(graphs) == [(4, "group_edge_appeared"), (10, "group_edge_vanished")]
    appeared = list(watched(graphs))[4].events[0]
    assert appeared["members"] == ("b", "c", "d")
    assert describe(appeared) == "Group b, c and d → j appeared (lag 1, negative)"


def test_another_group_that_takes_over_a_target_is_news():
    graphs = [led([0, 1, 2]), *[led([5, 6, 7])] * 3]
    assert story(graphs) == [(2, "group_edge_appeared"), (3, "group_edge_vanished")]


def test_instantaneous_group_edges_are_no_events():
    assert story([graph(nodes="abcdefghij"), *[led([0, 1], lag=0)] * 4]) == []


def test_events_carry_the_sign_once_the_snapshots_have_one():
    graphs = blinking("..###")
    for made in graphs[2:]:
        made.table["sign"] = np.array([-1], np.int8)
    [event] = gs.History(graphs).events().to_dict("records")
    assert event["sign"] == -1


def test_an_alert_of_version_1_is_still_described():
    assert describe({"type": "regime_changed", "signal": "misfit"}) == "The regime changed"
