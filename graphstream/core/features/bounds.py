"""Keeps each row of features finite, and short enough for gradient descent."""

from collections.abc import Hashable, Iterable

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

# River's LinearRegression moves its prediction of a row x by 0.02 · (‖x‖² + 1) times the error.
# Up to this length it never overshoots, and from 10 on it diverges.
LONGEST_ROW = 7.0
_LARGEST = 1e100  # so that sums of squares stay finite


def families(names: Iterable[str], nodes: Iterable[Hashable]) -> Array:
    """A number for each feature, shared by those whose names differ only in the node.

    The features that name no node make one family.

    Examples
    --------
    >>> families(["error_a", "error_b", "a_to", "b_to", "surprise"], ["a", "b"]).tolist()
    [0, 0, 1, 1, 2]
    """
    labels = {str(node) for node in nodes}
    numbers: dict[str, int] = {}
    patterns = [_pattern(str(name), labels) for name in names]
    return np.array([numbers.setdefault(pattern, len(numbers)) for pattern in patterns], np.int64)


def _pattern(name: str, labels: set[str]) -> str:
    """The name with a star for the node at its end or its start. Empty if it has none."""
    cuts = [at for at, letter in enumerate(name) if letter == "_"]
    for cut in cuts:
        if name[cut + 1 :] in labels:
            return f"{name[:cut]}_*"
    for cut in reversed(cuts):
        if name[:cut] in labels:
            return f"*{name[cut:]}"
    return ""


@compiled
def bound(features: Array, family: Array) -> None:
    """Replace what is not finite by 0, and shorten each row to `LONGEST_ROW`, in place.

    Only a row's longest families shrink, each as a whole and all to the same length. So nodes
    keep their proportions, and a thousand errors do not drown one surprise.
    """
    squares = np.zeros(len(family))  # the squared length of each family
    for row in features:
        squares[:] = 0.0
        for at in range(len(row)):
            value = min(max(row[at], -_LARGEST), _LARGEST) if np.isfinite(row[at]) else 0.0
            row[at] = value
            squares[family[at]] += value * value
        if squares.sum() > LONGEST_ROW**2:
            ceiling = _ceiling(squares[: family.max() + 1])
            for at in range(len(row)):
                if squares[family[at]] > ceiling:
                    row[at] *= np.sqrt(ceiling / squares[family[at]])


@compiled
def _ceiling(squares: Array) -> float:
    """The level at which to cut squared lengths, so that they add up to `LONGEST_ROW` squared."""
    ceiling = 0.0
    while True:  # each turn frees the families that fit, and shares out what they leave
        room = LONGEST_ROW**2
        cut = 0
        for square in squares:
            if square <= ceiling:
                room -= square
            else:
                cut += 1
        if cut == 0 or room / cut <= ceiling:
            return ceiling
        ceiling = room / cut
