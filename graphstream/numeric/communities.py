"""Groups of nodes by spectral clustering, with labels that stay steady along a stream.

SciPy is imported where it is used, since every `Graph` loads this module and few call it.
"""

import numpy as np

from graphstream.numeric.cores import cores_for
from graphstream.typing import Array

_MOST = 12  # communities that are suggested
_RESTARTS = 100  # of k-means, for a given number of communities
_TRIAL_RESTARTS = 4  # for each number that is tried
_ITERATIONS = 50
_NEGLIGIBLE = 1e-12  # of the largest weight: the eigenvalues cannot tell such an edge from none
_NULL_SHARE = 0.05  # a component's zero eigenvalue counts as this share of the first other one
_FRAGMENT = 0.5  # of a mean community's size: a smaller component is a fragment
_FARTHEST = 4.0  # the squared distance between opposite unit vectors


def communities(weights: Array, k: int | None) -> Array:
    """A label from 0 for each node of a weight matrix, or −1 for one without edges.

    Directions are ignored. Without `k`, it is the number with the highest modularity.
    """
    sizes = np.abs(weights)
    adjacency = sizes + sizes.T
    linked = adjacency.any(axis=1)
    labels = np.full(len(weights), -1)
    if linked.any():
        labels[linked] = _cluster(adjacency[np.ix_(linked, linked)], k)
    return labels


def relabel(labels: Array, earlier: Array) -> Array:
    """Give each community the earlier label that it overlaps most. −1 stands for no label."""
    from scipy.optimize import linear_sum_assignment

    grouped = labels >= 0
    _, community, sizes = np.unique(labels[grouped], return_inverse=True, return_counts=True)
    earlier = earlier[grouped]
    choices = max(len(sizes), earlier.max(initial=-1) + 1)
    known = earlier >= 0
    overlap = np.zeros((len(sizes), choices))
    np.add.at(overlap, (community[known], earlier[known]), 1)
    # Less than one node's worth in all, so it only breaks ties: large communities get low labels.
    overlap -= np.outer(sizes, np.arange(choices)) / (1 + len(labels) * choices)
    _, chosen = linear_sum_assignment(overlap, maximize=True)
    steady = labels.copy()
    steady[grouped] = chosen[community]
    return steady


def _cluster(adjacency: Array, k: int | None) -> Array:
    from scipy.linalg import eigh
    from scipy.sparse.csgraph import connected_components

    nodes = len(adjacency)
    most = min(k or _MOST, nodes)
    parts, component = connected_components(adjacency > _NEGLIGIBLE * adjacency.max())
    is_fragment = np.bincount(component)[component] < _FRAGMENT * nodes / most
    bulk = ~is_fragment
    if 0 < is_fragment.sum() < bulk.sum() and len(np.unique(component[bulk])) < most:
        # Each would take a community of its own, and leave too few for the bulk of the nodes.
        labels = np.empty(nodes, int)
        labels[bulk] = _cluster(adjacency[np.ix_(bulk, bulk)], k - 1 if k else None)
        first_free = labels[bulk].max() + 1
        _, own = np.unique(component[is_fragment], return_inverse=True)
        labels[is_fragment] = first_free if k else first_free + own
        return labels
    if parts >= most:
        return _merge_smallest(component, k or parts)
    with cores_for(nodes):
        laplacian = np.diag(adjacency.sum(axis=1)) - adjacency
        values, vectors = eigh(laplacian, driver="evd", check_finite=False)
        # Rows of the Laplacian's inverse, slowest modes first. Components stand far apart.
        points = vectors / np.maximum(values, _NULL_SHARE * values[parts])
        if parts == 1:
            points = points[:, 1:]  # the constant mode of a connected graph says nothing
        if k is not None:
            return _k_means(points[:, :most], most, _RESTARTS)
        largest = max(min(most, nodes // 2), parts)
        counts = range(parts, largest + 1)
        trials = [_k_means(points[:, :count], count, _TRIAL_RESTARTS) for count in counts]
        return max(trials, key=lambda labels: _modularity(adjacency, labels))


def _merge_smallest(component: Array, k: int) -> Array:
    """The largest components, with all the small ones together in the last community."""
    by_size = np.argsort(-np.bincount(component), kind="stable")
    rank = np.argsort(by_size)
    return np.minimum(rank[component], k - 1)


def _k_means(points: Array, k: int, restarts: int) -> Array:
    """The best of several runs of k-means++ on the directions of the points.

    All the runs advance at once, where SciPy's kmeans2 does one a call. On tens of nodes that is
    about ten times as fast. The gain is gone at a few hundred.
    """
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    points = points / np.maximum(lengths, np.finfo(float).tiny)
    centres = _first_centres(points, k, restarts)
    labels = np.full((restarts, len(points)), -1)
    for _ in range(_ITERATIONS):
        # The squared distance to each centre, less the point's own squared length.
        loss = np.square(centres).sum(axis=2)[:, None] - 2 * points @ centres.mT
        nearest = loss.argmin(axis=2)
        if np.array_equal(nearest, labels):
            break
        labels = nearest
        members = (labels[:, None] == np.arange(k)[:, None]).astype(float)
        centres = members @ points / np.maximum(members.sum(axis=2, keepdims=True), 1)
    best = loss.min(axis=2).sum(axis=1).argmin()
    return labels[best]


def _first_centres(points: Array, k: int, restarts: int) -> Array:
    """Draw each centre with a chance in proportion to its squared distance from the others."""
    random = np.random.default_rng(0)
    centres = np.empty((restarts, k, points.shape[1]))
    distance = np.full((restarts, len(points)), _FARTHEST)
    for centre in range(k):
        drawn = (distance / random.exponential(size=distance.shape)).argmax(axis=1)
        centres[:, centre] = points[drawn]
        distance = np.minimum(distance, 2 - 2 * centres[:, centre] @ points.T)
    return centres


def _modularity(adjacency: Array, labels: Array) -> float:
    members = (labels[:, None] == np.unique(labels)).astype(float)
    shares = members.T @ adjacency @ members / adjacency.sum()
    return float(shares.trace() - np.square(shares.sum(axis=1)).sum())
