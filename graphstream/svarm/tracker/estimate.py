"""From the window to a Graph: select, test, orient and describe."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Graph
from graphstream.numeric import cores
from graphstream.svarm.constraints import find_constraints
from graphstream.svarm.features.basis import Basis
from graphstream.svarm.tracker.confirmation import Controls, confirm
from graphstream.svarm.tracker.description import (
    dense_slopes,
    lagged_edges,
    linear_model,
    notes_on,
    present_edges,
)
from graphstream.svarm.tracker.fit import Fit
from graphstream.svarm.tracker.instantaneous import Instantaneous, find_instantaneous
from graphstream.svarm.tracker.lapses import find_lapses
from graphstream.svarm.tracker.ranking import ridge_evidence, scores
from graphstream.svarm.tracker.regression import Regression
from graphstream.svarm.tracker.selection import Selection
from graphstream.svarm.tracker.significance import q_values, residuals, screen, shortlist, tail
from graphstream.svarm.tracker.window import Window
from graphstream.typing import Array

_CONTROLS = 8  # instantaneous neighbours that a lagged edge is tested against


def estimate(
    nodes: Sequence[Hashable],
    window: Window,
    basis: Basis,
    solve: Callable[[Regression], tuple[Selection, Fit]],
    instantaneous: bool,
    fdr: float,
) -> Graph:
    """The graph of all the rows in the window."""
    count, lags = len(nodes), window.lags
    regression = window.regression(window.stop)
    ridge = cores.meanwhile(lambda: ridge_evidence(regression))
    selection, fit = solve(regression)
    errors = residuals(regression, selection)
    tests = screen(regression, selection, errors)
    recent = window.values[window.lags : window.stop]
    twins, bound = find_constraints(recent, window.scales[0], window.scales[1])
    allowed = (regression.counts >= 16) & ~bound & instantaneous
    allowed[twins[:, 1]] = False
    present = find_instantaneous(regression, selection, errors, basis.table, allowed, fdr)

    if instantaneous:
        _link_twins(present, twins, errors)

    own = np.tile(np.eye(count, dtype=bool), lags)
    live = (regression.counts >= 8)[:, None] & np.tile(window.scales[1] > 0, lags)
    wanted = shortlist(tests, selection, live & ~own, fdr)
    controls = _controls(window, present, fdr)
    p, slopes = confirm(regression, selection, tests, wanted, controls)
    since = find_lapses(regression, selection, errors, wanted)
    lapsed = since >= 0
    p[lapsed] = np.maximum(p[lapsed], tail(since[lapsed], 1))
    share = 1 / np.arange(1, lags + 1)
    weighted = p / np.repeat(share / share.mean(), count)
    q = np.maximum(np.minimum(q_values(weighted, live & ~own), q_values(weighted, live & own)), p)
    asserted = (q <= fdr) & (wanted | own & (selection.orders > 0))

    fitted = dense_slopes(fit, regression)
    slopes = np.where((selection.orders > 0)[..., None], fitted, slopes)
    table, curves = lagged_edges(window, regression, asserted, slopes, p, q)
    more, more_curves = present_edges(window, present, fdr)
    table = {name: np.concatenate([table[name], more[name]]) for name in table}

    ranks, kernels = scores(
        regression, selection.squares, tests.inflation, next(ridge), basis.variances, present
    )
    gone = lapsed.reshape(count, lags, count).any(1) & ~asserted.reshape(count, lags, count).any(1)
    ranks[gone.T & (present.q_values > fdr)] = np.median(ranks)
    by_lag = weighted.reshape(count, lags, count), q.reshape(count, lags, count)
    arrays = {
        "scores": ranks,
        "p_values": np.stack([present.p_values, np.minimum(lags * by_lag[0].min(1).T, 1)]),
        "q_values": np.stack([present.q_values, by_lag[1].min(1).T]),
        "curves": np.concatenate([curves, more_curves]).astype(np.float32),
        "curve_grid": CURVE_GRID,
        "centre": window.scales[0].copy(),
        "spread": window.scales[1].copy(),
    }
    info: dict[str, Any] = {
        "fdr": fdr,
        "memory": round(float(regression.counts.max())),
        "kernels": dict(zip(basis.names, kernels.tolist(), strict=True)),
    }
    if regression.functions == 1:
        arrays |= linear_model(window, regression, selection, fitted, errors)
    info["notes"] = notes_on(
        nodes, window, table, arrays["q_values"], twins, bound & instantaneous, info
    )
    return Graph(nodes, table, True, info=info, arrays=arrays)


def _controls(window: Window, present: Instantaneous, fdr: float) -> Controls:
    """For each target, the present values that may pass a lagged effect on to it."""
    nodes = window.nodes
    linked = (present.q_values <= fdr) & ~present.causes.T
    nearest = np.argsort(np.where(linked, present.p_values, 2), axis=0, kind="stable")[:_CONTROLS]
    orders = np.take_along_axis(linked * present.orders, nearest, axis=0).T[..., None]
    rows = nearest.T[..., None] + nodes * np.arange(window.table.shape[1])
    used = np.arange(window.table.shape[1]) < np.where(orders > 1, window.table.shape[1], orders)
    offsets = np.where(used, rows * len(window.values) + window.lags, -1)
    return Controls(
        np.ascontiguousarray(offsets), ~np.take_along_axis(present.causes, nearest, axis=0).T.copy()
    )


def _link_twins(present: Instantaneous, twins: Array, errors: Array) -> None:
    for first, second in twins:
        both = [first, second], [second, first]
        present.p_values[both] = present.q_values[both] = 1e-300
        present.coefficients[first, second, 0] = np.sign(errors[first] @ errors[second])
        present.spreads[second] = present.spreads[first]
