"""Files for network tools such as Gephi, written through networkx."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Hashable
from datetime import datetime, timedelta
from typing import Any

import networkx
import pandas as pd

import graphstream as gs
from graphstream.sink import FileSink

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


class GraphmlSink(FileSink):
    """The last snapshot, as ``Graph.to_networkx()`` gives it."""

    _last: gs.Graph | None = None

    def write(self, graph: gs.Graph) -> None:
        self._last = graph

    def finish(self) -> None:
        network = networkx.Graph()
        if self._last:
            network = networkx.relabel_nodes(self._last.to_networkx(), _name)
            network.graph["time"] = str(self._last.time)
        networkx.write_graphml(network, self.file, named_key_ids=True)


class GexfSink(FileSink):
    """Every snapshot, as one dynamic graph: nodes and edges have spells, and weights change over time."""

    def __init__(self, path: str | os.PathLike[str]):
        super().__init__(path)
        self._times: list[Any] = []
        self._directed = False
        self._sectors: dict[Hashable, str] = {}
        self._nodes: dict[Hashable, list[int]] = defaultdict(list)
        self._edges: dict[tuple[Hashable, Hashable], dict[int, float]] = defaultdict(dict)

    def write(self, graph: gs.Graph) -> None:
        at = len(self._times)
        self._times.append(graph.time)
        self._directed = graph.directed
        self._sectors |= graph.sectors
        for node in graph.nodes:
            self._nodes[node].append(at)
        for source, target, weight in graph.to_networkx().edges(data="weight"):
            turned = not graph.directed and (target, source) in self._edges
            self._edges[(target, source) if turned else (source, target)][at] = weight

    def finish(self) -> None:
        spans = _spans(self._times)
        network = networkx.DiGraph() if self._directed else networkx.Graph()
        for node, present in self._nodes.items():
            sector = {"sector": self._sectors[node]} if node in self._sectors else {}
            network.add_node(_name(node), spells=_spells(present, spans), **sector)
        for (source, target), weights in self._edges.items():
            values = [(weight, *spans[at]) for at, weight in weights.items()]
            network.add_edge(_name(source), _name(target), spells=_spells(list(weights), spans), weight=values)
        networkx.write_gexf(network, self.file, prettyprint=False)


def _name(node: Hashable) -> str:
    return _NOT_XML.sub(" ", str(node))


def _spans(times: list[Any]) -> list[tuple[Any, Any]]:
    """From each snapshot until just before the next: in dates if all are at midnight, and otherwise in numbers."""
    if not times:
        return []
    if isinstance(times[0], datetime):
        stamps = [pd.Timestamp(time) for time in times]
        if all(stamp == stamp.normalize() for stamp in stamps):
            days = [stamp.date() for stamp in stamps]
            ends = [*(day - timedelta(1) for day in days[1:]), days[-1]]
            return [(str(day), str(end)) for day, end in zip(days, ends, strict=True)]
        times = [stamp.timestamp() for stamp in stamps]
    starts = list(map(float, times if pd.Index(times).dtype.kind in "iuf" else range(len(times))))
    return list(zip(starts, [*(math.nextafter(start, -math.inf) for start in starts[1:]), starts[-1]], strict=True))


def _spells(present: list[int], spans: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """The spans of these snapshots, with neighbours joined."""
    known = set(present)
    starts = (spans[at][0] for at in present if at - 1 not in known)
    return list(zip(starts, (spans[at][1] for at in present if at + 1 not in known), strict=True))
