"""From the evidence to a Graph: what to assert, and each edge's weight, sign and curve."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Graph, edge_table
from graphstream.core.groups import group_arrays
from graphstream.numeric.cells import cells_of
from graphstream.svarm.features.table import GRID
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.estimate import Evidence
from graphstream.svarm.tracker.families import (
    Family,
    lagged_family,
    needless_groups,
    present_family,
)
from graphstream.svarm.tracker.fitting import Fits, Options
from graphstream.svarm.tracker.lagged import context
from graphstream.svarm.tracker.lagged.terms import Tests
from graphstream.svarm.tracker.notes import notes_on_data, why_empty
from graphstream.svarm.tracker.stepwise.regression import chosen_terms
from graphstream.svarm.tracker.stepwise.significance import (
    SMALLEST_P,
    p_values_of,
    weighted_q_values,
)
from graphstream.typing import Array

Shrink = Callable[[Array, float], Array]
"""The share of each effect that the regularizer keeps, from its size in units of the noise, and the
number of rows."""


class _Effects(NamedTuple):
    """Asserted effects, of nodes and groups alike."""

    source: Array
    target: Array
    lag: Array
    directed: Array
    weight: Array
    sign: Array
    p_value: Array
    q_value: Array
    nonlinear: Array
    curves: Array


def describe(
    nodes: Sequence[Hashable],
    fits: Fits,
    evidence: Evidence,
    options: Options,
    fdr: float,
    shrink: Shrink,
) -> Graph:
    """The graph of the effects whose q-values are at most `fdr`."""
    count = len(nodes)
    lagged, by_pair = lagged_family(fits, evidence, options)
    present, of_groups = present_family(fits, evidence, options)
    parts = [
        _term_effects(fits, evidence, options, lagged, present, fdr, shrink),
        _own_effects(fits, options, fdr),
        _link_effects(fits, options, present, fdr),
        _group_effects(fits, of_groups, fdr),
    ]
    effects = _Effects(*map(np.concatenate, zip(*parts, strict=True)))
    singles = _Effects(*(column[effects.source < count] for column in effects))
    groups = _Effects(*(column[effects.source >= count] for column in effects))

    columns = singles._asdict()
    arrays = {
        "scores": evidence.scores,
        "p_values": np.stack([present.p, by_pair.p]),
        "q_values": np.stack([present.q, by_pair.q]),
        "curves": columns.pop("curves").astype(np.float32),
        "curve_grid": CURVE_GRID,
        "centre": fits.series.centre,
        "spread": fits.series.spread,
        "memory": np.stack([fits.present.peers.regression.counts, fits.regression.counts]),
        **_group_arrays(fits, groups),
    }
    fitted = fits.regression.counts[fits.regression.counts > 0]
    info: dict[str, Any] = {
        "fdr": fdr,
        "memory": round(float(np.median(fitted))) if len(fitted) else 0,
        "kernels": dict(zip(options.basis.names, evidence.kernel_weights.tolist(), strict=True)),
    }
    leads = (effects.lag > 0) & (effects.source != effects.target)
    info["notes"] = [] if leads.any() else [why_empty(by_pair, options.lags, fdr, info["memory"])]
    info["notes"] += notes_on_data(nodes, fits, options)
    return Graph(nodes, edge_table(**columns), True, info=info, arrays=arrays)


def _term_effects(
    fits: Fits,
    evidence: Evidence,
    options: Options,
    lagged: Family,
    present: Family,
    fdr: float,
    shrink: Shrink,
) -> _Effects:
    """The asserted terms of the lagged models, with the causes at lag 0 that joined them."""
    nodes, _, count = lagged.p.shape
    passing: Array = np.zeros((nodes, options.lags + 1, count), bool)
    passing[:, 0, :nodes] = present.q <= fdr
    passing[:, 1:] = (lagged.q <= fdr) & (lagged.p < 1)
    targets, groups = needless_groups(fits, passing[:, 1:])
    passing[targets, 1:, groups] = False
    passing = passing.reshape(nodes, -1)

    # At a high false discovery rate, a term may pass on the screen alone. It needs slopes too.
    tests = evidence.tests
    untested = evidence.orders * passing
    untested[:, :count] = 0
    untested[tests.targets, tests.terms] = 0
    if untested.any():
        tests = Tests(*map(np.concatenate, zip(tests, evidence.test_more(untested), strict=True)))
    asserted = passing[tests.targets, tests.terms] & tests.slopes.any(1)
    tests = Tests(*(column[asserted] for column in tests))

    rows = np.maximum(fits.regression.counts[tests.targets], 1)
    kept = shrink(np.sqrt(tests.gains / rows), float(fits.regression.counts.max()))
    slopes = tests.slopes * np.maximum(kept, settings.LEAST_KEPT)[:, None]
    lag, source = np.divmod(tests.terms, count)
    p = lagged.p[tests.targets, lag - 1, source]
    q = lagged.q[tests.targets, lag - 1, source]
    at_once = lag == 0
    p[at_once] = present.p[tests.targets[at_once], source[at_once]]
    q[at_once] = present.q[tests.targets[at_once], source[at_once]]
    shape = _shapes(fits, options, source, slopes, np.zeros(len(lag)))
    return _effects(source, tests.targets, lag, True, shape, p, q)


def _own_effects(fits: Fits, options: Options, fdr: float) -> _Effects:
    """The self-loops, by the usual test, in a family of their own."""
    models = fits.models
    lines, statistics = context.own_statistics(models, fits.series.own_slopes)
    slopes = np.zeros((*lines.shape, models.slopes.shape[2]))
    targets, places, terms = chosen_terms(models)
    lags, sources = np.divmod(terms, len(fits.sources.values))
    own = sources == targets
    curved = targets[own], lags[own] - 1
    slopes[curved] = models.slopes[targets[own], places[own]]
    statistics[curved] += models.gains[targets[own], places[own]].sum(1)
    degrees = 1 + np.count_nonzero(slopes[curved], axis=1)

    p = p_values_of(statistics)
    p[curved] = np.maximum(chdtrc(degrees, statistics[curved]), SMALLEST_P)
    q = weighted_q_values(p, np.broadcast_to(1 / np.arange(1, options.lags + 1), p.shape))
    node, lag = passing = np.nonzero((q <= fdr) & (p < 1))
    shape = _shapes(fits, options, node, slopes[passing], lines[passing])
    return _effects(node, node, lag + 1, True, shape, p[passing], q[passing])


class _Shapes(NamedTuple):
    """What effects look like, in deviations of their sources and targets."""

    weight: Array
    straight: Array  # the slope of the straight line that fits best
    curves: Array


def _shapes(fits: Fits, options: Options, source: Array, slopes: Array, lines: Array) -> _Shapes:
    """Of effects that have these slopes on a source's features, plus a straight line."""
    on_grid = options.basis.table[np.searchsorted(GRID, CURVE_GRID)]
    on_grid = np.column_stack([on_grid, np.ones(len(on_grid))])
    recipes = np.einsum("ef,efk->ek", slopes, fits.sources.mixing[source])
    along = np.einsum("ef,ef->e", slopes, fits.sources.straightness[source])
    variance = np.square(slopes).sum(1) + 2 * along * lines + lines**2
    curves = recipes @ on_grid.T + np.outer(lines, CURVE_GRID)
    return _Shapes(np.sqrt(np.maximum(variance, 0)), along + lines, curves)


def _effects(
    source: Array, target: Array, lag: Any, directed: Any, shapes: _Shapes, p: Array, q: Array
) -> _Effects:
    straight_share = np.minimum(np.square(shapes.straight / np.maximum(shapes.weight, 1e-30)), 1)
    signed = straight_share >= settings.STRAIGHT_ENOUGH
    return _Effects(
        source=source,
        target=target,
        lag=np.full(len(source), lag),
        directed=np.full(len(source), directed),
        weight=shapes.weight,
        sign=(np.sign(shapes.straight) * signed).astype(np.int8),
        p_value=p,
        q_value=q,
        nonlinear=np.round(1 - straight_share, 4),  # past which it is rounding error
        curves=shapes.curves,
    )


def _link_effects(fits: Fits, options: Options, present: Family, fdr: float) -> _Effects:
    """The straight links at lag 0. The weight is the partial correlation, arrow or not."""
    links = fits.present.links
    correlations = links.correlations.copy()
    slopes = links.slopes.copy()
    for twins in fits.constraints.twins:
        sign = np.sign(np.dot(*fits.series.values[twins]))
        correlations[np.ix_(twins, twins)] = slopes[np.ix_(twins, twins)] = sign

    allowed = options.prior > 0
    causes = fits.present.arrows.causes
    causes = causes | (allowed & ~allowed.T & ~causes.T)  # the prior leaves only one way
    undecided = np.triu(~causes & ~causes.T, 1)
    linked = (present.q <= fdr) & (present.p < 1) & (correlations != 0)
    source, target = pairs = cells_of(linked & allowed & (causes | undecided))
    curves = np.outer(slopes[pairs], CURVE_GRID)
    shapes = _Shapes(np.abs(correlations[pairs]), correlations[pairs], curves)
    return _effects(source, target, 0, causes[pairs], shapes, present.p[pairs], present.q[pairs])


def _group_effects(fits: Fits, family: Family, fdr: float) -> _Effects:
    """The nodes that move with the rest of their groups."""
    links = fits.present.links
    target = np.flatnonzero((family.q <= fdr) & (family.p < 1))
    correlations = links.group_correlations[target]
    shapes = _Shapes(np.abs(correlations), correlations, np.outer(correlations, CURVE_GRID))
    source = len(family.q) + links.groups[target]
    return _effects(source, target, 0, False, shapes, family.p[target], family.q[target])


def _group_arrays(fits: Fits, effects: _Effects) -> dict[str, Array]:
    nodes = len(fits.series.values)
    used, numbers = np.unique(effects.source, return_inverse=True)
    values = fits.sources.values
    members = []
    for source, centrality in zip(used, np.abs(values[used] @ values.T), strict=True):
        group = np.flatnonzero(fits.sources.loadings[source - nodes])
        members.append(group[np.argsort(-centrality[group], kind="stable")].tolist())
    measures = effects.weight, effects.sign, effects.p_value, effects.q_value
    return group_arrays(members, numbers, effects.target, effects.lag, *measures)
