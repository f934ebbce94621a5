"""A job that runs each day on a growing file of prices.

It learns only the new rows, and says what changed.
"""

import tempfile
from pathlib import Path

import numpy as np

import graphstream as gs

prices = 100 * np.exp(gs.open_source("market", nodes=12).to_frame().cumsum()).rename_axis("Date")

with tempfile.TemporaryDirectory(dir=".") as folder:
    file = Path(folder, "prices.csv")
    store = Path(folder, "run.db")
    for days in (850, 851, 1100):  # the last run falls in the market's crisis
        prices[:days].to_csv(file)
        before = gs.History(store)[-1] if store.exists() else None
        *_, latest = gs.track(file, gs.KernelSVARM(lags=1), store=store)
        print(latest)
        if before:
            print(
                f"  edges since {before.time.date()}:",
                latest.diff(before)["change"].value_counts().to_dict(),
            )
    print(gs.History.open(store, start="2018"))
