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

    def finish(self) -> None:
        super().finish()
        if self._writer:
            self._writer.close()

    def abort(self) -> None:
        if self._writer:
            with contextlib.suppress(OSError):  # a full disk refuses the footer
                self._writer.close()
        super().abort()
