"""An approximate Hessian that is quick to solve with.

An edge's resistance is nearly the sum of a part at each end, in inverse proportion to the degrees.
Edges that meet at a node share the product of their parts there as curvature, plus that of the
penalties on degrees. So with the parts in a (nodes, edges) matrix U, the Hessian is near
M = D + UᵀU for a diagonal D, and Woodbury's identity gives

    M⁻¹ = D⁻¹ − D⁻¹ Uᵀ C⁻¹ U D⁻¹,  with the capacitance matrix C = I + U D⁻¹ Uᵀ.

Usually two of Jacobi's sweeps stand for C⁻¹, so that a solve is O(edges). They fall short of it,
which keeps M⁻¹ positive. Where a penalty makes the degrees stiff, C is factorised.
"""

import math
from typing import NamedTuple

import numpy as np

from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.single.hessian import Hessian
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_LEAST_DIAGONAL = 0.02  # the share of an edge's curvature that D keeps, so that it stays positive
_STIFF = 2  # an edge is stiff if the penalties on its ends have this many times its own curvature
_STIFF_EDGES_PER_NODE = 0.25  # with more of them, the iterations saved pay for a dense C
_DAMPING = 0.75  # of a sweep: one over the middle of the eigenvalues of C over its diagonal
_TINY = 1e-300  # keeps 0 / 0 away


class Preconditioner(NamedTuple):
    """The factors of M."""

    inverse_diagonal: Array  # D⁻¹, with 0 for a fixed edge
    at_first: Array  # U D⁻¹, at each edge's first end
    at_second: Array  # and at its second
    coupling: Array  # the entry of C between each edge's ends
    node_diagonal: Array  # the diagonal of C
    factor: Array  # the lower Cholesky factor of C if it is stiff, or else empty


@compiled
def factorise(hessian: Hessian, free: Array) -> Preconditioner:
    """The preconditioner of the free edges."""
    first = hessian.first
    second = hessian.second
    degree = hessian.degree
    nodes = len(degree)
    tied = len(hessian.edge_tie) > 0

    penalty = np.empty(nodes)
    node_diagonal = np.empty(nodes)
    for i in range(nodes):
        penalty[i] = hessian.degree_curvature + (hessian.node_tie[i] if tied else 0.0)
        node_diagonal[i] = 1

    inverse = np.empty(len(free))
    at_first = np.empty(len(free))
    at_second = np.empty(len(free))
    coupling = np.empty(len(free))
    stiff_edges = 0
    for e in range(len(free)):
        i = first[e]
        j = second[e]
        resistance = hessian.resistance[e]
        first_part = resistance * degree[j] / (degree[i] + degree[j] + _TINY)
        second_part = resistance - first_part
        tie = hessian.edge_tie[e] * hessian.linked[e] if tied else 0.0
        diagonal = max(2 * first_part * second_part, _LEAST_DIAGONAL * resistance**2) + tie
        if penalty[i] + penalty[j] > _STIFF * (resistance**2 + tie):
            stiff_edges += 1

        first_part = math.sqrt(first_part**2 + penalty[i])
        second_part = math.sqrt(second_part**2 + penalty[j])
        inverse[e] = free[e] / diagonal
        at_first[e] = inverse[e] * first_part
        at_second[e] = inverse[e] * second_part
        coupling[e] = at_first[e] * second_part
        node_diagonal[i] += at_first[e] * first_part
        node_diagonal[j] += at_second[e] * second_part

    side = nodes if stiff_edges > _STIFF_EDGES_PER_NODE * nodes else 0
    factor = np.zeros((side, side))
    if side:
        for i in range(nodes):
            factor[i, i] = node_diagonal[i]
        for e in range(len(free)):
            factor[second[e], first[e]] = coupling[e]
        _cholesky(factor)
    return Preconditioner(inverse, at_first, at_second, coupling, node_diagonal, factor)


@compiled
def precondition(hessian: Hessian, factors: Preconditioner, residual: Array, out: Array) -> float:
    """Write M⁻¹r, with 0 for the fixed edges, and return rᵀM⁻¹r."""
    first = hessian.first
    second = hessian.second
    at_first = factors.at_first
    at_second = factors.at_second
    by_node = np.zeros(len(hessian.degree))
    for e in range(len(out)):
        by_node[first[e]] += at_first[e] * residual[e]
        by_node[second[e]] += at_second[e] * residual[e]
    if len(factors.factor):
        _cholesky_solve(factors.factor, by_node)
    else:
        _sweep_twice(first, second, factors.coupling, factors.node_diagonal, by_node)
    for e in range(len(out)):
        shared = at_first[e] * by_node[first[e]] + at_second[e] * by_node[second[e]]
        out[e] = factors.inverse_diagonal[e] * residual[e] - shared
    return dot(residual, out)


@compiled
def _sweep_twice(
    first: Array, second: Array, coupling: Array, diagonal: Array, vector: Array
) -> None:
    """Nearly solve with C, in place, by two of Jacobi's damped sweeps from zero."""
    guess = np.empty(len(vector))
    for i in range(len(vector)):
        guess[i] = _DAMPING * vector[i] / diagonal[i]
        vector[i] -= diagonal[i] * guess[i]
    for e in range(len(coupling)):
        vector[first[e]] -= coupling[e] * guess[second[e]]
        vector[second[e]] -= coupling[e] * guess[first[e]]
    for i in range(len(vector)):
        vector[i] = guess[i] + _DAMPING * vector[i] / diagonal[i]


@compiled
def _cholesky(matrix: Array) -> None:
    """A modified Cholesky factor, written over the lower triangle.

    On a bipartite graph C is nearly singular, and rounding can make a pivot negative. LAPACK would
    stop there. Its absolute value serves a preconditioner just as well.
    """
    for i in range(len(matrix)):
        for j in range(i + 1):
            entry = matrix[i, j] - dot(matrix[i, :j], matrix[j, :j])
            matrix[i, j] = np.sqrt(abs(entry)) if i == j else entry / matrix[j, j]


@compiled
def _cholesky_solve(lower: Array, vector: Array) -> None:
    """Forward and back substitution, in place."""
    for i in range(len(vector)):
        vector[i] = (vector[i] - dot(lower[i, :i], vector[:i])) / lower[i, i]
    for i in range(len(vector) - 1, -1, -1):
        solved = vector[i] / lower[i, i]
        vector[i] = solved
        for j in range(i):
            vector[j] -= solved * lower[i, j]
