"""Finds the header and the first row of data among the first rows of a text table."""

import re

from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind, column_kind, kind_of

Row = list[str]

_PROBED_COLUMNS = 16  # enough to tell labels from data
_HEADER_ROWS = 4  # above the data that may label it: fields, tickers, units and the time's name
_LONGEST_PREAMBLE = 12  # rows that look like data, after which no header is expected any more
_SHORTEST_CODE = 4  # digits of a ticker such as Tokyo's 7203
COMMENT_SIGNS = ("#", "%", "//", "```")
_PROSE = re.compile(r"\W+(\s|$)|.*[=:]")  # as no ticker that starts with a # is


def filled_width(row: Row) -> int:
    """The length of a row without its empty cells at the end."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)


def find_header(rows: list[Row]) -> tuple[list[Row], int]:
    """The rows of the header, which may be none, and the position of the first row of data.

    Examples
    --------
    >>> find_header([["My prices"], ["Date", "A"], ["2024-01-02", "1.5"], ["2024-01-03", "1.6"]])
    ([['Date', 'A']], 2)
    """
    width = min(max(map(len, rows), default=0), _PROBED_COLUMNS)
    grid = [(row + [""] * width)[:width] for row in rows]
    filled = [at for at, row in enumerate(grid) if any(row) and not is_comment(row)]
    if not filled:
        return [], 0

    # The lower half is clear of titles, and shows what each column holds.
    lower_half = [grid[at] for at in filled[len(filled) // 2 :]]
    kinds = [column_kind(cells) for cells in zip(*lower_half, strict=True)]
    if Kind.DATE not in kinds and Kind.NUMBER not in kinds:
        return [rows[filled[0]]], filled[0] + 1
    numeric = [column for column, kind in enumerate(kinds) if kind is Kind.NUMBER]
    start = _first_data(grid, filled, kinds, numeric)

    widest = max(filled_width(rows[at]) for at in filled[len(filled) // 2 :])
    above = [at for at in range(start) if any(grid[at]) and _may_label(rows[at], widest)]
    if Kind.DATE in kinds:
        key = kinds.index(Kind.DATE)
        above = above[:1] + [at for at in above[1:] if not _are_codes(grid[at], key)]
    labelled = any(grid[at][column] for at in above for column in numeric)
    if not above or (numeric and not labelled):
        below = [grid[at] for at in filled if at > start]
        if _has_numbers_as_labels(grid[start], below):
            return [rows[start]], start + 1
        return [], start

    if start < len(rows) and _labels_all_but_first(rows[above[-1]], rows[start]):
        return [rows[above[-1]]], start
    times = {column for column in numeric for at in above if names.is_time(grid[at][column])}
    series = [column for column in numeric if column not in times]
    candidates = [rows[at] for at in above[-_HEADER_ROWS:]]
    return _choose_rows(candidates, series or numeric), start


def is_comment(row: Row) -> bool:
    """Whether a row starts with the sign of a comment, and is no row of data all the same."""
    if not (row and row[0].startswith(COMMENT_SIGNS) and kind_of(row[0]) is Kind.TEXT):
        return False
    return bool(_PROSE.match(row[0])) or Kind.NUMBER not in map(kind_of, row)


def _may_label(row: Row, width: int) -> bool:
    """A comment is a header only if it has a label for each column, as NumPy's has."""
    if not is_comment(row):
        return True
    has_lone_sign = row[0] in COMMENT_SIGNS
    widths = (width, width + 1) if has_lone_sign else (width,)
    return filled_width(row) in widths and not any("=" in cell for cell in row)


def _labels_all_but_first(row: Row, data: Row) -> bool:
    """Whether a row has a label for each cell but the first, where spaces cannot show a blank."""
    is_full = len(set(row) - {""}) == len(row) == len(data) - 1 > 1
    return is_full and not names.are_units(row)


def _are_codes(row: Row, key: int) -> bool:
    """Whether a row has numbers, and a word in the place of its date, as ``Transform:,5,2`` has."""
    word = row[key]
    is_word = kind_of(word) is Kind.TEXT and not any(map(str.isdigit, word))
    labels_series = names.is_time(word) or names.plain(word) in ("ticker", "symbol")
    kinds = set(map(kind_of, row[:key] + row[key + 1 :])) - {Kind.BLANK}
    return is_word and not labels_series and kinds == {Kind.NUMBER}


def _first_data(grid: list[Row], filled: list[int], kinds: list[Kind], numeric: list[int]) -> int:
    """The first row of data that no title or preamble accounts for."""
    key = kinds.index(Kind.DATE if Kind.DATE in kinds else Kind.NUMBER)  # the column to go by
    may_lack_key = kinds[key] is Kind.NUMBER and key > 0  # it is then a value like any other
    start = None
    widest = 0
    for at in filled:
        row = grid[at]
        width = sum(map(bool, row))
        found = [kind_of(row[column]) for column in numeric]
        has_numbers = Kind.NUMBER in found
        has_labels = Kind.TEXT in found and not has_numbers
        key_kind = kind_of(row[key])
        if start is None:
            key_is_bad = has_numbers and widest >= width > 1 and not names.is_time(row[key])
            if kinds[key] is Kind.DATE and not any(map(str.isdigit, row[key])) and row[key]:
                key_is_bad = False  # a row of codes or of numeric tickers
            key_is_missing = may_lack_key and key_kind is Kind.BLANK and not has_labels
            if key_kind is kinds[key] or key_is_bad or key_is_missing:
                start = at
        elif has_labels and width > widest and key_kind is not kinds[key]:
            start = None  # a fuller header follows, so that was a preamble
        elif at > start + _LONGEST_PREAMBLE:
            break
        widest = max(widest, width)
    return filled[-1] + 1 if start is None else start


def _has_numbers_as_labels(first: Row, below: list[Row]) -> bool:
    """Whether a first row of whole numbers names the columns, as 0, 1, 2 or Tokyo's codes do."""
    cells = first[: filled_width(first)]
    if cells[:1] == [""]:  # the label of an index
        cells = cells[1:]
    distinct = len(set(cells)) == len(cells) >= 2
    if not (distinct and all(cell.isdecimal() for cell in cells)):
        return False
    if cells == [str(at) for at in range(len(cells))]:
        return True
    fractions_below = all(any("." in cell or "," in cell for cell in row) for row in below)
    return fractions_below and min(map(len, cells)) >= _SHORTEST_CODE


def _choose_rows(candidates: list[Row], series: list[int]) -> list[Row]:
    """The rows that label the series: one, or one of fields and one of tickers.

    Titles and units are passed over. Of equally good rows, the one nearest to the data counts.
    """

    def labels(row: Row) -> list[str]:
        return [row[column] for column in series if column < len(row) and row[column]]

    def merit(row: Row) -> tuple[int, bool, int, bool]:
        distinct = len(set(labels(row)))
        names_time = any(map(names.is_time, row[:_PROBED_COLUMNS]))
        width = sum(map(bool, row))
        return distinct, names_time, width, not names.are_units(labels(row))

    field_rows = [at for at, row in enumerate(candidates) if names.are_fields(labels(row))]
    if not field_rows:
        return [max(reversed(candidates), key=merit)]

    at = field_rows[-1]
    fields = labels(candidates[at])
    fields_repeat = len(set(fields)) < len(fields)
    below = candidates[at + 1 :]
    # Bloomberg gives each field twice, in words and as a mnemonic.
    just_above = [candidates[row] for row in range(at) if row not in field_rows][-1:]
    for row in sorted(below + just_above, key=lambda row: -len(labels(row))):
        tickers = labels(row)
        spans_fields = fields_repeat or len(tickers) >= len(fields)
        if tickers and spans_fields and not names.are_units(tickers):
            index_names = [other for other in below if not labels(other)]  # as pandas writes them
            return [candidates[at], row, *index_names]
    return [candidates[at]]
