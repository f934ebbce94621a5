"""The graphs of consecutive windows all at once, as a plain function of arrays."""

from collections.abc import Callable, Sequence

import numpy as np

from graphstream.core.regularizer import Regularizer
from graphstream.laplacian.options import Form
from graphstream.laplacian.solvers.certificate import CERTIFIED, tolerance
from graphstream.laplacian.solvers.chain.interior import Interior
from graphstream.laplacian.solvers.chain.kinks import Kinks, split
from graphstream.laplacian.solvers.costs import gaussian_costs
from graphstream.laplacian.solvers.differences import Changes
from graphstream.laplacian.solvers.iterate import Point
from graphstream.laplacian.solvers.penalty import Consistency, Degrees, Penalty
from graphstream.laplacian.solvers.similarity import Sample
from graphstream.laplacian.solvers.single.solve import STRONGEST, Solution, solve
from graphstream.laplacian.solvers.start import (
    FORBIDDEN,
    averaging,
    find_groups,
    first_guess,
    in_company,
)
from graphstream.numeric.cores import cores_for_chain
from graphstream.typing import Array

_STIFFNESS = 1e4
_SIZES = np.geomspace(1e-4, 1e4, 9)  # where the shape of a regularizer is probed


def solve_chain(samples: Sequence[Sample], form: Form, consistency: float, regularizer: Regularizer) -> list[Solution]:
    """A graph for each sample, tied to its neighbours by `consistency`. The form must be convex."""
    nodes = len(samples[0].similarity)
    costs, twins = zip(*(gaussian_costs(sample, form) for sample in samples), strict=True)
    cost, sizes = np.array(costs), np.array([sample.size for sample in samples])
    groups = [find_groups(own < FORBIDDEN, nodes) for own in cost]
    present = np.array([in_company(own) for own in groups])
    linked = np.zeros(cost.shape, bool)
    linked[1:] = (cost[1:] < FORBIDDEN) & (cost[:-1] < FORBIDDEN)
    changes = Changes(np.zeros(cost.shape[1]), linked)
    strength, goal = min(consistency / sizes.mean(), STRONGEST), tolerance(nodes, slow=True) * len(samples)
    if strength < 1e-12 or not changes.linked.any():
        with cores_for_chain(nodes, len(samples)) as each:
            return list(each(lambda sample: solve(sample, form), samples))
    target = None if form.degree is None else form.degree * present
    start, shifts = _inside(cost, nodes, target), np.array([averaging(own) for own in groups])
    shares = sizes / sizes.mean()
    cost = np.where(cost < FORBIDDEN, cost * shares[:, None], FORBIDDEN)
    precision = np.float32 if cost.min() > 0.002 else np.float64  # near-twins' curvature is lost in single precision
    slope, rest = split(regularizer)
    if slope:  # a kink this steep already holds every change at zero
        strength = min(strength, 100 * len(samples) / slope)

    def run(cost: Array, smooth: Regularizer | None) -> tuple[Array, float]:
        degrees = None if target is None else Degrees(target)
        unit = max(degrees.unit, 1) if degrees else 1
        penalty = Penalty(Consistency(changes, smooth, strength, _STIFFNESS * unit) if smooth else None, degrees)
        kinks = Kinks(changes, slope * strength, unit) if slope else None
        with cores_for_chain(nodes, len(samples)) as each:
            return Interior(Point(start, shifts, shares, precision, each), cost, changes, penalty, kinks).minimise(goal)

    if (rest.value(_SIZES) > 1e-9 * slope * _SIZES).any():
        weights, gap = run(cost, rest)
    else:
        weights, gap = _concave(run, cost, changes, rest, strength, CERTIFIED * len(samples))
    return [
        Solution(*parts, float(gap) / len(samples), bool(gap <= CERTIFIED * len(samples)))
        for parts in zip(weights, present, twins, strict=True)
    ]


def _inside(cost: Array, nodes: int, target: Array | None) -> Array:
    """One graph for the whole chain, with some weight on every allowed edge."""
    allowed = cost < FORBIDDEN
    typical = np.where(allowed.any(0), (cost * allowed).sum(0) / np.maximum(allowed.sum(0), 1), FORBIDDEN)
    weights = (0.7 * first_guess(typical, nodes) + 0.6 / nodes / typical) * allowed
    return weights if target is None else weights * (target.sum() / 2 / weights.sum())


def _concave(
    run: Callable[[Array, None], tuple[Array, float]],
    cost: Array,
    changes: Changes,
    rest: Regularizer,
    strength: float,
    goal: float,
) -> tuple[Array, float]:
    """Solve with the kink, and with the concave rest of Ω replaced by its tangent, until the tangent fits.

    Under ℓ1 there is no rest, and one solve does it.
    """
    slope = offset = np.zeros(changes.counts.shape)
    for _ in range(100):
        tilted = cost.copy()
        changes.add_gradient(slope, tilted)
        weights, gap = run(tilted, None)
        change = changes.of(weights)
        size = np.abs(change)
        value = strength * rest.value(size)
        misfit = changes.total(np.abs(offset + slope * change - value))
        if misfit <= goal:
            return weights, gap
        slope = (strength * rest.value(size + 1e-7) - value) / 1e-7 * np.sign(change)
        offset = value - slope * change
    return weights, gap + misfit
