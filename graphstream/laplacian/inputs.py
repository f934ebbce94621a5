"""Reads and checks what users hand to the Laplacian functions: rows, or a similarity matrix."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core import rows
from graphstream.core.prior import as_exogenous, exogenous_mask
from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError, listing
from graphstream.laplacian.sampling.similarity import Sample
from graphstream.numeric import limits
from graphstream.typing import Array

_BYTES_PER_ENTRY = 200  # of one graph's matrix, at the peak of the dearest solve
_ROUNDING = 1e-6  # of a correlation that was saved as text or in single precision


def read_rows(frame: Any, least: int) -> Block:
    """The rows of a frame or a source, with the nodes in every learner's order."""
    block = _read_source(frame) if isinstance(frame, Source) else rows.frame_to_block(frame)
    if len(block) < least or len(block.nodes) < 2:
        raise GraphstreamError(
            f"There are {len(block)} rows of {len(block.nodes)} series. "
            f"Give at least {least} rows of 2 series."
        )
    nodes = rows.in_order(block.nodes)
    gaps = np.zeros(len(block), bool) if block.gaps is None else block.gaps
    return Block(block.times, nodes, rows.align(block.values, block.nodes, nodes), gaps)


def _read_source(source: Source) -> Block:
    """All of a source's rows in one block, with the gaps that a frame would lose."""
    if source.live:
        raise GraphstreamError("A live source never ends. Follow it with RollingLaplacian.")
    blocks = [block for block in source.blocks() if len(block)]
    source.report.announce()
    if not blocks:
        return rows.frame_to_block(np.empty((0, 0)))
    whole = rows.frame_to_block(pd.concat([block.to_frame() for block in blocks]))
    gaps = [np.zeros(len(block), bool) if block.gaps is None else block.gaps for block in blocks]
    return Block(whole.times, whole.nodes, whole.values, np.concatenate(gaps))


def read_exogenous(exogenous: Any, nodes: tuple[Hashable, ...]) -> Array:
    """Whether each node is exogenous. All the nodes are known, so any other name is a mistake."""
    names = as_exogenous(exogenous) or []
    for name in names:
        if name not in nodes:
            raise GraphstreamError(
                f"The exogenous series {name!r} is not among the rows' series: {listing(nodes)}."
            )
    return exogenous_mask(names, nodes)


def read_similarity(similarity: pd.DataFrame | Array) -> tuple[tuple[Hashable, ...], Sample, float]:
    """The nodes of a correlation or covariance matrix, its sample, and the unit of that sample.

    The solvers expect variances near 1, so the matrix is divided by their geometric mean.
    """
    nodes, matrix = _read_square(similarity)
    variance = matrix.diagonal()
    looks_like_distances = not variance.any() and matrix.any()
    if (variance < 0).any() or looks_like_distances:
        raise GraphstreamError(
            "The similarity's diagonal is not positive. Pass correlations, not distances."
        )
    usable = np.isfinite(variance) & (variance > 0)
    unit = float(np.exp(np.log(variance[usable]).mean())) if usable.any() else 1.0
    known = np.isfinite(matrix) & usable & usable[:, None]
    matrix = np.where(known, matrix / unit, 0)
    _check_correlations(matrix)
    sample = Sample(
        similarity=matrix,
        known=None if known.all() else known,
        size=1,
        scarce=np.zeros(len(nodes), bool),
        constant=~usable,
        exogenous=np.zeros(len(nodes), bool),
    )
    return nodes, sample, unit


def bytes_needed(nodes: int, graphs: int = 1) -> int:
    """The peak memory of a solve."""
    return _BYTES_PER_ENTRY * graphs * nodes**2


def check_fits(nodes: int, graphs: int = 1) -> None:
    """Refuse a problem that does not fit in memory."""
    mend = "Use fewer series or chunks." if graphs > 1 else "Use fewer series."
    limits.check_size(nodes, bytes_needed(nodes, graphs), mend)


def _read_square(similarity: pd.DataFrame | Array) -> tuple[tuple[Hashable, ...], Array]:
    """The labels and the numbers, with the rows in the order of the columns."""
    shape = np.shape(similarity)
    if len(shape) != 2 or shape[0] != shape[1] or 0 in shape:
        raise GraphstreamError(
            f"The similarity must be a square matrix, not of shape {shape}. "
            "Pass frame.corr(), or give the rows to fit_laplacian."
        )
    check_fits(len(similarity))
    frame = pd.DataFrame(similarity)
    has_row_labels = not isinstance(frame.index, pd.RangeIndex)
    if has_row_labels and not frame.index.equals(frame.columns):
        if frame.index.has_duplicates or set(frame.index) != set(frame.columns):
            raise GraphstreamError(
                "The similarity's rows and columns have different labels. Pass frame.corr()."
            )
        frame = frame.reindex(frame.columns)
    block = rows.frame_to_block(frame)
    return block.nodes, block.values


def _check_correlations(matrix: Array) -> None:
    deviation = np.sqrt(np.abs(matrix.diagonal()))
    bound = np.outer(deviation, deviation)
    if (np.abs(matrix - matrix.T) > _ROUNDING * bound).any():
        raise GraphstreamError(
            "The similarity is not symmetric. Pass frame.corr(), or give the rows to fit_laplacian."
        )
    if (np.abs(matrix) > (1 + _ROUNDING) * bound).any():
        raise GraphstreamError(
            "The similarity holds a correlation beyond ±1. Pass a correlation or covariance matrix."
        )
