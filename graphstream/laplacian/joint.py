"""The joint estimate: every chunk's graph at once, each informed by the past and the future."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from graphstream.core.history import History
from graphstream.core.monitored import add_all_readings
from graphstream.core.regularizer import Regularizer
from graphstream.core.source import Source
from graphstream.errors import GraphstreamError, check_choice, check_number
from graphstream.laplacian.inputs import check_fits, read_exogenous, read_rows
from graphstream.laplacian.options import Degree, Mask, check_consistency, checked_structure
from graphstream.laplacian.relations import TIED_ROWS, Relations, find_relations, narrowed
from graphstream.laplacian.result import Fit, to_graph
from graphstream.laplacian.sampling.similarity import FEWEST_ROWS, SIMILARITIES, Sample, summarise
from graphstream.laplacian.solvers.chain.solve import solve_chain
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
    exogenous: Sequence[Hashable] | None = None,
) -> History:
    """The graphs of all the chunks of a frame, solved at once.

    With n_t rows of similarity S_t in chunk t, they minimise

        Σ_t n_t · [tr(L_t S_t) − log gdet L_t] + δ · Σ_t d(L_(t−1), L_t).

    Each graph depends on later rows, so it describes the past, and must not feed a back-test.

    Parameters
    ----------
    frame
        The rows, such as returns, in time order. A source also gives the graphs its sectors and
        its sampling rate.
    chunk
        The rows in each chunk, or a list of sizes that add up to the frame's length. With one
        size, the rows left over make a last, shorter chunk; fewer than 3 join the chunk before.
    consistency, regularizer, similarity, degree, mask, exogenous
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

    is_exogenous = read_exogenous(exogenous, nodes)

    def sample_of(span: slice) -> Sample:
        part = block[span]
        return summarise(part.values, similarity, gaps=part.gaps, exogenous=is_exogenous)

    chunks = [slice(start, stop) for start, stop in itertools.pairwise([0, *stops])]
    relations: Sequence[Relations | None] = [None] * len(chunks)
    with cores_for(len(nodes)):
        samples = [sample_of(span) for span in chunks]
        if similarity == "robust" and consistency:
            relations = _tied_relations([sample_of(_widened(span, len(block))) for span in chunks])
        elif similarity == "robust":
            relations = [find_relations(sample) for sample in samples]
    structures = [narrowed(structure, own) for own in relations]
    with cores_for_chain(len(nodes), len(samples)) as each:
        solutions = solve_chain(samples, structures, consistency, distance, each)

    graphs = []
    lineage: dict[Any, Any] = {}  # shared, so that communities keep their labels along the chain
    for stop, fit in zip(stops, map(Fit, samples, relations, solutions), strict=True):
        graph = to_graph(nodes, fit, structure, learner="smooth_laplacians")
        graph.info.update(rows=stop, memory=fit.sample.size, looks_ahead=True)
        graph.info["notes"].append(_LOOKS_AHEAD)
        graph.time = block.times[stop - 1]
        graph.lineage = lineage
        if isinstance(frame, Source):
            frame.mark(graph)
        graphs.append(graph)
    add_all_readings(graphs, block)
    return History(graphs)


def _widened(chunk: slice, rows: int) -> slice:
    """The rows around a chunk that decide which of its series are related."""
    length = min(max(chunk.stop - chunk.start, TIED_ROWS), rows)
    centred = (chunk.start + chunk.stop - length) // 2
    start = min(max(centred, 0), rows - length)
    return slice(start, start + length)


def _tied_relations(samples: list[Sample]) -> list[Relations]:
    """Each sample's sets. A pair that is clear in one is so in all, or its tie would be cut."""
    found = [find_relations(sample) for sample in samples]
    clear = np.any([own.clear for own in found], axis=0)
    return [own._replace(clear=clear) for own in found]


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
