"""Groups of nodes, by spectral clustering, with labels that stay steady along a stream."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from graphstream.core.graph import Graph
from graphstream.errors import check_number
from graphstream.numeric.threads import cores_for
from graphstream.typing import Array

_RESTARTS = 100
_MOST = 12  # communities that are suggested


def communities(graph: Graph, k: int | None = None) -> pd.Series:
    """A label for each node, from 0. Directions are ignored, and a node without edges gets −1.

    Parameters
    ----------
    k
        The number of communities among the nodes with edges. By default, the number with the highest modularity.
    """
    if k is not None:
        check_number("k", k, 1, max(len(graph.nodes), 1), whole=True)
    adjacency = np.abs(graph.adjacency().to_numpy())
    adjacency = adjacency + adjacency.T
    linked = adjacency.any(1)
    labels = np.full(len(linked), -1)
    if linked.any():
        with cores_for(len(linked)):
            labels[linked] = _cluster(adjacency[np.ix_(linked, linked)], k)
    labels = _steady(graph, k, labels)
    return pd.Series(labels, pd.Index(graph.nodes, tupleize_cols=False, name="node"), name="community")


def _cluster(adjacency: Array, k: int | None) -> Array:
    nodes = len(adjacency)
    most = min(k or _MOST, nodes)
    values, vectors = eigh(np.diag(adjacency.sum(1)) - adjacency, driver="evd", check_finite=False)
    parts = int(np.count_nonzero(values < 1e-12 * values[-1]))
    if parts >= most:
        return _merge(vectors[:, :parts], k or parts)
    # Rows of the Laplacian's inverse, in its slowest modes.
    # Components stand far apart; the constant mode of a connected graph says nothing.
    points, first = vectors / np.maximum(values, 0.05 * values[parts]), int(parts == 1)
    if k is not None:
        return _k_means(points[:, first : first + most], most, _RESTARTS)
    counts = range(parts, max(min(most, nodes // 2), parts) + 1)
    found = [_k_means(points[:, first : first + count], count, 4) for count in counts]
    return max(found, key=lambda labels: _modularity(adjacency, labels))


def _merge(null_space: Array, k: int) -> Array:
    """The largest components, with all the small ones together in the last community."""
    _, labels, sizes = np.unique((null_space @ null_space.T > 1e-9).argmax(1), return_inverse=True, return_counts=True)
    return np.minimum(np.argsort(np.argsort(-sizes, kind="stable"))[labels], k - 1)


def _k_means(points: Array, k: int, restarts: int) -> Array:
    """The best of several runs of k-means++ on the directions of the points, all run at once."""
    points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300)
    random = np.random.default_rng(0)
    centres, distance = np.empty((restarts, k, points.shape[1])), np.full((restarts, len(points)), 4.0)
    for c in range(k):
        centres[:, c] = points[(distance / random.exponential(size=distance.shape)).argmax(1)]
        distance = np.minimum(distance, 2 - 2 * centres[:, c] @ points.T)
    labels = np.full(distance.shape, -1)
    for _ in range(50):
        loss = np.square(centres).sum(2)[:, None] - 2 * points @ centres.transpose(0, 2, 1)
        labels, former = loss.argmin(2), labels
        if np.array_equal(labels, former):
            break
        members = (labels[:, None] == np.arange(k)[:, None]).astype(float)
        centres = members @ points / np.maximum(members.sum(2, keepdims=True), 1)
    return labels[loss.min(2).sum(1).argmin()]


def _modularity(adjacency: Array, labels: Array) -> float:
    members = (labels[:, None] == np.unique(labels)).astype(float)
    shares = members.T @ adjacency @ members / adjacency.sum()
    return float(shares.trace() - np.square(shares.sum(1)).sum())


def _steady(graph: Graph, k: int | None, labels: Array) -> Array:
    """Give each community the label of the one that it overlaps most in the snapshot labelled last."""
    from scipy.optimize import linear_sum_assignment

    before: dict[Hashable, int] = graph.lineage.get(("communities", k), {})
    grouped = labels >= 0
    _, found, sizes = np.unique(labels[grouped], return_inverse=True, return_counts=True)
    old = np.array([before.get(node, -1) for node in graph.nodes], int)[grouped]
    overlap = np.zeros((len(sizes), max(len(sizes), old.max(initial=-1) + 1)))
    np.add.at(overlap, (found[old >= 0], old[old >= 0]), 1)
    overlap -= np.outer(sizes, np.arange(overlap.shape[1])) / (1 + len(labels) * overlap.shape[1])  # large ones first
    labels[grouped] = linear_sum_assignment(overlap, maximize=True)[1][found]
    if grouped.any():
        graph.lineage["communities", k] = dict(zip(graph.nodes, labels.tolist(), strict=True))
    return labels
