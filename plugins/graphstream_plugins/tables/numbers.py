"""Numbers as people write them: with currencies, thousands, percent signs or a decimal comma."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphstream.typing import Array
from graphstream_plugins.tables.cells import (
    CURRENCY,
    MISSING,
    ORNAMENTS,
    THOUSANDS_GAP,
    is_text,
)

_OTHER_MARK = {".": ",", ",": "."}
_AFFIXES = rf"\s*(?:{CURRENCY})\s*|^'|\s*%$"  # a currency, a spreadsheet's ' or a percent sign
_ACCOUNTING_MINUS = r"^\((.*)\)$|^(.*\d)-$"  # (12.5) and 12.5-


def to_numpy(cells: pa.Array) -> Array:
    """An Arrow array in NumPy, copied where it holds booleans or nulls."""
    return cells.to_numpy(zero_copy_only=False)


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The decimal mark of these numbers, or None if each mark could as well set off thousands.

    Examples
    --------
    >>> decimal_mark(["1.234,5"], ";"), decimal_mark(["1,234"], ";")
    (',', None)
    """
    text = "\n".join(cells)
    if "," not in text and separator != ";":
        return "."
    text = ORNAMENTS.sub("", text)
    votes = {mark: _count_as_decimal(mark, text) for mark in _OTHER_MARK}
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if "," in text:
        return None
    if "." in text and re.search(r"(?m)^\d{3}$", text):  # beside 998, 1.002 may be a thousand
        return None
    return "."


def _count_as_decimal(mark: str, text: str) -> int:
    """The places in the text that only make sense with this decimal mark."""
    point = re.escape(mark)
    group = re.escape(_OTHER_MARK[mark])
    signs = (
        rf"{point}(\d\d?|\d{{4,}})(?![\d.,])",  # not three digits after it: 1.5, 1.2345
        rf"(^[-+]?0?|\d{{4}}|{group}\d{{3}}){point}\d",  # 0.123, 1234.567, 1,234.567
        rf"{group}\d{{3}}{group}",  # the other mark comes twice: 1,234,567
    )
    return len(re.findall("|".join(signs), text, re.MULTILINE))


def read_numbers(cells: pa.Array, decimal: str) -> tuple[Array, Array]:
    """The floats in a column.

    Returns
    -------
    values
        NaN where there is no number.
    unreadable
        A mask of the cells that hold neither a number nor a marker for a missing one.

    Examples
    --------
    >>> values, unreadable = read_numbers(pa.array(["($1,200.50)", "5%", "n/a", "soon"]), ".")
    >>> values.tolist(), unreadable.tolist()
    ([-1200.5, 0.05, nan, nan], [False, False, False, True])
    """
    if not is_text(cells):
        return to_numpy(cells.cast(pa.float64(), safe=False)), np.zeros(len(cells), bool)
    text = pc.utf8_normalize(cells.fill_null(""), "NFKC")
    text = pc.utf8_trim_whitespace(text)
    blank = pc.is_in(pc.utf8_lower(text), pa.array(MISSING))
    percent = to_numpy(pc.ends_with(text, "%"))

    text = _signed_digits(text)
    gap = f"(?:{THOUSANDS_GAP}|[{_OTHER_MARK[decimal]}])"
    valid = pc.match_substring_regex(text, _number_pattern(decimal, gap))
    text = pc.replace_substring_regex(text, gap, "")
    text = pc.replace_substring(text, decimal, ".")

    values = to_numpy(pc.if_else(valid, text, None).cast(pa.float64()))
    values = np.where(percent, values / 100, values)
    return values, ~to_numpy(pc.or_(valid, blank))


def _signed_digits(text: pa.Array) -> pa.Array:
    """Numbers without their units, and with an ordinary minus sign in front."""
    text = pc.replace_substring_regex(text, _AFFIXES, "")
    text = pc.replace_substring(text, "−", "-")
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.match_substring_regex(text, r"[)-]$")).as_py():  # cheaper than the replacement
        text = pc.replace_substring_regex(text, _ACCOUNTING_MINUS, r"-\1\2")
    return text


def _number_pattern(decimal: str, gap: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}"  # 1,234,567, or India's 12,34,567
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"  # 12, 12.5 or .5
    return rf"(?i)^[-+]?(?:(?:{digits})(?:e[-+]?\d+)?|inf|infinity)$"
