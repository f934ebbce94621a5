"""Recognises dates that are written as numbers."""

import contextlib
import datetime
import re

COMPACT_FORMATS = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by their digits
EPOCH = "epoch"  # seconds, or a fraction of them, since 1970

_PROBED_CELLS = 9  # strptime is slow, and a few cells from all over the sample decide as well
_YEARS = range(1851, 2100)  # outside these, digits that parse as a date are some other number
_EPOCH = re.compile(r"\d{9}|[\d.]+[eE]\+(09|1\d)")  # nine digits or more, or 1.7e+09
_YEAR_LAST = r"[0-3]?\d[0-3]\d(19|20)\d\d"  # 31012024 or 1312024
_SERIAL = re.compile(r"[1-6]\d{4}([.,]|$)")  # a spreadsheet's days, from 1927 to 2091
_TIME_AS_FRACTION = re.compile(r"[.,]\d{5}")  # of a day


def notation(cells: list[str]) -> str | None:
    """How most of these numbers spell dates: a strptime format, `EPOCH`, or None if they do not.

    Examples
    --------
    >>> notation(["20240131"]), notation(["1706659200"]), notation(["187"])
    ('%Y%m%d', 'epoch', None)
    """
    numbers = _numbers(cells)
    step = len(numbers) // _PROBED_CELLS + 1
    forms = [_notation(number) for number in numbers[::step]]
    for form in forms:
        if 3 * forms.count(form) > 2 * len(forms):  # more than two thirds agree
            return form
    return None


def _numbers(cells: list[str]) -> list[str]:
    """The cells that start with a digit, without the .0 that a column of floats adds."""
    return [cell.removesuffix(".0") for cell in cells if cell[:1].isdecimal()]


def _notation(number: str) -> str | None:
    if form := COMPACT_FORMATS.get(len(number)):
        with contextlib.suppress(ValueError):
            if datetime.datetime.strptime(number, form).year in _YEARS:
                return form
    return EPOCH if _EPOCH.match(number) else None


def are_run_together(cells: list[str], label: str) -> bool:
    """Whether these are dates such as 31012024 or 240131, perhaps without a leading zero."""
    numbers = _numbers(cells)
    labelled_as_dates = "dat" in label or "fecha" in label
    form = r"\d{5,8}" if labelled_as_dates else _YEAR_LAST
    past_serial_days = any(len(number) > 5 for number in numbers)  # which have five digits
    return past_serial_days and all(re.fullmatch(form, number) for number in numbers)


def are_serial_days(cells: list[str], label: str) -> bool:
    """Whether these count days as a spreadsheet does. Only the label tells them from a counter."""
    stamped = "time" in label and any(map(_TIME_AS_FRACTION.search, cells))
    if not ("dat" in label or stamped):
        return False
    return all(_SERIAL.match(cell) for cell in cells if cell[:1].isdigit())


def are_whole_minutes(cells: list[str]) -> bool:
    """Whether these are whole minutes in milliseconds, which near 1970 could pass for seconds."""
    return all(cell.isdecimal() and int(cell) % 60_000 == 0 for cell in cells if cell)
