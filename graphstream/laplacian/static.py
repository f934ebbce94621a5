"""One Laplacian, from a correlation matrix or from rows."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core import rows
from graphstream.core.graph import Graph
from graphstream.core.source import Block
from graphstream.errors import GraphstreamError, check_choice
from graphstream.laplacian.options import Degree, Mask, fixed_form
from graphstream.laplacian.result import to_graph
from graphstream.laplacian.solvers.similarity import SIMILARITIES, Sample, is_definite, summarise
from graphstream.laplacian.solvers.single.solve import solve
from graphstream.numeric import limits
from graphstream.numeric.cores import cores_for
from graphstream.typing import Array


def learn_laplacian(
    similarity: pd.DataFrame | Array,
    *,
    degree: Degree = None,
    components: int = 1,
    sparsity: float = 0.0,
    mask: Mask = None,
) -> Graph:
    """The Laplacian L that minimises tr(LS) − log gdet L, for a correlation matrix S.

    Parameters
    ----------
    similarity
        A labelled correlation or covariance matrix. A pair with NaN gets no edge.
    degree, components, sparsity, mask
        The structure of the graph, as for `RollingLaplacian`. For Student-t, which needs rows, see `fit_laplacian`.

    Examples
    --------
    >>> names = ["a", "b", "c"]
    >>> correlation = pd.DataFrame([[1, 0.75, 0], [0.75, 1, 0.5], [0, 0.5, 1]], names, names)
    >>> learn_laplacian(correlation).edges()[["source", "target", "weight"]].round(3)
      source target  weight
    0      a      b     2.0
    1      b      c     1.0

    References
    ----------
    Cardoso and Palomar (2020). Learning undirected graphs in financial markets.
    """
    nodes, matrix = _read_matrix(similarity)
    variance = matrix.diagonal()
    if (variance < 0).any() or (not variance.any() and matrix.any()):
        raise GraphstreamError("The similarity's diagonal is not positive. Pass correlations, not distances.")
    usable = np.isfinite(variance) & (variance > 0)
    unit = float(np.exp(np.log(variance[usable]).mean())) if usable.any() else 1.0
    known = np.isfinite(matrix) & usable & usable[:, None]
    matrix = np.where(known, matrix / unit, 0)
    _check_correlations(matrix)
    nothing = np.zeros(0)
    sample = Sample(matrix, None if known.all() else known, 1, usable & False, ~usable, *[nothing] * 4)
    form = fixed_form(nodes, None, degree, components, sparsity, mask)
    form = form if form.degree is None else replace(form, degree=form.degree * unit)
    with cores_for(len(nodes)):
        solution, definite = solve(sample, form), is_definite(matrix)
    solution.weights /= unit
    graph = to_graph(nodes, sample, form, solution, learner="learn_laplacian")
    if not definite:
        graph.info["notes"].append(
            "The matrix is not positive semi-definite, as happens with missing values. fit_laplacian mends that."
        )
    return graph


def fit_laplacian(
    frame: Any,
    similarity: str = "robust",
    *,
    nu: float | None = None,
    degree: Degree = None,
    components: int = 1,
    sparsity: float = 0.0,
    mask: Mask = None,
) -> Graph:
    """One Laplacian from all the rows of a frame. The parameters are those of `RollingLaplacian`."""
    check_choice("similarity", similarity, SIMILARITIES)
    block = read_rows(frame, 3)
    check_fits(len(block.nodes))
    form = fixed_form(block.nodes, nu, degree, components, sparsity, mask)
    with cores_for(len(block.nodes)):
        sample = summarise(block.values, similarity)
        solution = solve(sample, form)
    graph = to_graph(block.nodes, sample, form, solution, learner="fit_laplacian", rows=len(block))
    graph.time = block.times[-1]
    return graph


def read_rows(frame: Any, least: int) -> Block:
    """A frame's rows, with the nodes in the order that every learner gives them."""
    block = rows.frame_to_block(frame)
    if len(block) < least or len(block.nodes) < 2:
        raise GraphstreamError(
            f"There are {len(block)} rows of {len(block.nodes)} series. Give at least {least} rows of 2 series."
        )
    nodes = rows.in_order(block.nodes)
    return Block(block.times, nodes, rows.align(block.values, block.nodes, nodes))


def bytes_needed(nodes: int, graphs: int = 1) -> int:
    """The peak memory of a solve."""
    return 200 * graphs * nodes**2


def check_fits(nodes: int, graphs: int = 1) -> None:
    """Refuse a problem that does not fit in memory."""
    limits.check_size(nodes, bytes_needed(nodes, graphs), "Use fewer series" + (" or chunks." if graphs > 1 else "."))


def _read_matrix(similarity: pd.DataFrame | Array) -> tuple[tuple[Hashable, ...], Array]:
    if np.ndim(similarity) != 2 or len(set(np.shape(similarity))) != 1 or not len(similarity):
        raise GraphstreamError(
            f"The similarity must be a square matrix, not of shape {np.shape(similarity)}. "
            "Pass frame.corr(), or give the rows to fit_laplacian."
        )
    check_fits(len(similarity))
    frame = pd.DataFrame(similarity)
    if not frame.index.equals(frame.columns) and not isinstance(frame.index, pd.RangeIndex):
        if frame.index.has_duplicates or set(frame.index) != set(frame.columns):
            raise GraphstreamError("The similarity's rows and columns have different labels. Pass frame.corr().")
        frame = frame.reindex(frame.columns)
    block = rows.frame_to_block(frame)
    return block.nodes, block.values


def _check_correlations(matrix: Array) -> None:
    scale = np.sqrt(np.abs(matrix.diagonal()))
    bound = scale[:, None] * scale
    if (np.abs(matrix - matrix.T) > 1e-6 * bound).any():
        raise GraphstreamError("The similarity is not symmetric. Pass frame.corr(), or give the rows to fit_laplacian.")
    if (np.abs(matrix) > (1 + 1e-6) * bound).any():
        raise GraphstreamError("The similarity holds a correlation beyond ±1. Pass a correlation or covariance matrix.")
