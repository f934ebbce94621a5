import re

import numpy as np

import graphstream as gs
from graphstream.cli import overview, summary
from graphstream.core.groups import group_arrays


def described(**flags):
    columns = {name: np.array(raised) for name, raised in flags.items()}
    table = gs.edge_table([0, 1, 2], [1, 2, 0], 1, [0.3, 0.2, 0.1], True, **columns)
    lines = summary.describe(gs.Graph("ABC", table, True, 9, {"rows": 10})).splitlines()
    return [" ".join(line.split()) for line in lines if line.startswith("  ")]


def test_any_boolean_column_is_named_beside_the_edges_that_it_flags():
    assert described(clock_overlap=[True, False, True], stale=[False, False, True]) == [
        "edge lag weight note",
        "A -> B 1 0.300 clock overlap",
        "B -> C 1 0.200",
        "C -> A 1 0.100 clock overlap, stale",
    ]


def test_without_a_flagged_edge_there_is_no_column_of_notes():
    assert described(stale=[False] * 3) == described()
    assert described()[0] == "edge lag weight"


def test_a_sign_is_shown_where_the_edges_have_one():
    assert described(sign=[1, -1, 0]) == [
        "edge lag sign weight",
        "A -> B 1 + 0.300",
        "B -> C 1 - 0.200",
        "C -> A 1 none 0.100",
    ]


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_edges_from_a_group_take_one_line_for_each_lag():
    lags = [1] * 4 + [0] * 4
    arrays = group_arrays([[0, 1]], [0] * 8, [2, 3, 4, 5] * 2, lags, 0.3, 1, 1e-6, 1e-4)
    graph = gs.Graph("ABCDEF", gs.edge_table([], [], 1, [], True), True, 9, {"rows": 10}, arrays)
    graph.sectors = {"A": "US", "B": "US"}
    assert squeezed(summary.describe(graph))[-2:] == [
        "US (A and B) 1 4 + C (0.300)",
        "US (A and B) 0 4 + C (0.300)",
    ]
    state = squeezed(overview.describe(graph, overview.Past.of([graph])))
    assert "Who leads The group US (A and B) leads 4 series: C, D, E and 1 more" in state
    assert "Connectedness Not recorded by the release that made this snapshot" in state


def test_the_overview_sets_a_crisis_against_the_history():
    history = gs.History(gs.track("market:rows=1050", "laplacian", on_event=lambda event: None))
    state = "\n".join(squeezed(overview.describe(history[-1], overview.Past.of(history))))
    assert re.search(r"Connectedness 0\.[67]\d, higher than (9\d|100)% of the time", state)
    assert re.search(r"Latest alert 2018-06-\d\d, 1\d\d rows ago\nTurbulence", state)
    assert re.search(r"What changed .* since 2018-10", state)
