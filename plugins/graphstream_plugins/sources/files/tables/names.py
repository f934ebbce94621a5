"""The words by which vendors and people label the time, the ticker and the fields of a bar."""

import functools
import re
import unicodedata
from collections.abc import Hashable, Sequence

from graphstream_plugins.sources.files.tables.cells import CURRENCY, Kind

TIMES = (
    *(
        "date",
        "datetime",
        "timestamp",
        "time",
        "tradedate",
        "tradingdate",
        "opentime",
        "dates",
        "unix",
        "epoch",
    ),
    *(
        "unixtime",
        "unixtimestamp",
        "datum",
        "zeit",
        "fecha",
        "dtyyyymmdd",
        "yyyymmdd",
        "timeutc",
        "gmttime",
    ),
    *("times", "timems", "timesec", "seconds", "timestampms", "closetime"),
)
COUNTERS = (
    "",
    "index",
    "unnamed0",
    "row",
    "t",
    "ts",
    "step",
    "sample",
    "day",
    "week",
    "month",
    "year",
    "period",
    "n",
)
TICKERS = (
    *(
        "ticker",
        "symbol",
        "tic",
        "sym",
        "permno",
        "secid",
        "isin",
        "ric",
        "tscode",
        "code",
        "stock",
        "stockid",
        "asset",
    ),
    *(
        "instrument",
        "security",
        "pair",
        "series",
        "node",
        "channel",
        "variable",
        "name",
        "company",
        "uniqueid",
        "id",
    ),
)
ADJUSTED = (
    "adjclose",
    "adjustedclose",
    "closeadj",
    "closeadjusted",
    "adjusted",
    "adjprice",
    "adjustedprice",
)
CLOSES = (
    *(
        "close",
        "closelast",
        "closeprice",
        "closingprice",
        "pxlast",
        "schlusskurs",
        "schluss",
        "cierre",
        "clôture",
    ),
    *("fechamento", "chiusura", "zamkniecie", "zamknięcie", "收盘", "收盘价", "終値"),
)
PRICES = (
    "price",
    "last",
    "lastprice",
    "prc",
    "kurs",
    "zuletzt",
    "dernier",
    "último",
    "settle",
    "mid",
)
RETURNS = ("return", "returns", "ret", "logreturn", "logreturns", "logret", "dailyreturn")
VOLUMES = ("volume", "volumen", "wolumen", "adjvolume", "tickvol", "tickvolume")
_RANGES = (
    *(
        "open",
        "high",
        "low",
        "erster",
        "eröffnung",
        "hoch",
        "tief",
        "openprice",
        "highprice",
        "lowprice",
    ),
    *("otwarcie", "najwyzszy", "najwyższy", "najnizszy", "najniższy"),
)
OTHERS = (
    *_RANGES,
    *VOLUMES,
    "vol",
    "adjopen",
    "adjhigh",
    "adjlow",
    "dividends",
    "stocksplits",
    "capitalgains",
)
FIELDS = frozenset((*ADJUSTED, *CLOSES, *PRICES, *OTHERS))

_LETTERS = {
    "o": "open",
    "h": "high",
    "l": "low",
    "c": "close",
    "v": "volume",
    "vw": "vwap",
    "otc": "otc",
}
_TRIMMINGS = re.compile(
    rf"^\d[a-z]?\. | ?[(\[](?:in )?(?:{CURRENCY}|USD[TC]|GB[Xp]|HKD|PLN|BRL|KRW|ZAR)[)\]]$"
)
_FIELD = (
    r"adj(?:usted)?[\W_]*close|adjusted|close|price|open|high|low|volume|dividends|stock.splits"
)
_SUFFIXED = re.compile(rf"(?i)(?P<ticker>.+?)[\s_.:,'|-]+(?P<field>{_FIELD})")
_PREFIXED = re.compile(rf"(?i)(?P<field>{_FIELD})[\s_.:,'|-]+(?P<ticker>.+)")


def tidy(name: str) -> str:
    """A name in one spelling, however its accents and spaces were typed."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


@functools.lru_cache(1 << 14, typed=True)
def plain(label: Hashable) -> str:
    """A label without case, spaces or punctuation. A field also loses its number and its currency.

    >>> plain("<Adj. Close>"), plain("4a. close (USD)"), plain("Gold (USD)")
    ('adjclose', 'close', 'goldusd')
    """
    bare, whole = (
        re.sub(r"[\W_]+", "", text.lower()) for text in (_TRIMMINGS.sub("", str(label)), str(label))
    )
    return bare if bare in FIELDS else whole


def spelled_out(words: list[str], kinds: list[Kind]) -> list[str]:
    """The words of a header, with o, h, l and c in full. Beside other series, those letters are tickers."""
    numeric = {word for word, kind in zip(words, kinds, strict=True) if kind is Kind.NUMBER}
    if not set("ohlc") <= numeric <= {*_LETTERS, *TIMES, *COUNTERS, *OTHERS}:
        return words
    meanings = {Kind.NUMBER: _LETTERS | {"t": "timestamp"}, Kind.TEXT: {"t": "ticker"}}
    return [meanings.get(kind, {}).get(word, word) for word, kind in zip(words, kinds, strict=True)]


def is_volume(word: str) -> bool:
    """Whether a plain label speaks of volume, as those of AAPL_Volume and Total Volume do."""
    return word in VOLUMES or "volume" in word


def is_time(label: Hashable) -> bool:
    """Whether a label says that its column is the time."""
    return plain(label) in TIMES


def are_fields(labels: Sequence[Hashable]) -> bool:
    """Whether these are mostly the fields of bars, and not tickers that happen to read LOW or OPEN."""
    return 2 * sum(plain(label) in FIELDS for label in labels) > len(labels)


def are_units(labels: Sequence[str]) -> bool:
    """Whether a row under the header gives units."""
    return any(
        re.fullmatch(r"USD|EUR|GBP|[-$€£%]|[muμ]V|°[CF]|m3?/s|[(\[].*[)\]]", label)
        for label in labels
    )


def split(label: Hashable) -> tuple[str, str] | None:
    """The field and the ticker in a label that joins them.

    >>> split("AAPL.Adjusted"), split("('Adj Close', 'BRK-B')")
    (('Adjusted', 'AAPL'), ('Adj Close', 'BRK-B'))
    """
    if str(label).isalnum():
        return None
    text = str(label).removeprefix("('").removesuffix("')")
    found = (
        len(text) < 200
        and plain(text) not in FIELDS
        and (_SUFFIXED.fullmatch(text) or _PREFIXED.fullmatch(text))
    )
    return (found["field"], re.sub(r"^\((.+)\)$", r"\1", found["ticker"])) if found else None
