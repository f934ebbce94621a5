"""An approximate Hessian that is quick to solve with.

In a chain, it ties each edge to itself in the graphs beside it, and so is tridiagonal. In a single graph, it is
a diagonal plus a term of rank one for each node, solved by Woodbury's identity. There each edge counts at its end
of lower degree alone, which costs O(edges), unless a penalty makes degrees so stiff that both ends must count.
"""

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.laplacian.curvature import Model
from graphstream.laplacian.pairs import dot

Factors = tuple[Array, Array]  # the inverse pivots, and the links along the chain or the nodes' Cholesky factor


@compiled
def factorise(model: Model, free: Array) -> Factors:
    """The preconditioner of a single graph's free edges."""
    first, second, nodes, tied = model.first, model.second, len(model.degree), len(model.tie) > 0
    inverse, stiffness, strained = np.zeros(len(free)), np.empty(nodes), 0
    for i in range(nodes):
        stiffness[i] = model.pinned + (model.node_tie[0, i] if tied else 0.0)
    for e in range(len(free)):
        own = model.resistance[0, e] ** 2
        inverse[e] = max(own - 1 / model.degree[first[e]] ** 2, 0.2 * own)
        inverse[e] += model.tie[0, e] * model.linked[0, e] if tied else 0.0
        strained += stiffness[second[e]] > 2 * inverse[e]
    both = strained > nodes / 4
    middle = np.zeros((nodes if both else 1, nodes))
    for e in range(len(free)):
        i, j = first[e], second[e]
        inverse[e] = free[e] / (inverse[e] + (0.0 if both else stiffness[j]))
        middle[i if both else 0, i] += inverse[e]
        if both:
            middle[j, j] += inverse[e]
            middle[i, j] = middle[j, i] = inverse[e]
    for i in range(nodes):
        middle[i if both else 0, i] += 1 / (stiffness[i] + 1 / model.degree[i] ** 2) + 1e-12
    for i in range(nodes if both else 0):
        for j in range(i + 1):
            entry = middle[i, j] - dot(middle[i, :j], middle[j, :j])
            middle[i, j] = np.sqrt(abs(entry)) if i == j else entry / middle[j, j]
    return inverse, middle


@compiled
def factorise_chain(model: Model, free: Array) -> Factors:
    """The preconditioner of a chain's free edges."""
    first, second, node_tie, (graphs, size) = model.first, model.second, model.node_tie, free.shape
    inverse, link, tie = np.zeros(graphs * size), np.zeros((graphs, size)), np.zeros((graphs + 1, size))
    for t in range(graphs):
        for e in range(size):
            tie[t, e] = (model.tie[t, e] + node_tie[t, first[e]] + node_tie[t, second[e]]) * model.linked[t, e]
    for t in range(graphs):
        for e in range(size):
            link[t, e] = tie[t, e] * inverse[(t - 1) * size + e] if t and free[t, e] else 0.0
            own = model.resistance[t, e] ** 2 + model.barrier[t, e] + 2 * model.pinned
            inverse[t * size + e] = free[t, e] / (own + tie[t, e] * (1 - link[t, e]) + tie[t + 1, e])
    return inverse, link


@compiled
def precondition(model: Model, factors: Factors, residual: Array, out: Array) -> float:
    """Solve with the preconditioner, and return the residual's squared norm in it. Fixed edges get zero."""
    if len(model.sigma) > 1:
        _along_chain(*factors, residual, out)
        return dot(residual, out)
    (inverse, middle), first, second = factors, model.first, model.second
    load, both = np.zeros(middle.shape[1]), len(middle) > 1
    for e in range(len(out)):
        load[first[e]] += inverse[e] * residual[e]
        if both:
            load[second[e]] += inverse[e] * residual[e]
    for i in range(len(load)):
        load[i] = (load[i] - dot(middle[i, :i], load[:i])) / middle[i, i] if both else load[i] / middle[0, i]
    for i in range(len(load) - 1 if both else -1, -1, -1):
        solved = load[i] = load[i] / middle[i, i]
        for j in range(i):
            load[j] -= solved * middle[i, j]
    for e in range(len(out)):
        out[e] = inverse[e] * (residual[e] - load[first[e]] - (load[second[e]] if both else 0.0))
    return dot(residual, out)


@compiled
def _along_chain(inverse: Array, link: Array, residual: Array, out: Array) -> None:
    graphs, size = link.shape
    for at in range(len(out)):
        out[at] = residual[at]
    for t in range(1, graphs):
        own, former = out[t * size :], out[(t - 1) * size :]
        for e in range(size):
            own[e] += link[t, e] * former[e]
    for at in range(len(out)):
        out[at] *= inverse[at]
    for t in range(graphs - 1, 0, -1):
        own, former = out[t * size :], out[(t - 1) * size :]
        for e in range(size):
            former[e] += link[t, e] * own[e]
