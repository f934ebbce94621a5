import numpy as np
import pandas as pd
import pytest

import graphstream as gs

FORMATS = [
    "%Y%m%d",
    "%Y%m%d.0",
    "%Y.%m.%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%a, %d %B %Y",
]


@pytest.mark.parametrize("form", [*FORMATS, "%m/%d/%Y 16:00:00", "%Y-%m-%dT00:00:00.000Z"])
def test_dates_are_read_as_they_are_written(form, prices, read, assert_returns):
    assert_returns(read(prices.to_csv(date_format=form)), prices)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("label", ["timestamp", "when"])
def test_epoch_times_are_never_1970(unit, label, prices, read, assert_returns):
    assert_returns(
        read(prices.set_axis(prices.index.as_unit(unit).asi8).to_csv(index_label=label)), prices
    )


def test_spreadsheet_day_numbers_and_split_dates_are_dates(prices, read, assert_returns):
    days = prices.index
    assert_returns(read(prices.set_axis((days - pd.Timestamp("1899-12-30")).days).to_csv()), prices)
    assert_returns(
        read(
            prices.set_axis([days.year, days.month, days.day]).to_csv(
                index_label=["year", "month", "day"]
            )
        ),
        prices,
    )


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d,%H:%M", "%Y%m%d,%H%M%S", "%m/%d/%Y,%I:%M:%S %p", "%Y%m%d,%H%M"]
)
def test_a_date_and_a_clock_make_one_time(form, prices, read, assert_returns):
    prices.index = pd.date_range("2023-03-20 22:00", periods=60, freq="15min")
    text = prices.to_csv(date_format=form, index_label="Date,Time").replace('"', "")
    assert_returns(read(text), prices)


def test_day_first_is_decided_from_the_whole_column(read, small_pieces):
    times = pd.date_range("2023-02-01", "2023-02-13", freq="h", name="Date")
    signal = pd.DataFrame({"a": np.sin(np.arange(len(times)))}, times)
    for form in ("%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"):
        assert list(read(signal.to_csv(date_format=form)).index) == list(times)


def test_dates_that_fit_both_ways_name_the_option(prices, read, assert_returns):
    text = prices[:8].to_csv(date_format="%d/%m/%Y")
    with pytest.raises(gs.GraphstreamError, match="dayfirst="):
        read(text)
    assert_returns(read(text, dayfirst=True), prices[:8])


def test_a_date_against_the_order_of_the_rest_is_refused(prices, read):
    with pytest.raises(gs.GraphstreamError, match="line 62"):
        read(prices.to_csv(date_format="%d/%m/%Y") + "03/27/2023,48,990,2400\n")


def test_a_short_year_in_front_needs_a_format(prices, read, assert_returns):
    text = prices.to_csv(date_format="%y/%m/%d")
    with pytest.raises(gs.GraphstreamError, match="date_format="):
        read(text)
    assert_returns(read(text, date_format="%y/%m/%d"), prices)


@pytest.mark.parametrize("in_utc", [False, True])
@pytest.mark.parametrize("long", [False, True])
def test_daily_bars_align_on_the_local_date(
    in_utc, long, prices, read, assert_returns, small_pieces
):
    zones = {"ACME": "America/New_York", "BOLT": "Europe/London", "CORE": "Asia/Tokyo"}
    parts = []
    for name, zone in zones.items():
        stamps = prices.index.tz_localize(zone)
        stamps = (stamps.tz_convert("UTC") if in_utc else stamps).astype("str")
        parts.append(
            pd.DataFrame({"Date": stamps, "ticker": name, "close": prices[name].to_numpy()})
        )
    table = pd.concat(parts).set_index("Date")
    assert_returns(
        read((table if long else table.pivot(columns="ticker", values="close")).to_csv()), prices
    )


def test_intraday_bars_align_on_utc_across_daylight_saving(prices, read, assert_returns):
    prices.index = pd.date_range("2023-03-11", periods=60, freq="h", tz="UTC", name="Date")
    zones = {"ACME": "America/New_York", "BOLT": "UTC", "CORE": "Asia/Kolkata"}
    lines = [
        f"{t},{name},{x}"
        for name, zone in zones.items()
        for t, x in prices[name].tz_convert(zone).items()
    ]
    assert_returns(read("\n".join(["time,symbol,close", *lines])), prices)


def test_ticks_that_share_no_times_are_refused(prices):
    ticks = prices.stack().rename_axis(["time", "symbol"]).rename("price").reset_index()
    ticks["time"] = pd.date_range("2023-01-02 10:00", periods=len(ticks), freq="730ms")
    with pytest.raises(gs.GraphstreamError, match="into bars"):
        gs.open_source(ticks).to_frame()


def test_daily_and_intraday_files_are_not_joined(prices, tmp_path):
    prices.ACME.to_csv(tmp_path / "a.csv")
    prices.BOLT.set_axis(pd.date_range("2023-01-02", periods=60, freq="h")).to_csv(
        tmp_path / "b.csv"
    )
    with pytest.raises(gs.GraphstreamError, match="daily bars"):
        gs.open_source(tmp_path).to_frame()


def test_seconds_give_the_rate_and_a_snapshot_each_second(tmp_path):
    signal = pd.DataFrame(
        np.random.default_rng(0).normal(size=(600, 2)), np.arange(600) / 128, ["Fz", "Cz"]
    )
    signal.to_csv(tmp_path / "eeg.csv", index_label="time")
    source = gs.open_source(tmp_path / "eeg.csv")
    assert (source.rate, source.every) == (128, 128)
    np.testing.assert_allclose(source.to_frame().index, signal.index)


def test_a_repeated_time_is_learned_once_with_its_last_value(prices, read, assert_returns):
    revised = pd.concat(
        [prices[:21] * np.where(np.arange(21) == 20, 1.01, 1)[:, None], prices[20:]]
    )
    for table in (
        revised,
        revised[::-1],
        revised.stack().rename_axis(["date", "ticker"]).rename("close"),
    ):
        frame = read(table.to_csv())
        assert_returns(frame, prices)
        assert "repeat a time were dropped, and the last one kept (3)" in frame.attrs["report"]


def test_todays_bar_waits_until_it_is_final(prices, read, assert_returns):
    prices.index = pd.date_range(end=pd.Timestamp.now().normalize(), periods=60, name="Date")
    frame = read(prices.to_csv())
    assert_returns(frame, prices[:-1])
    assert "unfinished=keep" in frame.attrs["report"]
    assert_returns(read(prices.to_csv(), unfinished="keep"), prices)


def test_blank_rows_at_the_end_and_on_closed_weekends_are_no_steps(prices, read, assert_returns):
    assert_returns(
        read(prices.reindex(pd.date_range("2022-12-30", "2023-03-28", name="Date")).to_csv()),
        prices,
    )


def test_null_is_missing_and_no_return_spans_it(prices, read, assert_returns):
    prices.iloc[10] = prices.iloc[20, 1] = np.nan
    assert_returns(read(prices.to_csv(na_rep="null")), prices.dropna(how="all"))


@pytest.mark.parametrize("form", ["%d%m%Y", "%m%d%Y", "%y%m%d", "%d%m%y"])
@pytest.mark.parametrize("written", [str, int])
def test_digits_in_an_unknown_order_are_refused_until_it_is_given(
    form, written, prices, read, assert_returns
):
    text = prices.set_axis(prices.index.strftime(form).map(written)).to_csv()
    with pytest.raises(gs.GraphstreamError, match="date_format="):
        read(text)
    assert_returns(read(text, date_format=form), prices)


def test_under_another_label_only_digits_that_end_in_a_year_are_refused(prices, read):
    with pytest.raises(gs.GraphstreamError, match="date_format="):
        read(prices.to_csv(date_format="%d%m%Y", index_label="Time"))
    assert (
        read(prices.set_axis(range(10**6, 10**6 + 60)).to_csv(index_label="Time")).index[0]
        == 10**6 + 1
    )


@pytest.mark.parametrize("form", ["%d%b%Y", "%d%b%y"])
@pytest.mark.parametrize("case", [str, str.upper])
def test_a_month_name_needs_no_separators(form, case, prices, read, assert_returns):
    assert_returns(read(case(prices.to_csv(date_format=form))), prices)


@pytest.mark.parametrize("day", ["03/02/2023", "3.2.2023", "13-02-23", "230203"])
@pytest.mark.parametrize("bound", ["start", "end"])
def test_a_bound_that_fits_two_dates_is_refused(bound, day, prices, read):
    with pytest.raises(gs.GraphstreamError, match="year first"):
        read(prices.to_csv(), **{bound: day})


@pytest.mark.parametrize("day", ["2023-02-13", "13/02/2023", "02/13/2023", "13 Feb 2023", 20230213])
def test_a_bound_that_fits_one_date_is_read(day, prices, read, assert_returns):
    assert_returns(read(prices.to_csv(), start=day), prices["2023-02-13":])
    assert_returns(read(prices.to_csv(), end=day), prices[:"2023-02-13"])


def test_a_range_without_rows_is_told_the_range_of_the_table(prices, read, small_pieces):
    with pytest.raises(gs.GraphstreamError, match="from 2023-01-02 to 2023-03-24"):
        read(prices.to_csv(), start=2030)
