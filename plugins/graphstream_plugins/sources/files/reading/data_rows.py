"""Tells a table's rows of data from its spacing, notes, totals and repeated headers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphstream import Report
from graphstream.typing import Array
from graphstream_plugins.sources.files.layout.columns import Layout
from graphstream_plugins.sources.files.reading import checks
from graphstream_plugins.tables import names
from graphstream_plugins.tables.numbers import to_numpy
from graphstream_plugins.tables.table import BAD_LINES, SKIPPED_NOTES, Chunk, Table

# What stands for the time in a comment, or in a row that sums the table up.
_SUMMARY = r"(?i)^\s*([#%]|((grand )?totals?|sum|summe|average|mean|median|min|max|count)\W*$)"


@dataclass
class DataRows:
    """Finds the rows of data of a table, whose values are read from these `columns`."""

    table: Table
    layout: Layout
    columns: list[int]

    def with_content(self, values: Array, texts: Array | None) -> Array:
        """A mask without the rows that are spacing. A single column has none, but gaps."""
        if not self.table.skips_empty_rows or values.shape[1] == 1:
            return np.ones(len(values), bool)
        filled = ~np.isnan(values)
        if texts is not None:
            filled |= texts
        return np.asarray(filled.any(axis=1))

    def with_time(
        self, chunk: Chunk, times: Array, values: Array, texts: Array | None, report: Report
    ) -> Array:
        """A mask without blank rows, notes, totals and headers. Stray values are refused."""
        kept = ~pd.isna(times)
        if kept.all():
            return kept
        rows = np.flatnonzero(~kept)
        cells = chunk.cells[self.layout.time[0]].take(rows).cast(pa.string()).fill_null("")
        is_summary = to_numpy(pc.match_substring_regex(cells, _SUMMARY))
        has_values = np.isfinite(values[rows]).any(axis=1)
        is_stray = has_values & ~is_summary
        if is_stray.any() and not self.table.growing:
            raise checks.not_a_time(self.table, chunk, rows[is_stray][0], self.layout.time)
        self.report_lines(BAD_LINES, chunk.lines[rows[is_stray]], report)

        if texts is not None and self.layout.wide and any(self.table.labels):
            labels_time = np.array(list(map(names.is_time, cells.to_pylist())))
            headers = rows[texts[rows].all(axis=1) & labels_time]
            checks.refuse_other_header(self.table, chunk, headers, self.columns)
        has_text = to_numpy(pc.not_equal(cells, ""))
        self.report_lines(SKIPPED_NOTES, chunk.lines[rows[has_text & ~is_stray]], report)
        return kept

    def report_lines(self, step: str, lines: Array, report: Report) -> None:
        """Count the lines that a step touched, and name the first ones."""
        if len(lines):
            cases = (f"{self.table.unit} {line}" for line in lines[: Report.EXAMPLES])
            report.add(step, len(lines), cases)
