"""CSV and its kin: where in the text the table is, and what its columns are called."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence

from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind, column_kind, kind_of
from graphstream_plugins.tables.ending import Ending
from graphstream_plugins.tables.header import (
    COMMENT_SIGNS,
    Row,
    filled_width,
    find_header,
    is_comment,
)
from graphstream_plugins.tables.parsing import LineParser, split_lines
from graphstream_plugins.tables.table import (
    SAMPLE_ROWS,
    Chunk,
    Note,
    Table,
)
from graphstream_plugins.tables.text import Text

_SEPARATORS = "\t;|, "  # the first that fits wins, since the later ones also occur within cells

# The layout is studied on the lines in the first characters, so that a wide table costs no more.
_STUDIED_CHARACTERS = 1 << 14
_FEWEST_LINES = 24
_MOST_LINES = SAMPLE_ROWS + 20  # with room for titles and the header
_LINE = re.compile(r".*\n|.+")  # with its end, which the last may lack
_COMMENTS = re.compile(r"(?:(?:#|%|//).*\n){0,2000}")  # at the top, beyond those lines
_COMPACT_DATE = re.compile(r"(19|20)\d\d[01]\d([0-3]\d)?")  # 202401 or 20240131

_SNIFFED_LINES = 5
_SNIFFED_CHARACTERS = 500
_QUOTED = re.compile(r'"[^"]*"|\'')  # a quoted cell, or an apostrophe that could pass for a quote


class Delimited(Table):
    """A text table. Its lines are numbered as an editor shows them."""

    skips_empty_rows = True

    def __init__(
        self, text: Text, separator: str | None, unit: str = "line", earlier: Table | None = None
    ):
        super().__init__(text.name)
        self.unit = unit
        self._text = text
        encoding_is_given = bool(text.encoding)
        lines = self._first_lines()
        self.growing = text.growing
        if not (encoding_is_given or str(text.encoding).startswith("utf")):
            step = f"Text that is not UTF-8 was read as {text.encoding} (else give encoding=NAME)"
            self.remarks.append(Note(step))

        self.separator = separator or sniff_separator(lines)
        self.check_width(max(line.count(self.separator) for line in lines))
        numbered = list(split_lines(self, lines, 0))
        header, start = find_header([row for _, row in numbered])
        self._lines_above = numbered[start - 1][0] if start else 0
        self.above = [row for _, row in numbered[:start]]
        self._header = [self._tidy_labels(row) for row in header]
        self._note_skipped_numbers(numbered[:start], header)

        data = self._own_rows(numbered[start:], lines)
        self._label_columns(list(data.values()), earlier)
        too_long = [line for line, row in data.items() if self._parser.is_too_long(row)]
        if too_long and (not self.growing or len(too_long) > len(data) / 2):
            raise self._parser.too_many_cells(data[too_long[0]], too_long[0])

    def _note_skipped_numbers(self, above: list[tuple[int, Row]], header: list[Row]) -> None:
        """Name the rows of numbers between the header and the data."""
        skipped: list[str] = []
        for line, row in above if header else ():
            if row in header:
                skipped = []
            elif Kind.NUMBER in map(kind_of, row):
                skipped.append(f"{self.unit} {line}")
        if skipped:
            step = "Rows of codes under the header were skipped"
            self.remarks.append(Note(step, len(skipped), skipped))

    def _own_rows(self, below: list[tuple[int, Row]], lines: list[str]) -> dict[int, Row]:
        """The first rows of data by their line, without comments and any further table."""
        data = {line: row for line, row in below if any(row) and not is_comment(row)}
        if not data:
            raise self.error(
                "there are no rows of numbers. Give a table with a column for each series."
            )
        self._first_row = next(iter(data.values()))
        text = "".join(lines[self._lines_above :])
        end = self._ending().find(text)
        if end is None:
            return data
        last_line = max(self._lines_above + text.count("\n", 0, end), min(data))
        return {line: row for line, row in data.items() if line <= last_line}

    def _ending(self) -> Ending:
        return Ending(self._header, self._first_row, self.separator)

    def _label_columns(self, data: list[Row], earlier: Table | None) -> None:
        header = self._header
        if _lacks_first_label(header, data):
            header = [["", *header[0]]]
        inherited = earlier.labels if earlier and not header else []
        width = len(inherited) or max(map(filled_width, header or data))
        cells_a_line = max(width, len(data[len(data) // 2]))
        self._parser = LineParser(self, width, cells_a_line, self._lines_above)
        header = [self._parser.padded(row) for row in header]
        self.labels = inherited or [tuple(row[at] for row in header) for at in range(width)]
        self._samples = list(zip(*map(self._parser.padded, data), strict=False))[:width]
        self.kinds = list(map(column_kind, self._samples))

    def sample(self, column: int) -> list[str]:
        return list(self._samples[column])

    def chunks(
        self, keys: Sequence[int], numbers: Sequence[int], decimal: str, live: bool
    ) -> Iterator[Chunk | None]:
        lines_read = 0
        ending = self._ending()
        for text in self._text.lines(live):
            if text is None:
                yield None
                continue
            if lines_read < self._lines_above:
                *skipped, text = text.split("\n", self._lines_above - lines_read)
                lines_read += len(skipped)
            if not text:
                continue
            # Text that reads as plain numbers holds no heading, and need not be searched for one.
            chunk = self._parser.parse_plain(text, lines_read, keys, numbers, decimal)
            end = ending.find(text) if chunk is None or ending.is_undecided else None
            if end is not None:
                line = lines_read + text.count("\n", 0, end) + 1
                step = "Only the first table was read, and those below it were left out"
                self.notes.append(Note(step, examples=[f"from {self.unit} {line}"]))
                yield self._parser.parse_cells(text[:end], lines_read, [*keys, *numbers])
                return
            yield chunk or self._parser.parse_cells(text, lines_read, [*keys, *numbers])
            lines_read += text.count("\n") if chunk is None else len(chunk.lines)

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        for text in filter(None, self._text.lines(live=False)):
            fitting = text.count("\n", 0, _STUDIED_CHARACTERS) + 1
            wanted = min(max(fitting, _FEWEST_LINES), _MOST_LINES)
            comments = _COMMENTS.match(text)
            wanted += comments.group().count("\n") if comments else 0
            lines += [found.group() for found in itertools.islice(_LINE.finditer(text), wanted)]
            if len(lines) >= _FEWEST_LINES:
                break
        if not "".join(lines).strip():
            raise self.error("it is empty. Give a table with a column for each series.")
        if any("\0" in line for line in lines):
            raise self.error(
                "it is not a text table. Give a CSV, Parquet or Excel file, with its usual ending, "
                "or encoding=utf-16-le for UTF-16 without a byte order mark."
            )
        return lines

    def _tidy_labels(self, row: Row) -> Row:
        """A row of the header, without the sign of a comment that NumPy writes before it."""
        if self.separator == " " and row[0] in COMMENT_SIGNS:
            row = row[1:]
        return [names.tidy(cell.removeprefix("# ").removeprefix("% ")) for cell in row]


def _lacks_first_label(header: list[Row], data: list[Row]) -> bool:
    """Whether a first column of dates has no label, as R writes its row names."""
    is_date = kind_of(data[0][0]) is Kind.DATE or _COMPACT_DATE.fullmatch(data[0][0])
    if len(header) != 1 or not is_date or names.is_time(header[0][0]):
        return False
    # Without a decimal point, the extra cell may come from a decimal comma.
    return all(len(row) == len(header[0]) + 1 and "." in "".join(row[1:]) for row in data)


def sniff_separator(lines: list[str]) -> str:
    """The separator of a line of numbers from the middle, away from titles and footers."""
    filled = [line for line in lines if line.strip()] or [""]
    filled = [line for line in filled if not line.startswith(COMMENT_SIGNS)] or filled
    middle = filled[len(filled) // 2 :][:_SNIFFED_LINES]
    line = max(middle, key=lambda line: sum(map(str.isdigit, line[:_SNIFFED_CHARACTERS])))
    line = _QUOTED.sub("x", line)[:_SNIFFED_CHARACTERS].strip(" \n")
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(line, _SEPARATORS).delimiter
    except csv.Error:
        return ","
