"""The Newton system of a chain, over all pairs. Its products are matrix products, shared out by graph.

The preconditioner ties each edge to itself in the graphs beside it, and so is tridiagonal.
"""

import numpy as np

from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.conjugate import MAX_PRODUCTS, advance, turn
from graphstream.laplacian.solvers.differences import Changes
from graphstream.laplacian.solvers.iterate import Point
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_PIECE = 2**25  # multiplications that a core takes on at a time


def solve_system(
    point: Point, changes: Changes, ties: Array, pinned: float, barrier: Array, free: Array, target: Array, share: float
) -> Array:
    """The step in the free weights whose product with the Hessian is `target`, but for a share of its squared norm.

    `ties`, `pinned` and `barrier` are the curvatures in the changes, in the degrees and in the weights themselves.
    """
    own = np.square(point.resistance) / point.sizes[:, None] + barrier + 2 * pinned
    inverse, link = _factorise(own, ties, changes.linked, free)
    step, search, scratch, residual = np.zeros(own.shape), np.empty(own.shape), np.empty(own.shape), target * free
    energy = _precondition(inverse, link, residual, search)
    goal, size = share * energy, max(_PIECE // point.nodes**3, 2)

    def multiply(start: int) -> None:
        part = slice(start, start + size)
        _multiply(point.sigma[part], point.nodes, barrier[part], pinned, search[part], scratch[part])
        changes.add_curvature(ties, search, part, scratch)

    for _ in range(MAX_PRODUCTS):
        list(point.each(multiply, range(0, point.graphs, size)))
        if not advance(energy, search.ravel(), scratch.ravel(), step.ravel(), residual.ravel()):
            break
        energy, former = _precondition(inverse, link, residual, scratch), energy
        if energy <= goal:
            break
        turn(energy / former, scratch.ravel(), search.ravel())
    return step


@compiled
def _multiply(sigma: Array, nodes: int, barrier: Array, pinned: float, vector: Array, out: Array) -> None:
    matrix, half, whole = np.zeros_like(sigma[0]), np.empty_like(sigma[0]), np.empty_like(sigma[0])
    for t in range(len(vector)):
        degree, at = np.zeros(nodes), 0
        pairs.add_to_ends(vector[t], degree)
        for i in range(nodes):  # half of the Laplacian: its upper triangle, with half of the diagonal
            row, weights = matrix[i, i + 1 : nodes], vector[t, at:]
            for k in range(len(row)):
                row[k] = -weights[k]
            matrix[i, i], at = degree[i] / 2, at + len(row)
        np.dot(matrix, sigma[t], half)
        np.dot(sigma[t], half, whole)
        for i in range(nodes):
            degree[i] = pinned * degree[i] + 2 * whole[i, i]
        at = 0
        for i in range(nodes):
            across, down, target = whole[i, i + 1 : nodes], whole[i + 1 :, i], out[t, at:]
            weights, own = vector[t, at:], barrier[t, at:]
            for k in range(len(across)):
                target[k] = own[k] * weights[k] - 2 * (across[k] + down[k])
            at += len(across)
        pairs.add_from_ends(degree, out[t])


@compiled
def _factorise(own: Array, ties: Array, linked: Array, free: Array) -> tuple[Array, Array]:
    graphs, width = own.shape
    inverse, link, tie = np.zeros(own.shape), np.zeros(own.shape), np.zeros((graphs + 1, width))
    for t in range(graphs):
        pairs.add_from_ends(ties[t, width:], tie[t])
        for e in range(width):
            tie[t, e] = (tie[t, e] + 2 * ties[t, e]) * linked[t, e]
    for t in range(graphs):
        for e in range(width):
            link[t, e] = tie[t, e] * inverse[t - 1, e] * free[t, e]
            inverse[t, e] = free[t, e] / (own[t, e] + tie[t, e] * (1 - link[t, e]) + tie[t + 1, e])
    return inverse, link


@compiled
def _precondition(inverse: Array, link: Array, residual: Array, out: Array) -> float:
    graphs, width = out.shape
    for e in range(width):
        out[0, e] = residual[0, e]
    for t in range(1, graphs):
        own, former = out[t], out[t - 1]
        for e in range(width):
            own[e] = residual[t, e] + link[t, e] * former[e]
    energy = 0.0
    for t in range(graphs - 1, -1, -1):
        own = out[t]
        for e in range(width):
            energy += own[e] * own[e] * inverse[t, e]
            own[e] *= inverse[t, e]
        for e in range(width if t + 1 < graphs else 0):
            own[e] += link[t + 1, e] * out[t + 1, e]
    return energy
