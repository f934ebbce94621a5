"""How much of each stock's risk comes from the others, and who sends it?

A rolling Diebold-Yilmaz index of a simulated market, which rises in its crisis.
"""

import graphstream as gs
from graphstream import analysis

source = gs.open_source("market", nodes=12)
history = gs.History(gs.track(source, gs.RollingVAR(lags=1, window=200), every=63))

index = analysis.connectedness(history, matrix=analysis.diebold_yilmaz)
print("The spillover index, in percent", index.round(1).to_string(), sep="\n")

peak = history[int(index.argmax())]
print(f"\nThe largest net senders at its peak, on {gs.format_time(peak.time)}")
print(analysis.influence(peak).head().round(1))
