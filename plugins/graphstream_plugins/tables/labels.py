"""A small table that gives each ticker a label, such as its sector."""

import csv
import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from graphstream import GraphstreamError
from graphstream_plugins.tables import names
from graphstream_plugins.tables.delimited import sniff_separator
from graphstream_plugins.tables.inputs import open_text, refusing_unreadable
from graphstream_plugins.tables.options import Options
from graphstream_plugins.tables.table import quoted


def read_labels(given: Any, label: str) -> dict[Hashable, str]:
    """The column whose name holds `label`, by ticker.

    Parameters
    ----------
    given
        A text file, a workbook or a DataFrame. With two columns, it needs no header.
    label
        A word in lower case.

    Examples
    --------
    >>> import pandas as pd
    >>> read_labels(pd.DataFrame({"Symbol": ["XOM"], "GICS Sector": ["Energy"]}), "sector")
    {'XOM': 'Energy'}
    """
    rows = [row for row in read_cells(given) if sum(map(bool, row)) > 1]  # without titles
    header = [names.plain(cell) for cell in rows[0]] if rows else []
    tickers_at = next((header.index(word) for word in names.TICKERS if word in header), None)
    labels_at = next((at for at, word in enumerate(header) if label in word), None)
    if labels_at is None and len(header) != 2:
        name = given if isinstance(given, str | os.PathLike) else "The table"
        found = quoted(rows[0]) if rows else "none"
        raise GraphstreamError(
            f"{name} needs the columns ticker and {label}. Its columns are {found}."
        )
    if tickers_at is not None or labels_at is not None:
        rows = rows[1:]
    if tickers_at is None:
        tickers_at = _other_column(labels_at)
    if labels_at is None:
        labels_at = _other_column(tickers_at)
    complete = (row for row in rows if len(row) > max(tickers_at, labels_at))
    return {row[tickers_at]: row[labels_at] for row in complete if row[labels_at]}


def _other_column(taken: int | None) -> int:
    return 1 if taken == 0 else 0


def read_cells(given: Any) -> list[list[str]]:
    """The stripped cells of a small text file, workbook or DataFrame, the header included.

    Examples
    --------
    >>> import pandas as pd
    >>> read_cells(pd.DataFrame({"ticker": ["XOM", "CVX"]}))
    [['ticker'], ['XOM'], ['CVX']]
    """
    if not isinstance(given, str | os.PathLike):
        frame = given if given.index.dtype.kind == "i" else given.reset_index()
        cells = frame.astype("str").fillna("").to_numpy().tolist()
        return [list(map(str, frame.columns)), *cells]
    with refusing_unreadable(given):
        file = open_text(Path(given).expanduser(), Options())
        text = "".join(filter(None, file.lines(live=False)))
    lines = text.splitlines(keepends=True)
    try:
        rows = csv.reader(lines, delimiter=sniff_separator(lines))
        return [[names.tidy(cell) for cell in row] for row in rows]
    except csv.Error as error:
        raise GraphstreamError(f"Cannot read {given}: {error}. Save it as CSV.") from None
