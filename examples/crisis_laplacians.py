"""Follow a simulated market through a crisis, with the causal and the joint Laplacian."""

import pandas as pd
from matplotlib.figure import Figure

import graphstream as gs
from graphstream.analysis import algebraic_connectivity

CHUNK = 42

market = gs.open_source("market", seed=0)
returns = market.to_frame()
(start, _), (end, _) = market.annotations

# Choose δ on the rows before the crisis, as someone living through it would have had to.
delta = gs.choose_consistency(returns[:start], window=CHUNK, step=CHUNK)
estimates = {
    "independent": gs.smooth_laplacians(market, CHUNK, consistency=0),
    "causal": gs.History(
        gs.track(market, gs.RollingLaplacian(CHUNK, CHUNK, consistency=delta), every=CHUNK)
    ),
    "joint (looks ahead)": gs.smooth_laplacians(market, CHUNK, consistency=delta),
}
connectivity = pd.DataFrame(
    {
        name: {graph.time: algebraic_connectivity(graph) for graph in graphs}
        for name, graphs in estimates.items()
    }
)
print(f"δ = {delta:g}. The crisis runs from {start:%Y-%m-%d} to {end:%Y-%m-%d}.")
print("Algebraic connectivity around it. It is 0 where a chunk is too short to link every series.")
print(connectivity[start - pd.Timedelta(days=200) : end + pd.Timedelta(days=200)].round(2))

calm = estimates["causal"][connectivity.index.searchsorted(start) - 1]
print("\nCommunities before the crisis")
for label, members in calm.communities().groupby(calm.communities()):
    print(label, *members.index)

figure = Figure(figsize=(8, 4), layout="constrained")
axes = figure.subplots()
axes.plot(connectivity, label=connectivity.columns.tolist(), drawstyle="steps-pre")
axes.axvspan(start, end, color="0.9", label="crisis")
axes.set(ylabel="Algebraic connectivity")
axes.legend()
figure.savefig("crisis.png")
print("\nWrote crisis.png")
