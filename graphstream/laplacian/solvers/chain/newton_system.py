"""The Newton system of a chain, over all pairs, by preconditioned conjugate gradients.

Products with the Hessian are dense matrix products, which the cores share by graph. The
preconditioner ties each edge only to itself in the graphs beside it, and so is tridiagonal.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from graphstream.laplacian.solvers import conjugate, pairs
from graphstream.laplacian.solvers.differences import Differences
from graphstream.laplacian.solvers.iterate import Iterate
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

Map = Callable[..., Iterator[Any]]

_BATCH = 2**25  # multiplications that a core takes on at a time, to be worth handing over


class Curvature(NamedTuple):
    """What the Hessian has beside the likelihood's own part."""

    in_weights: Array  # (graphs, pairs), from the barrier
    in_degrees: float  # from fixed degrees
    in_changes: Array  # from consistency, in the shape of `Differences.counts`


def solve_system(
    iterate: Iterate,
    differences: Differences,
    curvature: Curvature,
    free: Array,
    right_side: Array,
    accuracy: float,
    each: Map,
) -> Array:
    """Solve H · step = right_side in the free weights.

    The squared residual falls to the share `accuracy`. `each` is the ``map`` that shares the work.
    """
    likelihood_diagonal = np.square(iterate.resistance) / iterate.sizes[:, None]
    diagonal = likelihood_diagonal + curvature.in_weights + 2 * curvature.in_degrees
    inverse_pivots, lower = _factorise(diagonal, curvature.in_changes, differences.linked, free)

    step = np.zeros(diagonal.shape)
    direction = np.empty(diagonal.shape)
    scratch = np.empty(diagonal.shape)  # holds Hp, and then M⁻¹r
    residual = right_side * free
    norm = _precondition(inverse_pivots, lower, residual, direction)
    goal = accuracy * norm

    def multiply(graphs: slice) -> None:
        _multiply_within_graphs(
            iterate.sigma[graphs],
            iterate.nodes,
            curvature.in_weights[graphs],
            curvature.in_degrees,
            direction[graphs],
            scratch[graphs],
        )
        differences.add_hessian_product(curvature.in_changes, direction, graphs, scratch)

    size = max(_BATCH // iterate.nodes**3, 2)
    batches = [slice(start, start + size) for start in range(0, iterate.graphs, size)]
    flat_direction = direction.ravel()
    flat_scratch = scratch.ravel()
    for _ in range(conjugate.MAX_ITERATIONS):
        list(each(multiply, batches))
        if not conjugate.advance(
            norm, flat_direction, flat_scratch, step.ravel(), residual.ravel()
        ):
            break
        new_norm = _precondition(inverse_pivots, lower, residual, scratch)
        if new_norm <= goal:
            break
        conjugate.next_direction(new_norm / norm, flat_scratch, flat_direction)
        norm = new_norm
    return step


@compiled
def _multiply_within_graphs(
    sigma: Array, nodes: int, in_weights: Array, in_degrees: float, vector: Array, out: Array
) -> None:
    """Write b_eᵀ Σ L(v) Σ b_e, plus the products with the curvature in weights and in degrees.

    L(v) = U + Uᵀ for an upper triangular U, which is quicker to fill. With P = ΣUΣ, the first term
    is 2 P_ii + 2 P_jj − 2 (P_ij + P_ji).
    """
    triangle = np.zeros_like(sigma[0])
    half = np.empty_like(sigma[0])
    product = np.empty_like(sigma[0])
    for t in range(len(vector)):
        degree = np.zeros(nodes)
        pairs.add_to_ends(vector[t], degree)
        start = 0
        for i in range(nodes):
            row = triangle[i, i + 1 : nodes]
            weights = vector[t, start:]
            for k in range(len(row)):
                row[k] = -weights[k]
            triangle[i, i] = degree[i] / 2
            start += len(row)
        np.dot(triangle, sigma[t], half)
        np.dot(sigma[t], half, product)

        by_node = np.empty(nodes)
        start = 0
        for i in range(nodes):
            by_node[i] = in_degrees * degree[i] + 2 * product[i, i]
            row = product[i, i + 1 : nodes]
            column = product[i + 1 :, i]
            weights = vector[t, start:]
            barrier = in_weights[t, start:]
            target = out[t, start:]
            for k in range(len(row)):
                target[k] = barrier[k] * weights[k] - 2 * (row[k] + column[k])
            start += len(row)
        pairs.add_from_ends(by_node, out[t])


@compiled
def _factorise(
    diagonal: Array, in_changes: Array, linked: Array, free: Array
) -> tuple[Array, Array]:
    """The LDLᵀ factors of each edge's tridiagonal matrix: D⁻¹, and the negated subdiagonal of L."""
    graphs, n_pairs = diagonal.shape
    coupling = np.zeros((graphs + 1, n_pairs))  # to the graph before; none at either end
    for t in range(graphs):
        pairs.add_from_ends(in_changes[t, n_pairs:], coupling[t])
        for e in range(n_pairs):
            coupling[t, e] = (coupling[t, e] + 2 * in_changes[t, e]) * linked[t, e]

    inverse_pivots = np.zeros(diagonal.shape)
    lower = np.zeros(diagonal.shape)
    for t in range(graphs):
        for e in range(n_pairs):
            # At t = 0 the index wraps round to a row that is still zero.
            lower[t, e] = coupling[t, e] * inverse_pivots[t - 1, e] * free[t, e]
            pivot = diagonal[t, e] + coupling[t, e] * (1 - lower[t, e]) + coupling[t + 1, e]
            inverse_pivots[t, e] = free[t, e] / pivot
    return inverse_pivots, lower


@compiled
def _precondition(inverse_pivots: Array, lower: Array, residual: Array, out: Array) -> float:
    """Write M⁻¹r by forward and back substitution, and return rᵀM⁻¹r."""
    graphs, n_pairs = out.shape
    for e in range(n_pairs):
        out[0, e] = residual[0, e]
    for t in range(1, graphs):
        row = out[t]
        before = out[t - 1]
        for e in range(n_pairs):
            row[e] = residual[t, e] + lower[t, e] * before[e]

    norm = 0.0
    for t in range(graphs - 1, -1, -1):
        row = out[t]
        for e in range(n_pairs):
            norm += row[e] * row[e] * inverse_pivots[t, e]
            row[e] *= inverse_pivots[t, e]
        if t + 1 < graphs:
            for e in range(n_pairs):
                row[e] += lower[t + 1, e] * out[t + 1, e]
    return norm
