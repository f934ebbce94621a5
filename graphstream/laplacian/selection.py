"""Chooses δ by how well each graph predicts the rows that follow it."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core import rows
from graphstream.core.graph import Graph
from graphstream.core.prior import exogenous_mask
from graphstream.core.source import Block
from graphstream.errors import GraphstreamError, check_number
from graphstream.laplacian.features import common_variances
from graphstream.laplacian.inputs import read_rows
from graphstream.laplacian.rolling import RollingLaplacian
from graphstream.laplacian.sampling.similarity import FEWEST_ROWS, Sample, summarise
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.connectivity import label_components
from graphstream.laplacian.solvers.costs import gaussian_costs, gaussian_loss
from graphstream.numeric.cores import cores_for
from graphstream.typing import Array

_LEAST_AHEAD = 20  # rows that judge a graph, if `step` has fewer
_CANDIDATES_PER_ROW = (0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)  # δ competes with n rows


def choose_consistency(
    frame: Any,
    window: int = 252,
    step: int = 21,
    candidates: Iterable[float] | None = None,
    **options: Any,
) -> float:
    """The δ under which `RollingLaplacian` best predicts a frame.

    Each scheduled graph L is scored by tr(LS) − log gdet L, with S from the next `step` rows, or
    the next 20 if that is more. The choice uses every row of the frame, so for a back-test, choose
    on rows from before it.

    Parameters
    ----------
    frame
        The rows, in time order.
    window, step, **options
        Passed to `RollingLaplacian`.
    candidates
        The values of δ to try. By default 0, and from 0.003 to 30 times the window.

    Returns
    -------
    float
        The candidate with the lowest mean score.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> rows = random.normal(size=(400, 8)) + random.normal(size=(400, 1))
    >>> choose_consistency(rows, window=20, step=20, candidates=[0, 100])
    100.0
    """
    return float(consistency_losses(frame, window, step, candidates, **options).idxmin())


def consistency_losses(
    frame: Any,
    window: int = 252,
    step: int = 21,
    candidates: Iterable[float] | None = None,
    **options: Any,
) -> pd.Series:
    """The mean score of each candidate. The parameters are those of `choose_consistency`."""
    if "consistency" in options:
        raise GraphstreamError(
            "The consistency is what is being chosen. List the values to try as candidates."
        )
    check_number("window", window, low=FEWEST_ROWS, whole=True)
    if candidates is None:
        candidates = [round(share * window, 3) for share in _CANDIDATES_PER_ROW]
    deltas = list(candidates)
    if not deltas:
        raise GraphstreamError("There are no candidates. List the values of consistency to try.")
    models = [RollingLaplacian(window, step, delta, **options) for delta in deltas]
    ahead = max(step, _LEAST_AHEAD)
    block = read_rows(frame, window + step + ahead)

    for model in models:
        model.learn_block(block[:window])  # not scored: the first graph is the same whatever δ is
    losses = []
    for start, stop in itertools.pairwise(range(window, len(block) - ahead + 1, step)):
        for model in models:
            model.learn_block(block[start:stop])
        with cores_for(len(block.nodes)):
            graphs = [model.graph() for model in models]
            losses.append(_losses(graphs, block[stop : stop + ahead], models[0]))
    index = pd.Index(deltas, float, name="consistency")
    return pd.Series(np.mean(losses, axis=0), index, name="loss")


def _losses(graphs: list[Graph], later: Block, model: RollingLaplacian) -> list[float]:
    """Each graph's objective on later rows. The graphs have the same nodes."""
    nodes = tuple(graphs[0].nodes)
    if len(nodes) < 2:
        return [0.0] * len(graphs)
    values = rows.align(later.values, later.nodes, nodes)
    exogenous = exogenous_mask(model.exogenous, nodes)
    sample = summarise(values, model.similarity, gaps=later.gaps, exogenous=exogenous)
    cost, _ = gaussian_costs(sample)
    whole = _common_loss(sample, np.zeros(len(nodes), int))
    losses = []
    for graph in graphs:
        weights = pairs.condense(graph.adjacency().to_numpy())
        apart = _common_loss(sample, label_components(weights > 0, len(nodes))) - whole
        losses.append(gaussian_loss(weights, cost, len(nodes)) + apart)
    return losses


def _common_loss(sample: Sample, labels: Array) -> float:
    """The loss in the components' means, of which L says nothing, at their best variances.

    Without it, graphs with different components would be judged on different dimensions.
    """
    members = (labels[:, None] == np.unique(labels)).astype(float)
    variances = members.sum(axis=0) * common_variances(sample.similarity, members)
    return float((1 + np.log(variances)).sum())
