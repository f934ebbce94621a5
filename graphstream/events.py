"""What changed from one snapshot to the next: an edge appeared, an edge vanished, the regime changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphstream.analysis.regime import Regime
from graphstream.core.changes import Links, align, pick
from graphstream.core.graph import Graph
from graphstream.state.schema import record
from graphstream.typing import Array

Event = dict[str, Any]
"""`type` and `time`; for an edge also `source`, `target`, `lag`, `weight`, `directed` and, if tested, `q_value`."""

_TO_APPEAR = 2  # snapshots on end with the edge
_TO_VANISH = 60  # rows on end without it,
_STRIDE = 20  # of which one snapshot counts for at most this many
_FAINT = 0.05  # an untested edge is not yet news while it has under this share of the weight at each of its ends
_DOUBT = 0.05  # a tested edge with a p-value under this is not yet gone
_COLUMNS = ("source", "target", "lag", "weight", "directed", "q_value")


@record("events.detector")
@dataclass
class Watcher:
    """Turns a stream's snapshots into events. The first snapshot is the starting point, and has none.

    Its fields are its whole state, of the same kinds as a learner's, and a copy goes on exactly as the original.
    """

    links: Links | None = None
    announced: Array = field(default_factory=lambda: np.zeros(0, bool))
    streak: Array = field(default_factory=lambda: np.zeros(0, np.int8))
    regime: Regime = field(default_factory=Regime)
    rows: int = 0

    def watch(self, graph: Graph) -> list[Event]:
        """The events of the next snapshot."""
        links = Links.of(graph)
        events = self.regime.update(graph, links)
        links = Links(links.nodes, {name: links.table[name] for name in _COLUMNS if name in links.table})
        earlier, self.rows = self.rows, graph.info.get("rows", self.rows + _STRIDE)
        if self.links is None:
            self.links, self.announced = links, _clear(links)
            self.streak = np.zeros(len(self.announced), np.int8)
            return events
        return events + self._follow(self.links, links, graph, min(max(self.rows - earlier, 1), _STRIDE))

    def _follow(self, before: Links, after: Links, graph: Graph, stride: int) -> list[Event]:
        """Count how long each link has contradicted what was last said of it, and speak when that is long enough."""
        links, was, now = align(before, after)
        announced = pick(self.announced, was)
        departed = np.maximum(links.table["source"], links.table["target"]) >= len(graph.nodes)
        against = np.where(announced, (now < 0) & ~_lingering(links, graph, departed), pick(_clear(after), now))
        streak = np.where(against, pick(self.streak, was) + np.where(announced, stride, 1), 0).astype(np.int8)
        due = (streak >= np.where(announced, _TO_VANISH, _TO_APPEAR)) | (announced & departed)
        announced, streak[due] = announced ^ due, 0
        kept = announced | (streak > 0)
        self.links = Links(after.nodes, {name: column[kept] for name, column in links.table.items()})
        self.announced, self.streak = announced[kept], streak[kept]
        appeared = _events("edge_appeared", links, due & announced, graph.time)
        return appeared + _events("edge_vanished", links, due & ~announced, graph.time)


def watched(graphs: Iterable[Graph]) -> Iterator[Graph]:
    """The graphs with their events: those that the loop gave them, or else found now."""
    watcher = Watcher()
    for graph in graphs:
        yield replace(graph, events=watcher.watch(graph)) if graph.events is None else graph


def describe(event: Event) -> str:
    """An event in a few words, without its time.

    >>> describe({"type": "edge_appeared", "source": "A", "target": "B", "lag": 1, "directed": True})
    'A → B appeared (lag 1)'
    """
    if event["type"] == "regime_changed":
        return "The regime changed"
    lag = f" (lag {event['lag']})" if event["lag"] else ""
    arrow = "→" if event["directed"] else "–"
    return f"{event['source']} {arrow} {event['target']} {event['type'].removeprefix('edge_')}{lag}"


def _clear(links: Links) -> Array:
    """Which links are strong enough to announce."""
    source, target, weight = (links.table[name] for name in ("source", "target", "weight"))
    if "q_value" in links.table:
        return np.ones(len(weight), bool)
    totals = np.bincount(source, weight, len(links.nodes)) + np.bincount(target, weight, len(links.nodes))
    return weight >= _FAINT * np.minimum(totals[source], totals[target])


def _lingering(links: Links, graph: Graph, departed: Array) -> Array:
    """Which links still have some evidence for them, asserted or not."""
    lingering = np.zeros(len(departed), bool)
    source, target, lag = (links.table[name][~departed] for name in ("source", "target", "lag"))
    if "p_values" in graph.arrays:
        lingering[~departed] = graph.arrays["p_values"][np.minimum(lag, 1), source, target] < _DOUBT
    elif "scores" in graph.arrays:
        scores, rows = graph.arrays["scores"], graph.edge_rows()
        weakest = scores[graph.table["source"][rows], graph.table["target"][rows]].astype(float).min(initial=np.inf)
        lingering[~departed] = scores[source, target] > weakest / 2
    return lingering


def _events(kind: str, links: Links, chosen: Array, time: Any) -> list[Event]:
    if not len(rows := chosen.nonzero()[0]):
        return []
    rows = rows[np.argsort(-links.table["weight"][rows], kind="stable")]
    columns = {"type": [kind] * len(rows), "time": [time] * len(rows)}
    columns |= {name: column[rows].tolist() for name, column in links.table.items()}
    columns |= {end: [links.nodes[at] for at in columns[end]] for end in ("source", "target")}
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
