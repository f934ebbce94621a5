"""The clean-up of prices, for a source that has none of its own."""

from collections.abc import Generator, Iterator
from typing import Any

from graphstream import Block, GraphstreamError, Source
from graphstream_plugins.cleanup import Cleaner

# Every other attribute is the inner source's, which may change it while it runs.
_OWN = frozenset({"source", "options", "length", "blocks", "identity", "to_frame"})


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

    def __getattribute__(self, name: str) -> Any:
        if name in _OWN or name.startswith("__"):
            return super().__getattribute__(name)
        return getattr(self.source, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _OWN:
            super().__setattr__(name, value)
        else:
            setattr(self.source, name, value)
