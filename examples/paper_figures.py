"""Redraws Figures 1 and 2 of Shen and Giannakis (2018).

The default tracker runs beside the paper's estimators. Give a number of seeds to average over;
the default is one.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import graphstream as gs
from graphstream.evaluation import tracking_error

PAPER = {
    "expansion": "dictionary",
    "budget": 2000,
    "scale": False,
    "step": 0.01,
    "penalty": 0.01,
    "threshold": 0,
}
TRACKERS = {
    "ℓ2, update (16)": gs.GradientSVARM(regularizer="l2", **PAPER),
    "ℓ1, update (17)": gs.GradientSVARM(regularizer="l1", **PAPER),
    "GradientSVARM()": gs.GradientSVARM(),
    "KernelSVARM()": gs.KernelSVARM(),
}
EVERY = 100


def errors(pattern, seed):
    source = gs.open_source("paper", pattern=pattern, seed=seed)
    frame = source.to_frame()
    runs = {name: gs.track(source, tracker.clone(), EVERY) for name, tracker in TRACKERS.items()}
    runs["batch (7)"] = (gs.fit_svarm(frame[:stop]) for stop in range(EVERY, len(frame) + 1, EVERY))
    table = {
        name: {g.time + 1: tracking_error(g, source.truth(g.time)) for g in run}
        for name, run in runs.items()
    }
    return pd.DataFrame(table)


seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
figure = Figure(figsize=(11, 4), layout="constrained")
panels = {"p1": "Figure 1: a slowly varying network", "p2": "Figure 2: a switching network"}
for axes, (pattern, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
    mean = np.exp(sum(np.log(errors(pattern, seed)) for seed in seeds) / len(seeds))
    axes.semilogy(mean, label=mean.columns)
    axes.set(title=title, xlabel="rows", ylabel="mean squared error of the edges' functions")
    for change in gs.open_source("paper", pattern=pattern).changes:
        axes.axvline(change, color="grey", linestyle=":")
    shown = 1e4 * mean.loc[[200, 800, 900, 1500, 1600, 2000]]
    print(f"\n{title}, error × 10,000\n{shown.round(2).to_string()}")
axes.legend()
figure.savefig("paper_figures.png", dpi=150)
print("\nWrote paper_figures.png")
