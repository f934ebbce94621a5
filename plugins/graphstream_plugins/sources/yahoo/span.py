"""The length of a bar, and the range of bars to ask for."""

import datetime
import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

import graphstream as gs
from graphstream.errors import check_choice

MINUTE = 60
HOUR = 3600
DAY = 86_400

_PERIOD = re.compile(r"(?P<count>[1-9]\d{0,5})(?P<unit>d|wk|mo|y)")
_DAYS_IN = {"d": 1, "wk": 7, "mo": 30.44, "y": 365.25}


@dataclass(frozen=True)
class Interval:
    """A length of bar, with Yahoo's limits on it.

    Attributes
    ----------
    name
        Yahoo's name for it.
    step
        The length in seconds.
    kept_days
        How far back Yahoo keeps such bars.
    request_days
        The most that one request may cover.
    default_days
        The period, where the user gives none.
    """

    name: str
    step: int
    kept_days: int
    request_days: int
    default_days: int

    @property
    def daily(self) -> bool:
        """Whether a bar is a whole trading day."""
        return self.step == DAY

    def earliest(self, now: float) -> int:
        """The first time that Yahoo will still serve when a slow request arrives."""
        first_whole_day = int(now) // DAY + 1 - self.kept_days
        return first_whole_day * DAY + HOUR


def _minutes(count: int) -> Interval:
    return Interval(f"{count}m", count * MINUTE, kept_days=60, request_days=61, default_days=59)


_HOURLY = Interval("1h", HOUR, kept_days=730, request_days=731, default_days=365)
_INTERVALS = {
    "1m": Interval("1m", MINUTE, kept_days=30, request_days=7, default_days=7),
    "2m": _minutes(2),
    "5m": _minutes(5),
    "15m": _minutes(15),
    "30m": _minutes(30),
    "90m": _minutes(90),
    "1h": _HOURLY,
    "60m": _HOURLY,
    "1d": Interval("1d", DAY, kept_days=36_000, request_days=36_500, default_days=1826),
}


def interval_named(name: str) -> Interval:
    """The interval that a user names, such as ``"5m"``."""
    check_choice("interval", name, _INTERVALS)
    return _INTERVALS[name]


class Span(NamedTuple):
    """The times from which, and up to which, bars are wanted. An open end is infinite."""

    start: int
    end: float


@dataclass(frozen=True)
class SpanOptions:
    """The range as the user gave it. What it means depends on the time at which it is read."""

    start: Any
    end: Any
    period: Any

    def resolve(self, interval: Interval, now: float, report: gs.Report) -> Span:
        """The part of the range that Yahoo still has."""
        if self.start is not None and self.period is not None:
            raise gs.GraphstreamError("Give start or period, not both.")
        end = math.inf if self.end is None else _parse_time("end", self.end, interval)
        start = self._start(interval, end, now)

        earliest = interval.earliest(now)
        limit = f"Yahoo keeps {interval.name} bars for {interval.kept_days:,} days"
        if end <= earliest:
            raise gs.GraphstreamError(
                f"{limit}, and end is before that. Give later dates, or a longer interval."
            )
        chosen = self.start is not None or self.period is not None
        if chosen and start < earliest:
            report.add(f"{limit}, so they start on {pd.Timestamp(earliest, unit='s').date()}")
        return Span(max(start, earliest), end)

    def _start(self, interval: Interval, end: float, now: float) -> int:
        if self.start is not None:
            start = _parse_time("start", self.start, interval)
            latest = now + DAY if interval.daily else now  # in Asia it may be tomorrow already
            if start >= min(end, latest):
                raise gs.GraphstreamError(
                    f"start ({self.start}) must be in the past, and before end."
                )
            return start
        if self.period == "max":
            return interval.earliest(now)
        days = interval.default_days if self.period is None else _parse_days(self.period)
        last_day = int(min(end, now) // DAY)
        return (last_day - days) * DAY


def _parse_time(name: str, given: Any, interval: Interval) -> int:
    try:
        moment = datetime.datetime.fromisoformat(str(given).strip())
    except ValueError:
        raise gs.GraphstreamError(
            f"{name} must be like 2024-01-31 or 2024-01-31T14:30, not {given!r:.40}."
        ) from None
    if interval.daily:
        moment = datetime.datetime.combine(moment.date(), datetime.time())
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=datetime.UTC)
    return int(moment.timestamp())


def _parse_days(period: Any) -> int:
    parts = _PERIOD.fullmatch(str(period))
    if not parts:
        raise gs.GraphstreamError(
            f"period must be like 10d, 4wk, 6mo, 2y or max, not {period!r:.40}."
        )
    return round(int(parts["count"]) * _DAYS_IN[parts["unit"]])
