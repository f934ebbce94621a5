"""Chooses δ by how well each graph predicts the rows that follow it."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core import rows
from graphstream.core.graph import Graph
from graphstream.core.source import Block
from graphstream.errors import GraphstreamError, check_number
from graphstream.laplacian.options import Form
from graphstream.laplacian.rolling import RollingLaplacian
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.costs import gaussian_costs
from graphstream.laplacian.solvers.similarity import summarise
from graphstream.laplacian.solvers.start import FORBIDDEN, averaging, find_groups
from graphstream.laplacian.static import read_rows
from graphstream.numeric.cores import cores_for
from graphstream.typing import Array

_LEAST_AHEAD = 20  # rows that judge a graph, if `step` has fewer
_PER_ROW = (0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)


def choose_consistency(
    frame: Any, window: int = 252, step: int = 21, candidates: Iterable[float] | None = None, **options: Any
) -> float:
    """The δ under which `RollingLaplacian` best predicts a frame. The parameters are those of `consistency_losses`.

    The choice uses every row of the frame. For a back-test, choose on rows from before it.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(400, 8))
    >>> choose_consistency(rows, window=20, step=20, candidates=[0, 100])
    100.0
    """
    return float(consistency_losses(frame, window, step, candidates, **options).idxmin())


def consistency_losses(
    frame: Any, window: int = 252, step: int = 21, candidates: Iterable[float] | None = None, **options: Any
) -> pd.Series:
    """For each δ, the mean of tr(LS) − log gdet L, with L a scheduled graph and S from the rows after its window.

    Parameters
    ----------
    frame
        The rows, in time order.
    window, step, options
        Passed to `RollingLaplacian`.
    candidates
        The values of δ to try. By default 0, and from 0.003 to 30 times the window.
    """
    if "consistency" in options:
        raise GraphstreamError("The consistency is what is being chosen. List the values to try as candidates.")
    check_number("window", window, 3, whole=True)
    values = [round(share * window, 3) for share in _PER_ROW] if candidates is None else list(candidates)
    models = [RollingLaplacian(window, step, value, **options) for value in values]
    if not models:
        raise GraphstreamError("There are no candidates. List the values of consistency to try.")
    ahead = max(step, _LEAST_AHEAD)
    block = read_rows(frame, window + step + ahead)
    losses = np.zeros(len(models))
    stops = range(window, len(block) - ahead + 1, step)
    for start, stop in itertools.pairwise([0, *stops]):
        for model in models:
            model.learn_block(block[start:stop])
        if start:  # the first graph is the same whatever δ is
            later = block[stop : stop + ahead]
            with cores_for(len(block.nodes)):
                losses += _losses([model.graph() for model in models], later, models[0].similarity)
    return pd.Series(losses / (len(stops) - 1), pd.Index(values, float, name="consistency"), name="loss")


def _losses(graphs: list[Graph], later: Block, similarity: str) -> list[float]:
    """Each graph's objective on later rows."""
    nodes = tuple(graphs[0].nodes)
    if len(nodes) < 2:
        return [0.0] * len(graphs)
    cost = gaussian_costs(summarise(rows.align(later.values, later.nodes, nodes), similarity), Form())[0]
    return [_loss(pairs.condense(graph.adjacency().to_numpy()), cost, len(nodes)) for graph in graphs]


def _loss(weights: Array, cost: Array, nodes: int) -> float:
    """A pair without a cost gets the one that the graph itself expects: its effective resistance."""
    shifted = pairs.laplacian(weights, nodes) + averaging(find_groups(weights > 0, nodes))
    if cost.max() >= FORBIDDEN:
        cost = np.where(cost < FORBIDDEN, cost, pairs.distances(np.linalg.inv(shifted)))
    return float(cost @ weights - np.linalg.slogdet(shifted)[1])
