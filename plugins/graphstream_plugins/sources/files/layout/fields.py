"""Decides which columns become nodes: all of a wide table, or one field of each ticker's bars."""

from collections import Counter
from collections.abc import Hashable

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
    is_long = bool(layout.ticker)
    bars = {} if is_long else _stacked_labels(columns, numeric) or _joined_labels(columns, numeric)
    if columns.options.measure == "range":
        _choose_highs(columns, layout, bars or _own_bars(columns, numeric, stem))
    elif bars:
        _choose_fields(columns, layout, bars, announce=True)
    elif (at := _single_field(columns, numeric, is_long)) is not None:
        label = columns.labels[at]
        bars = {at: FieldOfTicker(label, stem or label)}
        _choose_fields(columns, layout, bars, announce=len(numeric) > 1)
        if columns.words[at] in _PRICES:  # also where the label is a mere c
            layout.holds = "prices"
        layout.signed_midpoints = columns.words[at] in names.MIDPOINTS
        layout.simple_returns = at == _vendor_returns(columns)
    else:
        _choose_all(columns, layout, numeric, stem)
    if not is_long:
        _rename_repeats(layout)
        wanted = columns.options.columns
        if wanted is not None:
            layout.values = {at: node for at, node in layout.values.items() if str(node) in wanted}
    if columns.options.measure == "range":
        layout.lows = _lows(layout, bars or _own_bars(columns, numeric, stem))


def _own_bars(columns: Columns, numeric: list[int], stem: str | None) -> Bars:
    """The columns as the fields of a single ticker, or of each in a long table."""
    return {at: FieldOfTicker(columns.words[at], stem or "range") for at in numeric}


def _columns_of(bars: Bars, words: tuple[str, ...]) -> dict[Hashable, int]:
    """For each ticker, the first column of one of these fields."""
    found: dict[Hashable, int] = {}
    for at, bar in bars.items():
        if names.plain(bar.field) in words:
            found.setdefault(bar.ticker, at)
    return found


def _choose_highs(columns: Columns, layout: Layout, bars: Bars) -> None:
    highs = _columns_of(bars, names.HIGHS)
    lows = _columns_of(bars, names.LOWS)
    layout.values = {at: ticker for ticker, at in highs.items() if ticker in lows}
    layout.holds = "prices"
    layout.signed_midpoints = any(columns.words[at] == "askhi" for at in layout.values)
    if not layout.values:
        advice = "Label them High and Low, or give measure=volatility, which needs closes alone."
        raise columns.error("a range needs the high and the low of each bar.", advice)
    tickers = dict.fromkeys(bar.ticker for bar in bars.values())
    lacking = [ticker for ticker in tickers if ticker not in highs or ticker not in lows]
    layout.note_left_out("Series without a high and a low are left out", lacking)


def _lows(layout: Layout, bars: Bars) -> list[int]:
    lows = _columns_of(bars, names.LOWS)
    return [lows[bars[at].ticker] for at in layout.values]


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

    if (returns := _vendor_returns(columns)) is not None:
        return returns
    best = columns.first(_PRICES, Kind.NUMBER)
    has_close = best is not None and columns.words[best] in _CLOSES
    asked_for_returns = columns.options.values == "returns" and (is_long or best is not None)
    if asked_for_returns:
        returns = columns.first(names.RETURNS, *NUMERIC)
        best = best if returns is None else returns
    if is_long:
        if best is None:  # a column of returns may start with nothing but codes
            best = columns.first(names.VENDOR_RETURNS, Kind.TEXT, *NUMERIC)
        return _only_values(columns, numeric) if best is None else best

    words = {columns.words[at] for at in numeric}
    other_fields = words & _ONLY_FIELDS
    like_bars = bool(other_fields) and len(numeric) <= _MOST_FIELDS
    has_ticker = not words.isdisjoint({"ticker", "symbol"})
    if best is not None and (has_close or len(numeric) == 1 or like_bars or has_ticker):
        _refuse_twins(columns, numeric, best)
        return best
    has_high = not words.isdisjoint(names.HIGHS)
    has_more = len(other_fields) > 1 or {"open", "low"} <= words
    if has_high and has_more and columns.options.columns is None:
        raise columns.error("it has the fields of bars, but no close.", _CHOOSE)
    return None


def _refuse_twins(columns: Columns, numeric: list[int], price: int) -> None:
    """Refuse other prices under the same label, which would be lost as mere fields of the bar."""
    twins = [at for at in numeric if columns.labels[at] == columns.labels[price]]
    filled = [at for at in twins if columns.kinds[at] is Kind.NUMBER]
    if len({tuple(columns.table.sample(at)) for at in filled}) > 1:
        problem = f"several columns are labelled {columns.labels[price]!r}."
        raise columns.error(problem, "Label each with its ticker.")


def _vendor_returns(columns: Columns) -> int | None:
    """CRSP's returns, where they stand beside its prices, which are not adjusted for splits."""
    if columns.options.values or columns.options.price is not None:
        return None
    best = columns.first(_PRICES, *NUMERIC)
    if best is None or columns.words[best] in names.ADJUSTED:
        return None
    if {"permno", *names.MIDPOINTS}.isdisjoint(columns.words):
        return None
    return columns.first(names.VENDOR_RETURNS, Kind.TEXT, *NUMERIC)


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
    layout.adjusted = {at for at in layout.values if names.plain(bars[at].field) in names.ADJUSTED}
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
        layout.note_left_out("Series without a price field are left out", [*unsplit, *unpriced])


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
    layout.note_left_out("Volume is not a series to track, and is left out", labels)
    texts = [columns.labels[at] or f"column {at + 1}" for at in columns.of_kind(Kind.TEXT)]
    layout.note_left_out("Columns of text are left out", texts)
    layout.adjusted = {at for at in layout.values if _says_adjusted(columns.labels[at])}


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


def _says_adjusted(label: Hashable) -> bool:
    pair = names.split(label)
    return pair is not None and names.plain(pair.field) in names.ADJUSTED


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
