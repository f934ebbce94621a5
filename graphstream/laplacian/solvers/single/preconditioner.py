"""An approximate Hessian that is quick to solve with.

Edges that meet at a node i share a curvature k_i of about 1 / degree_i², plus that of the
penalties. So with B the (nodes, edges) incidence matrix, the Hessian is near M = D + Bᵀ K B for a
diagonal D, and Woodbury's identity gives

    M⁻¹ = D⁻¹ − D⁻¹ Bᵀ C⁻¹ B D⁻¹,  with the capacitance matrix C = K⁻¹ + B D⁻¹ Bᵀ.

Usually each edge counts at its end of lower degree alone, which makes C diagonal and a solve
O(edges). Where a penalty makes the degrees stiff, both ends count, and C is dense.
"""

from typing import NamedTuple

import numpy as np

from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.single.hessian import Hessian
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_LEAST_DIAGONAL = 0.2  # the share of an edge's curvature that D keeps, so that it stays positive
_STIFF = 2  # an edge is stiff if a penalty on its far end has this many times its own curvature
_STIFF_EDGES_PER_NODE = 0.25  # with more of them, the iterations saved pay for a dense C
_RIDGE = 1e-12  # keeps C positive at a node without edges


class Preconditioner(NamedTuple):
    """The factors of M."""

    inverse_diagonal: Array  # D⁻¹, with 0 for a fixed edge
    capacitance: Array  # the lower Cholesky factor of C, or its diagonal as a single row


@compiled
def factorise(hessian: Hessian, free: Array) -> Preconditioner:
    """The preconditioner of the free edges."""
    first = hessian.first
    second = hessian.second
    nodes = len(hessian.degree)
    tied = len(hessian.edge_tie) > 0

    node_penalty = np.empty(nodes)
    for i in range(nodes):
        node_penalty[i] = hessian.degree_curvature + (hessian.node_tie[i] if tied else 0.0)

    diagonal = np.empty(len(free))
    stiff_edges = 0
    for e in range(len(free)):
        whole = hessian.resistance[e] ** 2
        shared = 1 / hessian.degree[first[e]] ** 2
        diagonal[e] = max(whole - shared, _LEAST_DIAGONAL * whole)
        if tied:
            diagonal[e] += hessian.edge_tie[e] * hessian.linked[e]
        if node_penalty[second[e]] > _STIFF * diagonal[e]:
            stiff_edges += 1

    node_inverse = np.empty(nodes)  # K⁻¹
    for i in range(nodes):
        node_inverse[i] = 1 / (node_penalty[i] + 1 / hessian.degree[i] ** 2) + _RIDGE

    inverse = np.empty(len(free))
    if stiff_edges > _STIFF_EDGES_PER_NODE * nodes:
        capacitance = np.zeros((nodes, nodes))
        for e in range(len(free)):
            i = first[e]
            j = second[e]
            inverse[e] = free[e] / diagonal[e]
            capacitance[i, i] += inverse[e]
            capacitance[j, j] += inverse[e]
            capacitance[i, j] = capacitance[j, i] = inverse[e]
        for i in range(nodes):
            capacitance[i, i] += node_inverse[i]
        _cholesky(capacitance)
    else:
        capacitance = np.zeros((1, nodes))
        for e in range(len(free)):
            inverse[e] = free[e] / (diagonal[e] + node_penalty[second[e]])
            capacitance[0, first[e]] += inverse[e]
        for i in range(nodes):
            capacitance[0, i] += node_inverse[i]
    return Preconditioner(inverse, capacitance)


@compiled
def precondition(hessian: Hessian, factors: Preconditioner, residual: Array, out: Array) -> float:
    """Write M⁻¹r, with 0 for the fixed edges, and return rᵀM⁻¹r."""
    first = hessian.first
    second = hessian.second
    inverse = factors.inverse_diagonal
    capacitance = factors.capacitance
    by_node = np.zeros(capacitance.shape[1])
    if len(capacitance) > 1:
        for e in range(len(out)):
            by_node[first[e]] += inverse[e] * residual[e]
            by_node[second[e]] += inverse[e] * residual[e]
        _cholesky_solve(capacitance, by_node)
        for e in range(len(out)):
            out[e] = inverse[e] * (residual[e] - by_node[first[e]] - by_node[second[e]])
    else:
        for e in range(len(out)):
            by_node[first[e]] += inverse[e] * residual[e]
        for i in range(len(by_node)):
            by_node[i] /= capacitance[0, i]
        for e in range(len(out)):
            out[e] = inverse[e] * (residual[e] - by_node[first[e]])
    return dot(residual, out)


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
