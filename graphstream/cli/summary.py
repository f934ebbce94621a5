"""Graphs, and changes between them, as text for a terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphstream import analysis, events
from graphstream.core.graph import Graph
from graphstream.times import format_time
from graphstream.views.sentences import count

# So many of each keep a summary to about a screen.
_EDGES = 15
_NODES = 5
_GROUPS = 8
_CHANGES = 10
_SIGNS = {1: "+", -1: "-", 0: "none"}
_ROUNDING = 1e-9  # a node's net weight under this is zero


def time_of(graph: Graph) -> str:
    """A graph's time, in words."""
    return format_time(graph.time, seconds=_is_sampled(graph))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """Indented lines with the columns aligned."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def headline(graph: Graph) -> str:
    """The time and the size of a graph."""
    between = graph.table["source"] != graph.table["target"]
    size = f"{count(len(graph.nodes), 'node')}, {count(between.sum(), 'edge')}"
    if "spillover_index" in graph.info:
        size += f", spillover index {graph.info['spillover_index']:.1f}%"
    elif graph.directed and between.any():
        lagged = np.count_nonzero(graph.table["lag"][between])
        size += f" ({lagged:,} lagged, {between.sum() - lagged:,} instantaneous)"
    from_groups = len(graph.arrays.get("group_target", ()))
    if from_groups:
        size += f", and {from_groups:,} from groups"
    return f"{time_of(graph)}: {size}"


def describe(graph: Graph) -> str:
    """A graph's size, its strongest edges, its leading nodes and the learner's notes."""
    edges = graph.edges()
    origin = f"{graph.info.get('learner', 'The graph')} after {count(graph.info['rows'], 'row')}"
    parts = [[f"{origin}, at {headline(graph)}"]]
    if "spillover_index" in graph.info:
        parts.append(_edges("spillovers, in percent", edges.assign(lag=0)))
    elif graph.directed:
        parts += [
            _groups(graph.group_edges()),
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
    share = analysis.connectedness(graph)
    state = "" if np.isnan(share) else f"; connectedness {share:.2f}"
    return "\n".join([headline(graph) + state, *_first(happenings)])


def changes(before: Graph, after: Graph, kinds: Counter[str]) -> str:
    """The count of the events between two graphs, from the count of each type."""
    appeared = kinds["edge_appeared"] + kinds["group_edge_appeared"]
    vanished = kinds["edge_vanished"] + kinds["group_edge_vanished"]
    tally = f"{count(appeared, 'edge')} appeared, {vanished:,} vanished"
    new_rows = after.info["rows"] - before.info["rows"]
    rows = count(new_rows, "new row") if new_rows > 0 else "revised"
    return f"Since {time_of(before)} ({rows}): {tally}"


def dated(happenings: Sequence[events.Event], graph: Graph) -> list[str]:
    """A line for each of the first few events of a graph's stream, with alerts before edges."""
    ordered = sorted(happenings, key=lambda event: event["type"] != "regime_changed")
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
    if "sign" in top:
        columns["sign"] = [_SIGNS[sign] for sign in np.sign(top["sign"].fillna(0))]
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


def _groups(edges: pd.DataFrame) -> list[str]:
    """A line for each group and lag, since one group may drive nearly every series."""
    if edges.empty:
        return []
    parts = [part for _, part in edges.groupby(["group", "lag"], sort=False)]
    parts.sort(key=lambda part: (not part["lag"].any(), -len(part)))
    rows = []
    for part in parts[:_GROUPS]:
        strongest = part.iloc[0]
        signs = set(part["sign"])
        sign = _SIGNS[strongest["sign"]] if len(signs) == 1 else "mixed"
        example = f"{strongest['target']} ({strongest['weight']:.3f})"
        rows.append((strongest["group"], strongest["lag"], f"{len(part):,}", sign, example))
    title = "Edges from groups"
    if len(rows) < len(parts):
        title += f" ({len(rows)} of {len(parts):,})"
    return [title, *table(("group", "lag", "targets", "sign", "strongest"), rows)]


def _flags(edges: pd.DataFrame) -> list[str]:
    """For each edge, the names of its true flags: boolean columns that a source or learner adds."""
    flags = edges.select_dtypes(bool).drop(columns="directed")
    names = np.array([name.replace("_", " ") for name in flags.columns], str)
    return [", ".join(names[raised]) for raised in flags.to_numpy(bool)]


def _leaders(graph: Graph) -> list[str]:
    title, column = ("Top net drivers", "net") if graph.directed else ("Most connected", "to")
    if "spillover_index" in graph.info:
        title = "Top net senders"
    weights = analysis.influence(graph)[column].nlargest(_NODES)
    named = [f"{node} ({weight:.2f})" for node, weight in weights[weights > _ROUNDING].items()]
    return [f"{title}: {', '.join(named)}"] if named else []
