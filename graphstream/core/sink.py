"""What a sink plugin implements."""

import abc
import contextlib
import logging
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError


class Sink(abc.ABC):
    """A destination for snapshots. One that is registered as ``"csv"`` is built with each path ending in .csv.

    The loop calls `open`, then `write` for each snapshot, then either `close` or `abort`.

    Attributes
    ----------
    wants_events
        Whether `write` reads ``graph.events``. The loop watches for events only when something does.
    """

    wants_events: bool = False

    def open(self, source: Source) -> None:  # noqa: B027
        """Get ready, or refuse, before the work starts. The source's report and status stay up to date."""

    @abc.abstractmethod
    def write(self, graph: Graph) -> None:
        """Take one snapshot."""

    def close(self) -> None:  # noqa: B027
        """Complete the output: the stream has ended, or the user has stopped it."""

    def abort(self) -> None:  # noqa: B027
        """The run has failed: leave any earlier output as it was."""


class FileSink(Sink):
    """A sink that writes bytes to `file`, a draft that takes the place of `path` only once it is complete.

    Attributes
    ----------
    streams
        Whether the draft is of use before it is complete. A live run then writes straight to `path` if nothing is
        there, and keeps what it wrote if it fails.
    """

    streams: bool = False
    file: BinaryIO

    def __init__(self, path: str | os.PathLike[str]):
        self.path = Path(os.path.realpath(os.path.expanduser(path)))
        self.live = False
        self._draft: Path | None = None

    def finish(self) -> None:
        """Write whatever remains to `file`."""

    def open(self, source: Source) -> None:
        self.live = source.live and self.streams
        earlier = self.path.exists()
        if earlier and not (self.path.is_file() and os.access(self.path, os.W_OK)):
            raise GraphstreamError(f"Cannot write {self.path}: it is not a writable file. Choose another path.")
        draft = self.path.with_name(f"{self.path.name}.{secrets.token_hex(3)}.partial")
        if self.live and not earlier:
            draft = self.path
        try:
            self.file = draft.open("x+b")
        except OSError as error:
            raise GraphstreamError(f"Cannot write {self.path}: {error.strerror}. Choose another path.") from error
        self._draft = draft
        if earlier:
            shutil.copymode(self.path, draft)
        if earlier and self.live:
            note = "%s exists, so this run writes to %s, which replaces it when the run ends."
            logging.getLogger("graphstream").warning(note, self.path, draft.name)

    def close(self) -> None:
        if self._draft:
            try:
                self.finish()
                self.file.close()
                self._draft.replace(self.path)
            except BaseException:
                self.abort()
                raise
            self._draft = None

    def abort(self) -> None:
        if draft := self._draft:
            self._draft = None
            with contextlib.suppress(OSError):  # a full disk refuses the last bytes
                self.file.close()
            if self.live and draft.exists() and draft.stat().st_size:
                logging.getLogger("graphstream").warning("The snapshots so far are in %s.", draft)
            else:
                draft.unlink(missing_ok=True)


class _Finished(Source):
    def blocks(self) -> Iterator[Block]:
        return iter(())


def export(graphs: Iterable[Graph], path: str | os.PathLike[str]) -> None:
    """Write snapshots that are already at hand, through the sink that the path's ending names."""
    from graphstream.events import watched

    sink: Sink = registry.create("sink", Path(path).suffix[1:].lower(), path)
    try:
        sink.open(_Finished())
        for graph in watched(graphs) if sink.wants_events else graphs:
            sink.write(graph)
        sink.close()
    except BaseException:
        sink.abort()
        raise
