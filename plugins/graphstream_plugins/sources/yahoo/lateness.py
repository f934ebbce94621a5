"""Finds the tickers whose prices should be there, and are not."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from graphstream_plugins.cleanup.calendars import LONGEST_CLOSURE
from graphstream_plugins.sources.yahoo.bars import Bars
from graphstream_plugins.sources.yahoo.hours import TradingHours
from graphstream_plugins.sources.yahoo.span import Interval

_SILENT_BARS = 3  # intraday bars on end without a trade; one or two are common in a small stock


class LateCloses(NamedTuple):
    """The tickers whose daily close is awaited, and the first day on which one is."""

    tickers: list[str]
    day: float = math.inf


def late_closes(replies: Mapping[str, Bars], final: float, now: float) -> LateCloses:
    """The tickers that lack a close on their exchange's latest day, but had one the day before.

    Yahoo may leave a close null until the next open. The wait ends when the exchange's next day is
    final, so a ticker that has really stopped delays one row by one day.
    """
    days: dict[str, set[float]] = defaultdict(set)
    for bars in replies.values():
        traded_days = [*bars.closes.loc[:final].index[-2:], bars.hours.day_of(bars.last_trade)]
        days[bars.hours.venue].update(day for day in traded_days if day <= final)
    last_two = {venue: sorted(labels)[-2:] for venue, labels in days.items()}

    late = {}
    for ticker, bars in replies.items():
        match last_two[bars.hours.venue]:
            case [before, latest] if now - latest <= LONGEST_CLOSURE:
                if bars.closes.loc[:final].last_valid_index() == before:
                    late[ticker] = latest
    return LateCloses(list(late), min(late.values(), default=math.inf))


def silent_tickers(
    last_prices: Mapping[str, float],
    hours: Mapping[str, TradingHours],
    interval: Interval,
    given: float,
) -> list[str]:
    """The tickers without a price on their exchange's latest bars, up to the label `given`.

    `last_prices` has the label of each ticker's last price, or minus infinity.
    """
    latest: dict[str, float] = defaultdict(lambda: given - LONGEST_CLOSURE)
    for ticker, exchange in hours.items():
        latest[exchange.venue] = max(latest[exchange.venue], last_prices[ticker])

    def is_silent(ticker: str) -> bool:
        if ticker not in hours:  # it has never answered
            return True
        exchange = hours[ticker]
        if interval.daily:
            return last_prices[ticker] < latest[exchange.venue]
        quiet_since = max(last_prices[ticker], exchange.opens - interval.step)
        quiet_until = min(given, exchange.closes - interval.step)
        return quiet_until - quiet_since >= _SILENT_BARS * interval.step

    return list(filter(is_silent, last_prices))
