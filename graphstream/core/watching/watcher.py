"""Turns snapshots into events: an edge appeared, an edge vanished, the regime changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphstream.core.edges.changes import ENDS, Links, align, pick
from graphstream.core.graph import Graph
from graphstream.core.watching.group_watcher import TO_APPEAR, TO_VANISH, GroupWatcher
from graphstream.state.schema import record
from graphstream.typing import Array

Event = dict[str, Any]
"""A dict with `type` and `time`, and the fields of that type.

Examples
--------
>>> event: Event = {"type": "edge_appeared", "time": 20, "source": "A", "target": "B"}
"""

_STRIDE = 20  # the most rows that one snapshot counts for, towards an edge's vanishing
_FAINT = 0.05  # an untested edge is no news while it has under this share at each of its ends
_DOUBT = 0.05  # a tested edge with a p-value under this is not yet gone
_COLUMNS = ("source", "target", "lag", "weight", "directed", "sign", "q_value")


@record("events.detector")
@dataclass
class Watcher:
    """Turns a stream's snapshots into events. The first is the starting point for edges.

    Its fields are its whole state, and a copy goes on exactly as the original.

    Attributes
    ----------
    links
        The links that are announced, or on their way to it.
    announced
        Whether the last word on each link was that it exists.
    streak
        For how long each link has contradicted that word: in rows if announced, else in snapshots.

    Examples
    --------
    >>> import graphstream as gs
    >>> apart = Graph("AB", gs.edge_table([], [], 1, [], True), directed=True)
    >>> linked = Graph("AB", gs.edge_table([0], [1], 1, [0.5], True), directed=True)
    >>> watcher = Watcher()
    >>> [[event["type"] for event in watcher.watch(graph)] for graph in (apart, linked, linked)]
    [[], [], ['edge_appeared']]
    """

    links: Links | None = None
    announced: Array = field(default_factory=lambda: np.zeros(0, bool))
    streak: Array = field(default_factory=lambda: np.zeros(0, np.int8))
    groups: GroupWatcher = field(default_factory=GroupWatcher)
    rows: int = 0

    def watch(self, graph: Graph) -> list[Event]:
        """The events of the next snapshot."""
        links = Links.of(graph)
        alerts = [alert for alert in graph.alerts if alert["row"] > self.rows]
        table = {name: links.table[name] for name in _COLUMNS if name in links.table}
        links = Links(links.nodes, table)
        rows = graph.info.get("rows", self.rows + _STRIDE)
        stride = min(max(rows - self.rows, 1), _STRIDE)
        self.rows = rows
        if "spillover_index" in graph.info:  # every pair has a share, so none comes or goes
            return alerts
        if self.links is not None:
            edges = self._follow(self.links, links, graph, stride)
            return alerts + edges + self.groups.watch(graph, stride)
        self.groups.start(graph)
        self.links = links
        self.announced = _clear(links)
        self.streak = np.zeros(len(self.announced), np.int8)
        return alerts

    def _follow(self, before: Links, after: Links, graph: Graph, stride: int) -> list[Event]:
        """Count how long each link has contradicted the last word on it, and speak when due."""
        if "sign" in after.table and "sign" not in before.table:  # version 1 had no signs
            unknown = np.zeros(len(self.announced), after.table["sign"].dtype)
            before = Links(before.nodes, before.table | {"sign": unknown})
        links, was, now = align(before, after)
        announced = pick(self.announced, was)
        # The alignment numbers the nodes that have left after those of the graph.
        departed = np.maximum(links.table["source"], links.table["target"]) >= len(graph.nodes)
        gone = (now < 0) & ~_lingering(links, graph, departed)
        contradicts = np.where(announced, gone, pick(_clear(after), now))
        longer = pick(self.streak, was) + np.where(announced, stride, 1)
        streak = np.where(contradicts, longer, 0).astype(np.int8)

        due = streak >= np.where(announced, TO_VANISH, TO_APPEAR)
        due |= announced & departed
        announced = announced ^ due
        streak[due] = 0

        kept = announced | (streak > 0)
        table = {name: column[kept] for name, column in links.table.items()}
        self.links = Links(after.nodes, table)
        self.announced = announced[kept]
        self.streak = streak[kept]
        appeared = _events("edge_appeared", links, due & announced, graph.time)
        vanished = _events("edge_vanished", links, due & ~announced, graph.time)
        return appeared + vanished


def watched(graphs: Iterable[Graph]) -> Iterator[Graph]:
    """The graphs with their events: those that the loop gave them, or else found now.

    Examples
    --------
    >>> import graphstream as gs
    >>> graph = Graph("AB", gs.edge_table([0], [1], 1, [0.5], True), directed=True)
    >>> [snapshot.events for snapshot in watched([graph, graph])]
    [[], []]
    """
    watcher = Watcher()
    for graph in graphs:
        yield replace(graph, events=watcher.watch(graph)) if graph.events is None else graph


def _clear(links: Links) -> Array:
    """Which links are strong enough to announce."""
    weight = np.abs(links.table["weight"])
    if "q_value" in links.table:
        return np.ones(len(weight), bool)
    source = links.table["source"]
    target = links.table["target"]
    nodes = len(links.nodes)
    totals = np.bincount(source, weight, nodes) + np.bincount(target, weight, nodes)
    return weight >= _FAINT * np.minimum(totals[source], totals[target])


def _lingering(links: Links, graph: Graph, departed: Array) -> Array:
    """Which links still have some evidence for them, asserted or not."""
    lingering = np.zeros(len(departed), bool)
    present = ~departed
    source = links.table["source"][present]
    target = links.table["target"][present]
    if "p_values" in graph.arrays:
        test = np.minimum(links.table["lag"][present], 1)  # instantaneous, or lagged
        lingering[present] = graph.arrays["p_values"][test, source, target] < _DOUBT
    elif "scores" in graph.arrays:
        scores = graph.arrays["scores"]
        rows = graph.edge_rows()
        asserted = scores[graph.table["source"][rows], graph.table["target"][rows]]
        weakest = asserted.astype(float).min(initial=np.inf)
        lingering[present] = scores[source, target] > weakest / 2
    return lingering


def _events(kind: str, links: Links, chosen: Array, time: Any) -> list[Event]:
    """An event for each chosen link, the strongest first."""
    rows = np.flatnonzero(chosen)
    if not len(rows):
        return []
    rows = rows[np.argsort(-np.abs(links.table["weight"][rows]), kind="stable")]
    columns = {"type": [kind] * len(rows), "time": [time] * len(rows)}
    columns |= {name: column[rows].tolist() for name, column in links.table.items()}
    for end in ENDS:
        columns[end] = [links.nodes[at] for at in columns[end]]
    records = zip(*columns.values(), strict=True)
    return [dict(zip(columns, values, strict=True)) for values in records]
