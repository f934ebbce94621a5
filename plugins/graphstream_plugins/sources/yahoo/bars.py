"""One ticker's bars, from yfinance."""

import dataclasses
import enum
import json
from dataclasses import dataclass
from typing import Any

import pandas as pd
import yfinance as yf
from yfinance import exceptions

from graphstream.typing import Array
from graphstream_plugins.sources.yahoo import library
from graphstream_plugins.sources.yahoo.hours import TradingHours
from graphstream_plugins.sources.yahoo.span import DAY, HOUR, MINUTE, Interval

_OVERLAP = HOUR  # that consecutive requests share, so that their prices can be put on one scale
_LONGEST_CAUSE = 120  # characters of Yahoo's explanation that fit a message of one line


@dataclass(frozen=True)
class Bars:
    """One ticker's prices.

    Attributes
    ----------
    table
        The columns ``close`` and ``range``, by label. The last bar may be unfinished.
    hours
        Those of the ticker's exchange.
    last_trade
        The time of the latest trade that Yahoo has shown, or 0 if it is not known.
    """

    table: pd.DataFrame
    hours: TradingHours
    last_trade: float = 0.0

    @property
    def closes(self) -> pd.Series:
        """Adjusted closes. A daily one is NaN where Yahoo lists the day without it."""
        return self.table["close"]

    @property
    def ranges(self) -> pd.Series:
        """Each high divided by its low, which no adjustment changes."""
        return self.table["range"]

    def after(self, earlier: "Bars") -> "Bars":
        """These bars, after earlier ones that are put on their scale.

        Yahoo rewrites old prices after splits and dividends. The last bar that both have tells by
        how much.
        """
        before = earlier.table
        shared = before.index[earlier.closes > 0].intersection(self.table.index[self.closes > 0])
        if len(shared):
            seam = shared[-1]
            scale = self.closes[seam] / earlier.closes[seam]
            before = before.assign(close=earlier.closes * scale).loc[:seam]
        later = self.table
        if len(before):
            later = later.loc[before.index[-1] + 1 :]
        return dataclasses.replace(self, table=pd.concat([before, later]))


class Fault(enum.Enum):
    """The ways in which a request fails."""

    UNKNOWN_TICKER = enum.auto()
    RATE_LIMIT = enum.auto()
    OFFLINE = enum.auto()
    BAD_REPLY = enum.auto()


@dataclass(frozen=True)
class Failure:
    """Why a ticker gave no bars."""

    fault: Fault
    cause: str = ""


def fetch(ticker: str, interval: Interval, start: int, end: int, session: Any) -> Bars | Failure:
    """The bars from `start` up to `end`, in as many requests as Yahoo's limits call for."""
    stride = interval.request_days * DAY
    try:
        with library.raising():
            bars = _request(ticker, interval, start, min(start + stride, end), session)
            for seam in range(start + stride, end, stride):
                later = _request(
                    ticker, interval, seam - _OVERLAP, min(seam + stride, end), session
                )
                bars = later.after(bars)
            return bars
    except Exception as error:  # yfinance lets errors of every type through from an odd reply
        return _failure(error)


def _failure(error: Exception) -> Failure:
    reason = getattr(error, "yahoo_reason", None) or ""
    if isinstance(error, exceptions.YFRateLimitError):
        return Failure(Fault.RATE_LIMIT)
    if isinstance(error, exceptions.YFTzMissingError) or "No data found" in reason:
        return Failure(Fault.UNKNOWN_TICKER, "no such ticker")
    # The error that requests raises for bad JSON is both an OSError and a ValueError.
    if isinstance(error, OSError) and not isinstance(error, ValueError):
        return Failure(Fault.OFFLINE, type(error).__name__)
    if isinstance(error, json.JSONDecodeError):  # yfinance does not pass on the HTTP status
        return Failure(Fault.BAD_REPLY, "an error page")
    cause = " ".join(reason.split())[:_LONGEST_CAUSE]
    return Failure(Fault.BAD_REPLY, cause or type(error).__name__)


def _request(ticker: str, interval: Interval, start: int, end: int, session: Any) -> Bars:
    handle = yf.Ticker(ticker, session=session)
    table = _bars_by_stamp(handle, interval, start, end)
    metadata = handle.history_metadata
    hours = _trading_hours(metadata)
    market_time = metadata.get("regularMarketTime")
    last_trade = market_time.timestamp() if market_time else 0.0

    times = table.index
    if interval.daily:
        times = times.tz_localize(None).normalize()
    labels = times.as_unit("s").asi8.copy()
    if len(labels) and not interval.daily:
        # Yahoo stamps the newest bar with the time of its latest trade, not with its start.
        last_trade = max(last_trade, labels[-1])
        labels[-1] = _start_of_last_bar(labels, hours, interval.step)

    table = table.set_axis(labels)
    superseded = table.index.duplicated(keep=False) & table["close"].isna()
    table = table[~superseded]
    table = table[~table.index.duplicated(keep="last")]
    return Bars(table.sort_index(), hours, last_trade)


def _bars_by_stamp(handle: yf.Ticker, interval: Interval, start: int, end: int) -> pd.DataFrame:
    """The bars by Yahoo's own time stamps. Afterwards, `handle` has the exchange's metadata."""
    # yfinance reads a time without a zone as the exchange's, which suits trading dates.
    zone = None if interval.daily else "UTC"
    try:
        frame = handle.history(
            interval=interval.name,
            start=pd.Timestamp(start, unit="s", tz=zone),
            end=pd.Timestamp(end, unit="s", tz=zone),
            auto_adjust=False,
            actions=False,
            keepna=interval.daily,  # a null close shows that the day's is late
        )
    except exceptions.YFPricesMissingError as error:
        before_listing = "Data doesn't exist" in (error.yahoo_reason or "")
        if before_listing:
            handle.history(period="1d")  # that refusal came without metadata
        elif "exchangeTimezoneName" not in handle.history_metadata:
            raise
        return pd.DataFrame({"close": [], "range": []}, pd.DatetimeIndex([], tz="UTC"), dtype=float)

    closes = frame["Adj Close"].astype(float)
    # A bar that has a close but no high or low gets a ratio of 0, so that it is named as invalid.
    ranges = (frame["High"] / frame["Low"]).astype(float).fillna(0).where(closes.notna())
    table = pd.DataFrame({"close": closes, "range": ranges})
    return table if interval.daily else table.dropna()


def _start_of_last_bar(stamps: Array, hours: TradingHours, step: int) -> int:
    """Bars lie a whole number of steps from the session's open, or from an earlier bar of it."""
    stamp = int(stamps[-1])
    origin = int(hours.session(stamp).opens)
    if len(stamps) > 1:
        origin = max(origin, int(stamps[-2]))
    if stamp < origin:  # a trade outside the session
        return stamp - stamp % MINUTE
    return stamp - (stamp - origin) % step


def _trading_hours(metadata: Any) -> TradingHours:
    zone = metadata["exchangeTimezoneName"]
    regular = metadata.get("currentTradingPeriod", {}).get("regular")
    if regular and regular["start"] < regular["end"]:
        opens = int(regular["start"].timestamp())
        closes = int(regular["end"].timestamp())
    else:  # with no hours given, a day's bar is final only once the day is over; any date will do
        opens = int(pd.Timestamp("2000-01-03", tz=zone).timestamp())
        closes = opens + DAY
    return TradingHours(metadata.get("exchangeName", ""), zone, opens, closes)
