"""``graphstream track``."""

import inspect
import os
from collections import deque
from pathlib import Path
from typing import Any

import graphstream
from graphstream import registry
from graphstream.cli import arguments, console, running, summary
from graphstream.core.graph import Graph
from graphstream.core.outputs import Outputs, check_writable
from graphstream.core.source import Source, open_source
from graphstream.errors import GraphstreamError, unknown


def track(sources: tuple[str, ...], plugin: tuple[str, ...], learner: str | None, joint: bool, **flags: Any) -> None:
    """Open the source and the learner that the options describe, and run them."""
    for path in plugin:
        registry.load_plugin(path)
    for path in flags["out"] if "-" in sources else ():
        check_writable(Path(path).expanduser(), [Path("/dev/stdin")])  # the shell may have opened a file there
    spec = sources[0] if len(sources) == 1 else list(sources)
    parameters = arguments.gather("--param", flags["param"], flags, arguments.LEARNER_FLAGS)
    options = arguments.gather("--option", flags["option"], flags, arguments.SOURCE_FLAGS)
    if joint:
        known = list(inspect.signature(graphstream.smooth_laplacians).parameters)[1:]
        for name in parameters.keys() - {*known, "window"}:
            raise unknown("parameter of --joint:", name, known)
        with arguments.reworded(graphstream.smooth_laplacians):
            _joint(open_source(spec, **options), learner or "laplacian", parameters, flags)
    else:
        model = registry.create("learner", learner or "svarm", **parameters)
        with arguments.reworded(type(model)):
            _causal(open_source(spec, **options), model, flags)


def _causal(source: Source, learner: Any, flags: dict[str, Any]) -> None:
    out, store = flags["out"], flags["store"]
    passed = {name: flags[name] for name in ("every", "store", "keep", "workers", "ray_address")}
    earlier = _last_stored(store)
    last: Graph | None = None
    regimes: list[Any] = []

    def take(graph: Graph) -> None:
        nonlocal last
        last = graph
        if source.live:
            console.result(summary.update(graph))

    def alert(event: dict[str, Any]) -> None:
        if event["type"] == "regime_changed":
            regimes.append(event["time"])

    with running.dashboard(flags["serve"], flags["host"], flags["port"]) as views:
        with console.progress(source) as progress:
            calls: dict[str, Any] = {
                "on_graph": take,
                "on_event": alert if source.live or store else None,
                "progress": progress,
            }
            deque(graphstream.track(source, learner, out=[*out, *views], **calls, **passed), maxlen=0)
        if earlier and last:
            console.result(summary.changes(earlier, last, regimes) + "\n" * (not out))
        elif earlier:
            console.result(f"No new rows since {summary.moment(earlier.time, earlier)}." + "\n" * (not out))
        _conclude(last or earlier, out)


def _joint(source: Source, learner: str, parameters: dict[str, Any], flags: dict[str, Any]) -> None:
    if learner != "laplacian":
        raise GraphstreamError(f"--joint estimates Laplacians, not {learner}. Leave out --learner or --joint.")
    for name in ("store", "keep", "workers", "ray_address"):
        if flags[name] is not None:
            raise GraphstreamError(
                f"--joint solves all chunks at once, with no --{name.replace('_', '-')}. Leave one out."
            )
    if source.live:
        raise GraphstreamError("--joint looks ahead, so it needs all the rows first. Give a source that is not live.")
    parameters.setdefault("chunk", parameters.pop("window", flags["every"] or source.every))
    with running.dashboard(flags["serve"], flags["host"], flags["port"]) as views:
        outputs = Outputs([*flags["out"], *views], source.files)
        with outputs.opened(source):
            history = graphstream.smooth_laplacians(source.to_frame(), **parameters)
            for graph in history:
                source.mark(graph)
                outputs.write(graph)
            source.report.announce()
        _conclude(history[-1], flags["out"])


def _last_stored(store: str | None) -> Graph | None:
    if store is None or not os.path.isfile(store):
        return None
    from graphstream.store import database, reader

    try:
        snapshots = reader.Snapshots(store)
    except database.EmptyStoreError:
        return None
    return snapshots[-1] if snapshots else None


def _conclude(graph: Graph | None, out: tuple[str, ...]) -> None:
    if graph and out:
        for note in graph.info.get("notes", ()):
            console.note(note)
        console.note(f"Wrote {', '.join(out)}. The last graph, at {summary.headline(graph)}.")
    elif graph:
        console.result(summary.describe(graph))
