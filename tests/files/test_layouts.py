import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import graphstream as gs


def long(prices, names=("date", "ticker", "price")):
    return prices.stack().rename_axis(names[:2]).rename(names[2]).reset_index()


def bars(close):
    wobble = np.random.default_rng(1).uniform(-0.004, 0.004, len(close))
    fields = {
        "Open": close * (1 + wobble),
        "High": close * 1.006,
        "Low": close * 0.994,
        "Close": close + 0.25,
    }
    return pd.DataFrame(
        fields | {"Adj Close": close, "Volume": np.arange(len(close)) * 977 + 10**6}
    ).round(2)


def download(prices):
    return pd.concat(
        {name: bars(prices[name]) for name in prices}, axis=1, names=["Ticker", "Price"]
    )


def flattened(prices, pattern):
    frame = download(prices)
    return frame.set_axis(
        [pattern.format(ticker, field) for ticker, field in frame], axis=1
    ).to_csv()


def dressed(prices, pattern, **options):
    return prices.map(pattern).to_csv(**options)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


TEXTS = {
    "wide": lambda p: p.to_csv(),
    "unnamed dates": lambda p: p.rename_axis(None).to_csv(),
    "row numbers too": lambda p: p.reset_index().to_csv(),
    "dates last": lambda p: p.reset_index().iloc[:, ::-1].to_csv(index=False),
    "R's row names": lambda p: p.to_csv(index_label=False),
    "newest first": lambda p: p[::-1].to_csv(),
    "shuffled": lambda p: p.sample(frac=1, random_state=0).to_csv(),
    "long": lambda p: long(p).to_csv(index=False),
    "long by ticker": lambda p: long(p).sort_values("ticker", kind="stable").to_csv(index=False),
    "long in other words": lambda p: long(p, ("giorno", "titolo", "valore")).to_csv(index=False),
    "long bars": lambda p: download(p).stack("Ticker").to_csv(),
    "long with a sector": lambda p: long(p).assign(sector="Tools").to_csv(index=False),
    "one ticker in lower case": lambda p: long(p).to_csv(index=False).replace("BOLT", "bolt", 1),
    "ticker first": lambda p: download(p).to_csv(),
    "field first": lambda p: download(p).swaplevel(axis=1).sort_index(axis=1).to_csv(),
    "two header rows": lambda p: download(p).swaplevel(axis=1).reset_index().to_csv(index=False),
    "closes under a field": lambda p: pd.concat({"Close": p}, axis=1).to_csv(),
    "suffixed fields": lambda p: flattened(p, "{}_{}"),
    "prefixed fields": lambda p: flattened(p, "{1} {0}"),
    "tuples": lambda p: flattened(p, "('{1}', '{0}')"),
    "volume beside": lambda p: p.assign(Volume=range(1000, 1060)).to_csv(),
    "dollars": lambda p: dressed(p, "${:,.2f}".format),
    "euros": lambda p: dressed(p, lambda x: german(x) + "\u00a0€", sep=";"),
    "thousands": lambda p: dressed(p, "{:,.2f}".format),
    "semicolons": lambda p: dressed(p, german, sep=";"),
    "quoted decimal commas": lambda p: dressed(p, german),
    "tabs": lambda p: p.to_csv(sep="\t"),
    "spaces": lambda p: p.to_csv().replace(",", "   "),
    "padded": lambda p: p.to_csv().replace(",", " , "),
    "mark and Windows ends": lambda p: "\ufeff" + p.to_csv(lineterminator="\r\n"),
    "UTF-16": lambda p: p.to_csv(sep="\t").encode("utf-16"),
    "title": lambda p: "https://prices.example, free\n\n" + p.to_csv(),
    "preamble": lambda p: "Exported,2023-04-01\nRows,60\n,,,\n" + p.to_csv(),
    "units": lambda p: p.to_csv().replace("\n", "\n,USD,USD,USD\n", 1),
    "blank rows": lambda p: p.to_csv().replace("\n", "\n\n", 9) + ",,,\n  \n",
    "separator at each end": lambda p: p.to_csv().replace("\n", ",\n"),
    "footer": lambda p: p.to_csv() + "Total,1,2,3\nSource: our own\n",
    "two files pasted": lambda p: p[:30].to_csv() + p[30:].to_csv(),
    "a column of notes": lambda p: p.assign(note='said "so",\nat length').to_csv(),
}


@pytest.mark.parametrize("form", TEXTS)
def test_every_form_of_a_table_gives_the_same_rows(form, prices, read, assert_returns):
    assert_returns(read(TEXTS[form](prices)), prices)


@pytest.mark.parametrize(
    "form", ["wide", "long", "long by ticker", "newest first", "semicolons", "title", "footer"]
)
def test_a_table_read_in_small_pieces_gives_the_same_rows(
    form, prices, tmp_path, small_pieces, assert_returns
):
    path = tmp_path / "prices.csv"
    path.write_text(TEXTS[form](prices), "utf-8")
    assert_returns(pd.concat(block.to_frame() for block in gs.open_source(path).blocks()), prices)


FRAMES = {
    "wide": lambda p: p,
    "dates in a column": lambda p: p.reset_index(),
    "dates as text": lambda p: p.set_axis(p.index.strftime("%Y-%m-%d")),
    "dates as objects": lambda p: p.set_axis(p.index.date),
    "in a zone": lambda p: p.tz_localize("Asia/Tokyo"),
    "long": long,
    "long with categories": lambda p: long(p).astype({"ticker": "category"}),
    "long in the index": lambda p: long(p).set_index(["ticker", "date"]),
    "a download": download,
    "nullable": lambda p: p.astype("Float64"),
}


@pytest.mark.parametrize("form", FRAMES)
def test_frames_and_parquet_give_the_same_rows(form, prices, tmp_path, assert_returns):
    frame = FRAMES[form](prices)
    before = frame.copy()
    assert_returns(gs.open_source(frame).to_frame(), prices)
    pd.testing.assert_frame_equal(frame, before)
    frame.to_parquet(tmp_path / "prices.parquet")
    assert_returns(gs.open_source(tmp_path / "prices.parquet").to_frame(), prices)


@pytest.mark.parametrize("form", ["wide", "long", "a download"])
def test_workbooks_give_the_same_rows(form, prices, tmp_path, assert_returns):
    FRAMES[form](prices).to_excel(tmp_path / "prices.xlsx")
    assert_returns(gs.open_source(tmp_path / "prices.xlsx").to_frame(), prices)


def test_a_workbook_of_several_tables_needs_a_sheet(prices, tmp_path, assert_returns):
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        prices[:30].to_excel(book, sheet_name="Winter")
        prices[30:].to_excel(book, sheet_name="Spring")
    with pytest.raises(gs.GraphstreamError, match=r"'Winter', 'Spring'.*sheet="):
        gs.open_source(tmp_path / "two.xlsx")
    assert_returns(gs.open_source(tmp_path / "two.xlsx", sheet="Spring").to_frame(), prices[30:])


def test_polars_streams_and_compressed_files_give_the_same_rows(prices, read, assert_returns):
    assert_returns(gs.open_source(pl.from_pandas(prices.reset_index())).to_frame(), prices)
    assert_returns(gs.open_source(io.StringIO(prices[::-1].to_csv())).to_frame(), prices)
    assert_returns(read(gzip.compress(prices.to_csv().encode()), "prices.csv.gz"), prices)


def test_a_file_for_each_ticker_gives_the_same_rows(prices, tmp_path, assert_returns):
    bars(prices.ACME).to_csv(tmp_path / "ACME.csv")
    bars(prices.BOLT)[::-1].to_excel(tmp_path / "BOLT.xlsx")
    bars(prices.CORE).tz_localize("Europe/Berlin").to_parquet(tmp_path / "CORE.parquet")
    for spec in (tmp_path, sorted(tmp_path.iterdir()), str(tmp_path / "*")):
        source = gs.open_source(spec)
        assert_returns(source.to_frame(), prices)
        assert source.files == sorted(tmp_path.iterdir())


def test_overlapping_files_of_one_table_are_joined(prices, tmp_path, assert_returns):
    prices[:35].to_csv(tmp_path / "first.csv")
    prices[30:].to_csv(tmp_path / "second.csv")
    assert_returns(gs.open_source(tmp_path).to_frame(), prices)


def test_two_series_of_one_name_are_not_mixed(prices, tmp_path):
    for name in prices:
        prices[name].rename("px").to_csv(tmp_path / f"{name}.csv")
    with pytest.raises(gs.GraphstreamError, match="both hold a series 'px'"):
        gs.open_source(tmp_path).to_frame()


def test_bars_are_one_node_and_the_field_is_named(prices, read, assert_returns):
    table = bars(prices.ACME)
    adjusted, close = read(table.to_csv()), read(table.drop(columns="Adj Close").to_csv())
    assert_returns(adjusted, prices[["ACME"]])
    assert_returns(close, prices[["ACME"]] + 0.25)
    assert ": Adj Close" in adjusted.attrs["report"]
    assert ": Close" in close.attrs["report"]
    assert_returns(read(table.to_csv(), price="open"), table.Open.to_frame("ACME"))


@pytest.mark.parametrize(
    "names",
    [["LOW", "OPEN", "LAST"], ["T", "DAY", "NA"], ["7203", "6758", "9984"], ["ID", "N", "TS"]],
)
def test_tickers_that_read_as_something_else_stay_tickers(names, prices, read, assert_returns):
    prices.columns = names
    assert_returns(read(prices.to_csv()), prices)
    assert_returns(read(long(prices).to_csv(index=False)), prices)


def test_an_accent_survives_a_windows_encoding(prices, read):
    assert "Société" in read(prices.rename(columns={"ACME": "Société"}).to_csv().encode("cp1252"))


def test_rows_without_a_time_are_numbered(read):
    signal = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)).round(3))
    for text in (
        signal.to_csv(),
        signal.to_csv(index=False),
        signal.to_csv(index=False, header=False),
    ):
        frame = read(text)
        assert list(frame.index) == list(range(40))
        np.testing.assert_array_equal(frame, signal)
    assert list(gs.open_source(signal).to_frame()) == [0, 1, 2]


def test_repeated_labels_are_both_kept(prices, read):
    assert list(read(prices.to_csv().replace("BOLT", "ACME"))) == ["ACME", "ACME (2)", "CORE"]


def test_columns_start_and_end_select(prices, read, assert_returns):
    for text in (prices.to_csv(), long(prices).to_csv(index=False)):
        frame = read(text, columns="CORE,ACME", start="2023-01-16", end="2023-02")
        assert_returns(frame, prices.loc["2023-01-16":"2023-02", ["ACME", "CORE"]])


def test_sectors_come_from_a_file_and_reach_the_graph(prices, tmp_path):
    path = tmp_path / "sectors.csv"
    path.write_text("Security;GICS Sector;Symbol\nAcme Inc;Tools;ACME\nNational;Banks;NA\n")
    source = gs.open_source(prices, sectors=path)
    graph = gs.Graph(list(prices), {}, directed=False)
    source.mark(graph)
    assert graph.sectors == {"ACME": "Tools", "NA": "Banks"}
    assert source.files == [path]


REFUSALS = {
    "commas twice over": (
        lambda p: dressed(p, german, sep=";").replace(";", ","),
        "line 2: 7 cells under 4",
    ),
    "a late extra cell": (lambda p: p.to_csv() + "2023-04-03,48,1,990,2400\n", "line 62"),
    "text among numbers": (
        lambda p: p.to_csv() + "2023-04-03,48,halted,2400\n",
        "line 62: column 'BOLT' holds 'halted'",
    ),
    "text on the first row": (
        lambda p: "a,b\noops,1.5\n0.5,-1\n2,3\n1,1\n",
        "line 2: column 'a' holds 'oops'",
    ),
    "a wrong date": (lambda p: p.to_csv() + "2023-13-03,48,990,2400\n", "line 62: '2023-13-03'"),
    "a digit too few": (
        lambda p: p.to_csv(date_format="%Y%m%d").replace("20230111", "2023111"),
        "line 9",
    ),
    "no date": (lambda p: p.to_csv() + ",48,990,2400\n", "line 62: these values have no time"),
    "an open quote": (lambda p: p.to_csv().replace("2023-03-01,", '2023-03-01,"'), "quote"),
    "thousands or decimals": (lambda p: dressed(p + 1000, "{:,.0f}".format), "decimal="),
    "two value columns": (
        lambda p: long(p, ("date", "ticker", "bid")).assign(ask=1.5).to_csv(),
        "'bid', 'ask'.*price=",
    ),
    "no close": (lambda p: bars(p.ACME).drop(columns=["Close", "Adj Close"]).to_csv(), "price="),
    "bars in other words": (
        lambda p: bars(p.BOLT).set_axis(list("abcdef"), axis=1).to_csv(),
        "price=",
    ),
    "codes for tickers": (
        lambda p: long(p.set_axis([1, 2, 3], axis=1), ("date", "k", "v")).to_csv(),
        "'k'.*ticker=",
    ),
    "no tickers": (lambda p: long(p).drop(columns="ticker").to_csv(index=False), "times repeat"),
    "tickers but no time": (lambda p: long(p).drop(columns="date").to_csv(index=False), "time="),
    "side by side": (
        lambda p: pd.concat([p.reset_index()] * 2, axis=1).to_csv(index=False),
        "side by side",
    ),
    "tickers without fields": (
        lambda p: download(p).droplevel(1, axis=1).to_csv(),
        "labels repeat",
    ),
    "transposed": (lambda p: p.T.to_csv(), "Transpose"),
    "a clock past midnight": (lambda p: "time,a\n23:58,-1\n23:59,2\n00:00,-3\n", "no date"),
    "empty": (lambda p: "", "empty"),
    "a header alone": (lambda p: "Date,ACME\n", "no rows"),
    "not text": (lambda p: bytes(range(256)) * 9, "text"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_what_cannot_be_read_is_refused_in_one_line(fault, prices, read):
    write, cause = REFUSALS[fault]
    with pytest.raises(gs.GraphstreamError, match=cause) as refusal:
        read(write(prices))
    assert "\n" not in str(refusal.value)


def test_a_refusal_names_the_right_line_far_into_a_file(prices, read, small_pieces):
    with pytest.raises(gs.GraphstreamError, match="line 65:"):
        read("Title\n\n" + prices.to_csv() + "\n2023-04-03,48,halted,2400\n")


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.csv.gz"])
def test_a_damaged_file_is_refused(name, read):
    with pytest.raises(gs.GraphstreamError, match="Cannot read"):
        read("Date,ACME\n", name)


@pytest.mark.parametrize(
    "option",
    [
        {"vlaues": "prices"},
        {"values": "cost"},
        {"time": "when"},
        {"columns": "ZED"},
        {"start": "soon"},
        {"speed": 0},
    ],
)
def test_a_wrong_option_is_refused(option, prices, read):
    with pytest.raises(gs.GraphstreamError):
        read(prices.to_csv(), **option)


def test_a_missing_file_is_named():
    with pytest.raises(gs.GraphstreamError, match=r"no file absent\.csv"):
        gs.open_source("absent.csv")


def test_input_past_a_limit_is_refused(prices, read, monkeypatch):
    with pytest.raises(gs.GraphstreamError, match="limit of 100,000"):
        read("1," * 100_001 + "\n")
    with pytest.raises(gs.GraphstreamError, match="line past the limit"):
        read("1" * (17 << 20))
    monkeypatch.setattr("graphstream_plugins.sources.files.rows.align.MAX_CELLS", 100)
    with pytest.raises(gs.GraphstreamError, match="in time order"):
        read(prices[::-1].to_csv())


@pytest.mark.parametrize("label", ["ACME_Volume", "Total Volume", "Volume (USD)", "TradeVolume"])
def test_volume_under_any_label_is_no_node(label, prices, read, assert_returns):
    frame = read(prices.assign(**{label: bars(prices.ACME).Volume}).to_csv())
    assert_returns(frame, prices)
    assert label in frame.attrs["report"]


def test_a_table_of_volumes_alone_is_tracked(prices, read):
    assert read(prices.add_suffix("_Volume").to_csv()).shape[1] == 3


@pytest.mark.parametrize(
    "header",
    [
        "o,h,l,c,v",
        "Otwarcie,Najwyzszy,Najnizszy,Zamkniecie,Wolumen",
        "1. open,2. high,3. low,4. close,5. volume",
        "1a. open (EUR),2a. high (EUR),3a. low (EUR),4a. close (EUR),5. volume",
        "Open (USD),High (USD),Low (USD),Close (USD),Volume",
    ],
)
def test_each_vendors_bars_give_one_node_a_file(header, prices, tmp_path, assert_returns):
    for name in prices:
        bars(prices[name]).drop(columns="Close").to_csv(
            tmp_path / f"{name}.csv", header=header.split(",")
        )
    assert_returns(gs.open_source(tmp_path / "ACME.csv").to_frame(), prices[["ACME"]])
    assert_returns(gs.open_source(tmp_path).to_frame(), prices)


def test_lettered_bars_may_end_with_their_time(prices, read, assert_returns):
    close, times = prices.ACME, prices.index.as_unit("ms").asi8
    table = pd.DataFrame(
        {"v": 900, "vw": close + 1, "o": close - 1, "c": close, "h": close + 2, "l": close - 2}
    )
    assert_returns(read(table.assign(t=times, n=7).to_csv(index=False)), prices[["ACME"]])


def test_the_letters_of_a_bar_are_tickers_beside_others(prices, read, assert_returns):
    wide = prices.assign(**{letter: prices.ACME + at for at, letter in enumerate("OHLCV", 1)})
    assert_returns(read(wide.to_csv()), wide)


def test_a_ticker_in_brackets_names_its_node(prices, read, assert_returns):
    assert_returns(read(prices.rename(columns="Close ({})".format).to_csv()), prices)


@pytest.mark.parametrize(
    ("name", "mend"), [("p.zip", "Unpack"), ("p.csv.xz", "Unpack"), ("p.feather", "Parquet")]
)
def test_a_format_that_is_not_read_is_not_blamed_on_its_encoding(name, mend, read):
    with pytest.raises(gs.GraphstreamError, match=mend):
        read(bytes(range(256)), name)


def test_an_arrow_stream_is_read_as_a_frame_is(prices, assert_returns):
    stream = pa.Table.from_pandas(prices.reset_index()).to_reader()
    assert_returns(gs.open_source(stream).to_frame(), prices)
