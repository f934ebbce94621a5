"""Graphs, and changes between them, as text for a terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphstream import analysis, events
from graphstream.core.graph import Graph

_EDGES = 15
_NODES = 5
_CHANGES = 10


def moment(time: Any, graph: Graph | None = None) -> str:
    """A date, a time, seconds or a row number, with no more digits than it has."""
    if isinstance(time, pd.Timestamp):
        return str(time.date() if time.tz is None and time == time.normalize() else time)
    if isinstance(time, float) and graph and "rate" in graph.info:
        return f"{time:.2f} s"
    return f"row {time}" if isinstance(time, int | np.integer) else str(time)


def count(number: int, noun: str) -> str:
    """A number with its noun.

    >>> count(1, "edge"), count(1200, "row")
    ('1 edge', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """Indented lines with the columns aligned."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def headline(graph: Graph) -> str:
    """The time and the size of a graph."""
    between = graph.table["source"] != graph.table["target"]
    size = f"{count(len(graph.nodes), 'node')}, {count(between.sum(), 'edge')}"
    if graph.directed and between.any():
        lagged = np.count_nonzero(graph.table["lag"][between])
        size += f" ({lagged:,} lagged, {between.sum() - lagged:,} instantaneous)"
    return f"{moment(graph.time, graph)}: {size}"


def describe(graph: Graph) -> str:
    """A graph's size, its strongest edges, its leading nodes and the learner's notes."""
    edges = graph.edges()
    origin = f"{graph.info.get('learner', 'The graph')} after {count(graph.info['rows'], 'row')}"
    parts = [[f"{origin}, at {headline(graph)}"]]
    if graph.directed:
        parts += [
            _edges("lagged edges", edges[edges["lag"] > 0]),
            _edges("instantaneous edges", edges[edges["lag"] == 0]),
        ]
    else:
        parts.append(_edges("edges", edges))
    parts += [_leaders(graph), graph.info.get("notes", [])]
    return "\n\n".join("\n".join(part) for part in parts if part)


def update(graph: Graph) -> str:
    """A live snapshot in one line, with its events below."""
    return "\n".join([headline(graph), *_first([events.describe(event) for event in graph.events or ()])])


def changes(before: Graph, after: Graph, regimes: list[Any]) -> str:
    """The edges that came and went between two graphs, and the times at which the regime changed."""
    moved = after.diff(before)
    came, went = (moved[moved["change"] == change] for change in ("appeared", "vanished"))
    lines = [f"The regime changed at {moment(time, after)}" for time in regimes]
    lines += [
        f"{_arrow(edge)} {edge.change}" for edge in moved[moved["change"].isin(["appeared", "vanished"])].itertuples()
    ]
    rows = count(after.info["rows"] - before.info["rows"], "new row")
    head = f"Since {moment(before.time, before)} ({rows}): {count(len(came), 'edge')} appeared, {len(went):,} vanished"
    return "\n".join([head, *_first(lines)])


def _first(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _CHANGES:,} more"] * (len(lines) > _CHANGES)
    return [f"  {line}" for line in lines[:_CHANGES] + more]


def _arrow(edge: Any) -> str:
    return f"{edge.source} {'->' if edge.directed else '--'} {edge.target}"


def _edges(kind: str, edges: pd.DataFrame) -> list[str]:
    if edges.empty:
        return []
    top = edges.head(_EDGES)
    columns: dict[str, Any] = {"edge": [_arrow(edge) for edge in top.itertuples()]}
    if top["lag"].any():
        columns["lag"] = top["lag"]
    for name, label, form in (
        ("weight", "weight", ".3f"),
        ("q_value", "q-value", ".1e"),
        ("nonlinear", "nonlinear", ".0%"),
    ):
        if name in top:
            columns[label] = [format(value, form) for value in top[name]]
    if "clock_overlap" in top and top["clock_overlap"].any():
        columns["note"] = np.where(top["clock_overlap"], "clock overlap", "")
    title = f"Strongest {kind} ({len(top)} of {len(edges):,})" if len(top) < len(edges) else kind.capitalize()
    return [title, *table(list(columns), zip(*columns.values(), strict=True))]


def _leaders(graph: Graph) -> list[str]:
    title, column = ("Top net drivers", "net") if graph.directed else ("Most connected", "to")
    weights = analysis.influence(graph)[column].nlargest(_NODES)
    named = [f"{node} ({weight:.2f})" for node, weight in weights[weights > 1e-9].items()]
    return [f"{title}: {', '.join(named)}"] if named else []
