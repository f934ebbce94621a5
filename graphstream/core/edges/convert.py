"""A table of edges in other forms: a matrix and a networkx graph."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from graphstream.typing import Array, Edges

if TYPE_CHECKING:
    import networkx


def to_matrix(table: Edges, nodes: int) -> Array:
    """The weights summed over lags, without self-loops. An undirected edge stands both ways."""
    source = table["source"]
    target = table["target"]
    undirected = ~table["directed"]
    weights = np.zeros((nodes, nodes))
    np.add.at(weights, (source, target), table["weight"])
    np.add.at(weights, (target[undirected], source[undirected]), table["weight"][undirected])
    np.fill_diagonal(weights, 0)
    return weights


def to_networkx(
    nodes: Sequence[Hashable], table: Edges, directed: bool, sectors: Mapping[Hashable, str]
) -> "networkx.Graph":
    """A networkx graph of a table whose strongest edges come first."""
    import networkx  # slow to import, and rarely needed

    network = networkx.DiGraph() if directed else networkx.Graph()
    for node in nodes:
        network.add_node(node)
        if node in sectors:
            network.nodes[node]["sector"] = sectors[node]
    for values in zip(*(column.tolist() for column in table.values()), strict=True):
        edge = dict(zip(table, values, strict=True))
        source = nodes[edge.pop("source")]
        target = nodes[edge.pop("target")]
        pairs = [(source, target)]
        if directed and not edge["directed"]:
            pairs.append((target, source))
        for pair in pairs:
            if network.has_edge(*pair):
                network.edges[pair]["weight"] += edge["weight"]
            else:
                network.add_edge(*pair, **edge)
    return network
