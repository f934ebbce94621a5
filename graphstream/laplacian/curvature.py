"""The quadratic model behind a Newton step, and products with its Hessian.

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
    """The curvature on a list of edges, in each graph of a chain. Vectors run through the list graph by graph."""

    sigma: Array  # (graphs, side, side): each inverse Laplacian, padded
    work: Array  # (2, side, side)
    first: Array  # (edges,): one end; in a single graph, that of lower degree
    second: Array
    resistance: Array  # (graphs, edges): the root of the likelihood's own curvature
    degree: Array  # (nodes,): in the first graph
    barrier: Array  # (graphs, edges), or empty: further curvature in each weight
    linked: Array  # (graphs, edges), or empty: 1 where the edge is tied to the graph before
    tie: Array  # (graphs, edges), or empty: the curvature in that change
    node_tie: Array  # (graphs, nodes), or empty: the curvature in the change of a degree
    pinned: float  # the curvature in a degree itself


def padded(count: int, nodes: int) -> Array:
    """Single-precision square matrices of zeros, of at least this size, whose rows start on cache lines."""
    side = math.ceil(nodes / _LANES) * _LANES
    raw = np.zeros(count * side * side + _LANES, np.float32)
    start = -raw.ctypes.data // 4 % _LANES
    return raw[start : start + count * side * side].reshape(count, side, side)


@compiled
def multiply(model: Model, vector: Array, out: Array) -> None:
    """Write the Hessian's product with a vector."""
    first, second, size = model.first, model.second, len(model.first)
    for t in range(len(model.sigma)):
        own, target = vector[t * size : (t + 1) * size], out[t * size : (t + 1) * size]
        _likelihood(model.sigma[t], model.work[0], model.work[1], first, second, own, target)
        if len(model.barrier):
            barrier = model.barrier[t]
            for e in range(size):
                target[e] += barrier[e] * own[e]
        if model.pinned:
            degree = _degrees(first, second, own, len(model.degree))
            for e in range(size):
                target[e] += model.pinned * (degree[first[e]] + degree[second[e]])
        if len(model.tie):
            _add_ties(model, t, vector, out)


@compiled
def _likelihood(
    sigma: Array, flow: Array, turned: Array, first: Array, second: Array, vector: Array, out: Array
) -> None:
    side = len(sigma)
    for i in range(side):
        for k in range(side):
            flow[i, k] = 0
    for e in range(len(vector)):
        if vector[e] != 0:
            i, j, size = first[e], second[e], np.float32(vector[e])
            for k in range(side):
                step = size * (sigma[i, k] - sigma[j, k])
                flow[i, k] += step
                flow[j, k] -= step
    for i in range(side):
        for k in range(side):
            turned[i, k] = flow[k, i]
    for e in range(len(vector)):
        i, j, total = first[e], second[e], np.float32(0)
        for k in range(side):
            total += (sigma[i, k] - sigma[j, k]) * (turned[i, k] - turned[j, k])
        out[e] = total


@compiled
def _add_ties(model: Model, t: int, vector: Array, out: Array) -> None:
    first, second, size = model.first, model.second, len(model.first)
    linked, tie, now, before = model.linked[t], model.tie[t], t * size, max(t - 1, 0) * size
    own, former, change = vector[now:], vector[before:], np.empty(size)
    for e in range(size):
        change[e] = (own[e] - (t > 0) * former[e]) * linked[e]
    pull = _degrees(first, second, change, len(model.degree))
    for i in range(len(pull)):
        pull[i] *= model.node_tie[t, i]
    own, former = out[now:], out[before:]
    for e in range(size):
        force = (tie[e] * change[e] + pull[first[e]] + pull[second[e]]) * linked[e]
        own[e] += force
        former[e] -= (t > 0) * force


@compiled
def _degrees(first: Array, second: Array, vector: Array, nodes: int) -> Array:
    degree = np.zeros(nodes)
    for e in range(len(first)):
        degree[first[e]] += vector[e]
        degree[second[e]] += vector[e]
    return degree
