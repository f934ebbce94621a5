"""Components and spanning forests of edge vectors, and the first guess at a graph built on them.

`scipy.sparse.csgraph` has both algorithms, but it is made for sparse graphs, and here nearly every
pair has a cost. It would slow each solve down, as ``benchmarks/laplacian_connectivity.py`` shows.
"""

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.pairs import FORBIDDEN
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_NEIGHBOURS = 6  # of each node in a first guess: near what a solved graph of stocks has
_FOREST_SHARE = 2  # an edge of the spanning forest counts as this many edges to a neighbour


@compiled
def label_components(linked: Array, nodes: int) -> Array:
    """For each node, the first node that the marked pairs connect it to."""
    labels = np.empty(nodes, np.int64)
    for i in range(nodes):
        labels[i] = i
    pair = 0
    for i in range(nodes):
        for j in range(i + 1, nodes):
            if labels[i] != labels[j] and linked[pair]:  # the first is the easier to foresee
                kept = min(labels[i], labels[j])
                merged = max(labels[i], labels[j])
                for k in range(nodes):
                    labels[k] = kept if labels[k] == merged else labels[k]
            pair += 1
    return labels


def not_isolated(labels: Array) -> Array:
    """Whether each node's component has another node."""
    return np.bincount(labels)[labels] > 1


def laplacian_rank(labels: Array) -> int:
    """The number of nodes less the number of components."""
    return int(np.count_nonzero(labels != np.arange(len(labels))))


def null_projection(labels: Array) -> Array:
    """The projection J on the null space of a Laplacian with these components.

    It averages within each component, and gdet L = det(L + J).
    """
    nodes = len(labels)
    if not labels.any():
        return np.full((nodes, nodes), 1 / nodes)
    together = labels[:, None] == labels
    return together / together.sum(axis=1)


def first_guess(cost: Array, nodes: int) -> Array:
    """Weights on each node's nearest neighbours, and on a forest that keeps components whole.

    They are scaled so that cost · w equals the rank of L, as it does at the optimum.
    """
    matrix = pairs.expand(cost, nodes)
    np.fill_diagonal(matrix, FORBIDDEN)
    parent = spanning_forest(matrix)
    count = min(_NEIGHBOURS, nodes - 1)
    nearest = np.argpartition(matrix, count, axis=1)[:, :count]

    node = np.arange(nodes)
    chosen = np.zeros((nodes, nodes))
    chosen[node[:, None], nearest] = 1
    chosen[node, parent] = _FOREST_SHARE
    shares = pairs.condense(chosen + chosen.T) * (cost < FORBIDDEN)
    rank = np.count_nonzero(parent != node)
    return shares / cost * (rank / max(shares.sum(), 1))


@compiled
def spanning_forest(cost: Array) -> Array:
    """Each node's parent in the cheapest forest, by Prim's algorithm. A root is its own parent."""
    nodes = len(cost)
    parent = np.empty(nodes, np.int64)
    distance = np.empty(nodes)  # from the forest so far
    for i in range(nodes):
        parent[i] = i
        distance[i] = FORBIDDEN
    joined = np.zeros(nodes, np.bool_)
    node = 0
    while node >= 0:
        joined[node] = True
        nearest = -1
        for j in range(nodes):
            if not joined[j]:
                if cost[node, j] < distance[j]:
                    distance[j] = cost[node, j]
                    parent[j] = node
                if nearest < 0 or distance[j] < distance[nearest]:
                    nearest = j
        node = nearest
    return parent
