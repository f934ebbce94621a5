"""The sinks of one run: checked before the work starts, and ended so that no earlier output is lost."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.sink import Sink
from graphstream.core.source import Source
from graphstream.errors import GraphstreamError
from graphstream.runtime.interrupts import Forced

Target: TypeAlias = Sink | str | os.PathLike[str]


def check_writable(path: Path, others: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the run's other files."""
    if path.is_dir():
        raise GraphstreamError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise GraphstreamError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path.parent, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise GraphstreamError(f"Cannot write {path}: permission denied. Choose another path.")
    for other in others:
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise GraphstreamError(f"Writing {path} would overwrite a file that this run uses. Choose another name.")


class Outputs:
    """Sinks, from instances and from paths. No path may be one of the `taken` ones."""

    def __init__(self, out: Target | Iterable[Target], taken: Iterable[Path] = ()):
        self._paths: list[tuple[Sink, Path | None]] = []
        self._written = False
        taken = list(taken)
        for target in [out] if isinstance(out, Sink | str | os.PathLike) else out:
            if isinstance(target, Sink):
                self._paths.append((target, None))
            else:
                path = Path(target).expanduser()
                check_writable(path, taken)
                taken.append(path)
                self._paths.append((_sink_for(path), path))

    def __bool__(self) -> bool:
        return bool(self._paths)

    @property
    def want_events(self) -> bool:
        """Whether any sink reads the events of a snapshot."""
        return any(sink.wants_events for sink, _ in self._paths)

    def write(self, graph: Graph) -> None:
        """Give a snapshot to every sink."""
        for sink, path in self._paths:
            with _naming(path):
                sink.write(graph)
        self._written = True

    @contextmanager
    def opened(self, source: Source) -> Iterator[None]:
        """Open the sinks, and end each according to how the block ends."""
        for _, path in self._paths:
            if path and source.would_read(path):
                raise GraphstreamError(f"{path} would be read as an input on the next run. Write it to another folder.")
        error = None
        try:
            for sink, path in self._paths:
                with _naming(path):
                    sink.open(source)
            yield
        except BaseException as raised:
            error = raised
            raise
        finally:
            with ExitStack() as endings:  # each sink is ended, even if another fails
                for sink, path in reversed(self._paths):
                    endings.callback(self._end, sink, path, source.live, error)

    def _end(self, sink: Sink, path: Path | None, live: bool, error: BaseException | None) -> None:
        """Only a finished run replaces an earlier file, and a live run finishes by being stopped."""
        stopped = isinstance(error, KeyboardInterrupt | GeneratorExit) and not isinstance(error, Forced)
        finished = error is None or (stopped and live)
        replaces = path is not None and path.exists()
        if not (self._written and (finished or ((stopped or live) and not replaces))):
            if stopped and replaces:
                logging.getLogger("graphstream").warning("The run was cut short, so %s is left as it was.", path)
            sink.abort()
            return
        try:
            with _naming(path):
                sink.close()
        except BaseException:
            sink.abort()
            raise


def _sink_for(path: Path) -> Sink:
    name, known = path.suffix[1:].lower(), sorted(registry.entries("sink"))
    if name not in known:
        raise GraphstreamError(f"No sink writes {path}. End its name with one of: .{', .'.join(known)}.")
    sink: Sink = registry.create("sink", name, path)
    return sink


@contextmanager
def _naming(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if path is None:
            raise
        cause = error.strerror or error
        raise GraphstreamError(f"Cannot write {path}: {cause}. Free some space or choose another path.") from error
