"""Markets whose days and hours differ."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphstream as gs
from graphstream.core.source import is_closed
from graphstream_plugins.cleanup import Cleaner, log_range_variance


def walks(names, times):
    moves = 0.002 * np.random.default_rng(0).normal(size=(len(times), len(names)))
    return pd.DataFrame(100 * np.exp(moves.cumsum(0)), times, names)


def days(stocks, coins):
    names = [f"S{n}" for n in range(stocks)] + [f"C{n}" for n in range(coins)]
    prices = walks(names, pd.date_range("2024-01-01", periods=60))
    prices.iloc[prices.index.day_of_week >= 5, :stocks] = np.nan
    return prices


def bars(stocks, coins):
    names = [f"S{n}" for n in range(stocks)] + [f"C{n}" for n in range(coins)]
    prices = walks(names, pd.date_range("2024-01-08 14:30", "2024-01-18 05:00", freq="15min"))
    session = prices.index.isin(prices.between_time("14:30", "20:45").index)
    holiday = prices.index.day == 15
    prices.iloc[~session | holiday | (prices.index.day_of_week >= 5), :stocks] = np.nan
    return prices


def with_currency():
    prices = days(4, 1)
    prices["EURUSD=X"] = prices.S0.dropna().shift(
        fill_value=99
    )  # it moves with S0, and is shown a day late
    return prices


def read(prices, values="prices"):
    return gs.open_source(prices, values=values).to_frame()


def in_blocks(prices, cuts=(), values="prices"):
    cleaner = Cleaner(gs.Report(), values)
    whole = gs.Block(prices.index, tuple(prices), prices.to_numpy())
    ends = itertools.pairwise([0, *cuts, len(prices)])
    rows = []
    for block in (cleaner.clean(whole[start:stop]) for start, stop in ends):
        for at, time in enumerate(block.times):
            gap = block.gaps is not None and block.gaps[at]
            row = np.nan_to_num(block.values[at], nan=9).round(12)
            rows.append((time, gap, row.tolist(), is_closed(block.values[at]).tolist()))
    return rows


@pytest.mark.parametrize(("stocks", "coins"), [(20, 1), (1, 1), (3, 5)])
def test_a_coins_weekend_is_no_step_and_its_move_joins_monday(stocks, coins):
    prices = days(stocks, coins)
    expected = np.log(prices.dropna()).diff()[1:]
    np.testing.assert_allclose(read(prices), expected, atol=1e-12)
    returns = np.log(prices.ffill()).diff().where(prices.notna())[1:]
    np.testing.assert_allclose(read(returns, "returns"), expected, atol=1e-12)


def test_many_coins_keep_their_weekends_beside_one_stock():
    assert len(read(days(1, 9))) == 59


def test_a_holiday_of_most_series_is_no_step():
    prices = days(8, 1)
    prices.loc["2024-01-15", :"S7"] = np.nan
    np.testing.assert_allclose(read(prices), np.log(prices.dropna()).diff()[1:], atol=1e-12)


def test_a_coins_night_leaves_the_stocks_rows_as_they_are_alone():
    prices = bars(5, 1)
    alone = read(prices.drop(columns="C0").dropna())
    pd.testing.assert_frame_equal(read(prices).drop(columns="C0"), alone)


@pytest.mark.parametrize("way", ["block", "row", "frame"])
def test_a_closed_market_stays_in_the_graph_and_a_delisted_stock_leaves(way):
    prices = bars(3, 3)
    prices.loc["2024-01-16":, "S2"] = np.nan
    model = gs.RollingLaplacian(window=30, patience=20)
    source = gs.open_source(prices[:"2024-01-15"])
    if way == "row":
        for row in source:
            model.learn_one(row)
            assert model.n_rows < 2 or len(model.nodes) == 6
    else:
        model.learn_many(source if way == "block" else source.to_frame())
    assert len(model.nodes) == 6

    prices = bars(3, 3)
    prices.loc["2024-01-17":, "S2"] = np.nan
    model = model.clone()
    model.learn_many(gs.open_source(prices))
    assert model.nodes == ["C0", "C1", "C2", "S0", "S1"]


def test_a_closed_market_stays_when_a_store_learns_again(tmp_path):
    prices = bars(3, 3)[:"2024-01-12 06:00"]
    revised = prices.copy()
    revised.iloc[200, 5] *= 1.001
    for rows in (prices[:250], revised):
        model = gs.RollingLaplacian(window=30, patience=20)
        graphs = list(gs.track(rows, model, store=tmp_path / "run.db"))
        assert {len(graph.nodes) for graph in graphs} == {6}


def test_a_daily_currency_is_aligned_with_the_stocks():
    source = gs.open_source(with_currency())
    returns = source.to_frame()
    np.testing.assert_allclose(returns["EURUSD=X"], returns.S0, atol=1e-12)
    assert "waits for the currencies' next price: 2024-02-29" in " ".join(source.report.lines())


@settings(max_examples=25)
@given(
    st.sampled_from([lambda: days(5, 1), lambda: bars(5, 1), lambda: bars(3, 3), with_currency]),
    st.sampled_from(["prices", "returns", "signal"]),
    st.lists(st.floats(0, 1), min_size=1, max_size=6),
)
def test_no_row_depends_on_later_rows_or_on_the_size_of_blocks(make, values, shares):
    prices = make()
    cuts = sorted(int(share * len(prices)) for share in shares)
    whole = in_blocks(prices, values=values)
    assert in_blocks(prices, cuts, values) == whole
    start = in_blocks(prices[: cuts[0]], values=values)
    assert start == whole[: len(start)]


def test_the_range_estimates_the_variance_and_a_bad_one_is_named():
    paths = 0.01 * np.random.default_rng(0).normal(size=(500, 2500)).cumsum(1) / 50
    highs = gs.Block(pd.RangeIndex(500), ("A",), np.exp(paths.max(1, keepdims=True)))
    lows = np.exp(paths.min(1, keepdims=True))
    lows[:3, 0] = [highs.values[0, 0], 9, -1]
    report = gs.Report()
    values = log_range_variance(highs, lows, report).values
    assert np.isnan(values[:3]).all()
    assert np.exp(values[3:]).mean() == pytest.approx(1e-4, rel=0.1)
    assert "(3): A on row 0" in report.lines()[0]
