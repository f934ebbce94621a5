"""From the evidence to a Graph: what to assert, and each edge's weight, sign and curve."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from graphstream.core.curves import CURVE_GRID
from graphstream.core.graph import Graph, edge_table
from graphstream.core.groups import group_arrays
from graphstream.errors import listing
from graphstream.svarm.constraints import constraint_notes
from graphstream.svarm.features.table import GRID
from graphstream.svarm.tracker import context, settings
from graphstream.svarm.tracker.estimate import Estimate, Options
from graphstream.svarm.tracker.instantaneous.links import two_sided
from graphstream.svarm.tracker.lagged import Tests
from graphstream.svarm.tracker.prepare import source_prior
from graphstream.svarm.tracker.significance import SMALLEST_P, weighted_q_values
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
    nodes: Sequence[Hashable], found: Estimate, options: Options, fdr: float, shrink: Shrink
) -> Graph:
    """The graph of the effects whose q-values are at most `fdr`."""
    count = len(nodes)
    lagged, by_pair = _lagged_family(found, options)
    present, of_groups = _present_family(found, options)
    parts = [
        _term_effects(found, options, lagged, present, fdr, shrink),
        _own_effects(found, options, fdr),
        _link_effects(found, options, present, fdr),
        _group_effects(found, of_groups, fdr),
    ]
    effects = _Effects(*map(np.concatenate, zip(*parts, strict=True)))
    singles = _Effects(*(column[effects.source < count] for column in effects))
    groups = _Effects(*(column[effects.source >= count] for column in effects))

    columns = singles._asdict()
    arrays = {
        "scores": found.scores,
        "p_values": np.stack([present.p, by_pair.p]),
        "q_values": np.stack([present.q, by_pair.q]),
        "curves": columns.pop("curves").astype(np.float32),
        "curve_grid": CURVE_GRID,
        "centre": found.series.centre,
        "spread": found.series.spread,
        "memory": np.stack([found.present.peers.regression.counts, found.regression.counts]),
        **_group_arrays(found, groups),
    }
    fitted = found.regression.counts[found.regression.counts > 0]
    info: dict[str, Any] = {
        "fdr": fdr,
        "memory": round(float(np.median(fitted))) if len(fitted) else 0,
        "kernels": dict(zip(options.basis.names, found.kernel_weights.tolist(), strict=True)),
    }
    leads = (effects.lag > 0) & (effects.source != effects.target)
    info["notes"] = [] if leads.any() else [_why_empty(by_pair, options.lags, fdr, info["memory"])]
    info["notes"] += _notes_on_data(nodes, found, options)
    return Graph(nodes, edge_table(**columns), True, info=info, arrays=arrays)


def _lagged_family(found: Estimate, options: Options) -> tuple[_Family, _Family]:
    """By (target, lag, source), from lag 1 on; and by (source, target) among the nodes.

    Lag l has the weight 1 / l, since near lags are the likelier ones.
    """
    nodes = len(options.prior)
    prior: Array = source_prior(options.prior, found.sources.loadings).T
    np.fill_diagonal(prior, 0)
    prior[:, np.flatnonzero(options.silent)] = 0
    prior *= (found.regression.counts >= settings.FEWEST_ROWS)[:, None]
    prior[:, :nodes] *= found.series.spread > 0
    lag_weights: Array = np.reciprocal(np.arange(1, options.lags + 1, dtype=np.float32))[:, None]
    p: Array = found.p_values.reshape(nodes, options.lags + 1, -1)[:, 1:]
    p = np.where(prior[:, None] > 0, p, 1)
    # A group that stands in for a member which is clear by itself would be a second discovery.
    p[_needless_groups(found, p < settings.CLEAR_LINKS / prior.size)] = 1
    q = weighted_q_values(p, prior[:, None] * lag_weights)
    of_pairs = (p[:, :, :nodes] * (lag_weights.sum() / lag_weights)).min(1)
    return _Family(p, q), _Family(np.minimum(of_pairs, 1).T, q[:, :, :nodes].min(1).T)


def _needless_groups(found: Estimate, passing: Array) -> Array:
    """Of the (target, lag, source) terms, the groups that the data can resolve more finely.

    A group gives way to a smaller one inside it. It gives way to a single member too, unless the
    selection chose it for what it adds to that member.
    """
    nodes, _, count = passing.shape
    targets, _, terms = context.chosen_terms(found.models)
    chosen = np.zeros((nodes, count), bool)
    chosen[targets, terms % count] = True
    passes: Array = np.max(passing, axis=1).astype(np.float32)
    holds = context.nesting_of(found.sources.loadings).T
    by_member = passes[:, :nodes] @ holds[:nodes] > 0
    by_group = passes[:, nodes:] @ holds[nodes:] > 0
    needless = np.zeros((nodes, count), bool)
    needless[:, nodes:] = by_group | (by_member & ~chosen[:, nodes:])
    return np.broadcast_to(needless[:, None], passing.shape)


def _present_family(found: Estimate, options: Options) -> tuple[_Family, _Family]:
    """The symmetric (nodes, nodes) tests at lag 0, and each node's test against its group."""
    nodes = len(options.prior)
    if not options.instantaneous:
        return _Family(*np.ones((2, nodes, nodes))), _Family(*np.ones((2, nodes)))
    links = found.present.links
    p = links.p_values
    weights = np.exp(-found.present.peers.regression.handicaps / 2)
    at_once = found.tests.terms < nodes
    causes = found.tests.terms[at_once]
    effects = found.tests.targets[at_once]
    p[causes, effects] = p[effects, causes] = found.tests.p_values[at_once]
    weights[causes, effects] = weights[effects, causes] = options.prior[causes, effects]
    barred = found.constraints.bound | options.silent
    p[barred] = p[:, barred] = 1
    weights[barred] = weights[:, barred] = 0
    first, second = found.constraints.twins.T
    p[first, second] = SMALLEST_P
    weights[first, second] = np.maximum(options.prior, options.prior.T)[first, second]

    upper = np.triu(np.ones((nodes, nodes), bool), 1)
    of_groups = two_sided(links.group_statistics * ~barred)
    all_p = np.concatenate([p[upper], of_groups])
    all_q = weighted_q_values(
        all_p, np.concatenate([weights[upper], (links.groups >= 0) & ~barred])
    )
    pairs = _Family(*np.ones((2, nodes, nodes)))
    for matrix, values in zip(pairs, (all_p, all_q), strict=True):
        matrix[upper] = matrix.T[upper] = values[:-nodes]
    return pairs, _Family(of_groups, all_q[-nodes:])


def _term_effects(
    found: Estimate, options: Options, lagged: _Family, present: _Family, fdr: float, shrink: Shrink
) -> _Effects:
    """The asserted terms of the lagged models, with the causes at lag 0 that joined them."""
    nodes, _, count = lagged.p.shape
    p, q = np.ones((2, nodes, options.lags + 1, count))
    p[:, 1:] = lagged.p
    q[:, 1:] = np.where(_needless_groups(found, lagged.q <= fdr), 1, lagged.q)
    tests = found.tests
    at_once = tests.targets[tests.terms < nodes], tests.terms[tests.terms < nodes]
    p[:, 0][at_once] = present.p[at_once]
    q[:, 0][at_once] = present.q[at_once]
    p = p.reshape(nodes, -1)
    q = q.reshape(nodes, -1)

    # At a high false discovery rate, a term may pass on the screen alone. It needs slopes too.
    untested = np.where((q <= fdr) & (p < 1), found.orders, 0)
    untested[tests.targets, tests.terms] = 0
    if untested.any():
        tests = Tests(*map(np.concatenate, zip(tests, found.test_more(untested), strict=True)))
    asserted = (q[tests.targets, tests.terms] <= fdr) & tests.slopes.any(1)
    tests = Tests(*(column[asserted] for column in tests))

    rows = np.maximum(found.regression.counts[tests.targets], 1)
    kept = shrink(np.sqrt(tests.gains / rows), float(found.regression.counts.max()))
    slopes = tests.slopes * np.maximum(kept, settings.LEAST_KEPT)[:, None]
    lag, source = np.divmod(tests.terms, count)
    tested = tests.targets, tests.terms
    shape = _shapes(found, options, source, slopes, np.zeros(len(lag)))
    return _effects(source, tests.targets, lag, True, shape, p[tested], q[tested])


def _own_effects(found: Estimate, options: Options, fdr: float) -> _Effects:
    """The self-loops, by the usual test, in a family of their own."""
    models = found.models
    lines, statistics = context.own_statistics(models, found.series.own_slopes)
    slopes = np.zeros((*lines.shape, models.slopes.shape[2]))
    degrees = np.ones(lines.shape)
    targets, places, terms = context.chosen_terms(models)
    lags, sources = np.divmod(terms, len(found.sources.values))
    own = sources == targets
    curved = targets[own], lags[own] - 1
    slopes[curved] = models.slopes[targets[own], places[own]]
    statistics[curved] += models.gains[targets[own], places[own]].sum(1)
    degrees[curved] += np.count_nonzero(slopes[curved], axis=1)

    p = np.maximum(chdtrc(degrees, statistics), SMALLEST_P)
    q = weighted_q_values(p, np.broadcast_to(1 / np.arange(1, options.lags + 1), p.shape))
    node, lag = passing = np.nonzero((q <= fdr) & (p < 1))
    shape = _shapes(found, options, node, slopes[passing], lines[passing])
    return _effects(node, node, lag + 1, True, shape, p[passing], q[passing])


class _Shapes(NamedTuple):
    """What effects look like, in deviations of their sources and targets."""

    weight: Array
    straight: Array  # the slope of the straight line that fits best
    curves: Array


def _shapes(
    found: Estimate, options: Options, source: Array, slopes: Array, lines: Array
) -> _Shapes:
    """Of effects that have these slopes on a source's features, plus a straight line."""
    on_grid = options.basis.table[np.searchsorted(GRID, CURVE_GRID)]
    on_grid = np.column_stack([on_grid, np.ones(len(on_grid))])
    recipes = np.einsum("ef,efk->ek", slopes, found.sources.mixing[source])
    along = np.einsum("ef,ef->e", slopes, found.sources.straightness[source])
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


def _link_effects(found: Estimate, options: Options, present: _Family, fdr: float) -> _Effects:
    """The straight links at lag 0. The weight is the partial correlation, arrow or not."""
    links = found.present.links
    correlations = links.correlations.copy()
    slopes = links.slopes.copy()
    for twins in found.constraints.twins:
        sign = np.sign(np.dot(*found.series.values[twins]))
        correlations[np.ix_(twins, twins)] = slopes[np.ix_(twins, twins)] = sign

    allowed = options.prior > 0
    causes = found.present.arrows.causes
    causes = causes | (allowed & ~allowed.T & ~causes.T)  # the prior leaves only one way
    undecided = np.triu(~causes & ~causes.T, 1)
    linked = (present.q <= fdr) & (present.p < 1) & (correlations != 0)
    source, target = pairs = np.nonzero(linked & allowed & (causes | undecided))
    curves = np.outer(slopes[pairs], CURVE_GRID)
    shapes = _Shapes(np.abs(correlations[pairs]), correlations[pairs], curves)
    return _effects(source, target, 0, causes[pairs], shapes, present.p[pairs], present.q[pairs])


def _group_effects(found: Estimate, family: _Family, fdr: float) -> _Effects:
    """The nodes that move with the rest of their groups."""
    links = found.present.links
    target = np.flatnonzero((family.q <= fdr) & (family.p < 1))
    correlations = links.group_correlations[target]
    shapes = _Shapes(np.abs(correlations), correlations, np.outer(correlations, CURVE_GRID))
    source = len(family.q) + links.groups[target]
    return _effects(source, target, 0, False, shapes, family.p[target], family.q[target])


def _group_arrays(found: Estimate, effects: _Effects) -> dict[str, Array]:
    nodes = len(found.series.values)
    used, numbers = np.unique(effects.source, return_inverse=True)
    values = found.sources.values
    members = []
    for source in used.tolist():
        group = np.flatnonzero(found.sources.loadings[source - nodes])
        centrality = np.abs(values[group] @ values[source])
        members.append(group[np.argsort(-centrality, kind="stable")].tolist())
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


def _notes_on_data(nodes: Sequence[Hashable], found: Estimate, options: Options) -> list[str]:
    notes = []
    if still := [nodes[i] for i in np.flatnonzero(found.series.spread == 0).tolist()]:
        notes.append(f"Constant or too new to have edges: {listing(still)}.")
    bursts = found.series.bursts
    if wild := [f"{nodes[i]} ({bursts[i]:,})" for i in np.flatnonzero(bursts).tolist()]:
        notes.append(
            f"Values left out as artefacts, where one series alone is wild: {listing(wild)}."
        )
    if options.mixed:
        notes.append(
            "The series are taken for mixtures: a lagged edge shows more than mixing can make, "
            "and an instantaneous edge shows only a shared signal."
        )
    twins, bound, _ = found.constraints
    return notes + constraint_notes(nodes, twins, bound & options.instantaneous)
