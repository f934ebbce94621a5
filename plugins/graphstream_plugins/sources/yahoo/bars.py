"""One ticker's bars, from yfinance."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import yfinance as yf
from yfinance import exceptions

from graphstream_plugins.sources.yahoo import library
from graphstream_plugins.sources.yahoo.hours import Hours
from graphstream_plugins.sources.yahoo.span import DAY, Interval

_OVERLAP = 3600  # seconds that consecutive requests share


@dataclass(frozen=True)
class Bars:
    """Adjusted closes by label, of which the last may be unfinished, and the time of the latest trade."""

    closes: pd.Series
    hours: Hours
    traded: float

    def after(self, earlier: pd.Series) -> "Bars":
        """These bars, after earlier ones put on their scale. Yahoo rewrites old prices after splits and dividends."""
        shared = earlier.index.intersection(self.closes[self.closes > 0].index)
        if len(shared := shared[earlier[shared].to_numpy() > 0]):
            earlier = earlier.loc[: shared[-1]] * (self.closes[shared[-1]] / earlier[shared[-1]])
        later = self.closes.loc[earlier.index[-1] + 1 :] if len(earlier) else self.closes
        return dataclasses.replace(self, closes=pd.concat([earlier, later]))


@dataclass(frozen=True)
class Failure:
    """Why a ticker gave no bars."""

    kind: Literal["unknown", "limited", "offline", "broken"]
    cause: str = ""


def fetch(ticker: str, interval: Interval, start: int, end: int, session: Any) -> Bars | Failure:
    """The bars from `start` up to `end`, in as many requests as Yahoo's limits call for."""
    stride = interval.at_once * DAY
    try:
        with library.raising():
            bars = _request(ticker, interval, start, min(start + stride, end), session)
            for at in range(start + stride, end, stride):
                bars = _request(ticker, interval, at - _OVERLAP, min(at + stride, end), session).after(bars.closes)
            return bars
    except Exception as error:  # yfinance lets errors of every type through from an odd reply
        library.forget_replies()
        return _failure(error)


def _failure(error: Exception) -> Failure:
    reason = getattr(error, "yahoo_reason", None) or ""
    if isinstance(error, exceptions.YFRateLimitError):
        return Failure("limited")
    if isinstance(error, exceptions.YFTzMissingError) or "No data found" in reason:
        return Failure("unknown", "no such ticker")
    if isinstance(error, OSError) and not isinstance(error, ValueError):  # requests' error for bad JSON is both
        return Failure("offline", type(error).__name__)
    return Failure("broken", " ".join(reason.split())[:120] or type(error).__name__)


def _request(ticker: str, interval: Interval, start: int, end: int, session: Any) -> Bars:
    # yfinance reads a time without a zone as the exchange's, which suits trading dates.
    first, stop = (pd.Timestamp(time, unit="s", tz=None if interval.daily else "UTC") for time in (start, end))
    handle = yf.Ticker(ticker, session=session)
    try:
        frame = handle.history(interval=interval.name, start=first, end=stop, auto_adjust=False, actions=False)
        closes = frame["Adj Close"].dropna()
    except exceptions.YFPricesMissingError as error:
        closes = pd.Series([], pd.DatetimeIndex([], tz="UTC"), float)
        if "Data doesn't exist" in (error.yahoo_reason or ""):  # a range before the listing; the reply has no hours
            handle.history(period="1d")
        elif "exchangeTimezoneName" not in handle.history_metadata:
            raise
    facts = handle.history_metadata
    hours = _hours(facts)
    labels = (closes.index.tz_localize(None).normalize() if interval.daily else closes.index).as_unit("s").asi8.copy()
    traded = facts["regularMarketTime"].timestamp() if facts.get("regularMarketTime") else 0.0
    if len(labels) and not interval.daily:
        traded = max(traded, labels[-1])
        labels[-1] = _start_of_last(labels, hours, interval.step)
    closes = pd.Series(closes.to_numpy(float), labels)
    return Bars(closes[~closes.index.duplicated(keep="last")].sort_index(), hours, traded)


def _start_of_last(labels: np.ndarray, hours: Hours, step: int) -> int:
    """Yahoo stamps the newest bar with the time of its latest trade."""
    opens = int(hours.session(labels[-1])[0])
    origin = labels[-2] if len(labels) > 1 and labels[-2] >= opens else opens
    return int(labels[-1] - (labels[-1] - origin) % step) if origin <= labels[-1] else int(labels[-1]) // 60 * 60


def _hours(facts: Any) -> Hours:
    zone, regular = facts["exchangeTimezoneName"], facts.get("currentTradingPeriod", {}).get("regular")
    if regular and regular["start"] < regular["end"]:
        opens, closes = int(regular["start"].timestamp()), int(regular["end"].timestamp())
    else:  # with no hours given, a day's bar is final only once the day is over
        opens = int(pd.Timestamp("2000-01-03", tz=zone).timestamp())
        closes = opens + DAY
    return Hours(facts.get("exchangeName", ""), zone, opens, closes)
