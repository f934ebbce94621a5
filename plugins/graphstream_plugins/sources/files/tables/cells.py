"""What a cell holds, and the numbers in cells as people write them."""

import enum
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphstream.typing import Array

MISSING = (
    *(
        "",
        "-",
        "--",
        "---",
        "–",
        "—",
        ".",
        "..",
        "?",
        "na",
        "n/a",
        "n.a.",
        "nd",
        "nan",
        "nat",
        "null",
        "none",
        "<na>",
    ),
    *(
        "#n/a",
        "#na",
        "#n/a n/a",
        "#nv",
        "#value!",
        "#div/0!",
        "#ref!",
        "#num!",
        "\\n",
        "missing",
        "(null)",
        "$-",
        "$ -",
    ),
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATE = (
    r"(?i)^'?(?:[a-z]{3,9}\.?,? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?(?:\D|$)|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)(?:\D|$)"
    r"|\d{8}[T ]+\d|(?:19|20)\d\d(?:[-/]\d\d|-?q[1-4])$"
    rf"|\d\d?{_MONTH}(?:\d{{4}}|\d\d)(?: |$)"
    rf"|(?:\d\d?(?:st|nd|rd|th)?[-. ]*|\d{{4}}[- ])?{_MONTH}[a-z]*[-., ]+\d)"
)
CURRENCY = r"(?:US|HK|[ACR])?\$|[€£¥₹₩₽₺]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|kr\.?|zł"
_SPACES = "[ \u00a0\u202f\u2009'’]"
_DATE = re.compile(DATE)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?")
_DRESS = re.compile(f"{CURRENCY}|{_SPACES}|[%()]")
_NUMBER = re.compile(r"(?i)[-+−]?([.,]?\d[\d.,]*(e[-+]?\d+)?|inf|infinity)-?")


class Kind(enum.Enum):
    BLANK = enum.auto()
    NUMBER = enum.auto()
    DATE = enum.auto()
    CLOCK = enum.auto()
    TEXT = enum.auto()


def kind_of(cell: str) -> Kind:
    """What one stripped cell holds."""
    if cell.replace(".", "", 1).isdecimal():
        return Kind.NUMBER
    if cell.lower() in MISSING:
        return Kind.BLANK
    if _DATE.match(cell):
        return Kind.DATE
    if _CLOCK.fullmatch(cell):
        return Kind.CLOCK
    return Kind.NUMBER if _NUMBER.fullmatch(_DRESS.sub("", cell)) else Kind.TEXT


def column_kind(cells: Iterable[str]) -> Kind:
    """What a column holds. A few stray words do not make it text: they are refused later, with their line."""
    first: list[Kind] = []
    for cell in cells:
        if (kind := kind_of(cell)) is not Kind.BLANK:
            first.append(kind)
            if len(first) == 2 and first[0] is kind is not Kind.TEXT:
                return kind
    if not first:
        return Kind.BLANK
    commonest = max((Kind.DATE, Kind.CLOCK, Kind.NUMBER), key=first.count)
    return commonest if 3 * first.count(commonest) >= len(first) else Kind.TEXT


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The decimal mark of these numbers, or None if each mark could as well set off thousands."""
    text = "\n".join(cells)
    if "," not in text and separator != ";":
        return "."
    text = _DRESS.sub("", text)
    votes = {}
    for mark, other in (".,", ",."):
        decimal = (
            rf"(?m)\{mark}(\d\d?|\d{{4,}})(?![\d.,])|(^[-+]?0?|\d{{4}}|\{other}\d{{3}})\{mark}\d"
        )
        votes[mark] = len(re.findall(rf"{decimal}|\{other}\d{{3}}\{other}", text))
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return None if "," in text or ("." in text and re.search(r"(?m)^\d{3}$", text)) else "."


def read_numbers(cells: pa.Array, decimal: str) -> tuple[Array, Array]:
    """The floats in a column, NaN where there is none, and a mask of the cells that hold something else."""
    if not is_text(cells):
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), np.zeros(
            len(cells), bool
        )
    text = pc.utf8_trim_whitespace(pc.utf8_normalize(cells.fill_null(""), "NFKC"))
    blank = pc.is_in(pc.utf8_lower(text), pa.array(MISSING))
    percent = pc.ends_with(text, "%").to_numpy(zero_copy_only=False)
    text = pc.replace_substring_regex(text, rf"\s*(?:{CURRENCY})\s*|^'|\s*%$", "")
    text = pc.utf8_trim_whitespace(pc.replace_substring(text, "−", "-"))
    if pc.any(pc.match_substring_regex(text, r"[)-]$")).as_py():
        text = pc.replace_substring_regex(text, r"^\((.*)\)$|^(.*\d)-$", r"-\1\2")
    group = f"(?:{_SPACES}|[{'.' if decimal == ',' else ','}])"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
    number = (
        rf"(?i)^[-+]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity)$"
    )
    valid = pc.match_substring_regex(text, number)
    plain = pc.replace_substring(pc.replace_substring_regex(text, group, ""), decimal, ".")
    values = pc.if_else(valid, plain, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(percent, values / 100, values), ~pc.or_(valid, blank).to_numpy(
        zero_copy_only=False
    )


def is_text(cells: pa.Array) -> bool:
    """Whether a column holds strings."""
    return cells.type in (pa.string(), pa.large_string())
