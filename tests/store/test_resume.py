import contextlib
import copy
import os
import sqlite3

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loop.toys import Products, Recorder, Rows, assert_same, noise, on_schedule

import graphstream as gs
from graphstream import distributed
from graphstream.store import checkpoint, journal, reader, replay


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


def run(frame, path, learner=None, **options):
    source = frame if isinstance(frame, gs.Source) else Rows(frame)
    return list(gs.track(source, learner or Products(), store=path, **options))


def marked(frame):
    source = Rows(frame)
    source.annotations = [(time, "mark") for time in frame.index[::8]]
    source.sectors = {"a": "Banks"}
    return source


@given(st.lists(st.integers(5, 200), max_size=4), st.booleans())
def test_a_growing_source_gives_the_snapshots_of_one_run_and_the_last_of_each(
    tmp_path_factory, ends, checkpoints
):
    path, frame = tmp_path_factory.mktemp("store") / "run.db", noise(200)
    frame.iloc[:70, 3] = np.nan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint.Timer, "due", lambda *_: checkpoints)
        for end in [*sorted(ends), 200]:
            run(marked(frame[:end]), path)
    whole = list(gs.track(marked(frame), Products(), on_event=len))
    history = gs.History(path)
    assert [graph.info["rows"] for graph in history] == sorted({*ends, *range(10, 201, 10)})
    assert history.annotations == gs.History(whole).annotations
    for graph, other in zip(on_schedule(history), whole, strict=True):
        np.testing.assert_allclose(graph.scores(), other.scores())
    assert os.listdir(path.parent) == ["run.db"]


@pytest.mark.parametrize("learner", ["svarm", "gradient", "laplacian"])
@pytest.mark.parametrize("checkpoints", [False, True])
def test_every_learner_resumes_as_if_never_stopped(path, learner, checkpoints, monkeypatch):
    monkeypatch.setattr(checkpoint.Timer, "due", lambda *_: checkpoints)
    frame = gs.open_source("market", nodes=8, rows=520).to_frame()
    for end in (301, 400, 520):
        run(frame[:end], path, learner, every=50)
    assert_same(on_schedule(gs.History(path), 50), gs.track(Rows(frame), learner, 50), 1e-6)


class Ahead(contextlib.nullcontext):
    """Solves each snapshot three snapshots late, on a copy, as workers do."""

    def __init__(self, *_):
        super().__init__(self)

    def graphs(self, learner, due, live):
        copies = []
        for _ in due:
            copies.append(copy.deepcopy(learner))
            if len(copies) > 3:
                yield copies[0].graph(), copies.pop(0)
        yield from ((late.graph(), late) for late in copies)


def test_a_run_whose_learner_is_ahead_of_its_snapshots_resumes(path, monkeypatch):
    monkeypatch.setattr(distributed, "Workers", Ahead)
    monkeypatch.setattr(checkpoint.Timer, "due", lambda *_: True)
    graphs = gs.track(Rows(noise()), Products(), store=path, workers=2)
    assert [next(graphs).info["rows"] for _ in range(2)] == [10, 20]
    graphs.close()
    run(noise(), path, workers=2)
    assert_same(gs.History(path), gs.track(Rows(noise()), Products()))


def test_following_a_store_gives_each_new_snapshot_until_ctrl_c(path, monkeypatch):
    ends, sink = [38, 52, 52, 95], Recorder()

    def meanwhile(seconds):
        if not ends:
            raise KeyboardInterrupt
        run(noise()[: ends.pop(0)], path)

    run(noise()[:25], path)
    monkeypatch.setattr(replay.time, "sleep", meanwhile)
    replay.replay(path, [sink], follow=True)
    assert [graph.info["rows"] for graph in sink.graphs] == sorted(
        [*range(10, 91, 10), 25, 38, 52, 95]
    )
    assert sink.ending == "closed"


def test_only_new_snapshots_are_yielded_and_sinks_get_them_all(path):
    frame, sink, model = noise(), Recorder(), Products()
    run(frame[:35], path)
    assert [graph.info["rows"] for graph in run(frame[:52], path, model, out=sink)] == [40, 50, 52]
    assert [graph.info["rows"] for graph in sink.graphs] == [10, 20, 30, 35, 40, 50, 52]
    assert model.n_rows == 52


def test_a_run_with_no_new_rows_yields_nothing_and_still_fills_its_sinks(path):
    first, sink, events = run(noise(), path), Recorder(), []
    assert run(noise(), path, out=sink, on_event=events.append) == events == []
    assert_same(sink.graphs, first)
    assert_same(gs.History(path), first)


def test_a_yielded_snapshot_is_already_committed(path):
    for count, graph in enumerate(gs.track(Rows(noise()), Products(), store=path), 1):
        history = gs.History(path)
        assert len(history) == count
        assert_same([history[-1]], [graph])


def test_a_learner_that_was_trained_before_the_store_resumes_too(path):
    frame, model = noise(), Products()
    model.learn_many(frame[:20])
    run(frame[20:50], path, model)
    run(frame[20:], path)
    assert_same(gs.History(path), list(gs.track(Rows(frame), Products()))[2:])


def test_a_source_whose_start_has_moved_on_resumes(path):
    frame = noise()
    run(frame[:60], path)
    run(frame[45:], path)
    assert_same(gs.History(path), gs.track(Rows(frame), Products()))


def test_a_source_that_starts_after_the_store_resumes_across_a_gap(path, caplog):
    frame, model = noise(), Products()
    run(frame[:40], path)
    last = run(frame[60:], path)[-1]
    model.learn_many(frame[:40])
    model.mark_gap()
    model.learn_many(frame[60:])
    assert_same([last], [model.graph()])
    assert "No lag reaches across" in caplog.text


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(95),
        pd.Index(np.arange(95) / 256),
        pd.date_range("2021-03-12", periods=95, freq="h", tz="America/New_York"),
        pd.date_range("2021-03-12", periods=95, freq="s", tz="UTC", unit="ns"),
        pd.period_range("2000-01", periods=95, freq="M"),
    ],
)
def test_any_kind_of_time_and_of_name_resumes(path, index):
    frame = (
        noise()
        .set_axis(index)
        .set_axis(pd.Index([1, ("a", 2), "$", 2.5], tupleize_cols=False), axis=1)
    )
    run(frame[:40], path)
    run(frame, path)
    whole = gs.History(gs.track(Rows(frame), Products()))
    assert_same(gs.History(path), whole)
    assert gs.History(path).times.equals(whole.times)


def test_a_vendors_readjustment_is_no_obstacle(path, caplog):
    prices = 80 * np.exp(0.015 * noise(300).cumsum())

    def returns(quotes):
        return np.log(quotes.round(2)).diff()[1:]

    run(returns(prices[:250]), path)
    assert run(returns(prices * 0.993 / 4), path)[-1].info["rows"] == 299
    assert not caplog.text


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (noise(), {"learner": Products(patience=9)}, "patience was 250, and is now 9"),
        (noise(), {"learner": "laplacian"}, "learner was 'Products'"),
        (Rows(noise(), identity={"interval": "1h"}), {}, "different source: interval was None"),
        (noise(seed=1), {}, "different source: its values of 'a' differ"),
        (noise(30, seed=1), {}, "its values of 'a' differ"),
        (noise(6, seed=1), {}, "its values of 'a' differ"),
        (noise() * 100, {}, "values of 'a' differ"),
        (noise()[::2], {}, "at other times"),
        (noise().reset_index(drop=True), {}, "its times are like 0"),
        (noise().shift(-1000, "D"), {}, "has no row from"),
        (noise(nodes="wxyz").shift(1000, "D"), {}, "none of the series"),
    ],
)
def test_other_settings_and_other_sources_are_refused_and_change_nothing(
    path, source, options, cause
):
    run(noise()[:55], path)
    before = path.read_bytes()
    with pytest.raises(gs.GraphstreamError, match=cause):
        run(source, path, **options)
    assert path.read_bytes() == before


def test_a_second_writer_is_refused_and_the_first_goes_on(path):
    first = gs.track(Rows(noise()), Products(), store=path)
    graphs = [next(first)]
    (path.parent / "alias.db").symlink_to(path)
    for name in ("run.db", "alias.db"):
        with pytest.raises(gs.GraphstreamError, match="Another run is writing"):
            run(noise(), path.parent / name)
    graphs += first
    assert_same(gs.History(path), graphs)


def test_a_first_run_that_fails_leaves_no_store_to_refuse_the_next(path):
    with pytest.raises(gs.GraphstreamError, match="Too few rows"):
        run(noise(3), path)
    assert not os.listdir(path.parent)


@pytest.mark.parametrize("keep", [1, 3])
def test_retention_keeps_the_latest_snapshots_and_still_resumes(path, keep):
    issued = []
    for end in (35, 38, 95):
        issued += run(marked(noise()[:end]), path, keep=keep)
        assert_same(gs.History(path), issued[-keep:])
    whole = path.with_name("whole.db")
    for end in (35, 38, 95):
        run(marked(noise()[:end]), whole)
    assert [graph.events for graph in issued] == [graph.events for graph in gs.History(whole)]


def test_a_store_with_retention_stops_growing(path, monkeypatch):
    monkeypatch.setattr(checkpoint.Timer, "due", lambda *_: False)
    monkeypatch.setattr(journal, "KEPT_ROWS", 100)
    frame, sizes = noise(12000), []
    for end in (4000, 12000):
        run(Rows(frame[:end], 1000), path, keep=5, every=50)
        sizes.append(path.stat().st_size)
    assert sizes[1] <= 1.3 * sizes[0]
    with contextlib.closing(sqlite3.connect(path)) as tables:
        assert tables.execute("SELECT count(*) FROM snapshots").fetchone() == (5,)


def test_history_opens_a_range_of_times(path):
    graphs = run(noise(), path)
    assert_same(gs.History.open(path, graphs[2].time, graphs[4].time), graphs[2:5])
    assert_same(
        gs.History.open(path, "2020-02", "2020-02"), [g for g in graphs if g.time.month == 2]
    )
    assert_same(gs.History(path)[::-3], graphs[::-3])
    assert not gs.History.open(path, start="2030")
    with pytest.raises(gs.GraphstreamError, match="does not suit"):
        gs.History.open(path, start="soon")


def test_the_report_of_every_run_is_kept_with_each_step_once(path):
    for end, steps in ((40, {"Jumps": 1, "Zeros": 1}), (60, {"Jumps": 2})):
        source = Rows(noise()[:end])
        for step, count in steps.items():
            source.report.add(step, count)
        run(source, path)
    assert reader.facts(path)["report"]["lines"] == ["Jumps (2).", "Zeros (1)."]
