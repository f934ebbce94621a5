"""From the norms of edges' functions to a Graph, for the learners that have no test of significance."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Graph, edge_table
from graphstream.typing import Array


@dataclass(frozen=True)
class EdgeFunctions:
    """The asserted functions into some targets, with their curves, and perhaps the (targets, sources) scores."""

    source: Array
    target: Array
    lag: Array
    norm: Array
    curves: Array
    targets: Array
    scores: Array | None


def noise_ceiling(variances: Array, candidates: int) -> Array:
    """The norm that a normal vector with these variances, along the last axis, rarely passes among so many.

    This is the bound of Laurent and Massart (2000), at a chance of 1 / `candidates` for each.
    """
    surprise = np.log(max(candidates, 20))
    spread = np.sqrt(surprise * np.square(variances).sum(-1))
    return np.sqrt(variances.sum(-1) + 2 * spread + 2 * surprise * variances.max(-1))


@dataclass(frozen=True)
class Axes:
    """Where curves are drawn: around each series' centre. A `scaled` model works in deviations already."""

    centre: Array
    spread: Array
    scaled: bool

    def grids(self) -> Array:
        """The (nodes, points) inputs of the curves, in the model's units."""
        if self.scaled:
            return np.tile(CURVE_GRID, (len(self.centre), 1))
        return self.centre[:, None] + self.spread[:, None] * CURVE_GRID


def assemble(nodes: Sequence[Hashable], parts: list[EdgeFunctions], axes: Axes) -> Graph:
    """The graph of all the targets. At lag 0 an edge is undirected, and needs the functions in both directions."""
    source, target, lag, norm, curves = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("source", "target", "lag", "norm", "curves")
    )
    order = np.lexsort((target, source, lag))
    present, lagged = order[lag[order] == 0], order[lag[order] > 0]
    pairs, mirrored = (source * len(nodes) + target)[present], (target * len(nodes) + source)[present]
    _, forth, back = np.intersect1d(pairs, mirrored, assume_unique=True, return_indices=True)
    forth, back = present[forth], present[back]
    norm[forth] = (norm[forth] + norm[back]) / 2
    kept = np.concatenate([forth[source[forth] < target[forth]], lagged])
    if not axes.scaled:
        curves /= np.where(axes.spread > 0, axes.spread, np.inf)[target, None]
    arrays = {
        "curves": curves[kept],
        "curve_grid": CURVE_GRID,
        "centre": axes.centre.copy(),
        "spread": axes.spread.copy(),
    }
    scored = [(part.targets, part.scores) for part in parts if part.scores is not None]
    if scored:
        arrays["scores"] = np.empty((len(nodes), len(nodes)))
        for targets, scores in scored:
            arrays["scores"][:, targets] = scores.T
        np.fill_diagonal(arrays["scores"], 0)
    return Graph(
        nodes, edge_table(source[kept], target[kept], lag[kept], norm[kept], lag[kept] > 0), True, arrays=arrays
    )
