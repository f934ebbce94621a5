"""Graphs, and changes between them, as text for a terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphstream import analysis, events
from graphstream.core.graph import Graph
from graphstream.times import format_time

# So many of each keep a summary to about a screen.
_EDGES = 15
_NODES = 5
_CHANGES = 10
_ROUNDING = 1e-9  # a node's net weight under this is zero


def time_of(graph: Graph) -> str:
    """A graph's time, in words."""
    return format_time(graph.time, seconds=_is_sampled(graph))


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
    return f"{time_of(graph)}: {size}"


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
    happenings = [events.describe(event) for event in graph.events or ()]
    return "\n".join([headline(graph), *_first(happenings)])


def changes(before: Graph, after: Graph, kinds: Counter[str]) -> str:
    """The count of the events between two graphs, from the count of each type."""
    appeared = count(kinds["edge_appeared"], "edge")
    tally = f"{appeared} appeared, {kinds['edge_vanished']:,} vanished"
    new_rows = after.info["rows"] - before.info["rows"]
    rows = count(new_rows, "new row") if new_rows > 0 else "revised"
    return f"Since {time_of(before)} ({rows}): {tally}"


def dated(happenings: Sequence[events.Event], graph: Graph) -> list[str]:
    """A line for each of the first few events of a graph's stream, with alerts before edges."""
    ordered = sorted(happenings, key=lambda event: event["type"].startswith("edge_"))
    times = [format_time(event["time"], _is_sampled(graph)) for event in ordered]
    words = map(events.describe, ordered)
    return _first([f"{time}: {text}" for time, text in zip(times, words, strict=True)])


def _is_sampled(graph: Graph) -> bool:
    return "rate" in graph.info


def _first(lines: list[str]) -> list[str]:
    """The first few lines, indented, and a line that counts the rest."""
    shown = lines[:_CHANGES]
    if len(lines) > _CHANGES:
        shown.append(f"and {len(lines) - _CHANGES:,} more")
    return [f"  {line}" for line in shown]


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
    flags = _flags(top)
    if any(flags):
        columns["note"] = flags
    title = kind.capitalize()
    if len(top) < len(edges):
        title = f"Strongest {kind} ({len(top)} of {len(edges):,})"
    return [title, *table(list(columns), zip(*columns.values(), strict=True))]


def _flags(edges: pd.DataFrame) -> list[str]:
    """For each edge, the names of its true flags: boolean columns that a source or learner adds."""
    flags = edges.select_dtypes(bool).drop(columns="directed")
    names = np.array([name.replace("_", " ") for name in flags.columns], str)
    return [", ".join(names[raised]) for raised in flags.to_numpy(bool)]


def _leaders(graph: Graph) -> list[str]:
    title, column = ("Top net drivers", "net") if graph.directed else ("Most connected", "to")
    weights = analysis.influence(graph)[column].nlargest(_NODES)
    named = [f"{node} ({weight:.2f})" for node, weight in weights[weights > _ROUNDING].items()]
    return [f"{title}: {', '.join(named)}"] if named else []
