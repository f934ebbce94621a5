"""Notices that the network has changed, and says since when."""

from dataclasses import dataclass, field

import numpy as np

from graphstream.core.rows import carry
from graphstream.numeric.compiled import compiled
from graphstream.state.schema import record
from graphstream.svarm.tracker.cusum import follow_changes, strain
from graphstream.svarm.tracker.fit import Fit, regularize
from graphstream.svarm.tracker.regression import Regression, gather, predict
from graphstream.svarm.tracker.selection import select
from graphstream.svarm.tracker.significance import residuals, screen
from graphstream.svarm.tracker.window import Window, column_origins
from graphstream.typing import Array

_RECENT = 512  # rows of misfit kept
_FIRM = 40.0  # the chi-squared statistic of an edge that is beyond doubt
_ALARM = 20.0
_LASTING = 56  # rows that a change must have gone on for, so that a burst of noise wipes no memory
_RELAX = (
    0.98  # each alarm raises the bar for the next, and each step leaves this share of the raise
)
_FAST, _SLOW = 0.5, 0.06  # the probes' rates for each step of rows
_SETTLED = 320  # rows before a reference is steady enough to probe its errors


@record("tracker.change_detector")
@dataclass(eq=False)
class Watch:
    """Two cumulative-sum tests on the errors of a reference fit, which has not seen the rows that it predicts.

    The first rises when the reference's edges fade. The second rises when the errors follow the lagged values
    in the way that they did just before, but not for long: new edges. Each is scaled by its own recent size,
    so a change of volatility or correlation alone moves neither. The size of the errors enters `misfit`,
    for alerts, but never shortens the memory.
    """

    reference: Fit | None = None
    firm: Array = field(
        default_factory=lambda: np.zeros((0, 0))
    )  # the reference's beyond-doubt coefficients
    probes: Array = field(
        default_factory=lambda: np.zeros((2, 0, 0), np.float32)
    )  # (fast, slow) × target × term
    whiteners: Array = field(
        default_factory=lambda: np.zeros((2, 0, 0), np.float32)
    )  # of errors and of values
    steps: int = 0  # taken by the probes
    sums: Array = field(
        default_factory=lambda: np.zeros((2, 6))
    )  # the running figures of each test
    straining: Array = field(default_factory=lambda: np.zeros(3))
    wariness: Array = field(default_factory=lambda: np.zeros(2))
    misfit: Array = field(default_factory=lambda: np.zeros(_RECENT))

    def refer(self, regression: Regression) -> None:
        """Judge later rows by a fit to these."""
        selection, nodes = select(regression), len(regression.counts)
        errors = residuals(regression, selection)
        self.reference = fit = regularize(regression, selection, None, 0.0)
        strength = screen(regression, selection, errors).statistics
        others = (fit.columns % nodes != np.arange(nodes)[:, None]) & (
            fit.columns < regression.first_target
        )
        self.firm = (
            fit.coefficients
            * others
            * (np.take_along_axis(strength, fit.columns % regression.terms, 1) > _FIRM)
        )
        errors = errors[:, -2 * _RECENT :] * regression.root[-2 * _RECENT :]
        self.whiteners = np.stack(
            [_whitener(errors @ errors.T), _whitener(regression.gram[:nodes, :nodes])]
        )
        if self.probes.shape[1:] != (nodes, regression.terms):
            self.probes = np.zeros((2, nodes, regression.terms), np.float32)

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
        self.reference = Fit(
            columns, carry(fit.coefficients, origin), carry(fit.noise, origin, fill=np.inf)
        )
        self.whiteners = carry(carry(self.whiteners, origin, 1), origin, 2)
        self.probes = carry(carry(self.probes, origin, 1), terms, 2)
        self.firm = carry(self.firm, origin)

    def preview(self, window: Window, rows: int) -> Array:
        """The recent misfit, with the window's last rows, which `update` has not had yet."""
        states = self.sums.copy(), self.straining.copy()
        return np.append(self.misfit, self._judge(window, rows, *states)[0])[-_RECENT:]

    def update(self, window: Window, rows: int) -> int:
        """Take the window's last rows. Returns the number of rows since a change, or 0 if there was none."""
        before = self.sums[:, 0].copy()
        misfit, errors, sources = self._judge(window, rows, self.sums, self.straining)
        self.misfit = np.append(self.misfit, misfit)[-_RECENT:]
        if self.reference is None:
            return 0
        if window.size > _SETTLED:
            self.steps += 1
            rates = max(_FAST, 1 / self.steps), max(_SLOW, 1 / self.steps)
            _follow(self.probes, errors @ sources.T, *rates)
        total, run = self.sums[:, 0], self.sums[:, 1]
        bar = _ALARM * 2**self.wariness
        alarms = (total > bar) & (run >= _LASTING) & (np.minimum(before, total - before) > bar / 4)
        self.wariness = _RELAX * self.wariness + alarms
        return int(run[alarms.argmax()]) if alarms.any() else 0

    def _judge(self, window: Window, rows: int, sums: Array, straining: Array) -> tuple[Array, ...]:
        """Advance the given states. Returns the rows' misfit, errors and lagged values."""
        if self.reference is None or not rows:
            return np.zeros(rows), self.firm, self.firm
        start, fit, terms = window.stop - rows, self.reference, self.probes.shape[2]
        flat, offsets = window.features.ravel(), window.offsets + start
        root = np.sqrt(window.weights[start : window.stop]).astype(np.float32)
        errors = gather(flat, offsets[-1 - window.nodes : -1], root)
        expected = predict(flat, offsets, fit.columns, fit.coefficients, rows)
        firm = predict(flat, offsets, fit.columns, self.firm, rows)
        sources = gather(flat, offsets[:terms], root)
        whitened = (self.whiteners[1] @ sources.reshape(window.lags, window.nodes, rows)).reshape(
            terms, rows
        )
        probed = self.whiteners[0] @ ((self.probes[0] - self.probes[1]) @ whitened)
        changes = follow_changes(errors, expected, firm, probed, root, fit.noise, sums)
        return 0.4 * changes + 0.8 * strain(errors, root, straining), errors, sources


def _whitener(products: Array) -> Array:
    """A shrunk inverse correlation matrix, so that a market factor does not drown the probes."""
    sizes = np.sqrt(np.maximum(np.diag(products), 1e-15))
    return np.linalg.inv(
        products / np.outer(sizes, sizes) + np.float32(0.3) * np.eye(len(sizes), dtype=np.float32)
    )


@compiled
def _follow(probes: Array, products: Array, fast: float, slow: float) -> None:
    for j in range(len(products)):
        quick, steady, row = probes[0, j], probes[1, j], products[j]
        for g in range(len(row)):
            quick[g] += np.float32(fast) * (row[g] - quick[g])
            steady[g] += np.float32(slow) * (row[g] - steady[g])
