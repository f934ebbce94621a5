"""Where electrodes of the 10-20 and 10-10 systems lie on a head seen from above, nose up."""

import math
import re
from collections.abc import Hashable, Sequence

import numpy as np

from graphstream.typing import Array

# Steps of a tenth of the way from the nose to the back of the head, forward of the crown.
_ROWS = {
    "FP": 4, "AF": 3, "F": 2, "FC": 1, "FT": 1, "C": 0,
    "T": 0, "CP": -1, "TP": -1, "P": -2, "PO": -3, "O": -4,
}  # fmt: skip
_OLDER = {"T3": "T7", "T4": "T8", "T5": "P7", "T6": "P8"}
_NAME = re.compile(rf"(?:EEG )?({'|'.join(_ROWS)})(Z|10|[1-9])(?:\.*|-(?:REF|LE|AVG|[AM][12]))")
_RIM = 0.8  # the radius of the line through Fpz, T7 and Oz
_STEPS_TO_RIM = 4  # from the crown, in any direction
_FEWEST_ELECTRODES = 3
_LEAST_SHARE = 0.7  # of the channels; a recording often has a few others, such as ECG and EOG
_OTHERS_Y = -1.03  # just below the head
_OTHERS_SPACING = 0.25


def electrodes(nodes: Sequence[Hashable]) -> Array | None:
    """Places as complex numbers, with other channels in a row below the head.

    None unless most of the names are electrodes.
    """
    places = np.array([_place(str(node).upper()) for node in nodes], complex)
    _, first_at_each_place = np.unique(places, return_index=True)
    known = np.zeros(len(places), bool)
    known[first_at_each_place] = True
    known &= ~np.isnan(places)
    if known.sum() < max(_FEWEST_ELECTRODES, _LEAST_SHARE * len(places)):
        return None
    others = np.count_nonzero(~known)
    spacing = min(_OTHERS_SPACING, 2 / (others + 1))
    places[~known] = (np.arange(others) - (others - 1) / 2) * spacing + 1j * _OTHERS_Y
    return places


def _place(name: str) -> complex:
    match = _NAME.fullmatch(name)
    if not match:
        return math.nan
    letters, digits = match.groups()
    if letters + digits in _OLDER:
        return _place(_OLDER[letters + digits])
    row = _ROWS[letters]
    number = 0 if digits == "Z" else int(digits)
    across = (number + 1) // 2 / _STEPS_TO_RIM  # from the midline to the rim
    if number and abs(row) == _STEPS_TO_RIM:  # Fp1, Fp2, O1 and O2 lie on the rim
        across = max(across, 1)
    side = -1 if number % 2 else 1  # odd numbers are on the left
    # A row bends from its place on the midline to its place on the rim.
    rim_angle = row * math.pi / 10
    midline_y = row / _STEPS_TO_RIM
    x = side * across * math.cos(rim_angle)
    y = midline_y + (math.sin(rim_angle) - midline_y) * across**2
    return _RIM * complex(x, y)
