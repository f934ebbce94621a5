"""Graphs and histories as the containers of mne-connectivity."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.errors import GraphstreamError
from graphstream.typing import Array


def to_mne(
    graphs: Graph | History, matrix: Callable[[Graph], pd.DataFrame] = Graph.adjacency
) -> Any:
    """One of mne-connectivity's containers, with the channels in the order of the recording.

    In ``get_data("dense")`` the row is the source, which MNE calls the seed.

    Parameters
    ----------
    graphs
        A graph gives a `Connectivity`, and a history a `TemporalConnectivity`.
    matrix
        What to convert: a function from a graph to a source × target frame. One that gives bands,
        such as `analysis.partial_directed_coherence`, makes the container a `SpectralConnectivity`
        or a `SpectroTemporalConnectivity`, with each band at its middle frequency.

    Examples
    --------
    >>> import graphstream as gs
    >>> table = gs.edge_table([0], [1], 1, [0.5], True)
    >>> graph = Graph(["Cz", "Fz"], table, True, info={"order": ["Fz", "Cz"]})
    >>> to_mne(graph).get_data("dense").tolist()
    [[0.0, 0.0], [0.5, 0.0]]
    """
    try:
        import mne_connectivity  # an extra, and slow to import
    except ImportError:
        raise GraphstreamError(
            'to_mne needs mne-connectivity. In the clone of graphstream, run: pip install ".[mne]"'
        ) from None
    history = History([graphs]) if isinstance(graphs, Graph) else graphs
    if not isinstance(history, History) or not history:
        raise GraphstreamError("to_mne takes a Graph, or a History that is not empty.")
    last = history[-1]
    names = list(dict.fromkeys([*last.info.get("order", ()), *history.nodes]))
    frames = [matrix(graph) for graph in history]
    values = np.stack([_raveled(frame, names) for frame in frames], axis=-1)

    axes: dict[str, Any] = {}
    if "band" in frames[-1].index.names:
        axes["freqs"] = [float(np.mean(edges)) for edges in frames[-1].attrs["bands"].values()]
    if isinstance(graphs, Graph):
        values = values[..., 0]
    else:
        axes["times"] = history.times.tolist()
    container = {
        (): mne_connectivity.Connectivity,
        ("times",): mne_connectivity.TemporalConnectivity,
        ("freqs",): mne_connectivity.SpectralConnectivity,
        ("freqs", "times"): mne_connectivity.SpectroTemporalConnectivity,
    }[tuple(axes)]
    method = f"{last.info.get('learner', 'graphstream')} {getattr(matrix, '__name__', '')}".strip()
    return container(values, n_nodes=len(names), names=list(map(str, names)), method=method, **axes)


def _raveled(frame: pd.DataFrame, names: list[Hashable]) -> Array:
    """A value for each pair, or one for each pair and band. A node that is absent has zeros."""
    if "band" in frame.index.names:
        bands = frame.index.unique("band")
        return np.stack([_raveled(frame.loc[band], names) for band in bands], axis=-1)
    square: Array = frame.reindex(index=names, columns=names, fill_value=0).to_numpy(float)
    return square.ravel()
