"""The columns of a table, and the roles that they are given."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from graphstream import GraphstreamError
from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.options import Options, as_names
from graphstream_plugins.tables.table import Note, Table, quoted

NUMERIC = (Kind.NUMBER, Kind.BLANK)  # a series may start after the first rows


@dataclass
class Layout:
    """The columns that matter, by position.

    Attributes
    ----------
    time
        The columns of the time: none, one, a date and a clock, or a year, a month and a day.
    ticker
        The columns that together name the series of each row, in a long table.
    segments
        The columns that tell a recording's parts apart, such as its subjects or trials.
    values
        The columns of numbers, each with its node. A long table has one, with its label.
    lows
        For ``measure="range"``, the column of lows for each of `values`, which are the highs.
    holds
        ``"prices"``, ``"returns"`` or ``"signal"``, where the labels or the clock say so.
    adjusted
        The columns of values whose label says that they are adjusted for splits.
    signed_midpoints
        Whether a minus sign only marks a price as a bid-ask midpoint.
    simple_returns
        Whether the values are a vendor's returns, which stand in for the log returns of its prices.
    wide
        Whether each column of numbers was taken for a series of its own.
    unused
        The columns without a role, with their labels. One may tell rows apart that repeat a time.
    notes
        The decisions that the user is told of.
    """

    time: list[int]
    ticker: list[int] = field(default_factory=list)
    segments: list[int] = field(default_factory=list)
    values: dict[int, Hashable] = field(default_factory=dict)
    lows: list[int] = field(default_factory=list)
    holds: str | None = None
    adjusted: set[int] = field(default_factory=set)
    signed_midpoints: bool = False
    simple_returns: bool = False
    wide: bool = False
    unused: dict[int, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    @property
    def keys(self) -> list[int]:
        """The columns that say which row it is."""
        return [*self.time, *self.ticker, *self.segments]

    def note_left_out(self, step: str, labels: Sequence[Hashable]) -> None:
        """Tell the user of these columns, if there are any."""
        if labels:
            self.notes.append(Note(step, len(labels), list(map(str, labels))))


class Columns:
    """A table's columns, as they are given their roles.

    Attributes
    ----------
    labels
        One label for each column, as the user wrote it.
    words
        The same in the spelling of `names`.
    free
        The columns that have no role yet, as an ordered set.
    """

    def __init__(self, table: Table, options: Options):
        self.table = table
        self.options = options
        self.kinds = table.kinds
        self.has_header = any(table.labels)
        self.labels = [self._label(at) for at in range(len(self.kinds))]
        self.words = names.spelled_out([names.plain(label) for label in self.labels], self.kinds)
        self.free = dict.fromkeys(
            at for at, kind in enumerate(self.kinds) if kind is not Kind.BLANK or self.words[at]
        )

    def _label(self, at: int) -> Hashable:
        """Of a column's labels in the rows of the header, one for the time, or else the first."""
        if not self.has_header:
            return str(at + 1)
        filled = [label for label in self.table.labels[at] if label != ""]
        filled = [label.strip() if isinstance(label, str) else label for label in filled]
        if not filled:
            return ""
        return next(filter(names.is_time, filled), filled[0])

    def error(self, problem: str, advice: str) -> GraphstreamError:
        """The refusal of a layout that cannot be decided."""
        return self.table.error(f"{problem} The columns are {quoted(self.labels)}. {advice}")

    def named(self, option: str, name: Hashable) -> int:
        """The column that an option names, exactly or but for case and punctuation."""
        labels = [str(label) for label in self.labels]
        if str(name) in labels:
            return labels.index(str(name))
        unlabelled = {str(at + 1): at for at, label in enumerate(labels) if not label}
        if str(name) in unlabelled:  # which go by their number
            return unlabelled[str(name)]
        if names.plain(name) in self.words:
            return self.words.index(names.plain(name))
        raise self.error(f"there is no column {name!r}.", f"Give one of them as {option}=NAME.")

    def all_named(self, option: str, given: Any) -> list[int]:
        """The columns that an option names: none, one, or several."""
        if given is None:
            return []
        is_one = str(given) in map(str, self.labels)
        named = [self.named(option, name) for name in ([given] if is_one else as_names(given))]
        return list(dict.fromkeys(named))

    def first(self, words: tuple[str, ...], *kinds: Kind) -> int | None:
        """The free column of these kinds whose label comes earliest among the words."""
        found = [at for at in self.of_kind(*kinds) if self.words[at] in words]
        return min(found, key=lambda at: words.index(self.words[at]), default=None)

    def of_kind(self, *kinds: Kind) -> list[int]:
        """The free columns of these kinds."""
        return [at for at in self.free if self.kinds[at] in kinds]

    def take(self, *columns: int | None) -> None:
        """Take columns out of the running for other roles."""
        for at in columns:
            if at in self.free:
                del self.free[at]
