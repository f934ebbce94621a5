"""What every kind of table offers, before anything is known of its meaning."""

import abc
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from graphstream import GraphstreamError
from graphstream.typing import Array
from graphstream_plugins.sources.files.options import MAX_COLUMNS
from graphstream_plugins.sources.files.tables.cells import Kind

SAMPLE = 60  # rows that decide the layout


@dataclass
class Chunk:
    """Consecutive rows of some columns.

    Attributes
    ----------
    lines
        The number by which the user finds each row.
    cells
        Columns by their position in the table.
    numbers
        The (rows, columns) values, if they were all plain numbers. Otherwise they are among `cells`.
    """

    lines: Array
    cells: dict[int, pa.Array]
    numbers: Array | None = None


class Table(abc.ABC):
    """Labelled columns, read in chunks.

    Attributes
    ----------
    labels
        For each column, its label in each row of the header. Empty tuples where there is no header.
    kinds
        What each column holds, going by the first rows.
    notes
        What was done to the rows on the way, as arguments of `Report.add`.
    """

    name: str
    labels: list[tuple[Hashable, ...]]
    kinds: list[Kind]
    unit = "row"
    separator = ","
    spaced = False  # whether an empty row is spacing, and no observation

    def __init__(self, name: str):
        self.name = name
        self.notes: list[tuple[str, int, list[str]]] = []

    @abc.abstractmethod
    def sample(self, column: int) -> list[str]:
        """The first cells of a column, as text."""

    @abc.abstractmethod
    def chunks(
        self, keys: Sequence[int], numbers: Sequence[int], decimal: str, live: bool
    ) -> Iterator[Chunk | None]:
        """The rows from the start. If `live`, it waits for more, with a None for each quiet second."""

    def error(self, problem: str, line: Any = None) -> GraphstreamError:
        """A refusal that says where."""
        return GraphstreamError(
            f"{self.name}{'' if line is None else f', {self.unit} {line}'}: {problem}"
        )

    def check_width(self, width: int) -> None:
        """Refuse a table past the limit."""
        if width > MAX_COLUMNS:
            raise self.error(
                f"{width:,} columns are past the limit of {MAX_COLUMNS:,}. Put one series in a column."
            )


def listing(names: Iterable[Any]) -> str:
    """The first few names, quoted so that a message stays one line."""
    names = list(names)
    return ", ".join(f"{str(name)[:40]!r}" for name in names[:12]) + (
        ", ..." if len(names) > 12 else ""
    )
