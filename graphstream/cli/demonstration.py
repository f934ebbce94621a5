"""``graphstream demo``."""

import itertools
import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from graphstream import analysis, evaluation, events
from graphstream.cli import console, serving, summary
from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.core.source import open_source
from graphstream.times import format_time
from graphstream.tracking import track

_DAYS = 2000
_SPEED = 40  # days a second, when the market is played live: the whole of it takes under a minute


def demo(seed: int, out: tuple[str, ...], serve: bool, host: str, port: int) -> None:
    """Track the simulated market by default, and print what was found beside what was planted."""
    market: Any = open_source("market", rows=_DAYS, seed=seed, speed=_SPEED if serve else None)
    if not out and not serve:
        out = (_unused_report_name(),)
    console.note(f"Tracking {len(market.nodes)} simulated stocks over {market.length:,} days.")
    with serving.dashboard(serve, host, port) as views:
        with console.progress(market) as progress:
            graphs = track(market, out=[*out, *views], progress=progress)
            history = History(graphs)
        if not history:  # stopped before the first snapshot
            return
        last = history[-1]
        sections = [
            _crisis(history, market),
            _links(last, market.truth(last.time)),
            _sectors(last),
        ]
        console.result("\n\n".join("\n".join(lines) for lines in sections if lines))
        for path in out:
            console.note(f"\nWrote {Path(path).resolve()}")


def _unused_report_name() -> str:
    numbered = (f"graphstream-demo-{number}.html" for number in itertools.count(2))
    names = itertools.chain(["graphstream-demo.html"], numbered)
    return next(name for name in names if not os.path.lexists(name))


def _links(graph: Graph, truth: Graph) -> list[str]:
    """Each lagged link that was planted or found."""
    planted = _lagged(truth)
    found = _lagged(graph)
    rows = []
    for source, target in planted | found:
        shape = _shape(planted.get((source, target)))
        edge = found.get((source, target))
        if edge is None:
            finding = ("no", "", "")
        else:
            finding = ("yes", f"{edge.weight:.2f}", f"{edge.q_value:.1e}")
        rows.append((f"{source} -> {target}", shape, *finding))
    hits = len(planted.keys() & found.keys())
    false = len(found) - hits
    return [
        f"Who leads whom, on {summary.time_of(graph)}",
        *summary.table(("link", "planted", "found", "weight", "q-value"), sorted(rows)),
        f"Found {hits} of the {len(planted)} planted links, and {false} that were not planted.",
    ]


def _shape(planted_edge: Any) -> str:
    if planted_edge is None:
        return "no"
    return "nonlinear" if planted_edge.curved else "linear"


def _lagged(graph: Graph) -> dict[tuple[Hashable, Hashable], Any]:
    """The lagged edge of each pair, at its strongest lag."""
    weakest_first = graph.edges()[::-1]
    return {(edge.source, edge.target): edge for edge in weakest_first.itertuples() if edge.lag}


def _sectors(graph: Graph) -> list[str]:
    """Each planted sector, beside the community that holds most of it."""
    planted: dict[str, set[Hashable]] = {}
    for node, sector in graph.sectors.items():
        planted.setdefault(sector, set()).add(node)
    labels = graph.communities(len(planted))
    rows = []
    for sector, members in planted.items():
        commonest = labels[list(members)].mode()[0]
        community = set(labels.index[labels == commonest])
        finding = f"{len(community & members)} of them, and {len(community - members)} others"
        rows.append((sector, len(members), finding))
    return ["Sectors", *summary.table(("planted", "stocks", "found in one community"), rows)]


def _crisis(history: History, market: Any) -> list[str]:
    """Each planted period, with its connectedness, its alerts and the time to find its links."""
    if not history.annotations:
        return []
    shares = analysis.connectedness(history)
    alerts = [alert for graph in history for alert in graph.alerts]
    periods = [(history[0].time, "Calm"), *history.annotations]
    ends = [*(time for time, _ in history.annotations), pd.Timestamp.max]
    rows: list[tuple[str, ...]] = []
    for (start, text), end in zip(periods, ends, strict=True):
        share = shares[(shares.index >= start) & (shares.index < end)].median()
        kinds = [alert["kind"] for alert in alerts if start <= alert["time"] < end]
        links = _delay(history, market, start) if rows else ""
        rows.append((text, format_time(start), f"{share:.2f}", ", ".join(kinds) or "none", links))
    header = ("planted", "from", "connectedness", "alerts", "half of the new links")
    told = [f"  {format_time(alert['time'])}: {events.describe(alert)}" for alert in alerts]
    return ["The crisis", *summary.table(header, rows), *(["", "Alerts", *told] if told else [])]


def _delay(history: History, market: Any, change: Any) -> str:
    delay = evaluation.detection_delay(history, market, change)
    return "not found" if delay is None else f"after {summary.count(delay, 'day')}"
