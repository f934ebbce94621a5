"""The graph of one window: minimise tr(LS) − log gdet L + (δ / n) · d(L_previous, L)."""

import numpy as np

from graphstream.laplacian.sampling.similarity import Sample
from graphstream.laplacian.solvers import connectivity, pairs
from graphstream.laplacian.solvers.certificate import CERTIFIED, tolerance
from graphstream.laplacian.solvers.consistency import (
    STRONGEST,
    WEAKEST,
    Consistency,
    Proximable,
    slope_at_zero,
)
from graphstream.laplacian.solvers.costs import gaussian_costs
from graphstream.laplacian.solvers.differences import Differences
from graphstream.laplacian.solvers.iterate import Iterate
from graphstream.laplacian.solvers.pairs import FORBIDDEN
from graphstream.laplacian.solvers.penalty import FIRST_RHO, Degrees, Penalty
from graphstream.laplacian.solvers.problem import Solution, Structure
from graphstream.laplacian.solvers.single.multipliers import solve_convex
from graphstream.laplacian.solvers.single.nonconvex import majorise_minimise, split_into_components
from graphstream.typing import Array

_STEEPEST_KINK = 1e3  # it already holds every change at zero
_TIGHT_RHO = 1e7  # times the strength: an envelope that needs no multipliers
_LARGEST_TIGHT_PENALTY = 1e10  # strength · weight², beyond which rounding hides that one's slope


def solve(
    sample: Sample,
    structure: Structure,
    previous: Solution | None = None,
    consistency: float = 0.0,
    regularizer: Proximable | None = None,
) -> Solution:
    """The graph of one sample. The search starts from `previous`, to which δ also ties it."""
    nodes = len(sample.similarity)
    cost, twins = gaussian_costs(sample, structure.allowed)
    labels = connectivity.label_components(cost < FORBIDDEN, nodes)
    present = connectivity.not_isolated(labels)
    if not present.any():
        return Solution(np.zeros(len(cost)), present, twins, gap=0.0, certified=True)

    if previous:
        weights = _warm_start(cost, labels, previous.weights)
    else:
        weights = connectivity.first_guess(cost, nodes)
    tie = None
    if previous and regularizer:
        tie = _tie(cost, previous, structure, consistency / sample.size, regularizer)
    degrees = None
    if structure.degree is not None:
        degrees = Degrees((structure.degree * present)[None])
        total_weight = structure.degree[present].sum() / 2
        weights = weights * (total_weight / weights.sum())
    penalty = Penalty(tie, degrees)

    if structure.components > 1:
        weights, cost = split_into_components(weights, cost, labels, sample, structure, penalty)
        labels = connectivity.label_components(cost < FORBIDDEN, nodes)

    iterate = Iterate(weights[None], connectivity.null_projection(labels)[None], np.ones(1))
    goal = tolerance(nodes, linear_convergence=penalty.needs_multipliers)
    if structure.nu is None and not structure.sparsity:
        weights, gap = solve_convex(iterate, cost, penalty, goal)
    else:
        weights, gap = majorise_minimise(iterate, cost, sample, structure, penalty, goal)
    return Solution(weights[0], present, twins, float(gap), certified=bool(gap <= CERTIFIED))


def _tie(
    cost: Array, previous: Solution, structure: Structure, strength: float, regularizer: Proximable
) -> Consistency | None:
    """The penalty on changes, in the pairs that both graphs could have."""
    if strength < WEAKEST:
        return None
    linked = cost < FORBIDDEN
    if structure.components > 1:
        linked &= pairs.among(previous.present)
    else:  # the graph before was in parts only where it had to be, so parts may join freely
        parts = connectivity.label_components(previous.weights > 0, len(previous.present))
        if parts.any():
            linked &= pairs.condense(parts[:, None] == parts)
    differences = Differences(previous.weights, linked[None])

    rho = FIRST_RHO
    if slope := slope_at_zero(regularizer):
        strength = min(strength, _STEEPEST_KINK / slope)
    else:
        strength = min(strength, STRONGEST)
        if strength * previous.weights.max() ** 2 < _LARGEST_TIGHT_PENALTY:
            rho = _TIGHT_RHO * strength  # without a kink, this is as easy to minimise as Ω
    return Consistency(differences, regularizer, strength, rho)


def _warm_start(cost: Array, labels: Array, previous: Array) -> Array:
    """The previous weights where still allowed, and a guess between the parts that they leave."""
    nodes = len(labels)
    weights = previous * (cost < FORBIDDEN)
    parts = connectivity.label_components(weights > 0, nodes)
    if (parts == labels).all():
        return weights
    apart = pairs.condense(parts[:, None] != parts)
    return weights + apart * connectivity.first_guess(cost, nodes)
