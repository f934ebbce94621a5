"""The rows of a batch fit as a regression: a group of features for each lag and source."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphstream.core.curves import CURVE_GRID
from graphstream.core.kernel import Kernel
from graphstream.core.regularizer import Regularizer
from graphstream.core.source import Block
from graphstream.errors import GraphstreamError
from graphstream.numeric import limits
from graphstream.numeric.autoregression import rows_since_gap
from graphstream.svarm.batch.proximal import TINY, Problem, Solution, group_norms
from graphstream.svarm.features.factor import factorize
from graphstream.svarm.features.innovations import Inputs, News, OwnPast
from graphstream.svarm.features.scaling import fit_scale, observed_mean, standardize
from graphstream.svarm.features.table import REACH, tabulate
from graphstream.svarm.norms import Axes, EdgeFunctions
from graphstream.typing import Array

_LEAST_ROWS = 10  # fewer say nothing of a function
_TIE_BREAK = 1e-12  # the most that a pair at zero scores, far below any edge
_SOLVER_ARRAYS = 8  # arrays of the weights' size that the solver holds at once


class Prepared(NamedTuple):
    """The rows as a regression takes them. Without `news`, no own past was fitted."""

    series: Inputs
    axes: Axes
    news: News | None = None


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

    def problem(self, regularizer: Regularizer, prior: Array | None = None) -> Problem:
        """The problem under these (source, target) weights. No target is its own input at lag 0."""
        nodes = self.wanted.shape[1]
        by_group = np.tile(np.ones((nodes, nodes)) if prior is None else prior, (len(self.lags), 1))
        if self.lags[0] == 0:
            np.fill_diagonal(by_group[:nodes], 0)
        return Problem(self.inputs, self.wanted, by_group, regularizer)

    def functions(self, problem: Problem, solution: Solution, prior: Array | None) -> EdgeFunctions:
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
        if prior is not None:
            scores[prior == 0] = 0
        lag = self.lags[term]
        targets = np.arange(nodes)
        return EdgeFunctions(source, target, lag, norms[group, target], curves, targets, scores.T)


def prepare(block: Block, lags: int, *, scale: bool, own_past: bool) -> Prepared:
    """The rows as a regression takes them: raw, in deviations, or less their own past too."""
    gaps = np.zeros(len(block), bool) if block.gaps is None else block.gaps
    depth = rows_since_gap(gaps)
    usable = depth[lags:] >= lags
    if np.count_nonzero(usable) < _LEAST_ROWS or not block.nodes:
        raise GraphstreamError(
            f"Fewer than {_LEAST_ROWS} rows have values and {lags} lags. Give more rows."
        )
    centre, spread = fit_scale(block.values)
    if not scale:
        series = Inputs(block.values, block.values[lags:], usable)
        return Prepared(series, Axes(centre, spread, False))
    values = standardize(block.values, centre, spread)
    if not own_past:
        values = np.clip(values, -REACH, REACH)
        return Prepared(Inputs(values, values[lags:], usable), Axes(centre, spread, True))
    fit = OwnPast.fit(values, depth)
    parts = fit.split(values, depth, slow_parts=True)
    axes = Axes(centre, spread * fit.spread, True, fit.stretch())
    series = Inputs(parts.moves, parts.innovations[lags:], usable)
    return Prepared(series, axes, fit.news(series.present, parts.predicted[lags:]))


def make_design(prepared: Prepared, lags: Array, kernel: Kernel, rank: int) -> Design:
    """The design with at most `rank` features for each series. Missing inputs are at the mean."""
    tabulate(kernel)  # refuses a function that is no kernel
    series, axes, _ = prepared
    length, nodes = series.lagged.shape
    rows = np.flatnonzero(series.usable)
    rank = min(rank, length)
    _check_size(len(rows), len(lags) * nodes * rank, nodes)

    factors = [factorize(kernel, values, rank) for values in series.lagged.T]
    most_pivots = max(len(factor.pivots) for factor in factors)
    rank = max(min(most_pivots, rank), 1)

    lagged_rows = rows[:, None] + lags[-1] - lags
    inputs = np.empty((len(rows), len(lags), nodes, rank))
    on_grid = np.empty((len(lags), nodes, len(CURVE_GRID), rank))
    for source, (factor, grid) in enumerate(zip(factors, axes.grids(), strict=True)):
        features = factor(series.lagged[:, source])[lagged_rows, :rank]
        if lags[0] == 0:  # innovations have the scale of the moves, so one factor serves both
            features[:, 0] = factor(series.present[rows, source])[:, :rank]
        mean = observed_mean(features)
        features = np.where(np.isnan(features), mean, features)
        inputs[:, :, source] = features - mean if axes.scaled else features
        on_grid[:, source] = factor(grid)[:, :rank] - mean[:, None]

    wanted = series.present[rows]
    if axes.scaled:  # centring both sides fits an intercept
        wanted -= observed_mean(wanted)
    by_group = inputs.reshape(len(rows), -1, rank)
    return Design(lags, by_group, wanted, np.concatenate(on_grid))


def _check_size(rows: int, columns: int, nodes: int) -> None:
    design = 2 * rows * columns  # with its squares
    gram = columns * min(columns, 2 * rows)
    weights = _SOLVER_ARRAYS * columns * nodes
    needed = np.dtype(float).itemsize * (design + gram + weights)
    limits.check_size(nodes, needed, "Use fewer rows, lags or features, or GradientSVARM.")
