"""Arithmetic on edge vectors, which hold one number for each pair i < j, in the order of `numpy.triu_indices`."""

import functools
import math

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled


@functools.lru_cache(maxsize=4)
def ends(nodes: int) -> tuple[Array, Array]:
    """The two ends of every pair."""
    first, second = np.triu_indices(nodes, 1)
    return first.astype(np.uint32), second.astype(np.uint32)


def count_nodes(pairs: int) -> int:
    """How many nodes have this many pairs."""
    return (1 + math.isqrt(1 + 8 * pairs)) // 2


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
def sum_at_ends(values: Array, among: Array) -> Array:
    """Each node's total over its pairs with the nodes that `among` marks by 1, in each of several graphs."""
    totals = np.zeros(among.shape)
    for t in range(len(values)):
        at = 0
        for i in range(among.shape[1]):
            row, others, marks, own = values[t, at:], totals[t, i + 1 :], among[t, i + 1 :], among[t, i]
            total = 0.0
            for k in range(len(others)):
                value = row[k] * marks[k] * own
                others[k] += value
                total += value
            totals[t, i] += total
            at += len(others)
    return totals


@compiled
def add_from_ends(values: Array, among: Array, out: Array) -> None:
    """Add to each pair of marked nodes the values of its two ends: the adjoint of `sum_at_ends`."""
    for t in range(len(values)):
        at = 0
        for i in range(among.shape[1]):
            row, others, marks = out[t, at:], values[t, i + 1 :], among[t, i + 1 :]
            value, own = values[t, i], among[t, i]
            for k in range(len(others)):
                row[k] += (value + others[k]) * marks[k] * own
            at += len(others)
