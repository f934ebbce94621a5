"""Turns the signals into alerts, by cumulative sums against each signal's own history."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from graphstream.errors import check_number
from graphstream.monitor.ring import carried
from graphstream.monitor.signals import COUPLING, SIGNALS, SIZE, WIRING
from graphstream.numeric.compiled import in_place
from graphstream.state.schema import record
from graphstream.typing import Array


class _Test(NamedTuple):
    """One kind of alert. Sizes are in deviations of its signal, and times are in steps."""

    signal: int
    direction: float  # 1 for a rise, −1 for a fall
    allowance: float  # taken off each step, so that the sum stays near 0 while nothing happens
    bar: float  # the sum that alerts
    most: float  # that one step counts for. It is under the bar, so no single step alerts
    warm_up: int


_TESTS = {
    "turbulence": _Test(SIZE, 1.0, allowance=0.9, bar=5.0, most=4.0, warm_up=60),
    "calm": _Test(SIZE, -1.0, allowance=1.0, bar=7.5, most=2.5, warm_up=60),
    "coupling": _Test(COUPLING, 1.0, allowance=0.4, bar=14.0, most=3.0, warm_up=150),
    "rewiring": _Test(WIRING, 1.0, allowance=0.5, bar=15.0, most=3.0, warm_up=150),
}
KINDS = tuple(_TESTS)
"""What an alert can say."""

_TABLE = tuple(_TESTS.values())

# By signal. However steady a stream has been, a change that is small in itself is no news.
_LEAST_DEVIATION = (0.7, 0.2, 1.0)
_UNSETTLED = 30  # first steps, in which the signals are still finding their level
_USUAL_RATE = math.log(2) / 500  # a half-life of two years of days
_OUTLIER = 3.5  # deviations at which a step is cut before it joins the usual level
_MOST_SUM = 2.0  # times the bar, so that an episode ends soon after its cause

# An episode must outdo those of late. That keeps an aftershock from alerting, and on faster rows
# whatever recurs, such as a market's opening or a blink.
_OUTDO = 1.5
_RECORD_SECONDS = 60 * 24 * 3600  # the half-life of a record,
_MOST_RECORD_STEPS = 5000  # and its longest
_UNTIMED_RECORD = 0.1  # where rows have no times, it is this share of the stream so far

_SAME_STORM = 21  # steps after turbulence in which more of it is no news
_SAME_CHANGE = 125  # steps after any alert in which coupling and rewiring are a part of it
_LONGEST_STORM = 500  # steps after turbulence in which calm is its end

# The rows of the detector's arrays, which its docstring describes.
_TOTAL, _COUNT = range(2)
_MEAN, _VARIANCE, _SEEN = range(3)
_EXCESS = 0


class Alarm(NamedTuple):
    """A sum that has reached its bar."""

    at: int  # the place of its row among those given
    kind: str
    severity: float  # the signal's mean since the sum left 0, in deviations
    involvement: Array  # each node's part in the signal since then


@record("monitor.detector")
@dataclass
class Detector:
    """Page's cumulative sum for each kind of alert. A step is one row, or a second of faster ones.

    Attributes
    ----------
    steps
        The steps so far.
    pending
        By signal: the sum of its values in the step under way, and their number.
    usual
        By signal: its mean, its variance, and the steps that those come from.
    episodes
        By kind: the sum, its peak, the total and the number of its steps, whether it has reached
        the bar, and the fading record of earlier episodes' peaks.
    involvement
        By kind and node: the sum of the node's parts in the episode.
    told
        The step of the latest alert of each kind that there has been.
    """

    steps: int = 0
    pending: Array = field(default_factory=lambda: np.zeros((2, SIGNALS)))
    usual: Array = field(default_factory=lambda: np.zeros((3, SIGNALS)))
    episodes: Array = field(default_factory=lambda: np.zeros((6, len(KINDS))))
    involvement: Array = field(default_factory=lambda: np.zeros((len(KINDS), 0)))
    told: dict[str, int] = field(default_factory=dict)

    def reindex(self, origin: Array) -> None:
        """Follow a change of nodes."""
        self.involvement = carried(self.involvement, origin)

    def alarms(
        self, values: Array, parts: Array, first: int, spacing: float | None, sensitivity: float
    ) -> list[Alarm]:
        """Take the signals of consecutive rows, the first of which has the number `first`."""
        pace = rows_a_step(spacing)
        record_steps = _RECORD_SECONDS / (pace * spacing) if spacing else math.nan
        state = (self.pending, self.usual, self.episodes, self.involvement, np.empty(SIGNALS))
        alarms = []
        done = 0
        while done < len(values):
            severities = np.zeros(len(KINDS))
            settings = (first + done, pace, record_steps, float(sensitivity))
            count, self.steps = _run(
                values[done:], parts[done:], settings, _TABLE, self.steps, state, severities
            )
            done += count
            for test in severities.nonzero()[0]:
                if self._is_news(KINDS[test]):
                    self.told[KINDS[test]] = self.steps
                    involvement = self.involvement[test].copy()
                    alarms.append(Alarm(done - 1, KINDS[test], severities[test], involvement))
        return alarms

    def _is_news(self, kind: str) -> bool:
        """Whether this is more than another side of what was last told."""
        ago = {name: self.steps - self.told.get(name, -math.inf) for name in KINDS}
        if kind == "turbulence":
            return ago["turbulence"] > _SAME_STORM
        if kind == "calm":
            return ago["turbulence"] < min(ago["calm"], _LONGEST_STORM)
        return min(ago.values()) > _SAME_CHANGE


def check_sensitivity(sensitivity: float) -> None:
    """Refuse a setting at which nothing, or everything, would alert."""
    check_number("sensitivity", sensitivity, 0.1, 10)


def rows_a_step(spacing: float | None) -> int:
    """One, or the rows of a second where they are faster than that.

    >>> rows_a_step(None), rows_a_step(60.0), rows_a_step(1 / 128)
    (1, 1, 128)
    """
    return max(round(1 / spacing), 1) if spacing else 1


@in_place
def _run(
    values: Array,
    parts: Array,
    settings: tuple[int, int, float, float],
    tests: tuple[_Test, ...],
    steps: int,
    state: tuple[Array, Array, Array, Array, Array],
    severities: Array,
) -> tuple[int, int]:
    """Take rows until a sum reaches its bar. Give their number, and the steps so far."""
    first, pace, record_steps, sensitivity = settings
    pending, usual, episodes, involvement, scores = state
    for row in range(len(values)):
        for signal in range(SIGNALS):
            if not math.isnan(values[row, signal]):
                pending[_TOTAL, signal] += values[row, signal]
                pending[_COUNT, signal] += 1
        for at in range(len(tests)):
            test = tests[at]
            for node in range(parts.shape[2]):
                involvement[at, node] += test.direction * parts[row, test.signal, node]
        if (first + row + 1) % pace or not pending[_COUNT, SIZE]:
            continue

        steps += 1
        _standardise(pending, steps, usual, scores)
        half_life = _UNTIMED_RECORD * steps if math.isnan(record_steps) else record_steps
        fading = 0.5 ** (1 / min(half_life, _MOST_RECORD_STEPS))
        has_alarm = False
        for at in range(len(tests)):
            test = tests[at]
            score = test.direction * scores[test.signal] if steps > test.warm_up else 0.0
            severities[at] = _accumulate(score, test, fading, sensitivity, episodes[:, at])
            has_alarm |= severities[at] > 0
            if not episodes[_EXCESS, at]:
                for node in range(parts.shape[2]):
                    involvement[at, node] = 0
        if has_alarm:
            return row + 1, steps
    return len(values), steps


@in_place
def _standardise(pending: Array, steps: int, usual: Array, scores: Array) -> None:
    """End a step: its signals in deviations from their usual levels, which they then join."""
    totals = pending[_TOTAL]
    counts = pending[_COUNT]
    mean = usual[_MEAN]
    variance = usual[_VARIANCE]
    seen = usual[_SEEN]
    for signal in range(SIGNALS):
        scores[signal] = 0
        if counts[signal] and steps > _UNSETTLED:
            step = totals[signal] / counts[signal] - mean[signal]
            deviation = max(math.sqrt(variance[signal]), _LEAST_DEVIATION[signal])
            scores[signal] = step / deviation
            if seen[signal] > _UNSETTLED:
                step = min(max(step, -_OUTLIER * deviation), _OUTLIER * deviation)
            seen[signal] += 1
            rate = max(1 / seen[signal], _USUAL_RATE)
            mean[signal] += rate * step
            variance[signal] += rate * ((1 - rate) * step * step - variance[signal])
        totals[signal] = 0
        counts[signal] = 0


@in_place
def _accumulate(
    score: float, test: _Test, fading: float, sensitivity: float, episode: Array
) -> float:
    """Add a step to an episode. Give its severity if it has just reached the bar, or else 0."""
    excess, peak, total, length, reached, record = episode
    record *= fading
    bar = max(test.bar, _OUTDO * record) / sensitivity
    excess += min(score, test.most) - test.allowance / math.sqrt(sensitivity)
    excess = min(max(excess, 0.0), _MOST_SUM * bar)
    peak = max(peak, excess)
    total += score
    length += 1
    severity = 0.0
    if not excess:
        if peak >= test.bar / sensitivity:
            record = max(record, peak)
        peak = total = length = reached = 0.0
    elif excess >= bar and not reached:
        reached = 1.0
        severity = total / length
    for at, value in enumerate((excess, peak, total, length, reached, record)):
        episode[at] = value
    return severity
