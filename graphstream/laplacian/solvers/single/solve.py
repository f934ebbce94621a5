"""The graph of one window, as a plain function of arrays."""

from dataclasses import dataclass

import numpy as np

from graphstream.core.regularizer import Regularizer
from graphstream.laplacian.options import Form
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.certificate import CERTIFIED, tolerance
from graphstream.laplacian.solvers.costs import gaussian_costs
from graphstream.laplacian.solvers.differences import Changes
from graphstream.laplacian.solvers.iterate import Point
from graphstream.laplacian.solvers.penalty import Consistency, Degrees, Penalty, kink
from graphstream.laplacian.solvers.similarity import Sample
from graphstream.laplacian.solvers.single import outer
from graphstream.laplacian.solvers.start import (
    FORBIDDEN,
    averaging,
    find_groups,
    first_guess,
    in_company,
)
from graphstream.state.schema import record
from graphstream.typing import Array

STRONGEST = 1e8  # δ for each row, beyond which the graphs agree to within the tolerance anyway


@record("laplacian.solution")
@dataclass
class Solution:
    """One graph, and how well it was solved.

    Attributes
    ----------
    weights
        Of each pair.
    present
        The nodes that could have an edge.
    twins
        The pairs whose cost was too near zero, and was raised.
    gap
        A bound on the objective's distance from its optimum, for each row of data.
    certified
        Whether the gap is within the tolerance.
    """

    weights: Array
    present: Array
    twins: Array
    gap: float
    certified: bool


def solve(
    sample: Sample,
    form: Form,
    previous: Solution | None = None,
    consistency: float = 0.0,
    regularizer: Regularizer | None = None,
) -> Solution:
    """The graph of one sample. The search starts from `previous`, to which `consistency` also ties it."""
    nodes = len(sample.similarity)
    cost, twins = gaussian_costs(sample, form)
    groups = find_groups(cost < FORBIDDEN, nodes)
    present = in_company(groups)
    if not present.any():
        return Solution(np.zeros(len(cost)), present, twins, 0.0, True)
    tie = _tie(cost, previous, consistency / sample.size, regularizer) if previous and regularizer else None
    penalty = Penalty(tie, None if form.degree is None else Degrees((form.degree * present)[None]))
    weights = _start(cost, groups, previous.weights) if previous else first_guess(cost, nodes)
    if form.degree is not None:
        weights = weights * (form.degree[present].sum() / 2 / weights.sum())
    if form.components > 1:
        weights, cost = outer.split(weights, cost, groups, sample, form, penalty)
        groups = find_groups(cost < FORBIDDEN, nodes)
    point = Point(weights[None], averaging(groups)[None], np.ones(1))
    goal = tolerance(nodes, slow=not outer.is_smooth(penalty))
    weights, gap = outer.majorise(point, cost, sample, form, penalty, goal)
    return Solution(weights[0], present, twins, float(gap), bool(gap <= CERTIFIED))


def _tie(cost: Array, previous: Solution, strength: float, regularizer: Regularizer) -> Consistency | None:
    """The penalty on changes, in the pairs that both graphs could have."""
    if strength < 1e-12:
        return None
    linked = cost < FORBIDDEN
    if not previous.present.all():
        linked &= pairs.condense(np.outer(previous.present, previous.present))
    changes, slope = Changes(previous.weights, linked[None]), kink(regularizer)
    if slope:  # a kink this steep already holds every change at zero
        return Consistency(changes, regularizer, min(strength, 1e3 / slope), 10.0)
    strength = min(strength, STRONGEST)
    # Without a kink, a very tight envelope is as easy to minimise as Ω, unless its slope is lost in rounding.
    precise = strength * previous.weights.max() ** 2 < 1e10
    return Consistency(changes, regularizer, strength, 1e7 * strength if precise else 10.0)


def _start(cost: Array, groups: Array, previous: Array) -> Array:
    """The previous weights where they are still allowed, blended with a first guess if they leave a node out."""
    weights = previous * (cost < FORBIDDEN)
    if (find_groups(weights > 0, len(groups)) == groups).all():
        return weights
    return (weights + first_guess(cost, len(groups))) / 2
