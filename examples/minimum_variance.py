"""Which mix of these stocks will move least tomorrow?

Each day, the forecast covariance gives the minimum-variance portfolio, which is held for a day.
The returns are those of ten stocks that come with river. Give a file of prices to use your own.
"""

import sys

import numpy as np
import pandas as pd
from river import datasets

import graphstream as gs

YEAR = 252

if len(sys.argv) > 1:
    returns = gs.open_source(sys.argv[1]).to_frame()
else:
    returns = pd.DataFrame(row for row, _ in datasets.SP500Stocks()) / 100
model = gs.RollingVAR()  # any learner will do
model.learn_many(returns[:YEAR])

days = {}
for day, row in returns[YEAR:].iterrows():
    covariance = model.covariance()
    weights = pd.Series(np.linalg.solve(covariance, np.ones(len(covariance))), covariance.index)
    weights /= weights.sum()
    days[day] = {
        "forecast": np.sqrt(weights @ covariance @ weights),
        "minimum variance": (weights * row).sum(),
        "equal weights": row.mean(),
    }
    model.learn_one(row.to_dict())

results = pd.DataFrame(days).T
yearly = np.sqrt(YEAR * results.pow(2).mean())
print("Yearly volatility", yearly.map("{:.1%}".format).to_string(), sep="\n")
print("\nThe largest holdings now", weights.nlargest(5).map("{:.1%}".format).to_string(), sep="\n")
