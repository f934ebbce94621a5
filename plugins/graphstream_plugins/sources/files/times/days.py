"""Tells daily bars from intraday ones, and puts them on their trading dates."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import compress

import numpy as np
import pandas as pd

from graphstream import Block, Report
from graphstream_plugins.cleanup import report_rows

_HOUR = np.timedelta64(1, "h")


def _at_midnight(block: Block) -> bool:
    times = block.times.to_numpy()
    return bool((times == times.astype("M8[D]")).all())


def are_daily(block: Block) -> bool:
    """Whether each series has its values a day or more apart."""
    if _at_midnight(block):
        return True
    times = block.times.to_numpy()
    steps = [
        np.diff(np.unique(times[column][:200])) / _HOUR for column in ~np.isnan(block.values.T[:50])
    ]
    hours = np.concatenate([[], *steps])
    return len(hours) > 0 and bool(np.mean(hours >= 20) >= 0.7)


def eastern(blocks: Iterable[Block]) -> set[Hashable]:
    """The series whose midnight, written in UTC, falls on the day before. They have Sundays, and no Fridays."""
    sundays: set[Hashable] = set()
    fridays: set[Hashable] = set()
    for block in (block for block in blocks if not _at_midnight(block)):
        present, late, weekday = (
            ~np.isnan(block.values),
            block.times.hour >= 10,
            block.times.day_of_week,
        )
        sundays.update(compress(block.nodes, present[late & (weekday == 6)].any(0)))
        fridays.update(compress(block.nodes, present[late & weekday.isin([4, 5])].any(0)))
    return sundays - fridays


def on_dates(block: Block, east: set[Hashable], report: Report) -> Iterator[Block]:
    """Daily bars with their trading date for a time. The `east` series get a block of their own."""
    if _at_midnight(block):
        yield block
        return
    report_rows(
        report,
        "Daily bars were aligned on their trading date",
        block.times[block.times != block.times.normalize()],
    )
    hours = np.array([14 if node in east else 0 for node in block.nodes])
    for shift in np.unique(hours):
        dates = pd.DatetimeIndex(
            (block.times.to_numpy() + shift * _HOUR).astype("M8[D]").astype("M8[us]")
        )
        part = Block(
            dates, tuple(compress(block.nodes, hours == shift)), block.values[:, hours == shift]
        )
        if len(part := part[np.flatnonzero(~np.isnan(part.values).all(1))] if east else part):
            yield part
