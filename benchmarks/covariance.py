"""Forecasts of the next day's covariance, beside Ledoit-Wolf, exponential averages and skfolio.

Usage: covariance.py PRICES.csv [STRIDE], where the file has a date and then a column for each
asset, of which every STRIDE-th is taken. skfolio's online estimators join if it is installed.

Each line gives the Gaussian log-likelihood for each asset and day, less ours; the risk of the
minimum-variance portfolio, over ours; and the processor time of a day's update and forecast.
"""

import importlib.util
import sys
import time

import numpy as np
import pandas as pd
from sklearn.covariance import ledoit_wolf
from threadpoolctl import threadpool_limits

import graphstream as gs

FIRST_DAY = 500  # or half of the days, if that is fewer
YEAR = 252
REFIT = 5  # days between the peers' correlations


def ours(returns, start):
    model = gs.RollingVAR()
    model.learn_many(returns[:start])
    for row in returns[start:]:
        yield model.covariance().to_numpy()
        model.learn_one(dict(enumerate(row.tolist())))


def yearly_ledoit_wolf(returns, start):
    for day in range(start, len(returns)):
        if (day - start) % REFIT == 0:
            covariance, _ = ledoit_wolf(returns[max(day - YEAR, 0) : day])
        yield covariance


def iterated_averages(returns, start, half_life):
    """Exponential volatilities, and a shrunk exponential correlation of the returns over them."""
    spreads = np.sqrt(pd.DataFrame(returns**2).ewm(halflife=half_life).mean().to_numpy() + 1e-12)
    scaled = np.clip(returns[1:] / spreads[:-1], -4.2, 4.2)
    for day in range(start, len(returns)):
        if (day - start) % REFIT == 0:
            rows = scaled[max(20, day - 1500) : day - 1]
            roots = 0.5 ** (np.arange(len(rows))[::-1, None] / 500)
            products, _ = ledoit_wolf(rows * roots, assume_centered=True)
        scale = spreads[day - 1] / np.sqrt(products.diagonal())
        yield products * np.outer(scale, scale)


def online(estimator, returns, start):
    estimator.partial_fit(returns[:start])
    for day in range(start, len(returns)):
        yield estimator.covariance_
        estimator.partial_fit(returns[day : day + 1])


def forecasters(returns, start):
    yield "graphstream", ours(returns, start)
    yield "Ledoit-Wolf", yearly_ledoit_wolf(returns, start)
    for days in 21, 63:
        yield f"iterated averages, {days}", iterated_averages(returns, start, days)
    if importlib.util.find_spec("skfolio") is None:
        return
    from skfolio.moments import EWCovariance, RegimeAdjustedEWCovariance

    yield "skfolio EW, 125", online(EWCovariance(half_life=125), returns, start)
    for days, correlation_days in (40, None), (21, 125), (40, 250):
        estimator = RegimeAdjustedEWCovariance(half_life=days, corr_half_life=correlation_days)
        name = f"skfolio regime-adjusted, {days} and {correlation_days or days}"
        yield name, online(estimator, returns, start)


def judge(forecasts, returns):
    likelihoods = []
    gains = []
    seconds = 0.0
    for row in returns:
        began = time.process_time()
        covariance = next(forecasts)
        seconds += time.process_time() - began
        whitened, weights = np.linalg.solve(covariance, np.column_stack([row, np.ones_like(row)])).T
        likelihoods.append(-(row @ whitened + np.linalg.slogdet(covariance)[1]) / (2 * len(row)))
        gains.append(weights @ row / weights.sum())
    return np.mean(likelihoods), np.std(gains), 1e3 * seconds / len(returns)


def main(path, stride="1"):
    prices = pd.read_csv(path, index_col=0).iloc[:, :: int(stride)].ffill()
    returns = np.log(prices).diff().dropna().to_numpy()
    start = min(FIRST_DAY, len(returns) // 2)
    results = {name: judge(each, returns[start:]) for name, each in forecasters(returns, start)}
    table = pd.DataFrame(results, index=["likelihood", "risk", "ms a day"]).T
    table["likelihood"] -= table.loc["graphstream", "likelihood"]
    table["risk"] /= table.loc["graphstream", "risk"]
    print(f"{returns.shape[1]} assets, {len(returns) - start} days")
    print(table.round(3).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
