"""From the norms of edges' functions to a Graph, for the learners that have no p-values."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Graph, edge_table
from graphstream.typing import Array

_LEAST_CANDIDATES = 20  # so that noise passes at most 5% of the time, however small the network


@dataclass(frozen=True)
class EdgeFunctions:
    """The asserted functions into some of the targets.

    Attributes
    ----------
    source, target, lag, norm, curves
        One entry for each function.
    targets
        The positions of all the targets that were searched.
    scores
        Their (targets, sources) scores, or None where the network is too large for them.
    """

    source: Array
    target: Array
    lag: Array
    norm: Array
    curves: Array
    targets: Array
    scores: Array | None


@dataclass(frozen=True)
class Axes:
    """Where curves are drawn: around each series' centre. A `scaled` model works in deviations."""

    centre: Array
    spread: Array
    scaled: bool

    def grids(self) -> Array:
        """The (nodes, points) inputs of the curves, in the model's units."""
        if self.scaled:
            return np.tile(CURVE_GRID, (len(self.centre), 1))
        return self.centre[:, None] + self.spread[:, None] * CURVE_GRID


def noise_ceiling(variances: Array, candidates: int) -> Array:
    """The norm that a normal vector passes with a chance of at most 1 / `candidates`.

    The variances of its entries lie along the last axis. The bound is Lemma 1 of Laurent and
    Massart (2000): P(‖z‖² > Σv + 2‖v‖√x + 2x·max v) ≤ exp(−x).
    """
    x = np.log(max(candidates, _LEAST_CANDIDATES))
    deviation = np.sqrt(x * np.square(variances).sum(-1))
    return np.sqrt(variances.sum(-1) + 2 * deviation + 2 * x * variances.max(-1))


def assemble(nodes: Sequence[Hashable], parts: Sequence[EdgeFunctions], axes: Axes) -> Graph:
    """The graph of all the targets.

    An edge at lag 0 is undirected. It needs a function in each direction, and weighs their mean.
    """
    source = np.concatenate([part.source for part in parts])
    target = np.concatenate([part.target for part in parts])
    lag = np.concatenate([part.lag for part in parts])
    norm = np.concatenate([part.norm for part in parts])
    curves = np.concatenate([part.curves for part in parts])

    order = np.lexsort((target, source, lag))
    lagged = order[lag[order] > 0]
    present = order[lag[order] == 0]
    forth, back = _reciprocated(source[present], target[present], len(nodes))
    forth = present[forth]
    norm[forth] = (norm[forth] + norm[present[back]]) / 2
    undirected = forth[source[forth] < target[forth]]
    kept = np.concatenate([undirected, lagged])

    if not axes.scaled:
        curves /= np.where(axes.spread > 0, axes.spread, np.inf)[target, None]
    arrays = {
        "curves": curves[kept],
        "curve_grid": CURVE_GRID,
        "centre": axes.centre.copy(),
        "spread": axes.spread.copy(),
    }
    scores = _scores(parts, len(nodes))
    if scores is not None:
        arrays["scores"] = scores
    table = edge_table(source[kept], target[kept], lag[kept], norm[kept], lag[kept] > 0)
    return Graph(nodes, table, True, arrays=arrays)


def _reciprocated(source: Array, target: Array, nodes: int) -> tuple[Array, Array]:
    """The positions of the pairs whose reverse is there too, and those of their reverses."""
    pairs = source * nodes + target
    reverses = target * nodes + source
    _, forth, back = np.intersect1d(pairs, reverses, assume_unique=True, return_indices=True)
    return forth, back


def _scores(parts: Sequence[EdgeFunctions], nodes: int) -> Array | None:
    """The (source, target) scores, if the parts have them."""
    scored = [(part.targets, part.scores) for part in parts if part.scores is not None]
    if not scored:
        return None
    scores = np.empty((nodes, nodes))
    for targets, into_targets in scored:
        scores[:, targets] = into_targets.T
    np.fill_diagonal(scores, 0)
    return scores
