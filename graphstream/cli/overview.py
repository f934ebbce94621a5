"""The lines that open a summary: connectedness, the latest alert, who leads, and what changed."""

import itertools
import math
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphstream import analysis, events
from graphstream.cli import summary
from graphstream.core.graph import Graph
from graphstream.times import format_time
from graphstream.views import sentences

_MOST_READINGS = 5000  # of connectedness, that the latest is compared with
_MOST_STORED = 100  # snapshots that are read from a store for them, spread over its whole span
_LATELY = 3  # snapshots whose events are the news: by default a quarter of daily rows
_MOST_LINES = 3  # of changes
_NAMED = 3  # sectors in a line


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
        topics["Spillovers"] = [sentences.spillover_index(graph)]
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
        return [sentences.NOT_RECORDED]
    share = analysis.connectedness(graph)
    if math.isnan(share):
        return [sentences.NOT_KNOWN]
    earlier = np.array([reading.connectedness for reading in past.readings])[:-1]
    since = _when(past.readings[0].time, graph) if past.readings else ""
    lines = [sentences.standing(share, earlier, since)]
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
    when = sentences.how_long_ago(alert, graph.info["rows"], _when(alert["time"], graph))
    return [when, events.describe(alert)]


def _leaders(graph: Graph) -> list[str]:
    return sentences.who_leads(sentences.leaders(graph)) if graph.directed else []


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
