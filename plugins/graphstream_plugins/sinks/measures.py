"""The rows of a file of measures: one for each node of a snapshot."""

import numpy as np

import graphstream as gs
from graphstream import analysis
from graphstream.typing import Array


def measure_columns(graph: gs.Graph) -> dict[str, Array]:
    """The figures of the whole network, repeated, and then each node's position and weights."""
    whole = {"connectedness": analysis.connectedness(graph)}
    if "spillover_index" in graph.info:
        whole["spillover_index"] = graph.info["spillover_index"]
    count = len(graph.nodes)
    weights = graph.adjacency().to_numpy()
    outward = weights.sum(axis=1)
    inward = weights.sum(axis=0)
    columns = {name: np.full(count, figure, float) for name, figure in whole.items()}
    by_node = {"node": np.arange(count), "to": outward, "from": inward, "net": outward - inward}
    return columns | by_node
