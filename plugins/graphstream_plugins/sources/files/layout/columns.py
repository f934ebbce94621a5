"""The columns of a table, and the roles that they are given."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from graphstream_plugins.sources.files.options import Options
from graphstream_plugins.sources.files.tables import names
from graphstream_plugins.sources.files.tables.cells import Kind
from graphstream_plugins.sources.files.tables.table import Table, listing

NUMERIC = (Kind.NUMBER, Kind.BLANK)


@dataclass
class Layout:
    """The columns that matter, by position.

    Attributes
    ----------
    time
        The columns that make up the time: none, one, a date and a clock, or a year, a month and a day.
    ticker
        The column that names the series of each row, in a long table.
    values
        The columns of numbers, each with its node. A long table has one, with its label.
    holds
        ``"prices"`` or ``"returns"``, where the labels say so.
    unused
        The labels of columns that could be a ticker, should the times turn out to repeat.
    """

    time: list[int]
    ticker: int | None = None
    values: dict[int, Hashable] = field(default_factory=dict)
    holds: str | None = None
    wide: bool = False
    unused: list[Hashable] = field(default_factory=list)
    notes: list[tuple[str, int, list[str]]] = field(default_factory=list)


class Columns:
    """A table's columns, as they are given their roles."""

    def __init__(self, table: Table, options: Options):
        self.table, self.options, self.kinds = table, options, table.kinds
        self.headed = any(table.labels)
        self.labels = [self._label(at) for at in range(len(self.kinds))]
        self.words = names.spelled_out([names.plain(label) for label in self.labels], self.kinds)
        self.free = dict.fromkeys(
            at for at, kind in enumerate(self.kinds) if kind is not Kind.BLANK or self.words[at]
        )

    def _label(self, at: int) -> Hashable:
        if not self.headed:
            return str(at + 1)
        filled = [
            label.strip() if isinstance(label, str) else label
            for label in self.table.labels[at]
            if label != ""
        ]
        return next(filter(names.is_time, filled), filled[0]) if filled else ""

    def refuse(self, problem: str, mend: str) -> Exception:
        """The error for a layout that cannot be decided."""
        return self.table.error(f"{problem} The columns are {listing(self.labels)}. {mend}")

    def named(self, option: str, name: Hashable) -> int:
        """The column that an option names."""
        for labels, wanted in (
            ([str(label) for label in self.labels], str(name)),
            (self.words, names.plain(name)),
        ):
            if wanted in labels:
                return labels.index(wanted)
        raise self.refuse(f"there is no column {name!r}.", f"Give one of them as {option}=NAME.")

    def first(self, words: tuple[str, ...], kinds: tuple[Kind, ...]) -> int | None:
        """The free column of these kinds whose label comes earliest among the words."""
        found = [at for at in self.free if self.words[at] in words and self.kinds[at] in kinds]
        return min(found, key=lambda at: words.index(self.words[at]), default=None)

    def of_kind(self, *kinds: Kind) -> list[int]:
        """The free columns of these kinds."""
        return [at for at in self.free if self.kinds[at] in kinds]

    def take(self, *columns: int | None) -> None:
        """Take columns out of the running for other roles."""
        for at in columns:
            if at in self.free:
                del self.free[at]
