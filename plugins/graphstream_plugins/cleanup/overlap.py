"""Marks the lagged edges that exchanges' different closing hours can explain."""

import datetime
import zoneinfo
from collections.abc import Hashable, Mapping

import numpy as np

from graphstream import Graph, GraphstreamError

_SAME_CLOSE = 0.25  # hours


def closing_hour(close: str, day: datetime.date) -> float:
    """The hours from a trading date's midnight in UTC to a close such as ``"16:00 America/New_York"``.

    >>> closing_hour("16:00 America/New_York", datetime.date(2024, 1, 5))
    21.0
    """
    try:
        clock, zone = str(close).split()
        moment = datetime.datetime.combine(day, datetime.time.fromisoformat(clock), zoneinfo.ZoneInfo(zone))
    except (ValueError, KeyError, OSError):
        raise GraphstreamError(f"{close!r} is no closing time. Write it as '16:00 America/New_York'.") from None
    return (moment - datetime.datetime.combine(day, datetime.time(), datetime.UTC)).total_seconds() / 3600


def mark_overlap(graph: Graph, closes: Mapping[Hashable, str]) -> None:
    """Add the column ``clock_overlap`` to a directed graph of daily bars, from each node's closing time.

    News between an early close and a late one is in today's return of the late market and in tomorrow's of the
    early one. That shows as an edge at lag 1 from the late market, though neither drives the other.
    """
    if not graph.directed:
        return
    hours = {close: closing_hour(close, graph.time.date()) for close in set(closes.values())}
    hour = np.array([hours[closes[node]] if node in closes else np.nan for node in graph.nodes])
    table = graph.table
    overlap = (table["lag"] == 1) & (hour[table["source"]] - hour[table["target"]] > _SAME_CLOSE)
    graph.table = table | {"clock_overlap": overlap}
    if overlap.any():
        note = (
            f"Edges marked as clock overlap ({overlap.sum()}) run from a market that closes later to one that closes "
            "earlier. Shared news explains such an edge, with no influence."
        )
        graph.info["notes"] = [*graph.info.get("notes", []), note]
