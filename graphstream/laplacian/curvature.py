"""The quadratic model behind a Newton step: products with its Hessian, and a preconditioner.

The Hessian of −log det has (b_eᵀ Σ b_f)² for the edges e and f, so a product costs O(edges · nodes).
It only steers the search, so single precision is enough.
"""

import math
from typing import NamedTuple

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled

_LANES = 16  # single-precision numbers in a cache line


class Model(NamedTuple):
    """The curvature on some edges of a chain of graphs. Edges are listed graph by graph.

    Nodes are numbered along the chain: node i of graph t is t · nodes + i.
    """

    sigma: Array  # (graphs, side, side): each inverse Laplacian, padded
    work: Array  # (2, side, side)
    starts: Array  # where each graph's edges start in the list
    first: Array  # each edge's end of lower degree
    second: Array
    resistance: Array
    before: Array  # the same edge's place in the graph before, or −1
    back: Array  # the penalty's curvature in an edge's change from the graph before
    ahead: Array  # and in its change to the graph after
    degree: Array  # of each node
    node_back: Array  # the penalty's curvature in the change of a node's degree; empty without penalties
    shared: Array  # 1 for a node that the graph before has too
    pinned: Array  # the curvature in a node's degree itself


def padded(count: int, nodes: int) -> Array:
    """Single-precision square matrices of zeros, of at least this size, whose rows start on cache lines."""
    side = math.ceil(nodes / _LANES) * _LANES
    raw = np.zeros(count * side * side + _LANES, np.float32)
    start = -raw.ctypes.data // 4 % _LANES
    return raw[start : start + count * side * side].reshape(count, side, side)


@compiled
def multiply(model: Model, vector: Array, out: Array) -> None:
    """Write the Hessian's product with a vector."""
    graphs = len(model.sigma)
    for t in range(graphs):
        edges = slice(model.starts[t], model.starts[t + 1])
        offset = t * (len(model.degree) // graphs)
        _likelihood(
            model.sigma[t], model.work, offset, model.first[edges], model.second[edges], vector[edges], out[edges]
        )
    if len(model.node_back):
        _add_penalties(model, vector, out)


@compiled
def _likelihood(sigma: Array, work: Array, offset: int, first: Array, second: Array, vector: Array, out: Array) -> None:
    flow, turned, side = work[0], work[1], len(sigma)
    for i in range(side):
        for k in range(side):
            flow[i, k] = 0
    for e in range(len(vector)):
        if vector[e] != 0:
            i, j, size = np.uint32(first[e] - offset), np.uint32(second[e] - offset), np.float32(vector[e])
            for k in range(side):
                step = size * (sigma[i, k] - sigma[j, k])
                flow[i, k] += step
                flow[j, k] -= step
    for i in range(side):
        for k in range(side):
            turned[i, k] = flow[k, i]
    for e in range(len(vector)):
        i, j, total = np.uint32(first[e] - offset), np.uint32(second[e] - offset), np.float32(0)
        for k in range(side):
            total += (sigma[i, k] - sigma[j, k]) * (turned[i, k] - turned[j, k])
        out[e] = total


@compiled
def _add_penalties(model: Model, vector: Array, out: Array) -> None:
    first, second, before, shared = model.first, model.second, model.before, model.shared
    back, ahead, node_back, pinned = model.back, model.ahead, model.node_back, model.pinned
    total, nodes = len(model.degree), len(model.degree) // len(model.sigma)
    degree, change = np.zeros(total), np.zeros(total + nodes)
    for e in range(len(vector)):
        i, j, size = first[e], second[e], vector[e]
        out[e] += (back[e] + ahead[e]) * size
        if before[e] >= 0:
            out[e] -= back[e] * vector[before[e]]
            out[before[e]] -= back[e] * size
        for end in (i, j):
            degree[end] += size
            change[end] += size * shared[i] * shared[j]
            change[end + nodes] -= size * shared[i + nodes] * shared[j + nodes]
    for i in range(total + nodes):
        change[i] *= node_back[i]
    for e in range(len(vector)):
        i, j = first[e], second[e]
        out[e] += pinned[i] * degree[i] + pinned[j] * degree[j] + (change[i] + change[j]) * shared[i] * shared[j]
        out[e] -= (change[i + nodes] + change[j + nodes]) * shared[i + nodes] * shared[j + nodes]


@compiled
def factorise(model: Model, free: Array) -> tuple[Array, Array, Array]:
    """Factorise an approximate Hessian of the free edges, for `precondition`.

    In a chain, it ties each edge to itself in the graphs beside it. In a single graph, it ties together
    the edges that share their end of lower degree, by a term of rank one.
    """
    first, second, before, shared = model.first, model.second, model.before, model.shared
    node_back, pinned, single = model.node_back, model.pinned, len(model.sigma) == 1
    total, nodes = len(model.degree), len(model.degree) // len(model.sigma)
    inverse, link, pull = np.zeros(len(free)), np.zeros(len(free)), np.zeros(total)
    for e in range(len(free)):
        if free[e]:
            i, j, pivot = first[e], second[e], model.resistance[e] ** 2
            if single:
                pivot = max(pivot - 1 / model.degree[i] ** 2, 0.2 * pivot)
            if len(node_back):
                tie = model.back[e] + (node_back[j] + (0 if single else node_back[i])) * shared[i] * shared[j]
                pivot += tie + model.ahead[e] + pinned[j] + (0 if single else pinned[i])
                pivot += (node_back[i + nodes] + node_back[j + nodes]) * shared[i + nodes] * shared[j + nodes]
                if before[e] >= 0:
                    link[e] = tie * inverse[before[e]]
                    pivot -= tie * link[e]
            inverse[e] = 1 / pivot
            pull[i] += inverse[e] * single
    for i in range(total):
        stiffness = 1 / model.degree[i] ** 2 + (node_back[i] + pinned[i] if len(node_back) else 0)
        pull[i] = 1 / (1 / stiffness + pull[i]) if pull[i] > 0 else 0
    return inverse, link, pull


@compiled
def precondition(model: Model, factors: tuple[Array, Array, Array], residual: Array, out: Array) -> None:
    """Solve with the approximate Hessian. Edges that are not free get zero."""
    inverse, link, pull = factors
    first, before = model.first, model.before
    if len(model.sigma) == 1:
        load = np.zeros(len(pull))
        for e in range(len(out)):
            load[first[e]] += inverse[e] * residual[e]
        for e in range(len(out)):
            out[e] = inverse[e] * (residual[e] - pull[first[e]] * load[first[e]])
        return
    for e in range(len(out)):
        out[e] = residual[e] + (link[e] * out[before[e]] if link[e] else 0)
    for e in range(len(out)):
        out[e] *= inverse[e]
    for e in range(len(out) - 1, -1, -1):
        if link[e]:
            out[before[e]] += link[e] * out[e]
