"""A bound on how far a graph is from the optimum.

Let E be the matrix of the gradient's entries that break the optimality conditions, and Σ the
inverse Laplacian. Then Σ − E/2, centred, is feasible for the dual problem, and

    duality gap ≤ −r − log(1 − r),  with r² = tr(LELE) / 4.

This is of second order in the error. A convex penalty lies above its tangent, so the bound holds
with penalties too.
"""

import math

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

CERTIFIED = 5e-5
"""The largest duality gap, for each row of data, at which a graph counts as solved."""

# Small graphs are cheap, and get more digits: the aim is 1e-9 up to 10 nodes, and 1e-5 at 100.
_TIGHTEST = 1e-9
_GROWTH = 1e-13  # times the fourth power of the nodes
_LOOSEST = 2e-5
_LINEAR_ALLOWANCE = 100  # a method that converges linearly pays for each digit, and forgoes two


def tolerance(nodes: int, linear_convergence: bool = False) -> float:
    """The duality gap to aim for."""
    aim = max(_GROWTH * nodes**4, _TIGHTEST)
    if linear_convergence:
        return min(aim * _LINEAR_ALLOWANCE, CERTIFIED)
    return min(aim, _LOOSEST)


@compiled
def duality_gap(first: Array, second: Array, weights: Array, errors: Array, nodes: int) -> float:
    """The bound for one graph, from a list of all the edges that have a weight or an error."""
    error_matrix = np.zeros((nodes, nodes))
    for e in range(len(weights)):
        error_matrix[first[e], second[e]] = errors[e]
        error_matrix[second[e], first[e]] = errors[e]

    product = np.zeros((nodes, nodes))  # LE
    for e in range(len(weights)):
        i = first[e]
        j = second[e]
        weight = weights[e]
        for k in range(nodes):
            term = weight * (error_matrix[i, k] - error_matrix[j, k])
            product[i, k] += term
            product[j, k] -= term

    trace = 0.0
    for i in range(nodes):
        for j in range(nodes):
            trace += product[i, j] * product[j, i]
    radius = math.sqrt(abs(trace)) / 2
    return -radius - math.log1p(-radius) if radius < 1 else math.inf
