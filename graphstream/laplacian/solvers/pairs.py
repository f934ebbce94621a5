"""Arithmetic on edge vectors: one number for each pair i < j, in `numpy.triu_indices`' order.

With b_e = u_i − u_j for the pair e = (i, j), the Laplacian of the weights w is
L(w) = Σ_e w_e b_e b_eᵀ, and its adjoint takes a matrix M to the distances b_eᵀ M b_e.

The compiled loops take slices of each row before they loop, which lets numba vectorise them.
"""

import functools

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

FORBIDDEN = 1e30
"""The cost of a pair that may have no edge. It is finite, so that its product with 0 is 0."""


@functools.lru_cache(maxsize=4)
def ends(nodes: int) -> tuple[Array, Array]:
    """The two ends of every pair."""
    first, second = np.triu_indices(nodes, 1)
    return first.astype(np.uint32), second.astype(np.uint32)


def condense(matrix: Array) -> Array:
    """The upper triangle of a matrix, as an edge vector."""
    return matrix.take(_places(len(matrix)))


@functools.lru_cache(maxsize=4)
def _places(nodes: int) -> Array:
    """Where each pair stands in a flattened matrix."""
    return np.ravel_multi_index(ends(nodes), (nodes, nodes))


def expand(values: Array, nodes: int) -> Array:
    """The symmetric matrix of an edge vector, with a diagonal of zeros."""
    upper = np.zeros((nodes, nodes), values.dtype)
    upper.put(_places(nodes), values)
    return upper + upper.T


def among(marked: Array) -> Array:
    """Whether both ends of each pair are marked nodes."""
    return condense(np.outer(marked, marked))


def laplacian(weights: Array, nodes: int) -> Array:
    """L(w)."""
    adjacency = expand(weights, nodes)
    return np.diag(adjacency.sum(axis=1)) - adjacency


def distances(matrix: Array) -> Array:
    """M_ii + M_jj − 2 M_ij for every pair.

    From a similarity these are the costs, and from an inverse Laplacian the effective resistances.
    """
    nodes = len(matrix)
    found = np.empty(nodes * (nodes - 1) // 2)
    write_distances(np.ascontiguousarray(matrix), 1.0, found)
    return found


@compiled
def write_distances(matrix: Array, scale: float, out: Array) -> None:
    """Write `distances` times a scale, from the upper triangle alone."""
    nodes = len(matrix)
    diagonal = np.empty(nodes)
    for i in range(nodes):
        diagonal[i] = matrix[i, i]
    start = 0
    for i in range(nodes):
        own = diagonal[i]
        others = diagonal[i + 1 :]
        row = matrix[i, i + 1 :]
        target = out[start:]
        for k in range(len(row)):
            target[k] = scale * (own + others[k] - 2 * row[k])
        start += len(row)


@compiled
def add_to_ends(values: Array, totals: Array) -> None:
    """Add each pair's value to the totals of its two ends. From weights, this gives degrees."""
    start = 0
    for i in range(len(totals)):
        row = values[start:]
        others = totals[i + 1 :]
        total = 0.0
        for k in range(len(others)):
            others[k] += row[k]
            total += row[k]
        totals[i] += total
        start += len(others)


@compiled
def add_from_ends(values: Array, totals: Array) -> None:
    """Add to each pair's total the values of its two ends: the adjoint of `add_to_ends`."""
    start = 0
    for i in range(len(values)):
        own = values[i]
        others = values[i + 1 :]
        row = totals[start:]
        for k in range(len(others)):
            row[k] += own + others[k]
        start += len(others)


@compiled
def dot(left: Array, right: Array) -> float:
    """The inner product, without waking BLAS's threads."""
    total = 0.0
    for e in range(len(left)):
        total += left[e] * right[e]
    return total
