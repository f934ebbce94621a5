import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import graphstream as gs


def noise(seed, rows=300, nodes=5):
    return np.random.default_rng(seed).standard_t(5, (rows, nodes))


def walk(seed, size, rows=300):
    return np.exp(size * noise(seed, rows).cumsum(0))


def recurring(seed, *weights):
    return lfilter([1], [1, *(-weight for weight in weights)], noise(seed), axis=0)


def timed(values, step):
    return pd.DataFrame(
        values, pd.date_range("2021-01-04", periods=len(values), freq=step) if step else None
    )


PRICES = {
    "stocks": (lambda s: 80 * walk(s, 0.015), "B"),
    "stocks without dates": (lambda s: 80 * walk(s, 0.015), None),
    "three days": (lambda s: 80 * walk(s, 0.015, 3), "B"),
    "monthly": (lambda s: 80 * walk(s, 0.08), "MS"),
    "wild coins": (lambda s: 1e-5 * walk(s, 0.1), "D"),
    "currencies": (lambda s: (1.08 * walk(s, 0.003)).round(4), "B"),
    "stablecoins": (lambda s: 1 + 3e-4 * noise(s), "D"),
    "a peg": (lambda s: 7.8 + 0.002 * recurring(s, 0.7), "h"),
    "minutes": (lambda s: (150 * walk(s, 4e-4)).round(2), "min"),
    "minutes without dates": (lambda s: (150 * walk(s, 4e-4)).round(2), None),
    "seconds with few trades": (lambda s: (40 * walk(s, 5e-5)).round(2), "s"),
    "pennies": (lambda s: (0.4 * walk(s, 0.01)).round(2), "B"),
    "momentum": (lambda s: 80 * np.exp(0.01 * recurring(s, 0.45).cumsum(0)), "B"),
}
OTHERS = {
    "returns": (lambda s: 0.01 * noise(s), "B"),
    "a week of returns": (lambda s: 0.01 * noise(s, 5), "B"),
    "returns in percent": (lambda s: noise(s), "B"),
    "returns plus one": (lambda s: 1 + 0.01 * noise(s), "B"),
    "volatilities": (lambda s: 0.01 * np.abs(noise(s)), "B"),
    "volumes": (lambda s: 1e6 * np.exp(0.3 * recurring(s, 0.6)), "B"),
    "EEG": (lambda s: 1e-5 * recurring(s, 1.6, -0.8), None),
    "EEG on an offset": (lambda s: 4200 + recurring(s, 1.6, -0.8), None),
    "alpha waves on a drifting offset": (
        lambda s: 4200 + noise(s).cumsum(0) + 0.4 * recurring(s + 1, 1, -0.95),
        None,
    ),
    "EEG on an offset, stamped": (lambda s: 4200 + recurring(s, 0.95), "4ms"),
    "a noisy sensor": (lambda s: 20 + recurring(s, 0.5), "h"),
    "rivers": (lambda s: 9 * np.exp(0.001 * recurring(s, 0.9).cumsum(0)), "15min"),
    "coarse gauges": (lambda s: (0.3 * np.exp(0.001 * recurring(s, 0.9).cumsum(0))).round(2), None),
    "counts": (lambda s: np.random.default_rng(s).poisson(3, (300, 5)), "D"),
}


@pytest.mark.parametrize("kind", PRICES)
def test_prices_become_returns_and_the_user_is_told(kind, caplog):
    make, step = PRICES[kind]
    for seed in range(10):
        prices = timed(make(seed), step)
        np.testing.assert_allclose(
            gs.open_source(prices, jumps="keep").to_frame(), np.log(prices).diff()[1:], atol=1e-12
        )
    assert caplog.text.count("log returns") == 10


@pytest.mark.parametrize("kind", OTHERS)
def test_other_series_are_left_as_they_are(kind):
    make, step = OTHERS[kind]
    for seed in range(10):
        np.testing.assert_array_equal(
            gs.open_source(timed(make(seed), step)).to_frame(), make(seed)
        )


@pytest.mark.parametrize(
    "frame",
    [
        timed(np.column_stack([80 * walk(0, 0.01), noise(0)[:, 0]]), "B"),
        timed(80 * walk(0, 0.01, 9), None),
    ],
)
def test_an_unclear_table_names_the_option_that_settles_it(frame):
    with pytest.raises(gs.GraphstreamError, match=r"values=prices.*values=signal"):
        gs.open_source(frame).to_frame()
    np.testing.assert_array_equal(gs.open_source(frame, values="signal").to_frame(), frame)
    assert len(gs.open_source(frame, values="prices").to_frame()) == len(frame) - 1


def test_returns_that_kept_the_label_of_their_prices_are_left_as_they_are():
    returns = pd.concat({"Close": timed(0.01 * noise(0), "B")}, axis=1)
    np.testing.assert_array_equal(gs.open_source(returns).to_frame(), returns)


def test_a_split_and_a_negative_price_do_not_hide_prices():
    prices = timed(80 * walk(0, 0.01), "B")
    prices.iloc[100:, 0] /= 20
    prices.iloc[50, 1] = -37
    assert gs.open_source(prices).to_frame().abs().max().max() < 0.2


@pytest.mark.parametrize(
    "names", [["VIX"], ["3 Mo", "2 Yr", "10 Yr"], ["DGS2", "DGS10"], ["bund_yield", "Policy rate"]]
)
def test_series_that_are_named_as_yields_or_the_like_are_left_as_they_are(names):
    levels = timed(3 * walk(0, 0.02)[:, : len(names)], "B").set_axis(names, axis=1)
    np.testing.assert_array_equal(gs.open_source(levels).to_frame(), levels)


@pytest.mark.parametrize("names", [["ACME", "VIX"], ["High Yield ETF", "exchange rate"]])
def test_prices_beside_a_level_or_with_a_like_name_still_become_returns(names):
    prices = timed(30 * walk(0, 0.02)[:, :2], "B").set_axis(names, axis=1)
    np.testing.assert_allclose(gs.open_source(prices).to_frame(), np.log(prices).diff()[1:])


def test_a_volatility_index_that_doubles_has_not_split():
    prices = timed(30 * walk(0, 0.05)[:, :2], "B").set_axis(["ACME", "^VIX"], axis=1)
    prices.iloc[200:] *= [0.96, 2] * (prices.iloc[199] / prices.iloc[200])
    assert gs.open_source(prices).to_frame().notna().all().all()


def test_a_guessed_price_that_goes_on_below_zero_is_refused_and_not_lost():
    yields = timed(3 + 0.03 * noise(0, 600).cumsum(0), "B")
    yields.iloc[300:, 2] -= np.linspace(0, 6, 300)
    with pytest.raises(gs.GraphstreamError, match=r"later moves below zero.*values=signal"):
        gs.open_source(yields).to_frame()
    assert len(gs.open_source(yields, values="prices").to_frame()) == 599
