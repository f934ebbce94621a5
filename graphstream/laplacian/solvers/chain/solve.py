"""The graphs of consecutive windows, all at once.

They minimise Σ_t n_t · [tr(L_t S_t) − log gdet L_t] + δ · Σ_t d(L_(t−1), L_t), which is divided
here by the mean of the n_t.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphstream.laplacian.sampling.similarity import Sample
from graphstream.laplacian.solvers import connectivity
from graphstream.laplacian.solvers.certificate import CERTIFIED, tolerance
from graphstream.laplacian.solvers.chain.interior import InteriorPoint
from graphstream.laplacian.solvers.chain.kinks import Kinks, Remainder
from graphstream.laplacian.solvers.chain.newton_system import Map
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
from graphstream.laplacian.solvers.penalty import Degrees, Penalty
from graphstream.laplacian.solvers.problem import Solution, Structure
from graphstream.laplacian.solvers.single.solve import solve
from graphstream.typing import Array

_RHO = 1e4  # stiff from the start, since the preconditioner takes the ties into account
_STEEPEST_KINK = 100  # for each graph of the chain: it already holds every change at zero
_NEAR_TWINS = 0.002  # a cost below which single precision loses an edge's curvature
_PROBES = np.geomspace(1e-4, 1e4, 9)  # the sizes at which a regularizer's shape is judged
_ROUNDING = 1e-9  # of the kink's value: a remainder that is smaller is none
_MAX_TANGENTS = 100
_SLOPE_STEP = 1e-7  # of a forward difference; near the root of the rounding error

# The start is a sparse guess, plus an even spread that puts it well inside the feasible region.
_GUESS_SHARE = 0.7
_EVEN_SHARE = 0.6


def solve_chain(
    samples: Sequence[Sample],
    structures: Sequence[Structure],
    consistency: float,
    regularizer: Proximable,
    each: Map = map,
) -> list[Solution]:
    """A graph for each sample, tied to its neighbours by `consistency`.

    The structures must be convex, and differ only in the pairs that they allow. `each` is a
    ``map`` that may share work among the cores.
    """
    graphs = len(samples)
    nodes = len(samples[0].similarity)
    masks = [structure.allowed for structure in structures]
    costs, twins = zip(*map(gaussian_costs, samples, masks), strict=True)
    cost = np.array(costs)
    allowed = cost < FORBIDDEN
    linked = np.zeros(cost.shape, bool)
    linked[1:] = allowed[1:] & allowed[:-1]
    sizes = np.array([sample.size for sample in samples])
    strength = min(consistency / sizes.mean(), STRONGEST)
    if strength < WEAKEST or not linked.any():
        return list(each(solve, samples, structures))

    labels = [connectivity.label_components(marks, nodes) for marks in allowed]
    present = np.array([connectivity.not_isolated(own) for own in labels])
    degree = None if structures[0].degree is None else structures[0].degree * present
    kink = slope_at_zero(regularizer)
    remainder = regularizer
    if kink:
        strength = min(strength, _STEEPEST_KINK * graphs / kink)
        remainder = Remainder(regularizer, kink)
    shares = sizes / sizes.mean()
    start = _interior_start(cost, nodes, degree)
    cost = np.where(allowed, cost * shares[:, None], FORBIDDEN)
    chain = _Chain(
        start=start,
        shifts=np.array([connectivity.null_projection(own) for own in labels]),
        shares=shares,
        precision=np.float32 if cost.min() > _NEAR_TWINS else np.float64,
        differences=Differences(np.zeros(cost.shape[1]), linked),
        degree=degree,
        strength=strength,
        kink=kink,
        each=each,
    )

    is_convex = (remainder.value(_PROBES) > _ROUNDING * kink * _PROBES).any()
    if is_convex:
        weights, gap = chain.solve_convex(cost, remainder)
    else:
        weights, gap = chain.solve_concave(cost, remainder)
    certified = bool(gap <= CERTIFIED * graphs)
    return [
        Solution(weights[t], present[t], twins[t], float(gap) / graphs, certified)
        for t in range(graphs)
    ]


@dataclass
class _Chain:
    """What stays the same from one convex solve of a chain to the next."""

    start: Array
    shifts: Array
    shares: Array  # each graph's rows over their mean
    precision: type
    differences: Differences
    degree: Array | None
    strength: float
    kink: float  # Ω′(0)
    each: Map

    def solve_convex(self, cost: Array, remainder: Proximable | None) -> tuple[Array, float]:
        """The weights and their duality gap, under the kink and a convex remainder of Ω."""
        degrees = None
        unit = 1.0
        if self.degree is not None:
            degrees = Degrees(self.degree)
            unit = max(degrees.unit, 1.0)
        tie = None
        if remainder is not None:
            tie = Consistency(self.differences, remainder, self.strength, _RHO * unit)
        kinks = None
        if self.kink:
            kinks = Kinks(self.differences, self.kink * self.strength, unit)

        iterate = Iterate(self.start, self.shifts, self.shares, self.precision)
        penalty = Penalty(tie, degrees)
        method = InteriorPoint(iterate, cost, self.differences, penalty, kinks, self.each)
        return method.minimise(tolerance(iterate.nodes, linear_convergence=True) * iterate.graphs)

    def solve_concave(self, cost: Array, remainder: Proximable) -> tuple[Array, float]:
        """Replace a concave remainder by its tangent, and solve again until the tangent fits.

        This is the convex-concave procedure. Under ℓ1 the remainder is zero, and one solve does it.
        """
        slope = intercept = np.zeros(self.differences.counts.shape)
        for _ in range(_MAX_TANGENTS):
            tilted = cost.copy()
            self.differences.add_gradient(slope, tilted)
            weights, gap = self.solve_convex(tilted, None)

            change = self.differences.of(weights)
            size = np.abs(change)
            value = self.strength * remainder.value(size)
            tangent_error = self.differences.total(np.abs(intercept + slope * change - value))
            if tangent_error <= CERTIFIED * len(cost):
                return weights, gap
            value_ahead = self.strength * remainder.value(size + _SLOPE_STEP)
            slope = (value_ahead - value) / _SLOPE_STEP * np.sign(change)
            intercept = value - slope * change
        return weights, gap + tangent_error


def _interior_start(cost: Array, nodes: int, degree: Array | None) -> Array:
    """The same graph all along the chain, with some weight on every allowed edge."""
    allowed = cost < FORBIDDEN
    times_allowed = allowed.sum(axis=0)
    mean_cost = (cost * allowed).sum(axis=0) / np.maximum(times_allowed, 1)
    mean_cost[times_allowed == 0] = FORBIDDEN
    guess = connectivity.first_guess(mean_cost, nodes)
    weights = (_GUESS_SHARE * guess + _EVEN_SHARE / nodes / mean_cost) * allowed
    if degree is None:
        return weights
    return weights * (degree.sum() / 2 / weights.sum())
