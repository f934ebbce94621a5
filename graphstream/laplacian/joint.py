"""The joint estimate: every chunk's graph at once, each informed by the past and the future."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphstream.core.history import History
from graphstream.core.regularizer import Regularizer
from graphstream.errors import GraphstreamError, check_choice, check_number
from graphstream.laplacian.inputs import check_fits, read_rows
from graphstream.laplacian.options import Degree, Mask, check_consistency, checked_structure
from graphstream.laplacian.result import to_graph
from graphstream.laplacian.solvers.chain.solve import solve_chain
from graphstream.laplacian.solvers.similarity import FEWEST_ROWS, SIMILARITIES, summarise
from graphstream.numeric.cores import cores_for, cores_for_chain

_LOOKS_AHEAD = "This joint estimate looks ahead: it uses rows after its own time."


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
    """The graphs of all the chunks of a frame, solved at once.

    With n_t rows of similarity S_t in chunk t, they minimise

        Σ_t n_t · [tr(L_t S_t) − log gdet L_t] + δ · Σ_t d(L_(t−1), L_t).

    Each graph depends on later rows, so it describes the past, and must not feed a back-test.

    Parameters
    ----------
    frame
        The rows, such as returns, in time order.
    chunk
        The rows in each chunk, or a list of sizes that add up to the frame's length. With one
        size, the rows left over make a last, shorter chunk; fewer than 3 join the chunk before.
    consistency, regularizer, similarity, degree, mask
        As for `RollingLaplacian`.

    Returns
    -------
    History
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
    block = read_rows(frame, FEWEST_ROWS)
    nodes = block.nodes
    stops = _chunk_stops(chunk, len(block))
    check_fits(len(nodes), len(stops))
    structure = checked_structure(nodes, degree=degree, mask=mask)

    chunks = np.split(block.values, stops[:-1])
    with cores_for(len(nodes)):
        samples = [summarise(values, similarity) for values in chunks]
    with cores_for_chain(len(nodes), len(samples)) as each:
        solutions = solve_chain(samples, structure, consistency, distance, each)

    graphs = []
    lineage: dict[Any, Any] = {}  # shared, so that communities keep their labels along the chain
    for stop, sample, solution in zip(stops, samples, solutions, strict=True):
        graph = to_graph(nodes, sample, structure, solution, learner="smooth_laplacians")
        graph.info.update(rows=stop, memory=sample.size, looks_ahead=True)
        graph.info["notes"].append(_LOOKS_AHEAD)
        graph.time = block.times[stop - 1]
        graph.lineage = lineage
        graphs.append(graph)
    return History(graphs)


def _chunk_stops(chunk: Any, rows: int) -> list[int]:
    """The row at which each chunk ends, given one size or a list of them."""
    if np.ndim(chunk) == 0:
        check_number("chunk", chunk, low=FEWEST_ROWS, whole=True)
        return [*range(chunk, rows - FEWEST_ROWS + 1, chunk), rows]
    sizes = np.asarray(chunk).tolist()
    for size in sizes:
        check_number("chunk", size, low=FEWEST_ROWS, whole=True)
    if sum(sizes) != rows:
        raise GraphstreamError(
            f"The chunks hold {sum(sizes)} rows and the frame has {rows}. Make them agree."
        )
    return list(itertools.accumulate(sizes))
