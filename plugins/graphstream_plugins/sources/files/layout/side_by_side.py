"""Reads tables that stand side by side, each with its own dates, as one long table."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.names import FieldOfTicker
from graphstream_plugins.tables.table import SAMPLE_ROWS, Chunk, Note, Table

_COPY_NUMBER = re.compile(r"\.\d+$")  # by which pandas tells equal labels apart
_DATE, _TICKER, _FIRST_FIELD = range(3)  # the columns of the long table


@dataclass
class _Group:
    """A column of dates, and the columns up to the next one."""

    date: int
    span: range
    values: dict[int, str]  # their labels


@dataclass
class _Series:
    """Where the cells of one ticker are."""

    date: int
    fields: dict[Hashable, int] = field(default_factory=dict)


def stacked(table: Table) -> Table:
    """The table itself, unless it has a column of dates for each ticker."""
    groups = _find_groups(table)
    if not _belong_together(table, groups):
        return table
    series: dict[Hashable, _Series] = {}
    for group, title in zip(groups, _titles(table, groups), strict=True):
        for at, label in group.values.items():
            bar = _field_of_ticker(label, title)
            own = series.setdefault(bar.ticker, _Series(group.date))
            if own.fields.setdefault(bar.field, at) != at or own.date != group.date:
                raise table.error(
                    "several tables stand side by side, with the same labels. "
                    "Write the ticker above each, or save each to its own file."
                )
    if len({frozenset(own.fields) for own in series.values()}) > 1:
        raise table.error(
            "several tables stand side by side, with different fields. Save each to its own file."
        )
    return _Stacked(table, series)


def _label(table: Table, at: int) -> str:
    """The label nearest to the data, or the field where another row has the ticker."""
    filled = [_COPY_NUMBER.sub("", str(label)) for label in table.labels[at] if label != ""]
    fields = [label for label in filled if names.plain(label) in names.FIELDS]
    return (fields or filled or [""])[-1]


def _find_groups(table: Table) -> list[_Group]:
    kinds = table.kinds
    dates = [at for at, kind in enumerate(kinds) if kind is Kind.DATE]
    if not dates and any(str(label).lower() == "date" for label in table.labels[0]):
        dates = [at for at in range(len(kinds)) if _label(table, at).lower() == "date"]  # serial
    labels = {_label(table, at) for at in dates}
    # A ticker for which the vendor has nothing keeps its labels, over blank cells.
    blank = [at for at, kind in enumerate(kinds) if kind is Kind.BLANK and _label(table, at)]
    dates = sorted({*dates, *(at for at in blank if _label(table, at) in labels)})
    if len(dates) < 2:
        return []
    groups = []
    for date, end in zip(dates, [*dates[1:], len(kinds)], strict=True):
        numeric = [at for at in range(date + 1, end) if kinds[at] is Kind.NUMBER or at in blank]
        groups.append(_Group(date, range(date, end), {at: _label(table, at) for at in numeric}))
    return groups


def _belong_together(table: Table, groups: list[_Group]) -> bool:
    """Whether the groups are built alike, unlike a trade's date and its date of expiry."""
    if not (groups and all(group.values for group in groups)):
        return False
    dates = [_label(table, group.date) for group in groups]
    firsts = [next(iter(group.values.values())) for group in groups]
    same_date_labels = len({names.plain(date).rstrip("0123456789") for date in dates}) == 1
    dates_name_series = all(
        names.plain(first) in names.plain(date) for first, date in zip(firsts, dates, strict=True)
    )
    return same_date_labels or dates_name_series or len(set(firsts)) == 1


def _titles(table: Table, groups: list[_Group]) -> Sequence[str | None]:
    """The ticker above each group, where all have the same labels."""
    if len({tuple(group.values.values()) for group in groups}) == 1:
        levels = [list(map(str, level)) for level in zip(*table.labels, strict=True)]
        for row in reversed(table.above or levels):
            titles = [_title(row, group) for group in groups]
            if all(titles) and len(set(titles)) == len(titles):
                return titles
    return [None] * len(groups)


def _title(row: list[str], group: _Group) -> str:
    cells = [_COPY_NUMBER.sub("", cell) for cell in row[group.span.start : group.span.stop]]
    others = [cell for cell in cells if not names.is_time(cell)]
    titles = [cell for cell in others if cell and cell not in group.values.values()]
    return names.tidy(titles[0]) if titles else ""


def _field_of_ticker(label: str, title: str | None) -> FieldOfTicker:
    if title:
        return FieldOfTicker(label or "value", title)
    return names.split(label) or FieldOfTicker("value", label)


class _Stacked(Table):
    """A date, a ticker and its fields. Each chunk has the rows of one ticker after another's."""

    def __init__(self, table: Table, series: dict[Hashable, _Series]):
        super().__init__(table.name)
        self.unit = table.unit
        self.separator = table.separator
        self.growing = table.growing
        step = "Tables side by side were joined on their dates"
        self.remarks = [*table.remarks, Note(step, len(series))]
        undated = [name for name, own in series.items() if table.kinds[own.date] is Kind.BLANK]
        if undated:
            step = "Tickers whose own table starts blank are left out until it has a value"
            self.remarks.append(Note(step, len(undated), list(map(str, undated))))
        # The first ticker's cells stand for those of all, so one with dates must lead.
        series = dict(sorted(series.items(), key=lambda item: item[0] in undated))
        self._table = table
        self._tickers = list(map(str, series))
        first = next(iter(series.values()))
        self.labels = [("Date",), ("Ticker",), *((label,) for label in first.fields)]
        self.kinds = [table.kinds[first.date], Kind.TEXT, *[Kind.NUMBER] * len(first.fields)]
        # For each of our columns but the ticker, the columns of the table that make it up.
        self._parts = {_DATE: [own.date for own in series.values()]}
        for at, label in enumerate(first.fields, _FIRST_FIELD):
            self._parts[at] = [own.fields[label] for own in series.values()]

    def sample(self, column: int) -> list[str]:
        if column == _TICKER:
            return [self._tickers[0]] * len(self.sample(_DATE))
        return self._table.sample(self._parts[column][0])[:SAMPLE_ROWS]

    def chunks(
        self, keys: Sequence[int], numbers: Sequence[int], decimal: str, live: bool
    ) -> Iterator[Chunk | None]:
        key_parts = [part for at in keys if at != _TICKER for part in self._parts[at]]
        number_parts = [part for at in numbers for part in self._parts[at]]
        for chunk in self._table.chunks(key_parts, number_parts, decimal, live):
            self.notes += self._table.notes
            self._table.notes.clear()
            yield chunk and self._stack(chunk, keys, numbers)

    def _stack(self, chunk: Chunk, keys: Sequence[int], numbers: Sequence[int]) -> Chunk:
        def column(at: int) -> pa.Array:
            if at == _TICKER:
                return pa.array(np.repeat(self._tickers, len(chunk.lines)), pa.string())
            parts = [
                chunk.cells[part] if part in chunk.cells else chunk.fetch(part)
                for part in self._parts[at]
            ]
            return pa.concat_arrays([part.cast(parts[0].type, safe=False) for part in parts])

        lines = np.tile(chunk.lines, len(self._tickers))
        if chunk.numbers is None or not numbers:
            return Chunk(lines, {at: column(at) for at in [*keys, *numbers]}, column)
        values = chunk.numbers.T.reshape(len(numbers), -1).T
        return Chunk(lines, {at: column(at) for at in keys}, column, values)
