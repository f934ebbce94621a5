"""The clean-up of prices, for a source that has none of its own."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from graphstream import Block, Graph, GraphstreamError, Source
from graphstream_plugins.cleanup import Cleaner


class _Forwarded:
    """An attribute that is the inner source's, which may change it while it runs."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, outer: "CleanedSource | None", owner: type) -> Any:
        return self if outer is None else getattr(outer.source, self.name)

    def __set__(self, outer: "CleanedSource", value: Any) -> None:
        setattr(outer.source, self.name, value)


class CleanedSource(Source):
    """A source of your own, with the clean-up that values=prices asks for.

    Parameters
    ----------
    source
        Any source that does not clean its rows itself.
    values, measure, jumps
        As for `graphstream_plugins.cleanup.Cleaner`.

    Examples
    --------
    >>> import graphstream as gs
    >>> prices = gs.open_source([{"A": 100}, {"A": 101}])
    >>> CleanedSource(prices, values="prices").to_frame().round(3)
          A
    1  0.01
    """

    every = _Forwarded()
    live = _Forwarded()
    series = _Forwarded()
    memory = _Forwarded()
    rate = _Forwarded()
    report = _Forwarded()
    sectors = _Forwarded()
    annotations = _Forwarded()
    status = _Forwarded()
    trouble = _Forwarded()
    files = _Forwarded()

    def __init__(self, source: Source, values: str, measure: str = "returns", jumps: str = "drop"):
        # The base's constructor is not called: it would wipe the inner source's attributes.
        if not isinstance(source, Source):
            raise GraphstreamError("To clean a source, give it values=prices among its options.")
        if "measure" in source.identity():
            raise GraphstreamError(
                f"This {type(source).__name__} cleans its rows already. "
                "Give values= where it is first opened."
            )
        if measure == "range":
            raise GraphstreamError(
                "measure=range needs highs and lows, which only files and Yahoo supply. "
                "Give measure=volatility."
            )
        self.source = source
        self.options = {"values": values, "measure": measure, "jumps": jumps}
        Cleaner(self.report, **self.options)  # checks the options before any reading
        if source.length and not source.live:
            # The first price gives no return.
            self.length = source.length - 1 if values == "prices" else source.length

    def blocks(self) -> Iterator[Block]:
        """One pass over the cleaned rows."""
        self.report.restart()
        cleaner = Cleaner(self.report, **self.options)
        blocks = self.source.blocks()
        try:
            for block in blocks:
                if not len(block):
                    cleaner.summarise()  # a live source has caught up
                yield cleaner.clean(block)
        finally:
            if isinstance(blocks, Generator):
                blocks.close()
        cleaner.summarise()

    def identity(self) -> dict[str, Any]:
        """The inner source's, and what its values are taken to be."""
        return self.source.identity() | self.options

    def behind(self) -> bool:
        """Whether the inner source has rows waiting."""
        return self.source.behind()

    def next_row_in(self) -> float | None:
        """When the inner source expects a row."""
        return self.source.next_row_in()

    def mark(self, graph: Graph) -> None:
        """Add to a snapshot what the inner source knows."""
        self.source.mark(graph)

    def would_read(self, path: Path) -> bool:
        """Whether the inner source would read a file at this path."""
        return self.source.would_read(path)
