"""``graphstream show``."""

from typing import Any

from graphstream import registry
from graphstream.cli import console, running, summary
from graphstream.errors import GraphstreamError
from graphstream.store import reader
from graphstream.store.replay import replay


def show(store: str, start: Any, end: Any, out: tuple[str, ...], plugin: tuple[str, ...], **serving: Any) -> None:
    """Export a store, serve it, or else summarise it."""
    for path in plugin:
        registry.load_plugin(path)
    snapshots = reader.Snapshots(store, start, end)
    if not snapshots and (out or start is not None or end is not None):
        raise GraphstreamError(f"The store {store} holds no snapshot in this range. Widen it, or track more rows.")
    if out:
        replay(store, out, start, end)
        console.note(f"Wrote {summary.count(len(snapshots), 'snapshot')} to {', '.join(out)}.")
    with running.dashboard(**serving) as views:
        if views:
            replay(store, views, start, end, follow=True)
        elif not out:
            console.result(_describe(store, snapshots))


def _describe(store: str, snapshots: reader.Snapshots) -> str:
    facts = reader.facts(store)
    position, settings = facts["position"], facts["settings"]
    lines = [f"{store}: {summary.count(position['rows'], 'row')} learned"]
    for title, part in (("Source", "source"), ("Settings", "run")):
        given = (
            f"{value!s:.80}" if name in ("source", "learner") else f"{name}={value!s:.80}"
            for name, value in settings[part].items()
            if value is not None
        )
        lines.append(f"{title}: {', '.join(given)}")
    lines += [f"Clean-up: {line}" for line in facts["report"]["lines"]]
    graphs = [*snapshots[:1], *snapshots[-2:]]
    if not graphs:
        return "\n".join([*lines, "No snapshot yet: the learner needs more rows."])
    first, last = graphs[0], graphs[-1]
    span = f"{summary.moment(first.time, first)} to {summary.moment(last.time, last)}"
    provisional = " (the last is provisional)" * (last.info["rows"] == position["provisional"])
    lines.insert(1, f"{summary.count(len(snapshots), 'snapshot')}, from {span}{provisional}")
    changes = [summary.changes(graphs[-2], last, [])] if len(graphs) > 2 else []
    return "\n\n".join(["\n".join(lines), summary.describe(last), *changes])
