"""Compares settings side by side on a local Ray, then shards one learner over the same workers."""

import graphstream as gs
from graphstream.distributed import Workers, sweep

source = gs.open_source("svar", nodes=128, nonlinear=True)
runs = {
    kernel: (source, gs.GradientSVARM(kernel=kernel)) for kernel in ("linear", "gaussian", "matern")
}

with Workers(2):  # one Ray for both calls; on its own, each would start and stop one
    for kernel, history in sweep(runs, every=500, workers=2).items():
        print(f"{kernel:9} AUROC {gs.evaluation.auroc(history[-1], source.truth()):.3f}")
    for graph in gs.track(source, gs.GradientSVARM(), every=500, workers=2):
        print(graph)
