"""A bound on how far a graph is from the optimum.

Let E be the matrix of the gradient's entries that break the optimality conditions. Then Σ − E/2, centred,
is feasible for the dual problem, and the duality gap is at most −r − log(1 − r) with r² = tr(LELE) / 4.
This is of second order in the error. A convex penalty lies above its tangent, so the bound holds with penalties too.
"""

import math

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

CERTIFIED = 5e-5  # the largest duality gap, for each row of data, at which a graph counts as solved


def tolerance(nodes: int, slow: bool = False) -> float:
    """The duality gap to aim for. Small graphs are cheap and get more digits; `slow` methods stop earlier."""
    return min(max(1e-13 * nodes**4, 1e-9) * (100 if slow else 1), CERTIFIED if slow else 2e-5)


@compiled
def duality_gap(first: Array, second: Array, weights: Array, errors: Array, nodes: int) -> float:
    """The bound for one graph, from a list of all the edges that have a weight or an error."""
    matrix, product = np.zeros((nodes, nodes)), np.zeros((nodes, nodes))
    for e in range(len(weights)):
        matrix[first[e], second[e]] = matrix[second[e], first[e]] = errors[e]
    for e in range(len(weights)):
        i, j, weight = first[e], second[e], weights[e]
        for k in range(nodes):
            step = weight * (matrix[i, k] - matrix[j, k])
            product[i, k] += step
            product[j, k] -= step
    trace = 0.0
    for i in range(nodes):
        for j in range(nodes):
            trace += product[i, j] * product[j, i]
    radius = math.sqrt(abs(trace)) / 2
    return -radius - math.log1p(-radius) if radius < 1 else math.inf
