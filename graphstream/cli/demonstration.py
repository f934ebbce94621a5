"""``graphstream demo``."""

import itertools
import os
from pathlib import Path
from typing import Any

from graphstream import evaluation
from graphstream.cli import console, running, summary
from graphstream.core.graph import Graph
from graphstream.core.history import History
from graphstream.core.source import open_source
from graphstream.tracking import track

_SPEED = 40  # days a second, when the market is played live


def demo(seed: int, out: tuple[str, ...], serve: bool, host: str, port: int) -> None:
    """Track the simulated market with the default learner, and print what it found beside what was planted."""
    market: Any = open_source("market", rows=2000, seed=seed, speed=_SPEED if serve else None)
    if not out and not serve:
        names = (f"graphstream-demo{f'-{number}' * (number > 1)}.html" for number in itertools.count(1))
        out = (next(name for name in names if not os.path.lexists(name)),)
    console.note(f"Tracking {len(market.nodes)} simulated stocks over {market.length:,} days.")
    with running.dashboard(serve, host, port) as views:
        alerts: list[dict[str, Any]] = []
        with console.progress(market) as progress:
            history = History(track(market, out=[*out, *views], on_event=alerts.append, progress=progress))
        if history:
            regimes = [event["time"] for event in alerts if event["type"] == "regime_changed"]
            last = history[-1]
            parts = (_links(last, market.truth(last.time)), _sectors(last), _crisis(history, market, regimes))
            console.result("\n\n".join("\n".join(part) for part in parts if part))
            for path in out:
                console.note(f"\nWrote {Path(path).resolve()}")


def _links(graph: Graph, truth: Graph) -> list[str]:
    planted, found = (_lagged(each) for each in (truth, graph))
    rows = []
    for pair in planted | found:
        true, edge = planted.get(pair), found.get(pair)
        shape = "no" if true is None else "nonlinear" if true.curved else "linear"
        facts = ("no", "", "") if edge is None else ("yes", f"{edge.weight:.2f}", f"{edge.q_value:.1e}")
        rows.append((f"{pair[0]} -> {pair[1]}", shape, *facts))
    hits = len(planted.keys() & found.keys())
    return [
        f"Who leads whom, on {summary.moment(graph.time)}",
        *summary.table(("link", "planted", "found", "weight", "q-value"), sorted(rows)),
        f"Found {hits} of the {len(planted)} planted links, and {len(found) - hits} that were not planted.",
    ]


def _lagged(graph: Graph) -> dict[tuple[Any, Any], Any]:
    """The strongest lag of each pair."""
    return {(edge.source, edge.target): edge for edge in graph.edges()[::-1].itertuples() if edge.lag}


def _sectors(graph: Graph) -> list[str]:
    planted: dict[str, set[Any]] = {}
    for node, sector in graph.sectors.items():
        planted.setdefault(sector, set()).add(node)
    labels = graph.communities(len(planted))
    rows = []
    for sector, members in planted.items():
        group = set(labels.index[labels == labels[list(members)].mode()[0]])
        rows.append((sector, len(members), f"{len(group & members)} of them, and {len(group - members)} others"))
    return ["Sectors", *summary.table(("planted", "stocks", "found in one community"), rows)]


def _crisis(history: History, market: Any, regimes: list[Any]) -> list[str]:
    rows = []
    marks = history.annotations
    for (time, text), until in zip(marks, [*(time for time, _ in marks[1:]), None], strict=False):
        alert = next((at for at in regimes if at >= time and (until is None or at < until)), None)
        delay = evaluation.detection_delay(history, market, time)
        links = "not found" if delay is None else f"after {summary.count(delay, 'day')}"
        rows.append((text, summary.moment(time), "none" if alert is None else summary.moment(alert), links))
    if not rows:
        return []
    early = sum(at < marks[0][0] for at in regimes)
    header = ("planted", "on", "first regime alert", "half of the new links")
    return ["The crisis", *summary.table(header, rows), f"Regime alerts before the crisis: {early}."]
