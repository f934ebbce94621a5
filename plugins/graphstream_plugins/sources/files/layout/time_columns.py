"""Finds the columns that tell the time, or that only count the rows."""

import itertools

from graphstream_plugins.sources.files.layout.columns import Columns
from graphstream_plugins.sources.files.times.notation import EPOCH, notation
from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind

_LEADING = 2  # columns among which an unlabelled time is looked for: a row number may come first
_PROBED_FOR_CLOCK = 5  # cells
_CLOCK_DIGITS = 6  # as in 093000
_ROUND_EPOCH = 20  # whole minutes are multiples of it in every unit, and volumes seldom are
_RISING_SHARE = 0.9  # of steps, so that a few misplaced rows do not hide a time
_MOST_UNEVEN = 1.5  # the longest step over the shortest, as rounding leaves them
_TIME_HINTS = ("time", "date", "zeit", "elapsed")
_ROW_NUMBERS = (*names.COUNTERS, "id", "no", "nr")


def find_time(columns: Columns) -> list[int]:
    """The columns that make up the time, which may be none."""
    given = columns.options.time
    date = _find_date(columns) if given is None else columns.named("time", given)
    if date is None:
        return _date_parts(columns) or columns.of_kind(Kind.CLOCK)[:1] or _counter(columns)
    columns.take(date)
    cells = columns.table.sample(date)
    has_clock = any(":" in cell for cell in cells[:_PROBED_FOR_CLOCK])
    if has_clock or (columns.kinds[date] is Kind.NUMBER and notation(cells) != "%Y%m%d"):
        return [date]
    return [date, *_time_of_day(columns)]


def _date_parts(columns: Columns) -> list[int]:
    year, month, day = (columns.first((word,), Kind.NUMBER) for word in ("year", "month", "day"))
    if year is None or month is None:
        return []
    return [year, month] if day is None else [year, month, day]


def _time_of_day(columns: Columns) -> list[int]:
    """The column, if any, that completes a date: 9:30, or 93000 under the label Time."""
    if clocks := columns.of_kind(Kind.CLOCK):
        return clocks[:1]
    at = columns.first(("time",), Kind.NUMBER)
    if at is None:
        return []
    cells = columns.table.sample(at)
    return [at] if all(cell.isdecimal() and len(cell) <= _CLOCK_DIGITS for cell in cells) else []


def _find_date(columns: Columns) -> int | None:
    """The column of dates: by its cells, its label, or its place."""
    if dates := columns.of_kind(Kind.DATE):
        return _choose_date(columns, dates)
    labelled = columns.first(names.TIMES, Kind.NUMBER, Kind.TEXT)
    if labelled is not None and not _numbers_epochs(columns, labelled):
        return labelled
    for at in list(columns.free)[:_LEADING]:
        cells = columns.table.sample(at)
        if columns.kinds[at] is Kind.NUMBER and _are_numeric_dates(cells, columns.words[at]):
            return at
        if columns.kinds[at] is Kind.TEXT and _might_be_dates(cells):
            return at
    return None


def _numbers_epochs(columns: Columns, at: int) -> bool:
    """Whether the label Epoch stands over the trials of a recording, and not over times."""
    cells = columns.table.sample(at)
    repeats = len(set(cells)) <= len(cells) / 2
    return columns.words[at] == "epoch" and repeats and not notation(cells)


def _choose_date(columns: Columns, dates: list[int]) -> int:
    """Of several, one that changes, unlike a date of expiry, and is labelled as the time."""
    if len(dates) == 1:
        return dates[0]
    candidates = [at for at in dates if len(set(columns.table.sample(at))) > 1] or dates
    labelled = [at for at in candidates if columns.words[at] in names.TIMES]
    return (labelled or candidates)[0]


def _are_numeric_dates(cells: list[str], word: str) -> bool:
    form = notation(cells)
    if len(cells) <= 2 or not form or not _is_sorted(cells, evenly=False):
        return False
    if form != EPOCH or _hints_at_time(word):
        return True
    # Any large number reads as an epoch, so it needs a further sign. The last two digits decide.
    return all(cell.isdecimal() and int(cell[-2:]) % _ROUND_EPOCH == 0 for cell in cells)


def _might_be_dates(cells: list[str]) -> bool:
    """Distinct labels with a year in them. If unreadable they are refused, for lack of an order."""
    return len(set(cells)) > 1 and all("19" in cell or "20" in cell for cell in cells if cell)


def _hints_at_time(word: str) -> bool:
    return word in names.COUNTERS or any(hint in word for hint in _TIME_HINTS)


def _counter(columns: Columns) -> list[int]:
    """A leading column that counts steps or seconds. A time after an index wins over the index."""
    found = []
    for at in list(columns.free)[:_LEADING]:
        word = columns.words[at]
        if columns.kinds[at] is not Kind.NUMBER or not _hints_at_time(word):
            break
        cells = columns.table.sample(at)
        is_index = word in (*names.UNNAMED, "index")
        # Unnamed row numbers say no more than the file's order does.
        numbers_rows = word in names.UNNAMED and all(cell.isdecimal() for cell in cells)
        could_be_series = word in names.COUNTERS and not is_index  # as the ticker T is
        if not numbers_rows and _is_sorted(cells, evenly=could_be_series):
            found = [at]
        if not is_index:
            break
    return found


def _is_sorted(cells: list[str], evenly: bool) -> bool:
    """Whether numbers mostly rise, or never do. `evenly` also asks for equal or whole steps."""
    try:
        numbers = [float(cell.replace(",", ".")) for cell in cells if cell]
    except ValueError:
        return False
    steps = [after - before for before, after in itertools.pairwise(numbers)]
    moves = [abs(step) for step in steps if step]
    if not moves:
        return False
    uneven = max(moves) > _MOST_UNEVEN * min(moves)
    if evenly and uneven and not all(move.is_integer() for move in moves):
        return False
    rising = sum(step >= 0 for step in steps)
    return rising >= _RISING_SHARE * len(steps) or all(step <= 0 for step in steps)


def is_bookkeeping(columns: Columns, at: int) -> bool:
    """Whether a column is a second notation of the time, or numbers the rows."""
    word = columns.words[at]
    if columns.kinds[at] is not Kind.NUMBER:
        return word in names.TIMES
    if word in names.TIMES:
        return bool(notation(columns.table.sample(at)))
    if at == 0 and word in names.UNNAMED:
        return True
    if at >= _LEADING or word not in _ROW_NUMBERS:
        return False
    cells = columns.table.sample(at)
    whole = all(cell.isdecimal() for cell in cells)
    return whole and len(set(cells)) == len(cells) and _is_sorted(cells, evenly=True)
