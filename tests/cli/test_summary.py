import numpy as np

import graphstream as gs
from graphstream.cli import summary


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
