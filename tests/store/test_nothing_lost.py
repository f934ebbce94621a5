import json
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import pytest
from loop.toys import Products, Rows, noise

import graphstream as gs
from graphstream.store import database, journal


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(frame, store="run.db", **options):
    return list(gs.track(Rows(frame), Products(), store=store, **options))


def test_daily_runs_tell_each_event_once_and_keep_each_days_snapshot():
    frame = noise(90)
    told = []
    for end in range(50, 91):
        run(frame[:end], on_event=told.append, out="events.jsonl")
    history = gs.History("run.db")
    assert len(told) > 3
    assert told == [event for graph in history for event in graph.events]
    written = [json.loads(line) for line in Path("events.jsonl").read_text().splitlines()]
    assert [(event["type"], event["time"]) for event in written] == [
        (event["type"], event["time"].isoformat()) for event in told
    ]
    edges = history.events().query("type.str.startswith('edge')")
    for _, kinds in edges.groupby(["source", "target"])["type"]:
        assert (kinds != kinds.shift()).all()
    for day in frame.index[49:]:
        assert list(gs.History.open("run.db", day, day).times) == [day]


@pytest.mark.parametrize("name", ["edges.csv", "all.jsonl", "events.jsonl"])
def test_a_file_of_lines_keeps_what_the_store_no_longer_retains(name):
    for end in (60, 63, 63, 95):
        run(noise()[:end], keep=2, out=name)
        run(noise()[:end], "whole.db", out=f"whole.{name}")
    assert Path(name).read_text() == Path(f"whole.{name}").read_text() != ""
    assert not list(Path().glob("earlier*"))


def test_any_other_export_is_set_aside_once(caplog):
    run(noise()[:60], keep=2, out="edges.parquet")
    whole = Path("edges.parquet").read_bytes()
    run(noise()[:60], keep=2, out="edges.parquet")
    assert Path("edges.parquet").read_bytes() == whole
    for end in (70, 80):
        run(noise()[:end], keep=2, out="edges.parquet")
    assert [path.read_bytes() for path in Path().glob("earlier*")] == [whole]
    assert "now in earlier1.edges.parquet" in caplog.text
    assert pd.read_parquet("edges.parquet")["time"].nunique() == 3


def test_a_file_that_the_store_does_not_know_is_set_aside_and_not_added_to():
    run(noise()[:60], keep=2)
    Path("edges.csv").write_text("mine")
    run(noise(), keep=2, out="edges.csv")
    assert Path("earlier1.edges.csv").read_text() == "mine"
    assert Path("edges.csv").read_text().startswith("time")


def test_a_store_does_not_grow_with_series_that_have_left(monkeypatch):
    monkeypatch.setattr(journal, "KEPT_ROWS", 100)
    sizes = []
    for n_rows in (3000, 9000):
        row = np.arange(n_rows)[:, None]
        is_listed = row // 40 == np.arange(n_rows // 10) // 4  # four new series every 40 rows
        frame = noise(n_rows, nodes=range(n_rows // 10)).where(is_listed)
        store = Path(f"{n_rows}.db")
        list(gs.track(Rows(frame, 50), Products(patience=5), 50, store=store, keep=1))
        sizes.append(store.stat().st_size)
    assert sizes[1] <= 1.5 * sizes[0]


def test_a_finished_draft_stays_when_its_target_is_held_open(monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    run(noise(), None, out="free.csv")
    Path("held.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(gs.GraphstreamError, match=r"kept as held\.csv\.\w+\.partial"):
        run(noise(), None, out="held.csv")
    (draft,) = Path().glob("*.partial")
    assert draft.read_text() == Path("free.csv").read_text()
    assert Path("held.csv").read_text() == "old"


def test_the_address_of_a_windows_share_has_no_host():
    share = PureWindowsPath(r"\\server\share\my run.db")
    with pytest.raises(sqlite3.OperationalError, match="invalid uri authority"):
        sqlite3.connect(share.as_uri(), uri=True)
    assert database._address(share) == "file:////server/share/my%20run.db"
    assert database._address(PureWindowsPath(r"C:\run.db")) == "file:///C:/run.db"
    with closing(database.connect(Path("odd #?%.db"), "mode=rwc")):
        assert Path("odd #?%.db").exists()
