import io
import os
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import graphstream as gs
from graphstream.core.source import paced


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("graphstream_plugins.tables.text.POLL", 0.005)


def until_quiet(blocks, seconds=3):
    """The rows that come before some quiet seconds on end."""
    frames, quiet = [], 0
    for block in blocks:
        frames += [block.to_frame()] if len(block) else []
        quiet = 0 if len(block) else quiet + 1
        if quiet == seconds:
            break
    return frames


def long(prices):
    return prices.stack().rename_axis(["date", "ticker"]).rename("close").to_csv()


@pytest.mark.parametrize("write", [pd.DataFrame.to_csv, long])
def test_a_followed_file_gives_each_row_once_and_no_half_line(
    write, prices, tmp_path, assert_returns
):
    path, text = tmp_path / "prices.csv", write(prices)
    path.touch()
    blocks = gs.open_source(path, follow=True).blocks()
    frames = until_quiet(blocks)
    for start in range(0, len(text), 503):
        with path.open("a") as file:
            file.write(text[start : start + 503])
        frames += until_quiet(blocks)
    assert_returns(pd.concat(frames), prices)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", pd.DataFrame.to_csv),
        ("a.csv", lambda p, path: p[::-1].to_csv(path)),
        ("a.pq", pd.DataFrame.to_parquet),
    ],
)
def test_a_followed_file_may_be_written_anew_and_readjusted(
    name, save, prices, tmp_path, assert_returns
):
    save(prices[:40], tmp_path / name)
    blocks = gs.open_source(tmp_path / name, follow=True).blocks()
    frames = until_quiet(blocks)
    save(prices * 0.9, tmp_path / name)
    assert_returns(pd.concat(frames + until_quiet(blocks, 5)), prices)


def test_a_followed_bar_of_today_waits(prices, tmp_path, assert_returns):
    prices.index = pd.date_range(end=pd.Timestamp.now().normalize(), periods=60)
    prices.to_csv(tmp_path / "a.csv")
    assert_returns(
        pd.concat(until_quiet(gs.open_source(tmp_path / "a.csv", follow=True).blocks())),
        prices[:-1],
    )


@pytest.fixture
def pipe(monkeypatch):
    """The writing end of standard input."""
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "w", buffering=1) as feed:
        monkeypatch.setattr("sys.stdin", stdin)
        yield feed


def test_piped_rows_arrive_before_the_pipe_closes(pipe, prices, assert_returns):
    source = gs.open_source("-")
    blocks = source.blocks()
    pipe.write(prices[:40].to_csv())
    frames = until_quiet(blocks, 10)
    assert_returns(pd.concat(frames), prices[:40])
    pipe.write(prices[5:6].to_csv(header=False) + prices[40:].to_csv(header=False).rstrip())
    pipe.close()
    assert_returns(pd.concat(frames + [block.to_frame() for block in blocks if len(block)]), prices)
    assert any("came after their time" in line for line in source.report.lines())


def test_a_pipe_that_goes_far_back_in_time_is_refused(pipe, prices):
    blocks = gs.open_source("-").blocks()
    pipe.write(long(prices[["ACME"]]))
    until_quiet(blocks, 10)
    pipe.write(long(prices[["BOLT"]]).partition("\n")[2])
    pipe.close()
    with pytest.raises(gs.GraphstreamError, match="in time order"):
        list(blocks)


def test_empty_standard_input_is_refused(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    with pytest.raises(gs.GraphstreamError, match="empty"):
        gs.open_source("-").to_frame()


def test_a_file_that_has_grown_gives_the_same_earlier_rows(prices, tmp_path):
    prices.iloc[44:, 0] /= 4
    prices.iloc[38:41, 1] = np.nan
    path, passes = tmp_path / "a.csv", []
    for rows in (10, 40, 45, 60):
        prices[:rows].to_csv(path)
        source = gs.open_source(path)
        passes.append((source.to_frame(), source.identity()))
    for frame, identity in passes:
        pd.testing.assert_frame_equal(frame, passes[-1][0][: len(frame)])
        assert identity == passes[-1][1]


def test_replay_spaces_the_rows_evenly(prices, monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr("graphstream.core.source.time", clock := Clock())
    assert [clock.now for _ in gs.open_source(prices, speed=4)] == [at / 4 for at in range(59)]
    slow = paced([gs.Block(prices.index[:2], tuple(prices), prices[:2].to_numpy())], 0.25)
    assert [len(block) for block in slow] == [1, 0, 0, 0, 1]


def test_a_table_in_time_order_streams_in_flat_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("graphstream_plugins.tables.text.PIECE", 1 << 17)
    monkeypatch.setattr("graphstream_plugins.sources.files.rows.stream._AT_HAND", 1000)
    peaks = []
    for rows in (30_000, 200_000):
        lines = (f"{at},{name},{at % 7 - 3}\n" for at in range(rows) for name in "ab")
        (tmp_path / "a.csv").write_text("step,series,value\n" + "".join(lines))
        tracemalloc.start()
        assert sum(map(len, gs.open_source(tmp_path / "a.csv").blocks())) == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("layout", ["wide", "reversed", "long", "by ticker", "folder"])
def test_the_length_is_known_by_the_first_block(prices, tmp_path, request, layout, streams):
    if streams:
        request.getfixturevalue("small_pieces")
    long = prices.stack().rename_axis(["Date", "Ticker"]).rename("Close")
    tables = {
        "wide": prices,
        "reversed": prices[::-1],
        "long": long,
        "by ticker": long.sort_index(level="Ticker"),
    }
    for name, table in prices.items() if layout == "folder" else [("all", tables[layout])]:
        table.to_csv(tmp_path / f"{name}.csv")
    source = gs.open_source(tmp_path)
    next(source.blocks())
    assert source.length == len(source.to_frame()) == 59


def test_the_length_keeps_to_the_start_and_the_end_and_is_unknown_while_following(prices, tmp_path):
    prices.to_csv(tmp_path / "a.csv")
    part = gs.open_source(tmp_path / "a.csv", start=prices.index[10], end=prices.index[49])
    followed = gs.open_source(tmp_path / "a.csv", follow=True)
    for source in (part, followed):
        next(source.blocks())
    assert (part.length, followed.length) == (39, None)


def followed(path, **options):
    source = gs.open_source(path, follow=True, **options)
    blocks = source.blocks()
    return source, blocks, until_quiet(blocks)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("only_new_rows", [False, True])
def test_a_folder_refreshed_one_file_at_a_time_loses_no_row(
    only_new_rows, prices, tmp_path, assert_returns
):
    for name in prices:
        prices[name][:40].rename("Close").to_csv(tmp_path / f"{name}.csv")
    source, blocks, frames = followed(tmp_path)
    for start, end in ((40, 41), (41, 60)):
        for name in prices:
            rows = prices[name][start if only_new_rows else 0 : end]
            rows.rename("Close").to_csv(tmp_path / f"{name}.csv")
            frames += until_quiet(blocks, 4)
            assert (
                source.status == "waiting for rows" if name == "CORE" else "CORE" in source.status
            )
    assert_returns(pd.concat(frames), prices)


def test_a_file_that_stays_behind_is_given_up_and_named(
    prices, tmp_path, monkeypatch, assert_returns
):
    monkeypatch.setattr("graphstream_plugins.sources.files.rows.stragglers._LONGEST_PATIENCE", 3)
    for name in prices:
        prices[name][:40].to_csv(tmp_path / f"{name}.csv")
    source, blocks, frames = followed(tmp_path)
    prices.iloc[40:, 2] = np.nan
    for name in ("ACME", "BOLT"):
        prices[name].to_csv(tmp_path / f"{name}.csv")
    assert_returns(pd.concat(frames + until_quiet(blocks, 8)), prices)
    assert any("no longer waited for (1): CORE" in line for line in source.report.lines())


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("rotation", ["rename", "copy and truncate", "delete"])
def test_rotation_loses_no_row_and_no_name(rotation, header, prices, tmp_path, assert_returns):
    if rotation == "delete" and os.name == "nt":
        pytest.skip("Windows keeps no deleted file open")
    path = tmp_path / "prices.csv"
    prices[:40].to_csv(path)
    _, blocks, frames = followed(path)
    append(path, prices[40:45].to_csv(header=False))
    if rotation == "rename":
        path.rename(tmp_path / "prices.csv.1")
    elif rotation == "delete":
        path.unlink()
    else:
        (tmp_path / "prices.csv.1").write_bytes(path.read_bytes())
    prices[45:46].to_csv(path, header=header)
    frames += until_quiet(blocks)
    append(path, prices[46:].to_csv(header=False))
    assert_returns(pd.concat(frames + until_quiet(blocks)), prices)


@pytest.mark.parametrize("write", [lambda p: p.to_csv(date_format="%d/%m/%Y"), long])
def test_a_file_may_be_rewritten_with_only_its_latest_row(write, prices, tmp_path, assert_returns):
    path = tmp_path / "prices.csv"
    path.write_text(write(prices[:40]))
    _, blocks, frames = followed(path)
    for row in range(40, 48):  # into March, whose first days fit both orders
        path.write_text(write(prices[row : row + 1]))
        frames += until_quiet(blocks, 2)
    assert_returns(pd.concat(frames), prices[:48])


def test_rows_without_a_time_are_counted_on_after_a_truncation(tmp_path):
    signal = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    signal[:40].to_csv(tmp_path / "a.csv", index=False)
    _, blocks, frames = followed(tmp_path / "a.csv")
    signal[40:].to_csv(tmp_path / "a.csv", index=False, header=False)
    frame = pd.concat(frames + until_quiet(blocks))
    pd.testing.assert_frame_equal(frame, signal, check_index_type=False)


def test_bad_cells_and_lines_are_named_and_end_no_live_run(prices, tmp_path, assert_returns):
    path = tmp_path / "prices.csv"
    prices[:40].to_csv(path)
    source, blocks, frames = followed(path)
    marked = prices.astype(object)
    marked.iloc[45, 1] = "halted"
    faults = "soon,1,2,3\n2023-02-25,1,2,3,4\n2203-02-27,1,2,3\n"
    append(path, faults)
    frames += until_quiet(blocks)
    append(path, marked[40:].to_csv(header=False))
    prices.iloc[45, 1] = np.nan
    assert_returns(pd.concat(frames + until_quiet(blocks)), prices)
    report = "\n".join(source.report.lines())
    assert all(word in report for word in ("'halted'", "line 42", "line 43", "2203-02-27"))


def test_a_file_that_cannot_be_read_for_a_while_ends_no_live_run(prices, tmp_path, assert_returns):
    path = tmp_path / "prices.csv"
    prices[:40].to_csv(path)
    source, blocks, frames = followed(path)
    path.write_text("Too many requests\n")
    frames += until_quiet(blocks)
    assert "mended" in source.status
    prices.to_csv(path)
    assert_returns(pd.concat(frames + until_quiet(blocks)), prices)
