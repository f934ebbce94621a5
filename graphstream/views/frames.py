"""What the pictures keep of one snapshot."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from graphstream.analysis.measures import connectedness
from graphstream.core.edges.changes import Links
from graphstream.core.graph import Edges, Graph
from graphstream.events import Event, describe
from graphstream.typing import Array

MOST_EDGES = 10_000  # in a frame; a browser takes too long to redraw more
MOST_CHANGES = 12  # as many as the page's list has room for
CURVE_POINTS = 25  # enough for a smooth line in a small chart


class Change(NamedTuple):
    """An event, by its type and in words."""

    kind: str
    words: str


@dataclass(frozen=True)
class Frame:
    """A snapshot, small, with its nodes numbered as in the whole buffer.

    Attributes
    ----------
    edges
        One row a link, the strongest `MOST_EDGES` of `count`. Each has a `curve` on `grid`, where
        the learner gives one.
    drives, driven, shared
        Each node's directed weight out, directed weight in, and undirected weight. NaN where the
        node is absent.
    changes
        The first few events, of `changed` in all.
    """

    time: Any
    connectedness: float
    count: int
    edges: Edges
    grid: Array
    drives: Array
    driven: Array
    shared: Array
    note: str
    changes: list[Change]
    changed: int

    @classmethod
    def of(cls, graph: Graph, numbers: Array, size: int) -> "Frame":
        """The frame of a graph whose nodes have these numbers, among `size`."""
        links = _links(graph, numbers)
        source = links["source"]
        target = links["target"]
        weight = links["weight"]
        directed = links["directed"]
        zero_or_absent = np.full(size, np.nan, np.float32)
        zero_or_absent[numbers] = 0

        def total(ends: Array, chosen: Array) -> Array:
            sums = np.bincount(ends[chosen], weight[chosen], size)
            return zero_or_absent + sums.astype(np.float32)

        kept = strongest(links, MOST_EDGES)
        edges = {name: links[name][kept] for name in ("source", "target", "lag", "directed")}
        for name in ("weight", "q_value", "nonlinear"):
            if name in links:
                edges[name] = links[name][kept].astype(np.float32)
        grid = graph.arrays.get("curve_grid", np.zeros(0))
        if len(grid) and "curves" in graph.arrays:
            points = np.unique(np.linspace(0, len(grid) - 1, CURVE_POINTS).round().astype(int))
            grid = grid[points]
            curves = graph.arrays["curves"][links["row"][kept]]
            edges["curve"] = curves[:, points].astype(np.float16)
        events = sorted(graph.events or [], key=_importance)
        return cls(
            time=graph.time,
            connectedness=connectedness(graph),
            count=len(weight),
            edges=edges,
            grid=grid,
            drives=total(source, directed),
            driven=total(target, directed),
            shared=total(source, ~directed) + total(target, ~directed),
            note=_note(graph, len(weight)),
            changes=[Change(event["type"], describe(event)) for event in events[:MOST_CHANGES]],
            changed=len(events),
        )


def strongest(edges: Edges, most: int) -> Array:
    """The rows of at most `most` edges, in their order. Directed ones are the last to go."""
    if len(edges["weight"]) <= most:
        return np.arange(len(edges["weight"]))
    return np.sort(np.lexsort((-edges["weight"], ~edges["directed"]))[:most])


def _links(graph: Graph, numbers: Array) -> Edges:
    """The edges with their lags merged and their ends renumbered. `row` leads back to the graph."""
    table = graph.table | {
        "source": numbers[graph.table["source"]],
        "target": numbers[graph.table["target"]],
        "row": np.arange(len(graph.table["source"])),
    }
    return Links.of(replace(graph, table=table)).table


def _importance(event: Event) -> tuple[bool, float]:
    """Sorts changes of regime first, then directed edges, then the others, each by weight."""
    undirected = not event.get("directed", True)
    return undirected, -event.get("weight", np.inf)


def _note(graph: Graph, count: int) -> str:
    notes = list(graph.info.get("notes", []))
    if not count and not notes:
        notes.append("No edges: the data so far give too little evidence of any link.")
    if graph.info.get("looks_ahead"):
        notes.append("This estimate looks ahead: it uses rows that came later.")
    return " ".join(notes)
