"""A first guess at a graph, and the groups of nodes that the allowed edges can connect."""

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

FORBIDDEN = 1e30  # the cost of an edge that is not allowed
_NEIGHBOURS = 6


@compiled
def find_groups(linked: Array, nodes: int) -> Array:
    """For each node, the first node that the marked pairs connect it to."""
    groups, at = np.empty(nodes, np.int64), 0
    for i in range(nodes):
        groups[i] = i
    for i in range(nodes):
        for j in range(i + 1, nodes):
            if linked[at] and groups[i] != groups[j]:
                kept, lost = (groups[i], groups[j]) if groups[i] < groups[j] else (groups[j], groups[i])
                for k in range(nodes):
                    groups[k] = kept if groups[k] == lost else groups[k]
            at += 1
    return groups


def averaging(groups: Array) -> Array:
    """The projection on the null space of a Laplacian that connects each of these groups."""
    if not groups.any():
        return np.full((len(groups),) * 2, 1 / len(groups))
    together = groups[:, None] == groups
    return together / together.sum(1)


def first_guess(cost: Array, nodes: int) -> Array:
    """Weights on each node's nearest neighbours, and on a spanning forest so that no group falls apart."""
    matrix = pairs.expand(cost, nodes)
    np.fill_diagonal(matrix, FORBIDDEN)
    parent = _span(matrix)
    count = min(_NEIGHBOURS, nodes - 1)
    chosen = np.zeros((nodes, nodes))
    chosen[np.arange(nodes)[:, None], np.argpartition(matrix, count, axis=1)[:, :count]] = 1
    chosen[np.arange(nodes), parent] = 2
    shares = pairs.condense(chosen + chosen.T) * (cost < FORBIDDEN)
    return shares / cost * (np.count_nonzero(parent != np.arange(nodes)) / max(shares.sum(), 1))


@compiled
def _span(cost: Array) -> Array:
    """Prim's algorithm: each node's parent in the cheapest spanning forest. A root is its own parent."""
    nodes = len(cost)
    parent, reach, done = np.empty(nodes, np.int64), np.empty(nodes), np.zeros(nodes, np.bool_)
    for i in range(nodes):
        parent[i], reach[i] = i, FORBIDDEN
    node = 0
    while node >= 0:
        done[node], nearest = True, -1
        for j in range(nodes):
            if not done[j]:
                if cost[node, j] < reach[j]:
                    reach[j], parent[j] = cost[node, j], node
                if nearest < 0 or reach[j] < reach[nearest]:
                    nearest = j
        node = nearest
    return parent


def in_company(groups: Array) -> Array:
    """Whether each node's group has another node."""
    return np.bincount(groups)[groups] > 1
