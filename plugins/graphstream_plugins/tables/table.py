"""What every kind of table offers, before anything is known of its meaning."""

import abc
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from graphstream.errors import GraphstreamError, listing, writable
from graphstream.typing import Array
from graphstream_plugins.tables.cells import Kind
from graphstream_plugins.tables.options import MAX_COLUMNS

SAMPLE_ROWS = 60  # that decide the layout
LONGEST_QUOTE = 40  # characters of a user's text that a message shows
_MOST_QUOTED = 12  # names in a message; enough for the columns of any one ticker's bars

SKIPPED_NOTES = "Notes, totals and repeated headers were skipped"
BAD_LINES = "Lines that cannot be read were skipped"
BAD_CELLS = "Cells that are not numbers are missing values"


class Note(NamedTuple):
    """Something that was done to a table, kept until there is a `Report` to add it to."""

    step: str
    cases: int = 0
    examples: Sequence[str] = ()


@dataclass
class Chunk:
    """Consecutive rows of some columns.

    Attributes
    ----------
    lines
        The number by which the user finds each row.
    cells
        Columns by their position in the table.
    fetch
        Reads any further column of these rows.
    numbers
        The (rows, columns) values, if they were all plain numbers. Else they are among `cells`.
    """

    lines: Array
    cells: dict[int, pa.Array]
    fetch: Callable[[int], pa.Array]
    numbers: Array | None = None


class Table(abc.ABC):
    """Labelled columns, read in chunks.

    Attributes
    ----------
    labels
        For each column, its label in each row of the header. Empty tuples where there is no header.
    kinds
        What each column holds, going by the first rows.
    unit
        What messages call a row.
    skips_empty_rows
        Whether an empty row is spacing, and no observation.
    growing
        Whether rows may yet be added. A bad cell is then named, and ends no run.
    above
        All the rows above the data, titles included.
    remarks
        What was done in finding the table.
    notes
        What was done to the rows on the way.
    """

    labels: list[tuple[Hashable, ...]]
    kinds: list[Kind]
    unit = "row"
    separator = ","
    skips_empty_rows = False
    growing = False

    def __init__(self, name: str):
        self.name = writable(name)
        self.above: list[list[str]] = []
        self.remarks: list[Note] = []
        self.notes: list[Note] = []

    @abc.abstractmethod
    def sample(self, column: int) -> list[str]:
        """The first cells of a column, as text."""

    @abc.abstractmethod
    def chunks(
        self, keys: Sequence[int], numbers: Sequence[int], decimal: str, live: bool
    ) -> Iterator[Chunk | None]:
        """The rows from the start.

        Parameters
        ----------
        keys
            The columns to give as they stand: those of the time and the ticker.
        numbers
            The columns to give as floats, where that is quick.
        decimal
            Their decimal mark.
        live
            Whether to wait for more rows, with a None for each quiet second.
        """

    def error(self, problem: str, line: Any = None) -> GraphstreamError:
        """A refusal that says where."""
        place = self.name if line is None else f"{self.name}, {self.unit} {line}"
        return GraphstreamError(f"{place}: {problem}")

    def check_width(self, width: int) -> None:
        """Refuse a table past the limit."""
        if width > MAX_COLUMNS:
            raise self.error(
                f"{width:,} columns are past the limit of {MAX_COLUMNS:,}. "
                "Put one series in a column."
            )


def quoted(names: Iterable[Any]) -> str:
    """The first few names, cut and quoted so that a message stays one line."""
    return listing((repr(str(name)[:LONGEST_QUOTE]) for name in names), _MOST_QUOTED)
