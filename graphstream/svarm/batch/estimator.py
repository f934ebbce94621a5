"""The batch estimator (7) of Shen and Giannakis (2018), and the choice of its lag order."""

import contextlib
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphstream.core import rows
from graphstream.core.graph import Graph
from graphstream.core.kernel import Kernel, as_kernel
from graphstream.core.prior import Prior, as_exogenous, as_prior, unmatched_notes
from graphstream.core.regularizer import Regularizer, as_regularizer
from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError, check_flag, check_number
from graphstream.svarm.batch.design import Prepared, make_design, prepare
from graphstream.svarm.batch.proximal import Problem, group_norms
from graphstream.svarm.constraints import constrain
from graphstream.svarm.norms import assemble, edge_prior
from graphstream.typing import Array

_MOST_LAGS = 100

# The default number of features that stand for a kernel matrix.
_SCALED_FEATURES = 8
_RAW_FEATURES = 32  # raw values may span many widths of the kernel
_BIC_FEATURES = 4  # the criterion charges for each, so more would hide a weak lag

_LEAST_VARIANCE = 1e-20  # keeps the logarithm of an exact fit finite


class _Settings(NamedTuple):
    """The checked arguments of a fit. `terms` are its lags, from 0 or 1."""

    terms: Array
    kernel: Kernel
    features: int
    regularizer: Regularizer
    penalty: float | None
    prior: Array | None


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
    prior: Prior | None = None,
    exogenous: Sequence[Hashable] | None = None,
) -> Graph:
    """One network from all the rows, by the paper's batch estimator (7).

    For each target it minimises ½‖y − ΣKα‖² + λ·ΣΩ(√(αᵀKα)). The edges are the functions that are
    not zero, weighted by their norms. There are no p-values.

    Parameters
    ----------
    frame
        A frame with a column for each series, or a Source, whose gaps no lag then crosses.
    lags, max_lags
        The longest lag, or "bic" for the choice of `choose_lags` up to `max_lags`.
    kernel, regularizer
        The kernel behind K, and Ω, or their names.
    penalty
        λ. By default each function has its own: just above the pull of noise, and lower once the
        function is clearly real. An edge between series with a memory must then also predict the
        target's innovations.
    instantaneous
        Whether the model has terms at lag 0. Their edges are undirected.
    scale
        Whether to standardise the series, account for the own past of each, and fit an intercept.
        Without, the objective is (7) to the letter.
    features
        The most features that stand for each kernel matrix: by default 8, or 32 without `scale`.
    prior
        A source × target DataFrame of weights, or a function of two names. 1 is neutral, more
        lowers a function's penalty, and 0 keeps it at zero.
    exogenous
        The names of series that may drive, and are not driven.

    Returns
    -------
    Graph
        Its ``arrays["norms"]`` holds the (lag, source, target) norms of all the functions.

    Examples
    --------
    >>> import graphstream as gs
    >>> source = gs.open_source("svar", nodes=5, lags=3, nonlinear=0.5)
    >>> graph = gs.fit_svarm(source, lags="bic")
    >>> graph.info["lags"], gs.evaluation.recall(graph, source.truth())
    (3, 1.0)
    """
    if penalty is not None:
        check_number("penalty", penalty, 0, 1e12)
    check_flag("instantaneous", instantaneous)
    check_flag("scale", scale)
    if features is None:
        features = _SCALED_FEATURES if scale else _RAW_FEATURES
    check_number("features", features, 1, whole=True)
    regularizer = as_regularizer(regularizer)
    prior = as_prior(prior)
    exogenous = as_exogenous(exogenous)

    with _reading(frame) as block:
        info: dict[str, Any] = {"learner": "fit_svarm", "rows": len(block), "notes": []}
        if lags == "bic":
            criterion = _bic(block, max_lags, kernel)
            lags = int(criterion.idxmin())
            info["bic"] = criterion.tolist()
        check_number('lags, unless it is "bic",', lags, 1, _MOST_LAGS, whole=True)
        info["lags"] = int(lags)

        terms = np.arange(0 if instantaneous else 1, int(lags) + 1)
        weights = edge_prior(prior, exogenous, block.nodes)
        settings = _Settings(terms, as_kernel(kernel), features, regularizer, penalty, weights)
        prepared = prepare(block, int(lags), scale=scale, own_past=scale)
        graph = _fit(block.nodes, prepared, settings)
        if prepared.news is not None and prepared.news.removed.any():
            # A slow driver shows in the values alone. That proves nothing, but it does rank.
            values = prepare(block, int(lags), scale=True, own_past=False)
            graph.arrays["scores"] += _fit(block.nodes, values, settings).arrays["scores"]
        graph.info["notes"] += unmatched_notes(prior, exogenous, block.nodes)
        graph.time = block.times[-1]
        graph.info = info | graph.info
        constrain(graph, block.values)
        if isinstance(frame, Source):
            frame.mark(graph)
    return graph


def choose_lags(frame: Any, max_lags: int = 8, kernel: Kernel | str = "gaussian") -> pd.Series:
    """The Bayesian information criterion of the sparse lagged model of each order.

    The group lasso picks each target's parents, least squares refits them, and only their
    coefficients count. Every order is fitted on the same rows.

    Parameters
    ----------
    frame
        A frame with a column for each series, or a Source.
    max_lags
        The highest order to try.
    kernel
        A kernel or its name.

    Returns
    -------
    pandas.Series
        The criterion by order. Its ``idxmin()`` is the choice.

    Examples
    --------
    >>> import graphstream as gs
    >>> source = gs.open_source("svar", nodes=5, lags=3)
    >>> int(gs.choose_lags(source, max_lags=5).idxmin())
    3
    """
    with _reading(frame) as block:
        return _bic(block, max_lags, kernel)


def _fit(nodes: Sequence[Hashable], prepared: Prepared, settings: _Settings) -> Graph:
    terms, kernel, features, regularizer, penalty, prior = settings
    design = make_design(prepared, terms, kernel, features)
    problem = design.problem(regularizer, prior)
    if penalty is None and design.lags[0] == 0:
        # Given the present, a node seems to follow the parents of its neighbours.
        # So a lagged edge must also hold without it.
        lagged = slice(len(nodes), None)
        inputs = design.inputs[:, lagged]
        past = Problem(inputs, design.wanted, problem.prior[lagged], regularizer)
        problem.prior[lagged] *= past.support()
    solution = problem.solve(penalty)
    norms = group_norms(solution.weights).reshape(-1, len(nodes), len(nodes))
    functions = design.functions(problem, solution, prior)
    news = prepared.news if penalty is None else None
    graph = assemble(nodes, [functions], prepared.axes, prepared.series, prior, news)
    graph.arrays["norms"] = norms
    graph.info["notes"] = _notes(norms, solution.converged)
    return graph


def _notes(norms: Array, converged: bool) -> list[str]:
    notes = []
    if not converged:
        notes.append(
            "The solver stopped short of its tolerance. A larger penalty converges sooner."
        )
    if norms[-1].all():
        notes.append(
            "No function is zero, so every pair is an edge. "
            "Use 'l1', with a larger penalty or none."
        )
    return notes


@contextlib.contextmanager
def _reading(frame: Any) -> Iterator[Block]:
    """All the rows. A source's report is announced afterwards, as it may explain a failed fit."""
    if not isinstance(frame, Source):
        yield _to_block(frame, gaps=None)
        return
    try:
        yield _to_block(*_drain(frame))
    finally:
        frame.report.announce()


def _to_block(frame: Any, gaps: Array | None) -> Block:
    """The rows of the nodes that have a value, with the nodes in order."""
    block = rows.frame_to_block(frame)
    with_values = np.flatnonzero(np.isfinite(block.values).any(0))
    nodes = rows.in_order(block.nodes[at] for at in with_values)
    return Block(block.times, nodes, rows.align(block.values, block.nodes, nodes), gaps)


def _drain(source: Source) -> tuple[pd.DataFrame, Array | None]:
    """The rows of a source, and whether a gap precedes each."""
    if source.live:
        raise GraphstreamError(
            "A batch fit needs all its rows, and this source is live. Use track."
        )
    blocks = [block for block in source.blocks() if len(block)]
    if not blocks:
        return pd.DataFrame(), None
    gaps = [np.zeros(len(block), bool) if block.gaps is None else block.gaps for block in blocks]
    return pd.concat([block.to_frame() for block in blocks]), np.concatenate(gaps)


def _bic(block: Block, max_lags: int, kernel: Kernel | str) -> pd.Series:
    """Σ over the targets of n·log(residual variance) + coefficients·log n, for each order."""
    check_number("max_lags", max_lags, 1, _MOST_LAGS, whole=True)
    orders = np.arange(1, max_lags + 1)
    prepared = prepare(block, max_lags, scale=True, own_past=False)
    design = make_design(prepared, orders, as_kernel(kernel), _BIC_FEATURES)
    support = design.problem(as_regularizer("l1")).support()
    lag_of_group = orders.repeat(len(block.nodes))
    criterion = np.zeros(max_lags)
    for wanted, parents in zip(design.wanted.T, support.T, strict=True):
        seen = ~np.isnan(wanted)
        count = np.count_nonzero(seen)
        if not count:
            continue
        for order in orders:
            groups = parents & (lag_of_group <= order)
            inputs = design.inputs[:, groups][seen].reshape(count, -1)
            weights, _, rank, _ = np.linalg.lstsq(inputs, wanted[seen])
            residuals = wanted[seen] - inputs @ weights
            variance = max(np.mean(np.square(residuals)), _LEAST_VARIANCE)
            criterion[order - 1] += count * np.log(variance) + rank * np.log(count)
    return pd.Series(criterion, pd.Index(orders, name="lags"), name="bic")
