"""Which stocks fall together? Ask with a kernel that sees only falls.

The daily returns, in percent, of ten S&P 500 stocks from 2013 to 2018 come with river.
"""

import pandas as pd
from river import datasets

import graphstream as gs

returns = pd.DataFrame(row for row, _ in datasets.SP500Stocks())

graph = gs.fit_svarm(returns, kernel="downside")
edges = graph.edges()
print(edges.head(8))

source, target = edges.loc[0, ["source", "target"]]
print(f"\nWhat a return of {source} adds to that of {target}. Every rise adds the same.")
print(graph.response(source, target).iloc[::4].round(2))
