"""An approximate Hessian that is quick to solve with.

It is a diagonal plus a term of rank one for each node, solved by Woodbury's identity. Each edge counts at its end
of lower degree alone, which costs O(edges), unless a penalty makes degrees so stiff that both ends must count.
"""

import numpy as np

from graphstream.laplacian.solvers.pairs import dot
from graphstream.laplacian.solvers.single.hessian import Model
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

Factors = tuple[Array, Array]  # the inverse pivots, and the diagonal or the Cholesky factor of the nodes' matrix


@compiled
def factorise(model: Model, free: Array) -> Factors:
    """The preconditioner of the free edges."""
    first, second, nodes, tied = model.first, model.second, len(model.degree), len(model.tie) > 0
    inverse, stiffness, strained = np.zeros(len(free)), np.empty(nodes), 0
    for i in range(nodes):
        stiffness[i] = model.pinned + (model.node_tie[i] if tied else 0.0)
    for e in range(len(free)):
        own = model.resistance[e] ** 2
        inverse[e] = max(own - 1 / model.degree[first[e]] ** 2, 0.2 * own)
        inverse[e] += model.tie[e] * model.linked[e] if tied else 0.0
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
def precondition(model: Model, factors: Factors, residual: Array, out: Array) -> float:
    """Solve with the preconditioner, and return the residual's squared norm in it. Fixed edges get zero."""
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
