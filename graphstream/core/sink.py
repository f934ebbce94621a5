"""What a sink plugin implements."""

import abc
import logging
import os
from pathlib import Path
from typing import Any, BinaryIO

from graphstream.core.graph import Graph
from graphstream.core.source import Source
from graphstream.drafts import Draft
from graphstream.errors import GraphstreamError


class Sink(abc.ABC):
    """A destination for snapshots. One registered as ``"csv"`` is built with each path in .csv.

    The loop calls `open`, then `write` for each snapshot, then either `close` or `abort`.

    Attributes
    ----------
    wants_events
        Whether `write` reads ``graph.events``. The loop watches for them only when something does.
    wants_history
        Whether a resumed run writes the snapshots of earlier runs first.
    header_lines
        For a file of lines that may be added to, how many come before the first snapshot's. It
        then keeps the snapshots that a store no longer retains.
    stopped_by
        The exception that cut the run short, if any. It is set before `close` or `abort`.

    Examples
    --------
    >>> import graphstream as gs
    >>> class Sizes(gs.Sink):
    ...     def open(self, source):
    ...         print("begun")
    ...
    ...     def write(self, graph):
    ...         print(len(graph.nodes), "nodes")
    ...
    ...     def close(self):
    ...         print("complete")
    ...
    ...     def abort(self):
    ...         print("failed")
    >>> graphs = list(gs.track("svar:nodes=3,rows=100", every=100, out=Sizes()))
    begun
    3 nodes
    complete
    """

    wants_events: bool = False
    wants_history: bool = True
    header_lines: int | None = None
    stopped_by: BaseException | None = None

    def open(self, source: Source) -> None:  # noqa: B027
        """Get ready, or refuse, before the work starts.

        The source's report and status stay up to date while it runs.
        """

    @abc.abstractmethod
    def write(self, graph: Graph) -> None:
        """Take one snapshot."""

    def close(self) -> None:  # noqa: B027
        """Complete the output: the stream has ended, or the user has stopped it."""

    def abort(self) -> None:  # noqa: B027
        """The run has failed: leave any earlier output as it was."""


class Messenger(Sink):
    """A sink that tells each event once, and later. A store hands its debts on to the next run."""

    wants_events = True
    wants_history = False

    @property
    @abc.abstractmethod
    def channel(self) -> str:
        """The kind of destination, under which a store keeps the debts. It is no secret."""

    @abc.abstractmethod
    def owed(self, coming: Graph | None = None) -> dict[str, Any]:
        """What it has yet to tell, counting a snapshot that is about to be written."""

    @abc.abstractmethod
    def take_over(self, owed: dict[str, Any]) -> None:
        """Owe what an earlier run could not tell."""


class FileSink(Sink):
    """A sink that writes bytes to `file`, a draft that replaces `path` only once it is complete.

    Attributes
    ----------
    streams
        Whether the draft is of use before it is complete. A live run then writes straight to
        `path` if nothing is there, and keeps what it wrote if it fails.
    live
        Whether this sink streams, and its source is live.

    Examples
    --------
    >>> import tempfile
    >>> import graphstream as gs
    >>> class Times(FileSink):
    ...     def write(self, graph):
    ...         self.file.write(f"{graph.time} ".encode())
    ...
    ...     def finish(self):
    ...         self.file.write(b"end")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sink = Times(Path(folder, "times.txt"))
    ...     graphs = list(gs.track("svar:nodes=3,rows=200", every=100, out=sink))
    ...     sink.path.read_text()
    '99 199 end'
    """

    streams: bool = False
    file: BinaryIO

    def __init__(self, path: str | os.PathLike[str]):
        self.path = Path(os.path.realpath(os.path.expanduser(path)))
        self.live = False
        self._draft: Draft | None = None

    def finish(self) -> None:
        """Write whatever remains to `file`."""

    def open(self, source: Source) -> None:
        """Open the draft as `file`."""
        self.live = source.live and self.streams
        replaces = self.path.exists()
        if replaces and not (self.path.is_file() and os.access(self.path, os.W_OK)):
            raise self._refusal("it is not a writable file")
        try:
            self._draft = Draft(self.path, in_place=self.live and not replaces)
        except OSError as error:
            raise self._refusal(error.strerror) from error
        self.file = self._draft.file
        if replaces and self.live:
            note = "%s exists, so this run writes to %s, which replaces it when the run ends."
            logging.getLogger("graphstream").warning(note, self.path, self._draft.location.name)

    def close(self) -> None:
        """Finish the draft, and put it at `path`."""
        if self._draft is None:
            return
        try:
            self.finish()
            self._draft.commit()
        except BaseException:
            self.abort()
            raise
        self._draft = None

    def abort(self) -> None:
        """Remove the draft, unless it holds the snapshots of a live run."""
        draft = self._draft
        if draft is None:
            return
        self._draft = None
        draft.abandon()
        if self.live and draft.location.exists() and draft.location.stat().st_size:
            note = "The snapshots so far are in %s."
            logging.getLogger("graphstream").warning(note, draft.location)
        else:
            draft.discard()

    def _refusal(self, cause: str | None) -> GraphstreamError:
        return GraphstreamError(f"Cannot write {self.path}: {cause}. Choose another path.")
