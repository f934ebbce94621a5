"""The one way to drive sinks: open them, write each snapshot, then close or abort them."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.sink import Messenger, Sink
from graphstream.core.source import Block, Source
from graphstream.errors import Forced, GraphstreamError
from graphstream.exports import EarlierExport, Extent

Target: TypeAlias = Sink | str | os.PathLike[str]


@dataclass
class _Output:
    sink: Sink
    path: Path | None  # None for a sink that was given as an instance
    existed: bool = False  # before the sink was opened
    earlier: EarlierExport | None = None  # where a store cannot write it again
    first: int = 0  # the number of the first snapshot that the sink gets


class Outputs:
    """The sinks of one run, checked before the work starts and ended so that no file is lost.

    The event loop, a store's replay and ``History.export`` all drive their sinks through it::

        outputs = Outputs(["edges.csv", my_sink], taken=source.files)
        with outputs.opened(source):
            for graph in graphs:
                outputs.write(graph)

    Parameters
    ----------
    out
        Sinks, and paths whose endings name sinks.
    taken
        Files that no output may overwrite.
    all_or_nothing
        Complete the outputs exactly when the block ends without an error. Otherwise a run without
        snapshots leaves no file, and one that is stopped keeps what replaces no earlier file.

    Attributes
    ----------
    extents
        What each file holds that this or an earlier run has completed, by its path.
    """

    def __init__(
        self,
        out: Target | Iterable[Target],
        taken: Iterable[Path] = (),
        all_or_nothing: bool = False,
    ):
        self._outputs: list[_Output] = []
        self._count = 0  # the number of the next snapshot
        self.extents: dict[str, Extent] = {}
        self._all_or_nothing = all_or_nothing
        taken = list(taken)
        targets = [out] if isinstance(out, Sink | str | os.PathLike) else out
        for target in targets:
            if isinstance(target, Sink):
                self._outputs.append(_Output(target, None))
            else:
                path = Path(target).expanduser()
                check_writable(path, taken)
                taken.append(path)
                self._outputs.append(_Output(_sink_for(path), path))
        self._messengers = _by_channel(output.sink for output in self._outputs)
        # A file that cannot be written must not keep a stored snapshot's events from being told.
        self._messengers_first = sorted(
            self._outputs, key=lambda output: not isinstance(output.sink, Messenger)
        )

    def __bool__(self) -> bool:
        return bool(self._outputs)

    @property
    def want_events(self) -> bool:
        """Whether any sink reads the events of a snapshot."""
        return any(output.sink.wants_events for output in self._outputs)

    def write(self, graph: Graph) -> None:
        """Give a snapshot to every sink."""
        for output in self._messengers_first:
            if self._count >= output.first:
                with _naming(output.path):
                    output.sink.write(graph)
        self._count += 1

    def owed(self, coming: Graph | None = None) -> dict[str, Any]:
        """What each messenger has yet to tell, counting a snapshot that is about to be written."""
        return {key: messenger.owed(coming) for key, messenger in self._messengers.items()}

    def take_over(self, owed: dict[str, Any]) -> None:
        """Give the messengers what those of an earlier run could not tell."""
        for key in self._messengers.keys() & owed.keys():
            self._messengers[key].take_over(owed[key])

    def resume(self, retained: Sequence[Graph], first: int, extents: dict[str, Extent]) -> None:
        """Write a store's snapshots, which start at the number `first`, with no loss of older ones.

        `extents` are those of the store's last run.
        """
        self.extents = dict(extents)
        self._count = first
        for output in self._outputs:
            output.first = first if output.sink.wants_history else first + len(retained)
            if first and output.path and output.existed:
                known = extents.get(str(output.path.resolve()))
                output.earlier = EarlierExport(output.path, known, output.sink.header_lines)
                output.first = output.earlier.first_wanted(first)
        for graph in retained if self._outputs else ():
            self.write(graph)

    @contextmanager
    def opened(self, source: Source | None = None) -> Iterator[None]:
        """Open the sinks, and end each according to how the block ends.

        Snapshots that are already at hand need no `source`.
        """
        if source is None:
            source = _NoRows()
        for path in (output.path for output in self._outputs):
            if path and source.would_read(path):
                raise GraphstreamError(
                    f"{path} would be read as an input on the next run. Write it to another folder."
                )
        error = None
        try:
            for output in self._outputs:
                output.existed = output.path is not None and output.path.exists()
                with _naming(output.path):
                    output.sink.open(source)
            yield
        except BaseException as raised:
            error = raised
            raise
        finally:
            with ExitStack() as endings:  # each sink is ended, even if another fails
                for output in reversed(self._outputs):
                    endings.callback(self._end, output, source.live, error)

    def _end(self, output: _Output, live: bool, error: BaseException | None) -> None:
        output.sink.stopped_by = error
        interrupted = isinstance(error, KeyboardInterrupt | GeneratorExit)
        stopped = interrupted and not isinstance(error, Forced)
        replaces = output.path is not None and output.path.exists()
        written = self._count > (output.earlier.count if output.earlier else output.first)
        if self._all_or_nothing:
            complete = error is None
        elif replaces:
            # Only a finished run replaces a file, and a live run finishes by being stopped.
            complete = written and (error is None or (stopped and live))
        else:
            complete = written and (error is None or stopped or live)
        if complete:
            self._complete(output)
            return
        if stopped and replaces:
            note = "The run was cut short, so %s is left as it was."
            logging.getLogger("graphstream").warning(note, output.path)
        output.sink.abort()

    def _complete(self, output: _Output) -> None:
        path = output.path
        first = output.first
        try:
            with _naming(path):
                if output.earlier:
                    first = output.earlier.carry_over(output.sink.close, first)
                else:
                    output.sink.close()
        except BaseException:
            output.sink.abort()
            raise
        if path and path.exists():
            extent = Extent(first=first, count=self._count, size=path.stat().st_size)
            self.extents[str(path.resolve())] = extent


class _NoRows(Source):
    def blocks(self) -> Iterator[Block]:
        return iter(())


def _by_channel(sinks: Iterable[Sink]) -> dict[str, Messenger]:
    """The messengers, each under its channel and its place among those of that channel."""
    messengers = {}
    counts: Counter[str] = Counter()
    for sink in sinks:
        if isinstance(sink, Messenger):
            counts[sink.channel] += 1
            messengers[f"{sink.channel} {counts[sink.channel]}"] = sink
    return messengers


def check_writable(path: Path, others: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the run's other files."""
    if path.is_dir():
        raise GraphstreamError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise GraphstreamError(
            f"Cannot write {path}: the folder {path.parent} does not exist. Create it first."
        )
    read_only = path.exists() and not os.access(path, os.W_OK)
    if read_only or not os.access(path.parent, os.W_OK | os.X_OK):
        raise GraphstreamError(f"Cannot write {path}: permission denied. Choose another path.")
    if any(_same_file(path, other) for other in others):
        raise GraphstreamError(
            f"Writing {path} would overwrite a file that this run uses. Choose another name."
        )


def _same_file(path: Path, other: Path) -> bool:
    if path.resolve() == other.resolve():
        return True
    return path.exists() and other.exists() and path.samefile(other)  # a hard link


def _sink_for(path: Path) -> Sink:
    name = path.suffix.removeprefix(".").lower()
    known = sorted(registry.entries("sink"))
    if name not in known:
        endings = ", ".join(f".{ending}" for ending in known)
        raise GraphstreamError(f"No sink writes {path}. End its name with one of: {endings}.")
    sink: Sink = registry.create("sink", name, path)
    return sink


@contextmanager
def _naming(path: Path | None) -> Iterator[None]:
    """Turn a failure to write into an error that names the file."""
    try:
        yield
    except OSError as error:
        if path is None:
            raise
        cause = error.strerror or error
        raise GraphstreamError(
            f"Cannot write {path}: {cause}. Free some space or choose another path."
        ) from error
