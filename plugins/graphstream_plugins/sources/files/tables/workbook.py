"""A sheet of a spreadsheet, as a text table."""

import csv
import io
from pathlib import Path
from typing import Any

import python_calamine

from graphstream.errors import GraphstreamError, unknown
from graphstream_plugins.sources.files.options import MAX_WORKBOOK
from graphstream_plugins.sources.files.tables.table import listing
from graphstream_plugins.sources.files.tables.text import Memory


def sheet_as_text(path: Path, sheet: str | None) -> Memory:
    """The named sheet, or the only visible one that holds a table."""
    if path.stat().st_size > MAX_WORKBOOK:
        raise GraphstreamError(
            f"{path} is past the limit of {MAX_WORKBOOK >> 20} MB for a workbook. Save it as CSV."
        )
    try:
        with python_calamine.CalamineWorkbook.from_path(path) as book:
            if sheet is not None and str(sheet) not in book.sheet_names:
                raise unknown("sheet", sheet, book.sheet_names)
            shown = [
                s.name
                for s in book.sheets_metadata
                if s.visible == python_calamine.SheetVisibleEnum.Visible
            ]
            wanted = shown if sheet is None else [str(sheet)]
            found = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
            sheets = {page.name: page.to_python(skip_empty_area=False) for page in found}
    except python_calamine.CalamineError as error:
        raise GraphstreamError(
            f"Cannot read {path} as a workbook ({error}). Save it again, or as CSV."
        ) from None
    tables = [
        name for name, rows in sheets.items() if sum(map(_has_numbers, rows[:100])) > 2
    ] or wanted[:1]
    if len(tables) != 1:
        raise GraphstreamError(
            f"{path} has tables on the sheets {listing(tables)}. Choose one with sheet=NAME."
        )
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in sheets[tables[0]])
    return Memory(str(path), text.getvalue())


def _has_numbers(row: list[Any]) -> bool:
    return any(isinstance(cell, int | float) or str(cell)[:1].isdigit() for cell in row)


def _cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return " ".join(cell.split())
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
