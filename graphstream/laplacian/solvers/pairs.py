"""Arithmetic on edge vectors, which hold one number for each pair i < j, in the order of `numpy.triu_indices`."""

import functools

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array


@functools.lru_cache(maxsize=4)
def ends(nodes: int) -> tuple[Array, Array]:
    """The two ends of every pair."""
    first, second = np.triu_indices(nodes, 1)
    return first.astype(np.uint32), second.astype(np.uint32)


def condense(matrix: Array) -> Array:
    """The upper triangle of a matrix."""
    return matrix[ends(len(matrix))]


def expand(values: Array, nodes: int) -> Array:
    """The symmetric matrix of an edge vector, with a diagonal of zeros."""
    matrix = np.zeros((nodes, nodes), values.dtype)
    matrix[ends(nodes)] = matrix.T[ends(nodes)] = values
    return matrix


def laplacian(weights: Array, nodes: int) -> Array:
    """The Laplacian of these edge weights."""
    matrix = np.zeros((nodes, nodes))
    add_laplacian(weights, matrix)
    return matrix


def distances(matrix: Array) -> Array:
    """M_ii + M_jj − 2 M_ij for every pair: costs from a similarity, and resistances from an inverse Laplacian."""
    found = np.empty(len(matrix) * (len(matrix) - 1) // 2)
    write_distances(np.ascontiguousarray(matrix), 1.0, found)
    return found


@compiled
def add_laplacian(weights: Array, matrix: Array) -> None:
    """Add the Laplacian of these edge weights to a matrix."""
    at = 0
    for i in range(len(matrix)):
        row = weights[at : at + len(matrix) - i - 1]
        at += len(row)
        for k in range(len(row)):
            if row[k] != 0:
                j = i + 1 + k
                matrix[i, j] -= row[k]
                matrix[j, i] -= row[k]
                matrix[i, i] += row[k]
                matrix[j, j] += row[k]


@compiled
def write_distances(matrix: Array, scale: float, out: Array) -> None:
    """`distances` times a scale, from the upper triangle alone."""
    nodes = len(matrix)
    diagonal = np.empty(nodes)
    for i in range(nodes):
        diagonal[i] = matrix[i, i]
    at = 0
    for i in range(nodes):
        row, others, target, own = matrix[i, i + 1 :], diagonal[i + 1 :], out[at:], diagonal[i]
        for k in range(len(row)):
            target[k] = scale * (own + others[k] - 2 * row[k])
        at += len(row)


@compiled
def add_to_ends(values: Array, totals: Array) -> None:
    """Add each pair's value to the totals of its two ends. From weights, this gives degrees."""
    at = 0
    for i in range(len(totals)):
        row, others, total = values[at:], totals[i + 1 :], 0.0
        for k in range(len(others)):
            others[k] += row[k]
            total += row[k]
        totals[i] += total
        at += len(others)


@compiled
def add_from_ends(values: Array, totals: Array) -> None:
    """Add to each pair's total the values of its two ends: the adjoint of `add_to_ends`."""
    at = 0
    for i in range(len(values)):
        row, others, own = totals[at:], values[i + 1 :], values[i]
        for k in range(len(others)):
            row[k] += own + others[k]
        at += len(others)


@compiled
def dot(left: Array, right: Array) -> float:
    """The inner product, without waking BLAS's threads."""
    total = 0.0
    for e in range(len(left)):
        total += left[e] * right[e]
    return total
