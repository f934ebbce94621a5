"""Says when a group begins or ceases to lead a series, though its members drift."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from graphstream.core.graph import Graph
from graphstream.core.groups import group_label, group_members
from graphstream.state.schema import record

TO_APPEAR = 2
"""The snapshots on end with an edge, before it is announced."""

TO_VANISH = 60
"""The rows on end without it, before it is announced to be gone."""

_SAME_GROUP = 0.5  # the share of the smaller of two groups that is in the other


@record("events.lead")
@dataclass
class _Lead:
    """A lagged group edge as last asserted, and for how long the word on it has been wrong."""

    edge: dict[str, Any]
    announced: bool
    streak: int = 0  # in rows if announced, else in snapshots

    def is_like(self, other: "_Lead") -> bool:
        ours = set(self.edge["members"])
        theirs = set(other.edge["members"])
        return len(ours & theirs) >= _SAME_GROUP * min(len(ours), len(theirs))


@record("events.groups")
@dataclass
class GroupWatcher:
    """Follows the lagged group edges. Those at lag 0 are the rule in a market, and no news."""

    leads: list[_Lead] = field(default_factory=list)

    def start(self, graph: Graph) -> None:
        """Take the first snapshot's edges as known."""
        self.leads = [_Lead(lead.edge, announced=True) for lead in _leads(graph)]

    def watch(self, graph: Graph, stride: int) -> list[dict[str, Any]]:
        """The events of the next snapshot, which counts for `stride` rows."""
        unmatched: dict[Hashable, list[_Lead]] = {}
        for lead in self.leads:
            unmatched.setdefault(lead.edge["target"], []).append(lead)
        self.leads = _leads(graph)

        events = []
        for lead in self.leads:
            rivals = unmatched.get(lead.edge["target"], [])
            earlier = [rival for rival in rivals if rival.is_like(lead)]
            rivals[:] = [rival for rival in rivals if rival not in earlier]
            lead.announced = any(rival.announced for rival in earlier)
            if not lead.announced:
                lead.streak = 1 + max((rival.streak for rival in earlier), default=0)
            if lead.streak >= TO_APPEAR:
                lead.announced = True
                lead.streak = 0
                events.append({"type": "group_edge_appeared", "time": graph.time, **lead.edge})

        absent = [lead for rivals in unmatched.values() for lead in rivals if lead.announced]
        for lead in absent:
            lead.streak += stride
            if lead.streak < TO_VANISH and lead.edge["target"] in graph.nodes:
                self.leads.append(lead)
            else:
                events.append({"type": "group_edge_vanished", "time": graph.time, **lead.edge})
        return events


def _leads(graph: Graph) -> list[_Lead]:
    """The lagged group edges, the strongest first. Like groups that share a target count once."""
    arrays = graph.arrays
    if "group_lag" not in arrays or not arrays["group_lag"].any():
        return []
    groups = [[graph.nodes[at] for at in group.tolist()] for group in group_members(arrays)]
    labels = [group_label(group, graph.sectors) for group in groups]
    lagged = arrays["group_lag"].nonzero()[0]
    leads = []
    by_target: dict[Hashable, list[_Lead]] = {}
    for row in lagged[(-arrays["group_weight"][lagged]).argsort(kind="stable")]:
        number = arrays["group_number"][row]
        target = graph.nodes[arrays["group_target"][row]]
        members = tuple(node for node in groups[number] if node != target)
        edge = {"group": labels[number], "members": members, "target": target}
        for name in ("lag", "weight", "sign", "q_value"):
            edge[name] = arrays[f"group_{name}"][row].item()
        lead = _Lead(edge, announced=False)
        stronger = by_target.setdefault(target, [])
        if not any(lead.is_like(other) for other in stronger):
            stronger.append(lead)
            leads.append(lead)
    return leads
