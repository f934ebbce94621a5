"""From the window to a Graph: select, test, orient and describe."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from graphstream.arrays import Array
from graphstream.graph import Edges, Graph, edge_table
from graphstream.svarm.basis import Basis
from graphstream.svarm.constraints import find_constraints
from graphstream.svarm.curves import CURVE_GRID
from graphstream.svarm.features import GRID
from graphstream.svarm.fit import Fit
from graphstream.svarm.instantaneous import Instantaneous, find_instantaneous
from graphstream.svarm.ranking import scores
from graphstream.svarm.regression import Regression
from graphstream.svarm.selection import Selection
from graphstream.svarm.significance import confirm, q_values, residuals, screen, shortlist
from graphstream.svarm.window import Window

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
    selection, fit = solve(regression)
    errors = residuals(regression, selection)
    tests = screen(regression, selection, errors)
    twins, bound = find_constraints(window)
    allowed = (regression.counts >= 16) & ~bound & instantaneous
    allowed[twins[:, 1]] = False
    present = find_instantaneous(regression, errors, basis.table, allowed, fdr)

    if instantaneous:
        _link_twins(present, twins, errors)

    own = np.tile(np.eye(count, dtype=bool), lags)
    live = (regression.counts >= 8)[:, None] & np.tile(window.scales[1] > 0, lags)
    wanted = shortlist(tests, selection, live & ~own, fdr)
    controls = _controls(window, present, fdr)
    both, slopes = confirm(regression, selection, tests, wanted, controls)
    p = both.max(0)
    share = 1 / np.arange(1, lags + 1)
    weighted = p / np.repeat(share / share.mean(), count)
    q = np.maximum(np.minimum(q_values(weighted, live & ~own), q_values(weighted, live & own)), p)
    asserted = (q <= fdr) & (wanted | own & (selection.orders > 0))

    fitted = _dense(fit, regression)
    slopes = np.where((selection.orders > 0)[..., None], fitted, slopes)
    table, curves = _lagged_edges(window, regression, asserted, slopes, p, q)
    more, more_curves = _present_edges(window, present, fdr)
    table = {name: np.concatenate([table[name], more[name]]) for name in table}

    ranks, kernels = scores(regression, selection.squares, tests.inflation, basis.variances, present)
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
    info = {
        "fdr": fdr,
        "memory": round(float(regression.counts.max())),
        "kernels": dict(zip(basis.names, kernels.tolist())),
    }
    if regression.functions == 1:
        arrays |= _linear_model(window, regression, selection, fitted, errors)
    info["notes"] = _notes(nodes, window, table, arrays["q_values"], twins, bound & instantaneous, info)
    graph = Graph(nodes, table, True, info=info, arrays=arrays)
    graph.debug = dict(
         present=present, tests=tests, selection=selection, both=both, regression=regression, errors=errors
    )
    return graph


def _controls(window: Window, present: Instantaneous, fdr: float) -> Array:
    """For each target, the offsets of the present values that may pass a lagged effect on to it."""
    nodes, _, functions = present.coefficients.shape
    linked = (present.q_values <= fdr) & ~present.causes.T
    nearest = np.argsort(np.where(linked, present.p_values, 2), axis=0, kind="stable")[:_CONTROLS]
    orders = np.take_along_axis(linked * present.orders, nearest, axis=0).T[..., None]
    rows = nearest.T[..., None] + nodes * np.arange(window.table.shape[1])
    used = np.arange(window.table.shape[1]) < np.where(orders > 1, window.table.shape[1], orders)
    return np.ascontiguousarray(np.where(used, rows * len(window.values) + window.lags, -1).reshape(nodes, -1))


def _dense(fit: Fit, regression: Regression) -> Array:
    """The fit's coefficients as (target, term, function)."""
    dense = np.zeros((len(fit.columns), regression.terms, regression.functions))
    target, at = np.nonzero((fit.columns >= 0) & (fit.columns < regression.first_target))
    function, term = np.divmod(fit.columns[target, at], regression.terms)
    dense[target, term, function] = fit.coefficients[target, at]
    return dense


def _describe(slopes: Array, moments: Array) -> tuple[Array, Array]:
    """The deviation of each edge's contribution, and the share of its variance that no straight line gives."""
    covariances = np.einsum("eab,eb->ea", moments, slopes)
    variance = np.maximum(np.einsum("ea,ea->e", covariances, slopes), 0)
    straight = covariances[:, 0] ** 2 / np.maximum(moments[:, 0, 0], 1e-30)
    bent = np.clip(1 - straight / np.maximum(variance, 1e-300), 0, 1) * (slopes[:, 1:] != 0).any(1)
    return np.sqrt(variance), bent


def _lagged_edges(
    window: Window, regression: Regression, asserted: Array, slopes: Array, p: Array, q: Array
) -> tuple[Edges, Array]:
    target, term = np.nonzero(asserted & slopes.any(2))
    lag, source = np.divmod(term, window.nodes)
    slopes, gram = slopes[target, term], regression.gram
    columns = term[:, None] + regression.terms * np.arange(regression.functions)
    mass = max(float(gram[-1, -1]), 1e-30)
    means = gram[-1, columns] / mass
    moments = gram[columns[:, :, None], columns[:, None]] / mass - means[:, :, None] * means[:, None]
    size, bent = _describe(slopes, moments)
    own = regression.first_target + target
    spread = np.sqrt(np.maximum(gram[own, own] / mass - (gram[-1, own] / mass) ** 2, 1e-30))
    more = {"p_value": p[target, term], "q_value": q[target, term], "nonlinear": bent}
    curves = slopes @ window.table[np.searchsorted(GRID, CURVE_GRID)].T
    curves -= np.einsum("ed,de->e", slopes, window.means[:, source])[:, None]
    return edge_table(source, target, lag + 1, size / spread, True, **more), curves


def _present_edges(window: Window, present: Instantaneous, fdr: float) -> tuple[Edges, Array]:
    undecided = ~(present.causes | present.causes.T)
    bent = (present.orders > 1) & (present.orders > present.orders.T)
    first = np.triu(undecided, 1) & ~bent.T | undecided & bent
    source, target = np.nonzero((present.q_values <= fdr) & (present.causes | first) & present.coefficients.any(2))
    slopes = present.coefficients[source, target] * present.spreads[target, None]
    size, nonlinear = _describe(slopes, present.moments[source])
    points = CURVE_GRID / np.maximum(present.spreads[source, None], 1e-9)
    curves = np.zeros(points.shape)
    for d in range(slopes.shape[1]):
        curves += slopes[:, d, None] * (np.interp(points, GRID, window.table[:, d]) - present.means[d, source, None])
    more = {
        "p_value": present.p_values[source, target],
        "q_value": present.q_values[source, target],
        "nonlinear": nonlinear,
    }
    return edge_table(source, target, 0, size, present.causes[source, target], **more), curves


def _link_twins(present: Instantaneous, twins: Array, errors: Array) -> None:
    for first, second in twins:
        both = [first, second], [second, first]
        present.p_values[both] = present.q_values[both] = 1e-300
        present.coefficients[first, second, 0] = np.sign(errors[first] @ errors[second])
        present.spreads[second] = present.spreads[first]


def _linear_model(
    window: Window, regression: Regression, selection: Selection, fitted: Array, errors: Array
) -> dict[str, Array]:
    """The reduced-form VAR and the covariance of its residuals, in the data's own units."""
    spread, rows = window.scales[1], regression.counts
    slopes = fitted.reshape(window.nodes, window.lags, window.nodes).transpose(1, 2, 0)
    freedom = np.maximum(rows - np.count_nonzero(selection.columns >= 0, axis=1), 1)
    mass = np.maximum(regression.usable @ regression.root**2, 1e-30)
    scaled = errors * regression.root * (spread * np.sqrt(rows / freedom / mass))[:, None]
    return {"coefficients": slopes * spread / np.where(spread > 0, spread, 1)[:, None], "covariance": scaled @ scaled.T}


def _notes(
    nodes: Sequence[Hashable], window: Window, table: Edges, q: Array, twins: Array, bound: Array, info: dict
) -> list[str]:
    def listed(names: list[str]) -> str:
        return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")

    notes = []
    others = ~np.eye(len(nodes), dtype=bool)
    if len(nodes) < 2:
        notes.append("No edges: a network needs at least two series.")
    elif not np.any((table["lag"] > 0) & (table["source"] != table["target"])):
        notes.append(
            f"No lagged edge passes a {info['fdr']:.3g} false discovery rate: over the last {info['memory']:,} rows, "
            f"no series predicts another beyond chance (the best q-value is {q[1][others].min():.2f})."
        )
    if still := [str(nodes[i]) for i in np.flatnonzero(window.scales[1] == 0)]:
        notes.append(f"Constant or too new to have edges: {listed(still)}.")
    if pairs := [f"{nodes[a]} and {nodes[b]}" for a, b in twins]:
        notes.append(f"Twins, whose effects cannot be told apart: {listed(pairs)}.")
    if bound.any():
        notes.append(
            f"No instantaneous edges for {bound.sum()} series that obey a linear constraint, as EEG does "
            "under an average reference: the constraint alone would link them all."
        )
    return notes
