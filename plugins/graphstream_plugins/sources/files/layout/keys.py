"""Decides which columns are the time and the ticker."""

import itertools
from collections import Counter

from graphstream_plugins.sources.files.layout.columns import NUMERIC, Columns, Layout
from graphstream_plugins.sources.files.layout.fields import choose_values
from graphstream_plugins.sources.files.options import Options
from graphstream_plugins.sources.files.tables import names
from graphstream_plugins.sources.files.tables.cells import Kind
from graphstream_plugins.sources.files.tables.table import Table
from graphstream_plugins.sources.files.times.parser import notation


def find_layout(table: Table, options: Options, stem: str | None) -> Layout:
    """The layout of a table. `stem` names a series that the table itself does not."""
    columns = Columns(table, options)
    ticker = None if options.ticker is None else columns.named("ticker", options.ticker)
    columns.take(ticker)
    numbered = options.time is False or options.time == "none"
    layout = Layout([] if numbered else _time(columns))
    if ticker in layout.time:
        raise columns.refuse(
            "one column cannot be both the time and the ticker.", "Check time= and ticker=."
        )
    columns.take(columns.first(names.TIMES, NUMERIC) if numbered else None)
    columns.take(*layout.time, *columns.of_kind(Kind.DATE, Kind.CLOCK))
    columns.take(*(at for at in list(columns.free) if _is_bookkeeping(columns, at)))
    layout.ticker = _ticker(columns, layout) if ticker is None else ticker
    columns.take(layout.ticker)
    if layout.ticker is not None and not layout.time:
        raise columns.refuse(
            "it has tickers in a column, but no time.", "Name its column with time=NAME."
        )
    if not columns.of_kind(*NUMERIC):
        raise columns.refuse(
            "no column holds numbers.", "If they have run together, give separator=CHARACTER."
        )
    layout.unused = [columns.labels[at] or f"column {at + 1}" for at in columns.of_kind(Kind.TEXT)]
    choose_values(columns, layout, stem)
    if not layout.time:
        layout.notes.append(("There is no time column, so rows are numbered from 0", 0, []))
    if not columns.headed:
        layout.notes.append(("There is no header, so columns are numbered from 1", 0, []))
    return layout


def _time(columns: Columns) -> list[int]:
    date = (
        _date(columns)
        if columns.options.time is None
        else columns.named("time", columns.options.time)
    )
    if date is None:
        parts = [columns.first((word,), (Kind.NUMBER,)) for word in ("year", "month", "day")]
        if parts[0] is not None and parts[1] is not None:
            return [at for at in parts if at is not None]
        return columns.of_kind(Kind.CLOCK)[:1] or _counter(columns)
    columns.take(date)
    cells = columns.table.sample(date)
    if any(":" in cell for cell in cells[:5]) or (
        columns.kinds[date] is Kind.NUMBER and notation(cells) != "%Y%m%d"
    ):
        return [date]
    digits = columns.first(("time",), (Kind.NUMBER,))
    if digits is not None and not all(
        cell.isdecimal() and len(cell) <= 6 for cell in columns.table.sample(digits)
    ):
        digits = None
    return [date, *(columns.of_kind(Kind.CLOCK)[:1] or ([] if digits is None else [digits]))]


def _date(columns: Columns) -> int | None:
    """The column of dates: by its label, its cells, or both."""
    dates = columns.of_kind(Kind.DATE)
    if dates:
        varied = (
            [at for at in dates if len(set(columns.table.sample(at))) > 1] if dates[1:] else dates
        )
        named = [at for at in varied or dates if columns.words[at] in names.TIMES]
        if len({columns.words[at] for at in named}) < len(named) and "date" in columns.words:
            raise columns.refuse(
                "several tables stand side by side.",
                "Save each to its own file, and give them all.",
            )
        return (named or varied or dates)[0]
    if (named_time := columns.first(names.TIMES, (Kind.NUMBER, Kind.TEXT))) is not None:
        return named_time
    for at in list(columns.free)[:2]:
        cells = columns.table.sample(at)
        if (
            columns.kinds[at] is Kind.NUMBER
            and len(cells) > 2
            and notation(cells)
            and _is_sorted(cells, even=False)
        ):
            minutes = all(cell.isdecimal() and int(cell[-18:]) % 20 == 0 for cell in cells)
            if minutes or notation(cells) != "epoch" or _hints_time(columns.words[at]):
                return at
        if columns.kinds[at] is Kind.TEXT and _might_be_dates(cells):
            return at
    return None


def _might_be_dates(cells: list[str]) -> bool:
    """Distinct labels with a year in them. They are refused if they cannot be read, as their order is unknown."""
    return len(set(cells)) > 1 and all("19" in cell or "20" in cell for cell in cells if cell)


def _hints_time(word: str) -> bool:
    return word in names.COUNTERS or any(
        part in word for part in ("time", "date", "zeit", "elapsed")
    )


def _counter(columns: Columns) -> list[int]:
    """A leading column that counts steps or seconds. A file's unnamed row numbers say no more than its order does."""
    found = []
    for at in list(columns.free)[:2]:
        word, cells = columns.words[at], columns.table.sample(at)
        if columns.kinds[at] is not Kind.NUMBER or not _hints_time(word):
            break
        index = word in ("", "unnamed0", "index")
        numbering = index and word != "index" and all(cell.isdecimal() for cell in cells)
        if not numbering and _is_sorted(cells, even=word in names.COUNTERS and not index):
            found = [at]
        if not index:
            break
    return found


def _is_sorted(cells: list[str], even: bool) -> bool:
    try:
        steps = [
            b - a
            for a, b in itertools.pairwise(float(cell.replace(",", ".")) for cell in cells if cell)
        ]
    except ValueError:
        return False
    moves = [abs(step) for step in steps if step]
    if (
        even
        and moves
        and max(moves) > 1.5 * min(moves)
        and not all(move.is_integer() for move in moves)
    ):
        return False
    rising = sum(step >= 0 for step in steps)
    return bool(moves) and (rising >= 0.9 * len(steps) or all(step <= 0 for step in steps))


def _is_bookkeeping(columns: Columns, at: int) -> bool:
    """Whether a column is a second notation of the time, or numbers the rows."""
    word = columns.words[at]
    if columns.kinds[at] is not Kind.NUMBER:
        return word in names.TIMES
    if word in names.TIMES:
        return bool(notation(columns.table.sample(at)))
    if at == 0 and word in ("", "unnamed0"):
        return True
    if at < 2 and word in (*names.COUNTERS, "id", "no", "nr"):
        cells = columns.table.sample(at)
        return (
            all(cell.isdecimal() for cell in cells)
            and len(set(cells)) == len(cells)
            and _is_sorted(cells, True)
        )
    return False


def _ticker(columns: Columns, layout: Layout) -> int | None:
    """The column of tickers: by its label, or as the one text column that tells repeated times apart."""
    texts = columns.of_kind(Kind.TEXT)
    named = [at for at in columns.free if columns.words[at] in names.TICKERS]
    for at in sorted(named, key=lambda at: names.TICKERS.index(columns.words[at])):
        cells = columns.table.sample(at)
        if all(cell.isalnum() for cell in cells if cell) or at in texts:
            few = len(columns.of_kind(*NUMERIC)) <= 2 or any(
                word in names.FIELDS for word in columns.words
            )
            if any(cells) and (few or _tells_apart(columns, layout, at)):
                return at
    fitting = [at for at in texts if _tells_apart(columns, layout, at)]
    if len(fitting) > 1:
        raise columns.refuse(
            "several columns could hold the ticker.", "Choose one with ticker=NAME."
        )
    if not fitting and len(texts) == len(columns.of_kind(*NUMERIC)) == 1 and layout.time:
        cells = columns.table.sample(texts[0])
        runs = sum(a != b for a, b in itertools.pairwise(cells))
        priced = any(word in names.FIELDS for word in columns.words)
        if all(cells) and runs < len(set(cells)) < len(cells) / 2 and (runs or not priced):
            return texts[0]
    return fitting[0] if fitting else None


def _tells_apart(columns: Columns, layout: Layout, at: int) -> bool:
    if not layout.time:
        return False
    times = list(zip(*map(columns.table.sample, layout.time), strict=True))
    repeated = sum(count for count in Counter(times).values() if count > 1)
    return 2 * repeated > len(times) and len(
        set(zip(times, columns.table.sample(at), strict=True))
    ) > 0.9 * len(times)
