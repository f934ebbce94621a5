"""Puts what the monitor has seen into snapshots."""

from collections.abc import Iterable

import numpy as np

from graphstream.core import rows
from graphstream.core.graph import Graph
from graphstream.core.source import Block
from graphstream.monitor.monitor import Monitor


def add_readings(graph: Graph, monitor: Monitor) -> None:
    """Give a graph the connectedness and the alerts of the rows so far."""
    graph.arrays = graph.arrays | {"connectedness": monitor.connectedness()}
    graph.alerts = monitor.alerts_after(0)
    graph.last_alert = graph.alerts[-1] if graph.alerts else None


def add_all_readings(graphs: Iterable[Graph], block: Block) -> None:
    """The same for graphs that were estimated together, each up to its ``info["rows"]``."""
    monitor = Monitor()
    monitor.reindex(block.nodes, np.full(len(block.nodes), -1))
    monitor.stamp(0, block.times)
    values = rows.align(block.values, block.nodes, block.nodes)
    gaps = [] if block.gaps is None else np.flatnonzero(block.gaps).tolist()
    ending = {graph.info["rows"]: graph for graph in graphs}
    start = 0
    for stop in sorted({*ending, *gaps}):
        monitor.learn(values[start:stop], start)
        if stop in ending:
            add_readings(ending[stop], monitor)
        if stop in gaps:
            monitor.mark_gap()
        start = stop
