"""How far apart the rows are."""

import numpy as np
import pandas as pd

from graphstream import Block
from graphstream.typing import Array

_PROBED_ROWS = 256
_FEWEST_STEPS = 10  # that show an even pace
_SHORTEST_STEP = 1e-6  # seconds; the resolution of stamps
_LONGEST_STEP = 0.101  # seconds; ten rows a second, with room for rounding
_MOST_JITTER = 0.5  # of a step, as when times are rounded to milliseconds


def all_times(blocks: list[Block]) -> pd.Index:
    """The times of one block after another."""
    first, *rest = (block.times for block in blocks)
    return first.append(rest) if rest else first


def as_numbers(times: pd.Index) -> Array:
    """Times as plain numbers in their own unit, without a copy."""
    return times.asi8 if isinstance(times, pd.DatetimeIndex) else times.to_numpy()


def steps_between(times: pd.Index) -> Array:
    """From each time to the next, in seconds for stamps."""
    if isinstance(times, pd.DatetimeIndex):
        return np.diff(times.as_unit("us").asi8 / 1e6)
    return np.diff(times.to_numpy())


def is_rising(times: pd.Index) -> bool:
    """Whether each time is later than the one before."""
    numbers = as_numbers(times)
    return bool((numbers[1:] > numbers[:-1]).all())


def sampling_rate(times: pd.Index) -> float | None:
    """Rows a second, where times in seconds or stamps rise evenly, ten times a second or more.

    Examples
    --------
    >>> sampling_rate(pd.Index(np.arange(100) / 160))
    160.0
    """
    steps = steps_between(times[:_PROBED_ROWS])
    if len(steps) < _FEWEST_STEPS:
        return None
    step = steps.mean()
    if not _SHORTEST_STEP < step < _LONGEST_STEP or np.ptp(steps) > _MOST_JITTER * step:
        return None
    return float(f"{1 / step:.4g}")
