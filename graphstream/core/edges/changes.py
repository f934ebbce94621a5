"""How one table of edges differs from another."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from graphstream.state.schema import record
from graphstream.typing import Array, Edges

ENDS = ("source", "target")


class Network(Protocol):
    """Edges, and the names of the nodes that they number."""

    @property
    def nodes(self) -> Sequence[Hashable]: ...
    @property
    def table(self) -> Edges: ...


@record("links")
@dataclass
class Links:
    """Edges merged over their lags, so that a change of lag or of orientation is not a new edge.

    A pair of nodes has up to three links: one instantaneous, and one lagged each way. `table` has
    the row of each link's strongest lag, with the weight of all its lags, in the order of `keys`.
    """

    nodes: list[Hashable]
    table: Edges

    @classmethod
    def of(cls, network: Network) -> "Links":
        """The links of a network, without self-loops."""
        table = network.table
        rows = np.flatnonzero(table["source"] != table["target"])
        keys = _keys(table)[rows]
        if table["lag"].any():
            order = np.lexsort((-table["weight"][rows], keys))  # each link's strongest lag first
        else:
            order = np.argsort(keys)
        rows = rows[order]
        starts = _starts(keys[order])
        merged = {name: column[rows[starts]] for name, column in table.items()}
        merged["weight"] = np.add.reduceat(table["weight"][rows], starts)
        if "q_value" in table:
            merged["q_value"] = np.minimum.reduceat(table["q_value"][rows], starts)
        return cls(list(network.nodes), merged)

    def keys(self) -> Array:
        """A number for each link, the same in all graphs with these nodes."""
        return _keys(self.table)

    def among(self, nodes: list[Hashable]) -> "Links":
        """The same links, numbered by a list of nodes that holds all of theirs."""
        if nodes == self.nodes:
            return self
        place = {node: at for at, node in enumerate(nodes)}
        position = np.array([place[node] for node in self.nodes], np.int32)
        return Links(nodes, self.table | {end: position[self.table[end]] for end in ENDS})


class Alignment(NamedTuple):
    """The links of either of two graphs, and the row of each in both, or −1 where it is absent."""

    links: Links
    was: Array
    now: Array


def align(before: Links, after: Links) -> Alignment:
    """Match the links of two graphs. A link of both takes its later form."""
    nodes = after.nodes
    if before.nodes != nodes:
        nodes = list(dict.fromkeys([*after.nodes, *before.nodes]))
    before = before.among(nodes)
    after = after.among(nodes)
    count = len(after.table["source"])

    # Stack the later links on the earlier ones. A link of both comes twice, its later form first.
    keys = np.concatenate([after.keys(), before.keys()])
    order = keys.argsort(kind="stable")
    starts = _starts(keys[order])
    ends = np.concatenate([starts[1:], starts[:1]]) - 1  # the last run ends at −1
    firsts = order[starts]
    table = {
        name: np.concatenate([column, before.table[name]])[firsts]
        for name, column in after.table.items()
        if name in before.table
    }
    was = np.maximum(order[ends] - count, -1)
    now = np.where(firsts < count, firsts, -1)
    return Alignment(Links(nodes, table), was, now)


def pick(column: Array, rows: Array) -> Array:
    """The values at the rows that `align` gives, with zero for −1."""
    return np.concatenate([column, np.zeros(1, column.dtype)])[rows]


def moved(before: Links, after: Links, weighted: bool = True) -> float:
    """The share of two graphs' weight, or of their links, that is not common to both."""
    _, was, now = align(before, after)
    if not weighted:
        return np.count_nonzero((was < 0) | (now < 0)) / max(len(was), 1)
    old = pick(before.table["weight"], was)
    new = pick(after.table["weight"], now)
    total = np.abs(old).sum() + np.abs(new).sum()
    return float(np.abs(new - old).sum() / total) if total else 0.0


def diff(before: Links, after: Links) -> Links:
    """The links that changed, the largest change first, with `change`, `before` and `after`."""
    links, was, now = align(before, after)
    old = pick(before.table["weight"], was)
    new = pick(after.table["weight"], now)
    directed = links.table["directed"]
    was_directed = pick(before.table["directed"], was)
    old_source = pick(before.among(links.nodes).table["source"], was)
    flipped = directed & (old_source != links.table["source"])
    cases = {  # the first that holds names the change
        "appeared": was < 0,
        "vanished": now < 0,
        "turned": flipped | (was_directed != directed),
        "strengthened": new > old,
        "weakened": new < old,
    }
    change = np.select(list(cases.values()), list(cases), "")
    table = {name: links.table[name] for name in (*ENDS, "lag", "directed")}
    table |= {"change": change, "before": old, "after": new}
    order = np.argsort(-np.abs(new - old), kind="stable")
    changed = order[change[order] != ""]
    return Links(links.nodes, {name: column[changed] for name, column in table.items()})


def _keys(table: Edges) -> Array:
    """Each edge's two ends, and whether it is lagged, packed into one integer."""
    source = table["source"].astype(np.int64)
    target = table["target"].astype(np.int64)
    lagged = table["lag"] > 0
    swap = ~lagged & (source > target)  # an instantaneous link is the same either way
    first = np.where(swap, target, source)
    second = np.where(swap, source, target)
    return (first << 32) | (second << 1) | lagged


def _starts(keys: Array) -> Array:
    """Where each run of equal keys begins."""
    previous = np.concatenate([[-1], keys[:-1]])
    return (keys != previous).nonzero()[0]
