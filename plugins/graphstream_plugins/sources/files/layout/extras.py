"""Finds the columns of numbers that are no series: counters, markers, subjects and trials."""

import itertools
import re

from graphstream_plugins.sources.files.layout.columns import NUMERIC, Columns, Layout
from graphstream_plugins.sources.files.times.notation import EPOCH, notation
from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind

_WHOLE = re.compile(r"-?\d+(\.0*)?")
_LEADING = 2  # columns among which a counter needs no telling label; so does the last
_FEWEST_ROWS = 8  # that show a count, unless it starts at 0 or 1
_FEWEST_FROM_ZERO = 3
_COUNTING_SHARE = 0.85  # of steps; at the others a counter wraps around, or a sample was lost


def take_segments(columns: Columns, layout: Layout) -> None:
    """Set aside the columns that name the subject or the trial of a wide table's rows.

    Dates run on through such parts, so there only the option ``segment`` makes them count.
    """
    labelled = [at for at in columns.free if columns.words[at] in names.SEGMENTS]
    if layout.segments or not labelled or _is_dated(columns, layout.time):
        return
    layout.segments = [at for at in labelled if _names_parts(columns, at)]
    columns.take(*layout.segments)


def _is_dated(columns: Columns, time: list[int]) -> bool:
    return len(time) > 1 or any(
        columns.kinds[at] is Kind.DATE or notation(columns.table.sample(at)) for at in time
    )


def _names_parts(columns: Columns, at: int) -> bool:
    cells = columns.table.sample(at)
    are_names = columns.kinds[at] is Kind.TEXT or _are_whole(cells)
    is_wanted = str(columns.labels[at]) in (columns.options.columns or ())
    return are_names and not is_wanted and all(cells) and len(set(cells)) <= len(cells) / 2


def take_bookkeeping(columns: Columns, layout: Layout) -> None:
    """Set aside counters and markers, unless the user asks for them or there is nothing else."""
    options = columns.options
    numeric = columns.of_kind(*NUMERIC)
    outer = {*range(_LEADING), len(columns.kinds) - 1}
    asked_for = {*(options.columns or ()), str(options.price)}
    found = []
    for at in numeric:
        is_labelled = (
            names.is_bookkeeping(columns.words[at])
            or _is_index_of_download(columns, at)
            or _is_part_of_date(columns, layout, at)
        )
        if str(columns.labels[at]) in asked_for or not (is_labelled or at in outer):
            continue
        cells = list(filter(None, columns.table.sample(at)))
        if not _are_whole(cells):
            continue
        if is_labelled or _counts(columns, at, cells) or _are_stamps(columns, cells):
            found.append(at)
    if len(found) < len(numeric):
        columns.take(*found)
        step = "Counters and markers are not series, and are left out (columns=A,B chooses)"
        layout.note_left_out(step, [columns.labels[at] for at in found])


def _is_index_of_download(columns: Columns, at: int) -> bool:
    """Whether pandas wrote the names of the header's levels above this column."""
    labels = columns.table.labels[at]
    return at == 0 and len(labels) > 1 and "ticker" in map(names.plain, labels)


def _is_part_of_date(columns: Columns, layout: Layout, at: int) -> bool:
    """Whether a column repeats a part of the date. Its size tells the day of the week from DOW."""
    largest = names.CALENDAR.get(columns.words[at])
    if largest is None or not _is_dated(columns, layout.time):
        return False
    cells = list(filter(None, columns.table.sample(at)))
    return _are_whole(cells) and all(0 <= float(cell) <= largest for cell in cells)


def _are_whole(cells: list[str]) -> bool:
    return all(map(_WHOLE.fullmatch, cells))


def _are_stamps(columns: Columns, cells: list[str]) -> bool:
    """Whether a column without a label holds epoch times that never fall."""
    if columns.has_header or len(cells) < _FEWEST_ROWS or notation(cells) != EPOCH:
        return False
    return cells == sorted(cells, key=float)


def _counts(columns: Columns, at: int, cells: list[str]) -> bool:
    """Whether whole numbers rise by one from row to row, under no label of a value."""
    word = columns.words[at]
    if word in names.FIELDS or names.is_volume(word) or len(cells) < _FEWEST_FROM_ZERO:
        return False
    if columns.has_header and "." in cells[0]:  # written as a measurement is
        return False
    numbers = list(map(float, cells))
    if len(numbers) < _FEWEST_ROWS and numbers[0] not in (0, 1):
        return False
    rises = sum(after - before == 1 for before, after in itertools.pairwise(numbers))
    return rises >= _COUNTING_SHARE * (len(numbers) - 1)
