"""Marks the lagged edges that exchanges' different closing hours can explain."""

import datetime
import zoneinfo
from collections.abc import Hashable, Mapping

import numpy as np

from graphstream import Graph, GraphstreamError

_SAME_CLOSE = 0.25  # hours; closes this near differ by no more than a closing auction


def closing_hour(close: str, day: datetime.date) -> float:
    """The hours from a trading date's midnight in UTC to a market's close.

    Parameters
    ----------
    close
        A local time and its zone.
    day
        The trading date, which decides on daylight saving.

    Examples
    --------
    >>> closing_hour("16:00 America/New_York", datetime.date(2024, 1, 5))
    21.0
    """
    try:
        clock, zone = str(close).split()
        local_time = datetime.time.fromisoformat(clock)
        closes = datetime.datetime.combine(day, local_time, zoneinfo.ZoneInfo(zone))
    except (ValueError, KeyError, OSError):  # zoneinfo raises all three for an odd name
        raise GraphstreamError(
            f"{close!r} is no closing time. Write it as '16:00 America/New_York'."
        ) from None
    midnight = datetime.datetime.combine(day, datetime.time(), datetime.UTC)
    return (closes - midnight) / datetime.timedelta(hours=1)


def mark_overlap(graph: Graph, closes: Mapping[Hashable, str]) -> None:
    """Add the column ``clock_overlap`` to a directed graph of daily bars.

    News between an early close and a late one is in today's return of the late market and in
    tomorrow's of the early one. That shows as an edge at lag 1 from the late market, though
    neither drives the other.

    Parameters
    ----------
    graph
        A snapshot, which is changed in place. An undirected one is left alone.
    closes
        The closing time of each node that has one.

    Examples
    --------
    >>> import pandas as pd
    >>> from graphstream import edge_table
    >>> both_ways = edge_table([0, 1], [1, 0], np.array([1, 1]), np.array([0.4, 0.2]), True)
    >>> graph = Graph(["IBM", "SAP"], both_ways, directed=True, time=pd.Timestamp("2024-01-05"))
    >>> mark_overlap(graph, {"IBM": "16:00 America/New_York", "SAP": "17:30 Europe/Berlin"})
    >>> graph.edges()[["source", "target", "clock_overlap"]].to_numpy().tolist()
    [['IBM', 'SAP', True], ['SAP', 'IBM', False]]
    """
    if not graph.directed:
        return
    hour_of = {close: closing_hour(close, graph.time.date()) for close in set(closes.values())}
    hours = np.array([hour_of[closes[node]] if node in closes else np.nan for node in graph.nodes])
    table = graph.table
    hours_later = hours[table["source"]] - hours[table["target"]]
    overlap = (table["lag"] == 1) & (hours_later > _SAME_CLOSE)
    graph.table = table | {"clock_overlap": overlap}
    if overlap.any():
        note = (
            f"Edges marked as clock overlap ({overlap.sum()}) run from a market that closes later "
            "to one that closes earlier. Shared news explains such an edge, with no influence."
        )
        graph.info["notes"] = [*graph.info.get("notes", []), note]
