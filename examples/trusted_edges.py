"""Track a nonlinear network through a complete rewiring, and look at one edge closely."""

import graphstream as gs

source = gs.open_source("svar", nodes=12, rows=2000, nonlinear=0.6, switches=1200)
for graph in gs.track(source, gs.KernelSVARM(lags=3), every=200):
    truth = source.truth(graph.time)
    found = gs.evaluation.recall(graph, truth)
    false = gs.evaluation.false_discoveries(graph, truth)
    memory = f"memory {graph.info['memory']:4} rows"
    print(f"row {graph.time + 1:4}: {memory}, {found:4.0%} of the edges found, {false} false")

edge = graph.edges().sort_values("nonlinear").iloc[-1]
evidence = f"weight {edge.weight:.2f}, q {edge.q_value:.0e}, {edge.nonlinear:.0%} nonlinear"
print(f"\n{edge.source} -> {edge.target}: {evidence}")
print(graph.response(edge.source, edge.target).iloc[::4].round(2))
