"""Turns a solution into a `Graph`, with notes on all that the user should know."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from graphstream.core.graph import Graph, edge_table
from graphstream.laplacian.options import Form
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.similarity import Sample
from graphstream.laplacian.solvers.single.solve import Solution
from graphstream.laplacian.solvers.start import find_groups

_NAMED = 10  # names in one note


def to_graph(nodes: Sequence[Hashable], sample: Sample, form: Form, solution: Solution, **info: Any) -> Graph:
    """The graph of a solution, with further facts for its `info`."""
    first, second = pairs.ends(len(nodes))
    edges = np.flatnonzero(solution.weights > 0)
    table = edge_table(first[edges], second[edges], 0, solution.weights[edges], False)
    gap = solution.gap if np.isfinite(solution.gap) else None
    notes = _about_data(nodes, sample, solution) + _about_solve(form, solution)
    return Graph(nodes, table, False, info={"notes": notes, "gap": gap, "certified": solution.certified, **info})


def _about_data(nodes: Sequence[Hashable], sample: Sample, solution: Solution) -> list[str]:
    notes = []
    if len(solution.twins):
        first, second = (end[solution.twins] for end in pairs.ends(len(nodes)))
        twins = _list([f"{nodes[i]} and {nodes[j]}" for i, j in zip(first, second, strict=True)])
        notes.append(f"These series move as one, so the weight between them is capped: {twins}.")
    if not solution.present.all():
        lonely = ~(solution.present | sample.constant | sample.scarce)
        for flags, cause in (
            (sample.constant, "are constant"),
            (sample.scarce, "have too few values"),
            (lonely, "have no partner that is allowed and seen on the same rows"),
        ):
            if names := [nodes[i] for i in np.flatnonzero(flags).tolist()]:
                notes.append(f"These series {cause}, so they get no edge: {_list(names)}.")
    return notes


def _about_solve(form: Form, solution: Solution) -> list[str]:
    notes, nodes = [], len(solution.present)
    if not solution.certified:
        cause = "" if form.degree is None else " Check that the allowed edges can give these degrees."
        bound = f"up to {solution.gap:.2g} a row" if np.isfinite(solution.gap) else "an unknown distance"
        notes.append(f"The solver missed its certificate: this graph is {bound} from the optimum.{cause}")
    if form.components > 1 and solution.present.any():
        found = len(np.unique(find_groups(solution.weights > 0, nodes)[solution.present]))
        if found != form.components:
            notes.append(f"The graph has {found} components, not {form.components}: these series allow no other split.")
    return notes


def _list(names: Sequence[Hashable]) -> str:
    rest = f", and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(map(str, names[:_NAMED])) + rest
