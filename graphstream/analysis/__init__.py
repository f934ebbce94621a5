"""Measures on a Graph or a History, as labelled pandas objects.

On a History, each gains an index level `time`.
"""

from graphstream.analysis.linear import (
    BANDS,
    diebold_yilmaz,
    directed_transfer_function,
    partial_directed_coherence,
)
from graphstream.analysis.measures import (
    algebraic_connectivity,
    centralities,
    connectedness,
    influence,
    turnover,
)

__all__ = [
    "BANDS",
    "algebraic_connectivity",
    "centralities",
    "connectedness",
    "diebold_yilmaz",
    "directed_transfer_function",
    "influence",
    "partial_directed_coherence",
    "turnover",
]
