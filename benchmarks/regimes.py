"""False and late alerts, and flicker of edges: python benchmarks/regimes.py [SEEDS | FILE]

Given a file, it lists that file's alerts instead.
"""

import itertools
import sys

import numpy as np
import pandas as pd
from timing import header, row

import graphstream as gs
from graphstream.events import describe

LEARNERS = (gs.KernelSVARM, gs.GradientSVARM, gs.RollingLaplacian)
FIRST_SEED = 100  # the defaults were set on earlier seeds
CALM_ROWS = 5000
CHANGE = 1500  # the row of a rewiring, or of a rise in correlation
CRISIS = (900, 1150)
TIMELY = 100  # rows
SOON = 210  # rows within which a change of an edge counts as undone
NETWORKS = {
    "linear": {},
    "nonlinear": {"nonlinear": 1.0},
    "heavy-tailed, with instantaneous edges": {"noise": "student", "instantaneous": 1},
}


def alerts(rows):
    """They are the same for every learner, so this takes the one that is quickest to feed."""
    model = gs.RollingLaplacian()
    model.learn_many(rows)
    return model.alerts()


def one_factor(seed, rows, change):
    """Twenty series of steady volatility, whose correlation rises from 0.25 to 0.6."""
    draws = np.random.default_rng(seed).standard_normal((rows, 21))
    share = np.where(np.arange(rows) < change, 0.25, 0.6)[:, None]
    return np.sqrt(share) * draws[:, :1] + np.sqrt(1 - share) * draws[:, 1:]


def judge(title, calm_streams, changing_streams, change):
    false = [len(alerts(stream)) for stream in calm_streams]
    delays = []
    kinds = []
    for stream in changing_streams:
        later = [alert for alert in alerts(stream) if alert["row"] > change]
        delays.append(later[0]["row"] - change if later else np.inf)
        kinds += [alert["kind"] for alert in later[:1]]
    timely = f"{sum(delay <= TIMELY for delay in delays)} of {len(delays)}"
    told = ", ".join(f"{kind} {count}" for kind, count in pd.Series(kinds).value_counts().items())
    row(title, float(np.mean(false)) if false else "", timely, float(np.median(delays)), told)


def print_alerts(seeds):
    def simulated(name, **options):
        return [gs.open_source(name, seed=seed, **options) for seed in seeds]

    header(
        "Simulation",
        f"False alerts in {CALM_ROWS:,} calm rows",
        f"Told within {TIMELY} rows",
        "Median delay, rows",
        "First told as",
    )
    for network, options in NETWORKS.items():
        calm = simulated("svar", rows=CALM_ROWS, **options)
        rewired = simulated("svar", rows=CHANGE + 400, switches=CHANGE, **options)
        judge(f"16 nodes rewired, {network}", calm, rewired, CHANGE)
    steady = [one_factor(seed, CALM_ROWS, CALM_ROWS) for seed in seeds]
    rising = [one_factor(seed, CHANGE + 400, CHANGE) for seed in seeds]
    judge("Correlation rises from 0.25 to 0.6", steady, rising, CHANGE)
    calm = simulated("market", rows=CALM_ROWS, crisis=False)
    judge("The market's crisis begins", calm, simulated("market"), CRISIS[0])
    judge("The market's crisis ends", [], simulated("market"), CRISIS[1])


def flicker(changes):
    """How many changes there are, and how many soon undo an earlier one."""
    ends = zip(changes["source"], changes["target"], changes["lag"], strict=True)
    links = [str(pair) if lag else str(tuple(sorted(pair))) for *pair, lag in ends]
    since_last = changes["time"].groupby(np.array(links)).diff()
    return len(changes), int((since_last <= SOON).sum())


def print_flicker():
    header("Learner", "Changes between snapshots", "Undone", "Edge events", "Undone")
    for learner in LEARNERS:
        source = gs.open_source("svar", rows=CALM_ROWS, strength=0.1, seed=FIRST_SEED)
        history = gs.History(gs.track(source, learner(), every=21))
        pairs = itertools.pairwise(history)
        changes = pd.concat(later.diff(earlier).assign(time=later.time) for earlier, later in pairs)
        changes = changes.query("change in ['appeared', 'vanished']")
        events = history.events().query("type in ['edge_appeared', 'edge_vanished']")
        told = flicker(events) if len(events) else (0, 0)
        row(learner.__name__, *flicker(changes), *told)


if __name__ == "__main__":
    argument = sys.argv[1] if len(sys.argv) > 1 else "5"
    if argument.isdigit():
        print_alerts(range(FIRST_SEED, FIRST_SEED + int(argument)))
        print_flicker()
    else:
        for alert in alerts(gs.open_source(argument)):
            print(alert["time"], describe(alert))
