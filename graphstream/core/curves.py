"""The response curves that a graph carries."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.errors import GraphstreamError

CURVE_GRID = np.linspace(-3, 3, 25)


def response(graph: Graph, source: Hashable, target: Hashable) -> pd.DataFrame:
    """What each value of the source adds to the target, in the series' own units, with a column for each lag."""
    if "curves" not in graph.arrays:
        raise GraphstreamError("This graph has no response curves. They come from the directed trackers.")
    nodes, table, arrays = list(graph.nodes), graph.table, graph.arrays
    i, j = (nodes.index(node) if node in nodes else -1 for node in (source, target))
    rows = np.flatnonzero((table["source"] == i) & (table["target"] == j))
    if not len(rows):
        raise GraphstreamError(f"No edge runs from {source!r} to {target!r}. Pick a row of graph.edges().")
    rows = rows[np.argsort(table["lag"][rows])]
    values = pd.Index(arrays["centre"][i] + arrays["spread"][i] * arrays["curve_grid"], name=source)
    lags = pd.Index(table["lag"][rows], name="lag")
    return pd.DataFrame(arrays["curves"][rows].T * arrays["spread"][j], index=values, columns=lags)
