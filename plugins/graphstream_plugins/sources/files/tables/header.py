"""Finds the header and the first row of data among the first rows of a text table."""

from graphstream_plugins.sources.files.tables import names
from graphstream_plugins.sources.files.tables.cells import Kind, column_kind, kind_of

Rows = list[list[str]]
_PROBED = 16  # columns that are enough to tell labels from data


def filled_width(row: list[str]) -> int:
    """The length of a row without its empty cells at the end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def find_header(rows: Rows) -> tuple[Rows, int]:
    """The rows of the header, which may be none, and the position of the first row of data."""
    width = min(max(map(len, rows), default=0), _PROBED)
    grid = [(row + [""] * width)[:width] for row in rows]
    filled = [at for at, row in enumerate(grid) if any(row) and not _is_comment(row)]
    lower = [grid[at] for at in filled[len(filled) // 2 :]]
    kinds = [column_kind(cells) for cells in zip(*lower, strict=True)]
    if Kind.DATE not in kinds and Kind.NUMBER not in kinds:
        return [rows[at] for at in filled[:1]], filled[0] + 1 if filled else 0
    start = _first_data(grid, filled, kinds)
    above = [at for at in range(start) if any(grid[at])]
    numeric = [column for column, kind in enumerate(kinds) if kind is Kind.NUMBER]

    def labelled(at: int) -> int:
        return len({grid[at][column] for column in numeric} - {""})

    if not above or (numeric and not any(map(labelled, above))):
        below = [grid[at] for at in filled if at > start]
        return ([rows[start]], start + 1) if _numbers_as_labels(grid[start], below) else ([], start)
    numeric = [
        column for column in numeric if not any(names.is_time(grid[at][column]) for at in above)
    ] or numeric
    return _choose([rows[at] for at in above[-4:]], numeric), start


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith(("#", "```")) and Kind.NUMBER not in map(kind_of, row)


def _first_data(grid: Rows, filled: list[int], kinds: list[Kind]) -> int:
    """The first row of data that no title or preamble accounts for."""
    anchor = kinds.index(Kind.DATE if Kind.DATE in kinds else Kind.NUMBER)
    numeric = [column for column, kind in enumerate(kinds) if kind is Kind.NUMBER]
    start, widest = None, 0
    for at in filled:
        row = grid[at]
        seen = [kind_of(row[column]) for column in numeric]
        count = sum(map(bool, row))
        words = Kind.TEXT in seen and Kind.NUMBER not in seen
        if start is None:
            own = kind_of(row[anchor])
            stray = Kind.NUMBER in seen and widest >= count > 1 and not names.is_time(row[anchor])
            lenient = (
                own is Kind.BLANK and kinds[anchor] is Kind.NUMBER and anchor > 0 and not words
            )
            if own is kinds[anchor] or stray or lenient:
                start = at
        elif words and count > widest and kind_of(row[anchor]) is not kinds[anchor]:
            start = None  # a fuller header follows, so that was a preamble
        elif at > start + 12:
            break
        widest = max(widest, count)
    return filled[-1] + 1 if start is None else start


def _numbers_as_labels(first: list[str], below: Rows) -> bool:
    """Whether a first row of whole numbers names the columns, as 0, 1, 2 or Tokyo's codes do."""
    cells = first[: filled_width(first)]
    cells = cells[1:] if cells[:1] == [""] else cells
    if not all(cell.isdecimal() for cell in cells) or len(set(cells)) < max(len(cells), 2):
        return False
    fractions = all(any("." in cell or "," in cell for cell in row) for row in below)
    return cells == [str(at) for at in range(len(cells))] or (
        fractions and min(map(len, cells)) >= 4
    )


def _choose(above: Rows, numeric: list[int]) -> Rows:
    """The rows that label the columns: one, or one of fields and one of tickers. Titles and units are passed over."""

    def cells(row: list[str]) -> list[str]:
        return [row[column] for column in numeric if column < len(row) and row[column]]

    def merit(row: list[str]) -> tuple[int, bool, int, bool]:
        timed = any(map(names.is_time, row[:_PROBED]))
        return len(set(cells(row))), timed, sum(map(bool, row)), not names.are_units(cells(row))

    best = max(reversed(above), key=merit)
    fields = next((row for row in reversed(above) if names.are_fields(cells(row))), None)
    if fields is None:
        return [best]
    at = max(at for at, row in enumerate(above) if row is fields)
    for other in sorted(
        above[at + 1 :] + above[max(at - 1, 0) : at], key=lambda row: -len(cells(row))
    ):
        stacked = len(cells(other)) == len(cells(fields)) or len(set(cells(fields))) < len(
            cells(fields)
        )
        if (
            cells(other)
            and (stacked or len(cells(fields)) < len(cells(other)))
            and not names.are_units(cells(other))
        ):
            return [fields, other, *(row for row in above[at + 1 :] if not cells(row))]
    return [fields]
