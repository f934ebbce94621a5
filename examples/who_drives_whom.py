"""Follow a simulated market through a crisis: alerts, then measures, a report and exports."""

import graphstream as gs
from graphstream import analysis
from graphstream.events import describe


def alert(event):
    if event["type"] == "regime_changed":
        print(f"{event['time']:%Y-%m-%d}: {describe(event)}")


market = gs.open_source("market", seed=0)
outputs = ["report.html", "edges.csv", "events.jsonl"]
history = gs.History(gs.track(market, gs.KernelSVARM(lags=1), out=outputs, on_event=alert))

before, during = (history[history.times.searchsorted(time) - 1] for time, _ in market.annotations)
print(
    "\nThe largest net drivers late in the crisis",
    analysis.influence(during).head(3).round(2),
    sep="\n",
)
print("\nBy sector", analysis.influence(during, by="sector").round(2), sep="\n")
print("\nWhat the crisis changed most", during.diff(before).head().round(2), sep="\n")

history.plot("network.png")
history.export("network.gexf")
print(f"\nWrote {', '.join(outputs)}, network.png and network.gexf")
