"""What a cell holds: nothing, a number, a date, a time of day or text."""

import enum
import re
from collections.abc import Iterable

import pyarrow as pa

# The markers of a missing value, in lower case.
_MISSING_SIGNS = ("", "-", "--", "---", "–", "—", ".", "..", "?", "$-", "$ -")
_MISSING_WORDS = ("na", "n/a", "n.a.", "nd", "nan", "nat", "none", "<na>", "missing")
_DATABASE_NULLS = ("null", "(null)", "\\n")
_SPREADSHEET_ERRORS = ("#n/a", "#na", "#n/a n/a", "#nv", "#value!", "#div/0!", "#ref!", "#num!")
MISSING = (*_MISSING_SIGNS, *_MISSING_WORDS, *_DATABASE_NULLS, *_SPREADSHEET_ERRORS)
# Among numbers, these are missing too: a letter as CRSP, SAS and Stata write it, signs alone, and
# an error of a spreadsheet or of a vendor's add-in.
CODE = r"(?i)^(?:\.?[a-z_]|n\.?[cmd]\.?|[:*?#.x]+|#[a-z].*[!?]|#n/a\b.*|\$\$er.*|err:\d+)$"

# Arrow runs these patterns too. Its engine has no verbose mode and no look-ahead.
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE_FORMS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:\D|$)",  # 2024-01-31
    r"\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)(?:\D|$)",  # 31.01.2024, 1/31/24
    r"\d{8}[T ]+\d",  # 20240131 09:30
    r"(?:19|20)\d\d(?:[-/]\d\d|-?q[1-4])$",  # 2024-01, 2024Q1
    rf"\d\d?{_MONTH}(?:\d{{4}}|\d\d)(?: |$)",  # 31JAN2024
    rf"(?:\d\d?(?:st|nd|rd|th)?[-. ]*|\d{{4}}[- ])?{_MONTH}[a-z]*[-., ]+\d",  # 31st Jan 2024
)
_WEEKDAY = r"(?:[a-z]{3,9}\.?,? )?"
DATE = rf"(?i)^'?{_WEEKDAY}(?:{'|'.join(_DATE_FORMS)})"  # a spreadsheet marks text with a '
CURRENCY = r"(?:US|HK|[ACR])?\$|[€£¥₹₩₽₺]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|kr\.?|zł"
THOUSANDS_GAP = "[ \u00a0\u202f\u2009'’]"  # spaces of several widths, and the Swiss apostrophe
ORNAMENTS = re.compile(f"{CURRENCY}|{THOUSANDS_GAP}|[%()]")  # all but digits, signs and marks

_CODE = re.compile(CODE)
_DATE = re.compile(DATE)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?")  # 9:30, 9:30:00.5 PM
_NUMBER = re.compile(r"(?i)[-+−]?([.,]?\d[\d.,]*(e[-+]?\d+)?|inf|infinity)-?")  # -1,2e3 or 12.5-


class Kind(enum.Enum):
    """What a cell, or most of a column, holds."""

    BLANK = enum.auto()
    NUMBER = enum.auto()
    DATE = enum.auto()
    CLOCK = enum.auto()
    TEXT = enum.auto()


def kind_of(cell: str) -> Kind:
    """What one stripped cell holds.

    Examples
    --------
    >>> [kind_of(cell).name for cell in ("$1,200.50", "31 Jan 2024", "9:30", "#N/A", "AAPL")]
    ['NUMBER', 'DATE', 'CLOCK', 'BLANK', 'TEXT']
    """
    if cell.replace(".", "", 1).isdecimal():  # the commonest case needs no pattern
        return Kind.NUMBER
    if cell.lower() in MISSING or cell.startswith("#N/A"):
        return Kind.BLANK
    if _DATE.match(cell):
        return Kind.DATE
    if _CLOCK.fullmatch(cell):
        return Kind.CLOCK
    if _NUMBER.fullmatch(ORNAMENTS.sub("", cell)):
        return Kind.NUMBER
    return Kind.TEXT


def column_kind(cells: Iterable[str]) -> Kind:
    """What a column holds.

    Stray words do not make it text while a third of its cells are of one other kind. They are
    refused later, with their line. Codes for missing values may be any share of its numbers.
    """
    kinds: list[Kind] = []
    codes = 0
    for cell in cells:
        kind = kind_of(cell)
        if kind is Kind.BLANK:
            continue
        if kinds == [kind] and kind is not Kind.TEXT:  # the first two agree, which settles it
            return kind
        kinds.append(kind)
        if kind is Kind.TEXT and _CODE.match(cell):
            codes += 1
    if not kinds:
        return Kind.BLANK
    if 0 < kinds.count(Kind.NUMBER) == len(kinds) - codes:
        return Kind.NUMBER
    commonest = max((Kind.DATE, Kind.CLOCK, Kind.NUMBER), key=kinds.count)
    return commonest if 3 * kinds.count(commonest) >= len(kinds) else Kind.TEXT


def is_text(cells: pa.Array) -> bool:
    """Whether a column holds strings."""
    return cells.type in (pa.string(), pa.large_string())
