"""Notices that the network has changed, and says since when."""

from dataclasses import dataclass, field

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.rows import carry
from graphstream.svarm.fit import Fit
from graphstream.svarm.regression import gather, predict
from graphstream.svarm.window import Window, column_origins

RECENT = 512  # rows of misfit kept
_KEPT = 0.6  # edges count as changed once they keep less than this share of their strength
_ALLOWANCE = 0.3  # deviations of misfit that a row is forgiven
_ALARM = 20.0
_LASTING = 56  # rows that a change must have gone on for, so that a burst of noise wipes no memory
_RELAX = 0.98  # each alarm raises the bar for the next, and each step leaves this share of the raise
_FAST, _SLOW = 0.5, 0.06  # the probes' rates for each step of rows
_SETTLED = 320  # rows before a reference is steady enough to probe its errors
_CLIP = 3.0


@dataclass(eq=False)
class Watch:
    """Two cumulative-sum tests on the errors of a reference fit, which has not seen the rows that it predicts.

    Channel 0 rises when the reference's firm edges fade. Channel 1 rises when the errors follow the lagged
    values in the way that they did just before, but not for long: new edges. Each is scaled by its own recent
    size, so a change of volatility or correlation alone moves neither. The size of the errors
    enters `misfit`, for alerts, but never shortens the memory.
    """

    reference: Fit | None = None
    firm: Array = field(default_factory=lambda: np.zeros((0, 0)))  # the reference's beyond-doubt coefficients
    probes: Array = field(default_factory=lambda: np.zeros((2, 0, 0), np.float32))  # (fast, slow) × target × term
    sums: Array = field(default_factory=lambda: np.zeros((6, 2)))  # the running figures of `_accumulate`
    strain: Array = field(default_factory=lambda: np.zeros(3))  # those of `_strain`
    steps: int = 0  # taken by the probes
    wariness: Array = field(default_factory=lambda: np.zeros(2))
    misfit: Array = field(default_factory=lambda: np.zeros(RECENT))

    def refer(self, reference: Fit, firm: Array, terms: int) -> None:
        """Judge later rows by this fit."""
        self.reference, self.firm = reference, firm
        if self.probes.shape[1:] != (len(firm), terms):
            self.probes = np.zeros((2, len(firm), terms), np.float32)

    def reset(self) -> None:
        """Start again, with no reference."""
        self.reference, self.steps = None, 0
        self.probes.fill(0)
        self.sums.fill(0)

    def reindex(self, origin: Array, nodes: int, functions: int, lags: int) -> None:
        """Follow a change in the set of nodes."""
        if self.reference is None:
            return
        origins = column_origins(origin, nodes, functions * lags + 1)
        moved = np.full((functions * lags + 1) * nodes + 2, -1)
        moved[origins[origins >= 0]] = np.flatnonzero(origins >= 0)
        fit, terms = self.reference, column_origins(origin, nodes, lags)[:-1]
        columns = moved[carry(fit.columns, origin, fill=-1)]
        self.reference = Fit(columns, carry(fit.coefficients, origin), carry(fit.noise, origin, fill=np.inf))
        self.firm, self.probes = carry(self.firm, origin), carry(carry(self.probes, origin, 1), terms, 2)

    def preview(self, window: Window, rows: int) -> Array:
        """The recent misfit, with the window's last rows, which `update` has not had yet."""
        return np.append(self.misfit, self._judge(window, rows, self.sums.copy(), self.strain.copy())[0])[-RECENT:]

    def update(self, window: Window, rows: int) -> int:
        """Take the window's last rows. Returns the number of rows since a change, or 0 if there was none."""
        before = self.sums[0].copy()
        misfit, errors, sources = self._judge(window, rows, self.sums, self.strain)
        self.misfit = np.append(self.misfit, misfit)[-RECENT:]
        if self.reference is None:
            return 0
        if window.size > _SETTLED:
            self.steps += 1
            _follow(self.probes, errors @ sources.T, max(_FAST, 1 / self.steps), max(_SLOW, 1 / self.steps))
        total, run = self.sums[:2]
        bar = _ALARM * (1 + self.wariness)
        alarms = (total > bar) & (run >= _LASTING) & (np.minimum(before, total - before) > bar / 4)
        self.wariness = _RELAX * self.wariness + alarms
        return int(run[alarms.argmax()]) if alarms.any() else 0

    def _judge(self, window: Window, rows: int, sums: Array, strain: Array) -> tuple[Array, Array, Array]:
        if self.reference is None or not rows:
            return np.zeros(rows), self.firm, self.firm
        start, fit, terms = window.stop - rows, self.reference, self.probes.shape[2]
        flat, offsets = window.features.ravel(), window.offsets + start
        root = np.sqrt(window.weights[start : window.stop]).astype(np.float32)
        errors = gather(flat, offsets[-1 - window.nodes : -1], root)
        expected = predict(flat, offsets, fit.columns, fit.coefficients, rows)
        firm = predict(flat, offsets, fit.columns, self.firm, rows)
        sources = gather(flat, offsets[:terms], root)
        probed = (self.probes[0] - self.probes[1]) @ sources
        changes = _accumulate(errors, expected, firm, probed, root, fit.noise, sums)
        return 0.4 * changes + 0.8 * _strain(errors, root, strain), errors, sources


@compiled
def _follow(probes: Array, products: Array, fast: float, slow: float) -> None:
    for j in range(len(products)):
        for g in range(products.shape[1]):
            probes[0, j, g] += np.float32(fast) * (products[j, g] - probes[0, j, g])
            probes[1, j, g] += np.float32(slow) * (products[j, g] - probes[1, j, g])


@compiled
def _accumulate(
    values: Array, expected: Array, firm: Array, probed: Array, root: Array, noise: Array, sums: Array
) -> Array:
    """Advance the tests, turn `values` into clipped errors, and return each row's two levels, summed."""
    signs, margin, misfit = np.zeros((2, len(root))), np.zeros(len(root)), np.zeros(len(root))
    for j in range(len(values)):
        for t in range(len(root)):
            scale = (values[j, t] != 0) / noise[j]
            error = min(max((values[j, t] - root[t] * expected[j, t]) * scale, -4.0), 4.0)
            edge = root[t] * firm[j, t] * scale
            values[j, t] = error
            signs[0, t] -= edge * error / (1 + edge * edge)
            margin[t] += (1 - _KEPT) * edge * edge / (1 + edge * edge)
            signs[1, t] += probed[j, t] * error
    for t in range(len(root)):
        for channel in range(2):
            sign = signs[channel, t]
            if sign == 0:
                continue
            total, run, square, seen, echo, last = sums[:, channel]
            square += (sign * sign - square) * max(0.03, 1 / (seen + 1))
            level = min(max(sign / np.sqrt(square), -_CLIP), _CLIP)
            drag = np.sqrt((1 + max(echo, 0.0)) / (1 - min(max(echo, 0.0), 0.9)))  # autocorrelation widens the sums
            allowance = max(_ALLOWANCE * drag, margin[t] / np.sqrt(square) if channel == 0 else 0.0)
            total = max(total + (level - allowance) / drag, 0.0)
            echo += (level * last - echo) * max(0.002, 1 / (seen + 20))
            sums[0, channel], sums[1, channel], sums[2, channel] = total, run + 1 if total > 0 else 0.0, square
            sums[3, channel], sums[4, channel], sums[5, channel] = seen + 1, echo, level
            misfit[t] += level / drag
    return misfit


@compiled
def _strain(errors: Array, root: Array, state: Array) -> Array:
    """How unusually large each row's errors are, in deviations."""
    levels = np.zeros(len(root))
    for t in range(len(root)):
        total, count = 0.0, 0
        for j in range(len(errors)):
            total += errors[j, t] ** 2
            count += errors[j, t] != 0
        if count:
            mean, square, seen = state
            rate, excess = max(0.004, 1 / (seen + 1)), np.log(total / count / root[t] ** 2 + 0.1) - mean
            if seen > 20 and square > 0:
                levels[t] = min(max(excess / np.sqrt(square), -_CLIP), _CLIP)
                excess = levels[t] * np.sqrt(square)
            state[0], state[1], state[2] = mean + rate * excess, (1 - rate) * (square + rate * excess**2), seen + 1
    return levels
