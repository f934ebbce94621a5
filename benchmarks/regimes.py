"""False and late regime alerts, and flicker of edges: python benchmarks/regimes.py [SEEDS]"""

import itertools
import sys

import numpy as np
import pandas as pd
from timing import header, row

import graphstream as gs

SEEDS = range(100, 100 + (int(sys.argv[1]) if len(sys.argv) > 1 else 5))
LEARNERS = {
    "KernelSVARM": gs.KernelSVARM,
    "GradientSVARM": gs.GradientSVARM,
    "RollingLaplacian": gs.RollingLaplacian,
}
NETWORKS = {
    "linear": {},
    "nonlinear": {"nonlinear": True},
    "heavy-tailed, with instantaneous edges": {"noise": "student", "instantaneous": 1},
}


def alerts(learner, name, **options):
    """The rows of the snapshots that carry a regime alert."""
    graphs = gs.track(
        gs.open_source(name, **options), learner(), every=21, on_event=lambda event: None
    )
    return [
        g.info["rows"] for g in graphs for event in g.events if event["type"] == "regime_changed"
    ]


def measure(learner, name, calm, changing, change):
    false = [len(alerts(learner, name, seed=seed, rows=5000, **calm)) for seed in SEEDS]
    runs = [alerts(learner, name, seed=seed, **changing) for seed in SEEDS]
    delays = np.array(
        [min((at - change for at in run if at > change), default=np.inf) for run in runs]
    )
    return (
        float(np.mean(false)),
        max(false),
        f"{(delays <= 100).sum()} of {len(SEEDS)}",
        float(np.median(delays)),
    )


def flicker(changes):
    """How many changes there are, and how many undo one of the 210 rows before."""
    lagged = changes["lag"] > 0
    links = [
        str([pair if lag else sorted(pair), lag])
        for *pair, lag in zip(changes["source"], changes["target"], lagged, strict=True)
    ]
    return len(changes), int((changes["time"].groupby(np.array(links)).diff() <= 210).sum())


header(
    "Learner",
    "Simulation",
    "False alerts in 5,000 rows",
    "At worst",
    "Flagged within 100 rows",
    "Median delay",
)
for title, learner in LEARNERS.items():
    for network, options in NETWORKS.items():
        changing = options | {"rows": 1900, "switches": 1500}
        row(
            title,
            f"16 nodes rewired, {network}",
            *measure(learner, "svar", options, changing, 1500),
        )
    row(title, "market in a crisis", *measure(learner, "market", {"crisis": False}, {}, 900))

header(
    "Learner, on calm, weak edges",
    "Changes between snapshots",
    "Soon undone",
    "Edge events",
    "Soon undone",
)
for title, learner in LEARNERS.items():
    history = gs.History(
        gs.track(
            gs.open_source("svar", rows=5000, strength=0.1, seed=SEEDS[0]), learner(), every=21
        )
    )
    changes = pd.concat(
        [
            later.diff(earlier).assign(time=later.time)
            for earlier, later in itertools.pairwise(history)
        ]
    )
    changes = changes.query("change in ['appeared', 'vanished']")
    row(title, *flicker(changes), *flicker(history.events().query("type != 'regime_changed'")))
