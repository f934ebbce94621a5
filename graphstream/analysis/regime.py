"""Alerts that the network as a whole has changed, through river's Page-Hinkley drift detector."""

import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from graphstream.analysis.changes import Links, moved
from graphstream.graph import Graph

if TYPE_CHECKING:
    from river.drift import PageHinkley

_CLIP = 3.0  # deviations: no single row makes an alert
_SLACK = 0.5  # deviations of rise that count as calm
_THRESHOLD = 14.0
_SETTLE = 30  # values that show the detector the usual level
_RESTART, _CARRIED = 512, 256  # a detector that has seen so many values starts again from the latest
_QUIET = 250  # rows after an alert that belong to the same change


@dataclass
class Regime:
    """Feeds a detector the learner's misfit row by row or, if it gives none, the turnover of each snapshot.

    The detector is derived from `fed`, so the fields are the whole state.
    """

    rows: int = 0
    quiet_until: int = 0
    fed: list[float] = field(default_factory=list)
    previous: Links | None = None
    turnovers: list[float] = field(default_factory=list)

    def update(self, graph: Graph, links: Links) -> list[dict[str, Any]]:
        """The alerts among the rows since the last snapshot. Each has the `row`, from 1, that set it off."""
        rows = graph.info.get("rows", self.rows + 1)
        if "misfit" in graph.arrays:
            signal, misfit = "misfit", graph.arrays["misfit"]
            values = misfit[max(len(misfit) - (rows - self.rows), 0) :].tolist()
        else:
            signal, values = "turnover", self._surprise(links)
        self.rows = rows
        fired = [row for row, value in enumerate(values, rows - len(values) + 1) if self._feed(row, value)]
        return [{"type": "regime_changed", "time": graph.time, "row": row, "signal": signal} for row in fired]

    @functools.cached_property
    def _detector(self) -> "PageHinkley":
        from river.drift import PageHinkley

        detector = PageHinkley(min_instances=_SETTLE, delta=_SLACK, threshold=_THRESHOLD, alpha=1, mode="up")
        for value in self.fed:
            detector.update(value)
        return detector

    def _feed(self, row: int, value: float) -> bool:
        if row <= self.quiet_until or value != value:
            return False
        value = max(-_CLIP, min(value, _CLIP))
        self._detector.update(value)
        self.fed.append(value)
        fired = self._detector.drift_detected
        if fired or len(self.fed) == _RESTART:
            self.fed = [] if fired else self.fed[-_CARRIED:]
            del self._detector
        if fired:
            self.quiet_until = row + _QUIET
        return bool(fired)

    def _surprise(self, links: Links) -> list[float]:
        """How far this snapshot's turnover stands above the usual, in deviations."""
        previous, self.previous = self.previous, links
        turnover = moved(previous, links) if previous else 0.0
        if not turnover:
            return []
        usual, self.turnovers = self.turnovers, [*self.turnovers[-99:], float(np.log(turnover))]
        if len(usual) < 8:
            return []
        return [float((self.turnovers[-1] - np.mean(usual)) / max(np.std(usual), 0.1))]
