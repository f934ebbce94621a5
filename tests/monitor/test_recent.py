"""The rows that a learner's monitor keeps."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import graphstream as gs
from graphstream.monitor.ring import Ring


@given(sizes=st.lists(st.integers(0, 30), max_size=12), capacity=st.integers(1, 20))
def test_a_ring_holds_the_last_rows_however_they_come(sizes, capacity):
    ring = Ring(np.zeros(0), capacity)
    given_so_far = 0
    for size in sizes:
        ring.append(np.arange(given_so_far, given_so_far + size))
        given_so_far += size
        assert ring.last().tolist() == list(range(given_so_far))[-capacity:]
        assert ring.last(3).tolist() == list(range(given_so_far))[-min(capacity, 3) :]


def test_rows_gaps_times_and_new_nodes_are_kept_and_saved(tmp_path):
    days = pd.date_range("2024-01-01", periods=20)
    model = gs.RollingLaplacian()
    model.learn_many(pd.DataFrame({"b": np.arange(20.0)}, days))
    model.mark_gap()
    model.learn_one({"a": 7.0, "b": 20.0})
    model.save(tmp_path / "model")
    recent = gs.load(tmp_path / "model")._monitor.recent
    np.testing.assert_array_equal(recent.values.last(2), [[np.nan, 19], [7, 20]])
    assert recent.last_gaps(3).tolist() == [False, False, True]
    assert [recent.time_of(row) for row in (3, 20)] == [days[3], 20]
    assert recent.spacing() == 24 * 3600
