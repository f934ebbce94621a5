"""Tells daily bars from intraday ones, and puts them on their trading dates."""

import calendar
from collections.abc import Hashable, Iterable, Iterator
from itertools import compress

import numpy as np
import pandas as pd

from graphstream import Block, Report
from graphstream_plugins.cleanup import report_rows

_HOUR = np.timedelta64(1, "h")
_PROBED_SERIES = 50
_PROBED_ROWS = 200
_SHORTEST_DAY = 20  # hours between two daily bars, with room for an early close
_DAILY_SHARE = 0.7  # of steps; bars twice a day reach a half at the most
_FARTHEST_EAST = 14  # hours ahead of UTC


def _is_at_midnight(block: Block) -> bool:
    times = block.times.to_numpy()
    return bool((times == times.astype("M8[D]")).all())


def are_daily(block: Block) -> bool:
    """Whether each series has its values a day or more apart."""
    if _is_at_midnight(block):
        return True
    times = block.times.to_numpy()
    hours: list[float] = []
    for present in ~np.isnan(block.values.T[:_PROBED_SERIES]):
        own_times = np.unique(times[present][:_PROBED_ROWS])
        hours += (np.diff(own_times) / _HOUR).tolist()
    return bool(hours and np.mean(np.array(hours) >= _SHORTEST_DAY) >= _DAILY_SHARE)


def eastern_series(blocks: Iterable[Block]) -> set[Hashable]:
    """The series whose midnight, written in UTC, falls on the day before.

    Their week seems to run from Sunday to Thursday.
    """
    on_sundays: set[Hashable] = set()
    on_fridays: set[Hashable] = set()
    for block in blocks:
        if _is_at_midnight(block):
            continue
        present = ~np.isnan(block.values)
        late = block.times.hour >= 24 - _FARTHEST_EAST
        weekday = block.times.day_of_week
        sunday = late & (weekday == calendar.SUNDAY)
        friday = late & weekday.isin([calendar.FRIDAY, calendar.SATURDAY])
        on_sundays.update(compress(block.nodes, present[sunday].any(axis=0)))
        on_fridays.update(compress(block.nodes, present[friday].any(axis=0)))
    return on_sundays - on_fridays


def on_trading_dates(block: Block, eastern: set[Hashable], report: Report) -> Iterator[Block]:
    """Daily bars with their trading date for a time. `eastern` series get a block of their own."""
    if _is_at_midnight(block):
        yield block
        return
    moved = block.times[block.times != block.times.normalize()]
    report_rows(report, "Daily bars were aligned on their trading date", moved)
    shifts = np.array([_FARTHEST_EAST if node in eastern else 0 for node in block.nodes])
    for shift in np.unique(shifts):
        chosen = shifts == shift
        dates = (block.times.to_numpy() + shift * _HOUR).astype("M8[D]")
        nodes = tuple(compress(block.nodes, chosen))
        part = Block(pd.DatetimeIndex(dates.astype("M8[us]")), nodes, block.values[:, chosen])
        if eastern:  # the rows of the other group are blank here
            part = part[np.flatnonzero(~np.isnan(part.values).all(axis=1))]
        if len(part):
            yield part
