"""How one graph differs from another."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphstream.core.graph import Edges, Graph
from graphstream.core.rows import positions
from graphstream.state.schema import record
from graphstream.typing import Array


@record("links")
@dataclass
class Links:
    """Edges merged over their lags, so that a change of lag or of orientation is not a new edge.

    A pair of nodes has up to three links: one instantaneous, and one lagged each way. `table` has the row of each
    link's strongest lag, with the weight of all its lags, in the order of `keys`.
    """

    nodes: list[Hashable]
    table: Edges

    @classmethod
    def of(cls, graph: Graph) -> "Links":
        """The links of a graph, without self-loops."""
        table = graph.table
        rows = np.flatnonzero(table["source"] != table["target"])
        keys = cls(list(graph.nodes), table).keys()[rows]
        order = np.lexsort((-table["weight"][rows], keys)) if table["lag"].any() else np.argsort(keys)
        rows, firsts = rows[order], _starts(keys[order])
        merged = {name: column[rows[firsts]] for name, column in table.items()}
        merged["weight"] = np.add.reduceat(table["weight"][rows], firsts)
        if "q_value" in table:
            merged["q_value"] = np.minimum.reduceat(table["q_value"][rows], firsts)
        return cls(list(graph.nodes), merged)

    def keys(self) -> Array:
        """A number for each link, the same in all graphs with these nodes."""
        source, target = self.table["source"].astype(np.int64), self.table["target"].astype(np.int64)
        lagged = self.table["lag"] > 0
        swap = ~lagged & (source > target)
        return (np.where(swap, target, source) << 32) + (np.where(swap, source, target) << 1) + lagged

    def among(self, nodes: list[Hashable]) -> "Links":
        """The same links, numbered by a list of nodes that holds all of theirs."""
        if nodes == self.nodes:
            return self
        position = positions(self.nodes, nodes)
        return Links(nodes, self.table | {end: position[self.table[end]] for end in ("source", "target")})


def _starts(keys: Array) -> Array:
    """Where each run of equal keys begins."""
    return (keys != np.concatenate([[-1], keys[:-1]])).nonzero()[0]


def align(before: Links, after: Links) -> tuple[Links, Array, Array]:
    """The links of either graph, in their later form where they have one, and the row of each in both, or −1."""
    nodes = after.nodes if before.nodes == after.nodes else list(dict.fromkeys([*after.nodes, *before.nodes]))
    before, after = before.among(nodes), after.among(nodes)
    count = len(after.table["source"])
    keys = np.concatenate([after.keys(), before.keys()])
    order = keys.argsort(kind="stable")  # a link of both graphs comes twice, its later form first
    starts = _starts(keys[order])
    firsts, lasts = order[starts], order[np.concatenate([starts[1:], starts[:1]]) - 1]
    was = np.maximum(lasts - count, -1)
    shared = [name for name in after.table if name in before.table]
    table = {name: np.concatenate([after.table[name], before.table[name]])[firsts] for name in shared}
    return Links(nodes, table), was, np.where(firsts < count, firsts, -1)


def pick(column: Array, rows: Array) -> Array:
    """The values at the rows that `align` gives, with zero for −1."""
    return np.concatenate([column, np.zeros(1, column.dtype)])[rows]


def moved(before: Links, after: Links, weighted: bool = True) -> float:
    """The share of two graphs' weight, or of their links, that is not common to both: from 0 to 1."""
    _, was, now = align(before, after)
    if not weighted:
        return np.count_nonzero((was < 0) | (now < 0)) / max(len(was), 1)
    old, new = pick(before.table["weight"], was), pick(after.table["weight"], now)
    total = np.abs(old).sum() + np.abs(new).sum()
    return float(np.abs(new - old).sum() / total) if total else 0.0


def diff(later: Graph, earlier: Graph) -> pd.DataFrame:
    """Each link that appeared, vanished, strengthened, weakened or turned, the largest change first."""
    before, after = Links.of(earlier), Links.of(later)
    links, was, now = align(before, after)
    old, new = pick(before.table["weight"], was), pick(after.table["weight"], now)
    directed = links.table["directed"]
    origin = pick(before.among(links.nodes).table["source"], was)
    turned = (pick(before.table["directed"], was) != directed) | (directed & (origin != links.table["source"]))
    cases = {"appeared": was < 0, "vanished": now < 0, "turned": turned, "strengthened": new > old}
    change = np.select([*cases.values(), new < old], [*cases, "weakened"], "")
    labels = pd.Index(links.nodes, tupleize_cols=False)
    columns = {end: labels[links.table[end]] for end in ("source", "target")}
    columns |= {"lag": links.table["lag"], "directed": directed, "change": change, "before": old, "after": new}
    order = np.argsort(-np.abs(new - old), kind="stable")
    return pd.DataFrame(columns).iloc[order[change[order] != ""]].reset_index(drop=True)
