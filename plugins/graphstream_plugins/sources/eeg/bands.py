"""Reads the option `band`."""

import re
from collections.abc import Iterable

import graphstream as gs

_RANGE = re.compile(r"(\d+\.?\d*) *[-–] *(\d+\.?\d*) *(hz)?")


def read_bands(given: str | Iterable[str], rate: float) -> dict[str, list[float]]:
    """The low and high Hz of each band.

    >>> read_bands("alpha, 15-20", rate=128)
    {'alpha': [8.0, 13.0], '15-20': [15.0, 20.0]}
    """
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = str(given).split(",")
    usual = gs.analysis.BANDS
    nyquist = rate / 2
    bands = {}
    for part in given:
        name = str(part).strip().lower()
        if name in usual:
            low, high = usual[name]
            high = min(high, nyquist)
        elif found := _RANGE.fullmatch(name):
            low = float(found[1])
            high = float(found[2])
        else:
            raise gs.GraphstreamError(
                f"{name!r} is no band. Give Hz, as in 8-12, or one of: {', '.join(usual)}."
            )
        if not low < high <= nyquist:
            raise gs.GraphstreamError(
                f"The band {name} must run upwards, within 0 to {nyquist:g} Hz: half the rate."
            )
        bands[name] = [low, high]
    return bands
