"""What a graph tells of its edges: strengths, curves, the linear model and notes."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Edges, edge_table
from graphstream.svarm.constraints import constraint_notes
from graphstream.svarm.features.table import GRID
from graphstream.svarm.tracker.fit import Fit
from graphstream.svarm.tracker.instantaneous import Instantaneous
from graphstream.svarm.tracker.regression import Regression
from graphstream.svarm.tracker.selection import Selection
from graphstream.svarm.tracker.window import Window
from graphstream.typing import Array


def dense_slopes(fit: Fit, regression: Regression) -> Array:
    """The fit's coefficients as (target, term, function)."""
    dense = np.zeros((len(fit.columns), regression.terms, regression.functions), np.float32)
    target, at = np.nonzero((fit.columns >= 0) & (fit.columns < regression.first_target))
    function, term = np.divmod(fit.columns[target, at], regression.terms)
    dense[target, term, function] = fit.coefficients[target, at]
    return dense


def _describe(slopes: Array, moments: Array) -> tuple[Array, Array]:
    """The deviation of each edge's contribution, and the share of its variance that no straight line gives."""
    covariances = np.einsum("eab,eb->ea", moments, slopes)
    variance = np.maximum(np.einsum("ea,ea->e", covariances, slopes), 0)
    straight = covariances[:, 0] ** 2 / np.maximum(moments[:, 0, 0], 1e-30)
    bent = np.clip(1 - straight / np.maximum(variance, 1e-30), 0, 1) * (slopes[:, 1:] != 0).any(1)
    return np.sqrt(variance), bent


def lagged_edges(
    window: Window, regression: Regression, asserted: Array, slopes: Array, p: Array, q: Array
) -> tuple[Edges, Array]:
    target, term = np.nonzero(asserted & slopes.any(2))
    lag, source = np.divmod(term, window.nodes)
    slopes, gram = slopes[target, term], regression.gram
    columns = term[:, None] + regression.terms * np.arange(regression.functions)
    mass = max(float(gram[-1, -1]), 1e-30)
    means = gram[-1, columns] / mass
    moments = (
        gram[columns[:, :, None], columns[:, None]] / mass - means[:, :, None] * means[:, None]
    )
    # Missing values stand in the products as zeros, so variances are taken over the known share of the rows.
    known = np.maximum(window.present(window.lags, window.stop) @ regression.root**2 / mass, 1e-6)
    size, bent = _describe(slopes, moments / known[source, None, None])
    own = regression.first_target + target
    spread = np.sqrt(
        np.maximum(gram[own, own] / mass - (gram[-1, own] / mass) ** 2, 1e-12) / known[target]
    )
    more = {"p_value": p[target, term], "q_value": q[target, term], "nonlinear": bent}
    curves = slopes @ window.table[np.searchsorted(GRID, CURVE_GRID)].T
    curves -= np.einsum("ed,de->e", slopes, window.means[:, source])[:, None]
    return edge_table(source, target, lag + 1, size / spread, True, **more), curves


def present_edges(window: Window, present: Instantaneous, fdr: float) -> tuple[Edges, Array]:
    undecided = ~(present.causes | present.causes.T)
    bent = (present.orders > 1) & (present.orders > present.orders.T)
    first = np.triu(undecided, 1) & ~bent.T | undecided & bent
    source, target = np.nonzero(
        (present.q_values <= fdr) & (present.causes | first) & present.coefficients.any(2)
    )
    slopes = present.coefficients[source, target] * present.spreads[target, None]
    size, nonlinear = _describe(slopes, present.moments[source])
    points = CURVE_GRID / np.maximum(present.spreads[source, None], 1e-9)
    curves = np.zeros(points.shape)
    for d in range(slopes.shape[1]):
        curves += slopes[:, d, None] * (
            np.interp(points, GRID, window.table[:, d]) - present.means[d, source, None]
        )
    more = {
        "p_value": present.p_values[source, target],
        "q_value": present.q_values[source, target],
        "nonlinear": nonlinear,
    }
    return edge_table(source, target, 0, size, present.causes[source, target], **more), curves


def linear_model(
    window: Window, regression: Regression, selection: Selection, fitted: Array, errors: Array
) -> dict[str, Array]:
    """The reduced-form VAR and the covariance of its residuals, in the data's own units."""
    spread, rows = window.scales[1], regression.counts
    slopes = fitted.reshape(window.nodes, window.lags, window.nodes).transpose(1, 2, 0)
    freedom = np.maximum(rows - np.count_nonzero(selection.columns >= 0, axis=1), 1)
    mass = np.maximum(regression.usable @ regression.root**2, 1e-30)
    scaled = errors * regression.root * (spread * np.sqrt(rows / freedom / mass))[:, None]
    return {
        "coefficients": slopes * spread / np.where(spread > 0, spread, 1)[:, None],
        "covariance": scaled @ scaled.T,
    }


def notes_on(
    nodes: Sequence[Hashable],
    window: Window,
    table: Edges,
    q: Array,
    twins: Array,
    bound: Array,
    info: dict[str, Any],
) -> list[str]:
    notes = []
    others = ~np.eye(len(nodes), dtype=bool)
    if len(nodes) < 2:
        notes.append("No edges: a network needs at least two series.")
    elif not np.any((table["lag"] > 0) & (table["source"] != table["target"])):
        notes.append(
            f"No lagged edge passes a {info['fdr']:.3g} false discovery rate: over the last {info['memory']:,} rows, "
            f"no series predicts another beyond chance (the best q-value is {q[1][others].min():.2f})."
        )
    if still := [str(nodes[i]) for i in np.flatnonzero(window.scales[1] == 0).tolist()]:
        more = f" and {len(still) - 5} more" if len(still) > 5 else ""
        notes.append(f"Constant or too new to have edges: {', '.join(still[:5])}{more}.")
    return notes + constraint_notes(nodes, twins, bound)
