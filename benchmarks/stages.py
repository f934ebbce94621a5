"""What each part of the default tracker earns: its results with that one part switched off.

Usage: stages.py [DATA], where DATA holds markets/{sp500_2015_2020,three_regions_2006_2015}, each
with a prices.csv. The second has 20 American stocks, and then 40 European and Asian ones. Without
DATA, the two columns on real returns are left out.
"""

import contextlib
import logging
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from timing import header, row
from trust import NOISES, learned, structural_var

import graphstream as gs
from graphstream import evaluation
from graphstream.numeric import autoregression
from graphstream.svarm import tracker
from graphstream.svarm.tracker import prepare, settings
from graphstream.svarm.tracker.instantaneous import links, network
from graphstream.svarm.tracker.lagged import context

SEEDS = range(4)


def unrelated():
    """False edges a run among ten series with cycles, seasons, trends or shifts of their own."""
    time, counts = np.arange(1200)[:, None], []
    for random in map(np.random.default_rng, SEEDS):
        cycles = 2 * np.sin(time / 3 + random.uniform(0, 7, 10))
        seasons = 4 * ((time + random.integers(3, size=10)) % 60 == 0)
        trends = time * random.uniform(0.002, 0.02, 10)
        shifts = random.uniform(0.5, 3, 10) * (time > random.integers(200, 900, 10))
        for past in cycles, seasons, trends, shifts:
            graph = learned(past + random.standard_normal((1200, 10)))
            counts.append(len(graph.edges()) + len(graph.group_edges()))
    return np.mean(counts)


def after_a_burst():
    """The share of its links that a series keeps when it is wild for 128 of 2,500 rows."""
    kept = []
    for seed in SEEDS:
        frame = gs.open_source("svar", nodes=8, rows=2500, strength=0.2, seed=seed).to_frame()
        calm = learned(frame).adjacency().loc["x3"] > 0
        frame.iloc[2200:2328, 3] += np.random.default_rng(seed).normal(0, 40, 128)
        kept += list(learned(frame).adjacency().loc["x3"][calm] > 0)
    return np.mean(kept)


def after_rewiring():
    """The false share of the lagged edges 300 rows after a switch."""
    sources = [gs.open_source("svar", rows=1800, switches=1500, seed=seed) for seed in SEEDS]
    return false_share(sources, "lagged")


def false_share(sources, kind):
    graphs = [(learned(source.to_frame()), source.truth()) for source in sources]
    return np.mean([evaluation.false_discovery_rate(*pair, kind) for pair in graphs])


def structural():
    """In structural VARs: the false shares of lagged and lag-0 edges, and the arrows found."""
    lagged_false, present_false, arrows_found = [], [], []
    for seed in range(8):
        frame, at_once, later = structural_var(seed, 10, 2000, NOISES["Laplace"])
        arrows = np.zeros_like(at_once)
        for edge in learned(frame, lags=1).edges().itertuples():
            pair = edge.source, edge.target
            if edge.lag:
                lagged_false.append(not later[pair])
            else:
                present_false.append(not (at_once | at_once.T)[pair])
                arrows[pair] = edge.directed
        arrows_found += list(arrows[at_once])
    return np.mean(lagged_false), np.mean(present_false), np.mean(arrows_found)


def curves():
    """The recall of curved links at lag 0, and the false share in a network with little noise."""
    options = {"nodes": 8, "rows": 2000, "instantaneous": 1, "nonlinear": 1.0}
    sources = [gs.open_source("svar", seed=seed, **options) for seed in SEEDS]
    recalls = [
        evaluation.recall(learned(s.to_frame()), s.truth(), "instantaneous") for s in sources
    ]
    return np.mean(recalls), false_share([gs.open_source("paper")], "lagged")


def faint_links(returns):
    """The share found of 12 links of 0.15 deviations, planted in 48 stocks of flipped signs."""
    found = []
    for random in map(np.random.default_rng, range(8)):
        stocks = returns.sample(48, axis=1, random_state=random)[-1000:]
        values = (stocks / stocks.std()).to_numpy() * random.choice([-1, 1], (1000, 1))
        values[1:, :12] += 0.15 * values[:-1, 12:24]
        edges = learned(values).edges().query("lag == 1 and source == target + 12 and target < 12")
        found.append(len(edges) / 12)
    return np.mean(found)


def led_by_america(returns):
    """How many of the other stocks are led by an American one, or by a mostly American group."""
    graph, american = learned(returns), set(returns.columns[:20])
    led = {e.target for e in graph.edges().query("lag > 0").itertuples() if e.source in american}
    for edge in graph.group_edges().query("lag > 0").itertuples():
        if 2 * len(american.intersection(edge.members)) > len(edge.members):
            led.add(edge.target)
    return len(led - american)


def switched_off():
    """A patch for each part."""
    patch, mediators = mock.patch.object, context._mediators
    no_pairs = np.zeros((2, 0), int)

    def no_mediators(present, mediated):
        return mediators(present, np.zeros_like(mediated))

    def no_groups(correlation, rows):
        return np.zeros((0, len(correlation)), np.float32)

    return {
        "Nothing": contextlib.nullcontext(),
        "Bursts left out": patch(settings, "BURST_POWER", np.inf),
        "Seasons and levels": patch(autoregression, "explain_slow_parts", lambda x, _: 0 * x),
        "Volatility weights": patch(prepare, "_calm_weights", lambda _, x, __: x.astype("f4")),
        "Groups": patch(tracker.sources, "find_groups", no_groups),
        "Forgetting": patch(settings, "MOST_CHANGES", 0),
        "Colliders at lag 0": patch(links, "_discount_colliders", lambda *_: None),
        "Tests given the causes": patch(settings, "RETESTS", 0),
        "Curves at lag 0": patch(network, "_find_curves", lambda *_: no_pairs),
        "The screen of news": patch(context, "screen_news", lambda *_: 0),
        "Mediators": patch(context, "_mediators", no_mediators),
        "Allowance for the basis": patch(context, "leak_of", lambda m: np.ones(len(m.terms))),
    }


def main(data):
    markets = [data / "markets" / name for name in ("sp500_2015_2020", "three_regions_2006_2015")]
    returns = [
        gs.open_source(market / "prices.csv").to_frame() for market in markets if data.exists()
    ]
    columns = [
        "False edges, unrelated series",
        "Links kept after a burst",
        "False share after rewiring",
        "False share, structural, lagged",
        "The same at lag 0",
        "Arrows found",
        "Recall of curves at lag 0",
        "False share, little noise",
    ]
    header(
        "Switched off", *columns, *(["Faint links found", "Stocks led, of 40"] if returns else [])
    )
    for name, patch in switched_off().items():
        with patch:
            figures = [unrelated(), after_a_burst(), after_rewiring(), *structural(), *curves()]
            if returns:
                figures += [faint_links(returns[0]), led_by_america(returns[1])]
        row(name, *np.round(figures, 2))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
