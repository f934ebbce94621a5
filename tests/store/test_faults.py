import sqlite3
from contextlib import closing

import pytest
from loop.toys import Products, Rows, assert_same, noise

import graphstream as gs
from graphstream.store import database


@pytest.fixture
def path(tmp_path):
    list(gs.track(Rows(noise()[:50]), Products(), store=tmp_path / "run.db"))
    return tmp_path / "run.db"


def resume(path, rows=95):
    return list(gs.track(Rows(noise(rows)), Products(), store=path))


def execute(path, statement):
    with closing(sqlite3.connect(path)) as tables, tables:
        tables.execute(statement)


def assert_refused_untouched(path, cause):
    before = path.read_bytes()
    for use in (resume, lambda path: list(gs.History(path))):
        with pytest.raises(gs.GraphstreamError, match=cause):
            use(path)
    assert path.read_bytes() == before


def test_a_newer_store_is_refused(path):
    execute(path, "PRAGMA user_version = 99")
    assert_refused_untouched(path, "newer format version 99")


@pytest.mark.parametrize("share", [0.001, 0.3, 0.6, 0.99])
def test_a_cut_store_is_refused(path, share):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert_refused_untouched(path, "cut short or corrupt")


@pytest.mark.parametrize("text", ["x", "date,a\n" * 100])
def test_another_kind_of_file_is_refused(tmp_path, text):
    (tmp_path / "notes.db").write_text(text)
    assert_refused_untouched(tmp_path / "notes.db", "not a graphstream store")


def test_another_programs_database_is_refused(tmp_path):
    execute(tmp_path / "theirs.db", "CREATE TABLE orders (price)")
    assert_refused_untouched(tmp_path / "theirs.db", "not a graphstream store")


def test_one_changed_bit_in_a_snapshot_is_noticed_and_the_others_still_open(path):
    scores = gs.History(path)[2].arrays["scores"].tobytes()
    path.write_bytes(path.read_bytes().replace(scores, bytes([scores[0] ^ 1]) + scores[1:]))
    with pytest.raises(gs.GraphstreamError, match="checksum"):
        gs.History(path)[2]
    assert gs.History(path)[3].info["rows"] == 40


def test_a_file_left_empty_by_a_kill_is_a_new_store(tmp_path):
    (tmp_path / "run.db").touch()
    assert len(resume(tmp_path / "run.db")) == 10


def test_a_full_disk_keeps_what_was_committed_and_the_run_resumes(path, monkeypatch):
    connect = database.connect

    def cramped(*arguments):
        tables = connect(*arguments)
        tables.execute(
            f"PRAGMA max_page_count = {tables.execute('PRAGMA page_count').fetchone()[0] + 8}"
        )
        return tables

    with monkeypatch.context() as patch:
        patch.setattr(database, "connect", cramped)
        with pytest.raises(gs.GraphstreamError, match=r"disk is full.*committed is kept"):
            resume(path, 3000)
    whole, kept = list(gs.track(Rows(noise(3000)), Products())), len(gs.History(path))
    assert 5 < kept < 300
    assert_same(resume(path, 3000), whole[kept:])


def test_a_source_that_raises_keeps_what_was_committed(path):
    with pytest.raises(ZeroDivisionError):
        list(gs.track(Rows(noise(), after={77: lambda: 1 / 0}), Products(), store=path))
    assert gs.History(path)[-1].info["rows"] == 70
    resume(path)
    assert_same(gs.History(path), gs.track(Rows(noise()), Products()))


def test_a_snapshot_that_retention_has_dropped_is_not_mistaken_for_damage(path):
    history = gs.History(path)
    list(gs.track(Rows(noise()[:60]), Products(), store=path, keep=3))
    with pytest.raises(gs.GraphstreamError, match="no longer retains"):
        history[0]
    assert [graph.info["rows"] for graph in history] == [40, 50]
