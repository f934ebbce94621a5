"""Edges from groups of nodes, as a graph's arrays hold them and as users see them."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphstream.errors import listing
from graphstream.typing import Array

_COLUMNS = {
    "number": np.int32,
    "target": np.int32,
    "lag": np.int32,
    "weight": float,
    "sign": np.int8,
    "p_value": float,
    "q_value": float,
}
_NAMED = 3  # members in a label
_TYPICAL = 2 / 3  # a group takes a sector's name when this share of its members is in it


def group_arrays(members: Sequence[Sequence[int]], *columns: Any) -> dict[str, Array]:
    """The entries of ``Graph.arrays`` for some group edges.

    `members` lists the nodes of each group, the most central first. The columns are each edge's
    group number, target, lag, weight, sign, p-value and q-value.
    """
    arrays = {
        f"group_{name}": np.full(len(columns[0]), column, kind)
        for (name, kind), column in zip(_COLUMNS.items(), columns, strict=True)
    }
    arrays["group_sizes"] = np.array([len(group) for group in members], np.int32)
    arrays["group_members"] = np.array([node for group in members for node in group], np.int32)
    return arrays


def group_members(arrays: Mapping[str, Array]) -> list[Array]:
    """The positions of each group's nodes."""
    if not len(arrays.get("group_sizes", ())):
        return []
    return np.split(arrays["group_members"], np.cumsum(arrays["group_sizes"])[:-1])


def group_frame(
    nodes: Sequence[Hashable], arrays: Mapping[str, Array], sectors: Mapping[Hashable, str]
) -> pd.DataFrame:
    """The group edges with names, the strongest first."""
    columns = {
        name: arrays.get(f"group_{name}", np.zeros(0, kind)) for name, kind in _COLUMNS.items()
    }
    order = np.argsort(-columns["weight"], kind="stable")
    columns = {name: column[order] for name, column in columns.items()}
    groups = [[nodes[at] for at in group.tolist()] for group in group_members(arrays)]
    labels = [group_label(group, sectors) for group in groups]
    numbers = columns.pop("number").tolist()
    targets = [nodes[at] for at in columns.pop("target").tolist()]
    members = [
        tuple(node for node in groups[number] if node != target)
        for number, target in zip(numbers, targets, strict=True)
    ]
    named = {
        "group": pd.Series([labels[number] for number in numbers], dtype=str),
        "members": pd.Series(members, dtype=object),
        "target": pd.Index(targets, tupleize_cols=False),
    }
    return pd.DataFrame(named | columns)


def group_label(members: Sequence[Hashable], sectors: Mapping[Hashable, str]) -> str:
    """A group's first members, after the name of the sector that most of them are in.

    >>> group_label("ABCDE", dict.fromkeys("ABCD", "Banks"))
    'Banks (A, B, C and 2 more)'
    """
    names = [str(node) for node in members]
    label = listing(names, _NAMED) if len(names) > _NAMED else _joined(names)
    sector, count = Counter(map(sectors.get, members)).most_common(1)[0]
    is_typical = sector is not None and count >= _TYPICAL * len(members)
    return f"{sector} ({label})" if is_typical else label


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
