"""Lines to cells. Arrow parses the rows; those that it finds ragged go through the csv module."""

import csv
import functools
import io
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphstream import GraphstreamError
from graphstream.typing import Array
from graphstream_plugins.tables.cells import MISSING, Kind, kind_of
from graphstream_plugins.tables.header import Row, filled_width, is_comment
from graphstream_plugins.tables.table import BAD_LINES, SKIPPED_NOTES, Chunk, Note, Table

_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())})


def split_lines(table: Table, lines: Sequence[str], lines_before: int) -> Iterator[tuple[int, Row]]:
    """The number of each row's last line, and its stripped cells."""
    reader = csv.reader(lines, delimiter=table.separator, skipinitialspace=True)
    try:
        for row in reader:
            yield lines_before + reader.line_num, list(map(str.strip, row))
    except csv.Error as error:
        line = lines_before + reader.line_num
        raise table.error(f"{error}. Look for a quote that is not closed.", line) from None


class LineParser:
    """Parses the lines of a `table` with `width` labels, whose data start after `lines_above`.

    Rows may end in more separators than the header does, so `cells_a_line` may exceed the width.
    """

    def __init__(self, table: Table, width: int, cells_a_line: int, lines_above: int):
        self.width = width
        self._table = table
        self._cells_a_line = cells_a_line
        self._lines_above = lines_above
        self._first_chunk: dict[Hashable, Chunk] = {}  # which is studied before it is read

    def padded(self, row: Row) -> Row:
        """A row with a cell for each label."""
        return row + [""] * (self.width - len(row))

    def is_too_long(self, row: Row) -> bool:
        """Whether a row of data has more cells than labels. A note may have any number."""
        too_long = any(row[self.width :])
        return too_long and any(kind_of(cell) in (Kind.NUMBER, Kind.DATE) for cell in row)

    def too_many_cells(self, row: Row, line: int) -> GraphstreamError:
        """The refusal of a row that is too long."""
        if self._table.separator == ",":
            advice = (
                "Commas both separate cells and stand in numbers? "
                "Save it with semicolons, or quote the numbers."
            )
        else:
            advice = "A cell is split? Mend or quote it."
        problem = f"{filled_width(row)} cells under {self.width} labels."
        return self._table.error(f"{problem} {advice}", line)

    def parse_plain(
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

    def parse_cells(self, text: str, lines_before: int, columns: Sequence[int]) -> Chunk:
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
        notes = list(self._table.notes)  # which the first reading has made
        chunk = self.parse_cells(text, lines_before, [column])
        self._table.notes = notes
        return chunk.cells[column].take(np.searchsorted(chunk.lines, lines))

    def _read_with_arrow(
        self, text: str, types: dict[str, pa.DataType], decimal: str
    ) -> pa.RecordBatch | None:
        """None unless each line is a row, with cells of these types."""
        has_quotes = '"' in text
        if self._table.separator == " " or (has_quotes and f'{self._table.separator} "' in text):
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
        spare = dict.fromkeys(labels[self.width :], pa.null())  # cells that must be empty
        table = pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=data.size + 1, column_names=labels
            ),
            pyarrow.csv.ParseOptions(delimiter=self._table.separator, ignore_empty_lines=False),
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
        for line, row in split_lines(self._table, io.StringIO(text).readlines(), lines_before):
            if is_comment(row):
                self._table.notes.append(Note(SKIPPED_NOTES, 1, [f"line {line}"]))
                continue
            if self.is_too_long(row):
                if not self._table.growing:
                    raise self.too_many_cells(row, line)
                self._table.notes.append(Note(BAD_LINES, 1, [f"line {line}"]))
                continue
            if len(row) < self.width and Kind.NUMBER in map(kind_of, row):
                if line > last_whole_line:
                    step = "A last line that is cut short was left out"
                    self._table.notes.append(Note(step, 1, [f"line {line}"]))
                    continue
                short.append(f"line {line}")
            if self._has_swallowed_rows(row):
                previous = lines[-1] if lines else lines_before
                problem = "a quote is opened and not closed. Remove it."
                raise self._table.error(problem, previous + 1)
            lines.append(line)
            rows.append(self.padded(row))
        if short:
            step = "Short lines were taken to lack their last values"
            self._table.notes.append(Note(step, len(short), short))
        cells = {at: pa.array([row[at] for row in rows], pa.string()) for at in columns}
        return self._chunk(text, lines_before, np.array(lines, int), cells)

    def _has_swallowed_rows(self, row: Row) -> bool:
        """Whether a cell holds several lines, and the separators of a whole row."""
        separators = self.width - 1
        return any(
            cell.count("\n") > 1 and cell.count(self._table.separator) >= separators for cell in row
        )
