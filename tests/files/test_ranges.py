import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import graphstream as gs
from graphstream.cli.commands import graphstream


@pytest.fixture
def bars(prices):
    widths = np.random.default_rng(2).uniform(0.002, 0.03, prices.shape)
    fields = {"High": prices * (1 + widths), "Low": prices * (1 - widths), "Close": prices}
    return pd.concat(fields | {"Adj Close": prices / 2}, axis=1, names=["Price", "Ticker"])


def save_folder(bars, folder):
    for ticker in bars.Close:
        bars.xs(ticker, axis=1, level=1).to_csv(folder / f"{ticker}.csv")


@pytest.mark.parametrize("layout", ["folder", "download", "long", "joined labels"])
def test_the_range_is_the_log_of_parkinsons_variance(layout, bars, tmp_path):
    tables = {
        "download": bars,
        "long": bars.stack("Ticker"),
        "joined labels": bars.set_axis([f"{ticker}_{field}" for field, ticker in bars], axis=1),
    }
    if layout == "folder":
        save_folder(bars, tmp_path)
    else:
        tables[layout].to_csv(tmp_path / "bars.csv")
    frame = gs.open_source(tmp_path, measure="range", columns="ACME,CORE").to_frame()
    expected = np.log(np.log(bars.High / bars.Low) ** 2 / (4 * np.log(2)))[["ACME", "CORE"]]
    assert list(frame) == list(expected)
    assert list(frame.index) == list(expected.index)
    np.testing.assert_allclose(frame, expected)


def test_a_flat_bar_is_named_and_todays_waits(bars):
    bars.index = pd.date_range(end=pd.Timestamp.now().normalize(), periods=60)
    bars.iloc[5, 0] = bars.Low.iloc[5, 0]
    source = gs.open_source(bars, measure="range")
    frame = source.to_frame()
    assert (len(frame), frame.isna().sum().sum()) == (59, 1)
    assert any("zero or invalid" in line and "ACME" in line for line in source.report.lines())


def test_the_command_has_a_flag_for_the_measure(bars, tmp_path):
    bars.drop(columns="Low").to_csv(tmp_path / "bars.csv")
    result = CliRunner().invoke(graphstream, ["track", str(tmp_path), "--measure", "range"])
    assert "the high and the low" in f"{result.output}{result.exception}"
