"""Reads the time column. Arrow and pandas parse; this decides the order of day and month, and the unit of numbers."""

import contextlib
import datetime
import re
import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from graphstream.typing import Array
from graphstream_plugins.sources.files.options import Options
from graphstream_plugins.sources.files.tables.cells import DATE, Kind, is_text, read_numbers
from graphstream_plugins.sources.files.tables.table import Chunk, Table

_OFFSET = r"(:\d\d(?:\.\d+)?(?: ?[AP]M)?) ?(?:Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)$"
_YEAR_LAST = r"^(?:[A-Za-z]+,? )?(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
_COMPACT = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 6: "%Y%m"}


def notation(cells: list[str]) -> str | None:
    """How most of these numbers spell dates: a strptime format, ``"epoch"``, or None if they do not."""
    cells = [cell for cell in cells if cell[:1].isdecimal()]
    found = [_notation(cell.removesuffix(".0")) for cell in cells[:: len(cells) // 9 + 1]]
    return next((form for form in found if 3 * found.count(form) > 2 * len(found)), None)


def _notation(cell: str) -> str | None:
    with contextlib.suppress(ValueError, KeyError):
        if 1850 < datetime.datetime.strptime(cell, _COMPACT[len(cell)]).year < 2100:
            return _COMPACT[len(cell)]
    return "epoch" if re.match(r"\d{9}|[\d.]+[eE]\+(09|1\d)", cell) else None


def _are_run_together(cells: list[str], dated: bool) -> bool:
    """Whether these are dates such as 31012024 or 240131, perhaps without a leading zero."""
    cells = [cell.removesuffix(".0") for cell in cells if cell[:1].isdecimal()]
    form = r"\d{5,8}" if dated else r"[0-3]?\d[0-3]\d(19|20)\d\d"
    return any(len(cell) > 5 for cell in cells) and all(re.fullmatch(form, cell) for cell in cells)


class Clock:
    """Turns the time cells of each chunk into an array: datetime64 or numbers, with NaT or NaN where unreadable.

    Attributes
    ----------
    local
        Whether stamps are read as their own clock shows them, without their offset. Otherwise they are in UTC.
    aware
        Whether the stamps say what their offset from UTC is.
    """

    def __init__(self, table: Table, columns: list[int], options: Options, decimal: str):
        self.table, self.columns, self.decimal = table, columns, decimal
        self.dayfirst, self.format = options.dayfirst, options.date_format
        self.local, self.aware = True, False
        sample = table.sample(columns[0])
        self.kind = table.kinds[columns[0]]
        self.epoch = self.serial = False
        self.compact = 0  # the digits in a date such as 20240131
        if self.kind is Kind.NUMBER and not self.format:
            found = notation(sample)
            self.epoch = self.aware = found == "epoch"
            self.format = None if self.epoch else found
            self.compact = next((digits for digits, form in _COMPACT.items() if form == found), 0)
            label = str(table.labels[columns[0]]).lower()
            dated = "dat" in label or (
                "time" in label and any(re.search(r"[.,]\d{5}", cell) for cell in sample)
            )
            self.serial = dated and all(
                re.match(r"[1-6]\d{4}([.,]|$)", cell) for cell in sample if cell[:1].isdigit()
            )
            self.millis = all(
                cell.isdecimal() and int(cell) % 60_000 == 0 for cell in sample if cell
            )
            if (
                not found
                and len(columns) == 1
                and _are_run_together(sample, "dat" in label or "fecha" in label)
            ):
                raise table.error(
                    f"the order of day, month and year in dates such as {max(sample, key=str.isdecimal)!r} is unknown. "
                    "Give date_format=%d%m%Y or the like, or time=none to keep the rows as they stand."
                )
        else:
            self.aware = any(re.search(_OFFSET, cell) for cell in sample[:5])
        self.parts = self.kind is Kind.NUMBER and len(columns) > 1 and not self.format
        self.numeric = self.kind is Kind.NUMBER and not (self.format or self.parts)
        self.year_last = (
            [] if self.format else list(filter(None, map(re.compile(_YEAR_LAST).match, sample)))
        )

    def settle(self, chunks: Iterable[Chunk | None]) -> None:
        """Decide between day first and month first, reading on until a date fits only one."""
        if not self.year_last:
            return
        first, _, last = (len({found[part] for found in self.year_last}) for part in (1, 2, 3))
        if (
            len(self.year_last[0][3]) == 2
            and last > 2 * first
            and len({found[2] for found in self.year_last}) < last
        ):
            raise self.table.error(
                f"the year in {self.year_last[0][0]!r} may come first. Give date_format=%y-%m-%d."
            )
        for chunk in filter(None, chunks if self.dayfirst is None else ()):
            for dayfirst, start in ((True, ""), (False, r"\d\d?[-/.]")):
                telling = rf"^\W*(?:[A-Za-z]+,? )?{start}(?:1[3-9]|[23]\d)[-/.]"
                if pc.any(pc.match_substring_regex(chunk.cells[self.columns[0]], telling)).as_py():
                    self.dayfirst = dayfirst
                    return
        if self.dayfirst is None:
            example = next(
                (found for found in self.year_last if found[1] != found[2]), self.year_last[0]
            )[0]
            raise self.table.error(
                f"dates such as {example!r} fit day first and month first. Give dayfirst=true or false."
            )

    def read(self, chunk: Chunk) -> Array:
        """The time of each row."""
        cells, *more = (chunk.cells[at] for at in self.columns)
        if self.parts:
            return _parse(
                pc.binary_join_element_wise(*map(_text, [cells, *more]), "-"),
                "%Y-%m-%d"[: 2 + 3 * len(more)],
            )
        if self.kind is Kind.CLOCK:
            return _since_midnight(cells) / np.timedelta64(1, "s")
        if self.numeric:
            return self._numbers(cells)
        dates = self._dates(cells)
        return dates + _since_midnight(more[0]) if more else dates

    def _numbers(self, cells: pa.Array) -> Array:
        try:
            numbers = cells.cast(pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            numbers = read_numbers(cells, self.decimal)[0]
            numbers = np.where(np.isfinite(numbers), numbers, np.nan)
        if self.serial:
            seconds = np.round(
                (numbers - 25_569) * 86_400.0
            )  # a spreadsheet counts days from 1899-12-30
            return (
                np.where(np.abs(seconds) < 1e10, seconds, np.nan).astype("M8[s]").astype("M8[us]")
            )
        if not self.epoch:
            return numbers
        size = np.abs(numbers)  # some vendors change the unit within a file
        scale = np.select(
            [(size < 1e11) & (not self.millis), size < 1e14, size < 1e17], [1e6, 1e3, 1], 1e-3
        )
        micros = np.round(numbers * scale)
        return np.where(
            (np.abs(micros) < 1e16) & ((size > 1e8) | (size % 60 == 0)), micros, np.nan
        ).astype("M8[us]")

    def _dates(self, cells: pa.Array) -> Array:
        if pa.types.is_timestamp(cells.type):
            stamps = pd.DatetimeIndex(cells.to_pandas())
            return (
                stamps.tz_localize(None) if self.local or not stamps.tz else stamps.tz_convert(None)
            ).to_numpy("M8[us]")
        if (
            not (self.format or self.year_last or (self.aware and self.local))
            and (iso := self._iso(cells)) is not None
        ):
            return iso
        codes = _text(cells).dictionary_encode()
        text = codes.dictionary
        if self.format:
            if re.fullmatch(
                "(%[dmyY]){3}", self.format
            ):  # a spreadsheet drops the zero of 03012024
                text = pc.utf8_lpad(text, 8 if "Y" in self.format else 6, "0")
            stamps = _parse(text, self.format)
            if self.compact:  # strptime would read a digit too few as another date
                stamps[pc.utf8_length(text).to_numpy() != self.compact] = "NaT"
        else:
            text = self._year_first(
                pc.replace_substring_regex(text, _OFFSET, r"\1") if self.local else text
            )
            stamps = _parse(text, None) if (iso := self._iso(text)) is None else iso
        return stamps[codes.indices.to_numpy()]

    def _iso(self, text: pa.Array) -> Array | None:
        try:
            stamps = text.cast(pa.timestamp("us", "UTC" if self.aware and not self.local else None))
        except pa.ArrowInvalid:
            return None
        return stamps.to_numpy(zero_copy_only=False)

    def _year_first(self, text: pa.Array) -> pa.Array:
        """Dates in one order, so that no parser swaps day and month where it finds the other way a better fit."""
        if self.dayfirst is not None:
            text = pc.replace_substring_regex(
                text, _YEAR_LAST, r"@\3-\2-\1" if self.dayfirst else r"@\3-\1-\2"
            )
            for year, full in ((r"^@([0-3]\d-)", r"20\1"), (r"^@(\d\d-)", r"19\1"), ("^@", "")):
                text = pc.replace_substring_regex(text, year, full)
        return pc.replace_substring_regex(text, r"^(\d{4})[/.](\d\d?)[/.]", r"\1-\2-")


def _text(cells: pa.Array) -> pa.Array:
    cells = cells if is_text(cells) else cells.cast(pa.int64(), safe=False)
    return pc.utf8_trim(cells.cast(pa.string()).fill_null(""), " \t'\u00a0")


def _parse(text: pa.Array, given: str | None) -> Array:
    """Stamps in UTC, by the given format, or else by whichever fits each."""
    cells = text.to_pandas()
    stamps = np.full(len(cells), "NaT", "M8[us]")
    left = np.ones(len(cells), bool)
    if not given:
        unsure = pc.match_substring_regex(text, rf"{_YEAR_LAST}|^\d{{4}}-(?:1[3-9]|[2-9]\d)")
        left = (
            pc.and_not(pc.match_substring_regex(text, DATE), unsure)
            .to_numpy(zero_copy_only=False)
            .copy()
        )
    with warnings.catch_warnings(action="ignore"):
        for form in (
            [given]
            if given
            else ["ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "guess", "mixed"]
        ):
            if left.any() and (
                chosen := guess_datetime_format(cells[left].iloc[0]) if form == "guess" else form
            ):
                parsed = pd.to_datetime(cells[left], format=chosen, errors="coerce", utc=True)
                stamps[left] = parsed.dt.tz_localize(None).to_numpy("M8[us]")
                left &= np.isnat(stamps)
    stamps[stamps < np.datetime64("1500")] = "NaT"  # a date without its year
    return stamps


def _since_midnight(cells: pa.Array) -> Array:
    """Times of day, written as 9:30, 9:30:00 AM, 0930 or 93000."""
    codes = _text(cells).dictionary_encode()
    text = pc.replace_substring_regex(codes.dictionary, r"^(\d\d?)(\d\d)(\d\d)$", r"\1:\2:\3")
    text = pc.replace_substring_regex(text, r"^(\d\d?)(\d\d)$|^0$", r"0\1:\2")
    text = pc.replace_substring_regex(
        pc.replace_substring_regex(text, r"^0:$", "0:00"), r"^0(\d\d:)", r"\1"
    )
    stamps = _parse(pc.binary_join_element_wise("2000-01-01", text, " "), None)
    return (stamps - np.datetime64("2000-01-01"))[codes.indices.to_numpy()]
