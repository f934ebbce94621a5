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
