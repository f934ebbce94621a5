"""The length of a bar, and the range of bars to ask for.

Times are seconds since 1970. An intraday bar is labelled by its start, and a daily one by midnight in UTC on its
local trading date.
"""

import datetime
import math
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

import graphstream as gs
from graphstream.errors import check_choice

DAY = 86_400
_UNITS = {"d": 1, "wk": 7, "mo": 30.44, "y": 365.25}


@dataclass(frozen=True)
class Interval:
    """A bar's length in seconds. In days: how far back Yahoo keeps it, the most in one request, and the default."""

    name: str
    step: int
    kept: int
    at_once: int
    usual: int

    @property
    def daily(self) -> bool:
        return self.step == DAY

    def earliest(self, now: float) -> int:
        """The first time that Yahoo will still serve when a slow request arrives."""
        return (int(now) // DAY + 1 - self.kept) * DAY + 3600


_INTERVALS = {
    "1m": Interval("1m", 60, 30, 7, 7),
    **{f"{minutes}m": Interval(f"{minutes}m", 60 * minutes, 60, 61, 59) for minutes in (2, 5, 15, 30, 90)},
    **dict.fromkeys(("1h", "60m"), Interval("1h", 3600, 730, 731, 365)),
    "1d": Interval("1d", DAY, 36_000, 36_500, 1826),
}


def interval_named(name: str) -> Interval:
    check_choice("interval", name, _INTERVALS)
    return _INTERVALS[name]


def span(interval: Interval, start: Any, end: Any, period: Any, now: float, report: gs.Report) -> tuple[int, float]:
    """The times from which, and up to which, bars are wanted. Without `end`, the second is infinite."""
    if start is not None and period is not None:
        raise gs.GraphstreamError("Give start or period, not both.")
    stop = math.inf if end is None else _moment("end", end, interval)
    earliest = interval.earliest(now)
    if start is not None:
        first = _moment("start", start, interval)
        if first >= min(stop, now + DAY * interval.daily):
            raise gs.GraphstreamError(f"start ({start}) must be in the past, and before end.")
    elif period == "max":
        first = earliest
    else:
        first = int(min(stop, now) // DAY - (interval.usual if period is None else _days(period))) * DAY
    limit = f"Yahoo keeps {interval.name} bars for {interval.kept:,} days"
    if stop <= earliest:
        raise gs.GraphstreamError(f"{limit}, and end is before that. Give later dates, or a longer interval.")
    if first < earliest and (start is not None or period is not None):
        report.add(f"{limit}, so they start on {pd.Timestamp(earliest, unit='s').date()}")
    return max(first, earliest), stop


def _moment(name: str, given: Any, interval: Interval) -> int:
    try:
        moment = datetime.datetime.fromisoformat(str(given).strip())
    except ValueError:
        raise gs.GraphstreamError(f"{name} must be like 2024-01-31 or 2024-01-31T14:30, not {given!r:.40}.") from None
    if interval.daily:
        moment = datetime.datetime.combine(moment.date(), datetime.time())
    return int(moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp())


def _days(period: Any) -> int:
    if not (parts := re.fullmatch(r"([1-9]\d{0,5})(d|wk|mo|y)", str(period))):
        raise gs.GraphstreamError(f"period must be like 10d, 4wk, 6mo, 2y or max, not {period!r:.40}.")
    return round(int(parts[1]) * _UNITS[parts[2]])
