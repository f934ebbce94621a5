"""What a graph tells the user in words."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.special import ndtri

from graphstream.errors import listing
from graphstream.svarm.constraints import constraint_notes
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.families import Family
from graphstream.svarm.tracker.fitting import Fits, Options

_POWER = 0.8  # the chance of being seen that the note on an empty graph speaks of


def why_empty(pairs: Family, lags: int, fdr: float, memory: int) -> str:
    """Why there is no lagged edge, and how strong one would have had to be."""
    nodes = len(pairs.q)
    if nodes < 2:
        return "No edges: a network needs at least two series."
    first_discovery = fdr / 2 / (nodes * (nodes - 1) * (1 / np.arange(1, lags + 1)).sum())
    z_score = ndtri(_POWER) - ndtri(first_discovery * settings.ORDER_SHARES[0] / 2)
    size = np.tanh(z_score / np.sqrt(max(memory, 1)))
    return (
        f"No lagged edge passes a {fdr:.3g} false discovery rate: over the last {memory:,} rows, "
        f"no series predicts another beyond chance (the best q-value is {pairs.q.min():.2f}). "
        f"A straight link with a partial correlation of {size:.2f} would probably have been seen."
    )


def notes_on_data(nodes: Sequence[Hashable], fits: Fits, options: Options) -> list[str]:
    notes = []
    if still := [nodes[i] for i in np.flatnonzero(fits.series.spread == 0).tolist()]:
        notes.append(f"Constant or too new to have edges: {listing(still)}.")
    bursts = fits.series.bursts
    if wild := [f"{nodes[i]} ({bursts[i]:,})" for i in np.flatnonzero(bursts).tolist()]:
        notes.append(
            f"Values left out as artefacts, where one series alone is wild: {listing(wild)}."
        )
    if options.mixed:
        notes.append(
            "The series are taken for mixtures: a lagged edge shows more than mixing can make, "
            "and an instantaneous edge shows only a shared signal."
        )
    twins, bound, _ = fits.constraints
    return notes + constraint_notes(nodes, twins, bound & options.instantaneous)
