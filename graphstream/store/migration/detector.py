"""Makes today's event detector from what version 1 had announced.

Nothing else of the old detector is kept. A change that it had seen and not yet announced is
announced a few snapshots later than it would have been.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from graphstream.core.graph import Graph, edge_table
from graphstream.events import Watcher
from graphstream.typing import Array

Edge = dict[str, Any]


def upgrade_detector(old: dict[str, Any], later: Iterable[Graph]) -> Watcher:
    """The detector that version 1 saved, as it stood after the `later` snapshots."""
    graphs = iter(later)
    detector = Watcher()
    if old["links"] is not None:
        rows = old["rows"]
        table = {name: column[old["announced"]] for name, column in old["links"]["table"].items()}
        edges = _edges(old["links"]["nodes"], table)
    elif first := next(graphs, None):  # the first snapshot is the starting point, with no events
        rows = first.info["rows"]
        edges = _edges(first.nodes, first.table)
    else:
        return detector

    announced = {_link(edge): edge for edge in edges}
    for graph in graphs:
        rows = graph.info["rows"]
        for event in graph.events or ():
            if event["type"] == "edge_appeared":
                announced[_link(event)] = event
            elif event["type"] == "edge_vanished":
                announced.pop(_link(event), None)
    detector.watch(_starting_point(list(announced.values()), rows))
    return detector


def _edges(nodes: Any, table: dict[str, Array]) -> Iterator[Edge]:
    """A table's edges, with their ends by name as in an event."""
    for row in range(len(table["source"])):
        edge = {name: column[row] for name, column in table.items()}
        yield edge | {end: nodes[edge[end]] for end in ("source", "target")}


def _link(edge: Edge) -> Hashable:
    """What version 1 announced as one: a pair at lag 0, or one direction at any other lag."""
    ends = (edge["source"], edge["target"])
    return ends if edge["lag"] else frozenset(ends)


def _starting_point(edges: list[Edge], rows: int) -> Graph:
    """A graph of just these edges."""
    nodes = list(dict.fromkeys(edge[end] for edge in edges for end in ("source", "target")))
    position = {node: at for at, node in enumerate(nodes)}
    columns = {
        end: np.array([position[edge[end]] for edge in edges]) for end in ("source", "target")
    }
    for name in ("lag", "weight", "directed"):
        columns[name] = np.array([edge[name] for edge in edges])
    # The detector passes over faint edges unless they have a q-value, and all these were announced.
    columns["q_value"] = np.array([edge.get("q_value", np.nan) for edge in edges], float)
    directed = bool(columns["directed"].any())
    return Graph(nodes, edge_table(**columns), directed, info={"rows": rows})
