"""The response curves that a graph carries."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from graphstream.typing import Array, Edges

CURVE_GRID = np.linspace(-3, 3, 25)
"""The values of a source, in deviations from its centre, at which learners give their curves.

Examples
--------
>>> CURVE_GRID[::6].tolist()
[-3.0, -1.5, 0.0, 1.5, 3.0]
"""


class Response(NamedTuple):
    """What each of the source's `values` adds to the target: `effects` is (values, lags)."""

    values: Array
    lags: Array
    effects: Array


def response(table: Edges, arrays: Mapping[str, Array], source: int, target: int) -> Response:
    """The curves between the nodes at two positions, in the series' own units."""
    rows = np.flatnonzero((table["source"] == source) & (table["target"] == target))
    rows = rows[np.argsort(table["lag"][rows])]
    values = arrays["centre"][source] + arrays["spread"][source] * arrays["curve_grid"]
    effects = arrays["curves"][rows].T * arrays["spread"][target]
    return Response(values, table["lag"][rows], effects)
