"""Made-up numbers in the shapes of real files, from `awkward/`, and relatives of those files."""

import io
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import graphstream as gs

SAMPLES = Path(__file__).with_name("awkward")


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


def assert_expected(frame, name):
    expected = pd.read_csv(SAMPLES / f"{name}.expected.csv", index_col=0).dropna(how="all")
    frame = frame.dropna(how="all")
    assert list(frame.columns) == list(expected.columns)
    assert list(frame.index.astype(str)) == list(expected.index.astype(str))
    np.testing.assert_allclose(frame, expected, atol=1e-6)  # a vendor's returns have six decimals


def long(prices):
    return prices.stack().rename_axis(["date", "ticker"]).rename("close").reset_index()


def noise(rows=60, columns="xyz"):
    values = np.random.default_rng(3).normal(size=(rows, len(columns)))
    return pd.DataFrame(values.round(3), columns=list(columns))


TOLD = {
    "french_sentinel.csv": "-99.99 in column 'Labs'",
    "crsp_letter_codes.csv": "'C' in column 'RET'",
    "yfinance_row_numbers.csv": "Counters",
    "openbci_packets.txt": "Sample Index, Marker Channel, Not Used",
    "weekly_other_weekday.csv": "one row",
    "fred_holiday_rows.csv": "2023-03-09",
    "date_per_ticker_bloomberg.csv": "side by side",
    "french_two_tables.csv": "first table",
    "fred_md.csv": "codes under the header",
    "openbci_no_header.txt": "no header",
    "crsp_split.csv": "own returns",
    "utf8_chinese_name.csv": "log returns",
}


@pytest.mark.parametrize("name", TOLD)
@pytest.mark.parametrize("in_pieces", [False, True])
def test_each_sample_gives_its_rows_and_the_user_is_told(name, in_pieces, request):
    if in_pieces:
        request.getfixturevalue("small_pieces")
    source = gs.open_source(SAMPLES / name)
    frame = pd.concat(block.to_frame() for block in source.blocks() if len(block))
    assert_expected(frame, Path(name).stem)
    assert TOLD[name] in "\n".join(source.report.lines())


# Markers for missing values.


@pytest.mark.parametrize("marker", [-99.99, -999, -99, -9999, -66, 9999.9, "B", ".a", ":", "***"])
@pytest.mark.parametrize("row", [0, 40])
def test_a_marker_is_missing_and_named(marker, row, read):
    signal = noise() / 10
    marked = signal.astype(object)
    marked.iloc[row, 1] = marker
    frame = read(marked.to_csv(index=False))
    signal.iloc[row, 1] = np.nan
    np.testing.assert_allclose(frame, signal)
    assert str(marker) in frame.attrs["report"]


def test_a_marker_in_single_precision_is_one_too():
    signal = noise().astype("float32")
    signal.iloc[5, 0] = -99.99
    assert np.isnan(gs.open_source(signal).to_frame().iloc[5, 0])


def test_nines_are_values_where_the_series_is_at_home(read):
    signal = (noise() * 80).round()
    signal.iloc[7] = [-99, 999, -66]
    np.testing.assert_array_equal(read(signal.to_csv(index=False)), signal)


def test_the_user_may_name_the_markers_or_have_none(read):
    assert read(sample("french_sentinel.csv"), missing="none").min().min() == -99.99
    assert np.isnan(read(sample("french_sentinel.csv"), missing="1.75,-99.99").iloc[0, 0])


def test_a_minus_on_a_crsp_price_marks_a_midpoint(prices, read, assert_returns):
    table = long(prices).set_axis(["date", "TICKER", "PRC"], axis=1)
    table.loc[::2, "PRC"] *= -1
    assert_returns(read(table.to_csv(index=False)), prices)


def test_returns_may_start_with_a_long_run_of_codes(read):
    days = pd.bdate_range("2023-01-02", periods=90).strftime("%Y%m%d")
    table = pd.DataFrame({"PERMNO": 10001, "date": days, "SHRCD": 11, "SICCD": 4920, "RET": "B"})
    table.loc[70:, "RET"] = list(map(str, noise(20).x / 100))
    np.testing.assert_allclose(read(table.to_csv(index=False))["10001"], noise(20).x / 100)


def test_the_prices_beside_a_vendors_returns_can_be_asked_for(read):
    assert read(sample("crsp_split.csv"), price="PRC", jumps="keep").min().min() < -0.4


# Columns that are no series.


@pytest.mark.parametrize(
    "extra",
    [
        {"n": np.arange(60) % 32},
        {"COUNTER": np.arange(60) // 2, "MARKER": 0},
        {"Trigger": np.arange(60) % 9 == 0, "Other": 192.0, "Other.1": 0.0},
        {"STI 014": np.arange(60) // 20 * 5},
    ],
)
def test_counters_and_markers_are_no_nodes_unless_asked_for(extra, read):
    text = noise().assign(**extra).replace({True: 1, False: 0}).to_csv(index=False)
    pd.testing.assert_frame_equal(read(text), noise(), check_index_type=False)
    assert list(read(text, columns=["x", *extra])) == ["x", *extra]


def test_unlabelled_stamps_at_the_end_of_each_line_are_no_node(read):
    table = noise().assign(stamp=1_700_000_000_001 + np.arange(60) * 4)
    np.testing.assert_array_equal(read(table.to_csv(index=False, header=False)), noise())


def test_unlabelled_bars_are_refused_though_flat_and_the_close_can_be_named(read):
    with pytest.raises(gs.GraphstreamError, match="price="):
        read(sample("mt4_flat_bars.csv"))
    frame = read(sample("mt4_flat_bars.csv"), "mt4_flat_bars.csv", price=6)
    assert_expected(frame, "mt4_flat_bars")


# Rows that only look like repeats.


@pytest.mark.parametrize("days", [1, 12])
def test_a_bond_does_not_overwrite_its_share(days, read):
    lines = sample("bhavcopy_series.csv").splitlines(keepends=True)
    with pytest.raises(gs.GraphstreamError, match="ticker=SYMBOL,SERIES"):
        read("".join(lines[: 1 + 3 * days]))


def test_two_columns_may_name_a_series(read):
    frame = read(sample("bhavcopy_series.csv"), ticker="SYMBOL,SERIES")
    assert list(frame) == ["ACME EQ", "ACME N2", "BOLT EQ"]
    shares = frame[["ACME EQ", "BOLT EQ"]].set_axis(["ACME", "BOLT"], axis=1)
    assert_expected(shares, "bhavcopy_series")


def test_repeats_far_apart_in_a_long_file_are_refused_too(prices, read, small_pieces):
    with pytest.raises(gs.GraphstreamError, match="share a time and a ticker"):
        read(pd.concat([long(prices), long(prices * 3)]).to_csv(index=False))


def test_rows_that_are_merely_doubled_are_read_once(prices, read, assert_returns):
    for table in (prices.reset_index(), long(prices)):
        assert_returns(read(pd.concat([table, table]).to_csv(index=False)), prices)


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table,
        lambda table: table.drop(columns="time"),
        lambda table: table.assign(subject="S" + table.subject.astype(str)),
        lambda table: table.assign(time=table.time / 250).rename(columns={"subject": "epoch"}),
    ],
)
@pytest.mark.parametrize("in_pieces", [False, True])
def test_subjects_follow_one_another_with_a_gap_between(edit, in_pieces, tmp_path, request):
    if in_pieces:
        request.getfixturevalue("small_pieces")
    table = pd.read_csv(SAMPLES / "panel.csv")
    edit(table).to_csv(tmp_path / "panel.csv", index=False)
    rows = list(gs.open_source(tmp_path / "panel.csv"))
    assert rows == table[["x", "y", "z"]].to_dict("records")
    assert [at for at, row in enumerate(rows) if row.gap] == [60, 120]


def test_subjects_that_take_turns_are_refused(read):
    table = pd.read_csv(SAMPLES / "panel.csv").sort_values("time", kind="stable")
    with pytest.raises(gs.GraphstreamError, match="Sort them by 'subject'"):
        read(table.to_csv(index=False))


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%H:%M:%S"])
def test_samples_under_a_clock_of_whole_seconds_are_all_kept(form, tmp_path):
    signal = 4000 + noise(600).cumsum().round(3)  # which wanders as prices do
    times = pd.date_range("2023-01-02 10:00", periods=900, freq="8ms").delete(range(300, 600))
    times = times.where(times < times[300], times + pd.Timedelta("1min"))
    signal.set_axis(times.strftime(form)).to_csv(tmp_path / "eeg.csv", index_label="time")
    source = gs.open_source(tmp_path / "eeg.csv")
    np.testing.assert_allclose(source.to_frame(), signal)
    assert [at for at, row in enumerate(source) if row.gap] == [300]


# Calendars that differ.


@pytest.mark.parametrize(
    "paces", [("W-MON", "W-FRI"), ("W-FRI", "W-SUN"), ("MS", "ME"), ("BME", "ME"), ("QS", "QE")]
)
@pytest.mark.parametrize("as_folder", [False, True])
def test_a_week_or_a_month_is_one_row(paces, as_folder, prices, tmp_path):
    series = [
        prices[name].set_axis(pd.date_range("2001-01-01", periods=60, freq=pace, name="Date"))
        for name, pace in zip(prices, paces, strict=False)
    ]
    for table in series if as_folder else [pd.concat(series, axis=1, sort=True)]:
        table.to_csv(tmp_path / f"{getattr(table, 'name', 'both')}.csv")
    frame = gs.open_source(tmp_path).to_frame()
    np.testing.assert_allclose(frame, np.log(prices.iloc[:, :2]).diff()[1:])


@pytest.mark.parametrize("pace", ["W-FRI", "ME"])
def test_blank_days_between_slower_bars_are_no_steps(pace, prices, read, assert_returns):
    prices.index = pd.date_range("2001-01-01", periods=60, freq=pace)
    assert_returns(read(prices.asfreq("D").to_csv()), prices)


def test_a_week_that_starts_on_sunday_joins_the_monday_after(prices):
    mondays = prices.set_axis(pd.date_range("2001-01-01", periods=60, freq="W-MON"))
    table = pd.concat([mondays.ACME, mondays.BOLT.shift(-1, "D")], axis=1, sort=True)
    np.testing.assert_allclose(gs.open_source(table).to_frame(), np.log(prices).diff().iloc[1:, :2])


def beside(prices, label):
    tables = [prices[name].rename(label(name)).reset_index() for name in prices]
    return pd.concat(tables, axis=1)


BESIDE = {
    "tickers as labels": lambda p: beside(p, str).to_csv(index=False),
    "tickers over the prices": lambda p: (
        ",ACME,,BOLT,,CORE\n" + beside(p, lambda _: "PX_LAST").to_csv(index=False)
    ),
    "tickers as the dates' labels": lambda p: beside(p, str).to_csv(
        index=False, header=["ACME", "Last Price", "BOLT", "Last Price", "CORE", "Last Price"]
    ),
    "saved again by pandas": lambda p: pd.read_csv(
        io.StringIO(beside(p, str).to_csv(index=False))
    ).to_csv(),
    "no second date, but two rows of fields": lambda p: (
        ",ACME,BOLT,CORE\n,Last Price,Last Price,Last Price\n" + p.to_csv(header=["PX_LAST"] * 3)
    ),
    "two fields each": lambda p: (
        "ACME,,,BOLT,,,CORE\n"
        + pd.concat(
            [p[name].rename("PX_LAST").reset_index().assign(PX_VOLUME=7) for name in p], axis=1
        ).to_csv(index=False, date_format="%m/%d/%Y")
    ),
}


@pytest.mark.parametrize("form", BESIDE)
def test_a_column_of_dates_for_each_ticker_is_joined(form, prices, read, assert_returns):
    assert_returns(read(BESIDE[form](prices)), prices)


def test_a_ticker_with_fewer_dates_ends_in_blank_cells(prices, read, assert_returns):
    table = pd.concat([prices.ACME[20:].reset_index(), prices.BOLT.reset_index()], axis=1)
    prices.iloc[:20, 0] = np.nan
    assert_returns(read(table.to_csv(index=False)), prices[["ACME", "BOLT"]])
    assert_returns(gs.open_source(table).to_frame(), prices[["ACME", "BOLT"]])


def test_a_second_kind_of_date_is_no_second_table(prices, read, assert_returns):
    table = prices.copy()
    table.insert(1, "Expiry", "2024-06-21")
    assert_returns(read(table.to_csv()), prices)


def test_when_returns_are_lost_the_cause_is_named(prices, read):
    with pytest.raises(gs.GraphstreamError, match="above zero"):
        read((-prices).to_csv(), values="prices")
    prices.iloc[::2, 0] = np.nan
    assert "never fall on two rows running" in read(prices.to_csv()).attrs["report"]


# Lines that are not the table.


@pytest.mark.parametrize(
    "below",
    [
        "\n Annual: January-December\n,Farms,Mills,Labs\n  2001, 3.1, -2, 7.5\n\nCopyright 2024",
        "\n,Farms,Mills,Labs\n200101,5,6,7\n200102,5,6,7\n",
        "\n\n  Number of firms\n,Lo 10,Hi 10,Lo 30,Hi 30,All\n200401,5,6,7,8,9\n",
        ",,,\nSize, in millions,,\n,Labs,Mills,Farms\n200401,5,6,7\n",
    ],
)
@pytest.mark.parametrize("in_pieces", [False, True])
def test_tables_below_the_first_are_left_out_and_named(below, in_pieces, read, request):
    if in_pieces:
        request.getfixturevalue("small_pieces")
    frame = read(sample("french_sentinel.csv") + below)
    assert_expected(frame, "french_sentinel")
    assert "first table" in frame.attrs["report"]


def test_a_table_set_out_with_spaces_may_lack_the_label_of_its_months(read):
    text = sample("french_two_tables.csv").replace(",", "  ")
    assert_expected(read(text, "industries.txt"), "french_two_tables")


def test_a_table_goes_on_under_its_own_header(prices, read, assert_returns):
    assert_returns(read(f"{prices[:30].to_csv()}\nSpring\n{prices[30:].to_csv()}"), prices)
    parts = [long(prices[[name]]).to_csv(index=False) for name in prices]
    assert_returns(read("\n".join(parts)), prices)


def test_a_pasted_table_with_other_labels_is_not_read_under_the_first(prices, read):
    with pytest.raises(gs.GraphstreamError, match="line 32: another table"):
        read(prices[:30].to_csv() + prices.iloc[30:, ::-1].to_csv())


@pytest.mark.parametrize("sign", ["#", "%", "# ", "//"])
@pytest.mark.parametrize("header", [False, True])
def test_comments_are_no_header_and_no_rows(sign, header, read):
    lines = noise().to_csv(index=False, header=header).splitlines(keepends=True)
    lines.insert(40, f"{sign}paused here\n")
    comments = f"{sign}Channels = 3\n" * 100 + f"{sign}Rate: 250, gain: 24\n"
    np.testing.assert_array_equal(read(comments + "".join(lines)), noise())


@pytest.mark.parametrize("form", ["{0.month}/1/{0.year}", "01/{0.month:02}/{0.year}"])
@pytest.mark.parametrize("pace", ["MS", "QS-MAR", "YS"])
def test_the_part_of_a_date_that_never_changes_is_the_day(form, pace, prices, read, assert_returns):
    prices.index = pd.date_range("1961-01-01", periods=60, freq=pace)
    text = prices.set_axis(prices.index.map(form.format)).to_csv(index_label="sasdate")
    assert_returns(read(text.replace("\n", "\nfactors,0,1,1\ntransform,5,2,6\n", 1)), prices)


# Crashes.


@pytest.mark.parametrize("layout", ["file", "long", "labels", "folder"])
def test_no_fall_of_an_adjusted_close_is_a_split(layout, prices, tmp_path):
    prices.iloc[40:, 0] /= 2
    for label, is_kept in (("Adj Close", True), ("Close", False)):
        tables = {
            "file": {"ACME": prices.ACME.rename(label)},
            "long": {"all": long(prices).rename(columns={"close": label}).set_index("date")},
            "labels": {"all": prices.add_suffix(f" {label}")},
            "folder": {"ACME": prices.ACME.rename(label), "BOLT": prices.BOLT.rename("Close")},
        }
        for name, table in tables[layout].items():
            table.to_csv(tmp_path / f"{name}.csv")
        assert (gs.open_source(tmp_path).to_frame().ACME.min() < -0.6) == is_kept


# Text.


@pytest.mark.parametrize("name", ["伊利股份", "Ã©", "Nestlé", "Сбербанк", "삼성전자", "💹", "£"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_name_is_read_as_it_was_written(name, encoding, prices, read):
    assert name in read(prices.rename(columns={"ACME": name}).to_csv().encode(encoding))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_a_file_name_that_is_not_utf8_names_its_node_safely(prices, tmp_path):
    close = prices.ACME.to_frame("Close")
    writers = {"csv": close.to_csv, "csv.gz": close.to_csv, "pq": close.to_parquet}
    for ending, write in (writers | {"xlsx": close.to_excel}).items():
        write(tmp_path / f"a.{ending}")
        path = (tmp_path / f"a.{ending}").rename(
            tmp_path / os.fsdecode(b"caf\xe9." + ending.encode())
        )
        assert list(gs.open_source(path).to_frame()) == [r"caf\udce9"]


def test_control_characters_in_names_are_spelled_out(prices, read):
    prices = prices.rename(columns={"ACME": "A\x1b[2J"})
    for frame in (read(prices.to_csv()), read(long(prices).to_csv(index=False))):
        assert r"A\x1b[2J" in frame
    assert r"A\x1b[2J" in gs.open_source(prices).to_frame()


def test_the_svg_is_valid_whatever_a_node_is_called(tmp_path):
    nodes = ["a\x01", "b\udce9", "<c>&\ufffe", "d\x00"]
    graph = gs.Graph(nodes, gs.edge_table([0], [1], 1, [0.5], True), directed=True, time=0)
    graph.sectors = dict.fromkeys(nodes, "sector\x02")
    graph.plot(tmp_path / "graph.svg")
    assert r"a\x01" in "".join(ElementTree.parse(tmp_path / "graph.svg").getroot().itertext())


# A guess that does not look ahead.


def test_the_sample_signal_keeps_one_reading_as_its_file_grows(read):
    lines = sample("level_signal.csv").splitlines(keepends=True)
    whole = read("".join(lines))
    for rows in (5, 29, 30, 45, 84, 200, 256):
        part = read("".join(lines[: rows + 1]))
        pd.testing.assert_frame_equal(part, whole[: len(part)])


@pytest.mark.parametrize("pace", ["h", "B", None])
@pytest.mark.parametrize("pull", [0, 0.5, 0.8, 0.95, 1])
def test_no_series_is_read_in_two_ways_as_it_grows(pace, pull):
    levels = 50 + lfilter([1], [1, -pull], noise(300), axis=0)
    table = pd.DataFrame(levels, pd.date_range("2020", periods=300, freq=pace) if pace else None)
    rows_lost = []
    for rows in (30, 59, 60, 130, 256, 300):
        try:
            rows_lost.append(rows - len(gs.open_source(table[:rows]).to_frame()))
        except gs.GraphstreamError:
            assert not rows_lost  # a table may be too short to tell, but is never refused later
    assert len(set(rows_lost)) <= 1


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_a_mistyped_year_is_named_and_not_learned(layout, prices, read, assert_returns):
    table = prices.reset_index() if layout == "wide" else long(prices)
    frame = read(table.to_csv(index=False).replace("2023-03-24", "2203-03-24"))
    assert_returns(frame, prices[:-1])
    assert "mistyped (1): 2203-03-24" in frame.attrs["report"]


@pytest.mark.parametrize("pace", ["B", "YS"])
def test_simulated_rows_may_run_into_the_future(pace, prices, read, assert_returns):
    prices.index = pd.date_range("2150", periods=60, freq=pace)
    assert_returns(read(prices.to_csv()), prices)


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("cells", [",", "#N/A Invalid Security,", "{day},#N/A N/A"])
def test_a_ticker_without_values_is_named_and_costs_no_other(
    cells, place, prices, read, assert_returns
):
    tables = [
        [f"{name},", "Date,PX_LAST", *prices[name].to_csv(header=False).split()]
        for name in ("ACME", "BOLT")
    ]
    blank = [cells.format(day=day.date()) for day in prices.index]
    tables.insert(place, ["GONE,", "Date,PX_LAST", *blank])
    frame = read("\n".join(map(",,".join, zip(*tables, strict=True))))
    assert_returns(frame.dropna(axis=1, how="all"), prices[["ACME", "BOLT"]])
    assert "(1): GONE" in frame.attrs["report"]


def test_closes_under_one_label_are_refused(prices, read):
    with pytest.raises(gs.GraphstreamError, match="several columns are labelled 'Close'"):
        read(prices.set_axis(["Close"] * 3, axis=1).to_csv())


def test_parts_of_the_date_are_no_series_but_the_dow_is(prices, read, assert_returns):
    prices = prices.assign(DOW=(prices["CORE"] * 14).round().astype(int))
    days = prices.index
    frame = read(prices.assign(Year=days.year, Month=days.month, Weekday=days.day_of_week).to_csv())
    assert_returns(frame, prices)
    assert "Year, Month, Weekday" in frame.attrs["report"]


def test_numbered_samples_take_a_rate():
    walks = 4200 + 40 * np.random.default_rng(0).normal(size=(100, 3)).cumsum(0)
    source = gs.open_source(walks, rate=128)
    assert (source.rate, source.every) == (128, 128)
    np.testing.assert_allclose(source.to_frame(), walks)
