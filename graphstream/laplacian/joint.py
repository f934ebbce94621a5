"""The joint estimate: every chunk's graph at once, each informed by the past and the future."""

import itertools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphstream.core.history import History
from graphstream.core.regularizer import Regularizer
from graphstream.errors import GraphstreamError, check_choice, check_number
from graphstream.laplacian.options import Degree, Mask, check_consistency, fixed_form
from graphstream.laplacian.result import to_graph
from graphstream.laplacian.solvers.chain.solve import solve_chain
from graphstream.laplacian.solvers.similarity import SIMILARITIES, summarise
from graphstream.laplacian.static import check_fits, read_rows
from graphstream.numeric.cores import cores_for

_SHORTEST = 3


def smooth_laplacians(
    frame: Any,
    chunk: int | Sequence[int] = 63,
    consistency: float = 100.0,
    regularizer: str | Regularizer = "l2",
    similarity: str = "robust",
    *,
    degree: Degree = None,
    mask: Mask = None,
) -> History:
    """Minimise Σ_t n_t·[tr(L_t S_t) − log gdet L_t] + δ·Σ_t d(L_(t−1), L_t) over the graphs of all chunks.

    Each graph depends on later rows, so it describes the past, and must not feed a back-test.

    Parameters
    ----------
    frame
        The rows, such as returns, in time order.
    chunk
        The rows in each chunk, or a list of sizes that add up to the frame's length.
        With one size, the rows left over make a last, shorter chunk; fewer than 3 join the chunk before.
    consistency, regularizer, similarity, degree, mask
        As for `RollingLaplacian`.

    Returns
    -------
    A graph for each chunk, at the time of its last row, with ``info["looks_ahead"]`` set.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(250, 4))
    >>> [graph.time for graph in smooth_laplacians(rows, chunk=100)]
    [99, 199, 249]

    References
    ----------
    Cardoso and Palomar (2020). Learning undirected graphs in financial markets.
    """
    distance = check_consistency(consistency, regularizer)
    check_choice("similarity", similarity, SIMILARITIES)
    block = read_rows(frame, _SHORTEST)
    stops = _stops(chunk, len(block))
    check_fits(len(block.nodes), len(stops))
    form = fixed_form(block.nodes, None, degree, 1, 0, mask)
    with cores_for(len(block.nodes)):
        samples = [summarise(block.values[start:stop], similarity) for start, stop in itertools.pairwise([0, *stops])]
    solutions = solve_chain(samples, form, consistency, distance)
    graphs, lineage = [], dict[Any, Any]()
    for stop, sample, solution in zip(stops, samples, solutions, strict=True):
        info = {"learner": "smooth_laplacians", "rows": stop, "memory": sample.size, "looks_ahead": True}
        graph = to_graph(block.nodes, sample, form, solution, **info)
        graph.info["notes"].append("This joint estimate looks ahead: it uses rows after its own time.")
        graph.time, graph.lineage = block.times[stop - 1], lineage
        graphs.append(graph)
    return History(graphs)


def _stops(chunk: int | Sequence[int], rows: int) -> list[int]:
    """The row at which each chunk ends."""
    single = isinstance(chunk, numbers.Number) or not np.ndim(chunk)
    sizes: list[Any] = [chunk] if single else np.asarray(chunk).tolist()
    for size in sizes:
        check_number("chunk", size, _SHORTEST, whole=True)
    if single:
        return [*range(sizes[0], rows - _SHORTEST + 1, sizes[0]), rows]
    if sum(sizes) != rows:
        raise GraphstreamError(f"The chunks hold {sum(sizes)} rows and the frame has {rows}. Make them agree.")
    return list(itertools.accumulate(sizes))
