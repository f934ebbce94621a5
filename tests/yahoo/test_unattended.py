"""A job that is left alone: late closes, few requests, many tickers, and a truthful status."""

import threading
import time

import numpy as np
import pandas as pd
import pytest
from yahoo.fake_yahoo import DAY, NASDAQ, Streamer, epoch, frame, price

import graphstream as gs
from graphstream_plugins.sources.yahoo import client, ticks

DAYS = {"start": "2024-03-01", "end": "2024-03-20"}
MINUTES = {"interval": "1m", "start": "2024-03-13 14:50", "end": "2024-03-13 15:10"}


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr("graphstream_plugins.sources.yahoo.final.HEARTBEAT", 1800)
    monkeypatch.setattr(client, "HEARTBEAT", 1800)


def delay_closes(yahoo, hours):
    yahoo.quiet = lambda ticker, opens: ticker == "BBB" and yahoo.now < opens + (6.5 + hours) * 3600


def requests_of(yahoo):
    return [(ticker, time) for ticker, time, query in yahoo.asked if "period1" in query]


def many(yahoo, count):
    yahoo.listings |= {f"T{n}": NASDAQ for n in range(count)}
    return ",".join(f"T{n}" for n in range(count))


@pytest.mark.parametrize(
    ("tickers", "hours"), [("BBB", 17.5), ("AAA,BBB,LLL.L", 2), ("BBB,BIT-USD,EURUSD=X", 17.5)]
)
def test_following_loses_no_late_close(yahoo, hurried, tickers, hours):
    yahoo.now = epoch("2024-03-14 18:00")
    delay_closes(yahoo, hours)
    followed = yahoo.open(tickers, follow=True, **DAYS).to_frame()
    yahoo.now += 9 * DAY
    pd.testing.assert_frame_equal(followed, yahoo.open(tickers, **DAYS).to_frame())
    assert followed.notna().all().all()


def test_a_morning_job_loses_no_close_that_is_null_until_the_open(yahoo, tmp_path):
    delay_closes(yahoo, 17.5)
    for day in pd.bdate_range("2024-03-13", "2024-03-19"):
        yahoo.now = epoch(day) + 8 * 3600
        source = yahoo.open(start="2024-01-01", cache=tmp_path)
        model = gs.KernelSVARM()
        list(gs.track(source, model, store=tmp_path / "run.db"))
    assert "no close yet for (1): BBB" in " ".join(source.report.lines())
    yahoo.now += 7 * 3600
    clean = gs.KernelSVARM()
    clean.learn_many(yahoo.open(start="2024-01-01"))
    model = gs.KernelSVARM()
    list(gs.track(yahoo.open(start="2024-01-01", cache=tmp_path), model, store=tmp_path / "run.db"))
    assert model.n_rows == clean.n_rows
    assert model.forecast_one() == pytest.approx(clean.forecast_one())


@pytest.mark.parametrize(
    ("before", "after"), [("AAA,BBB", "AAA,BBB,LLL.L"), ("AAA,BBB,LLL.L", "AAA,BBB")]
)
def test_a_store_goes_on_with_other_tickers(yahoo, tmp_path, before, after):
    for tickers in (before, after):
        yahoo.now += DAY
        model = gs.KernelSVARM()
        list(gs.track(yahoo.open(tickers, start="2024-01-01"), model, store=tmp_path / "run.db"))
    clean = gs.KernelSVARM()
    clean.learn_many(yahoo.open(after, start="2024-01-01"))
    assert model.forecast_one() == pytest.approx(clean.forecast_one())


def test_a_period_that_comes_to_start_on_a_coins_weekend_revises_nothing(yahoo, tmp_path):
    yahoo.now = epoch("2024-03-14 08:00")
    for _ in range(3):  # the period starts on a Thursday, a Friday and a Saturday
        model = gs.KernelSVARM()
        list(
            gs.track(yahoo.open("AAA,BBB,BIT-USD", period="8wk"), model, store=tmp_path / "run.db")
        )
        yahoo.now += DAY
    assert model.n_rows == len(pd.bdate_range("2024-01-19", "2024-03-15"))


def test_a_ticker_that_has_stopped_delays_one_row_and_is_named(yahoo, hurried):
    yahoo.quiet = lambda ticker, time: ticker == "BBB" and time > epoch("2024-03-14")
    source = yahoo.open(follow=True, **DAYS)
    troubles = {source.trouble for _ in source.blocks()}
    assert {"", "no recent price of BBB", "waiting for the close of BBB"} <= troubles
    assert yahoo.now < epoch("2024-03-19 22:00")


def test_daily_bars_cost_one_request_a_trading_day(yahoo, hurried):
    yahoo.open(follow=True, **DAYS).to_frame()
    polls = pd.to_datetime(
        [time for ticker, time in requests_of(yahoo) if ticker == "AAA"], unit="s"
    )
    assert polls[1:].day.tolist() == [13, 14, 15, 18, 19]


def test_a_weekend_costs_no_request_and_is_not_late(yahoo, hurried):
    yahoo.now = epoch("2024-03-16 12:00")
    source = yahoo.open(follow=True, interval="5m", start="2024-03-15", end="2024-03-18 13:35")
    expected = {yahoo.now + wait for _ in source.blocks() if (wait := source.next_row_in())}
    assert epoch("2024-03-18 13:35:03") in expected
    assert min(expected) == epoch("2024-03-18 13:35:03")
    assert len(requests_of(yahoo)) == 4


def test_a_closed_exchange_is_not_polled_beside_an_open_one(yahoo):
    yahoo.now = epoch("2024-03-13 22:00:20")
    options = {"interval": "1m", "start": "2024-03-13 19:00", "end": "2024-03-13 22:05"}
    yahoo.open("AAA,BIT-USD", follow=True, **options).to_frame()
    assert [ticker for ticker, _ in requests_of(yahoo)].count("AAA") == 1


def test_a_long_list_is_paced(yahoo, monkeypatch):
    monkeypatch.setattr(client, "_BURST", 10)
    monkeypatch.setattr(client, "_BATCH", 5)
    began = yahoo.now
    assert yahoo.open(many(yahoo, 20), period="5d").to_frame().shape[1] == 20
    assert [time - began for _, time in requests_of(yahoo)] == [0] * 10 + [1] * 5 + [2] * 5


def test_an_empty_reply_for_a_range_that_has_ended_is_not_cached(yahoo, tmp_path):
    options = {"start": "2024-01-02", "end": "2024-02-01", "cache": tmp_path}
    yahoo.quiet = lambda ticker, time: ticker == "BBB"
    assert yahoo.open(**options).to_frame().BBB.isna().all()
    yahoo.quiet = lambda ticker, time: False
    assert yahoo.open(**options).to_frame().BBB.notna().all()
    yahoo.asked.clear()
    yahoo.now += 3600
    yahoo.open(**options).to_frame()
    assert not yahoo.asked


def test_a_silent_ticker_is_named_while_it_lasts_and_a_sound_feed_is_never_late(yahoo):
    silence = range(epoch("2024-03-13 15:01"), epoch("2024-03-13 15:06"))
    yahoo.quiet = lambda ticker, time: ticker == "BBB" and time in silence
    source = yahoo.open(follow=True, **MINUTES)
    named = set()
    for block in source.blocks():
        if not len(block):
            assert 0 < source.next_row_in() <= 60
            assert ("BBB" in source.status) == ("BBB" in source.trouble)
            named |= {int(yahoo.now // 60 % 60)} if source.trouble else set()
    assert named == {4, 5, 6, 7}


@pytest.mark.parametrize(("fault", "said"), [(429, "limiting requests"), (500, "an error page")])
def test_an_outage_is_the_trouble_while_it_lasts(yahoo, fault, said):
    outage = range(epoch("2024-03-13 15:02"), epoch("2024-03-13 15:04"))
    yahoo.fault = lambda ticker: fault if yahoo.now in outage else None
    source = yahoo.open(follow=True, **MINUTES)
    seen = {yahoo.time(): (source.trouble, source.next_row_in()) for _ in source.blocks()}
    trouble, wait = seen[epoch("2024-03-13 15:03:03")]
    assert said in trouble
    assert wait == -60
    assert seen[epoch("2024-03-13 15:06")] == ("", 3)


def test_a_hang_is_the_trouble(yahoo, monkeypatch):
    monkeypatch.setattr(client, "_HANG", 0)
    monkeypatch.setattr(client, "HEARTBEAT", 0.05)
    answer = threading.Event()
    yahoo.fault = lambda ticker: None if answer.wait(20) else 500
    source = yahoo.open(follow=True, **MINUTES)
    blocks = source.blocks()
    next(blocks)
    assert source.trouble == "Yahoo is not answering"
    answer.set()
    next(block for block in blocks if len(block))
    assert not source.trouble


def test_the_stream_is_chosen_where_polling_cannot_keep_up(yahoo):
    tickers = many(yahoo, 61)
    live = {"follow": True, "interval": "1m", "url": "ws://127.0.0.1:1"}
    assert yahoo.open(tickers, **live).stream
    for change in ({"interval": "5m"}, {"stream": False}, {"measure": "range"}, {"url": None}):
        assert not yahoo.open(tickers, **live | change).stream


def test_tickers_past_a_connections_limit_are_streamed(yahoo, monkeypatch):
    streamer, read = Streamer(), threading.Semaphore(0)
    assert streamer.most == ticks._MOST_SYMBOLS
    streamer.most = 3
    monkeypatch.setattr(ticks, "_MOST_SYMBOLS", 3)
    add = ticks.TickAggregator.add
    monkeypatch.setattr(ticks.TickAggregator, "add", lambda *tick: (add(*tick), read.release()))

    def each_second():
        while len(streamer.served) < 2:
            time.sleep(0.01)
        if yahoo.now % 60 in (3, 59):
            for connection, tickers in streamer.served.items():
                for ticker in tickers:
                    connection.send(frame(ticker, yahoo.now, price(ticker, yahoo.now)))
                    assert read.acquire(timeout=20)

    yahoo.each_second = each_second
    options = MINUTES | {"start": "2024-03-13 14:58", "end": "2024-03-13 15:05"}
    try:
        rows = yahoo.open(many(yahoo, 4), stream=True, url=streamer.url, **options).to_frame()
    finally:
        streamer.server.shutdown()
    assert rows.count().tolist() == [6] * 4
    assert max(time for _, time in requests_of(yahoo)) < epoch("2024-03-13 15:04")


def test_a_crash_of_eighty_percent_is_kept(yahoo):
    yahoo.price = lambda ticker, time: 20 if time > epoch("2024-03-06") else 100
    assert yahoo.open("AAA", period="2mo").to_frame().AAA.min() == pytest.approx(np.log(0.2))


@pytest.mark.parametrize("options", [{"period": "1mo"}, MINUTES | {"follow": True}])
def test_the_range_comes_from_each_bars_high_and_low(yahoo, tmp_path, options):
    yahoo.spread = {"AAA": 1.02, "BBB": 1}.get
    for _ in range(2):  # the second pass reads the cache
        source = yahoo.open(measure="range", cache=tmp_path, **options)
        rows = source.to_frame()
        np.testing.assert_allclose(rows.AAA, np.log(np.log(1.02) ** 2 / np.log(16)))
        assert f"zero or invalid are missing ({len(rows)}): BBB" in " ".join(source.report.lines())
