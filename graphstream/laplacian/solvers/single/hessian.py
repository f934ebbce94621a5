"""The Hessian of one graph's objective on a list of edges, and products with it.

With Σ the inverse Laplacian, the Hessian of −log det has (b_eᵀ Σ b_f)² for the edges e and f. Its
product with v is b_eᵀ Σ L(v) Σ b_e, which costs O(edges · nodes) and never forms the matrix.
"""

from typing import NamedTuple

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.iterate import Iterate
from graphstream.laplacian.solvers.penalty import Penalty
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_STRIP = 8  # rows that are transposed together, within the cache; it divides the padded side
_EMPTY = np.zeros(0)  # None in its place would have numba compile every loop twice


class Hessian(NamedTuple):
    """The curvature on a list of edges. Without consistency, the last three arrays are empty."""

    sigma: Array  # the inverse Laplacian, padded
    work: Array  # two matrices of that shape
    first: Array  # each edge's earlier node
    second: Array  # and its later one
    resistance: Array  # of each edge: the root of the likelihood's diagonal
    degree: Array  # of each node
    degree_curvature: float  # from fixed degrees
    linked: Array  # 1 for an edge that is tied to the graph before, or else 0
    edge_tie: Array  # the curvature in the change of each edge
    node_tie: Array  # the curvature in the change of each degree


def hessian_at(iterate: Iterate, penalty: Penalty, edges: Array) -> Hessian:
    """The Hessian in these edges, which must include all that have a weight."""
    first, second = (end.take(edges) for end in pairs.ends(iterate.nodes))
    degree = np.zeros(iterate.nodes)
    pairs.add_to_ends(iterate.weights[0], degree)
    linked = edge_tie = node_tie = _EMPTY
    if penalty.consistency:
        differences = penalty.consistency.differences
        degree_entries = np.arange(differences.n_pairs, differences.counts.size)
        [curvature] = penalty.consistency.curvature(np.concatenate([edges, degree_entries]))
        linked = differences.linked.take(edges)
        edge_tie = 2 * curvature[: len(edges)]  # an edge stands twice in the Laplacian
        node_tie = curvature[len(edges) :]
    return Hessian(
        sigma=iterate.sigma[0],
        work=iterate.work,
        first=first,
        second=second,
        resistance=iterate.resistance.take(edges),
        degree=degree,
        degree_curvature=penalty.degree_curvature,
        linked=linked,
        edge_tie=edge_tie,
        node_tie=node_tie,
    )


@compiled
def multiply(hessian: Hessian, vector: Array, out: Array) -> None:
    """Write the Hessian's product with a vector."""
    first = hessian.first
    second = hessian.second
    work = hessian.work
    nodes = len(hessian.degree)
    _likelihood_product(hessian.sigma, work[0], work[1], first, second, vector, out)

    if hessian.degree_curvature:
        by_node = np.zeros(nodes)
        for e in range(len(out)):
            by_node[first[e]] += vector[e]
            by_node[second[e]] += vector[e]
        for e in range(len(out)):
            out[e] += hessian.degree_curvature * (by_node[first[e]] + by_node[second[e]])

    linked = hessian.linked
    edge_tie = hessian.edge_tie
    node_tie = hessian.node_tie
    if len(edge_tie):
        by_node = np.zeros(nodes)
        for e in range(len(out)):
            by_node[first[e]] += vector[e] * linked[e]
            by_node[second[e]] += vector[e] * linked[e]
        for i in range(nodes):
            by_node[i] *= node_tie[i]
        for e in range(len(out)):
            out[e] += (edge_tie[e] * vector[e] + by_node[first[e]] + by_node[second[e]]) * linked[e]


@compiled
def _likelihood_product(
    sigma: Array, half: Array, half_t: Array, first: Array, second: Array, vector: Array, out: Array
) -> None:
    """Write b_eᵀ Σ L(v) Σ b_e. `half` gets L(v) Σ, and `half_t` its transpose, to read by rows."""
    side = len(sigma)
    for i in range(side):
        for k in range(side):
            half[i, k] = 0
    for e in range(len(vector)):
        if vector[e] != 0:
            i = first[e]
            j = second[e]
            weight = np.float32(vector[e])
            for k in range(side):
                term = weight * (sigma[i, k] - sigma[j, k])
                half[i, k] += term
                half[j, k] -= term
    for strip in range(side // _STRIP):
        for i in range(side):
            for k in range(_STRIP):
                half_t[i, _STRIP * strip + k] = half[_STRIP * strip + k, i]
    for e in range(len(vector)):
        i = first[e]
        j = second[e]
        total = np.float32(0)
        for k in range(side):
            total += (sigma[i, k] - sigma[j, k]) * (half_t[i, k] - half_t[j, k])
        out[e] = total
