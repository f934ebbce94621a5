"""The batch estimator (7) of Shen and Giannakis (2018), and the choice of its lag order."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core import rows
from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Graph
from graphstream.core.kernel import Kernel, as_kernel
from graphstream.core.regularizer import Regularizer, as_regularizer
from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError, check_flag, check_number
from graphstream.numeric import limits
from graphstream.svarm.batch.proximal import Problem, group_norms
from graphstream.svarm.constraints import constrain
from graphstream.svarm.features.factor import Factor, factorize
from graphstream.svarm.features.scaling import fit_scale, observed_mean, standardize
from graphstream.svarm.features.table import REACH, tabulate
from graphstream.svarm.norms import Axes, EdgeFunctions, assemble
from graphstream.typing import Array

_LEAST_ROWS = 10


def fit_svarm(
    frame: Any,
    lags: int | str = 2,
    kernel: Kernel | str = "gaussian",
    regularizer: Regularizer | str | None = "l1",
    penalty: float | None = None,
    *,
    instantaneous: bool = True,
    scale: bool = True,
    features: int | None = None,
    max_lags: int = 8,
) -> Graph:
    """One network from all the rows: min ½‖y − ΣKα‖² + λ·ΣΩ(√(αᵀKα)) for each target.

    The edges are the functions that are not zero, weighted by their norms. There are no p-values.

    Parameters
    ----------
    frame
        A frame with a column for each series, or a Source, whose gaps no lag then crosses.
    lags, max_lags
        The longest lag, or "bic" for the choice of `choose_lags` up to `max_lags`.
    penalty
        λ. By default each function has its own: just above the pull of noise, and lower once it is clearly real.
    instantaneous
        Whether the model has terms at lag 0. Their edges are undirected.
    scale
        Whether to standardise the series and fit an intercept. Without, the objective is (7) to the letter.
    features
        The most features that stand for each kernel matrix: by default 8, or 32 without `scale`.

    Examples
    --------
    >>> import graphstream as gs
    >>> source = gs.open_source("svar", nodes=5, lags=3, nonlinear=0.5)
    >>> graph = gs.fit_svarm(source, lags="bic")
    >>> graph.info["lags"], gs.evaluation.recall(graph, source.truth())
    (3, 1.0)
    """
    check_number("penalty", 0 if penalty is None else penalty, 0, 1e12)
    check_flag("instantaneous", instantaneous)
    check_flag("scale", scale)
    check_number("features", 1 if features is None else features, 1, whole=True)
    penaliser, table = as_regularizer(regularizer), _read(frame)
    info: dict[str, Any] = {"learner": "fit_svarm", "rows": len(table), "notes": []}
    if lags == "bic":
        criterion = _bic(table, max_lags, kernel)
        lags, info["bic"] = int(criterion.idxmin()), criterion.tolist()
    check_number('lags, unless it is "bic",', lags, 1, 100, whole=True)
    terms = np.arange(int(not instantaneous), int(lags) + 1)
    design = _design(table, terms, kernel, features or (8 if scale else 32), scale)
    problem = design.problem(penaliser)
    if penalty is None and instantaneous:
        # Given the present, a node seems to follow the parents of its neighbours. A lagged edge must hold without it.
        nodes = len(table.nodes)
        past = Problem(design.inputs[:, nodes:], design.wanted, problem.allowed[nodes:], penaliser)
        problem.allowed[nodes:] = group_norms(past.solve(None)[0]) > 0
    weights, penalties, converged = problem.solve(penalty)
    graph = assemble(table.nodes, [design.found(problem, weights, penalties)], design.axes)
    graph.arrays["norms"] = group_norms(weights).reshape(len(terms), len(table.nodes), -1)
    if not converged:
        info["notes"].append("The solver stopped short of its tolerance. A larger penalty converges sooner.")
    if graph.arrays["norms"][-1].all():
        info["notes"].append("No function is zero, so every pair is an edge. Use 'l1', with a larger penalty or none.")
    graph.time, graph.info = table.times[-1], info | {"lags": int(lags)}
    constrain(graph, table.values)
    if isinstance(frame, Source):
        frame.mark(graph)
        frame.report.announce()
    return graph


def choose_lags(frame: Any, max_lags: int = 8, kernel: Kernel | str = "gaussian") -> pd.Series:
    """The BIC of the sparse lagged model of each order, on the same rows. Its ``idxmin()`` is the choice.

    The group lasso picks each target's parents, least squares refits them, and only their coefficients count.
    """
    return _bic(_read(frame), max_lags, kernel)


@dataclass(frozen=True)
class _Design:
    """The (rows, lags × sources, features) inputs of each usable row, and what turns weights back into curves."""

    terms: Array
    inputs: Array
    wanted: Array
    on_grid: Array
    axes: Axes

    def problem(self, regularizer: Regularizer) -> Problem:
        own = np.eye(self.wanted.shape[1], dtype=bool)
        return Problem(self.inputs, self.wanted, np.vstack([~own | (lag > 0) for lag in self.terms]), regularizer)

    def found(self, problem: Problem, weights: Array, penalties: Array) -> EdgeFunctions:
        norms, nodes = group_norms(weights), self.wanted.shape[1]
        group, target = np.nonzero(norms)
        curves = np.einsum("epd,ed->ep", self.on_grid[group], weights[group, :, target])
        # Pairs at zero are ranked, far below any edge, by how near they come to entering.
        near = np.minimum(group_norms(problem.pull(weights)) / np.maximum(penalties, 1e-300), 1)
        by_pair = (-1, nodes, nodes)
        scores = np.linalg.norm(norms.reshape(by_pair), axis=0) + 1e-12 * near.reshape(by_pair).max(0)
        lag = self.terms[group // nodes]
        return EdgeFunctions(group % nodes, target, lag, norms[group, target], curves, np.arange(nodes), scores.T)


def _read(frame: Any) -> Block:
    """All the rows, with the nodes that have a value, in order."""
    if isinstance(frame, Source):
        if frame.live:
            raise GraphstreamError("A batch fit needs all its rows, and this source is live. Use track.")
        blocks = [block for block in frame.blocks() if len(block)]
        frame.report.announce()
        frame = pd.concat([block.to_frame() for block in blocks] or [pd.DataFrame()])
        gaps = np.array([gap for b in blocks for gap in ([False] * len(b) if b.gaps is None else b.gaps)], bool)
    else:
        gaps = None
    table = rows.frame_to_block(frame)
    nodes = rows.in_order(
        node for node, seen in zip(table.nodes, np.isfinite(table.values).T, strict=True) if seen.any()
    )
    return Block(table.times, nodes, rows.align(table.values, table.nodes, nodes), gaps)


def _design(table: Block, terms: Array, given: Kernel | str, rank: int, scale: bool) -> _Design:
    kernel, values, nodes = as_kernel(given), table.values, len(table.nodes)
    tabulate(kernel)  # refuses a function that is no kernel
    row = np.arange(len(values))
    since = row - np.maximum.accumulate(row * (0 if table.gaps is None else table.gaps))
    row = row[since >= terms[-1]]
    if len(row) < _LEAST_ROWS or not nodes:
        raise GraphstreamError(f"Fewer than {_LEAST_ROWS} rows have values and {terms[-1]} lags. Give more rows.")
    rank = min(rank, len(values))
    width = len(terms) * nodes * rank
    needed = 8 * width * (2 * len(row) + min(width, 2 * len(row)) + 8 * nodes)
    limits.check_size(nodes, needed, "Use fewer rows, lags or features, or GradientSVARM.")
    axes = Axes(*fit_scale(values), scale)
    if scale:
        values = np.clip(standardize(values, axes.centre, axes.spread), -REACH, REACH)
    factors = [factorize(kernel, series, rank) for series in values.T]
    rank = max(1, *(min(len(factor.pivots), rank) for factor in factors))
    inputs, on_grid = (
        np.empty((len(row), len(terms), nodes, rank)),
        np.empty((len(terms), nodes, len(CURVE_GRID), rank)),
    )
    for i, (factor, grid) in enumerate(zip(factors, axes.grids(), strict=True)):
        inputs[:, :, i], on_grid[:, i] = _features(factor, values[:, i], row[:, None] - terms, grid, rank, scale)
    wanted = values[row] - scale * observed_mean(values[row])
    return _Design(terms, inputs.reshape(len(row), -1, rank), wanted, np.concatenate(on_grid), axes)


def _features(
    factor: Factor, series: Array, lagged: Array, grid: Array, rank: int, centred: bool
) -> tuple[Array, Array]:
    """One series' (rows, lags, features) inputs, missing ones at the mean, and its centred features on the grid."""
    features = factor(series)[lagged, :rank]
    mean = observed_mean(features)
    return np.where(np.isnan(features), mean, features) - centred * mean, factor(grid)[:, :rank] - mean[:, None]


def _bic(table: Block, max_lags: int, kernel: Kernel | str) -> pd.Series:
    check_number("max_lags", max_lags, 1, 100, whole=True)
    design = _design(table, np.arange(1, max_lags + 1), kernel, 4, True)
    chosen = group_norms(design.problem(as_regularizer("l1")).solve(None)[0]) > 0
    lag = design.terms.repeat(len(table.nodes))
    criterion = np.zeros(max_lags)
    for wanted, parents in zip(design.wanted.T, chosen.T, strict=True):
        seen = ~np.isnan(wanted)
        for order in design.terms if seen.any() else ():
            inputs = design.inputs[:, parents & (lag <= order)][seen].reshape(seen.sum(), -1)
            weights, _, count, _ = np.linalg.lstsq(inputs, wanted[seen])
            variance = max(np.mean(np.square(wanted[seen] - inputs @ weights)), 1e-20)
            criterion[order - 1] += seen.sum() * np.log(variance) + count * np.log(seen.sum())
    return pd.Series(criterion, pd.Index(design.terms, name="lags"), name="bic")
