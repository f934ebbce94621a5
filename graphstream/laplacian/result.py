"""Turns a solution into a `Graph`, with notes on all that the user should know."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from graphstream.core.graph import Graph, edge_table
from graphstream.errors import listing
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.connectivity import label_components
from graphstream.laplacian.solvers.problem import Solution, Structure
from graphstream.laplacian.solvers.similarity import Sample

_NAMED = 10  # names in one note


def to_graph(
    nodes: Sequence[Hashable], sample: Sample, structure: Structure, solution: Solution, **info: Any
) -> Graph:
    """The graph of a solution, with further facts for its `info`."""
    first, second = pairs.ends(len(nodes))
    edges = np.flatnonzero(solution.weights > 0)
    table = edge_table(first[edges], second[edges], 0, solution.weights[edges], False)
    facts = {
        "notes": _notes_on_data(nodes, sample, solution) + _notes_on_solve(structure, solution),
        "gap": solution.gap if np.isfinite(solution.gap) else None,  # JSON has no infinity
        "certified": solution.certified,
    }
    return Graph(nodes, table, directed=False, info=facts | info)


def empty_graph() -> Graph:
    """The graph of a learner that has seen no series."""
    nothing = np.zeros(0)
    table = edge_table(nothing, nothing, 0, nothing, False)
    return Graph([], table, directed=False, info={"notes": ["No series yet."]})


def _notes_on_data(nodes: Sequence[Hashable], sample: Sample, solution: Solution) -> list[str]:
    notes = []
    if len(solution.twins):
        first, second = pairs.ends(len(nodes))
        twins = [f"{nodes[first[e]]} and {nodes[second[e]]}" for e in solution.twins]
        named = listing(twins, _NAMED)
        notes.append(f"These series move as one, so the weight between them is capped: {named}.")
    if solution.present.all():
        return notes

    alone = ~(solution.present | sample.constant | sample.scarce)
    causes = {
        "are constant": sample.constant,
        "have too few values": sample.scarce,
        "have no partner that is allowed and seen on the same rows": alone,
    }
    for cause, marked in causes.items():
        if marked.any():
            named = listing([nodes[i] for i in np.flatnonzero(marked).tolist()], _NAMED)
            notes.append(f"These series {cause}, so they get no edge: {named}.")
    return notes


def _notes_on_solve(structure: Structure, solution: Solution) -> list[str]:
    notes = []
    if not solution.certified:
        distance = "an unknown distance"
        if np.isfinite(solution.gap):
            distance = f"up to {solution.gap:.2g} a row"
        note = f"The solver missed its certificate: this graph is {distance} from the optimum."
        if structure.degree is not None:
            note += " Check that the allowed edges can give these degrees."
        notes.append(note)
    if structure.components > 1 and solution.present.any():
        labels = label_components(solution.weights > 0, len(solution.present))
        found = len(np.unique(labels[solution.present]))
        if found != structure.components:
            notes.append(
                f"The graph has {found} components, not {structure.components}: "
                "these series allow no other split."
            )
    return notes
