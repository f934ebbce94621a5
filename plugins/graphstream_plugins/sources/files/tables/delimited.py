"""CSV and its kin. Arrow parses the rows; those that it finds ragged go through the csv module."""

import csv
import io
import itertools
import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphstream_plugins.sources.files.tables import names
from graphstream_plugins.sources.files.tables.cells import MISSING, Kind, column_kind, kind_of
from graphstream_plugins.sources.files.tables.header import filled_width, find_header
from graphstream_plugins.sources.files.tables.table import SAMPLE, Chunk, Table
from graphstream_plugins.sources.files.tables.text import Text

_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())})
_HEAD = 1 << 14  # characters that show the layout, if they hold enough lines


class Delimited(Table):
    """A text table. Its lines are numbered as an editor shows them."""

    spaced = True

    def __init__(self, text: Text, separator: str | None, unit: str = "line"):
        super().__init__(text.name)
        self.unit = unit
        self.text = text
        self._opening: dict[
            Hashable, Chunk
        ] = {}  # the first chunk, which is studied before it is read
        lines = self._first_lines()
        self.separator = separator or sniff(lines)
        self.check_width(max(line.count(self.separator) for line in lines))
        ends, rows = zip(*self._split(lines, 0), strict=True)
        header, start = find_header(list(rows))
        self._skip = ends[start - 1] if start else 0
        self._rows = [row for row in rows[start:] if any(row)]
        if not self._rows:
            raise self.error(
                "there are no rows of numbers. Give a table with a column for each series."
            )
        header = [row[self.separator == " " and row[0] == "#" :] for row in header]
        header = self._with_row_names(
            [[names.tidy(cell.removeprefix("# ")) for cell in row] for row in header]
        )
        self._width = max(map(filled_width, header or self._rows))
        self.labels = [
            tuple(row[at] if at < len(row) else "" for row in header) for at in range(self._width)
        ]
        self._columns = list(itertools.zip_longest(*self._rows, [""] * self._width, fillvalue=""))
        self.kinds = list(map(column_kind, self._columns[: self._width]))
        self._cells_a_line = max(self._width, len(self._rows[len(self._rows) // 2]))
        for line, row in zip(ends[start:], rows[start:], strict=True):
            self._check_length(row, line)

    def sample(self, column: int) -> list[str]:
        return list(self._columns[column][:-1])

    def chunks(
        self, keys: Sequence[int], numbers: Sequence[int], decimal: str, live: bool
    ) -> Iterator[Chunk | None]:
        line = 0
        for text in self.text.lines(live):
            if text is None:
                yield None
                continue
            if line < self._skip:
                *skipped, text = text.split("\n", self._skip - line)
                line += len(skipped)
            if text:
                asked = (text, tuple(keys), tuple(numbers), decimal) if line == self._skip else None
                chunk = self._opening.get(asked) or self._parse(text, line, keys, numbers, decimal)
                if asked and chunk.numbers is not None:
                    self._opening = {asked: chunk}
                line = int(chunk.lines[-1]) if len(chunk.lines) else line
                yield chunk

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        for text in filter(None, self.text.lines(live=False)):
            wanted = min(max(text.count("\n", 0, _HEAD) + 1, 24), SAMPLE + 20)
            lines += itertools.islice((found[0] for found in re.finditer(r".*\n|.+", text)), wanted)
            if len(lines) >= 24:
                break
        if not "".join(lines).strip("\ufeff \n"):
            raise self.error("it is empty. Give a table with a column for each series.")
        if any("\0" in line for line in lines):
            raise self.error(
                "it is not a text table. Give a CSV, Parquet or Excel file, with its usual ending."
            )
        return [lines[0].lstrip("\ufeff"), *lines[1:]]

    def _with_row_names(self, header: list[list[str]]) -> list[list[str]]:
        """R leaves out the label of a first column of dates."""
        if (
            len(header) == 1
            and kind_of(self._rows[0][0]) is Kind.DATE
            and not names.is_time(header[0][0])
        ):
            shifted = ["", *header[0]]
            if all(len(row) == len(shifted) and "." in "".join(row[1:]) for row in self._rows):
                return [shifted]
        return header

    def _split(self, lines: Sequence[str], before: int) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            for row in reader:
                yield before + reader.line_num, list(map(str.strip, row))
        except csv.Error as error:
            raise self.error(
                f"{error}. Look for a quote that is not closed.", before + reader.line_num
            ) from None

    def _check_length(self, row: list[str], line: int) -> None:
        if any(row[self._width :]) and any(
            kind_of(cell) in (Kind.NUMBER, Kind.DATE) for cell in row
        ):
            cause = (
                "Commas both separate cells and stand in numbers"
                if self.separator == ","
                else "A cell is split"
            )
            mend = (
                "Save it with semicolons, or quote the numbers"
                if self.separator == ","
                else "Mend or quote it"
            )
            raise self.error(
                f"{filled_width(row)} cells under {self._width} labels. {cause}? {mend}.", line
            )

    def _parse(
        self, text: str, before: int, keys: Sequence[int], numbers: Sequence[int], decimal: str
    ) -> Chunk:
        data = pa.py_buffer(text.encode())
        spaced = self.separator == " " or ('"' in text and f'{self.separator} "' in text)
        for kind in () if spaced else (pa.float64(), pa.string()):
            types = dict.fromkeys(map(str, keys), pa.string()) | dict.fromkeys(
                map(str, numbers), kind
            )
            try:
                table = self._read(data, types, decimal)
            except pa.ArrowInvalid:
                continue
            lines = np.arange(before + 1, before + 1 + len(table))
            if '"' in text and len(table) < text.count("\n"):
                break  # a quote spans lines, rightly or not
            batch = table.combine_chunks().to_batches()[0]
            if kind == pa.string() or not numbers:
                return Chunk(lines, dict(zip([*keys, *numbers], batch.columns, strict=True)))
            floats = batch.select(range(len(keys), batch.num_columns)).to_tensor(
                null_to_nan=True, row_major=False
            )
            return Chunk(
                lines, {key: batch.column(at) for at, key in enumerate(keys)}, floats.to_numpy()
            )
        return self._parse_ragged(text, before, [*keys, *numbers])

    def _read(self, data: pa.Buffer, types: dict[str, pa.DataType], decimal: str) -> pa.Table:
        labels = [str(at) for at in range(self._cells_a_line)]
        spare = dict.fromkeys(
            labels[self._width :], pa.null()
        )  # cells past the header must be empty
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

    def _parse_ragged(self, text: str, before: int, columns: Sequence[int]) -> Chunk:
        lines: list[int] = []
        rows, short = [], []
        for line, row in self._split(io.StringIO(text).readlines(), before):
            self._check_length(row, line)
            if len(row) < self._width and any(kind_of(cell) is Kind.NUMBER for cell in row):
                if not text.endswith("\n") and line > before + text.count("\n"):
                    self.notes.append(
                        ("A last line that is cut short was left out", 1, [f"line {line}"])
                    )
                    continue
                short.append(f"line {line}")
            if any(
                cell.count("\n") > 1 and cell.count(self.separator) >= self._width - 1
                for cell in row
            ):
                raise self.error(
                    "a quote is opened and not closed. Remove it.",
                    (lines[-1] if lines else before) + 1,
                )
            lines.append(line)
            rows.append(row + [""] * (self._width - len(row)))
        if short:
            self.notes.append(
                ("Short lines were taken to lack their last values", len(short), short)
            )
        return Chunk(
            np.array(lines, int),
            {at: pa.array([row[at] for row in rows], pa.string()) for at in columns},
        )


def sniff(lines: list[str]) -> str:
    """The separator of a line from the middle, away from titles and footers."""
    filled = [line for line in lines if line.strip()] or [""]
    middle = max(filled[len(filled) // 2 :][:5], key=lambda line: sum(map(str.isdigit, line[:500])))
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", "|", ",", " "]
    try:
        return sniffer.sniff(
            re.sub(r'"[^"]*"|\'', "x", middle)[:500].strip(" \n"), "\t;|, "
        ).delimiter
    except csv.Error:
        return ","
