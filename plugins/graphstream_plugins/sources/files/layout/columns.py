"""The columns of a table, and the roles that they are given."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from graphstream import GraphstreamError
from graphstream_plugins.tables import names
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.options import Options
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
        The column that names the series of each row, in a long table.
    values
        The columns of numbers, each with its node. A long table has one, with its label.
    holds
        ``"prices"`` or ``"returns"``, where the labels say so.
    wide
        Whether each column of numbers was taken for a series of its own.
    unused
        The labels of columns that could be a ticker, should the times turn out to repeat.
    notes
        The decisions that the user is told of.
    """

    time: list[int]
    ticker: int | None = None
    values: dict[int, Hashable] = field(default_factory=dict)
    holds: str | None = None
    wide: bool = False
    unused: list[Hashable] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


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
        if names.plain(name) in self.words:
            return self.words.index(names.plain(name))
        raise self.error(f"there is no column {name!r}.", f"Give one of them as {option}=NAME.")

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
