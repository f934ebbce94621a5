"""Edges or measures as CSV."""

import re
from collections.abc import Hashable
from datetime import datetime

import pyarrow as pa
import pyarrow.csv

from graphstream.errors import writable
from graphstream_plugins.sinks.tabular import TableSink

_MIDNIGHT = " 00:00:00"
_DATED_LINE = re.compile(rb'^("\d{4}-\d\d-\d\d)",', re.MULTILINE)
_ROW = re.compile(rb'((?:[^"\n]++|"[^"]*+")*+)\n')  # a name in quotes may hold a line break


class CsvSink(TableSink):
    """One row for each edge of a snapshot or, in a file *measures.csv, for each node."""

    streams = True
    header_lines = 1
    _headed = False
    _daily = True  # every time so far has been a midnight, written as its date

    def name(self, node: Hashable) -> str:
        """A name that a spreadsheet would run as a formula gets an apostrophe in front."""
        formula = isinstance(node, str) and node.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{writable(node)}" if formula else writable(node)

    def stamps(self, times: list[object]) -> pa.Array:
        if isinstance(times[0], int | float):
            return pa.array(times)
        if not isinstance(times[0], datetime):
            return pa.array([self.name(time) for time in times])
        stamps = [str(time) for time in times]
        if self._daily and not all(stamp.endswith(_MIDNIGHT) for stamp in stamps):
            self._daily = False
            self._add_midnights()
        if self._daily:
            stamps = [stamp.removesuffix(_MIDNIGHT) for stamp in stamps]
        return pa.array(stamps)

    def put(self, table: pa.Table) -> None:
        if not self._headed:
            self._headed = True
            self.file.write(",".join(table.column_names).encode() + b"\n")
        pyarrow.csv.write_csv(table, self.file, pyarrow.csv.WriteOptions(include_header=False))

    def widen(self, added: pa.Schema) -> None:
        self.file.seek(0)
        header = self.file.readline().removesuffix(b"\n")
        rows = self.file.read()
        self.file.seek(0)
        self.file.write(b",".join([header, *map(str.encode, added.names)]) + b"\n")
        self.file.write(_ROW.sub(rb"\1" + b"," * len(added) + b"\n", rows))

    def _add_midnights(self) -> None:
        """Give the dates so far their time of day, since readers want one form in a column."""
        self.file.seek(0)
        written = self.file.read()
        self.file.seek(0)
        self.file.write(_DATED_LINE.sub(rb"\1" + _MIDNIGHT.encode() + b'",', written))
