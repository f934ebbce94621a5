"""A Graph in the form that networkx takes."""

import networkx

from graphstream.core.graph import Graph


def to_networkx(graph: Graph) -> networkx.Graph:
    """A DiGraph if the learner is directed, else a Graph, with the weights of ``graph.adjacency()``.

    An edge's other attributes are those of its strongest lag. In a DiGraph, an edge of unknown direction
    stands both ways, with ``directed=False``.
    """
    network = networkx.DiGraph() if graph.directed else networkx.Graph()
    network.add_nodes_from((n, {"sector": graph.sectors[n]} if n in graph.sectors else {}) for n in graph.nodes)
    order = graph.edge_rows()
    columns = {name: column[order].tolist() for name, column in graph.table.items()}
    for values in zip(*columns.values(), strict=True):
        edge = dict(zip(columns, values, strict=True))
        source, target = graph.nodes[edge.pop("source")], graph.nodes[edge.pop("target")]
        both = graph.directed and not edge["directed"]
        for pair in [(source, target), (target, source)][: 1 + both]:
            if network.has_edge(*pair):
                network.edges[pair]["weight"] += edge["weight"]
            else:
                network.add_edge(*pair, **edge)
    return network
