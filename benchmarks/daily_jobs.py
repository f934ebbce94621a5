"""A year of daily jobs on untidy data, each against a fresh run, and at last against a clean one.

    python benchmarks/daily_jobs.py [DAYS] [SEED] [LEARNER...]

Each day, a fault may be drawn. It is in that day's data, and mended by the next. Yahoo is the
stand-in of the tests. Exits 1 if a result differs, an issued snapshot changes, a job leaves no
snapshot, or the events that were told are not those in the store.
"""

import itertools
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yfinance
from timing import header, row

import graphstream as gs
from graphstream.store import journal

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from yahoo.fake_yahoo import NASDAQ, FakeYahoo

HISTORY = 320  # rows on the first day
NODES = 8
FAULT_RATE = 0.5
CHECK_EVERY = 10  # days between two comparisons with a fresh run
TOLERANCE = 1e-4  # the trackers work in single precision
DAY = 86_400


class Market:
    """True prices, and the settings of the job, which some faults change for good."""

    faults = ()

    def __init__(self, days, random, folder):
        returns = gs.open_source("market", nodes=NODES, rows=HISTORY + days).to_frame()
        self.prices = 80 * np.exp(returns.cumsum())
        self.prices.index = pd.bdate_range("2021-01-04", periods=len(returns), name="date")
        self.tickers = list(self.prices)
        self.every = 21
        self.random = random
        self.folder = folder

    def quotes(self, end, fault):
        """The prices as the vendor has them today."""
        some = self.random.permutation(len(self.prices.columns))[: NODES // 2]
        if fault == "dividend":
            self.prices.iloc[: end - 1, some[0]] *= 0.993
        if fault == "ticker":
            self.tickers = list(self.prices)[: NODES - 1 if len(self.tickers) == NODES else NODES]
        if fault == "every":
            self.every = int(self.random.choice([5, 10, 21]))
        quotes = self.prices[:end].round(2)
        if fault == "blank":
            quotes.iloc[-1, some] = np.nan
        if fault == "off":
            quotes.iloc[-1] *= 1.005
        if fault == "old":
            quotes.iloc[self.random.integers(1, end), some[0]] *= 1.02
        if fault == "year":
            last = quotes.index[-1]
            quotes = quotes.rename({last: last + pd.DateOffset(years=28)})  # the same weekday
        return quotes[self.tickers]


class WholeFile(Market):
    """One file, written anew each day."""

    faults = ("blank", "off", "old", "year", "dividend", "ticker", "every", "stop", "no job")

    def sources(self, end, fault):
        """What opens the job's source, and what opens today's data for a fresh run."""
        file = self.folder / "prices.csv"
        self.quotes(end, fault).to_csv(file)
        return (lambda: gs.open_source(file),) * 2


class NewRows(Market):
    """A file a day, with the new row and any that the vendor has mended or the job has missed."""

    faults = ("blank", "off", "year", "every", "stop", "no job")
    delivered = 0

    def sources(self, end, fault):
        quotes = self.quotes(end, fault)
        file = self.folder / f"day{end}.csv"
        quotes[self.delivered :].to_csv(file)
        if fault in (None, "every"):
            self.delivered = end
        return lambda: gs.open_source(file), lambda: gs.open_source(quotes)


class Yahoo(Market):
    """An evening job on the stand-in, through yfinance."""

    faults = ("blank", "off", "old", "dividend", "ticker", "every", "outage", "stop", "no job")

    def sources(self, end, fault):
        quotes = self.quotes(end, fault)
        days = quotes.index.as_unit("s").asi8 // DAY
        closes = {name: dict(zip(days, quotes[name], strict=True)) for name in quotes}
        yahoo = FakeYahoo()
        yahoo.now = int(days[-1]) * DAY + 23 * 3600
        yahoo.listings = dict.fromkeys(self.prices, NASDAQ)
        yahoo.price = lambda ticker, time: closes[ticker][time // DAY]
        yahoo.quiet = lambda ticker, time: pd.isna(closes[ticker].get(time // DAY))
        if fault == "outage":
            yahoo.fault = lambda ticker: 404 if ticker == self.tickers[0] else None
        yfinance.set_tz_cache_location(str(self.folder / "zones"))

        def source():
            yfinance.data.YfData.cache_get.cache_clear()
            return yahoo.open(",".join(self.tickers), start=quotes.index[0].date())

        return source, source


def same(graph, other):
    ends = ["source", "target", "lag"]
    edges = [sorted(map(tuple, each.edges()[ends].to_numpy())) for each in (graph, other)]
    if (graph.time, graph.nodes, edges[0]) != (other.time, other.nodes, edges[1]):
        return False
    has_same_rows = graph.info["rows"] == other.info["rows"]
    return has_same_rows and np.allclose(graph.scores(), other.scores(), TOLERANCE, TOLERANCE)


def stop(_):
    raise InterruptedError


def year(market, learner, days):
    """The counts of faults, of comparisons and of equal results, and whether the record holds."""
    store = market.folder / "run.db"
    issued = []
    told = []
    results = []
    n_faults = 0
    has_each_day = True
    for day in range(days + 1):
        is_faulty = 0 < day < days and market.random.random() < FAULT_RATE
        fault = str(market.random.choice(market.faults)) if is_faulty else None
        n_faults += is_faulty
        source, todays_data = market.sources(HISTORY + day, fault)
        if fault == "no job":
            continue
        job = gs.track(
            source(),
            learner,
            market.every,
            store=store,
            on_event=told.append,
            progress=stop if fault == "stop" else None,
        )
        try:
            issued.extend(job)
        except InterruptedError:
            continue
        latest = issued[-1]
        has_each_day &= same(gs.History.open(store, latest.time, latest.time)[-1], latest)
        # In an outage the store does better than a fresh run: it keeps the ticker's past.
        if (day % CHECK_EVERY == 0 or day == days) and fault != "outage":
            *_, fresh = gs.track(todays_data(), learner, HISTORY + days)
            results.append(same(latest, fresh))

    history = gs.History(store)
    is_unchanged = len(history) == len(issued) and all(map(same, history, issued))
    stored = [event for graph in history for event in graph.events]
    record_holds = has_each_day and is_unchanged and pd.DataFrame(told).equals(pd.DataFrame(stored))
    return n_faults, len(results), sum(results), len(told), record_holds


def main(days=252, seed=0, *learners):
    logging.getLogger("graphstream").setLevel(logging.ERROR)
    journal.KEPT_ROWS = 100  # so that revisions also fall in rows that the store has dropped
    failed = False
    header("Source", "Learner", "Faults", "Comparisons", "Equal", "Events", "The record holds")
    jobs = itertools.product(
        (WholeFile, NewRows, Yahoo), learners or ("svarm", "gradient", "laplacian")
    )
    # No folder goes before the end, since yfinance holds on to the first that it caches in.
    with tempfile.TemporaryDirectory() as root:
        for kind, learner in jobs:
            folder = Path(tempfile.mkdtemp(dir=root))
            market = kind(int(days), np.random.default_rng(int(seed)), folder)
            faults, compared, equal, events, holds = year(market, learner, int(days))
            row(kind.__name__, learner, faults, compared, equal, events, "yes" if holds else "no")
            failed |= equal < compared or not holds
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
