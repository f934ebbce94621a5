"""The monitor that every learner has."""

from dataclasses import dataclass, field
from typing import Any

from graphstream.monitor.recent import Recent
from graphstream.state.schema import record
from graphstream.typing import Array


@record("monitor")
@dataclass
class Monitor:
    """Sees a learner's rows, gaps and changes of nodes, and is saved with it."""

    recent: Recent = field(default_factory=Recent)

    def stamp(self, first: int, times: Any) -> None:
        """Take the time of the row with this number, or an index of the times from it on."""
        self.recent.times[first] = times

    def learn(self, values: Array, first: int) -> None:
        """Take consecutive rows, the first of which has this number."""
        self.recent.append(values, first)

    def mark_gap(self) -> None:
        """Say that the next row does not follow the last."""
        self.recent.mark_gap()

    def reindex(self, origin: Array) -> None:
        """Follow a change of nodes. `origin` has each one's former position, or −1."""
        self.recent.reindex(origin)
