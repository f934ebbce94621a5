"""Edges or measures as Parquet."""

import contextlib

import pyarrow as pa
import pyarrow.parquet

from graphstream_plugins.sinks.tabular import NODE_COLUMNS, TableSink


class ParquetSink(TableSink):
    """The columns of the CSV file, with their types."""

    _writer: pyarrow.parquet.ParquetWriter | None = None

    def put(self, table: pa.Table) -> None:
        if self._writer is None:
            self._writer = pyarrow.parquet.ParquetWriter(
                self.file, table.schema, use_dictionary=["time", *NODE_COLUMNS]
            )
        self._writer.write_table(table.cast(self._writer.schema))

    def widen(self, added: pa.Schema) -> None:
        assert self._writer
        self._writer.close()
        self._writer = None
        self.file.seek(0)
        written = pyarrow.parquet.ParquetFile(pa.BufferReader(self.file.read()))
        self.file.seek(0)
        self.file.truncate()
        for group in range(written.num_row_groups):
            table = written.read_row_group(group)
            for field in added:
                table = table.append_column(field, pa.nulls(len(table), field.type))
            self.put(table)

    def finish(self) -> None:
        super().finish()
        if self._writer:
            self._writer.close()

    def abort(self) -> None:
        if self._writer:
            with contextlib.suppress(OSError):  # a full disk refuses the footer
                self._writer.close()
        super().abort()
