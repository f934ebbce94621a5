import asyncio
import os
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loop.toys import Products, Recorder, Rows, assert_same, noise

import graphstream as gs


def rows_of(graphs):
    return [graph.info["rows"] for graph in graphs]


def test_snapshots_fall_on_the_schedule_and_after_the_last_row():
    frame = noise(35)
    graphs = list(gs.track(Rows(frame), Products()))
    assert rows_of(graphs) == [10, 20, 30, 35]
    assert [graph.time for graph in graphs] == list(frame.index[[9, 19, 29, 34]])


def test_a_last_row_on_the_schedule_gets_one_snapshot():
    assert rows_of(gs.track(Rows(noise(20)), Products())) == [10, 20]


def test_no_snapshot_comes_before_the_learner_has_enough_rows():
    assert rows_of(gs.track(Rows(noise(8)), Products(), every=2)) == [6, 8]


@given(st.integers(1, 40), st.integers(1, 40))
def test_each_snapshot_is_that_of_learn_many_whatever_the_blocks(size, every):
    frame = noise(60)
    for graph in gs.track(Rows(frame, size), Products(), every):
        model = Products()
        model.learn_many(frame.loc[: graph.time])
        assert_same([graph], [model.graph()])


def test_the_learner_is_never_ahead_of_the_snapshot_just_yielded():
    model = Products()
    assert [model.n_rows for _ in gs.track(Rows(noise(25), 100), model)] == [10, 20, 25]


def test_a_learner_that_is_behind_skips_no_row_and_takes_a_snapshot_on_catching_up():
    model = Products()
    source = Rows(noise(60), 1, live=True)
    source.behind = lambda: 15 < model.n_rows < 45
    graphs = list(gs.track(source, model))
    assert rows_of(graphs) == [10, 45, 50, 60]
    assert_same(graphs[-1:], list(gs.track(Rows(noise(60)), Products()))[-1:])


def test_each_annotation_reaches_one_snapshot():
    source = Rows(noise(25))
    days = source.frame.index
    source.annotations = [
        (days[0], "first"),
        (days[9], "on it"),
        (days[10], "after"),
        (days[24], "last"),
    ]
    marks = [[text for _, text in graph.annotations] for graph in gs.track(source, Products())]
    assert marks == [["first", "on it"], ["after"], ["last"]]


def test_callbacks_get_every_graph_event_and_count():
    graphs, events, counts = [], [], []
    run = gs.track(
        Rows(noise(300)),
        Products(),
        on_graph=graphs.append,
        on_event=events.append,
        progress=counts.append,
    )
    assert list(run) == graphs
    assert events == [event for graph in graphs for event in graph.events]
    assert {"edge_appeared", "edge_vanished"} <= {event["type"] for event in events}
    assert counts == sorted(counts)
    assert counts[-1] == 300


def test_it_runs_inside_a_running_event_loop_and_in_a_thread():
    async def cell():
        return rows_of(gs.track(Rows(noise(15), live=True), Products()))

    found = []
    thread = threading.Thread(target=lambda: found.extend(asyncio.run(cell())))
    thread.start()
    thread.join()
    assert asyncio.run(cell()) == found == [10, 15]


def test_too_few_rows_are_refused_with_both_counts():
    with pytest.raises(gs.GraphstreamError, match="3 usable rows, and Products needs 5"):
        list(gs.track(Rows(noise(3)), Products()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": 0}, "every must be"),
        ({"learner": Products}, "name or an instance"),
        ({"learner": "svram"}, "Did you mean 'svarm'"),
        ({"keep": 3}, "Give a store"),
        ({"out": "edges.docx"}, r"one of: \.csv"),
        ({"out": "absent/edges.csv"}, "folder absent does not exist"),
        ({"out": "."}, "is a folder"),
        ({"out": ["a.csv", "./a.csv"]}, "would overwrite"),
        ({"out": "a.csv", "store": "a.csv"}, "would overwrite"),
        ({"store": "absent/run.db"}, "folder absent does not exist"),
    ],
)
def test_mistakes_are_refused_before_any_work(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gs.GraphstreamError, match=message):
        gs.track(Rows(noise()), **{"learner": Products()} | options)
    assert not os.listdir()


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("option", ["out", "store"])
def test_an_output_never_overwrites_an_input(link, option, tmp_path):
    noise().to_csv(tmp_path / "in.csv")
    link(tmp_path / "in.csv", tmp_path / "alias.csv")
    with pytest.raises(gs.GraphstreamError, match="would overwrite"):
        gs.track(tmp_path / "in.csv", Products(), **{option: tmp_path / "alias.csv"})


def test_a_failed_run_leaves_an_earlier_output_as_it_was(tmp_path):
    (tmp_path / "old.csv").write_text("earlier")
    source, sink = Rows(noise()), Recorder()
    with pytest.raises(RuntimeError, match="toy broke"):
        list(
            gs.track(
                source, Products(fail_at=50), out=[tmp_path / "old.csv", tmp_path / "new.csv", sink]
            )
        )
    assert os.listdir(tmp_path) == ["old.csv"]
    assert (tmp_path / "old.csv").read_text() == "earlier"
    assert (sink.ending, source.closed) == ("aborted", True)


def test_a_failed_live_run_keeps_what_it_has_written(tmp_path):
    with pytest.raises(RuntimeError):
        list(gs.track(Rows(noise(), live=True), Products(fail_at=55), out=tmp_path / "edges.csv"))
    assert (
        pd.read_csv(tmp_path / "edges.csv", parse_dates=["time"])["time"].max() == noise().index[49]
    )


def test_one_sink_that_cannot_close_does_not_stop_the_others():
    broken, sound = Recorder(), Recorder()
    broken.close = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        list(gs.track(Rows(noise()), Products(), out=[broken, sound]))
    assert (broken.ending, sound.ending) == ("aborted", "closed")


def test_a_refused_row_leaves_the_learner_as_it_was():
    model, twin = Products(), Products()
    for learner in (model, twin):
        learner.learn_many(noise(20))
    with pytest.raises(gs.GraphstreamError):
        model.learn_one({"a": 1.0, "new": 2.0, "b": "text"})
    with pytest.raises(gs.GraphstreamError, match="past the limit"):
        model.learn_block(gs.Block(pd.RangeIndex(1), tuple(range(100_001)), np.ones((1, 100_001))))
    assert_same([model.graph()], [twin.graph()])


@pytest.mark.parametrize("rows", [3, 40])
def test_a_source_whose_values_were_all_lost_gives_the_cause(rows):
    source = Rows(noise(rows) * float("nan"))
    source.report.add("No return reaches across a pause", rows)
    with pytest.raises(gs.GraphstreamError, match=r"usable value.*across a pause"):
        list(gs.track(source, Products()))
