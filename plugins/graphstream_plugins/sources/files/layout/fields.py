"""Decides which columns become nodes: all of a wide table, or one field of each ticker's bars."""

from collections import Counter
from collections.abc import Hashable, Sequence

from graphstream_plugins.sources.files.layout.columns import NUMERIC, Columns, Layout
from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind, kind_of
from graphstream_plugins.tables.names import FieldOfTicker
from graphstream_plugins.tables.table import Note

Bars = dict[int, FieldOfTicker]  # by column

_CLOSES = (*names.ADJUSTED, *names.CLOSES)
_PRICES = (*_CLOSES, *names.PRICES)  # the best first
_ONLY_FIELDS = set(names.OTHER_FIELDS) - {"low", "open"}  # LOW and OPEN are tickers too
_MOST_FIELDS = 19  # of one ticker's bars; a wider table has a column for each series
_PROBED_LABELS = 3
_CHOOSE = "Choose one with price=NAME."


def choose_values(columns: Columns, layout: Layout, stem: str | None) -> None:
    """Fill in a layout's values, and what they hold."""
    numeric = columns.of_kind(*NUMERIC)
    is_long = layout.ticker is not None
    bars = {} if is_long else _stacked_labels(columns, numeric) or _joined_labels(columns, numeric)
    if bars:
        _choose_fields(columns, layout, bars, announce=True)
    elif (at := _single_field(columns, numeric, is_long)) is not None:
        label = columns.labels[at]
        bars = {at: FieldOfTicker(label, stem or label)}
        _choose_fields(columns, layout, bars, announce=len(numeric) > 1)
        if columns.words[at] in _PRICES:  # also where the label is a mere c
            layout.holds = "prices"
    else:
        _choose_all(columns, layout, numeric, stem)
    if is_long:
        return
    _rename_repeats(layout)
    wanted = columns.options.columns
    if wanted is not None:
        layout.values = {at: node for at, node in layout.values.items() if str(node) in wanted}


def _stacked_labels(columns: Columns, numeric: list[int]) -> Bars:
    """A header with a row of fields and a row of tickers, in either order.

    Where neither row has fields, each column's labels are joined into one.
    """
    labels = columns.table.labels
    if len(labels[0]) < 2:
        return {}
    upper = _spanning([labels[at][0] for at in numeric])
    lower = _spanning([labels[at][1] for at in numeric])
    price = columns.options.price
    for fields, tickers in ((upper, lower), (lower, upper)):
        has_price = price is not None and names.plain(price) in map(names.plain, fields)
        if has_price or names.are_fields(fields):
            pairs = list(map(FieldOfTicker, fields, tickers))
            if "" in pairs[0] or len(set(pairs)) < len(pairs):
                problem = "not every column has its own field and ticker."
                raise columns.error(problem, "Fill in the header.")
            return dict(zip(numeric, pairs, strict=True))
    for at in numeric:
        columns.labels[at] = " ".join(str(label) for label in labels[at] if label != "")
    return {}


def _spanning(row: list[Hashable]) -> list[Hashable]:
    """A row of the header, in which a merged cell labels all the columns that it spans."""
    filled = row[:1]
    for label in row[1:]:
        filled.append(filled[-1] if label == "" else label)
    return filled


def _joined_labels(columns: Columns, numeric: list[int]) -> Bars:
    """Labels such as AAPL_Close."""
    if any(columns.words[at] in _PRICES for at in numeric):
        return {}
    bars = {at: pair for at in numeric if (pair := names.split(columns.labels[at]))}
    has_prices = any(names.plain(pair.field) in _PRICES for pair in bars.values())
    if not has_prices or columns.options.price in columns.labels:
        return {}
    all_split = len(bars) == len(numeric)
    tickers_repeat = len({pair.ticker for pair in bars.values()}) < len(bars)
    return bars if all_split or tickers_repeat else {}


def _single_field(columns: Columns, numeric: list[int], is_long: bool) -> int | None:
    """The one column to read of a long table, or of one ticker's bars. None for a wide table."""
    if columns.options.price is not None:
        at = columns.named("price", columns.options.price)
        if at not in columns.free:
            raise columns.error(f"{columns.labels[at]!r} is the time or the ticker.", _CHOOSE)
        return at

    best = columns.first(_PRICES, Kind.NUMBER)
    has_close = best is not None and columns.words[best] in _CLOSES
    if columns.options.values == "returns" and (is_long or best is not None):
        returns = columns.first(names.RETURNS, *NUMERIC)
        best = best if returns is None else returns
    if is_long:
        return _only_values(columns, numeric) if best is None else best

    words = {columns.words[at] for at in numeric}
    other_fields = words & _ONLY_FIELDS
    like_bars = bool(other_fields) and len(numeric) <= _MOST_FIELDS
    has_ticker = not words.isdisjoint({"ticker", "symbol"})
    if best is not None and (has_close or len(numeric) == 1 or like_bars or has_ticker):
        return best
    has_high = not other_fields.isdisjoint({"high", "hoch"})
    if has_high and len(other_fields) > 1 and columns.options.columns is None:
        raise columns.error("it has the fields of bars, but no close.", _CHOOSE)
    return None


def _only_values(columns: Columns, numeric: list[int]) -> int:
    candidates = [at for at in numeric if not names.is_volume(columns.words[at])]
    if len(candidates) != 1:
        raise columns.error("it is not clear which column holds the values.", _CHOOSE)
    return candidates[0]


def _choose_fields(columns: Columns, layout: Layout, bars: Bars, announce: bool) -> None:
    """Read each ticker from its best field."""
    best = _best_columns(columns, bars)
    layout.values = {at: bars[at].ticker for at in sorted(best.values())}
    fields = list(dict.fromkeys(str(bars[at].field) for at in layout.values))
    word = names.plain(fields[0])
    if word in _PRICES:
        layout.holds = "prices"
    elif word in names.RETURNS:
        layout.holds = "returns"
    if announce:
        layout.notes.append(Note("Each series is read from one column", examples=fields))
    if len(bars) > 1:
        unsplit = [str(columns.labels[at]) for at in columns.of_kind(Kind.NUMBER) if at not in bars]
        unpriced = dict.fromkeys(str(bar.ticker) for bar in bars.values() if bar.ticker not in best)
        _note_left_out(layout, "Series without a price field are left out", [*unsplit, *unpriced])


def _best_columns(columns: Columns, bars: Bars) -> dict[Hashable, int]:
    """For each ticker, the column of its best field. A blank column is the last resort."""
    price = columns.options.price
    words = {at: names.plain(bar.field) for at, bar in bars.items()}
    one_field = len({bar.field for bar in bars.values()}) == 1
    if one_field and (price is None or len(bars) == 1):
        ranking = tuple(words.values())[:1]
    elif price is None:
        ranking = _PRICES
    else:
        ranking = (names.plain(price),)

    def rank(at: int) -> tuple[bool, int]:
        return columns.kinds[at] is Kind.BLANK, ranking.index(words[at])

    best: dict[Hashable, int] = {}
    for at in sorted((at for at in bars if words[at] in ranking), key=rank):
        best.setdefault(bars[at].ticker, at)
    if not best:
        wanted = "for the close" if price is None else repr(price)
        raise columns.error(f"it has no field {wanted}.", _CHOOSE)
    return best


def _choose_all(columns: Columns, layout: Layout, numeric: list[int], stem: str | None) -> None:
    """Take each column of numbers for a series, but for volumes."""
    _check_labels(columns, numeric)
    volumes = [at for at in numeric if names.is_volume(columns.words[at])]
    volumes_are_meant = columns.options.columns is not None or len(volumes) == len(numeric) > 1
    if volumes_are_meant:
        volumes = []
    layout.wide = True
    layout.values = {at: columns.labels[at] for at in numeric if at not in volumes}
    if not layout.values:
        raise columns.error("it holds volumes alone.", "To track those, give price=NAME.")
    if len(numeric) == 1 and stem:
        (at,) = numeric
        if not columns.has_header or columns.words[at] in ("value", *names.RETURNS):
            layout.values = {at: stem}
    labels = [columns.labels[at] for at in volumes]
    _note_left_out(layout, "Volume is not a series to track, and is left out", labels)
    _note_left_out(layout, "Columns of text are left out", layout.unused)


def _check_labels(columns: Columns, numeric: list[int]) -> None:
    """Refuse labels that cannot be the names of series."""
    labels = [columns.labels[at] for at in numeric]
    if all(kind_of(str(label)) is Kind.DATE for label in labels[:_PROBED_LABELS]):
        advice = "Transpose it, to a row for each time."
        raise columns.error("its dates run across the page.", advice)
    if len(labels) > _PROBED_LABELS and len(set(labels)) < len(labels) / 2:
        advice = "Give each series its own, or add a row of fields."
        raise columns.error("most of its labels repeat.", advice)
    for at in numeric:
        if columns.labels[at] == "":
            problem = f"column {at + 1} holds numbers, but has no label."
            raise columns.error(problem, "Give it one, or remove it.")


def _note_left_out(layout: Layout, step: str, labels: Sequence[Hashable]) -> None:
    if labels:
        layout.notes.append(Note(step, len(labels), list(map(str, labels))))


def _rename_repeats(layout: Layout) -> None:
    """Call a second column A by the name ``A (2)``, or by the next number that is free."""
    taken = set(layout.values.values())
    seen = Counter[Hashable]()
    for at, node in layout.values.items():
        seen[node] += 1
        if seen[node] == 1:
            continue
        while (name := f"{node} ({seen[node]})") in taken:
            seen[node] += 1
        layout.values[at] = name
        layout.notes.append(Note("Columns that repeat a label were renamed", 1, [name]))
