"""Every form of the problem, as outer loops around the Newton core. `solve` is a plain function of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from graphstream.arrays import Array
from graphstream.laplacian import pairs
from graphstream.laplacian.certificate import tolerance
from graphstream.laplacian.costs import Costs
from graphstream.laplacian.form import Form
from graphstream.laplacian.newton import Newton
from graphstream.laplacian.penalty import Consistency, Degrees, Penalty
from graphstream.laplacian.similarity import Sample
from graphstream.laplacian.start import FORBIDDEN, averaging, find_groups, first_guess
from graphstream.regularizer import Regularizer

_STRONGEST = 1e8  # δ for each row beyond which graphs agree to within the solver's tolerance anyway
Z = dict(i0=0.1, f=0.03, g0=1.0, gg=2.0, ks=2, verbose=0)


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
    samples: Sequence[Sample],
    form: Form,
    consistency: float = 0.0,
    regularizer: Regularizer | None = None,
    previous: Solution | None = None,
) -> list[Solution]:
    """The graphs of consecutive samples, each tied to the one before it by `consistency`.

    The search starts from `previous`, which is also the fixed graph before the first.
    """
    nodes = len(samples[0].similarity)
    costs = Costs(samples, form)
    groups = np.array([find_groups(cost < FORBIDDEN, nodes) for cost in costs.base])
    present = np.array([np.bincount(own, minlength=nodes)[own] > 1 for own in groups])
    weights, gap, goal = np.zeros_like(costs.base), 0.0, tolerance(nodes)
    if present.any():
        tie = degrees = None
        if consistency and regularizer and (previous or len(samples) > 1):
            before = np.vstack([previous.present if previous else np.zeros(nodes, bool), present[:-1]])
            strength = min(consistency / costs.unit, _STRONGEST)
            tie = Consistency(regularizer, strength, previous.weights if previous else weights[0], present & before)
        if form.degree is not None:
            degrees = Degrees(form.degree * present)
        penalty = Penalty(tie, degrees) if tie or degrees else None
        goal = max(goal, penalty.finest) if penalty else goal
        weights = np.array([_start(cost, own, previous) for cost, own in zip(costs.base, groups, strict=True)])
        if degrees:
            weights *= degrees.target.sum(1, keepdims=True) / np.maximum(2 * weights.sum(1, keepdims=True), 1e-300)
        if form.components > 1:
            weights, groups = _split(weights, groups, present, costs, penalty, form.components)
        newton = Newton(weights, np.array([averaging(own) for own in groups]), costs.sizes)
        gap = _majorise(newton, costs, penalty, goal * len(samples)) / len(samples)
        weights = newton.weights
    return [Solution(*parts, gap, gap <= goal) for parts in zip(weights, present, costs.twins, strict=True)]


def _start(cost: Array, groups: Array, previous: Solution | None) -> Array:
    if previous is None:
        return first_guess(cost, len(groups))
    weights = previous.weights * (cost < FORBIDDEN)
    if np.array_equal(find_groups(weights > 0, len(groups)), groups):
        return weights
    return (weights + first_guess(cost, len(groups))) / 2


def _settle(newton: Newton, cost: Array, penalty: Penalty | None, goal: float) -> float:
    """Solve a convex problem by the method of multipliers, and return its duality gap."""
    if penalty is None:
        return newton.minimise(cost, None, goal)
    inner = goal / 2 if penalty.settled else max(goal / 2, Z["i0"] * newton.graphs)
    for _ in range(40):
        gap = newton.minimise(cost, penalty, inner)
        slack = penalty.slack()
        if Z["verbose"]:
            print("alm", inner, gap, slack, newton.steps, __import__("graphstream").laplacian.newton.CNT)
        if gap + slack <= goal:
            break
        penalty.tighten()
        inner = max(goal / 2, min(inner * Z["f"], Z["f"] * slack))
    return gap + slack


def _majorise(newton: Newton, costs: Costs, penalty: Penalty | None, goal: float) -> float:
    """Solve with the costs of the last graph until they stand still. The gap is that of the last costs."""
    if costs.fixed:
        return _settle(newton, costs.current, penalty, goal)
    inner = max(goal, 0.1)
    for _ in range(500):
        steps = newton.steps
        gap = _settle(newton, costs.current, penalty, inner)
        if Z["verbose"]:
            print("mm", inner, gap, newton.steps)
        if newton.steps == steps and inner == goal and costs.exact:
            return gap
        inner = max(goal, 0.1 * costs.update(newton.weights, goal))
    return np.inf


def _split(
    weights: Array, groups: Array, present: Array, costs: Costs, penalty: Penalty | None, k: int
) -> tuple[Array, Array]:
    """Raise the price of the k lowest eigenvalues until each graph falls into k groups, and forbid edges across."""
    nodes = groups.shape[1]
    shifts, groups = np.array([averaging(own) for own in groups]), groups.copy()
    wanted = np.minimum(k, present.sum(1) // 2)
    price, extra = Z["g0"], np.zeros_like(weights)
    for _ in range(100):
        newton = Newton(weights, shifts, costs.sizes)
        _settle(newton, costs.current + extra, penalty, 0.1 * len(weights))
        weights = newton.weights
        groups = np.array([find_groups(own > 0, nodes) for own in weights])
        if Z["verbose"]:
            print("split", price, newton.steps, np.unique(groups, return_counts=True)[1])
        if (((groups == np.arange(nodes)) & present).sum(1) >= wanted).all():
            break
        for t in np.flatnonzero(wanted):
            inside = np.ix_(present[t], present[t])
            lowest = eigh(pairs.laplacian(weights[t], nodes)[inside], subset_by_index=(0, wanted[t] - 1))[1]
            shifts[t][inside] = lowest @ lowest.T
            extra[t] = price * pairs.distances(shifts[t])
        price *= Z["gg"]
        costs.update(weights, 0, sparse=False)
    first, second = pairs.ends(nodes)
    costs.forbid(groups[:, first] != groups[:, second])
    return weights, groups
