"""The structure that a user asks of a graph, checked, and turned from names into arrays."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from graphstream.core.regularizer import Regularizer, as_regularizer
from graphstream.errors import GraphstreamError, check_number
from graphstream.laplacian.solvers import pairs
from graphstream.typing import Array

Degree = float | Mapping[Any, float] | None
Mask: TypeAlias = pd.DataFrame | Mapping[Any, Any] | Iterable[Sequence[Any]] | None


@dataclass(frozen=True)
class Form:
    """The structure of a graph on given nodes. See `RollingLaplacian` for the meaning of each field."""

    nu: float | None = None
    degree: Array | None = None  # of each node
    components: int = 1
    sparsity: float = 0.0
    allowed: Array | None = None  # of each pair


def check_form(nu: float | None, degree: Degree, components: int, sparsity: float) -> None:
    """Refuse settings that no graph could have."""
    if nu is not None:
        check_number("nu", nu, 0, 1e6, above=True)
    for value in degree.values() if isinstance(degree, Mapping) else [] if degree is None else [degree]:
        check_number("degree", value, 1e-6, 1e6)
    check_number("components", components, 1, whole=True)
    check_number("sparsity", sparsity, 0, 100)


def check_consistency(consistency: float, regularizer: str | Regularizer) -> Regularizer:
    """Refuse a bad δ or distance, and return the distance."""
    check_number("consistency", consistency, 0)
    return as_regularizer(regularizer)


def plain_mask(mask: Mask) -> Any:
    """A mask as a dict from node to side, or a list of allowed pairs. Either can be saved."""
    if mask is None or isinstance(mask, dict):
        return mask
    if isinstance(mask, pd.Series | Mapping):
        return dict(mask.items())
    if isinstance(mask, pd.DataFrame):
        first, second = np.nonzero(mask.fillna(False).to_numpy(bool))
        return list(zip(mask.index[first].tolist(), mask.columns[second].tolist(), strict=True))
    listed = mask if isinstance(mask, list) else list(mask) if isinstance(mask, Iterable) else [mask]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in listed):
        raise GraphstreamError("mask must be a DataFrame of flags, a list of pairs, or a dict from node to side.")
    return listed


def resolve_form(
    nodes: Sequence[Hashable], nu: float | None, degree: Degree, components: int, sparsity: float, mask: Any
) -> Form:
    """The form on these nodes. A node that a mask or a dict of degrees leaves out may have no edge."""
    allowed = None if mask is None else _allowed(nodes, mask)
    target = None
    if isinstance(degree, Mapping):
        target = np.array([degree.get(node, 0) for node in nodes], float)
        named = pairs.condense(np.outer(target, target) > 0)
        allowed = named if allowed is None else allowed & named
    elif degree is not None or components > 1:
        target = np.full(len(nodes), 1.0 if degree is None else float(degree))
    return Form(nu, target, components, sparsity, allowed)


def fixed_form(
    nodes: Sequence[Hashable], nu: float | None, degree: Degree, components: int, sparsity: float, mask: Mask
) -> Form:
    """The checked form on nodes that are all known in advance, so that a mask which misses them is a mistake."""
    check_form(nu, degree, components, sparsity)
    form = resolve_form(nodes, nu, degree, components, sparsity, plain_mask(mask))
    if form.allowed is not None and not form.allowed.any():
        raise GraphstreamError(
            f"The mask or degree leaves no pair to link. Use the series' names, such as {nodes[0]!r}."
        )
    return form


def _allowed(nodes: Sequence[Hashable], mask: Any) -> Array:
    if isinstance(mask, dict):
        side = pd.factorize(pd.Series([mask.get(node) for node in nodes], dtype=object))[0]
        return pairs.condense((side[:, None] != side) & (side[:, None] >= 0) & (side >= 0))
    position = {node: at for at, node in enumerate(nodes)}
    matrix = np.zeros((len(nodes) + 1,) * 2, bool)
    matrix[[position.get(node, -1) for node, _ in mask], [position.get(node, -1) for _, node in mask]] = True
    return pairs.condense((matrix | matrix.T)[:-1, :-1])
