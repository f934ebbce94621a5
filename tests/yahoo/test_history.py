import logging

import numpy as np
import pandas as pd
import pytest
import requests
import yfinance as yf
from yahoo.fake_yahoo import DAY, NASDAQ, epoch, price

import graphstream as gs
from graphstream.core.graph import edge_table


def notes(source):
    return " ".join(source.report.lines())


def daily_returns(ticker, first, last):
    return np.diff(
        np.log([price(ticker, ends - 1) for _, ends in NASDAQ.sessions(epoch(first), epoch(last))])
    )


def test_daily_bars_become_log_returns_without_todays_unfinished_bar(yahoo):
    source = yahoo.open(" aaa, BBB,AAA", start="2024-01-02")
    frame = source.to_frame()
    assert frame.index.tolist() == pd.bdate_range("2024-01-03", "2024-03-12").tolist()
    assert (list(frame), source.every, source.live) == (["AAA", "BBB"], 21, False)
    np.testing.assert_allclose(
        frame["BBB"], daily_returns("BBB", "2024-01-02 12:00", "2024-03-12 12:00")
    )
    assert "log returns" in notes(source)


@pytest.mark.parametrize(("now", "last"), [("20:10", "2024-03-12"), ("20:31", "2024-03-13")])
def test_a_day_is_final_half_an_hour_after_the_last_close(yahoo, now, last):
    yahoo.now = epoch(f"2024-03-13 {now}")
    assert yahoo.open("AAA,7777.T", period="1mo").to_frame().index[-1] == pd.Timestamp(last)


def test_daily_bars_of_far_exchanges_align_on_the_trading_date_and_end_is_left_out(yahoo):
    frame = yahoo.open("AAA,LLL.L,7777.T", start=20240201, end="2024-02-15").to_frame()
    assert frame.index.tolist() == pd.bdate_range("2024-02-02", "2024-02-14").tolist()
    assert frame.notna().all().all()


def test_the_adjusted_close_is_used(yahoo):
    chart = yahoo.chart

    def with_a_dividend(ticker, query):
        status, body = chart(ticker, query)
        prices = body["chart"]["result"][0]["indicators"]
        adjusted = prices["quote"][0]["close"]
        prices["adjclose"] = [{"adjclose": adjusted}]
        prices["quote"][0]["close"] = [1.05 * close for close in adjusted[:3]] + adjusted[3:]
        return status, body

    yahoo.chart = with_a_dividend
    found = yahoo.open(start="2024-03-04").to_frame()["AAA"]
    np.testing.assert_allclose(found, daily_returns("AAA", "2024-03-04 12:00", "2024-03-12 12:00"))


def test_a_holiday_on_one_exchange_is_missing_with_the_return_after_it(yahoo):
    yahoo.quiet = lambda ticker, time: (
        ticker == "LLL.L" and time // DAY == epoch("2024-03-06") // DAY
    )
    frame = yahoo.open("AAA,LLL.L", start="2024-03-01").to_frame()
    assert frame.index[frame["LLL.L"].isna()].day.tolist() == [6, 7]
    assert frame["AAA"].notna().all()


def test_minute_bars_are_fetched_within_yahoos_limits_with_a_gap_each_night(yahoo):
    source = yahoo.open("AAA", interval="1m", start="2023-01-01")
    (block,) = source.blocks()
    labels = np.concatenate(
        [np.arange(*s, 60) for s in NASDAQ.sessions(epoch("2024-02-13 12:00"), yahoo.now)]
    )
    labels = labels[labels < epoch("2024-03-13 15:00")]
    nights = np.diff(labels) > 60
    expected = np.where(
        nights, np.nan, np.diff(np.log([price("AAA", label + 59) for label in labels]))
    )
    assert list(block.times) == list(pd.to_datetime(labels[1:], unit="s", utc=True))
    np.testing.assert_allclose(block.values[:, 0], expected)
    np.testing.assert_array_equal(block.gaps, nights)
    assert "keeps 1m bars for 30 days, so they start on 2024-02-13" in notes(source)


def test_a_bar_of_a_delayed_exchange_is_not_final_when_the_clock_says_so(yahoo):
    frame = yahoo.open("AAA,LLL.L", interval="5m", period="1d").to_frame()
    assert frame.index[-1] == pd.Timestamp("2024-03-13 14:40", tz="UTC")
    assert frame.iloc[-1].notna().all()


def test_hourly_bars_that_start_at_different_minutes_are_refused(yahoo):
    with pytest.raises(gs.GraphstreamError, match="interval=15m"):
        yahoo.open("AAA,LLL.L", interval="1h", period="5d").to_frame()
    assert (
        yahoo.open("AAA,LLL.L", interval="30m", period="5d").to_frame().notna().all(axis=1).sum()
        > 10
    )


def test_an_edge_from_a_late_close_to_an_early_one_is_marked_as_clock_overlap(yahoo):
    source = yahoo.open("AAA,BBB,LLL.L", period="1mo")
    time = source.to_frame().index[-1]
    graph = gs.Graph(
        ["AAA", "BBB", "LLL.L"], edge_table([0, 2, 0], [2, 0, 1], 1, [3, 2, 1], True), True, time
    )
    source.mark(graph)
    assert graph.edges()["clock_overlap"].tolist() == [True, False, False]


def test_an_unknown_ticker_is_named_and_the_rest_go_on(yahoo):
    source = yahoo.open("NOPE,AAA,BBB", period="1mo")
    assert list(source.to_frame()) == ["AAA", "BBB"]
    assert "does not know these tickers, and the rest go on: NOPE" in notes(source)
    with pytest.raises(gs.GraphstreamError, match="does not know NOPE, NIX"):
        yahoo.open("NOPE,NIX").to_frame()


@pytest.mark.parametrize("fault", [500, "{}", '{"finance": {"error": 1}}', requests.Timeout()])
def test_a_ticker_that_alone_keeps_failing_is_named_and_the_rest_go_on(yahoo, fault):
    yahoo.open(period="5d").to_frame()  # yfinance now knows the time zones
    yahoo.fault = lambda ticker: fault if ticker == "AAA" else None
    source = yahoo.open(period="1mo")
    assert source.to_frame().count().to_dict() == {"AAA": 0, "BBB": 21}
    assert "keeps failing on some tickers, and the rest go on (1): AAA" in notes(source)


@pytest.mark.parametrize("fault", [429, 503, "Will be right back"])
def test_a_passing_fault_is_waited_out(yahoo, fault):
    over = yahoo.now + 3
    yahoo.fault = lambda ticker: fault if yahoo.now < over else None
    assert yahoo.open(period="1mo").to_frame().count().tolist() == [21, 21]
    assert sorted({time - over for _, time, _ in yahoo.asked}) == [-3, -2, 0]


def test_a_lasting_rate_limit_ends_in_a_clear_line_without_asking_for_every_ticker(yahoo):
    yahoo.fault = lambda ticker: 429
    with pytest.raises(gs.GraphstreamError, match=r"limiting requests. Wait"):
        yahoo.open(",".join(f"T{n}" for n in range(200))).to_frame()
    assert len({ticker for ticker, _, _ in yahoo.asked}) < 10


@pytest.mark.parametrize("follow", [False, True])
def test_no_network_gives_one_clear_line_and_leaves_yfinance_as_it_was(yahoo, caplog, follow):
    yahoo.fault = lambda ticker: requests.ConnectionError("no route")
    with caplog.at_level(logging.WARNING), pytest.raises(gs.GraphstreamError) as error:
        list(
            gs.track(
                yahoo.open(",".join(f"T{n}" for n in range(50)), follow=follow),
                gs.RollingLaplacian(),
            )
        )
    assert (
        str(error.value)
        == "Yahoo cannot be reached (ConnectionError). Check the network connection."
    )
    assert (caplog.messages, yf.config.debug.hide_exceptions) == ([], True)


@pytest.mark.parametrize(
    "options",
    [
        {"start": "2010-01-01", "end": "2011-01-01"},
        {"interval": "5m", "start": "2024-03-09", "end": "2024-03-10"},
    ],
)
def test_a_range_without_bars_is_not_taken_for_an_unknown_ticker(yahoo, options):
    with pytest.raises(gs.GraphstreamError, match=r"no finished .* bars in that range"):
        yahoo.open(**options).to_frame()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interval": "1min"}, "Did you mean '1m'"),
        ({"start": "01/02/2024"}, "like 2024-01-31"),
        ({"start": "2024-02-01", "end": "2024-01-01"}, "before end"),
        ({"start": "2030-01-01"}, "in the past"),
        ({"start": "2024-01-01", "period": "1y"}, "not both"),
        ({"period": "a while"}, "like 10d"),
        ({"interval": "1m", "end": "2023-01-01"}, "keeps 1m bars for 30 days"),
        ({"stream": True, "interval": "1d"}, "intraday bars only"),
        ({"values": "returns"}, "gives prices"),
        ({"measure": "vol"}, "volatility"),
    ],
)
def test_a_wrong_option_is_refused_before_any_request(yahoo, options, message):
    with pytest.raises(gs.GraphstreamError, match=message):
        yahoo.open(**options)
    assert not yahoo.asked


def test_the_cache_serves_a_repeat_and_a_narrower_range_until_a_new_bar_is_final(yahoo, tmp_path):
    first = yahoo.open(period="2mo", cache=tmp_path).to_frame()
    yahoo.asked.clear()
    yahoo.now += 3600
    pd.testing.assert_frame_equal(yahoo.open(period="2mo", cache=tmp_path).to_frame(), first)
    narrow = yahoo.open(start="2024-02-05", end="2024-02-20", cache=tmp_path).to_frame()
    pd.testing.assert_frame_equal(narrow, first.loc["2024-02-06":"2024-02-19"])
    assert not yahoo.asked
    yahoo.now += 6 * 3600
    later = yahoo.open(period="2mo", cache=tmp_path).to_frame()
    pd.testing.assert_frame_equal(later, yahoo.open(period="2mo").to_frame())
    assert len(later) == len(first) + 1


def test_cached_minutes_are_extended_without_a_jump_after_a_readjustment(yahoo, tmp_path):
    options = {"interval": "1m", "start": "2024-03-12"}
    yahoo.open(cache=tmp_path, **options).to_frame()
    yahoo.now, yahoo.asked, yahoo.price = (
        yahoo.now + 600,
        [],
        lambda ticker, time: 0.9 * price(ticker, time),
    )
    extended = yahoo.open(cache=tmp_path, **options).to_frame()
    assert {int(query["period1"]) for _, _, query in yahoo.asked} == {epoch("2024-03-13 14:59")}
    pd.testing.assert_frame_equal(extended, yahoo.open(**options).to_frame())


@pytest.mark.parametrize(
    "options",
    [{"start": "2024-01-02", "end": "2024-02-01"}, {"interval": "15m", "start": "2024-01-22"}],
)
def test_a_split_that_yahoo_mends_late_is_mended_in_the_cache(yahoo, tmp_path, options):
    split = epoch("2024-01-24")
    yahoo.price = lambda ticker, time: price(ticker, time) * (1.2 if time < split else 1)
    for _ in range(2):
        yahoo.open(cache=tmp_path, **options).to_frame()
        yahoo.now += 13 * 3600
    yahoo.price = price
    mended = yahoo.open(cache=tmp_path, **options).to_frame()
    fresh = yahoo.open(**options).to_frame()
    pd.testing.assert_frame_equal(mended, fresh)
    assert yahoo.open(cache=tmp_path, **options).to_frame().equals(fresh)


def test_minutes_that_end_without_a_trade_are_extended_on_the_new_scale(yahoo, tmp_path):
    options = {"interval": "1m", "start": "2024-03-13"}
    yahoo.quiet = lambda ticker, time: ticker == "AAA" and time == epoch("2024-03-13 14:59")
    yahoo.open(cache=tmp_path, **options).to_frame()
    yahoo.now += 600
    yahoo.quiet = lambda ticker, time: False
    yahoo.price = lambda ticker, time: 0.9 * price(ticker, time)
    extended = yahoo.open(cache=tmp_path, **options).to_frame()
    pd.testing.assert_frame_equal(extended, yahoo.open(**options).to_frame())


def test_a_failing_ticker_does_not_stop_those_that_are_cached(yahoo, tmp_path):
    yahoo.fault = lambda ticker: 500 if ticker == "BBB" else None
    for _ in range(2):
        assert yahoo.open(period="1mo", cache=tmp_path).to_frame().count().tolist() == [21, 0]


def test_the_longest_period_reaches_back_to_the_listing(yahoo):
    assert yahoo.open("AAA", period="max").to_frame().index[0] == pd.Timestamp("2015-01-01")


def test_a_damaged_or_unwritable_cache_changes_no_result(yahoo, tmp_path):
    first = yahoo.open(period="1mo", cache=tmp_path).to_frame()
    for path, text in zip(sorted((tmp_path / "1d").iterdir()), ['{"first', "[]"], strict=True):
        path.write_text(text)
    pd.testing.assert_frame_equal(yahoo.open(period="1mo", cache=tmp_path).to_frame(), first)
    source = yahoo.open(period="1mo", cache=path)
    pd.testing.assert_frame_equal(source.to_frame(), first)
    assert "not cached" in notes(source)


def test_replies_through_a_given_session_stay_out_of_the_users_cache(yahoo):
    assert yahoo.open().cache is None
    assert gs.open_source("yahoo:AAA").cache.name == "yahoo"
