"""The words by which vendors and people label the time, the ticker and the fields of a bar.

All are spelled as `plain` gives them. Where several columns fit, the earlier word wins.
"""

import functools
import re
import unicodedata
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from graphstream.errors import writable
from graphstream_plugins.tables.cells import CURRENCY, Kind


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


TIMES = _words(
    "date datetime timestamp time tradedate tradingdate opentime dates unix epoch unixtime "
    "unixtimestamp datum zeit fecha dtyyyymmdd yyyymmdd timeutc gmttime times timems timesec "
    "seconds timestampms closetime datadate caldt dlycaldt mthcaldt traddt"
)
UNNAMED = ("", "unnamed0")  # how pandas writes the label of its index, and how it reads it back
COUNTERS = (*UNNAMED, *_words("index row t ts step sample day week month year period n"))
# The parts of a date, each with its largest value.
CALENDAR = {
    "year": 9999,
    "quarter": 4,
    "month": 12,
    "week": 53,
    "weekofyear": 53,
    "day": 366,
    "dayofyear": 366,
    "dayofmonth": 31,
    "dayofweek": 7,
    "weekday": 7,
    "dow": 7,
    "hour": 24,
    "minute": 59,
}
TICKERS = _words(
    "ticker symbol tckrsymb tic sym permno secid isin ric tscode code stock stockid asset "
    "instrument security pair series node channel variable name company uniqueid id"
)
# A recording's parts, between which its time starts again.
SEGMENTS = _words(
    "subject subj subjectid participant participantid patient patientid id session recording run "
    "block trial trialid epoch segment"
)
ADJUSTED = _words(
    "adjclose adjustedclose closeadj closeadjusted adjusted adjprice adjustedprice "
    "adjcloseprice adjustedcloseprice adjustedclosingprice"
)
CLOSES = _words(
    "close closelast closeprice closingprice pxlast schlusskurs schluss cierre clôture "
    "fechamento chiusura zamkniecie zamknięcie 收盘 收盘价 終値 clspric"
)
MIDPOINTS = _words("prc dlyprc mthprc altprc")  # CRSP's prices: a minus marks a bid-ask midpoint
PRICES = ("price", "last", "lastprice", *MIDPOINTS)
PRICES += _words("prccd prccm kurs zuletzt dernier último settle mid")
VENDOR_RETURNS = _words("ret dlyret mthret retx dlyretx mthretx")  # CRSP's, which are adjusted
RETURNS = (*_words("return returns logreturn logreturns logret dailyreturn"), *VENDOR_RETURNS)
VOLUMES = _words("volume volumen wolumen adjvolume tickvol tickvolume")
HIGHS = _words("high highprice pxhigh hoch najwyzszy najwyższy hghpric askhi dlyhigh prchd")
LOWS = _words("low lowprice pxlow tief najnizszy najniższy lwpric bidlo dlylow prcld")
_RANGES = (*_words("open openprice pxopen erster eröffnung otwarcie"), *HIGHS, *LOWS)
_EXTRAS = _words("vol adjopen adjhigh adjlow dividends stocksplits capitalgains")
OTHER_FIELDS = (*_RANGES, *VOLUMES, *_EXTRAS)
FIELDS = frozenset((*ADJUSTED, *CLOSES, *PRICES, *OTHER_FIELDS))

_ABBREVIATIONS = {
    "o": "open",
    "h": "high",
    "l": "low",
    "c": "close",
    "v": "volume",
    "vw": "vwap",
    "otc": "otc",
    "t": "timestamp",
}
_NUMBERING = r"^\d[a-z]?\. "  # the start of "4a. close"
_IN_CURRENCY = rf" ?[(\[](?:in )?(?:{CURRENCY}|USD[TC]|GB[Xp]|HKD|PLN|BRL|KRW|ZAR)[)\]]$"  # (USD)
_TRIMMINGS = re.compile(f"{_NUMBERING}|{_IN_CURRENCY}")
# What an instrument or an experiment writes beside its signals, in whole numbers.
_BOOKKEEPING = re.compile(
    r"(sample|packet|package|frame|row|record|sequence|seq)(index|number|num|no|nr|id|counter)"
    r"|counter|(marker|trigger|stim)(s|channel|code|index|type|value\w*|hardware|\d+)?|sti\d+"
    r"|event(id|code|marker)?|status|label|class|condition|(notused|unused|reserved|other)\d*"
    r"|(digital|analog)channel\w+"
)
_PUNCTUATION = re.compile(r"[\W_]+")
_UNIT = re.compile(r"USD|EUR|GBP|[-$€£%]|[muμ]V|°[CF]|m3?/s|[(\[].*[)\]]")  # or all in brackets

_FIELD = (
    r"adj(?:usted)?[\W_]*close|adjusted|close|price|open|high|low|volume|dividends|stock.splits"
)
_JOINT = r"[\s_.:,'|-]+"
_FIELD_LAST = re.compile(rf"(?i)(?P<ticker>.+?){_JOINT}(?P<field>{_FIELD})")  # AAPL.Close
_FIELD_FIRST = re.compile(rf"(?i)(?P<field>{_FIELD}){_JOINT}(?P<ticker>.+)")  # Close_AAPL
_LONGEST_JOINED = 200  # characters; the patterns take quadratic time


class FieldOfTicker(NamedTuple):
    """What one column of several tickers' bars holds."""

    field: Hashable
    ticker: Hashable


def tidy(name: str) -> str:
    """A name that any output can hold, in one spelling of its accents and spaces."""
    return writable(" ".join(unicodedata.normalize("NFKC", name).split()))


@functools.lru_cache(1 << 14, typed=True)
def plain(label: Hashable) -> str:
    """A label without case, spaces or punctuation. A field also loses its number and its currency.

    Examples
    --------
    >>> plain("<Adj. Close>"), plain("4a. close (USD)"), plain("Gold (USD)")
    ('adjclose', 'close', 'goldusd')
    """
    trimmed = _TRIMMINGS.sub("", str(label))
    word = _PUNCTUATION.sub("", trimmed.lower())
    if word in FIELDS:
        return word
    return _PUNCTUATION.sub("", str(label).lower())


def spelled_out(words: list[str], kinds: list[Kind]) -> list[str]:
    """The words of a header, with o, h, l and c in full. Beside other series, they are tickers."""
    columns = list(zip(words, kinds, strict=True))
    numeric = {word for word, kind in columns if kind is Kind.NUMBER}
    if not set("ohlc") <= numeric <= {*_ABBREVIATIONS, *TIMES, *COUNTERS, *OTHER_FIELDS}:
        return words
    meanings = {Kind.NUMBER: _ABBREVIATIONS, Kind.TEXT: {"t": "ticker"}}
    return [meanings.get(kind, {}).get(word, word) for word, kind in columns]


def is_volume(word: str) -> bool:
    """Whether a plain label speaks of volume, as those of AAPL_Volume and Total Volume do."""
    return word in VOLUMES or "volume" in word


def is_bookkeeping(word: str) -> bool:
    """Whether a plain label speaks of a counter, a marker or a spare column."""
    return bool(_BOOKKEEPING.fullmatch(word))


def is_time(label: Hashable) -> bool:
    """Whether a label says that its column is the time."""
    return plain(label) in TIMES


def are_fields(labels: Sequence[Hashable]) -> bool:
    """Whether these are mostly fields of bars, and not tickers that happen to read LOW or OPEN."""
    fields = sum(plain(label) in FIELDS for label in labels)
    return fields > len(labels) / 2


def are_units(labels: Sequence[str]) -> bool:
    """Whether a row under the header gives units."""
    return any(map(_UNIT.fullmatch, labels))


def split(label: Hashable) -> FieldOfTicker | None:
    """The field and the ticker in a label that joins them.

    Examples
    --------
    >>> split("AAPL.Adjusted")
    FieldOfTicker(field='Adjusted', ticker='AAPL')
    >>> split("('Adj Close', 'BRK-B')")
    FieldOfTicker(field='Adj Close', ticker='BRK-B')
    """
    if str(label).isalnum():
        return None
    text = str(label).removeprefix("('").removesuffix("')")  # a tuple, as pandas writes it
    if len(text) >= _LONGEST_JOINED or plain(text) in FIELDS:
        return None
    found = _FIELD_LAST.fullmatch(text) or _FIELD_FIRST.fullmatch(text)
    if not found:
        return None
    ticker = re.sub(r"^\((.+)\)$", r"\1", found["ticker"])  # Close (AAPL)
    return FieldOfTicker(found["field"], ticker)
