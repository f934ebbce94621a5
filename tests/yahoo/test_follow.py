"""However the bars arrive, following must give the rows that one download gives afterwards."""

import asyncio
import threading

import numpy as np
import pandas as pd
import pytest
import requests
from yahoo.fake_yahoo import Streamer, epoch, frame, price

import graphstream as gs
from graphstream_plugins.sources.yahoo import ticks

MINUTES = {"interval": "1m", "start": "2024-03-13 14:00", "end": "2024-03-13 15:10"}


def table(source):
    rows = list(source)
    return pd.DataFrame(
        [{**row, "gap": row.gap} for row in rows], [row.time for row in rows]
    ).sort_index(axis=1)


def check_against_a_download(yahoo, tickers="AAA,BBB", live=None, **options):
    source = yahoo.open(tickers, **(live or {"follow": True}), **options)
    followed, yahoo.live_requests, yahoo.ended = table(source), list(yahoo.asked), yahoo.now
    yahoo.now, yahoo.fault = yahoo.now + 3600, lambda ticker: None
    pd.testing.assert_frame_equal(followed, table(yahoo.open(tickers, **options)), atol=1e-12)
    return source


def test_polling_learns_each_bar_once_within_seconds_of_its_end(yahoo):
    check_against_a_download(yahoo, **MINUTES)
    assert 0 < yahoo.ended - epoch(MINUTES["end"]) < 5
    # Each ticker needs its history, and one poll for each of ten bars.
    assert sum(query["interval"] == "1m" for _, _, query in yahoo.live_requests) == 2 * (1 + 10)


def test_polling_waits_for_a_delayed_exchange(yahoo):
    check_against_a_download(yahoo, "AAA,LLL.L", **MINUTES | {"interval": "5m"})


def test_a_quiet_ticker_is_missing_and_holds_no_one_up(yahoo):
    yahoo.quiet = lambda ticker, time: ticker == "BBB" and time >= epoch("2024-03-13 15:03")
    check_against_a_download(yahoo, **MINUTES)
    assert yahoo.ended - epoch(MINUTES["end"]) < 5


def test_a_night_is_a_gap_with_few_polls_and_the_status_says_so(yahoo):
    yahoo.now, statuses = epoch("2024-03-13 19:50"), set()
    options = {"interval": "5m", "start": "2024-03-13", "end": "2024-03-14 13:45"}
    check_against_a_download(yahoo, "AAA", **options)
    assert len(yahoo.live_requests) < 90
    yahoo.now = epoch("2024-03-16 12:00")
    source = yahoo.open(interval="5m", period="2d", follow=True)
    for block, _ in zip(source.blocks(), range(50), strict=False):
        statuses |= set() if len(block) else {source.status}
    assert "markets closed" in statuses


def test_coins_are_followed_through_midnight(yahoo):
    yahoo.now = epoch("2024-03-13 23:48")
    check_against_a_download(
        yahoo, "BIT-USD", interval="5m", start="2024-03-13 22:00", end="2024-03-14 00:15"
    )


def test_daily_bars_are_followed_across_a_readjustment_with_no_false_jump(yahoo):
    yahoo.now, paid = epoch("2024-03-13 20:00"), epoch("2024-03-14 12:00")
    yahoo.price = lambda ticker, time: price(ticker, time) * (0.9 if yahoo.now > paid else 1)
    check_against_a_download(yahoo, "AAA", start="2024-03-01", end="2024-03-15")


@pytest.mark.parametrize("fault", [429, 500, 404, requests.ConnectionError()])
def test_an_outage_gets_back_off_and_back_fill(yahoo, fault):
    began = epoch("2024-03-13 15:02")
    yahoo.fault = lambda ticker: fault if began < yahoo.now < began + 300 else None
    source = check_against_a_download(yahoo, **MINUTES)
    tries = sorted({time for _, time, _ in yahoo.live_requests if began < time < began + 300})
    assert np.diff(tries).tolist() == [1, 2, 4, 8, 16, 32, 64, 120]
    assert "repeated after a wait" in " ".join(source.report.lines())


def test_an_outage_that_begins_within_a_poll_costs_no_ticker_a_bar(yahoo):
    began = epoch("2024-03-13 15:02:03")
    yahoo.fault = lambda ticker: (
        500 if began + (ticker == "AAA") <= yahoo.now < began + 100 else None
    )
    check_against_a_download(yahoo, **MINUTES)


def test_a_ticker_that_fails_for_minutes_is_missing_and_then_returns(yahoo):
    began = epoch("2024-03-13 15:02:30")
    yahoo.fault = lambda ticker: (
        500 if ticker == "BBB" and began < yahoo.now < began + 180 else None
    )
    found = yahoo.open(follow=True, **MINUTES).to_frame()
    assert found.index[found["BBB"].isna()].minute.tolist() == [2, 3, 4]
    assert found["AAA"].count() == 69


def test_a_slow_learner_skips_snapshots_and_never_rows(yahoo):
    learner, shown = gs.RollingLaplacian(window=10), []
    for graph in gs.track(yahoo.open(follow=True, **MINUTES), learner):
        shown.append(graph.info["rows"])
        yahoo.now += 240 * (graph.info["rows"] == 61)
    assert (shown, learner.n_rows) == ([21, 42, 59, 60, 61, 65, 66, 67, 68, 69], 69)


def test_ctrl_c_ends_cleanly_with_complete_outputs_even_in_a_running_event_loop(yahoo, tmp_path):
    def interrupt():
        if yahoo.now > epoch("2024-03-13 15:03:30"):
            raise KeyboardInterrupt

    async def notebook():
        source = yahoo.open(follow=True, interval="1m", period="1d")
        return list(gs.track(source, gs.RollingLaplacian(window=30), out=[tmp_path / "run.jsonl"]))

    yahoo.each_second = interrupt
    last = asyncio.run(notebook())[-1]
    assert last.time == pd.Timestamp("2024-03-13 15:02", tz="UTC")
    assert (
        pd.Timestamp(pd.read_json(tmp_path / "run.jsonl", lines=True)["time"].iloc[-1]) == last.time
    )


def test_a_stored_run_resumes_with_no_bar_missed_or_learned_twice(yahoo, tmp_path):
    def run(**options):
        source = yahoo.open(follow=True, **MINUTES | options)
        return list(gs.track(source, gs.RollingLaplacian(window=10), store=tmp_path / "run.db"))

    assert run(end="2024-03-13 15:03")[-1].info["rows"] == 62
    yahoo.now += 180
    assert run(start="2024-03-13 14:20")[-1].info["rows"] == 69


@pytest.fixture
def streamer(yahoo, monkeypatch):
    """Each simulated second waits until the real client has connected and read what was sent."""
    streamer, read, connected = Streamer(), threading.Semaphore(0), threading.Event()
    add, restart = ticks.TickAggregator.add, ticks.TickAggregator.restart

    def counted(self, tick):
        add(self, tick)
        read.release()

    def watched(self, **state):
        restart(self, **state)
        connected.set() if state["connected"] else connected.clear()

    def trades(now):
        return [
            frame(ticker, now, price(ticker, now))
            for ticker in ("AAA", "BBB")
            if not yahoo.quiet(ticker, now)
        ]

    def each_second():
        assert connected.wait(20)
        while not streamer.subscriptions:
            threading.Event().wait(0.01)
        messages = streamer.script(yahoo.now, trades(yahoo.now))
        if messages is None:
            connected.clear()
            streamer.subscriptions.clear()
            streamer.connection.close()
        for message in messages or ():
            streamer.connection.send(message)
            assert read.acquire(timeout=20)

    monkeypatch.setattr(ticks.TickAggregator, "add", counted)
    monkeypatch.setattr(ticks.TickAggregator, "restart", watched)
    streamer.script, yahoo.each_second = lambda now, trades: trades, each_second
    streamer.live = {"stream": True, "url": streamer.url}
    yield streamer
    streamer.server.shutdown()


def poll_minutes(yahoo):
    return sorted({int(time) // 60 % 60 for _, time, _ in yahoo.live_requests})


def test_ticks_take_over_from_polling_at_the_seam_inside_a_running_event_loop(yahoo, streamer):
    async def notebook():
        check_against_a_download(yahoo, live=streamer.live, **MINUTES)

    asyncio.run(notebook())
    assert (poll_minutes(yahoo), streamer.subscriptions[0]) == ([0, 1, 2], ["AAA", "BBB"])
    assert yahoo.ended - epoch(MINUTES["end"]) < 5
    assert not [thread for thread in threading.enumerate() if thread.name == "yahoo-keeper"]


def test_a_store_made_from_ticks_resumes_on_yahoos_own_bars(yahoo, streamer, tmp_path):
    def sampled(now, trades):
        return trades if now % 60 < 50 else []

    streamer.script = sampled
    source = yahoo.open(**streamer.live, **MINUTES | {"end": "2024-03-13 15:06"})
    list(gs.track(source, gs.KernelSVARM(), store=tmp_path / "run.db"))
    yahoo.now += 600
    model, clean = gs.KernelSVARM(), gs.KernelSVARM()
    list(gs.track(yahoo.open(**MINUTES), model, store=tmp_path / "run.db"))
    clean.learn_many(yahoo.open(**MINUTES))
    assert model.n_rows == 69
    assert model.forecast_one() == pytest.approx(clean.forecast_one())


def test_late_repeated_and_broken_ticks_change_no_bar(yahoo, streamer):
    def script(now, trades):
        odd = [
            frame("AAA", now - 1, price("AAA", now - 1)),
            frame("AAA", now - 90, 55),
            frame("AAA", now + 9000, 55),
            frame("AAA", now, 55, market_hours=2),
            frame("BBB", now, 0),
            frame("ZZZ", now, 55),
            '{"type": "pricing", "message": "/////w=="}',
            '{"type": "heartbeat"}',
        ]
        return trades + (trades + odd if now % 60 in (0, 59) else [])

    streamer.script = script
    source = check_against_a_download(yahoo, live=streamer.live, **MINUTES)
    assert "after their bar was final are left out" in " ".join(source.report.lines())
    assert poll_minutes(yahoo) == [0, 1, 2]


def test_a_quiet_ticker_in_the_stream_is_missing(yahoo, streamer):
    yahoo.quiet = lambda ticker, time: (
        ticker == "BBB" and time // 60 == epoch("2024-03-13 15:05") // 60
    )
    check_against_a_download(yahoo, live=streamer.live, **MINUTES)


def test_a_dropped_connection_is_opened_again_and_its_bars_are_back_filled(yahoo, streamer):
    streamer.script = lambda now, trades: None if now == epoch("2024-03-13 15:04:59") else trades
    check_against_a_download(yahoo, live=streamer.live, **MINUTES)
    assert 5 in poll_minutes(yahoo)
    assert max(poll_minutes(yahoo)) < 8


def test_a_stream_that_falls_silent_closes_no_bar_early(yahoo, streamer):
    streamer.script = lambda now, trades: trades if now < epoch("2024-03-13 15:04:30") else []
    check_against_a_download(yahoo, live=streamer.live, **MINUTES)


def test_ticks_after_the_close_make_no_bar(yahoo, streamer):
    yahoo.now = epoch("2024-03-13 19:55:20")
    check_against_a_download(
        yahoo, live=streamer.live, interval="1m", start="2024-03-13", end="2024-03-13 20:04"
    )


def test_ticks_that_wait_for_a_stalled_learner_are_bounded_and_left_to_polling(yahoo, monkeypatch):
    monkeypatch.setattr(ticks, "_MOST_BARS", 5)
    hours = {
        "AAA": ticks.TradingHours(
            "NMS", "America/New_York", epoch("2024-03-13 13:30"), epoch("2024-03-13 20:00")
        )
    }
    gathered, settled = ticks.TickAggregator(["AAA"], 60, hours, yahoo, gs.Report()), yahoo.now
    gathered.restart(connected=True)
    for _ in range(50):
        yahoo.now += 60
        gathered.add({"id": "AAA", "time": str(yahoo.now * 1000), "price": 100.0})
        assert len(gathered._bars) <= 5
    assert gathered.take(settled) == (None, settled)
