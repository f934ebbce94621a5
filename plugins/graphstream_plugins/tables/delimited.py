"""CSV and its kin. Arrow parses the rows; those that it finds ragged go through the csv module."""

import csv
import io
import itertools
import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import MISSING, Kind, column_kind, kind_of
from graphstream_plugins.tables.header import Row, filled_width, find_header
from graphstream_plugins.tables.table import SAMPLE_ROWS, Chunk, Note, Table
from graphstream_plugins.tables.text import Text

BYTE_ORDER_MARK = "\ufeff"
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())})
_SEPARATORS = "\t;|, "  # the first that fits wins, since the later ones also occur within cells

# The layout is studied on the lines in the first characters, so that a wide table costs no more.
_STUDIED_CHARACTERS = 1 << 14
_FEWEST_LINES = 24
_MOST_LINES = SAMPLE_ROWS + 20  # with room for titles and the header
_LINE = re.compile(r".*\n|.+")  # with its end, which the last may lack

_SNIFFED_LINES = 5
_SNIFFED_CHARACTERS = 500
_QUOTED = re.compile(r'"[^"]*"|\'')  # a quoted cell, or an apostrophe that could pass for a quote


class Delimited(Table):
    """A text table. Its lines are numbered as an editor shows them."""

    skips_empty_rows = True

    def __init__(self, text: Text, separator: str | None, unit: str = "line"):
        super().__init__(text.name)
        self.unit = unit
        self._text = text
        self._first_chunk: dict[Hashable, Chunk] = {}  # which is studied before it is read

        lines = self._first_lines()
        self.separator = separator or sniff_separator(lines)
        self.check_width(max(line.count(self.separator) for line in lines))
        line_numbers, rows = zip(*self._split(lines, 0), strict=True)
        header, start = find_header(list(rows))
        self._lines_above = line_numbers[start - 1] if start else 0

        data = [row for row in rows[start:] if any(row)]
        if not data:
            raise self.error(
                "there are no rows of numbers. Give a table with a column for each series."
            )
        header = [self._tidy_labels(row) for row in header]
        if _lacks_first_label(header, data):
            header = [["", *header[0]]]
        self._width = max(map(filled_width, header or data))
        header = [self._padded(row) for row in header]
        self.labels = [tuple(row[at] for row in header) for at in range(self._width)]
        self._samples = list(zip(*map(self._padded, data), strict=False))[: self._width]
        self.kinds = list(map(column_kind, self._samples))
        # Rows may end in more separators than the header does.
        self._cells_a_line = max(self._width, len(data[len(data) // 2]))
        for line, row in zip(line_numbers[start:], rows[start:], strict=True):
            self._check_length(row, line)

    def sample(self, column: int) -> list[str]:
        return list(self._samples[column])

    def chunks(
        self, keys: Sequence[int], numbers: Sequence[int], decimal: str, live: bool
    ) -> Iterator[Chunk | None]:
        lines_read = 0
        for text in self._text.lines(live):
            if text is None:
                yield None
                continue
            if lines_read < self._lines_above:
                *skipped, text = text.split("\n", self._lines_above - lines_read)
                lines_read += len(skipped)
            if not text:
                continue
            if lines_read == self._lines_above:
                chunk = self._parse_first(text, keys, numbers, decimal)
            else:
                chunk = self._parse(text, lines_read, keys, numbers, decimal)
            if len(chunk.lines):
                lines_read = int(chunk.lines[-1])
            yield chunk

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        for text in filter(None, self._text.lines(live=False)):
            fitting = text.count("\n", 0, _STUDIED_CHARACTERS) + 1
            wanted = min(max(fitting, _FEWEST_LINES), _MOST_LINES)
            lines += [found.group() for found in itertools.islice(_LINE.finditer(text), wanted)]
            if len(lines) >= _FEWEST_LINES:
                break
        if not "".join(lines).strip(f"{BYTE_ORDER_MARK} \n"):
            raise self.error("it is empty. Give a table with a column for each series.")
        if any("\0" in line for line in lines):
            raise self.error(
                "it is not a text table. Give a CSV, Parquet or Excel file, with its usual ending."
            )
        lines[0] = lines[0].lstrip(BYTE_ORDER_MARK)
        return lines

    def _tidy_labels(self, row: Row) -> Row:
        """A row of the header, without the # that NumPy writes before it."""
        if self.separator == " " and row[0] == "#":
            row = row[1:]
        return [names.tidy(cell.removeprefix("# ")) for cell in row]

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

    def _check_length(self, row: Row, line: int) -> None:
        """Refuse a row of data with more cells than labels. A note may have any number."""
        too_long = any(row[self._width :])
        if not (too_long and any(kind_of(cell) in (Kind.NUMBER, Kind.DATE) for cell in row)):
            return
        if self.separator == ",":
            advice = (
                "Commas both separate cells and stand in numbers? "
                "Save it with semicolons, or quote the numbers."
            )
        else:
            advice = "A cell is split? Mend or quote it."
        raise self.error(f"{filled_width(row)} cells under {self._width} labels. {advice}", line)

    def _parse_first(
        self, text: str, keys: Sequence[int], numbers: Sequence[int], decimal: str
    ) -> Chunk:
        request = (text, tuple(keys), tuple(numbers), decimal)
        if request in self._first_chunk:
            return self._first_chunk[request]
        chunk = self._parse(text, self._lines_above, keys, numbers, decimal)
        if chunk.numbers is not None:  # others may leave notes, which each pass has to see
            self._first_chunk = {request: chunk}
        return chunk

    def _parse(
        self,
        text: str,
        lines_before: int,
        keys: Sequence[int],
        numbers: Sequence[int],
        decimal: str,
    ) -> Chunk:
        """Rows by the fastest way that reads them: as floats, as strings, or line by line."""
        columns = [*keys, *numbers]
        has_quotes = '"' in text
        if self.separator == " " or (has_quotes and f'{self.separator} "' in text):
            return self._parse_ragged(text, lines_before, columns)  # Arrow skips no spaces

        data = pa.py_buffer(text.encode())
        for number_type in (pa.float64(), pa.string()):
            types = dict.fromkeys(map(str, keys), pa.string())
            types |= dict.fromkeys(map(str, numbers), number_type)
            try:
                table = self._read_with_arrow(data, types, decimal)
            except pa.ArrowInvalid:
                continue
            if has_quotes and len(table) < text.count("\n"):
                break  # a quote spans lines, rightly or not
            lines = np.arange(lines_before + 1, lines_before + 1 + len(table))
            batch = table.combine_chunks().to_batches()[0]
            if number_type == pa.string() or not numbers:
                return Chunk(lines, dict(zip(columns, batch.columns, strict=True)))
            cells = {key: batch.column(at) for at, key in enumerate(keys)}
            floats = batch.select(range(len(keys), batch.num_columns))
            values = floats.to_tensor(null_to_nan=True, row_major=False).to_numpy()
            return Chunk(lines, cells, values)
        return self._parse_ragged(text, lines_before, columns)

    def _read_with_arrow(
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
            self._check_length(row, line)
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
        return Chunk(np.array(lines, int), cells)

    def _has_swallowed_rows(self, row: Row) -> bool:
        """Whether a cell holds several lines, and the separators of a whole row."""
        separators = self._width - 1
        return any(
            cell.count("\n") > 1 and cell.count(self.separator) >= separators for cell in row
        )


def _lacks_first_label(header: list[Row], data: list[Row]) -> bool:
    """Whether a first column of dates has no label, as R writes its row names."""
    if len(header) != 1 or kind_of(data[0][0]) is not Kind.DATE or names.is_time(header[0][0]):
        return False
    # Without a decimal point, the extra cell may come from a decimal comma.
    return all(len(row) == len(header[0]) + 1 and "." in "".join(row[1:]) for row in data)


def sniff_separator(lines: list[str]) -> str:
    """The separator of a line of numbers from the middle, away from titles and footers."""
    filled = [line for line in lines if line.strip()] or [""]
    middle = filled[len(filled) // 2 :][:_SNIFFED_LINES]
    line = max(middle, key=lambda line: sum(map(str.isdigit, line[:_SNIFFED_CHARACTERS])))
    line = _QUOTED.sub("x", line)[:_SNIFFED_CHARACTERS].strip(" \n")
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(line, _SEPARATORS).delimiter
    except csv.Error:
        return ","
