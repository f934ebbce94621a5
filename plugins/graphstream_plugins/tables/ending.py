"""Finds where a text table ends and another begins below it."""

import csv
import re

from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind, kind_of
from graphstream_plugins.tables.header import Row, is_comment

# A blank line, and then one that does not start as a number or a date does.
_BREAK = re.compile(r"\n(?:[,;|\t ]*\n)+(?! *\d+[-/.,;\t])")
_LONGEST_HEADING = 20  # lines of titles and labels


class Ending:
    """Looks through the runs of lines of one table for the heading of another.

    That is a blank line, perhaps a title, and a header. Under the table's own header it goes on,
    as when downloads are pasted together, unless the times start again or are of another kind.

    Examples
    --------
    >>> ending = Ending([["", "Farms"]], ["202401", "1.5"], ",")
    >>> ending.find("202402,0.3\\n\\nEach year\\n,Farms\\n2024,9.1\\n")
    11
    """

    def __init__(self, header: list[Row], first_row: Row, separator: str):
        self._header = [list(filter(None, row)) for row in header]  # which is tidy already
        self._first_row = first_row
        self._separator = separator
        self._undecided = "\n"  # a heading may straddle two runs

    @property
    def is_undecided(self) -> bool:
        """Whether the last text broke off within what may be a heading."""
        return len(self._undecided) > 1

    def find(self, text: str) -> int | None:
        """The length of the text that belongs to the table, if the table ends in it."""
        carried = len(self._undecided)
        text = self._undecided + text
        self._undecided = "\n"
        for found in _BREAK.finditer(text):
            heading, row = self._read_heading(text, found.end())
            if row is None and len(heading) < _LONGEST_HEADING:
                self._undecided = text[found.start() :]
                break
            if row and self._starts_another(heading, row):
                return max(found.start() + 1 - carried, 0)
        return None

    def _read_heading(self, text: str, start: int) -> tuple[list[Row], Row | None]:
        """The lines up to the next row of data, and that row, if one comes."""
        heading: list[Row] = []
        while start < len(text) and len(heading) < _LONGEST_HEADING:
            end = text.find("\n", start) + 1 or len(text)
            row = self._cells(text[start:end])
            if any(row) and self._is_data(row):
                return heading, row
            if any(row):
                heading.append(row)
            start = end
        return heading, None

    def _cells(self, line: str) -> Row:
        try:
            (row,) = csv.reader([line.rstrip()], delimiter=self._separator, skipinitialspace=True)
        except csv.Error:  # which is refused, with its line, when the rows are read
            return []
        return list(map(str.strip, row))

    def _is_data(self, row: Row) -> bool:
        numeric = (Kind.NUMBER, Kind.DATE)
        starts_alike = kind_of(row[0]) in (*numeric, kind_of(self._first_row[0]))
        return starts_alike and any(kind_of(cell) in numeric for cell in row)

    def _starts_another(self, heading: list[Row], row: Row) -> bool:
        headers = [_labels(line) for line in heading if not is_comment(line)]
        if not headers:
            return False
        if any(labels in self._header for labels in headers):
            return self._starts_again(row)
        fewest_labels = max(sum(map(bool, row)) - 1, 1)  # the time may have none
        return len(heading[-1]) > 1 and len(headers[-1]) >= fewest_labels

    def _starts_again(self, row: Row) -> bool:
        """Whether a row has the time and the ticker of the first, or a year in place of a month."""
        first = self._first_row
        if first[0].isdecimal() and row[0].isdecimal() and len(row[0]) < len(first[0]):
            return True
        pairs = list(zip(first, row, strict=False))
        keys = [pair for pair in pairs[1:] if kind_of(pair[0]) not in (Kind.NUMBER, Kind.BLANK)]
        return all(before == now for before, now in [pairs[0], *keys])


def _labels(row: Row) -> Row:
    return [names.tidy(cell) for cell in row if cell]
