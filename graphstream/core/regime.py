"""Alerts that the network as a whole has changed, by the Page-Hinkley test."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphstream.core.changes import Links, moved
from graphstream.core.convert import mean_inflow
from graphstream.core.graph import Graph
from graphstream.state.schema import record
from graphstream.typing import Array

# The values that show the usual level, the deviations of rise that count as calm, and their sum
# that alerts.
_SETTINGS = {
    "misfit": {"min_instances": 30, "delta": 0.5, "threshold": 14.0},
    "graph": {"min_instances": 4, "delta": 0.5, "threshold": 4.0},
}
_CLIP = 3.0  # deviations: no single value makes an alert
_CARRIED = 400  # values that set the usual level
_QUIET = 150  # rows after an alert that belong to the same change
_SPACING = 20  # rows, at least, between the graphs that are compared


@record("events.regime")
@dataclass
class Regime:
    """Watches the learner's misfit row by row or, if it gives none, how fast its graph moves."""

    rows: int = 0
    quiet_until: int = 0
    changed: int | None = None
    recent: Array = field(default_factory=lambda: np.zeros(0))
    previous: Links | None = None
    level: float = 0.0
    steps: Array = field(default_factory=lambda: np.zeros((0, 2)))

    def update(self, graph: Graph, links: Links) -> list[dict[str, Any]]:
        """The alert, if any, since the last snapshot, with its `row` from 1 and its `signal`."""
        rows = graph.info.get("rows", self.rows + _SPACING)
        signal = "misfit" if "misfit" in graph.arrays else "graph"
        if signal == "graph" and rows < self.rows + _SPACING:
            return []
        values = graph.arrays["misfit"] if signal == "misfit" else self._movement(graph, links)
        values = values[max(len(values) - (rows - max(self.rows, self.quiet_until)), 0) :]
        series = np.concatenate(
            [self.recent, np.where(np.isnan(values), 0, values).clip(-_CLIP, _CLIP)]
        )
        at = _drift(series / _inflation(self.recent), len(self.recent), _SETTINGS[signal])
        row = None if at is None else rows - (len(series) - 1 - at)
        changed = graph.info.get("changed")
        if (
            row is None
            and self.rows
            and changed not in (None, self.changed)
            and changed > self.quiet_until
        ):
            row, signal = rows, "memory"
        self.rows, self.changed, self.recent = rows, changed, series[-_CARRIED:]
        if row is None:
            return []
        self.quiet_until, self.recent = row + _QUIET, np.zeros(0)
        return [{"type": "regime_changed", "time": graph.time, "row": row, "signal": signal}]

    def _movement(self, graph: Graph, links: Links) -> Array:
        """The larger of this step's turnover and change in connectedness, in deviations."""
        before, level, usual = self.previous, self.level, self.steps
        self.previous = links
        self.level = mean_inflow(graph.table, len(graph.nodes))
        if before is None or not level + self.level:
            return np.zeros(0)
        step = np.array([moved(before, links), (self.level - level) / (self.level + level)])
        self.steps = np.vstack([usual[-99:], step])
        if len(usual) < 8:
            return np.zeros(0)
        centre = np.array([np.sort(usual[:, 0])[len(usual) // 2], 0])
        spread = np.maximum(
            1.48 * np.sort(np.abs(usual - centre), 0)[len(usual) // 2],
            [0.01 + 0.1 * centre[0], 0.003],
        )
        turnover, coupling = (step - centre) / spread
        return np.array([max(turnover, abs(coupling)) - 1])


def _inflation(recent: Array) -> float:
    """How much more these values' sums vary than independent ones', but for the latest."""
    blocks = len(recent) // _SPACING - 3
    if blocks < 4:
        return 1.0
    return max(
        1.0,
        float(np.std(recent[: blocks * _SPACING].reshape(blocks, -1).sum(1)) / np.sqrt(_SPACING)),
    )


def _drift(series: Array, start: int, settings: dict[str, Any]) -> int | None:
    """The first place at which the series has risen, or `start` if that is later."""
    counts = np.arange(1, len(series) + 1)
    excess = np.cumsum(series - np.cumsum(series) / counts - settings["delta"])
    risen = excess - np.minimum.accumulate(excess) > settings["threshold"]
    alarms = np.flatnonzero(risen & (counts >= settings["min_instances"]))
    if not len(alarms) or not risen[start:].any():
        return None
    return max(int(alarms[0]), start)
