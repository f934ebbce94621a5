"""Follow a stock network live, print each change, and keep a report.

python examples/live_stocks.py                      # a simulated market, offline, for a few seconds
python examples/live_stocks.py AAPL MSFT NVDA JPM   # Yahoo's minute bars, until Ctrl-C
"""

import sys

import graphstream as gs
from graphstream.events import describe

if tickers := sys.argv[1:]:
    source = gs.open_source(f"yahoo:{','.join(tickers)}", interval="1m", follow=True)
else:
    source = gs.open_source("market", nodes=12, rows=800, crisis=False, speed=400)


def tell(event):
    if event.get("lag") != 0:  # same-bar links come and go more often, and say less
        print(f"{event['time']:%Y-%m-%d %H:%M}  {describe(event)}")


model = gs.KernelSVARM()
for graph in gs.track(source, model, out="live_stocks.html", on_event=tell):
    print(f"{graph.time:%Y-%m-%d %H:%M}  {len(graph.edges())} edges ({source.status})")

print("\nThe largest net drivers:")
print(gs.analysis.influence(model.graph()).head(3).round(2))
print("\nThe report is in live_stocks.html.")
