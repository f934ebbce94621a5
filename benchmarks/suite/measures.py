"""Every measure and view of a graph or a short history, from 5 to 500 nodes."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

from timing import header, once, row

import graphstream as gs
from graphstream import analysis
from graphstream.views.dashboard import Dashboard
from suite.common import latencies, network, whole

SIZES = (5, 50, 500)
SNAPSHOTS = 5


def on_dashboard(history):
    dashboard = Dashboard()
    dashboard.open(network(5, 100))
    try:
        return latencies(dashboard.write, history).mean()
    finally:
        dashboard.stop()


def works(history, folder):
    graph = history[-1]
    methods = "edges", "adjacency", "laplacian", "scores", "communities", "to_networkx"
    found = {f"graph.{name}": getattr(graph, name) for name in methods} | {
        "graph.diff": partial(graph.diff, history[0])
    }
    for name in ("connectedness", "influence", "algebraic_connectivity", "diebold_yilmaz"):
        found[name] = partial(getattr(analysis, name), graph)
    found["partial_directed_coherence"] = partial(
        analysis.partial_directed_coherence, graph, rate=256
    )
    for kind in ("degree", "strength", "pagerank", "eigenvector", "closeness", "betweenness"):
        found[f"centralities, {kind}"] = partial(analysis.centralities, graph, kind)
    found["graph.plot, to PNG"] = partial(graph.plot, folder / "graph.png")
    found["turnover"] = partial(analysis.turnover, history)
    found |= {
        f"history.{name}": getattr(history, name)
        for name in ("edges", "events", "to_array", "explore")
    }
    for ending in ("csv", "parquet", "jsonl", "graphml", "gexf", "html", "png", "svg"):
        found[f"history.export, {ending}"] = partial(history.export, folder / f"out.{ending}")
    return found


def column(nodes, folder):
    history = gs.History(
        gs.track(network(nodes, 400 * SNAPSHOTS), gs.KernelSVARM(kernel="linear"), 400)
    )
    times = {name: once(work) for name, work in works(history, folder).items()}
    return len(history[-1].edges()), times | {"Dashboard.write, a snapshot": on_dashboard(history)}


def main():
    with tempfile.TemporaryDirectory() as folder:
        _, *columns = (
            column(nodes, Path(folder)) for nodes in itertools.chain([20], SIZES)
        )  # the first warms
    titles = (
        f"{nodes} nodes, {edges:,} edges" for nodes, (edges, _) in zip(SIZES, columns, strict=True)
    )
    header(f"Milliseconds, on a graph or on {SNAPSHOTS} snapshots", *titles)
    for name in columns[0][1]:
        row(name, *(whole(1e3 * times[name]) for _, times in columns))
