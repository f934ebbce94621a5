"""Leaves out the last rows of a table if their year is mistyped."""

import numpy as np
import pandas as pd

from graphstream import Block, Report
from graphstream_plugins.cleanup import report_rows
from graphstream_plugins.sources.files.times.spacing import steps_between

MISTYPED = "Rows dated far in the future were left out, as their year must be mistyped"
_MOST_ROWS = 5  # more are a simulation or a forecast
_SHORTEST_LEAP = 300 * 86_400  # seconds; a wrong year moves a date by more
_LEAP_FACTOR = 3  # times the step before, so that yearly rows make no leap


def without_mistyped(block: Block, earlier: pd.Index | None, report: Report) -> Block:
    """Rising rows, less the last few if they leap into the future.

    Learning such a row would make every true one after it seem late. `earlier` holds the times
    just before the block.
    """
    if not (len(block) and isinstance(block.times, pd.DatetimeIndex)):
        return block
    now = pd.Timestamp.now(block.times.tz)
    if block.times[-1] <= now:
        return block
    times = block.times[-_MOST_ROWS - 2 :]
    if earlier is not None and len(times) == len(block):
        times = earlier[earlier < times[0]].append(times)
    steps = steps_between(times)
    steps_before = np.append(0, steps)[:-1]
    leaps = (steps > np.maximum(_SHORTEST_LEAP, _LEAP_FACTOR * steps_before)) & (times[1:] > now)
    leaps[:1] = False  # the first step only shows the usual one
    if not leaps.any():
        return block
    mistyped = block.times >= times[1:][leaps][0]
    report_rows(report, MISTYPED, block.times[mistyped])
    return block[~mistyped]
