"""Stage 1, first half. From raw rows to each series' innovations and weights."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric import autoregression
from graphstream.numeric.compiled import compiled
from graphstream.svarm.features.scaling import fit_scale, standardize
from graphstream.svarm.features.table import REACH
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.settings import CALM, VOLATILITY_RATE
from graphstream.typing import Array

_FURTHEST = 1e6  # deviations: the squares of larger values would overflow single precision


class Series(NamedTuple):
    """The nodes' (nodes, rows) series, in deviations."""

    centre: Array
    spread: Array
    known: Array
    values: Array  # with each missing one replaced by its prediction
    predicted: Array  # from the series' own past
    innovations: Array  # the values less those predictions, and zero where missing
    own_slopes: Array  # (nodes, LONGEST_ORDER) of its autoregression
    roots: Array  # square roots of the rows' weights, for the series as a target
    ages: Array  # (rows,) the part of those weights that is due to forgetting
    depth: Array  # (rows,) how many rows before each a lag may reach
    bursts: Array  # (nodes,) how many values were left out as a burst
    partials: Array  # (nodes, LONGEST_ORDER) partial autocorrelations


def prepare_series(
    values: Array, gaps: Array, lags: int, decay: float, *, testing: bool = True
) -> Series:
    """Standardise the (rows, nodes) values, and predict each series from its own past.

    With `testing`, bursts are left out and slow levels and seasons are taken out. A forecast can do
    neither, since it sees only the latest rows.
    """
    centre, spread, deviations = _standardized(values)
    bursts = _find_bursts(deviations) if testing else np.zeros(deviations.shape, bool)
    if bursts.any():
        centre, spread, deviations = _standardized(np.where(bursts.T, np.nan, values))
    np.clip(deviations, -REACH, REACH, out=deviations)
    known = ~np.isnan(deviations)

    depth = autoregression.rows_since_gap(gaps)
    partials, orders = autoregression.fit_autoregressions(deviations, depth)
    filled, predicted, slopes = autoregression.predict_own_past(deviations, depth, partials, orders)
    if testing:
        predicted += autoregression.explain_slow_parts(filled - predicted, depth)

    usable = known & (depth >= lags)
    persistent = np.prod(1 - partials**2, axis=1) < 1 - settings.PERSISTENT
    for lag in range(1, lags + 1):  # without its own past, other series would stand in for it
        needy = np.flatnonzero(persistent & (orders >= lag))
        usable[needy, lag:] &= known[needy, :-lag]
    if testing:  # until all of its past is there, a series' innovations still hold its cycle
        starting = depth < orders[:, None]
        usable &= ~(starting & (persistent & (starting.mean(1) < settings.AFFORDABLE))[:, None])
    ages = np.power(decay, np.arange(len(gaps))[::-1]).astype(np.float32)
    innovations = filled - predicted
    innovations *= known
    roots = _calm_weights(innovations, usable, depth)
    roots *= ages
    np.sqrt(roots, out=roots)
    return Series(
        centre=centre,
        spread=spread,
        known=known,
        values=filled,
        predicted=predicted,
        innovations=innovations,
        own_slopes=slopes,
        roots=roots,
        ages=ages,
        depth=depth,
        bursts=np.count_nonzero(bursts, axis=1),
        partials=partials,
    )


def _standardized(values: Array) -> tuple[Array, Array, Array]:
    centre, spread = fit_scale(values)
    deviations = standardize(values, centre, spread)
    np.clip(deviations, -_FURTHEST, _FURTHEST, out=deviations)
    return centre, spread, np.ascontiguousarray(deviations.T, np.float32)


def _find_bursts(deviations: Array) -> Array:
    """The values in stretches where one series alone is wild, as when an electrode pops."""
    power = _moving_power(deviations, settings.BURST_ROWS)
    rows = np.flatnonzero(power.max(0, initial=0) > settings.BURST_POWER)
    bursts = np.zeros(deviations.shape, bool)
    if len(rows) and len(deviations) > 1:
        runner_up = np.partition(power[:, rows], -2, axis=0)[-2]
        bar = np.maximum(settings.BURST_ISOLATION * runner_up, settings.BURST_POWER)
        wild = np.abs(deviations[:, rows]) > settings.BURST_FLOOR
        bursts[:, rows] = (power[:, rows] > bar) & wild
    return bursts


@compiled
def _moving_power(deviations: Array, span: int) -> Array:
    """The mean square over the `span` rows around each row."""
    rows = deviations.shape[1]
    power = np.empty(deviations.shape, np.float32)
    totals = np.zeros(rows + 1)
    for i in range(len(deviations)):
        for t in range(rows):
            square = deviations[i, t] ** 2
            totals[t + 1] = totals[t] + (0 if np.isnan(square) else square)
        for t in range(rows):
            power[i, t] = (totals[min(t + span // 2, rows)] - totals[max(t - span // 2, 0)]) / span
    return power


@compiled
def _calm_weights(innovations: Array, usable: Array, depth: Array) -> Array:
    """Weigh each row by the inverse of the variance before it, where that is above the usual."""
    weights = np.zeros(innovations.shape, np.float32)
    recent = np.empty(innovations.shape[1], np.float32)
    for i in range(len(innovations)):
        errors = innovations[i]
        total = 0.0
        count = 0
        for t in range(len(errors)):
            total += usable[i, t] * errors[t] ** 2
            count += usable[i, t]
        overall = max(total / max(count, 1), 1e-12)
        level = overall
        usual = 0.0  # the mean variance with turbulence capped, which is nearer the typical one
        for t in range(len(errors)):
            if depth[t] == 0:
                level = overall
            recent[t] = level
            if usable[i, t]:
                usual += min(level, overall)
                level += VOLATILITY_RATE * (errors[t] ** 2 - level)
        bar = np.float32(CALM * usual / max(count, 1))
        for t in range(len(errors)):
            weights[i, t] = bar / max(recent[t], bar) if usable[i, t] else 0
    return weights
