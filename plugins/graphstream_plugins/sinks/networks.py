"""Files for network tools such as Gephi."""

import dataclasses
import math
import numbers
import os
from collections import defaultdict
from collections.abc import Hashable, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

import networkx
import numpy as np
import pandas as pd

import graphstream as gs
from graphstream import FileSink
from graphstream.errors import writable
from graphstream.typing import Array
from graphstream_plugins.sinks.names import Names

_GEXF_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    '<graph mode="dynamic" timeformat="{form}" defaultedgetype="{kind}">\n'
    '<attributes class="node" mode="static">'
    '<attribute id="sector" title="sector" type="string"/></attributes>\n'
    '<attributes class="edge" mode="dynamic">'
    '<attribute id="weight" title="Weight" type="double"/>'
    '<attribute id="sign" title="sign" type="integer"/></attributes>\n'
    "<nodes>"
)


class _Span(NamedTuple):
    """The time for which a snapshot holds, both ends included."""

    start: Any
    end: Any


class GraphmlSink(FileSink):
    """The last snapshot, as ``Graph.to_networkx()`` gives it."""

    _last: gs.Graph | None = None

    def write(self, graph: gs.Graph) -> None:
        self._last = graph

    def finish(self) -> None:
        network = networkx.Graph()
        if self._last:
            names = Names().of(self._last.nodes)
            named = dict(zip(self._last.nodes, names, strict=True))
            known = self._last.sectors.keys() & named.keys()
            sectors: dict[Hashable, str] = {
                named[node]: writable(self._last.sectors[node]) for node in known
            }
            network = dataclasses.replace(self._last, nodes=names, sectors=sectors).to_networkx()
            network.graph["time"] = writable(self._last.time)
        networkx.write_graphml(network, self.file, named_key_ids=True)


class GexfSink(FileSink):
    """Every snapshot, as one dynamic graph: nodes and edges have spells, and weights change.

    networkx is no help here: it writes a changing weight in a form that it cannot read back.
    """

    def __init__(self, path: str | os.PathLike[str]):
        super().__init__(path)
        self._times: list[Any] = []
        self._directed = False
        self._sectors: dict[Hashable, str] = {}
        self._nodes: dict[Hashable, list[int]] = defaultdict(list)
        self._edges: list[pd.DataFrame] = []

    def write(self, graph: gs.Graph) -> None:
        at = len(self._times)
        self._times.append(graph.time)
        self._directed = graph.directed
        self._sectors |= graph.sectors
        for node in graph.nodes:
            self._nodes[node].append(at)
        place = {node: number for number, node in enumerate(self._nodes)}
        places = np.array([place[node] for node in graph.nodes], np.int32)
        weights = graph.adjacency().to_numpy()
        written = weights != 0
        if not graph.directed:
            written &= places[:, None] < places  # each edge once, the same way in every snapshot
        source, target = np.nonzero(written)
        edges = {
            "source": places[source],
            "target": places[target],
            "weight": weights[source, target],
            "sign": _signs(graph)[source, target],
            "at": np.int32(at),
        }
        self._edges.append(pd.DataFrame(edges))

    def finish(self) -> None:
        self.file.writelines(f"{line}\n".encode() for line in self._lines())

    def _lines(self) -> Iterator[str]:
        spans = _spans(self._times)
        form = "date" if spans and isinstance(spans[0].start, str) else "double"
        yield _GEXF_HEAD.format(form=form, kind="directed" if self._directed else "undirected")
        names = [quoteattr(name) for name in Names().of(self._nodes)]
        for name, (node, present) in zip(names, self._nodes.items(), strict=True):
            sector = quoteattr(writable(self._sectors.get(node, "")))
            values = f'<attvalues><attvalue for="sector" value={sector}/></attvalues>'
            yield f"<node id={name} label={name}>{values}"
            yield f"{_spells(present, spans)}</node>"
        yield "</nodes><edges>"
        if self._edges:
            yield from self._edge_lines(names, spans)
        yield "</edges></graph></gexf>"

    def _edge_lines(self, names: list[str], spans: list[_Span]) -> Iterator[str]:
        edges = pd.concat(self._edges)
        snapshots = edges["at"].to_numpy()
        weights = edges["weight"].to_numpy()
        signs = edges["sign"].to_numpy()
        during = [f'start="{start}" end="{end}"' for start, end in spans]
        rows_by_pair = edges.groupby(["source", "target"]).indices
        for number, ((source, target), rows) in enumerate(rows_by_pair.items()):
            present = snapshots[rows].tolist()
            yield f'<edge id="{number}" source={names[source]} target={names[target]}><attvalues>'
            yield "".join(
                f'<attvalue for="weight" value="{weight:.6g}" {during[at]}/>'
                for weight, at in zip(weights[rows].tolist(), present, strict=True)
            )
            for sign in np.unique(signs[rows][~np.isnan(signs[rows])]).tolist():
                for start, end in _runs(snapshots[rows][signs[rows] == sign].tolist(), spans):
                    yield f'<attvalue for="sign" value="{sign:.0f}" start="{start}" end="{end}"/>'
            yield f"</attvalues>{_spells(present, spans)}</edge>"


def _signs(graph: gs.Graph) -> Array:
    """The (source, target) sign of each pair's strongest edge, or NaN where there is none."""
    signs = np.full((len(graph.nodes), len(graph.nodes)), np.nan, np.float32)
    if "sign" not in graph.table:
        return signs
    rows = graph.edge_rows()[::-1]  # the strongest comes last, and so prevails
    ends = np.column_stack([graph.table["source"][rows], graph.table["target"][rows]])
    reverse = np.where(graph.table["directed"][rows, None], ends, ends[:, ::-1])
    source, target = np.hstack([ends, reverse]).reshape(-1, 2).T
    signs[source, target] = np.repeat(graph.table["sign"][rows], 2)
    return signs


def _spans(times: list[Any]) -> list[_Span]:
    """From each snapshot until just before the next: dates if all are midnights, else numbers."""
    if not times:
        return []
    if isinstance(times[0], datetime):
        stamps = [pd.Timestamp(time) for time in times]
        if all(stamp == stamp.normalize() for stamp in stamps):
            days = [stamp.date() for stamp in stamps]
            ends = [*(day - timedelta(1) for day in days[1:]), days[-1]]
            return [_Span(str(day), str(end)) for day, end in zip(days, ends, strict=True)]
        times = [stamp.timestamp() for stamp in stamps]
    numeric = all(isinstance(time, numbers.Real) for time in times)
    starts = [float(time) for time in (times if numeric else range(len(times)))]
    just_before = [math.nextafter(start, -math.inf) for start in starts[1:]]
    return list(map(_Span, starts, [*just_before, starts[-1]]))


def _runs(present: list[int], spans: list[_Span]) -> Iterator[_Span]:
    """The spans of these snapshots, with neighbours joined."""
    known = set(present)
    starts = (spans[at].start for at in present if at - 1 not in known)
    ends = (spans[at].end for at in present if at + 1 not in known)
    return map(_Span, starts, ends)


def _spells(present: list[int], spans: list[_Span]) -> str:
    runs = _runs(present, spans)
    spells = "".join(f'<spell start="{start}" end="{end}"/>' for start, end in runs)
    return f"<spells>{spells}</spells>"
