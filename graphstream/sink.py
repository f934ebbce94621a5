"""What a sink plugin implements."""

import abc

from graphstream.graph import Graph
from graphstream.source import Source


class Sink(abc.ABC):
    """A destination for snapshots. One that is registered as ``"csv"`` is built with each path ending in .csv.

    The loop calls `open`, then `write` for each snapshot, then either `close` or `abort`.
    """

    def open(self, source: Source) -> None:  # noqa: B027
        """Get ready, or refuse, before the work starts. The source's report and status stay up to date."""

    @abc.abstractmethod
    def write(self, graph: Graph) -> None:
        """Take one snapshot."""

    def close(self) -> None:  # noqa: B027
        """Complete the output: the stream has ended, or the user has stopped it."""

    def abort(self) -> None:  # noqa: B027
        """The run has failed: leave any earlier output as it was."""
