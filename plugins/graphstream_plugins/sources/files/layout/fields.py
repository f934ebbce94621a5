"""Decides which columns of numbers become nodes: all of a wide table, or one field of each ticker's bars."""

from collections import Counter
from collections.abc import Hashable

from graphstream_plugins.sources.files.layout.columns import NUMERIC, Columns, Layout
from graphstream_plugins.sources.files.tables import names
from graphstream_plugins.sources.files.tables.cells import Kind, kind_of

_PRICES = (*names.ADJUSTED, *names.CLOSES, *names.PRICES)
_CHOOSE = "Choose one with price=NAME."
Pairs = dict[int, tuple[Hashable, Hashable]]  # the field and the ticker of each column


def choose_values(columns: Columns, layout: Layout, stem: str | None) -> None:
    """Fill in a layout's values, and what they hold."""
    numeric = columns.of_kind(*NUMERIC)
    if layout.ticker is None and (pairs := _stacked(columns, numeric) or _joined(columns, numeric)):
        _choose_by_ticker(columns, layout, pairs)
    elif (at := _single_field(columns, layout, numeric)) is not None:
        _choose_by_ticker(
            columns,
            layout,
            {at: (columns.labels[at], stem or columns.labels[at])},
            len(numeric) > 1,
        )
        layout.holds = "prices" if columns.words[at] in _PRICES else layout.holds
    else:
        _choose_all(columns, layout, numeric, stem)
    if layout.ticker is None:
        _tell_apart(layout)
        if (wanted := columns.options.columns) is not None:
            layout.values = {at: node for at, node in layout.values.items() if str(node) in wanted}


def _stacked(columns: Columns, numeric: list[int]) -> Pairs:
    """A header with a row of fields and a row of tickers, in either order. A merged cell labels all that it spans."""
    labels = columns.table.labels
    if len(labels[0]) < 2:
        return {}
    levels: list[list[Hashable]] = [[], []]
    for depth, level in enumerate(levels):
        for at in numeric:
            level.append(labels[at][depth] if labels[at][depth] != "" or not level else level[-1])
    price = columns.options.price
    for fields, tickers in (levels, levels[::-1]):
        if names.are_fields(fields) or (
            price is not None and names.plain(price) in map(names.plain, fields)
        ):
            pairs = list(zip(fields, tickers, strict=True))
            if "" in pairs[0] or len(set(pairs)) < len(pairs):
                raise columns.refuse(
                    "not every column has its own field and ticker.", "Fill in the header."
                )
            return dict(zip(numeric, pairs, strict=True))
    for at in numeric:
        columns.labels[at] = " ".join(str(label) for label in labels[at] if label != "")
    return {}


def _joined(columns: Columns, numeric: list[int]) -> Pairs:
    """Labels such as AAPL_Close."""
    if any(columns.words[at] in _PRICES for at in numeric):
        return {}
    pairs: Pairs = {at: pair for at in numeric if (pair := names.split(columns.labels[at]))}
    priced = {ticker for field, ticker in pairs.values() if names.plain(field) in _PRICES}
    if not priced or columns.options.price in columns.labels:
        return {}
    if len(pairs) == len(numeric) or len({ticker for _, ticker in pairs.values()}) < len(pairs):
        return pairs
    return {}


def _single_field(columns: Columns, layout: Layout, numeric: list[int]) -> int | None:
    """The one column to read of a long table, or of one ticker's bars. None for a wide table."""
    if columns.options.price is not None:
        at = columns.named("price", columns.options.price)
        if at not in columns.free:
            raise columns.refuse(f"{columns.labels[at]!r} is the time or the ticker.", _CHOOSE)
        return at
    others = {columns.words[at] for at in numeric} & set(names.OTHERS) - {
        "low",
        "open",
    }  # tickers, too
    close = columns.first((*names.ADJUSTED, *names.CLOSES), (Kind.NUMBER,))
    price = columns.first(_PRICES, (Kind.NUMBER,)) if close is None else close
    long = layout.ticker is not None
    if columns.options.values == "returns" and (long or price is not None):
        returns = columns.first(names.RETURNS, NUMERIC)
        price = price if returns is None else returns
    if price is not None and (
        long or close is not None or len(numeric) == 1 or (others and len(numeric) < 20)
    ):
        return price
    if long:
        rest = [at for at in numeric if not names.is_volume(columns.words[at])]
        if len(rest) != 1:
            raise columns.refuse("it is not clear which column holds the values.", _CHOOSE)
        return rest[0]
    if any(columns.words[at] in ("ticker", "symbol") for at in numeric) and price is not None:
        return price
    if others & {"high", "hoch"} and len(others) > 1 and columns.options.columns is None:
        raise columns.refuse("it has the fields of bars, but no close.", _CHOOSE)
    return None


def _choose_by_ticker(
    columns: Columns, layout: Layout, pairs: Pairs, among_others: bool = True
) -> None:
    price = columns.options.price
    ranks = _PRICES if price is None else (names.plain(price),)
    if len({field for field, _ in pairs.values()}) == 1 and (price is None or len(pairs) == 1):
        ranks = (names.plain(next(iter(pairs.values()))[0]),)
    offers = [at for at, (field, _) in pairs.items() if names.plain(field) in ranks]
    best: dict[Hashable, int] = {}
    for at in sorted(
        offers,
        key=lambda at: (columns.kinds[at] is Kind.BLANK, ranks.index(names.plain(pairs[at][0]))),
    ):
        best.setdefault(pairs[at][1], at)
    if not best:
        raise columns.refuse(
            f"it has no field {'for the close' if price is None else repr(price)}.", _CHOOSE
        )
    layout.values = {at: pairs[at][1] for at in sorted(best.values())}
    fields = list(dict.fromkeys(str(pairs[at][0]) for at in layout.values))
    word = names.plain(fields[0])
    layout.holds = "prices" if word in _PRICES else "returns" if word in names.RETURNS else None
    if among_others:
        layout.notes.append(("Each series is read from one column", 0, fields))
    if len(pairs) > 1:
        stray = [str(columns.labels[at]) for at in columns.of_kind(Kind.NUMBER) if at not in pairs]
        stray += {str(ticker): None for _, ticker in pairs.values() if ticker not in best}
        _leave_out(layout, "Series without a price field are left out", stray)


def _choose_all(columns: Columns, layout: Layout, numeric: list[int], stem: str | None) -> None:
    if all(kind_of(str(columns.labels[at])) is Kind.DATE for at in numeric[:3]):
        raise columns.refuse(
            "its dates run across the page.", "Transpose it, to a row for each time."
        )
    if 2 * len({columns.labels[at] for at in numeric}) < len(numeric) > 3:
        raise columns.refuse(
            "most of its labels repeat.", "Give each series its own, or add a row of fields."
        )
    if unnamed := [at + 1 for at in numeric if columns.labels[at] == ""]:
        raise columns.refuse(
            f"column {unnamed[0]} holds numbers, but has no label.", "Give it one, or remove it."
        )
    volumes = [
        at
        for at in numeric
        if names.is_volume(columns.words[at]) and columns.options.columns is None
    ]
    if len(volumes) == len(numeric) > 1:  # a table of nothing else is meant
        volumes = []
    layout.values = {at: columns.labels[at] for at in numeric if at not in volumes}
    layout.wide = True
    if not layout.values:
        raise columns.refuse("it holds volumes alone.", "To track those, give price=NAME.")
    if (
        len(numeric) == 1
        and stem
        and (not columns.headed or columns.words[numeric[0]] in ("value", *names.RETURNS))
    ):
        layout.values = {numeric[0]: stem}
    _leave_out(
        layout,
        "Volume is not a series to track, and is left out",
        [str(columns.labels[at]) for at in volumes],
    )
    _leave_out(layout, "Columns of text are left out", list(map(str, layout.unused)))


def _leave_out(layout: Layout, step: str, labels: list[str]) -> None:
    if labels:
        layout.notes.append((step, len(labels), labels))


def _tell_apart(layout: Layout) -> None:
    taken, seen = set(layout.values.values()), Counter[Hashable]()
    for at, node in layout.values.items():
        seen[node] += 1
        if seen[node] > 1:
            while (name := f"{node} ({seen[node]})") in taken:
                seen[node] += 1
            layout.values[at] = name
            layout.notes.append(("Columns that repeat a label were renamed", 1, [name]))
