import signal

import pandas as pd
import pytest
from loop.toys import Products, Recorder, Rows, assert_same, noise

import graphstream as gs
from graphstream.runtime import interrupts


@pytest.fixture(autouse=True)
def usual_handler():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler


def press():
    signal.raise_signal(signal.SIGINT)


class Pressed(Products):
    """Ctrl-C comes half-way through a row."""

    def fail(self):
        press()


class PressedTwice(Products):
    def fail(self):
        press()
        press()


def test_ctrl_c_ends_a_live_source_with_a_closing_snapshot():
    source, sink = Rows(noise(), live=True, after={28: press}), Recorder()
    graphs = list(gs.track(source, Products(), out=sink))
    assert_same(graphs, gs.track(Rows(noise()[:28]), Products()))
    assert (sink.graphs, sink.ending, source.closed) == (graphs, "closed", True)


@pytest.mark.parametrize("model", [Pressed, PressedTwice])
def test_ctrl_c_and_its_duplicate_never_leave_half_a_row_learned(model):
    graphs = list(gs.track(Rows(noise(), live=True), model(fail_at=23)))
    assert_same(graphs, gs.track(Rows(noise()[:28]), Products()))


def test_a_second_ctrl_c_stops_at_once_and_stores_nothing_half_done(tmp_path, monkeypatch):
    monkeypatch.setattr(interrupts, "_DUPLICATE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        list(gs.track(Rows(noise()), PressedTwice(fail_at=23), store=tmp_path / "run.db"))
    assert_same(gs.History(tmp_path / "run.db"), gs.track(Rows(noise()[:20]), Products()))


def test_ctrl_c_on_a_file_is_raised_and_replaces_no_earlier_output(tmp_path, caplog):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        list(gs.track(Rows(noise(), after={28: press}), Products(), out=[old, new]))
    assert old.read_text() == "earlier"
    assert "left as it was" in caplog.text
    assert pd.read_csv(new, parse_dates=["time"])["time"].max() == noise().index[27]


def test_ctrl_c_in_the_callers_own_code_is_not_held_back():
    source, sink = Rows(noise(), live=True), Recorder()

    def consume():
        for _ in gs.track(source, Products(), out=sink):
            press()

    with pytest.raises(KeyboardInterrupt):
        consume()
    assert (len(sink.graphs), sink.ending, source.closed) == (1, "closed", True)


def test_ctrl_c_between_two_steps_ends_a_live_run_cleanly():
    sink = Recorder()
    run = gs.track(Rows(noise(), live=True), Products(), out=sink)
    next(run)
    with pytest.raises(StopIteration):
        run.throw(KeyboardInterrupt())
    assert sink.ending == "closed"


def test_ctrl_c_during_the_warm_up_is_no_error(caplog):
    assert not list(gs.track(Rows(noise(), 3, live=True, after={3: press}), Products()))
    assert "Stopped before the first graph" in caplog.text
