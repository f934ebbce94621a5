"""Where EEG electrodes lie on a head seen from above, nose up, by their names in the 10-20 and 10-10 systems."""

import math
import re
from collections.abc import Hashable, Sequence

import numpy as np

from graphstream.typing import Array

_ROWS = {"FP": 4, "AF": 3, "F": 2, "FC": 1, "FT": 1, "C": 0, "T": 0, "CP": -1, "TP": -1, "P": -2, "PO": -3, "O": -4}
_OLDER = {"T3": "T7", "T4": "T8", "T5": "P7", "T6": "P8"}
_NAME = re.compile(rf"(?:EEG )?({'|'.join(_ROWS)})(Z|10|[1-9])(?:\.*|-(?:REF|LE|AVG|[AM][12]))")
_RIM = 0.8  # the radius of the line through Fpz, T7 and Oz


def electrodes(nodes: Sequence[Hashable]) -> Array | None:
    """Places as complex numbers, with other channels in a row below. None unless most of the names are electrodes."""
    places = np.array([_place(str(node).upper()) for node in nodes], complex)
    known = np.zeros(len(places), bool)
    known[np.unique(places, return_index=True)[1]] = True
    known &= ~np.isnan(places)
    if known.sum() < max(3, 0.7 * len(places)):
        return None
    others = np.count_nonzero(~known)
    places[~known] = (np.arange(others) - (others - 1) / 2) * min(0.25, 2 / (others + 1)) - 1.03j
    return places


def _place(name: str) -> complex:
    if not (match := _NAME.fullmatch(name)):
        return math.nan
    if match[1] + match[2] in _OLDER:
        return _place(_OLDER[match[1] + match[2]])
    row, number = _ROWS[match[1]], 0 if match[2] == "Z" else int(match[2])
    across = (number + 1) // 2 / 4  # from the midline to the rim
    if number and abs(row) == 4:
        across = max(across, 1)
    angle = row * math.pi / 10
    side = -1 if number % 2 else 1
    return _RIM * complex(side * across * math.cos(angle), row / 4 + (math.sin(angle) - row / 4) * across**2)
