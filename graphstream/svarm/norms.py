"""From the norms of edges' functions to a Graph, for the learners that have no p-values."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Graph, edge_table
from graphstream.core.prior import Prior, exogenous_mask, prior_weights
from graphstream.svarm.effects import confirmed, examine, narrowed
from graphstream.svarm.features.innovations import Inputs, News
from graphstream.svarm.features.scaling import standardize
from graphstream.typing import Array

_LEAST_CANDIDATES = 20  # so that noise passes at most 5% of the time, however small the network
_LEAST_EXPONENT = 1.0  # however likely a prior makes an edge, noise passes at most 37% of the time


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
    """Where curves are drawn: around each series' centre. A `scaled` model works in deviations.

    Where a model works on innovations, `spread` is theirs, and its lagged sources have a unit that
    is `stretch` times as large.
    """

    centre: Array
    spread: Array
    scaled: bool
    stretch: Array | None = None

    def grids(self) -> Array:
        """The (nodes, points) inputs of the curves, in the model's units."""
        if self.scaled:
            return np.tile(CURVE_GRID, (len(self.centre), 1))
        return self.centre[:, None] + self.spread[:, None] * CURVE_GRID

    def in_deviations(self, inputs: Inputs) -> Inputs:
        """A model's inputs, on the scale of `CURVE_GRID`."""
        if self.scaled:
            return inputs
        lagged = standardize(inputs.lagged, self.centre, self.spread)
        present = standardize(inputs.present, self.centre, self.spread)
        return Inputs(lagged, present, inputs.usable)


def edge_prior(
    prior: Prior | None, exogenous: Sequence[Hashable] | None, nodes: Sequence[Hashable]
) -> Array | None:
    """The (source, target) weights, with 0 into exogenous series, or None if all are neutral."""
    if prior is None and not exogenous:
        return None
    weights = prior_weights(prior, nodes)
    weights[:, exogenous_mask(exogenous, nodes)] = 0
    np.fill_diagonal(weights, 1)
    return weights


def noise_ceiling(variances: Array, candidates: int, prior: Array | float = 1.0) -> Array:
    """The norm that a normal vector passes with a chance of at most `prior` / `candidates`.

    The variances of its entries lie along the last axis. The bound is Lemma 1 of Laurent and
    Massart (2000): P(‖z‖² > Σv + 2‖v‖√x + 2x·max v) ≤ exp(−x). A forbidden edge never enters, so
    a prior of 0 counts as 1.
    """
    x = np.log(max(candidates, _LEAST_CANDIDATES)) - np.log(np.where(prior > 0, prior, 1))
    x = np.maximum(x, _LEAST_EXPONENT)
    deviation = np.sqrt(x * np.square(variances).sum(-1))
    return np.sqrt(variances.sum(-1) + 2 * deviation + 2 * x * variances.max(-1))


def assemble(
    nodes: Sequence[Hashable],
    parts: Sequence[EdgeFunctions],
    axes: Axes,
    inputs: Inputs,
    prior: Array | None,
    news: News | None,
    least_evidence: float = -np.inf,
) -> Graph:
    """The graph of all the targets, from the functions for which `inputs` give enough evidence.

    With `news`, they must also hold beyond the series' memories.

    An edge at lag 0 is undirected. It needs a function in each direction, and weighs their mean.
    Where the prior forbids one direction, the other stands alone, as a directed edge.
    """
    source = np.concatenate([part.source for part in parts])
    target = np.concatenate([part.target for part in parts])
    lag = np.concatenate([part.lag for part in parts])
    norm = np.concatenate([part.norm for part in parts])
    curves = np.concatenate([part.curves for part in parts])
    effects = examine(source, target, lag, curves, axes.in_deviations(inputs))

    directed = lag > 0
    if prior is not None:
        directed |= prior[target, source] == 0
    holds = effects.evidence >= least_evidence
    if news is not None:
        holds &= confirmed(source, target, lag, curves, inputs, news)
    order = np.lexsort((target, source, lag))
    order = order[holds[order]]
    mutual = order[~directed[order]]
    forth, back = _reciprocated(source[mutual], target[mutual], len(nodes))
    forth = mutual[forth]
    norm[forth] = (norm[forth] + norm[mutual[back]]) / 2
    undirected = forth[source[forth] < target[forth]]
    kept = np.concatenate([undirected, order[directed[order]]])

    if not axes.scaled:
        curves /= np.where(axes.spread > 0, axes.spread, np.inf)[target, None]
    if axes.stretch is not None:
        curves = narrowed(curves, np.where(lag > 0, axes.stretch[source], 1))
    arrays = {
        "curves": curves[kept],
        "curve_grid": CURVE_GRID,
        "centre": axes.centre.copy(),
        "spread": axes.spread.copy(),
    }
    scores = _scores(parts, len(nodes))
    if scores is not None:
        arrays["scores"] = scores
    table = edge_table(source, target, lag, norm, directed, sign=effects.sign)
    return Graph(nodes, {name: column[kept] for name, column in table.items()}, True, arrays=arrays)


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
