"""The monitor that every learner has."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphstream.monitor import connectedness, waveform
from graphstream.monitor.alarm import Alarm, Detector, rows_a_step
from graphstream.monitor.innovations import Whitener
from graphstream.monitor.recent import SPACING_ROWS, Recent
from graphstream.monitor.ring import Ring
from graphstream.monitor.signals import Signals
from graphstream.state.schema import record
from graphstream.typing import Array

_CHUNK = 128  # rows that are examined at once, which bounds the memory that it takes
_MOST_ALERTS = 1000  # that are remembered
_MOST_NAMED = 5  # series in an alert


def _no_innovations() -> Ring:
    return Ring(np.zeros((0, 0), np.float32), connectedness.WINDOW)


@record("monitor")
@dataclass
class Monitor:
    """Sees a learner's rows, gaps and changes of nodes, and is saved with it.

    It keeps the rows, and examines them when it is asked or before they grow too old to keep.
    That goes row by row, so the answers do not depend on when it was asked.

    Attributes
    ----------
    examined
        The number of the first row that has not been examined.
    spacing
        The seconds between rows, once their times have shown it. A waveform without times counts
        a step's rows as a second.
    alerts
        The latest alerts, as events.
    """

    nodes: tuple[Hashable, ...] = ()
    recent: Recent = field(default_factory=Recent)
    sensitivity: float = 1.0
    examined: int = 0
    spacing: float | None = None
    whitener: Whitener = field(default_factory=Whitener)
    innovations: Ring = field(default_factory=_no_innovations)
    signals: Signals = field(default_factory=Signals)
    detector: Detector = field(default_factory=Detector)
    alerts: list[dict[str, Any]] = field(default_factory=list)

    def stamp(self, first: int, times: Any) -> None:
        """Take the time of the row with this number, or an index of the times from it on."""
        self.recent.times[first] = times

    def learn(self, values: Array, first: int) -> None:
        """Take consecutive rows, the first of which has this number."""
        # Chunks end on multiples of their size, as the telling rows do, whatever the blocks are.
        for start in range(-(first % _CHUNK), len(values), _CHUNK):
            if first + start + _CHUNK - self.examined > self.recent.values.capacity:
                self.catch_up()
            at = max(start, 0)
            self.recent.append(values[at : start + _CHUNK], first + at)
            if self.spacing is None and self.recent.stop in waveform.TELLING_ROWS:
                self._pace_waveform()

    def mark_gap(self) -> None:
        """Say that the next row does not follow the last."""
        self.recent.mark_gap()

    def reindex(self, nodes: tuple[Hashable, ...], origin: Array) -> None:
        """Follow a change of nodes. `origin` has each one's former position, or −1."""
        self.catch_up()
        self.nodes = nodes
        self.innovations.reindex(origin, connectedness.WINDOW)
        for part in (self.recent, self.whitener, self.signals, self.detector):
            part.reindex(origin)

    def connectedness(self) -> Array:
        """Each node's share, or NaN."""
        self.catch_up()
        gaps = self.recent.last_gaps(self.innovations.held)
        return connectedness.shares(self.innovations.last(), gaps)

    def alerts_after(self, rows: int) -> list[dict[str, Any]]:
        """Copies of the alerts that came after this many rows."""
        self.catch_up()
        return [alert.copy() for alert in self.alerts if alert["row"] > rows]

    def catch_up(self) -> None:
        """Examine the rows so far."""
        recent = self.recent
        first = max(self.examined, recent.start)
        if first == recent.stop or recent.values.held < SPACING_ROWS:
            return
        if self.spacing is None:
            self.spacing = recent.spacing()
        values = recent.values.last(recent.stop - first)
        gaps = recent.last_gaps(len(values))
        if first > self.examined:  # a migrated learner's monitor starts in mid-stream
            gaps[0] = True
        for start in range(0, len(values), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            self._examine(values[chunk], gaps[chunk], first + start)
        self.examined = recent.stop
        recent.forget_times(recent.stop - SPACING_ROWS)

    def _pace_waveform(self) -> None:
        if waveform.is_waveform(self.recent.values.last(self.recent.values.held)):
            self.catch_up()  # the rows so far keep their pace, and any times show the true one
            self.spacing = self.spacing or 1 / waveform.ROWS_A_STEP

    def _examine(self, values: Array, gaps: Array, first: int) -> None:
        pace = rows_a_step(self.spacing)
        innovations = self.whitener.innovations(values, gaps, pace)
        self.innovations.append(innovations)
        signals, parts = self.signals.measure(innovations, gaps, pace)
        for alarm in self.detector.alarms(signals, parts, first, self.spacing, self.sensitivity):
            self.alerts.append(self._event(alarm, first + alarm.at))
            del self.alerts[:-_MOST_ALERTS]

    def _event(self, alarm: Alarm, row: int) -> dict[str, Any]:
        ranked = np.argsort(-alarm.involvement, kind="stable")[:_MOST_NAMED]
        return {
            "type": "regime_changed",
            "time": self.recent.time_of(row),
            "row": row + 1,
            "kind": alarm.kind,
            "severity": round(float(alarm.severity), 2),
            "series": tuple(self.nodes[at] for at in ranked if alarm.involvement[at] > 0),
        }
