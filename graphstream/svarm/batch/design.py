"""The rows of a batch fit as a regression: a group of features for each lag and source."""

from dataclasses import dataclass

import numpy as np

from graphstream.core.curves import CURVE_GRID
from graphstream.core.kernel import Kernel
from graphstream.core.regularizer import Regularizer
from graphstream.core.source import Block
from graphstream.errors import GraphstreamError
from graphstream.numeric import limits
from graphstream.svarm.batch.proximal import TINY, Problem, Solution, group_norms
from graphstream.svarm.features.factor import factorize
from graphstream.svarm.features.scaling import fit_scale, observed_mean, standardize
from graphstream.svarm.features.table import REACH, tabulate
from graphstream.svarm.norms import Axes, EdgeFunctions
from graphstream.typing import Array

_LEAST_ROWS = 10  # fewer say nothing of a function
_TIE_BREAK = 1e-12  # the most that a pair at zero scores, far below any edge
_SOLVER_ARRAYS = 8  # arrays of the weights' size that the solver holds at once


@dataclass(frozen=True)
class Design:
    """The regression, and what turns its weights back into curves.

    Attributes
    ----------
    lags
        The lags of the model's terms, from 0 or 1. Groups run over sources within lags.
    inputs
        The (rows, groups, features) inputs of each usable row.
    wanted
        The (rows, targets) values to fit.
    on_grid
        The (groups, points, features) centred features, at the points of the curves.
    """

    lags: Array
    inputs: Array
    wanted: Array
    on_grid: Array
    axes: Axes

    def problem(self, regularizer: Regularizer) -> Problem:
        """The problem in which any group may enter, but for a target's own present value."""
        others = ~np.eye(self.wanted.shape[1], dtype=bool)
        allowed = np.vstack([others | (lag > 0) for lag in self.lags])
        return Problem(self.inputs, self.wanted, allowed, regularizer)

    def functions(self, problem: Problem, solution: Solution) -> EdgeFunctions:
        """The functions that are not zero, and the score of every pair."""
        nodes = self.wanted.shape[1]
        norms = group_norms(solution.weights)
        group, target = np.nonzero(norms)
        term, source = np.divmod(group, nodes)
        curves = np.einsum("epd,ed->ep", self.on_grid[group], solution.weights[group, :, target])

        # Pairs at zero are ranked by how near they come to entering.
        pull = group_norms(problem.negative_gradient(solution.weights))
        nearness = np.minimum(pull / np.maximum(solution.penalties, TINY), 1)
        by_pair = (-1, nodes, nodes)
        scores = np.linalg.norm(norms.reshape(by_pair), axis=0)
        scores += _TIE_BREAK * nearness.reshape(by_pair).max(0)
        lag = self.lags[term]
        targets = np.arange(nodes)
        return EdgeFunctions(source, target, lag, norms[group, target], curves, targets, scores.T)


def make_design(block: Block, lags: Array, kernel: Kernel, rank: int, scale: bool) -> Design:
    """The design with at most `rank` features for each series. Missing inputs are at the mean."""
    tabulate(kernel)  # refuses a function that is no kernel
    nodes = len(block.nodes)
    rows = _usable_rows(block, lags[-1])
    if len(rows) < _LEAST_ROWS or not nodes:
        raise GraphstreamError(
            f"Fewer than {_LEAST_ROWS} rows have values and {lags[-1]} lags. Give more rows."
        )
    rank = min(rank, len(block))
    _check_size(len(rows), len(lags) * nodes * rank, nodes)

    values = block.values
    axes = Axes(*fit_scale(values), scale)
    if scale:
        values = np.clip(standardize(values, axes.centre, axes.spread), -REACH, REACH)
    factors = [factorize(kernel, series, rank) for series in values.T]
    most_pivots = max(len(factor.pivots) for factor in factors)
    rank = max(min(most_pivots, rank), 1)

    lagged_rows = rows[:, None] - lags
    inputs = np.empty((len(rows), len(lags), nodes, rank))
    on_grid = np.empty((len(lags), nodes, len(CURVE_GRID), rank))
    for source, (factor, grid) in enumerate(zip(factors, axes.grids(), strict=True)):
        features = factor(values[:, source])[lagged_rows, :rank]
        mean = observed_mean(features)
        features = np.where(np.isnan(features), mean, features)
        inputs[:, :, source] = features - mean if scale else features
        on_grid[:, source] = factor(grid)[:, :rank] - mean[:, None]

    wanted = values[rows]
    if scale:  # centring both sides fits an intercept
        wanted -= observed_mean(wanted)
    return Design(lags, inputs.reshape(len(rows), -1, rank), wanted, np.concatenate(on_grid), axes)


def _usable_rows(block: Block, longest_lag: int) -> Array:
    """The rows whose lags reach neither across a gap nor before the start."""
    rows = np.arange(len(block))
    if block.gaps is None:
        return rows[longest_lag:]
    last_gap = np.maximum.accumulate(np.where(block.gaps, rows, 0))
    return rows[rows - last_gap >= longest_lag]


def _check_size(rows: int, columns: int, nodes: int) -> None:
    design = 2 * rows * columns  # with its squares
    gram = columns * min(columns, 2 * rows)
    weights = _SOLVER_ARRAYS * columns * nodes
    needed = np.dtype(float).itemsize * (design + gram + weights)
    limits.check_size(nodes, needed, "Use fewer rows, lags or features, or GradientSVARM.")
