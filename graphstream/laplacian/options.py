"""The structure that a user asks of a graph: checked, and turned from names into arrays."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from graphstream.core.regularizer import Regularizer, as_regularizer
from graphstream.errors import GraphstreamError, check_number
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.problem import Structure
from graphstream.typing import Array

Degree = float | Mapping[Any, float] | None
Mask: TypeAlias = pd.DataFrame | Mapping[Any, Any] | Iterable[Sequence[Any]] | None
PlainMask = dict[Any, Any] | list[Sequence[Any]] | None


def check_structure(nu: float | None, degree: Degree, components: int, sparsity: float) -> None:
    """Refuse settings that no graph could have."""
    if nu is not None:
        check_number("nu", nu, low=0, high=1e6, above=True)
    if degree is not None:
        values = degree.values() if isinstance(degree, Mapping) else [degree]
        for value in values:
            check_number("degree", value, low=1e-6, high=1e6)
    check_number("components", components, low=1, whole=True)
    check_number("sparsity", sparsity, low=0, high=100)


def check_consistency(consistency: float, regularizer: str | Regularizer) -> Regularizer:
    """Refuse a bad δ or distance, and return the distance."""
    check_number("consistency", consistency, low=0)
    return as_regularizer(regularizer)


def plain_mask(mask: Mask) -> PlainMask:
    """A mask as a dict from node to side, or a list of allowed pairs. Either can be saved.

    One that is plain already comes back as the same object, as river's `clone` expects.
    """
    if mask is None or isinstance(mask, dict):
        return mask
    if isinstance(mask, pd.Series | Mapping):
        return dict(mask.items())
    if isinstance(mask, pd.DataFrame):
        first, second = np.nonzero(mask.fillna(False).to_numpy(bool))
        return list(zip(mask.index[first].tolist(), mask.columns[second].tolist(), strict=True))
    if isinstance(mask, Iterable):
        listed = mask if isinstance(mask, list) else list(mask)
        if all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in listed):
            return listed
    raise GraphstreamError(
        "mask must be a DataFrame of flags, a list of pairs, or a dict from node to side."
    )


def structure_on(
    nodes: Sequence[Hashable],
    nu: float | None,
    degree: Degree,
    components: int,
    sparsity: float,
    mask: PlainMask,
) -> Structure:
    """The structure on these nodes. One that a mask or a dict of degrees omits may have no edge."""
    allowed = None
    if isinstance(mask, dict):
        allowed = _across_sides(nodes, mask)
    elif mask is not None:
        allowed = _listed_pairs(nodes, mask)

    if degree is None and components > 1:
        degree = 1.0  # or else the cheapest split would only cut off single nodes
    target = None
    if isinstance(degree, Mapping):
        target = np.array([degree.get(node, 0) for node in nodes], float)
        named = pairs.among(target > 0)
        allowed = named if allowed is None else allowed & named
    elif degree is not None:
        target = np.full(len(nodes), float(degree))
    return Structure(nu, target, components, sparsity, allowed)


def checked_structure(
    nodes: Sequence[Hashable],
    *,
    nu: float | None = None,
    degree: Degree = None,
    components: int = 1,
    sparsity: float = 0.0,
    mask: Mask = None,
) -> Structure:
    """The structure on nodes that are known in advance, so that to miss them all is a mistake."""
    check_structure(nu, degree, components, sparsity)
    structure = structure_on(nodes, nu, degree, components, sparsity, plain_mask(mask))
    if structure.allowed is not None and not structure.allowed.any():
        raise GraphstreamError(
            "The mask or degree leaves no pair to link. "
            f"Use the series' names, such as {nodes[0]!r}."
        )
    return structure


def _across_sides(nodes: Sequence[Hashable], sides: dict[Any, Any]) -> Array:
    side, _ = pd.factorize(pd.Series([sides.get(node) for node in nodes], dtype=object))
    has_side = side >= 0
    return pairs.condense(side[:, None] != side) & pairs.among(has_side)


def _listed_pairs(nodes: Sequence[Hashable], listed: list[Sequence[Any]]) -> Array:
    position = {node: at for at, node in enumerate(nodes)}
    unknown = len(nodes)  # a spare row and column take the pairs of other nodes
    first = [position.get(node, unknown) for node, _ in listed]
    second = [position.get(node, unknown) for _, node in listed]
    matrix = np.zeros((unknown + 1, unknown + 1), bool)
    matrix[first, second] = True
    matrix[second, first] = True
    return pairs.condense(matrix[:unknown, :unknown])
