"""A bound on how far a graph is from the optimum.

Let g be the gradient, and E the matrix of the entries of g that break the optimality conditions. Then Σ − E/2,
centred, is feasible for the dual problem, and the duality gap is at most −r − log(1 − r) with r² = tr(LELE) / 4.
This is of second order in the error. A convex penalty lies above its tangent, so the bound holds with penalties too.
"""

import math

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled


def tolerance(nodes: int) -> float:
    """The duality gap at which a graph counts as solved. Small graphs are cheap, and get more digits."""
    return min(max(1e-12 * nodes**3, 1e-10), 2e-5)


def duality_gap(first: Array, second: Array, weights: Array, gradient: Array, nodes: int) -> float:
    """The bound for one graph, from a list of all the edges that have a weight or a negative gradient."""
    radius = math.sqrt(max(_trace(first, second, weights, gradient, nodes), 0)) / 2
    return -radius - math.log1p(-radius) if radius < 1 else math.inf


@compiled
def _trace(first: Array, second: Array, weights: Array, gradient: Array, nodes: int) -> float:
    errors, product = np.zeros((nodes, nodes)), np.zeros((nodes, nodes))
    for e in range(len(weights)):
        errors[first[e], second[e]] = errors[second[e], first[e]] = gradient[e]
    for e in range(len(weights)):
        i, j, weight = first[e], second[e], weights[e]
        for k in range(nodes):
            step = weight * (errors[i, k] - errors[j, k])
            product[i, k] += step
            product[j, k] -= step
    total = 0.0
    for i in range(nodes):
        for j in range(nodes):
            total += product[i, j] * product[j, i]
    return total
