"""A learner in river: as a transformer, an anomaly detector, a tracked step and a forecaster."""

import itertools

from river import datasets, drift, evaluate, linear_model, metrics

import graphstream as gs

rows = list(gs.open_source("svar", nodes=8, rows=1500, nonlinear=1.0))
pairs = [(x, after["x0"]) for x, after in itertools.pairwise(rows)]
for name, model in [
    ("The last row alone", linear_model.LinearRegression()),
    ("Network features", gs.KernelSVARM(lags=2) | linear_model.LinearRegression()),
]:
    print(f"{name}: {evaluate.progressive_val_score(pairs, model, metrics.RMSE())}")

tracker = gs.KernelSVARM(lags=2)
detector = drift.PageHinkley(mode="up", threshold=5)
for x in gs.open_source("svar", nodes=8, rows=1200, switches=900):
    if tracker.n_rows > 300:
        detector.update(tracker.score_one(x))
        if detector.drift_detected:
            print(f"Drift at row {x.time}; the network was rewired at row 900.")
    tracker.learn_one(x)

stocks = gs.KernelSVARM() | linear_model.LinearRegression()
*_, graph = gs.track(datasets.SP500Stocks(), stocks, every=500)
print(f"Tracked within a pipeline, on real returns: {graph}")

flow = list(datasets.WaterFlow().take(500))
error = evaluate.evaluate(flow, gs.Forecaster(gs.KernelSVARM()), metrics.MAE(), horizon=3)
print(f"Forecasts of a water flow:\n{error}")
