"""One Laplacian, from a correlation matrix or from rows."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from graphstream.core.graph import Graph
from graphstream.core.source import Source
from graphstream.errors import check_choice
from graphstream.laplacian.inputs import check_fits, read_exogenous, read_rows, read_similarity
from graphstream.laplacian.options import Degree, Mask, checked_structure
from graphstream.laplacian.relations import find_relations, narrowed
from graphstream.laplacian.result import Fit, to_graph
from graphstream.laplacian.sampling.similarity import (
    FEWEST_ROWS,
    SIMILARITIES,
    is_semidefinite,
    summarise,
)
from graphstream.laplacian.solvers.single.solve import solve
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

    Here gdet is the product of the eigenvalues that are not zero.

    Parameters
    ----------
    similarity
        A labelled correlation or covariance matrix. A pair with NaN gets no edge.
    degree, components, sparsity, mask
        The structure of the graph, as for `RollingLaplacian`. For Student-t, which needs rows,
        see `fit_laplacian`.

    Returns
    -------
    Graph
        Undirected. ``info["gap"]`` bounds the objective's distance from its optimum.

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
    nodes, sample, unit = read_similarity(similarity)
    structure = checked_structure(
        nodes, degree=degree, components=components, sparsity=sparsity, mask=mask
    )
    # The sample is S / unit, whose Laplacian is L · unit.
    if structure.degree is not None:
        structure = replace(structure, degree=structure.degree * unit)
    with cores_for(len(nodes)):
        solution = solve(sample, structure)
        semidefinite = is_semidefinite(sample.similarity)
    solution.weights /= unit

    graph = to_graph(nodes, Fit(sample, None, solution), structure, learner="learn_laplacian")
    if not semidefinite:
        graph.info["notes"].append(
            "The matrix is not positive semi-definite, as happens with missing values. "
            "fit_laplacian mends that."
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
    exogenous: Sequence[Hashable] | None = None,
) -> Graph:
    """One Laplacian from all the rows of a frame or a source.

    Parameters
    ----------
    frame
        The rows, such as returns, with a column for each series and NaN for a missing value.
        A source also gives the graph its sectors and its sampling rate.
    similarity, nu, degree, components, sparsity, mask, exogenous
        As for `RollingLaplacian`.

    Returns
    -------
    Graph
        Undirected, at the time of the last row.

    Examples
    --------
    >>> import numpy as np
    >>> a, b, c = np.random.default_rng(0).normal(size=(3, 300))
    >>> frame = pd.DataFrame({"a": a, "b": a + b / 2, "c": c})
    >>> fit_laplacian(frame).edges().loc[0, ["source", "target"]].tolist()
    ['a', 'b']
    """
    check_choice("similarity", similarity, SIMILARITIES)
    block = read_rows(frame, FEWEST_ROWS)
    nodes = block.nodes
    check_fits(len(nodes))
    structure = checked_structure(
        nodes, nu=nu, degree=degree, components=components, sparsity=sparsity, mask=mask
    )
    is_exogenous = read_exogenous(exogenous, nodes)
    with cores_for(len(nodes)):
        sample = summarise(block.values, similarity, gaps=block.gaps, exogenous=is_exogenous)
        relations = find_relations(sample) if similarity == "robust" else None
        fit = Fit(sample, relations, solve(sample, narrowed(structure, relations)))
    graph = to_graph(nodes, fit, structure, learner="fit_laplacian", rows=len(block))
    graph.time = block.times[-1]
    if isinstance(frame, Source):
        frame.mark(graph)
    return graph
