"""Gives each column its role, and so finds the layout of a table."""

import itertools
from collections import Counter

from graphstream_plugins.sources.files.layout.columns import NUMERIC, Columns, Layout
from graphstream_plugins.sources.files.layout.extras import take_bookkeeping, take_segments
from graphstream_plugins.sources.files.layout.fields import choose_values
from graphstream_plugins.sources.files.layout.time_columns import find_time, is_bookkeeping
from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.options import Options
from graphstream_plugins.tables.table import Note, Table

_FEW_VALUES = 2  # columns of numbers: a value, and a ticker that is a number itself
_DISTINCT_SHARE = 0.9  # of the pairs of a time and a ticker, which leaves room for revised rows


def find_layout(table: Table, options: Options, stem: str | None) -> Layout:
    """The layout of a table. `stem` names a series that the table itself does not."""
    columns = Columns(table, options)
    ticker = columns.all_named("ticker", options.ticker)
    segments = columns.all_named("segment", options.segment)
    columns.take(*ticker, *segments)

    layout = Layout(_take_time(columns), ticker, segments, notes=list(table.remarks))
    if len(set(layout.keys)) < len(layout.keys):
        problem = "one column cannot be both the time and the ticker or the segment."
        raise columns.error(problem, "Give each its own.")
    if ticker and segments:
        problem = "a table with tickers in a column has no segments."
        raise columns.error(problem, "Leave out one of the two options.")

    if not (ticker or segments) and (found := _find_ticker(columns, layout.time)) is not None:
        layout.ticker = [found]
        columns.take(found)
    if layout.ticker and not layout.time:
        problem = "it has tickers in a column, but no time."
        raise columns.error(problem, "Name its column with time=NAME.")

    if not layout.ticker:
        take_segments(columns, layout)
        take_bookkeeping(columns, layout)
    if not (columns.of_kind(*NUMERIC) or columns.first(names.VENDOR_RETURNS, Kind.TEXT)):
        advice = "If they have run together, give separator=CHARACTER."
        raise columns.error("no column holds numbers.", advice)
    choose_values(columns, layout, stem)
    for at in columns.free:
        is_value = columns.words[at] in names.FIELDS or names.is_volume(columns.words[at])
        if at not in layout.values and not is_value:
            layout.unused[at] = str(columns.labels[at] or at + 1)

    if not layout.time:
        advice = "" if options.rate else " (for a signal such as EEG, give rate=HZ)"
        layout.notes.append(Note(f"There is no time column, so rows are numbered from 0{advice}"))
    if not columns.has_header:
        layout.notes.append(Note("There is no header, so columns are numbered from 1"))
    return layout


def _take_time(columns: Columns) -> list[int]:
    """The columns of the time. All others that tell it, or count the rows, are taken out too."""
    if columns.options.time is False or columns.options.time == "none":
        time = []
        columns.take(columns.first(names.TIMES, *NUMERIC))
    else:
        time = find_time(columns)
    columns.take(*time, *columns.of_kind(Kind.DATE, Kind.CLOCK))
    columns.take(*[at for at in columns.free if is_bookkeeping(columns, at)])
    return time


def _find_ticker(columns: Columns, time: list[int]) -> int | None:
    """The column of tickers: by its label, or as the one that tells repeated times apart."""
    labelled = _labelled_ticker(columns, time)
    if labelled is not None:
        return labelled
    texts = columns.of_kind(Kind.TEXT)
    fitting = [at for at in texts if _tells_apart(columns, time, at)]
    if len(fitting) > 1:
        raise columns.error(
            "several columns could hold the ticker.", "Choose one with ticker=NAME."
        )
    if fitting:
        return fitting[0]
    one_of_each = len(texts) == len(columns.of_kind(*NUMERIC)) == 1
    if time and one_of_each and _is_grouped(columns, texts[0]):
        return texts[0]
    return None


def _labelled_ticker(columns: Columns, time: list[int]) -> int | None:
    """A column that is labelled as tickers, unless it is one series or a remark among many."""
    labelled = [at for at in columns.free if columns.words[at] in names.TICKERS]
    for at in sorted(labelled, key=lambda at: names.TICKERS.index(columns.words[at])):
        cells = [cell.removesuffix(".0") for cell in columns.table.sample(at) if cell]
        are_names = columns.kinds[at] is Kind.TEXT or all(cell.isalnum() for cell in cells)
        if not (cells and are_names):
            continue
        few_values = len(columns.of_kind(*NUMERIC)) <= _FEW_VALUES
        has_returns = columns.first(names.VENDOR_RETURNS, *Kind) is not None
        if few_values or has_returns or _has_fields(columns) or _tells_apart(columns, time, at):
            return at
    return None


def _has_fields(columns: Columns) -> bool:
    return any(word in names.FIELDS for word in columns.words)


def _is_grouped(columns: Columns, at: int) -> bool:
    """Whether a column names one ticker for many rows and then the next, so no time repeats yet."""
    cells = columns.table.sample(at)
    changes = sum(before != after for before, after in itertools.pairwise(cells))
    distinct = len(set(cells))
    in_runs = all(cells) and changes < distinct < len(cells) / 2
    # One word throughout, beside a price, is as likely its currency.
    return in_runs and (changes > 0 or not _has_fields(columns))


def _tells_apart(columns: Columns, time: list[int], at: int) -> bool:
    """Whether most times repeat, and this column differs where they do."""
    if not time:
        return False
    times = list(zip(*map(columns.table.sample, time), strict=True))
    repeated = sum(count for count in Counter(times).values() if count > 1)
    if repeated <= len(times) / 2:
        return False
    pairs = set(zip(times, columns.table.sample(at), strict=True))
    return len(pairs) > _DISTINCT_SHARE * len(times)
