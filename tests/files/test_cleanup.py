import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphstream as gs
from graphstream_plugins.cleanup import Cleaner


def market(rows=300, nodes=6, seed=0, step="B"):
    rng = np.random.default_rng(seed)
    moves = 0.009 * rng.normal(size=(rows, 1)) + 0.0045 * rng.normal(size=(rows, nodes))
    times = pd.date_range("2021-01-04", periods=rows, freq=step)
    return pd.DataFrame(100 * np.exp(moves.cumsum(0)), times, list("ABCDEFGH"[:nodes]))


def cleaned(prices, **options):
    source = gs.open_source(prices, **options)
    return source.to_frame(), "\n".join(source.report.lines())


def in_blocks(prices, cuts):
    report = gs.Report()
    cleaner, whole = Cleaner(report), gs.Block(prices.index, tuple(prices), prices.to_numpy())
    blocks = [cleaner.clean(whole[a:b]) for a, b in itertools.pairwise([0, *cuts, len(prices)])]
    cleaner.summarise()
    gaps = [time for block in blocks if block.gaps is not None for time in block.times[block.gaps]]
    return pd.concat(block.to_frame() for block in blocks), gaps, sorted(report.lines())


def messy(seed):
    rng = np.random.default_rng(seed)
    prices = market(150, seed=seed, step="h").drop(pd.date_range("2021-01-06", periods=9, freq="h"))
    prices *= rng.choice([1, 0.5, 0.65, 100], prices.shape, p=[0.97, 0.01, 0.01, 0.01])
    prices *= rng.choice([1, np.nan, 0], prices.shape, p=[0.94, 0.05, 0.01])
    return prices.assign(twin=prices.A, flat=3.0, blank=np.nan)


@given(st.integers(0, 99), st.lists(st.integers(0, 141), max_size=12))
def test_the_size_of_blocks_changes_neither_rows_nor_report(seed, cuts):
    whole, parts = in_blocks(messy(seed), []), in_blocks(messy(seed), sorted(cuts))
    pd.testing.assert_frame_equal(whole[0], parts[0])
    assert whole[1:] == parts[1:]


@given(st.integers(0, 99), st.integers(2, 140))
def test_no_row_depends_on_a_later_one(seed, rows):
    pd.testing.assert_frame_equal(
        in_blocks(messy(seed)[:rows], [])[0], in_blocks(messy(seed), [])[0][: rows - 1]
    )


@pytest.mark.parametrize(
    "prices",
    [[400, 404, 101, 102], [500, 505, 5.02, 5.03], [50, 51, 25.7, 26], [2, 2.02, 20.3, 20]],
)
def test_a_split_or_a_change_of_unit_is_named_and_missing(prices):
    frame, report = cleaned(pd.DataFrame({"XYZ": prices}, pd.bdate_range("2024-01-01", periods=4)))
    assert frame.XYZ.isna().tolist() == [False, True, False]
    assert "XYZ on 2024-01-03" in report


@pytest.mark.parametrize("factor", [0.25, 0.5, 0.01, 10, 1.6])
@pytest.mark.parametrize("rows", [slice(150, None), slice(150, 151)])
def test_a_split_or_a_bad_tick_leaves_the_correlation(factor, rows):
    prices = market()
    before = cleaned(prices)[0].corr().A.B
    prices.iloc[rows, 0] *= factor
    assert pytest.approx(before, abs=0.01) == cleaned(prices)[0].corr().A.B
    assert before - 0.3 > cleaned(prices, jumps="keep")[0].corr().A.B


@pytest.mark.parametrize(
    "falls",
    [[0.78] * 6, [0.5, 0.9, 0.88, 0.93, 0.85, 0.9], [0.62, 1, 1, 1, 1, 1], [0.4, 1, 1, 1, 1, 1]],
)
def test_a_real_crash_is_kept(falls, assert_returns):
    prices = market()
    prices.iloc[150:] *= falls
    assert_returns(cleaned(prices)[0], prices)


def test_a_rebound_after_a_market_wide_fall_is_kept(assert_returns):
    prices = market()
    prices.iloc[150:] *= 0.92
    prices.iloc[150, 0] *= 0.8
    prices.iloc[151:, 0] /= 0.92
    assert_returns(cleaned(prices)[0], prices)


@pytest.mark.parametrize("price", [0, -37.6])
def test_a_price_of_zero_or_below_is_named_and_missing(price, assert_returns):
    prices = market()
    prices.loc["2021-02-01", "B"] = price
    frame, report = cleaned(prices)
    assert_returns(frame, prices.where(prices > 0))
    assert "zero or below give missing returns (1): B on 2021-02-01" in report


def test_listings_holidays_and_blank_columns_cost_the_others_nothing(assert_returns):
    prices = market()
    prices.iloc[:150, 0] = prices.iloc[200:, 1] = prices.iloc[:, 2] = prices.iloc[20, 3] = np.nan
    frame, report = cleaned(prices)
    assert_returns(frame, prices)
    for said in (
        "join then (1): A on 2021-08-02",
        "last row (1): B",
        "left out (1): C",
        "end at (1): D on 2021-02-02",
    ):
        assert said in report


def test_twins_and_constants_are_named():
    prices = market(5).assign(twin=lambda p: 2 * p.A, flat=4.0)
    report = cleaned(prices)[1]
    for said in ("A = twin", "edges (1): flat", "fewer rows than series"):
        assert said in report


@pytest.mark.parametrize(
    "learner", [lambda: gs.KernelSVARM(lags=1), lambda: gs.RollingLaplacian(window=100)]
)
def test_twins_and_constants_give_a_finite_graph_with_no_lag_between_the_twins(learner):
    prices = market().assign(twin=lambda p: p.A, flat=4.0)
    *_, graph = gs.track(prices, learner(), every=1000)
    edges = graph.edges()
    assert np.isfinite(graph.scores().to_numpy()).all()
    assert edges[
        edges.source.isin(["A", "twin"]) & edges.target.isin(["A", "twin"]) & (edges.lag > 0)
    ].empty


def test_a_night_is_a_gap_and_a_weekend_between_days_is_not():
    prices = market(24 * 4, step="h").between_time("09:00", "16:00")
    frame, gaps, _ = in_blocks(prices, [])
    assert gaps == list(prices.index[8::8]) == list(frame.index[frame.A.isna()])
    assert in_blocks(market(), [])[1] == []
    assert in_blocks(market().drop(market().index[100:130]), [])[1] == [market().index[130]]


def test_history_adjusted_between_two_polls_makes_no_jump(assert_returns):
    prices, cleaner = market(20), Cleaner(gs.Report())
    polls = [prices[:10], prices[5:] * 0.9]
    blocks = [cleaner.clean(gs.Block(poll.index, tuple(poll), poll.to_numpy())) for poll in polls]
    assert_returns(pd.concat(block.to_frame() for block in blocks), prices)


def test_volatility_is_the_size_of_each_return():
    returns = cleaned(market())[0]
    pd.testing.assert_frame_equal(cleaned(market(), measure="volatility")[0], returns.abs())
    pd.testing.assert_frame_equal(cleaned(returns, measure="volatility")[0], returns.abs())


def test_only_a_lag_of_one_from_a_later_close_is_clock_overlap():
    closes = {"A": "16:00 America/New_York", "B": "17:30 Europe/Berlin", "C": "16:30 Europe/London"}
    table = gs.edge_table(
        [0, 1, 0, 1, 0], [1, 0, 1, 2, 3], np.array([1, 1, 2, 1, 1]), np.ones(5), True
    )
    graph = gs.Graph(list("ABCD"), table, directed=True, time=pd.Timestamp("2021-06-01"))
    gs.open_source(market(), closes=closes).mark(graph)
    assert graph.edges().clock_overlap.tolist() == [True, False, False, False, False]
    assert "clock overlap" in graph.info["notes"][0]


def test_a_second_pass_reports_each_step_once(caplog):
    source = gs.open_source(messy(0))
    source.to_frame()
    lines = source.report.lines()
    source.to_frame()
    assert source.report.lines() == lines == caplog.messages


@pytest.mark.parametrize("left", [0.222, 0.275])
def test_a_collapse_that_no_split_explains_is_kept_and_named(left, assert_returns):
    prices = market()
    prices.iloc[150:, 0] *= left * prices.iloc[149, 0] / prices.iloc[150, 0]
    frame, report = cleaned(prices)
    assert_returns(frame, prices)
    assert f"A on {prices.index[150].date()}" in report


@pytest.mark.parametrize("ratio", [4, 5, 6, 7, 8, 10, 15, 1 / 4.5])
@pytest.mark.parametrize("day", [1, 0.89, 1.1])
def test_a_large_split_is_missing_whatever_the_market_did(ratio, day):
    prices = market()
    prices.iloc[150:] *= day
    prices.iloc[150:, 0] /= ratio
    assert np.argwhere(cleaned(prices)[0].isna()).tolist() == [[149, 0]]


@pytest.mark.parametrize("left", [0.5, 0.48, 0.25, 0.2, 0.1, 0.05])
def test_no_fall_of_adjusted_prices_is_a_split(left):
    prices = market()
    prices.iloc[150:, :2] *= left * prices.iloc[149, :2] / prices.iloc[150, :2]
    block = gs.Block(prices.index, tuple(prices), prices.to_numpy())
    assert np.isfinite(Cleaner(gs.Report(), adjusted=True).clean(block).values).all()
    assert np.isfinite(Cleaner(gs.Report(), adjusted={"A"}).clean(block).values[:, 0]).all()


def test_adjusted_prices_can_still_change_from_pence_to_pounds():
    prices = market()
    prices.iloc[150:, 0] /= 100
    block = gs.Block(prices.index, tuple(prices), prices.to_numpy())
    assert np.isnan(Cleaner(gs.Report(), adjusted=True).clean(block).values[149, 0])


@pytest.mark.parametrize("left", [0.5, 0.25, 0.2, 0.1, 0.04])
def test_a_market_wide_fall_is_never_a_split(left, assert_returns):
    prices = market()
    prices.iloc[150:] *= left
    assert_returns(cleaned(prices)[0], prices)


def test_a_fall_of_52_percent_is_too_far_from_half_to_be_a_calm_stocks_split(assert_returns):
    prices = market()
    prices.iloc[150:] *= prices.iloc[149] / prices.iloc[150]
    prices.iloc[150:, 0] *= 0.48
    assert_returns(cleaned(prices)[0], prices)


@pytest.mark.parametrize("has_split", [False, True])
def test_a_long_record_without_a_split_saves_a_volatile_stocks_crash(has_split):
    prices = market(4000, nodes=8) ** 3
    prices.iloc[100:, 1] /= 2 if has_split else 1
    prices.iloc[3900:] *= prices.iloc[3899] / prices.iloc[3900]
    prices.iloc[3900:, 0] *= 0.48
    assert cleaned(prices, values="prices")[0].A.isna().any() == has_split


@pytest.mark.parametrize("left", [0.7, 2 / 3, 0.63])
def test_a_lone_fall_by_a_third_is_kept_and_named(left):
    prices = market()
    prices.iloc[150:, 0] *= left
    frame, report = cleaned(prices)
    assert frame.notna().all().all()
    assert f"kept as real (1): A on {prices.index[150].date()}" in report
