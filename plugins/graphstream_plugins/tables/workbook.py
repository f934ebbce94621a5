"""A sheet of a spreadsheet, as a text table."""

import csv
import io
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from graphstream.errors import GraphstreamError, unknown
from graphstream_plugins.tables.options import MAX_WORKBOOK
from graphstream_plugins.tables.table import quoted
from graphstream_plugins.tables.text import Memory

_PROBED_ROWS = 100  # a table starts within these, under any title
_FEWEST_ROWS = 3  # with numbers; a cover sheet may have a date and a version


def sheet_as_text(path: Path, sheet: str | None) -> Memory:
    """The named sheet, or the only visible one that holds a table."""
    if path.stat().st_size > MAX_WORKBOOK:
        raise GraphstreamError(
            f"{path} is past the limit of {MAX_WORKBOOK >> 20} MB for a workbook. Save it as CSV."
        )
    try:
        sheets = _read_sheets(path, sheet)
    except CalamineError as error:
        message = f"Cannot read {path} as a workbook ({error}). Save it again, or as CSV."
        raise GraphstreamError(message) from None
    tables = [name for name, rows in sheets.items() if _holds_table(rows)] or list(sheets)[:1]
    if len(tables) != 1:
        raise GraphstreamError(
            f"{path} has tables on the sheets {quoted(tables)}. Choose one with sheet=NAME."
        )
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_shown, row) for row in sheets[tables[0]])
    return Memory(str(path), text.getvalue())


def _read_sheets(path: Path, sheet: str | None) -> dict[str, list[list[Any]]]:
    """The rows of the named sheet, or of each visible one."""
    # Python opens the file, since Calamine cannot where its name is not UTF-8.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if sheet is None:
            visible = SheetVisibleEnum.Visible
            wanted = [page.name for page in book.sheets_metadata if page.visible == visible]
        elif str(sheet) in book.sheet_names:
            wanted = [str(sheet)]
        else:
            raise unknown("sheet", sheet, book.sheet_names)
        pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        # The empty area stays, so that a message gives the row's number as the user sees it.
        return {page.name: page.to_python(skip_empty_area=False) for page in pages}


def _holds_table(rows: list[list[Any]]) -> bool:
    return sum(map(_has_numbers, rows[:_PROBED_ROWS])) >= _FEWEST_ROWS


def _has_numbers(row: list[Any]) -> bool:
    return any(isinstance(cell, int | float) or str(cell)[:1].isdigit() for cell in row)


def _as_shown(cell: Any) -> Any:
    """Text on one line, and whole numbers, such as a ticker's code, without a fraction."""
    if isinstance(cell, str):
        return " ".join(cell.split())
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell
