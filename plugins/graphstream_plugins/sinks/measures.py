"""The rows of a file of measures, one for each node, and of a file of bands."""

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


def band_columns(graph: gs.Graph) -> dict[str, Array]:
    """Both measures by frequency, for each band and ordered pair, without the controls."""
    bands = list(graph.info["bands"])
    count = len(graph.nodes)
    free = np.array([node not in graph.info.get("controls", ()) for node in graph.nodes])
    pairs = np.outer(free, free) & ~np.eye(count, dtype=bool)
    band, source, target = cells = np.nonzero(np.tile(pairs, (len(bands), 1, 1)))
    columns = {"band": np.array(bands)[band], "source": source, "target": target}
    for measure in (analysis.partial_directed_coherence, analysis.directed_transfer_function):
        columns[measure.__name__] = measure(graph).to_numpy().reshape(-1, count, count)[cells]
    return columns
