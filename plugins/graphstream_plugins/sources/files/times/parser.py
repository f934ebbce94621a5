"""Decides how a table writes its times, and reads them so."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphstream.typing import Array
from graphstream_plugins.sources.files.times import notation, stamps
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.numbers import read_numbers
from graphstream_plugins.tables.options import Options
from graphstream_plugins.tables.table import Chunk, Table

_END_OF_CLOCK = r":\d\d(?:\.\d+)?(?: ?[AP]M)?"  # :30, :00.5 or :30 PM
_ZONE = r"Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?"  # also -05, +0100 or GMT+01:00
_OFFSET = rf"({_END_OF_CLOCK}) ?(?:{_ZONE})$"
_PROBED_FOR_OFFSET = 5  # cells

_PAST_TWELVE = r"(?:1[3-9]|[23]\d)[-/.]"  # a part of a date that can only be the day
_DAY_FIRST = rf"^\W*{stamps.WEEKDAY}{_PAST_TWELVE}"
_DAY_SECOND = rf"^\W*{stamps.WEEKDAY}\d\d?[-/.]{_PAST_TWELVE}"
_YEAR_LAST = re.compile(stamps.YEAR_LAST)
_DIGITS_ONLY = re.compile("(%[dmyY]){3}")  # a format such as %d%m%Y


class TimeParser:
    """Turns the time cells of each chunk into stamps or numbers, with NaT or NaN where unreadable.

    Attributes
    ----------
    kind
        What the first of the time's columns holds.
    local
        Whether stamps are read as their own clock shows them, without their offset, as suits daily
        bars. Otherwise they are in UTC.
    aware
        Whether the stamps say what their offset from UTC is.
    """

    def __init__(self, table: Table, columns: list[int], options: Options, decimal: str):
        self.kind = table.kinds[columns[0]]
        self.local = True
        self.aware = False
        self._table = table
        self._columns = columns
        self._decimal = decimal
        self._dayfirst = options.dayfirst
        self._format = options.date_format
        self._epoch = False
        self._may_be_seconds = True  # of an epoch
        self._serial = False
        self._digits: int | None = None  # in a date such as 20240131

        sample = table.sample(columns[0])
        if self.kind is Kind.NUMBER and not self._format:
            self._study_numbers(sample)
        else:
            self.aware = any(re.search(_OFFSET, cell) for cell in sample[:_PROBED_FOR_OFFSET])
        self._year_last = [] if self._format else list(filter(None, map(_YEAR_LAST.match, sample)))

    @property
    def zone(self) -> str | None:
        """The zone of the stamps that are read."""
        return "UTC" if self.aware and not self.local else None

    def _study_numbers(self, sample: list[str]) -> None:
        label = str(self._table.labels[self._columns[0]]).lower()
        self._serial = notation.are_serial_days(sample, label)
        form = notation.notation(sample)
        if form == notation.EPOCH:
            self._epoch = True
            self.aware = True
            self._may_be_seconds = not notation.are_whole_minutes(sample)
        elif form:
            self._format = form
            digits = {compact: count for count, compact in notation.COMPACT_FORMATS.items()}
            self._digits = digits[form]
        elif len(self._columns) == 1 and notation.are_run_together(sample, label):
            example = max(sample, key=str.isdecimal)
            raise self._table.error(
                f"the order of day, month and year in dates such as {example!r} is unknown. "
                "Give date_format=%d%m%Y or the like, or time=none to keep the rows as they stand."
            )

    def settle_order(self, chunks: Iterable[Chunk | None]) -> None:
        """Decide between day first and month first, reading on until a date fits only one."""
        if not self._year_last:
            return
        self._refuse_year_first()
        if self._dayfirst is not None:
            return
        for chunk in filter(None, chunks):
            cells = chunk.cells[self._columns[0]]
            for pattern, dayfirst in ((_DAY_FIRST, True), (_DAY_SECOND, False)):
                if pc.any(pc.match_substring_regex(cells, pattern)).as_py():
                    self._dayfirst = dayfirst
                    return
        self._dayfirst = self._by_same_day()
        if self._dayfirst is not None:
            return
        telling = (date for date in self._year_last if date["first"] != date["second"])
        example = next(telling, self._year_last[0]).group()
        raise self._table.error(
            f"dates such as {example!r} fit day first and month first. Give dayfirst=true or false."
        )

    def _by_same_day(self) -> bool | None:
        """Whether the day comes first, if one part stays as the years pass, as in monthly rows."""
        dates = self._year_last
        if len({date["year"] for date in dates}) == 1:
            return None
        firsts = {int(date["first"]) for date in dates}
        seconds = {int(date["second"]) for date in dates}
        if len(firsts) == 1 and (len(seconds) > 1 or firsts == seconds):
            return True
        return False if len(seconds) == 1 < len(firsts) else None

    def _refuse_year_first(self) -> None:
        """Refuse dates such as 24-01-31, whose last part changes too often to be the year."""
        dates = self._year_last
        firsts = len({date["first"] for date in dates})
        seconds = len({date["second"] for date in dates})
        years = len({date["year"] for date in dates})
        if len(dates[0]["year"]) == 2 and years > max(2 * firsts, seconds):
            raise self._table.error(
                f"the year in {dates[0].group()!r} may come first. Give date_format=%y-%m-%d."
            )

    def read(self, chunk: Chunk) -> Array:
        """The time of each row."""
        first, *others = (chunk.cells[at] for at in self._columns)
        if self.kind is Kind.CLOCK:
            return stamps.since_midnight(first) / np.timedelta64(1, "s")
        if self.kind is Kind.NUMBER and not self._format:
            return _read_parts([first, *others]) if others else self._read_numbers(first)
        dates = self._read_dates(first)
        return dates + stamps.since_midnight(others[0]) if others else dates

    def _read_numbers(self, cells: pa.Array) -> Array:
        try:
            numbers = cells.cast(pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            numbers, _ = read_numbers(cells, self._decimal)
            numbers = np.where(np.isfinite(numbers), numbers, np.nan)
        if self._serial:
            return stamps.from_serial_days(numbers)
        if self._epoch:
            return stamps.from_epoch(numbers, self._may_be_seconds)
        return numbers

    def _read_dates(self, cells: pa.Array) -> Array:
        if pa.types.is_timestamp(cells.type):
            index = pd.DatetimeIndex(cells.to_pandas())
            if index.tz and not self.local:
                index = index.tz_convert("UTC")
            return index.tz_localize(None).to_numpy(stamps.STAMP)
        drops_offsets = self.aware and self.local
        if not (self._format or self._year_last or drops_offsets):
            times = stamps.parse_iso(cells, self.zone)
            if times is not None:
                return times
        coded = stamps.as_text(cells).dictionary_encode()  # each distinct date is parsed once
        if self._format:
            times = self._parse_by_format(coded.dictionary, self._format)
        else:
            times = self._parse_freely(coded.dictionary)
        return times[coded.indices.to_numpy()]

    def _parse_by_format(self, text: pa.Array, date_format: str) -> Array:
        if _DIGITS_ONLY.fullmatch(date_format):  # a spreadsheet drops the zero of 03012024
            text = pc.utf8_lpad(text, 8 if "Y" in date_format else 6, "0")
        if self._digits:  # a column of floats writes 20240131.0
            text = pc.replace_substring_regex(text, r"\.0$", "")
        times = stamps.parse(text, date_format)
        if self._digits:  # strptime would read a digit too few as another date
            times[pc.utf8_length(text).to_numpy() != self._digits] = "NaT"
        return times

    def _parse_freely(self, text: pa.Array) -> Array:
        if self.local:
            text = pc.replace_substring_regex(text, _OFFSET, r"\1")
        text = stamps.year_first(text, self._dayfirst)
        times = stamps.parse_iso(text, self.zone)
        return stamps.parse(text) if times is None else times


def _read_parts(parts: list[pa.Array]) -> Array:
    """Dates from the columns of the year, the month and perhaps the day."""
    text = pc.binary_join_element_wise(*map(stamps.as_text, parts), "-")
    date_format = "-".join(["%Y", "%m", "%d"][: len(parts)])
    return stamps.parse(text, date_format)
