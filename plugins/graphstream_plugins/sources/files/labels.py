"""A small table that gives each ticker a label, such as its sector."""

import csv
import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from graphstream import GraphstreamError
from graphstream_plugins.sources.files.options import Options
from graphstream_plugins.sources.files.tables import names
from graphstream_plugins.sources.files.tables.delimited import sniff
from graphstream_plugins.sources.files.tables.inputs import open_text, refusing
from graphstream_plugins.sources.files.tables.table import listing


def read_labels(given: Any, label: str) -> dict[Hashable, str]:
    """The column whose name holds `label`, by ticker. A table of two columns needs no such names, nor a header."""
    name = given if isinstance(given, str | os.PathLike) else "The table"
    rows = [row for row in read_cells(given) if sum(map(bool, row)) > 1]
    header = [names.plain(cell) for cell in rows[0]] if rows else []
    ticker = next((header.index(word) for word in names.TICKERS if word in header), None)
    column = next((at for at, word in enumerate(header) if label in word), None)
    if column is None and len(header) != 2:
        found = listing(rows[0]) if rows else "none"
        raise GraphstreamError(
            f"{name} needs the columns ticker and {label}. Its columns are {found}."
        )
    rows = rows if ticker is None and column is None else rows[1:]
    ticker = int(column == 0) if ticker is None else ticker
    column = 1 - ticker if column is None else column
    return {
        row[ticker]: row[column] for row in rows if len(row) > max(ticker, column) and row[column]
    }


def read_cells(given: Any) -> list[list[str]]:
    """The stripped cells of a small text file, workbook or DataFrame, the header included."""
    if not isinstance(given, str | os.PathLike):
        frame = given if given.index.dtype.kind == "i" else given.reset_index()
        return [list(map(str, frame.columns)), *frame.astype("str").fillna("").to_numpy().tolist()]
    with refusing(given):
        text = "".join(
            filter(None, open_text(Path(given).expanduser(), Options()).lines(live=False))
        )
    lines = text.lstrip("\ufeff").splitlines(keepends=True)
    try:
        return [
            [names.tidy(cell) for cell in row] for row in csv.reader(lines, delimiter=sniff(lines))
        ]
    except csv.Error as error:
        raise GraphstreamError(f"Cannot read {given}: {error}. Save it as CSV.") from None
