"""The quadratic model behind a Newton step, and products with its Hessian.

The Hessian of −log det has (b_eᵀ Σ b_f)² for the edges e and f, so a product costs O(edges · nodes).
It only steers the search, so single precision is enough.
"""

import math
from typing import NamedTuple

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_LANES = 16  # single-precision numbers in a cache line


class Model(NamedTuple):
    """The curvature on a list of one graph's edges."""

    sigma: Array  # the inverse Laplacian, padded
    work: Array  # two matrices of that shape
    first: Array  # each edge's end of lower degree
    second: Array
    resistance: Array  # the root of the likelihood's own curvature
    degree: Array  # of each node
    linked: Array  # 1 for an edge that is tied to the graph before. This and the next two may be empty.
    tie: Array  # the curvature in that change
    node_tie: Array  # the curvature in the change of a degree
    pinned: float  # the curvature in a degree itself


def padded(count: int, nodes: int, dtype: type = np.float32) -> Array:
    """Square matrices of zeros, of at least this size, whose rows start on cache lines."""
    side = math.ceil(nodes / _LANES) * _LANES
    raw: Array = np.zeros(count * side * side + _LANES, dtype)
    start = -raw.ctypes.data // raw.itemsize % _LANES
    return raw[start : start + count * side * side].reshape(count, side, side)


@compiled
def multiply(model: Model, vector: Array, out: Array) -> None:
    """Write the Hessian's product with a vector."""
    first, second, linked, tie, node_tie = model.first, model.second, model.linked, model.tie, model.node_tie
    _likelihood(model.sigma, model.work[0], model.work[1], first, second, vector, out)
    if model.pinned:
        pull = np.zeros(len(model.degree))
        for e in range(len(out)):
            pull[first[e]] += vector[e]
            pull[second[e]] += vector[e]
        for e in range(len(out)):
            out[e] += model.pinned * (pull[first[e]] + pull[second[e]])
    if len(tie):
        pull = np.zeros(len(model.degree))
        for e in range(len(out)):
            pull[first[e]] += vector[e] * linked[e]
            pull[second[e]] += vector[e] * linked[e]
        for i in range(len(pull)):
            pull[i] *= node_tie[i]
        for e in range(len(out)):
            out[e] += (tie[e] * vector[e] + pull[first[e]] + pull[second[e]]) * linked[e]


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
