"""``graphstream show``."""

from collections import Counter
from typing import Any

from graphstream.cli import console, overview, serving, summary
from graphstream.errors import GraphstreamError
from graphstream.store import reader
from graphstream.store.replay import replay

_MOST_LETTERS = 80  # of one setting, which may be a long list of files


def show(
    store: str,
    start: str | None,
    end: str | None,
    out: tuple[str, ...],
    serve: bool,
    host: str,
    port: int,
) -> None:
    """Export a store, serve it, or else summarise it."""
    snapshots = reader.Snapshots(store, start, end)
    if not snapshots and (out or start is not None or end is not None):
        raise GraphstreamError(
            f"The store {store} holds no snapshot in this range. Widen it, or track more rows."
        )
    if out:
        replay(store, out, start, end)
        console.note(f"Wrote {summary.count(len(snapshots), 'snapshot')} to {', '.join(out)}.")
    with serving.dashboard(serve, host, port) as views:
        if views:
            replay(store, views, start, end, follow=True)
        elif not out:
            console.result(_describe(store, snapshots))


def _describe(store: str, snapshots: reader.Snapshots) -> str:
    facts = reader.facts(store)
    position = facts["position"]
    heading = f"{store}: {summary.count(position['rows'], 'row')} learned"
    provenance = [
        f"Source: {_settings(facts['settings']['source'])}",
        f"Settings: {_settings(facts['settings']['run'])}",
        *(f"Clean-up: {line}" for line in facts["report"]["lines"]),
    ]
    if not snapshots:
        return "\n".join([heading, *provenance, "No snapshot yet: the learner needs more rows."])

    first = snapshots[0]
    last = snapshots[-1]
    span = f"from {summary.time_of(first)} to {summary.time_of(last)}"
    extent = f"{summary.count(len(snapshots), 'snapshot')}, {span}"
    state = overview.describe(last, overview.Past.of(snapshots))
    paragraphs = ["\n".join([heading, extent, *provenance]), state, summary.describe(last)]
    if len(snapshots) > 1:
        events = last.events or []
        tally = summary.changes(snapshots[-2], last, Counter(event["type"] for event in events))
        paragraphs.append("\n".join([tally, *summary.dated(events, last)]))
    return "\n\n".join(paragraphs)


def _settings(settings: dict[str, Any]) -> str:
    """The settings that have a value, in one line. A source or a learner stands by its name."""
    words = []
    for name, value in settings.items():
        if value is not None:
            text = str(value)[:_MOST_LETTERS]
            words.append(text if name in ("source", "learner") else f"{name}={text}")
    return ", ".join(words)
