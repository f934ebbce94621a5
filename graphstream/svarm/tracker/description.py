"""From the evidence to a Graph: what to assert, and each edge's weight, sign and curve."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Graph, edge_table
from graphstream.core.groups import group_arrays
from graphstream.errors import listing
from graphstream.numeric.cells import cells_of
from graphstream.svarm.constraints import constraint_notes
from graphstream.svarm.features.table import GRID
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.estimate import Evidence
from graphstream.svarm.tracker.fitting import Fits, Options
from graphstream.svarm.tracker.lagged import context
from graphstream.svarm.tracker.lagged.terms import Tests
from graphstream.svarm.tracker.stepwise.regression import chosen_terms, terms_by_source
from graphstream.svarm.tracker.stepwise.significance import (
    SMALLEST_P,
    p_values_of,
    weighted_q_values,
)
from graphstream.typing import Array

Shrink = Callable[[Array, float], Array]
"""The share of each effect that the regularizer keeps, from its size in units of the noise, and the
number of rows."""

_POWER = 0.8  # the chance of being seen that the note on an empty graph speaks of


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


class _Family(NamedTuple):
    """The p-values and q-values of one family of tests."""

    p: Array
    q: Array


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
    lagged, by_pair = _lagged_family(fits, evidence, options)
    present, of_groups = _present_family(fits, evidence, options)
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
    info["notes"] = [] if leads.any() else [_why_empty(by_pair, options.lags, fdr, info["memory"])]
    info["notes"] += _notes_on_data(nodes, fits, options)
    return Graph(nodes, edge_table(**columns), True, info=info, arrays=arrays)


def _lagged_family(fits: Fits, evidence: Evidence, options: Options) -> tuple[_Family, _Family]:
    """By (target, lag, source), from lag 1 on; and by (source, target) among the nodes.

    Lag l has the weight 1 / l, since near lags are the likelier ones.
    """
    nodes = len(options.prior)
    prior = fits.sources.prior.copy()
    np.fill_diagonal(prior, 0)
    prior[:, np.flatnonzero(options.silent)] = 0
    prior *= (fits.regression.counts >= settings.FEWEST_ROWS)[:, None]
    prior[:, :nodes] *= fits.series.spread > 0
    lag_weights: Array = np.reciprocal(np.arange(1, options.lags + 1, dtype=np.float32))[:, None]
    p: Array = evidence.p_values.reshape(nodes, options.lags + 1, -1)[:, 1:].copy()
    targets, sources = cells_of(prior == 0)
    p[targets, :, sources] = 1
    # A group that stands in for a member which is clear by itself would be a second discovery.
    targets, groups = _needless_groups(fits, p < settings.CLEAR_LINKS / prior.size)
    p[targets, :, groups] = 1
    q = weighted_q_values(p, prior[:, None] * lag_weights)
    of_pairs = (p[:, :, :nodes] * (lag_weights.sum() / lag_weights).astype(float)).min(1, initial=1)
    return _Family(p, q), _Family(of_pairs.T, q[:, :, :nodes].min(1).T)


def _needless_groups(fits: Fits, passing: Array) -> tuple[Array, Array]:
    """The targets and the source numbers of the groups that the data can resolve more finely.

    `passing` is by (target, lag, source). A group gives way to a smaller one inside it. It gives
    way to a single member too, unless the selection chose it for what it adds to that member.
    """
    nodes, _, count = passing.shape
    chosen = terms_by_source(fits.models.terms, count)[:, nodes:]
    passes = np.asarray(passing.any(1), np.float32)
    holds = fits.sources.holds.T.astype(np.float32)
    by_member = passes[:, :nodes] @ holds[:nodes] > 0
    by_group = passes[:, nodes:] @ holds[nodes:] > 0
    targets, groups = cells_of(by_group | (by_member & ~chosen))
    return targets, nodes + groups


def _present_family(fits: Fits, evidence: Evidence, options: Options) -> tuple[_Family, _Family]:
    """The symmetric (nodes, nodes) tests at lag 0, and each node's test against its group."""
    nodes = len(options.prior)
    if not options.instantaneous:
        return _Family(*np.ones((2, nodes, nodes))), _Family(*np.ones((2, nodes)))
    links = fits.present.links
    upper = ~np.tri(nodes, dtype=bool)
    p = np.ones((nodes, nodes))
    p[upper] = p_values_of(links.statistics[upper])
    weights = np.exp(-fits.present.peers.regression.handicaps / 2)
    at_once = evidence.tests.terms < nodes
    causes = evidence.tests.terms[at_once]
    effects = evidence.tests.targets[at_once]
    p[causes, effects] = p[effects, causes] = evidence.tests.p_values[at_once]
    weights[causes, effects] = weights[effects, causes] = options.prior[causes, effects]
    barred = fits.constraints.bound | options.silent
    p[barred] = p[:, barred] = 1
    weights[barred] = weights[:, barred] = 0
    first, second = fits.constraints.twins.T
    p[first, second] = SMALLEST_P
    weights[first, second] = np.maximum(options.prior, options.prior.T)[first, second]

    of_groups = p_values_of(links.group_statistics * ~barred)
    all_p = np.concatenate([p[upper], of_groups])
    all_q = weighted_q_values(
        all_p, np.concatenate([weights[upper], (links.groups >= 0) & ~barred])
    )
    pairs = _Family(*np.ones((2, nodes, nodes)))
    for matrix, values in zip(pairs, (all_p, all_q), strict=True):
        matrix[upper] = matrix.T[upper] = values[:-nodes]
    return pairs, _Family(of_groups, all_q[-nodes:])


def _term_effects(
    fits: Fits,
    evidence: Evidence,
    options: Options,
    lagged: _Family,
    present: _Family,
    fdr: float,
    shrink: Shrink,
) -> _Effects:
    """The asserted terms of the lagged models, with the causes at lag 0 that joined them."""
    nodes, _, count = lagged.p.shape
    passing: Array = np.zeros((nodes, options.lags + 1, count), bool)
    passing[:, 0, :nodes] = present.q <= fdr
    passing[:, 1:] = (lagged.q <= fdr) & (lagged.p < 1)
    targets, groups = _needless_groups(fits, passing[:, 1:])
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


def _link_effects(fits: Fits, options: Options, present: _Family, fdr: float) -> _Effects:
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


def _group_effects(fits: Fits, family: _Family, fdr: float) -> _Effects:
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


def _why_empty(pairs: _Family, lags: int, fdr: float, memory: int) -> str:
    """Why there is no lagged edge, and how strong one would have had to be."""
    nodes = len(pairs.q)
    if nodes < 2:
        return "No edges: a network needs at least two series."
    first_discovery = fdr / 2 / (nodes * (nodes - 1) * (1 / np.arange(1, lags + 1)).sum())
    z_score = ndtri(_POWER) - ndtri(first_discovery * settings.ORDER_SHARES[0] / 2)
    size = np.tanh(z_score / np.sqrt(max(memory, 1)))
    return (
        f"No lagged edge passes a {fdr:.3g} false discovery rate: over the last {memory:,} rows, "
        f"no series predicts another beyond chance (the best q-value is {pairs.q.min():.2f}). "
        f"A straight link with a partial correlation of {size:.2f} would probably have been seen."
    )


def _notes_on_data(nodes: Sequence[Hashable], fits: Fits, options: Options) -> list[str]:
    notes = []
    if still := [nodes[i] for i in np.flatnonzero(fits.series.spread == 0).tolist()]:
        notes.append(f"Constant or too new to have edges: {listing(still)}.")
    bursts = fits.series.bursts
    if wild := [f"{nodes[i]} ({bursts[i]:,})" for i in np.flatnonzero(bursts).tolist()]:
        notes.append(
            f"Values left out as artefacts, where one series alone is wild: {listing(wild)}."
        )
    if options.mixed:
        notes.append(
            "The series are taken for mixtures: a lagged edge shows more than mixing can make, "
            "and an instantaneous edge shows only a shared signal."
        )
    twins, bound, _ = fits.constraints
    return notes + constraint_notes(nodes, twins, bound & options.instantaneous)
