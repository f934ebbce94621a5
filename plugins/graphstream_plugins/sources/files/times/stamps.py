"""Turns text and numbers into time stamps. What cannot be read becomes NaT."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from graphstream.typing import Array
from graphstream_plugins.tables.cells import DATE, is_text
from graphstream_plugins.tables.numbers import to_numpy

STAMP = "M8[us]"
WEEKDAY = r"(?:[A-Za-z]+,? )?"  # optional, as in "Wed, "
YEAR_LAST = rf"^{WEEKDAY}(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{{4}}|\d\d)\b"
_NO_SUCH_MONTH = r"^\d{4}-(?:1[3-9]|[2-9]\d)"  # pandas would swap it with the day

_GUESS = "guess"  # the format of the first cell that is left
# Tried in turn, from the fastest to the most lenient.
_FORMATS = ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", _GUESS, "mixed")
_EARLIEST = np.datetime64("1500")  # a date without its year is parsed into the year 1
_ANY_DAY = "2000-01-01"

_FULL_YEARS = (  # of dates that are marked with an @
    (r"^@([0-3]\d-)", r"20\1"),  # 00 to 39
    (r"^@(\d\d-)", r"19\1"),  # 40 to 99
    (r"^@", ""),  # four digits
)
_CLOCKS_WITH_COLONS = (
    (r"^(\d\d?)(\d\d)(\d\d)$", r"\1:\2:\3"),  # 93000
    (r"^(\d\d?)(\d\d)$", r"0\1:\2"),  # 930 and 1030
    (r"^0:?$", "0:00"),  # midnight, as a number
    (r"^0(\d\d:)", r"\1"),  # the zero that 010:30 has to spare
)

_SERIAL_1970 = 25_569  # a spreadsheet counts days from 1899-12-30
_SECONDS_A_DAY = 86_400.0
_FARTHEST_SECONDS = 1e10  # from 1970, which is three centuries
# Until the year 5000, an epoch's size gives its unit away.
_MOST_SECONDS = 1e11
_MOST_MILLISECONDS = 1e14
_MOST_MICROSECONDS = 1e17
_SMALLEST_EPOCH = 1e8  # in 1973; below it, all but whole minutes are stray numbers


def as_text(cells: pa.Array) -> pa.Array:
    """Cells as trimmed strings, with numbers as whole ones."""
    if not is_text(cells):
        cells = cells.cast(pa.int64(), safe=False)
    return pc.utf8_trim(cells.cast(pa.string()).fill_null(""), " \t'\u00a0")


def parse_iso(text: pa.Array, zone: str | None) -> Array | None:
    """Stamps by Arrow's fast parser, or None unless all are in ISO 8601."""
    try:
        return to_numpy(text.cast(pa.timestamp("us", zone)))
    except pa.ArrowInvalid:
        return None


def parse(text: pa.Array, date_format: str | None = None) -> Array:
    """Stamps in UTC, by the given format, or else by whichever fits each."""
    cells = text.to_pandas()
    stamps = np.full(len(cells), "NaT", STAMP)
    left = np.ones(len(cells), bool) if date_format else _are_plain_dates(text)
    with warnings.catch_warnings(action="ignore"):
        for form in [date_format] if date_format else _FORMATS:
            if not left.any():
                break
            chosen = guess_datetime_format(cells[left].iloc[0]) if form == _GUESS else form
            if chosen:
                parsed = pd.to_datetime(cells[left], format=chosen, errors="coerce", utc=True)
                stamps[left] = parsed.dt.tz_localize(None).to_numpy(STAMP)
                left &= np.isnat(stamps)
    stamps[stamps < _EARLIEST] = "NaT"
    return stamps


def _are_plain_dates(text: pa.Array) -> Array:
    """A mask of the dates that leave a parser no choice between day and month."""
    dated = pc.match_substring_regex(text, DATE)
    ambiguous = pc.match_substring_regex(text, f"{YEAR_LAST}|{_NO_SUCH_MONTH}")
    return to_numpy(pc.and_not(dated, ambiguous)).copy()


def year_first(text: pa.Array, dayfirst: bool | None) -> pa.Array:
    """Dates as year-month-day, so that no parser swaps day and month where that fits better."""
    if dayfirst is not None:
        reordered = r"@\3-\2-\1" if dayfirst else r"@\3-\1-\2"
        text = pc.replace_substring_regex(text, YEAR_LAST, reordered)
        for pattern, replacement in _FULL_YEARS:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.replace_substring_regex(text, r"^(\d{4})[/.](\d\d?)[/.]", r"\1-\2-")  # 2024/01/31


def since_midnight(cells: pa.Array) -> Array:
    """Times of day, written as 9:30, 9:30:00 AM, 0930 or 93000."""
    coded = as_text(cells).dictionary_encode()  # each distinct time is parsed once
    text = coded.dictionary
    for pattern, replacement in _CLOCKS_WITH_COLONS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    stamps = parse(pc.binary_join_element_wise(_ANY_DAY, text, " "))
    return (stamps - np.datetime64(_ANY_DAY))[coded.indices.to_numpy()]


def from_serial_days(days: Array) -> Array:
    """A spreadsheet's dates, to the second."""
    seconds = np.round((days - _SERIAL_1970) * _SECONDS_A_DAY)
    seconds = np.where(np.abs(seconds) < _FARTHEST_SECONDS, seconds, np.nan)
    return seconds.astype("M8[s]").astype(STAMP)


def from_epoch(numbers: Array, may_be_seconds: bool) -> Array:
    """Counts since 1970. Each has its own unit, since some vendors change it within a file."""
    size = np.abs(numbers)
    in_seconds = (size < _MOST_SECONDS) & may_be_seconds
    units = [in_seconds, size < _MOST_MILLISECONDS, size < _MOST_MICROSECONDS]
    microseconds = np.round(numbers * np.select(units, [1e6, 1e3, 1], default=1e-3))
    near = np.abs(microseconds) < _FARTHEST_SECONDS * 1e6
    plausible = (size > _SMALLEST_EPOCH) | (size % 60 == 0)
    return np.where(near & plausible, microseconds, np.nan).astype(STAMP)
