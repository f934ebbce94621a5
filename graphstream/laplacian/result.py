"""Turns a solution into a `Graph`, with notes on all that the user should know."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphstream.core.graph import Graph, edge_table
from graphstream.errors import listing
from graphstream.laplacian.relations import Relations
from graphstream.laplacian.sampling.similarity import Sample
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.connectivity import label_components
from graphstream.laplacian.solvers.problem import Solution, Structure

_NAMED = 10  # names in one note


class Fit(NamedTuple):
    """A window, and its graph. Without `relations`, no pair was tested."""

    sample: Sample
    relations: Relations | None
    solution: Solution


def to_graph(nodes: Sequence[Hashable], fit: Fit, structure: Structure, **info: Any) -> Graph:
    """The graph of a solution, with further facts for its `info`."""
    solution = fit.solution
    edges = np.flatnonzero(solution.weights > 0)
    first, second = (end[edges] for end in pairs.ends(len(nodes)))
    sign = np.sign(fit.sample.similarity[first, second]).astype(np.int8)
    table = edge_table(first, second, 0, solution.weights[edges], False, sign=sign)
    facts = {
        "notes": _notes_on_data(nodes, fit) + _notes_on_solve(structure, solution),
        "gap": solution.gap if np.isfinite(solution.gap) else None,  # JSON has no infinity
        "certified": solution.certified,
    }
    return Graph(nodes, table, directed=False, info=facts | info)


def empty_graph() -> Graph:
    """The graph of a learner that has seen no series."""
    nothing = np.zeros(0)
    table = edge_table(nothing, nothing, 0, nothing, False, sign=nothing.astype(np.int8))
    return Graph([], table, directed=False, info={"notes": ["No series yet."]})


def _notes_on_data(nodes: Sequence[Hashable], fit: Fit) -> list[str]:
    sample, relations, solution = fit
    notes = []
    if len(solution.twins):
        first, second = pairs.ends(len(nodes))
        twins = [f"{nodes[first[e]]} and {nodes[second[e]]}" for e in solution.twins]
        named = listing(twins, _NAMED)
        notes.append(f"These series move as one, so the weight between them is capped: {named}.")

    unrelated = np.zeros(len(nodes), bool)
    if relations and np.count_nonzero(sample.usable) > 1:
        unrelated = sample.usable & relations.unrelated
    unlinked = unrelated & ~solution.present
    alone = sample.usable & ~solution.present & ~unrelated
    if relations and unlinked.any() and (unlinked == sample.usable).all():
        notes.append(
            "No series moves with another beyond chance, so there is no edge. That would take a "
            f"positive correlation of {relations.bar:.2f} or more, beyond each series' own past."
        )
        unlinked = np.zeros(len(nodes), bool)

    controlled = np.zeros(len(nodes), bool)
    controlled[sample.adjustment.controls] = True
    causes = {
        "are constant, so they get no edge": sample.constant & ~sample.exogenous,
        "have too few values, so they get no edge": sample.scarce & ~sample.exogenous,
        "are exogenous, so they are taken out of the others and get no edge": controlled,
        "are exogenous, but too scarce or constant to control for": sample.exogenous & ~controlled,
        "move with no other beyond chance, so they get no edge": unlinked,
        "move with no other beyond chance, and have edges only since degrees are fixed": (
            unrelated & solution.present
        ),
        "have no partner that is allowed and seen on the same rows, so they get no edge": alone,
    }
    for cause, marked in causes.items():
        if marked.any():
            named = listing([nodes[i] for i in np.flatnonzero(marked).tolist()], _NAMED)
            notes.append(f"These series {cause}: {named}.")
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
