"""Gives a week or a month one row, where its series are dated on different days of it."""

import calendar

import numpy as np
import pandas as pd

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.sources.files.rows.align import merge

# The usual days between a series' values, for each of pandas' periods.
_DAYS_APART = {"W-SUN": (6, 8), "M": (27, 35), "Q": (85, 98), "Y": (360, 371)}
_STRAY_SHARE = 0.1  # of rows, which a holiday may move to another weekday
_PROBED_VALUES = 12  # of a series


class Calendar:
    """The weeks, months, quarters or years of a table. Each goes by its earliest date."""

    def __init__(self, frequency: str):
        self._frequency = frequency
        self._dates: dict[pd.Period, pd.Timestamp] = {}

    def align(self, blocks: list[Block], report: Report) -> Block:
        """The next rows, with one for each period."""
        report.add("The days of each week or month, the pace of these series, were put on one row")
        block = merge(blocks, report)
        periods = block.times.to_period(self._frequency)
        filled = ~np.isnan(block.values).all(axis=1)
        kept = filled | ~periods.isin(periods[filled])  # a blank period stays, as a missing row
        block = block[kept]
        periods = periods[kept]
        pairs = zip(periods, block.times, strict=True)
        dates = pd.DatetimeIndex([self._dates.setdefault(period, date) for period, date in pairs])
        return merge([Block(dates.as_unit(block.times.unit), block.nodes, block.values)], report)


def find_calendar(blocks: list[Block]) -> Calendar | None:
    """The calendar of dated series that all have one slow pace, but not the same days."""
    if not _may_be_slow(blocks):
        return None
    block = merge(blocks, Report())
    present = ~np.isnan(block.values)
    frequencies = {_frequency(block.times[rows]) for rows in present.T if rows.sum() > 1}
    if len(frequencies) != 1 or (frequency := frequencies.pop()) is None:
        return None
    dates = block.times[present.any(axis=1)]
    on_fridays = np.mean(dates.day_of_week == calendar.FRIDAY)
    if frequency == "W-SUN" and on_fridays < _STRAY_SHARE:
        frequency = "W-SAT"  # beside dates that start a week, a Sunday starts it too
    periods = block.times.to_period(frequency)
    return Calendar(frequency) if _share_a_period(periods, present) else None


def _may_be_slow(blocks: list[Block]) -> bool:
    """A quick look at the first series, which clears most tables."""
    if not (blocks and blocks[0].nodes):
        return False
    first = blocks[0]
    dates = first.times[~np.isnan(first.values[:, 0])]
    return len(dates) < 2 or _frequency(dates) is not None


def _frequency(dates: pd.DatetimeIndex) -> str | None:
    steps = np.abs(np.diff(dates[:_PROBED_VALUES].to_numpy())) / np.timedelta64(1, "D")
    usual = np.sort(steps)[(len(steps) - 1) // 2]
    fitting = (name for name, (fewest, most) in _DAYS_APART.items() if fewest <= usual <= most)
    return next(fitting, None)


def _share_a_period(periods: pd.PeriodIndex, present: Array) -> bool:
    """Whether two rows of one period hold different series, or one is blank."""
    same_period = periods[1:] == periods[:-1]
    no_series_twice = ~(present[1:] & present[:-1]).any(axis=1)
    return bool((same_period & no_series_twice).any())
