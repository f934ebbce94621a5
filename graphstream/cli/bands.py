"""What ``--band`` adds to the command: its learner, and its part of the summary."""

from typing import Any

from graphstream import analysis
from graphstream.cli import summary
from graphstream.core.graph import Graph

_PAIRS = 10  # shown for each band


def learner_parameters(given: dict[str, Any]) -> dict[str, Any]:
    """A spectrum needs many lags and many rows, so the VAR takes all and chooses its order."""
    return {"lags": "auto", "window": None} | given


def describe(graph: Graph) -> str:
    """For each chosen band, the pairs with the largest partial directed coherence."""
    coherence = analysis.partial_directed_coherence(graph)
    transfer = analysis.directed_transfer_function(graph)
    controls = graph.info.get("controls", [])
    parts = []
    for band, (low, high) in graph.info["bands"].items():
        pairs = coherence.loc[band].drop(index=controls, columns=controls).stack()
        between = pairs[[source != target for source, target in pairs.index]]
        rows = [
            (f"{source} -> {target}", f"{share:.3f}", f"{transfer.loc[(band, source), target]:.3f}")
            for (source, target), share in between.nlargest(_PAIRS).items()
        ]
        order = summary.count(len(graph.arrays["coefficients"]), "lag")
        title = f"Strongest flows in the band {band} ({low:g} to {high:g} Hz), from {order}"
        header = "pair", "partial directed coherence", "directed transfer function"
        parts.append("\n".join([title, *summary.table(header, rows)]))
    return "\n\n".join(parts)
