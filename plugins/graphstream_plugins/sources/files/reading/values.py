"""Reads the columns of values in a chunk, by the conventions of its vendor."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphstream import Report
from graphstream.typing import Array
from graphstream_plugins.sources.files.layout.columns import Layout
from graphstream_plugins.sources.files.reading import checks
from graphstream_plugins.sources.files.reading.markers import Markers
from graphstream_plugins.tables.cells import CODE, CURRENCY
from graphstream_plugins.tables.numbers import decimal_mark, read_numbers, to_numpy
from graphstream_plugins.tables.options import Options
from graphstream_plugins.tables.table import BAD_CELLS, LONGEST_QUOTE, Chunk, Table

_PROBED_COLUMNS = 40  # for the decimal mark
_PROBED_FOR_CURRENCY = 5  # cells of each


class ValueReader:
    """Turns cells into floats, with NaN for each kind of missing value.

    Attributes
    ----------
    columns
        Those of the layout's values, and then of its lows.
    are_money
        Whether each column has a currency, and no negative amount, as profits would.
    """

    def __init__(self, table: Table, layout: Layout, options: Options):
        self.columns = [*layout.values, *layout.lows]
        self._layout = layout
        self._given_markers = options.missing
        self._markers: Markers | None = None
        samples = [table.sample(at) for at in self.columns[:_PROBED_COLUMNS]]
        self.are_money = _are_amounts_of_money(samples)
        self.decimal = options.decimal or _find_decimal_mark(table, layout, samples)

    def parse(self, chunk: Chunk) -> tuple[Array, Array | None]:
        """The values as written, and a mask of the cells that hold text, if there can be any."""
        if chunk.numbers is not None:
            return chunk.numbers, None
        if not self.columns:
            return np.empty((len(chunk.lines), 0)), None
        columns = [read_numbers(chunk.cells[at], self.decimal) for at in self.columns]
        values, texts = zip(*columns, strict=True)
        return np.array(values).T, np.array(texts).T

    def check_texts(self, table: Table, chunk: Chunk, texts: Array, report: Report) -> None:
        """Name the codes for missing values. Other text is refused, or in a live table named."""
        codes = np.zeros_like(texts)
        for column in np.flatnonzero(texts.any(axis=0)):
            cells = pc.utf8_trim_whitespace(chunk.cells[self.columns[column]])
            codes[:, column] = to_numpy(pc.match_substring_regex(cells, CODE).fill_null(False))
        self._report(table, chunk, texts & codes, "Codes among numbers are missing values", report)
        others = texts & ~codes
        if others.any() and not table.growing:
            row, column = np.argwhere(others)[0]
            raise checks.not_a_number(table, chunk, row, self.columns[column])
        self._report(table, chunk, others, BAD_CELLS, report)

    def interpret(self, table: Table, chunk: Chunk, values: Array, report: Report) -> Array:
        """The values as their vendor means them."""
        if self._layout.signed_midpoints and (negatives := np.count_nonzero(values < 0)):
            step = "Negative prices are bid-ask midpoints, as CRSP writes them, and lost their sign"
            report.add(step, int(negatives))
            values = np.abs(values)
        self._markers = self._markers or Markers(values, self._given_markers)
        if (marked := self._markers.find(values)) is not None:
            step = "Markers for missing values were read as missing (missing=none keeps them)"
            self._report(table, chunk, marked, step, report, values)
            values = np.where(marked, np.nan, values)
        if self._layout.simple_returns:
            report.add("The table's own returns are used, as log returns (or give price=NAME)")
            with np.errstate(all="ignore"):  # a total loss has no logarithm
                values = np.log1p(values)
        return values

    def _report(
        self,
        table: Table,
        chunk: Chunk,
        mask: Array,
        step: str,
        report: Report,
        values: Array | None = None,
    ) -> None:
        """Count the cells of a mask, and name the first by their value, or else their text."""
        examples = []
        for row, column in itertools.islice(_cells_of(mask), Report.EXAMPLES):
            at = self.columns[column]
            cell = _quote(chunk.cells[at], row) if values is None else f"{values[row, column]:g}"
            place = f"{table.unit} {chunk.lines[row]}"
            examples.append(f"{cell} in column {checks.label_of(table, at)!r} on {place}")
        if examples:
            report.add(step, int(np.count_nonzero(mask)), examples)


def _cells_of(mask: Array) -> Iterator[tuple[int, int]]:
    for row in np.flatnonzero(mask.any(axis=1)):
        for column in np.flatnonzero(mask[row]):
            yield int(row), int(column)


def _quote(cells: pa.Array, row: int) -> str:
    return repr(str(cells[row]).strip()[:LONGEST_QUOTE])


def _find_decimal_mark(table: Table, layout: Layout, samples: list[list[str]]) -> str:
    """By the values, or where they leave it open, by the table's other columns."""
    cells = list(itertools.chain(*samples))
    if mark := decimal_mark(cells, table.separator):
        return mark
    width = min(len(table.kinds), _PROBED_COLUMNS)
    others = [table.sample(at) for at in range(width) if at not in layout.keys]
    if mark := decimal_mark(itertools.chain(*others), table.separator):
        return mark
    example = next(cell for cell in cells if "," in cell or "." in cell)
    raise table.error(
        f"{example!r} may have decimals or thousands. Give decimal=MARK, a comma or a point."
    )


def _are_amounts_of_money(samples: list[list[str]]) -> bool:
    heads = ("".join(sample[:_PROBED_FOR_CURRENCY]) for sample in samples)
    if not (samples and all(re.search(CURRENCY, head) for head in heads)):
        return False
    return not any("-" in cell for cell in itertools.chain(*samples))
