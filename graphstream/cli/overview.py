"""The lines that open a summary: connectedness, the latest alert, who leads, and what changed."""

import itertools
import math
from collections import Counter, deque
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphstream import analysis, events
from graphstream.cli import summary
from graphstream.core.graph import Graph
from graphstream.errors import listing
from graphstream.times import format_time

_MOST_READINGS = 5000  # of connectedness, that the latest is compared with
_MOST_STORED = 100  # snapshots that are read from a store for them, spread over its whole span
_FEWEST_READINGS = 8  # for a comparison to mean anything
_LATELY = 3  # snapshots whose events are the news: by default a quarter of daily rows
_MOST_LINES = 3  # of leaders, and of changes
_NAMED = 3  # series in a line


class _Reading(NamedTuple):
    time: Any
    connectedness: float


class Past:
    """What the overview needs of the snapshots so far, in bounded memory."""

    def __init__(self) -> None:
        self.readings: deque[_Reading] = deque(maxlen=_MOST_READINGS)
        self.news: deque[tuple[Any, list[events.Event] | None]] = deque(maxlen=_LATELY + 1)

    @classmethod
    def of(cls, snapshots: Sequence[Graph]) -> "Past":
        """The past of a history or a store."""
        past = cls()
        first_recent = max(len(snapshots) - _LATELY - 1, 0)
        earlier = range(0, first_recent, max(math.ceil(first_recent / _MOST_STORED), 1))
        for at in [*earlier, *range(first_recent, len(snapshots))]:
            past.add(snapshots[at])
        return past

    def add(self, graph: Graph) -> None:
        """Take the next snapshot."""
        share = analysis.connectedness(graph)
        if not math.isnan(share):
            self.readings.append(_Reading(graph.time, share))
        self.news.append((graph.time, graph.events))


def describe(graph: Graph, past: Past) -> str:
    """The state of the network at a graph, which is the last that `past` has taken."""
    topics = {
        "Connectedness": _connectedness(graph, past),
        "Latest alert": _latest_alert(graph),
        "Who leads": _leaders(graph),
        "What changed": _changes(graph, past),
    }
    if "spillover_index" in graph.info:  # its edges are shares of variance, which show no leads
        del topics["Who leads"], topics["What changed"]
        topics["Spillovers"] = [summary.spillover_index(graph)]
    width = max(map(len, topics))
    lines = [f"The network at {summary.time_of(graph)}"]
    for topic, said in topics.items():
        for label, line in zip(itertools.chain([topic], itertools.repeat("")), said, strict=False):
            lines.append(f"  {label:{width}}  {line}")
    return "\n".join(lines)


def _when(time: Any, graph: Graph) -> str:
    return format_time(time, seconds="rate" in graph.info)


def _connectedness(graph: Graph, past: Past) -> list[str]:
    if "connectedness" not in graph.arrays:
        return ["Not recorded by the release that made this snapshot"]
    share = analysis.connectedness(graph)
    if math.isnan(share):
        return ["Not known: it needs about 50 recent rows in which the series move"]
    lines = [f"{share:.2f}"]
    earlier = np.array([reading.connectedness for reading in past.readings])[:-1]
    if len(earlier) >= _FEWEST_READINGS:
        lower = np.mean(earlier < share)
        rank = f"higher than {lower:.0%}" if lower >= 0.5 else f"lower than {1 - lower:.0%}"
        since = _when(past.readings[0].time, graph)
        lines[0] += f", {rank} of the time since {since} (usually {np.median(earlier):.2f})"
    if graph.sectors:
        by_sector = analysis.connectedness(graph, by="sector").dropna().nlargest(_NAMED)
        if len(by_sector) > 1:
            named = [f"{sector} {value:.2f}" for sector, value in by_sector.items()]
            lines.append(f"Highest in {', '.join(named)}")
    return lines


def _latest_alert(graph: Graph) -> list[str]:
    alert = graph.last_alert
    if alert is None:
        return ["None"] if "connectedness" in graph.arrays else []
    ago = summary.count(graph.info["rows"] - alert["row"], "row")
    return [f"{_when(alert['time'], graph)}, {ago} ago", events.describe(alert)]


def _leaders(graph: Graph) -> list[str]:
    """The groups and the series that lead the most others, at a lag."""
    if not graph.directed:
        return []
    followers: dict[str, dict[Hashable, None]] = {}  # without repeats, and the strongest first
    for edge in graph.group_edges().query("lag > 0").itertuples():
        followers.setdefault(f"The group {edge.group}", {})[edge.target] = None
    for edge in graph.edges().query("lag > 0").itertuples():
        followers.setdefault(str(edge.source), {})[edge.target] = None
    ranked = sorted(followers, key=lambda leader: -len(followers[leader]))
    lines = [f"{leader} leads {_series(list(followers[leader]))}" for leader in ranked]
    if len(lines) > _MOST_LINES + 1:
        return [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES:,} more leaders"]
    return lines or ["No lead has been found"]


def _series(nodes: list[Hashable]) -> str:
    names = [str(node) for node in nodes]
    if len(names) <= _NAMED:
        return ", ".join(names)
    return f"{len(names):,} series: {listing(names, _NAMED)}"


def _changes(graph: Graph, past: Past) -> list[str]:
    if len(past.news) < 2:
        return []
    (since, _), *later = past.news
    if any(happenings is None for _, happenings in later):  # nothing watched for them
        return []
    found = [event for _, happenings in later for event in happenings or () if "lag" in event]
    if not found:
        return [f"No edge has appeared or vanished since {_when(since, graph)}"]
    tally = Counter(event["type"].rpartition("_")[-1] for event in found)
    appeared = summary.count(tally["appeared"], "edge")
    heading = f"{appeared} appeared and {tally['vanished']:,} vanished since {_when(since, graph)}"
    found.sort(key=lambda event: (not event["lag"], -abs(event["weight"])))
    return [heading, *map(events.describe, found[:_MOST_LINES])]
