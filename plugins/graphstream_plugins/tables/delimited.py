"""CSV and its kin. Arrow parses the rows; those that it finds ragged go through the csv module."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphstream import GraphstreamError
from graphstream.typing import Array
from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import MISSING, Kind, column_kind, kind_of
from graphstream_plugins.tables.ending import Ending
from graphstream_plugins.tables.header import (
    COMMENT_SIGNS,
    Row,
    filled_width,
    find_header,
    is_comment,
)
from graphstream_plugins.tables.table import (
    BAD_LINES,
    SAMPLE_ROWS,
    SKIPPED_NOTES,
    Chunk,
    Note,
    Table,
)
from graphstream_plugins.tables.text import Text

_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())})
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
        self._first_chunk: dict[Hashable, Chunk] = {}  # which is studied before it is read
        encoding_is_given = bool(text.encoding)
        lines = self._first_lines()
        self.growing = text.growing
        if not (encoding_is_given or str(text.encoding).startswith("utf")):
            step = f"Text that is not UTF-8 was read as {text.encoding} (else give encoding=NAME)"
            self.remarks.append(Note(step))

        self.separator = separator or sniff_separator(lines)
        self.check_width(max(line.count(self.separator) for line in lines))
        numbered = list(self._split(lines, 0))
        header, start = find_header([row for _, row in numbered])
        self._lines_above = numbered[start - 1][0] if start else 0
        self.above = [row for _, row in numbered[:start]]
        self._header = [self._tidy_labels(row) for row in header]
        self._note_skipped_numbers(numbered[:start], header)

        data = self._own_rows(numbered[start:], lines)
        self._label_columns(list(data.values()), earlier)
        too_long = [line for line, row in data.items() if self._is_too_long(row)]
        if too_long and (not self.growing or len(too_long) > len(data) / 2):
            raise self._too_many_cells(data[too_long[0]], too_long[0])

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
        if earlier and not header:
            self.labels = earlier.labels
            self._width = len(self.labels)
        else:
            self._width = max(map(filled_width, header or data))
            header = [self._padded(row) for row in header]
            self.labels = [tuple(row[at] for row in header) for at in range(self._width)]
        self._samples = list(zip(*map(self._padded, data), strict=False))[: self._width]
        self.kinds = list(map(column_kind, self._samples))
        # Rows may end in more separators than the header does.
        self._cells_a_line = max(self._width, len(data[len(data) // 2]))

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
            chunk = self._parse_plain(text, lines_read, keys, numbers, decimal)
            end = ending.find(text) if chunk is None or ending.is_undecided else None
            if end is not None:
                line = lines_read + text.count("\n", 0, end) + 1
                step = "Only the first table was read, and those below it were left out"
                self.notes.append(Note(step, examples=[f"from {self.unit} {line}"]))
                yield self._parse_cells(text[:end], lines_read, [*keys, *numbers])
                return
            yield chunk or self._parse_cells(text, lines_read, [*keys, *numbers])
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

    def _padded(self, row: Row) -> Row:
        return row + [""] * (self._width - len(row))

    def _split(self, lines: Sequence[str], lines_before: int) -> Iterator[tuple[int, Row]]:
        """The number of each row's last line, and its stripped cells."""
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            for row in reader:
                yield lines_before + reader.line_num, list(map(str.strip, row))
        except csv.Error as error:
            line = lines_before + reader.line_num
            raise self.error(f"{error}. Look for a quote that is not closed.", line) from None

    def _is_too_long(self, row: Row) -> bool:
        """Whether a row of data has more cells than labels. A note may have any number."""
        too_long = any(row[self._width :])
        return too_long and any(kind_of(cell) in (Kind.NUMBER, Kind.DATE) for cell in row)

    def _too_many_cells(self, row: Row, line: int) -> GraphstreamError:
        if self.separator == ",":
            advice = (
                "Commas both separate cells and stand in numbers? "
                "Save it with semicolons, or quote the numbers."
            )
        else:
            advice = "A cell is split? Mend or quote it."
        return self.error(f"{filled_width(row)} cells under {self._width} labels. {advice}", line)

    def _parse_plain(
        self,
        text: str,
        lines_before: int,
        keys: Sequence[int],
        numbers: Sequence[int],
        decimal: str,
    ) -> Chunk | None:
        """Rows by the fastest way, or None unless all the values are plain numbers."""
        is_first = lines_before == self._lines_above
        request = (text, tuple(keys), tuple(numbers), decimal)
        if is_first and request in self._first_chunk:
            return self._first_chunk[request]
        types = dict.fromkeys(map(str, keys), pa.string())
        types |= dict.fromkeys(map(str, numbers), pa.float64())
        batch = self._read_with_arrow(text, types, decimal)
        if batch is None:
            return None
        cells = {key: batch.column(at) for at, key in enumerate(keys)}
        chunk = self._chunk(text, lines_before, lines_before + 1 + np.arange(len(batch)), cells)
        if numbers:
            floats = batch.select(range(len(keys), batch.num_columns))
            chunk.numbers = floats.to_tensor(null_to_nan=True, row_major=False).to_numpy()
            if is_first:
                self._first_chunk = {request: chunk}
        return chunk

    def _parse_cells(self, text: str, lines_before: int, columns: Sequence[int]) -> Chunk:
        """Rows as strings: by Arrow, or else line by line."""
        batch = self._read_with_arrow(text, dict.fromkeys(map(str, columns), pa.string()), ".")
        if batch is None:
            return self._parse_ragged(text, lines_before, columns)
        cells = dict(zip(columns, batch.columns, strict=True))
        return self._chunk(text, lines_before, lines_before + 1 + np.arange(len(batch)), cells)

    def _chunk(
        self, text: str, lines_before: int, lines: Array, cells: dict[int, pa.Array]
    ) -> Chunk:
        return Chunk(lines, cells, functools.partial(self._fetch, text, lines_before, lines))

    def _fetch(self, text: str, lines_before: int, lines: Array, column: int) -> pa.Array:
        notes = list(self.notes)  # which the first reading has made
        chunk = self._parse_cells(text, lines_before, [column])
        self.notes = notes
        return chunk.cells[column].take(np.searchsorted(chunk.lines, lines))

    def _read_with_arrow(
        self, text: str, types: dict[str, pa.DataType], decimal: str
    ) -> pa.RecordBatch | None:
        """None unless each line is a row, with cells of these types."""
        has_quotes = '"' in text
        if self.separator == " " or (has_quotes and f'{self.separator} "' in text):
            return None  # Arrow skips no spaces
        try:
            table = self._arrow_table(pa.py_buffer(text.encode()), types, decimal)
        except pa.ArrowInvalid:
            return None
        if has_quotes and len(table) < text.count("\n"):
            return None  # a quote spans lines, rightly or not
        return table.combine_chunks().to_batches()[0]

    def _arrow_table(
        self, data: pa.Buffer, types: dict[str, pa.DataType], decimal: str
    ) -> pa.Table:
        labels = [str(at) for at in range(self._cells_a_line)]
        spare = dict.fromkeys(labels[self._width :], pa.null())  # cells that must be empty
        table = pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=data.size + 1, column_names=labels
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=types | spare,
                include_columns=[*types, *spare],
                null_values=_NULLS,
                decimal_point=decimal,
            ),
        )
        return table.drop_columns(list(spare)) if spare else table

    def _parse_ragged(self, text: str, lines_before: int, columns: Sequence[int]) -> Chunk:
        lines: list[int] = []
        rows = []
        short = []
        last_whole_line = lines_before + text.count("\n")
        for line, row in self._split(io.StringIO(text).readlines(), lines_before):
            if is_comment(row):
                self.notes.append(Note(SKIPPED_NOTES, 1, [f"line {line}"]))
                continue
            if self._is_too_long(row):
                if not self.growing:
                    raise self._too_many_cells(row, line)
                self.notes.append(Note(BAD_LINES, 1, [f"line {line}"]))
                continue
            if len(row) < self._width and Kind.NUMBER in map(kind_of, row):
                if line > last_whole_line:
                    step = "A last line that is cut short was left out"
                    self.notes.append(Note(step, 1, [f"line {line}"]))
                    continue
                short.append(f"line {line}")
            if self._has_swallowed_rows(row):
                previous = lines[-1] if lines else lines_before
                raise self.error("a quote is opened and not closed. Remove it.", previous + 1)
            lines.append(line)
            rows.append(self._padded(row))
        if short:
            step = "Short lines were taken to lack their last values"
            self.notes.append(Note(step, len(short), short))
        cells = {at: pa.array([row[at] for row in rows], pa.string()) for at in columns}
        return self._chunk(text, lines_before, np.array(lines, int), cells)

    def _has_swallowed_rows(self, row: Row) -> bool:
        """Whether a cell holds several lines, and the separators of a whole row."""
        separators = self._width - 1
        return any(
            cell.count("\n") > 1 and cell.count(self.separator) >= separators for cell in row
        )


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
