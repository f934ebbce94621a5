"""Alerts that the network as a whole has changed, through river's Page-Hinkley drift detector."""

import functools
import importlib.machinery
import importlib.util
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import river

from graphstream.analysis.measures import connectedness
from graphstream.core.changes import Links, moved
from graphstream.core.graph import Graph
from graphstream.state.schema import record
from graphstream.typing import Array

_SETTINGS = {  # values that show the usual level; deviations of rise that count as calm; their sum that alerts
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
        """The alert, if any, among the rows since the last snapshot: the `row` from 1 and the `signal` that gave it."""
        rows = graph.info.get("rows", self.rows + _SPACING)
        signal = "misfit" if "misfit" in graph.arrays else "graph"
        if signal == "graph" and rows < self.rows + _SPACING:
            return []
        values = graph.arrays["misfit"] if signal == "misfit" else self._movement(graph, links)
        values = values[max(len(values) - (rows - max(self.rows, self.quiet_until)), 0) :]
        series = np.concatenate([self.recent, np.where(np.isnan(values), 0, values).clip(-_CLIP, _CLIP)])
        at = _drift(series / _inflation(self.recent), len(self.recent), _SETTINGS[signal])
        row = None if at is None else rows - (len(series) - 1 - at)
        changed = graph.info.get("changed")
        if row is None and self.rows and changed not in (None, self.changed) and changed > self.quiet_until:
            row, signal = rows, "memory"
        self.rows, self.changed, self.recent = rows, changed, series[-_CARRIED:]
        if row is None:
            return []
        self.quiet_until, self.recent = row + _QUIET, np.zeros(0)
        return [{"type": "regime_changed", "time": graph.time, "row": row, "signal": signal}]

    def _movement(self, graph: Graph, links: Links) -> Array:
        """The larger of this step's turnover and its change in connectedness, in deviations of the earlier steps."""
        before, level, usual = self.previous, self.level, self.steps
        self.previous, self.level = links, connectedness(graph)
        if before is None or not level + self.level:
            return np.zeros(0)
        step = np.array([moved(before, links), (self.level - level) / (self.level + level)])
        self.steps = np.vstack([usual[-99:], step])
        if len(usual) < 8:
            return np.zeros(0)
        centre = np.array([np.sort(usual[:, 0])[len(usual) // 2], 0])
        spread = np.maximum(1.48 * np.sort(np.abs(usual - centre), 0)[len(usual) // 2], [0.01 + 0.1 * centre[0], 0.003])
        turnover, coupling = (step - centre) / spread
        return np.array([max(turnover, abs(coupling)) - 1])


def _inflation(recent: Array) -> float:
    """How much more sums of these values vary than sums of independent ones. The latest may hold the change."""
    blocks = len(recent) // _SPACING - 3
    if blocks < 4:
        return 1.0
    return max(1.0, float(np.std(recent[: blocks * _SPACING].reshape(blocks, -1).sum(1)) / np.sqrt(_SPACING)))


def _drift(series: Array, start: int, settings: dict[str, Any]) -> int | None:
    """The first place, from `start` on, at which the detector finds that the series has risen."""
    excess = np.cumsum(series - np.cumsum(series) / np.arange(1, len(series) + 1) - settings["delta"])
    if (excess - np.minimum.accumulate(excess))[start:].max(initial=0) < 0.99 * settings["threshold"]:
        return None  # too little for the detector, which is far slower than these sums
    detector = _page_hinkley()(alpha=1, mode="up", **settings)
    for at, value in enumerate(series.tolist()):
        detector.update(value)
        if detector.drift_detected:
            return max(at, start)
    return None


@functools.cache
def _page_hinkley() -> Any:
    """River's detector from its own module alone. Importing river.drift would load scipy.stats and the data sets."""
    spec: Any = importlib.machinery.PathFinder.find_spec("page_hinkley", [os.path.join(river.__path__[0], "drift")])
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.PageHinkley
