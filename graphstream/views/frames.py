"""What the pictures keep of one snapshot."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from graphstream.analysis.measures import connectedness
from graphstream.core.edges.changes import Links
from graphstream.core.graph import Edges, Graph
from graphstream.core.groups import group_label, group_members
from graphstream.errors import listing, writable
from graphstream.events import Event
from graphstream.typing import Array
from graphstream.views import sentences

Kind = Literal["leads", "links", "spillovers"]
"""What a graph's edges are: effects at any lag, undirected ties, or shares of variance."""

MOST_EDGES = 10_000  # in a frame; a browser takes too long to redraw more
WARM_UP_ROWS = 250  # with fewer, most edges are missed and connectedness reads low
_CURVE_POINTS = 25  # enough for a smooth line in a small chart
_RANKED = 10
_NAMED_SENDERS = 3
_SHORT_LETTERS = 22
_LAST_LAG_BIT = 31
_ROUNDING = 1e-9  # a net spillover under this is zero
_MEASURES = ("weight", "sign", "q_value", "nonlinear")

RANKINGS: dict[Kind, tuple[str, str]] = {
    "leads": ("Top drivers", "Series that each leads"),
    "links": ("Most connected", "Series that each is linked to"),
    "spillovers": ("Top net senders", "Sent less received, in percentage points"),
}
"""The title and the unit of each kind of graph's ranking."""


class Group(NamedTuple):
    """Series that move together, the most central first. `short` is a label for a drawing."""

    label: str
    short: str
    members: Array


class Rank(NamedTuple):
    """A node or a group of the frame, by its number, and its figure in the ranking."""

    number: int
    is_group: bool
    value: float


@dataclass(frozen=True)
class Frame:
    """A snapshot, small, with its nodes numbered as in the whole buffer.

    Attributes
    ----------
    number, rows
        The snapshots before this one, and the rows learned, where the graph says so.
    present, shares
        The graph's nodes, and the connectedness of each. Version 1 did not record that.
    edges
        One row a link, the strongest `MOST_EDGES` of `count`. `lags` has a bit for each lag that
        was merged, and `flags` one for each of the frame's `flags`. Each has a `curve` on `grid`,
        where the learner gives one.
    group_edges
        The same for edges whose `source` is one of the `groups`.
    verdict
        Who leads whom, or what takes its place for this kind of graph.
    """

    number: int
    time: Any
    rows: int | None
    kind: Kind
    connectedness: float
    spillover_index: float | None
    present: Array
    shares: Array | None
    count: int
    edges: Edges
    flags: list[str]
    grid: Array
    groups: list[Group]
    group_edges: Edges
    ranking: list[Rank]
    verdict: str
    alert: Event | None
    notes: list[str]

    @classmethod
    def of(cls, graph: Graph, number: int, present: Array, alert: Event | None) -> "Frame":
        """The frame of a graph whose nodes have the numbers `present`."""
        kind: Kind = "leads" if graph.directed else "links"
        if "spillover_index" in graph.info:
            kind = "spillovers"
        links = _links(graph, present)
        kept = strongest(links, MOST_EDGES)
        flags = [name for name in links if links[name].dtype == bool and name != "directed"]
        edges = _drawable(links, kept, flags)
        grid = graph.arrays.get("curve_grid", np.zeros(0))
        if len(grid) and "curves" in graph.arrays:
            points = np.unique(np.linspace(0, len(grid) - 1, _CURVE_POINTS).round().astype(int))
            grid = grid[points]
            curves = graph.arrays["curves"][links["row"][kept]]
            edges["curve"] = curves[:, points].astype(np.float16)
        ranking, verdict = _RANKERS[kind](graph, links, present)
        return cls(
            number=number,
            time=graph.time,
            rows=graph.info.get("rows"),
            kind=kind,
            connectedness=connectedness(graph),
            spillover_index=graph.info.get("spillover_index"),
            present=present,
            shares=graph.arrays.get("connectedness"),
            count=len(links["weight"]),
            edges=edges,
            flags=[name.replace("_", " ") for name in flags],
            grid=grid,
            groups=[_group(graph, members, present) for members in group_members(graph.arrays)],
            group_edges=_group_edges(graph, present),
            ranking=ranking,
            verdict=verdict,
            alert=alert,
            notes=_notes(graph, len(links["weight"])),
        )

    @property
    def warming_up(self) -> bool:
        """Whether the learner has had too few rows to be relied on."""
        return self.kind == "leads" and self.rows is not None and self.rows < WARM_UP_ROWS


def strongest(edges: Edges, most: int) -> Array:
    """The rows of at most `most` edges, in their order. Lagged ones are the last to go."""
    if len(edges["weight"]) <= most:
        return np.arange(len(edges["weight"]))
    return np.sort(np.lexsort((-np.abs(edges["weight"]), edges["lag"] == 0))[:most])


def _links(graph: Graph, present: Array) -> Edges:
    """The edges with their lags merged and their ends renumbered. `row` leads back to the graph."""
    table = graph.table | {
        "source": present[graph.table["source"]],
        "target": present[graph.table["target"]],
        "row": np.arange(len(graph.table["source"])),
    }
    return _merged(graph, table)


def _merged(graph: Graph, table: Edges) -> Edges:
    links = Links.of(replace(graph, table=table))
    lags = np.zeros(len(links.table["lag"]), np.uint32)
    lagged = (table["source"] != table["target"]) & (table["lag"] > 0)
    if lagged.any():
        rows = np.searchsorted(links.keys(), Links([], table).keys()[lagged])
        bits = np.minimum(table["lag"][lagged], _LAST_LAG_BIT).astype(np.uint32)
        np.bitwise_or.at(lags, rows, np.uint32(1) << bits)
    return links.table | {"lags": lags}


def _drawable(links: Edges, rows: Array, flags: list[str]) -> Edges:
    edges = {name: links[name][rows] for name in ("source", "target", "lag", "lags", "directed")}
    edges |= {name: links[name][rows].astype(np.float32) for name in _MEASURES if name in links}
    if flags:
        raised = np.column_stack([links[name][rows] for name in flags])
        edges["flags"] = np.packbits(raised, axis=1, bitorder="little")[:, 0]
    return edges


def _group(graph: Graph, members: Array, present: Array) -> Group:
    nodes = [graph.nodes[at] for at in members]
    label = group_label(nodes, graph.sectors)
    sector = graph.sectors.get(nodes[0])
    if label.startswith(f"{sector} ("):
        short = f"{str(sector)[:_SHORT_LETTERS]} group"
    else:
        short = f"{str(nodes[0])[:_SHORT_LETTERS]} +{len(nodes) - 1}"
    return Group(writable(label), writable(short), present[members])


def _group_edges(graph: Graph, present: Array) -> Edges:
    def column(name: str) -> Array:
        return graph.arrays.get(f"group_{name}", np.zeros(0, np.int32))

    past_the_nodes = present.max(initial=0) + 1  # so that no group is taken for its target
    table = {name: column(name) for name in ("lag", "weight", "sign", "q_value")}
    table["source"] = column("number") + past_the_nodes
    table["target"] = present[column("target")]
    table["directed"] = column("lag") > 0
    links = _merged(graph, table)
    links["source"] = links["source"] - past_the_nodes
    return _drawable(links, strongest(links, MOST_EDGES), [])


def _by_followers(graph: Graph, links: Edges, present: Array) -> tuple[list[Rank], str]:
    leaders = sentences.leaders(graph)
    ranking = []
    for leader in leaders[:_RANKED]:
        number = leader.position if leader.is_group else int(present[leader.position])
        ranking.append(Rank(number, leader.is_group, len(leader.followers)))
    return ranking, "; ".join(sentences.who_leads(leaders)).replace("; The ", "; the ")


def _by_partners(graph: Graph, links: Edges, present: Array) -> tuple[list[Rank], str]:
    """A count of links, since the one huge weight of two share classes would top any sum."""
    ends = np.concatenate([links["source"], links["target"]])
    partners = np.bincount(ends)
    weights = np.bincount(ends, np.tile(np.abs(links["weight"]), 2))
    top = np.lexsort((-weights, -partners))[:_RANKED]
    ranking = [Rank(int(node), False, int(partners[node])) for node in top if partners[node]]
    return ranking, "This learner finds which series move together, and not which leads"


def _by_net_spillover(graph: Graph, links: Edges, present: Array) -> tuple[list[Rank], str]:
    size = present.max(initial=0) + 1
    sent = np.bincount(links["source"], links["weight"], size)
    received = np.bincount(links["target"], links["weight"], size)
    net = (sent - received)[present]
    top = [at for at in np.argsort(-net)[:_RANKED] if net[at] > _ROUNDING]
    ranking = [Rank(int(present[at]), False, round(float(net[at]), 1)) for at in top]
    verdict = sentences.spillover_index(graph)
    if top:
        verdict += f". Top net senders: {listing(graph.nodes[at] for at in top[:_NAMED_SENDERS])}"
    return ranking, f"{verdict}. These shares do not show who leads"


_RANKERS = {"leads": _by_followers, "links": _by_partners, "spillovers": _by_net_spillover}


def _notes(graph: Graph, count: int) -> list[str]:
    notes = list(graph.info.get("notes", []))
    if not count and not notes and not group_members(graph.arrays):
        notes.append("No edges: the data so far give too little evidence of any link.")
    if graph.info.get("looks_ahead"):
        notes.append("This estimate looks ahead: it uses rows that came later.")
    return notes
