"""The state of a network in words, for the page and the command's summary alike."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from graphstream.core.graph import Graph
from graphstream.core.groups import group_label, group_members
from graphstream.errors import listing
from graphstream.typing import Array

NOT_RECORDED = "Not recorded by the release that made this snapshot"
NOT_KNOWN = "Not known: it needs about 50 recent rows in which the series move"
_FEWEST_READINGS = 8  # for a comparison to mean anything
_MOST_LEADERS = 3
_NAMED = 3  # series in a line


class Leader(NamedTuple):
    """A series or a group, at a `position` among those, and the series that it leads."""

    name: str
    is_group: bool
    position: int
    followers: list[Hashable]


def count(number: int, noun: str) -> str:
    """A number with its noun.

    >>> count(1, "edge"), count(1200, "row")
    ('1 edge', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def standing(share: float, earlier: Array, since: str) -> str:
    """Connectedness against its earlier readings.

    >>> standing(0.5, np.linspace(0.1, 0.4, 9), "May")
    '0.50, higher than 100% of the time since May (usually 0.25)'
    """
    if len(earlier) < _FEWEST_READINGS:
        return f"{share:.2f}"
    lower = np.mean(earlier < share)
    rank = f"higher than {lower:.0%}" if lower >= 0.5 else f"lower than {1 - lower:.0%}"
    return f"{share:.2f}, {rank} of the time since {since} (usually {np.median(earlier):.2f})"


def how_long_ago(alert: Mapping[str, Any], rows: int, when: str) -> str:
    """An alert's time, and the rows since then. One from a store of version 1 has no row."""
    if "row" not in alert:
        return when
    since = rows - alert["row"]
    return f"{when}, {count(since, 'row')} ago" if since else f"{when}, on the latest row"


def spillover_index(graph: Graph) -> str:
    """The total of a Diebold-Yilmaz table."""
    index = f"{graph.info['spillover_index']:.1f}%"
    ahead = count(graph.info["horizon"], "row")
    return f"{index} of the variance {ahead} ahead comes from other series (Diebold-Yilmaz)"


def leaders(graph: Graph) -> list[Leader]:
    """The groups and the series that lead others at a lag, from the one that leads the most."""
    found = []
    arrays = graph.arrays
    if members := group_members(arrays):
        order = np.argsort(-arrays["group_weight"], kind="stable")
        rows = order[arrays["group_lag"][order] > 0]
        led = _followers(graph, arrays["group_number"][rows], arrays["group_target"][rows])
        for at, followers in led.items():
            label = group_label([graph.nodes[node] for node in members[at]], graph.sectors)
            found.append(Leader(label, True, at, followers))
    rows = graph.edge_rows()
    rows = rows[graph.table["lag"][rows] > 0]
    led = _followers(graph, graph.table["source"][rows], graph.table["target"][rows])
    found += [Leader(str(graph.nodes[at]), False, at, followers) for at, followers in led.items()]
    return sorted(found, key=lambda leader: -len(leader.followers))


def who_leads(ranked: list[Leader]) -> list[str]:
    """A line for each of the first few leaders."""
    if len(ranked) > _MOST_LEADERS + 1:
        rest = f"and {len(ranked) - _MOST_LEADERS:,} more leaders"
        return [*map(_leads, ranked[:_MOST_LEADERS]), rest]
    return list(map(_leads, ranked)) or ["No lead has been found"]


def _followers(graph: Graph, sources: Array, targets: Array) -> dict[int, list[Hashable]]:
    """The targets of each source, without repeats and in the given order."""
    followers: dict[int, list[Hashable]] = {}
    for source, target in dict.fromkeys(zip(sources.tolist(), targets.tolist(), strict=True)):
        followers.setdefault(source, []).append(graph.nodes[target])
    return followers


def _leads(leader: Leader) -> str:
    subject = f"The group {leader.name}" if leader.is_group else leader.name
    named = listing(leader.followers, _NAMED)
    if len(leader.followers) <= _NAMED:
        return f"{subject} leads {named}"
    return f"{subject} leads {len(leader.followers):,} series: {named}"
