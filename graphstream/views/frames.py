"""What the pictures keep of one snapshot."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphstream.analysis.measures import connectedness
from graphstream.core.changes import Links
from graphstream.core.graph import Edges, Graph
from graphstream.events import describe
from graphstream.typing import Array

MOST_EDGES = 10_000
MOST_CHANGES = 12
_CURVE_POINTS = 25


@dataclass(frozen=True)
class Frame:
    """A snapshot, small, with its nodes numbered as in the whole recording.

    Attributes
    ----------
    edges
        One row a link, the strongest `MOST_EDGES` of `count`, with a `curve` on `grid` where the learner gives one.
    drives, driven, shared
        Each node's directed weight out, directed weight in, and undirected weight. NaN where it is absent.
    changes
        (type, words) of the first few events, of `changed` in all.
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
    changes: list[tuple[str, str]]
    changed: int

    @classmethod
    def of(cls, graph: Graph, numbers: Array, size: int) -> "Frame":
        """The frame of a graph whose nodes have these numbers, among `size`."""
        rows = np.arange(len(graph.table["source"]))
        table = graph.table | {end: numbers[graph.table[end]] for end in ("source", "target")} | {"row": rows}
        links = Links.of(replace(graph, table=table)).table
        source, target, weight, directed = (links[name] for name in ("source", "target", "weight", "directed"))
        absent = np.full(size, np.nan, np.float32)
        absent[numbers] = 0

        def total(ends: Array, chosen: Array) -> Array:
            return absent + np.bincount(ends[chosen], weight[chosen], size).astype(np.float32)

        kept = strongest(links, MOST_EDGES)
        edges = {name: links[name][kept] for name in ("source", "target", "lag", "directed")}
        edges |= {n: links[n][kept].astype(np.float32) for n in ("weight", "q_value", "nonlinear") if n in links}
        grid = graph.arrays.get("curve_grid", np.zeros(0))
        if len(grid) and "curves" in graph.arrays:
            points = np.unique(np.linspace(0, len(grid) - 1, _CURVE_POINTS).round().astype(int))
            grid, edges["curve"] = (
                grid[points],
                graph.arrays["curves"][links["row"][kept]][:, points].astype(np.float16),
            )
        events = sorted(
            graph.events or [], key=lambda event: (not event.get("directed", 1), -event.get("weight", np.inf))
        )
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
            changes=[(event["type"], describe(event)) for event in events[:MOST_CHANGES]],
            changed=len(events),
        )


def strongest(edges: Edges, most: int) -> Array:
    """The rows of at most `most` edges, in their order. Those with a direction are the last to go."""
    if len(edges["weight"]) <= most:
        return np.arange(len(edges["weight"]))
    return np.sort(np.lexsort((-edges["weight"], ~edges["directed"]))[:most])


def _note(graph: Graph, count: int) -> str:
    notes = list(graph.info.get("notes", []))
    if not count and not notes:
        notes.append("No edges: the data so far give too little evidence of any link.")
    if graph.info.get("looks_ahead"):
        notes.append("This estimate looks ahead: it uses rows that came later.")
    return " ".join(notes)
