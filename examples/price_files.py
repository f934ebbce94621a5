"""Vendors' price files, one for each ticker and each in its own style, become one clean table."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import graphstream as gs

rng = np.random.default_rng(0)
days = pd.bdate_range("2023-01-02", periods=400, name="Date")
moves = rng.normal(0, 0.01, (400, 3))
moves[1:, 1] += 0.5 * moves[:-1, 0]  # BOLT follows ACME by a day
prices = pd.DataFrame(200 * np.exp(moves.cumsum(0)), days, ["ACME", "BOLT", "CORE"]).round(2)
prices.loc["2023-09-01":, "ACME"] /= 4  # a split that the vendor did not adjust for

with tempfile.TemporaryDirectory(dir=".") as name:
    folder = Path(name)
    newest_first = prices["ACME"][::-1].map("${:,.2f}".format).rename("Close/Last")
    newest_first.to_csv(folder / "ACME.csv", date_format="%m/%d/%Y")
    prices["BOLT"].rename("Schlusskurs").to_csv(
        folder / "BOLT.csv", sep=";", decimal=",", date_format="%d.%m.%Y"
    )
    prices["CORE"][50:].to_frame("Adj Close").assign(Volume=1000).to_parquet(
        folder / "CORE.parquet"
    )

    source = gs.open_source(folder, sectors={"ACME": "Tools", "BOLT": "Tools", "CORE": "Mining"})
    print(source.to_frame().tail(3))  # the clean-up is logged here, and kept in source.report
    *_, graph = gs.track(source, gs.KernelSVARM(lags=1), every=400)
    print(graph.edges())
