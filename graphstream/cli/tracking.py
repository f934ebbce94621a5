"""``graphstream track``."""

import inspect
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import graphstream
from graphstream import registry
from graphstream.cli import arguments, bands, console, knowledge, overview, serving, summary
from graphstream.core.graph import Graph
from graphstream.core.outputs import Outputs, check_writable
from graphstream.core.source import Source, open_source
from graphstream.errors import GraphstreamError, unknown
from graphstream.events import Event


@dataclass(frozen=True)
class _RunOptions:
    """The options that belong to neither the learner nor the source."""

    every: int | None
    sensitivity: float | None
    out: tuple[str, ...]
    serve: bool
    host: str
    port: int
    store: str | None
    keep: int | None
    notify: tuple[str, ...] = field(repr=False)  # the URLs are secrets
    notify_edges: bool
    workers: int | None
    ray_address: str | None


@dataclass
class _Listener:
    """Keeps what the closing words need of a run, and prints a live one as it goes."""

    live: bool
    is_resumed: bool
    last: Graph | None = None
    past: overview.Past = field(default_factory=overview.Past)
    tally: Counter[str] = field(default_factory=Counter)
    untold: list[Event] = field(default_factory=list)

    def on_graph(self, graph: Graph) -> None:
        self.last = graph
        self.past.add(graph)
        if self.live:
            console.result(summary.update(graph))

    def on_event(self, event: Event) -> None:
        self.tally[event["type"]] += 1
        if self.is_resumed and not self.live:  # a live run tells them as they come
            self.untold.append(event)


def track(
    sources: tuple[str, ...],
    learner: str | None,
    joint: bool,
    param: tuple[str, ...],
    option: tuple[str, ...],
    **flags: Any,
) -> None:
    """Open the source and the learner that the options describe, and run them."""
    learner_flags = {name: flags.pop(name) for name in arguments.LEARNER_FLAGS}
    source_flags = {name: flags.pop(name) for name in arguments.SOURCE_FLAGS}
    run = _RunOptions(**flags)
    if run.notify_edges and not run.notify:
        raise GraphstreamError("--notify-edges needs a destination. Give --notify URL too.")
    if "-" in sources:  # the shell may have opened one of the outputs as standard input
        for path in run.out:
            check_writable(Path(path).expanduser(), [Path("/dev/stdin")])

    spec = sources[0] if len(sources) == 1 else list(sources)
    parameters = arguments.gather("--param", param, learner_flags)
    if parameters.get("window") == "none":
        parameters["window"] = None
    if isinstance(parameters.get("exogenous"), str):
        parameters["exogenous"] = knowledge.split_names(parameters["exogenous"])
    if isinstance(parameters.get("prior"), str):
        for path in run.out:
            check_writable(Path(path).expanduser(), [Path(parameters["prior"]).expanduser()])
        parameters["prior"] = knowledge.read_prior(parameters["prior"])
    options = arguments.gather("--option", option, source_flags)
    if "band" in options and not joint and learner in (None, "var"):
        learner = "var"
        parameters = bands.learner_parameters(parameters)
    elif "band" in options:
        raise GraphstreamError("--band needs the learner var. Leave out --learner and --joint.")
    if joint:
        _check_joint(learner, parameters, run)
        with arguments.reworded(graphstream.smooth_laplacians):
            _run_joint(open_source(spec, **options), parameters, run)
    else:
        model = registry.create("learner", learner or "svarm", **parameters)
        with arguments.reworded(type(model)):
            _run_online(open_source(spec, **options), model, run)


def _run_online(source: Source, learner: Any, run: _RunOptions) -> None:
    """Learn row by row, in the event loop."""
    notifiers = [graphstream.Notifier(url, run.notify_edges) for url in run.notify]
    earlier = _last_stored(run.store)
    listener = _Listener(source.live, is_resumed=earlier is not None)
    prints_events = source.live or run.store or not run.out  # to watch for them takes time
    with serving.dashboard(run.serve, run.host, run.port) as views:
        with console.progress(source) as progress:
            graphs = graphstream.track(
                source,
                learner,
                run.every,
                out=[*run.out, *views, *notifiers],
                store=run.store,
                keep=run.keep,
                on_graph=listener.on_graph,
                on_event=listener.on_event if prints_events else None,
                sensitivity=run.sensitivity,
                progress=progress,
                workers=run.workers,
                ray_address=run.ray_address,
            )
            for _ in graphs:
                pass  # the listener has seen each, at a point where Ctrl-C cannot cut it short
        if earlier:
            news = _news_since(earlier, listener)
            console.result(news if run.out else f"{news}\n")  # a blank line before the summary
        past = _stored_past(run.store) if earlier and not run.out else listener.past
        _conclude(listener.last or earlier, past, run.out)


def _news_since(earlier: Graph, listener: _Listener) -> str:
    if listener.last is None:
        return f"No new rows since {summary.time_of(earlier)}."
    heading = summary.changes(earlier, listener.last, listener.tally)
    return "\n".join([heading, *summary.dated(listener.untold, listener.last)])


def _check_joint(learner: str | None, parameters: dict[str, Any], run: _RunOptions) -> None:
    """Refuse what has no meaning beside ``--joint``."""
    _rows, *known = inspect.signature(graphstream.smooth_laplacians).parameters
    for name in parameters:
        if name not in (*known, "window"):
            raise unknown("parameter of --joint:", name, known)
    if learner and learner != "laplacian":
        raise GraphstreamError(
            f"--joint estimates Laplacians, not {learner}. Leave out --learner or --joint."
        )
    online_only = {
        "--store": run.store,
        "--keep": run.keep,
        "--notify": run.notify or None,
        "--sensitivity": run.sensitivity,
        "--workers": run.workers,
        "--ray-address": run.ray_address,
    }
    for flag, value in online_only.items():
        if value is not None:
            raise GraphstreamError(
                f"--joint solves all chunks at once, with no {flag}. Leave one out."
            )


def _run_joint(source: Source, parameters: dict[str, Any], run: _RunOptions) -> None:
    """Estimate the Laplacians of all chunks together."""
    if source.live:
        raise GraphstreamError(
            "--joint looks ahead, so it needs all the rows first. Give a source that is not live."
        )
    window = parameters.pop("window", run.every or source.every)
    parameters.setdefault("chunk", window)
    with serving.dashboard(run.serve, run.host, run.port) as views:
        outputs = Outputs([*run.out, *views], source.files)
        with outputs.opened(source):
            history = graphstream.smooth_laplacians(source.to_frame(), **parameters)
            for graph in history:
                source.mark(graph)
                outputs.write(graph)
            source.report.announce()
        _conclude(history[-1], overview.Past.of(history), run.out)


def _last_stored(store: str | None) -> Graph | None:
    """The last snapshot of an earlier run, if the store holds one."""
    if store is None or not os.path.isfile(store):
        return None
    from graphstream.store import database, reader

    try:
        snapshots = reader.Snapshots(store)
    except database.EmptyStoreError:
        return None
    return snapshots[-1] if snapshots else None


def _stored_past(store: Any) -> overview.Past:
    return overview.Past.of(graphstream.History(store))


def _conclude(graph: Graph | None, past: overview.Past, out: tuple[str, ...]) -> None:
    """Say what was written or, if nothing was, summarise the last graph."""
    if graph and out:
        for note in graph.info.get("notes", ()):
            console.note(note)
        console.note(f"Wrote {', '.join(out)}. The last graph, at {summary.headline(graph)}.")
    elif graph and "bands" in graph.info:
        console.result("\n\n".join([bands.describe(graph), *graph.info["notes"]]))
    elif graph:
        console.result(f"{overview.describe(graph, past)}\n\n{summary.describe(graph)}")
