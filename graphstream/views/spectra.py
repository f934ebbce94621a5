"""Flows by frequency band, for the linear model of a sampled signal."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphstream.analysis import linear
from graphstream.core.graph import Graph, edge_table
from graphstream.errors import GraphstreamError
from graphstream.typing import Array

_MEASURES = {
    "Partial directed coherence": linear.partial_directed_coherence,
    "Directed transfer function": linear.directed_transfer_function,
}
_MOST_TIMES = 120  # each takes 80 inversions of a matrix
_MOST_PAIRS = 600_000  # over all times; each pair takes ten bytes of the page


class Flow(NamedTuple):
    """One measure in one band, as a (source, target) matrix in hundredths."""

    measure: str
    band: str
    hundredths: Array


@dataclass
class Spectrum:
    """A snapshot's linear model, whose flows are computed when a page first asks for them."""

    number: int
    time: Any
    present: Array
    model: Graph

    @classmethod
    def of(cls, graph: Graph, number: int, present: Array) -> "Spectrum":
        """Keep the model of a graph, without its edges."""
        arrays = {name: graph.arrays[name] for name in ("coefficients", "covariance")}
        no_edges = edge_table(present[:0], present[:0], 0, present[:0], True)
        model = Graph(graph.nodes, no_edges, True, info=graph.info, arrays=arrays)
        return cls(number, graph.time, present, model)

    @functools.cached_property
    def flows(self) -> list[Flow]:
        """Each measure in each band that lies under half the sampling rate."""
        flows = []
        for name, measure in _MEASURES.items():
            try:
                table = measure(self.model)
            except GraphstreamError:  # the rate is too low for any band, or the gain is infinite
                continue
            for band, (low, high) in table.attrs["bands"].items():
                hundredths = np.round(100 * np.nan_to_num(table.loc[band].to_numpy()))
                label = f"{band}, {low:g}–{high:g} Hz"
                flows.append(Flow(name, label, hundredths.astype(np.uint8)))
        return flows


def has_spectrum(graph: Graph) -> bool:
    """Whether a graph is a `RollingVAR`'s, of a source with a sampling rate."""
    return {"rate", "spillover_index"} <= graph.info.keys() and "coefficients" in graph.arrays


def most_spectra(nodes: int) -> int:
    """How many times' flows a page has room for."""
    return int(np.clip(_MOST_PAIRS // max(nodes, 1) ** 2, 2, _MOST_TIMES))
