"""Stage 4. Links at lag 0: partial correlations among what the lags leave unexplained.

Each node's residual is regressed on the means of its groups and on the other residuals, with the
same selection and forgetting as the lags (Meinshausen and Bühlmann, 2006). A pair is tested by the
correlation of what the rest leave of the two.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import erfc

from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.changes import forget_changes
from graphstream.svarm.tracker.prepare import Series, effective_rows, handicaps_of
from graphstream.svarm.tracker.regression import (
    Models,
    Regression,
    add_multiple,
    clip_to_shocks,
    dot,
    make_design,
    shocks_of,
    sweep_in,
)
from graphstream.svarm.tracker.selection import select, start_selection
from graphstream.svarm.tracker.settings import FEWEST_COMPLETE, FEWEST_ROWS, NEGLIGIBLE_BIAS
from graphstream.svarm.tracker.significance import SMALLEST_P, score_statistics
from graphstream.typing import Array


class Peers(NamedTuple):
    """Each node's residual, regressed on those of the others."""

    regression: Regression  # its responses are the residuals, standardised
    models: Models
    known: Array  # (nodes, rows): whether there is a residual, before or after a change
    spreads: Array  # (nodes,) of the residuals, in deviations of the values
    slopes: Array  # (target, source), with each member's share of a group's slope
    groups: Array  # (nodes, 2): the narrowest and the widest group of each node, or −1
    starts: Array  # (nodes,) the first row after each node's last change


class Links(NamedTuple):
    """The tests at lag 0."""

    statistics: Array  # (nodes, nodes), symmetric and chi-squared
    dependent: Array  # (nodes, nodes): linked given all the rest, as two causes of one effect are
    correlations: Array  # (nodes, nodes) partial correlations
    slopes: Array  # (source, target), in deviations of the two values
    groups: Array  # (nodes,) the group that each node is tested against, or −1
    group_statistics: Array  # (nodes,)
    group_correlations: Array  # (nodes,)

    @property
    def p_values(self) -> Array:
        """Of the pairs."""
        return two_sided(self.statistics)


def two_sided(statistics: Array) -> Array:
    """The p-values of chi-squared statistics with one degree of freedom."""
    p_values: Array = np.maximum(erfc(np.sqrt(statistics / 2)), SMALLEST_P)
    return p_values


def regress_on_peers(
    series: Series, residuals: Array, loadings: Array, prior: Array, forgets_changes: bool
) -> Peers:
    """Fit each node's residual. A pair of `prior` zero, either way round, is never selected."""
    nodes = len(residuals)
    takes_part = prior.sum(0) > 0
    roots = series.roots * takes_part[:, None]
    weights = np.square(roots)
    totals = np.maximum(weights.sum(1), 1e-30)
    spreads = np.sqrt(np.einsum("it,it,it->i", residuals, residuals, weights) / totals)
    standardized = residuals / np.where(spreads > 0, spreads, np.inf)[:, None]

    loadings = loadings * takes_part
    groups = _own_groups(loadings)
    known = roots > 0
    _fill_from_groups(standardized, known, loadings, groups[:, 0])
    # Each node controls for the mean of the other members of its groups.
    shares = np.zeros((2, nodes, nodes), np.float32)
    means = np.zeros((2, *residuals.shape), np.float32)
    totals = loadings @ standardized
    for side, of_nodes in enumerate(groups.T):
        members = np.flatnonzero(of_nodes >= 0)
        signs = loadings[of_nodes[members]]
        others = np.count_nonzero(signs, axis=1)[:, None].astype(np.float32) - 1
        own_signs = loadings[of_nodes[members], members][:, None]
        means[side, members] = totals[of_nodes[members]] - own_signs * standardized[members]
        means[side, members] /= others
        shares[side, members] = signs / others
        np.fill_diagonal(shares[side], 0)
    controls = np.zeros((nodes, 2, 2), np.int64)
    controls[:, :, 0] = np.where(groups >= 0, np.arange(2 * nodes).reshape(2, nodes).T, -1)

    regression = Regression(
        features=standardized[None],
        nuisances=means.reshape(2 * nodes, -1),
        controls=controls,
        responses=standardized,
        roots=roots,
        counts=effective_rows(roots, series.ages),
        handicaps=handicaps_of(prior),
        false_entries=settings.FALSE_PEERS,
        lags=0,
        first_lag=0,
    )
    selection = start_selection(regression)
    select(regression, selection, np.arange(nodes))
    starts = np.zeros(nodes, np.int64)
    if forgets_changes:
        starts = forget_changes(regression, selection, series.ages).starts

    models = selection.models
    slopes = np.einsum("js,sji->ji", models.control_slopes[:, 1:].astype(np.float32), shares)
    targets, places = np.nonzero(models.terms >= 0)
    slopes[targets, models.terms[targets, places]] += models.slopes[targets, places, 0]
    return Peers(regression, models, known, spreads, slopes, groups, starts)


def _own_groups(loadings: Array) -> Array:
    """Each node's narrowest group and, if that is another one, its widest."""
    sizes = np.count_nonzero(loadings, axis=1)
    belongs = (loadings != 0) & (sizes >= settings.SMALLEST_PEER_GROUP)[:, None]
    groups = np.full((loadings.shape[1], 2), -1)
    members = belongs.any(0)
    if members.any():
        groups[members, 0] = np.where(belongs, sizes[:, None], np.inf).argmin(0)[members]
        groups[members, 1] = np.where(belongs, sizes[:, None], 0).argmax(0)[members]
        groups[groups[:, 1] == groups[:, 0], 1] = -1
    return groups


def _fill_from_groups(residuals: Array, known: Array, loadings: Array, groups: Array) -> None:
    """Fill a node's missing residuals from its group, for the other nodes to regress on."""
    lacking = np.flatnonzero((known.sum(1) < known.any(0).sum()) & (groups >= 0))
    if len(lacking):
        present = np.maximum(np.abs(loadings) @ known.astype(np.float32), 1)
        means = (loadings @ residuals / present)[groups[lacking]]
        observed = means * known[lacking]
        slopes = (observed * residuals[lacking]).sum(1) / np.maximum((observed**2).sum(1), 1e-30)
        residuals[lacking] += slopes[:, None] * (means - observed)


def test_links(peers: Peers, loadings: Array, leaks: Array) -> Links:
    """Test every pair given the rest, and every node against the rest of its group."""
    regression = peers.regression
    nodes = len(peers.slopes)
    statistics, correlations = _screen_pairs(peers)
    selected = np.zeros((nodes, nodes), bool)
    targets, places = np.nonzero(peers.models.terms >= 0)
    selected[targets, peers.models.terms[targets, places]] = True
    selected |= selected.T
    bar = np.square(_normal_quantile(settings.FALSE_SHORTLISTED / nodes))
    shortlisted = selected | (statistics > bar)

    slopes = np.zeros((nodes, nodes))
    _test_pairs(peers, shortlisted, selected, statistics, correlations, slopes)
    statistics /= np.maximum(leaks, leaks[:, None])
    neighbours = statistics > bar
    groups, rest = _rest_of_groups(peers, loadings, neighbours)
    group_statistics, group_correlations = _test_groups(
        regression._replace(controls=np.zeros((nodes, 0, 2), np.int64)),
        neighbours | selected,
        groups,
        rest @ regression.responses,
    )
    _discount_colliders(regression, neighbours, correlations, statistics)

    # A pair that was not looked at closely has its slope from its correlation.
    slopes = np.where(shortlisted, slopes, correlations)
    slopes *= peers.spreads / np.where(peers.spreads > 0, peers.spreads, np.inf)[:, None]
    return Links(
        statistics, neighbours, correlations, slopes, groups, group_statistics, group_correlations
    )


def _normal_quantile(p_value: float) -> float:
    from scipy.special import ndtri

    return float(ndtri(min(p_value, 0.1) / 2))


def _screen_pairs(peers: Peers) -> tuple[Array, Array]:
    """All pairs' statistics and partial correlations at once, by the correction of Liu (2013)."""
    regression = peers.regression
    residuals = peers.models.residuals
    shocks = shocks_of(residuals, regression.roots, regression.counts)
    products = shocks @ shocks.T
    squares = np.square(shocks)
    variances = squares @ squares.T  # about the number of rows that a pair shares
    variances = np.maximum(variances, FEWEST_ROWS)

    weighted = residuals * regression.roots
    totals = np.maximum(np.einsum("it,it->i", regression.roots, regression.roots), 1e-30)
    noise = np.maximum(np.sqrt(np.einsum("it,it->i", weighted, weighted) / totals), 1e-3)
    scaled_slopes = peers.slopes * noise / noise[:, None]
    correlations = (products / variances + scaled_slopes + scaled_slopes.T).astype(float)
    np.clip(correlations, -1, 1, out=correlations)
    correlations *= np.isfinite(regression.handicaps)
    return np.square(correlations) * variances, correlations


@compiled
def _test_pairs(
    peers: Peers,
    shortlisted: Array,
    selected: Array,
    statistics: Array,
    correlations: Array,
    slopes: Array,
) -> None:
    """Test the shortlisted pairs on the rows themselves."""
    regression = peers.regression
    nodes, rows = regression.roots.shape
    pair = np.empty((2, rows), np.float32)
    shared = np.empty(rows, np.float32)
    for i in range(nodes):
        for j in range(i):
            if not shortlisted[i, j]:
                continue
            share = _shared_rows(peers, i, j, selected, shared)
            count = share * min(regression.counts[i], regression.counts[j])
            statistics[i, j] = statistics[j, i] = 0
            if count < FEWEST_ROWS:
                continue
            _without_partner(peers, i, j, shared, pair[0])
            _without_partner(peers, j, i, shared, pair[1])
            cross = dot(pair[0], pair[1])
            size_i = max(dot(pair[0], pair[0]), 1e-30)
            size_j = max(dot(pair[1], pair[1]), 1e-30)
            correlations[i, j] = correlations[j, i] = cross / np.sqrt(size_i * size_j)
            slopes[i, j] = cross / size_i
            slopes[j, i] = cross / size_j
            statistics[i, j] = statistics[j, i] = _correlation_statistic(pair, shared, count)


@compiled
def _shared_rows(peers: Peers, i: int, j: int, selected: Array, out: Array) -> float:
    """Write the roots of the weights of a pair's rows. Returns their share of the shorter series.

    Where a common neighbour is missing, the two would seem linked through it, so such rows go too.
    """
    roots = peers.regression.roots
    shorter = min(_count_positive(roots[i]), _count_positive(roots[j]))
    for t in range(len(out)):
        out[t] = min(roots[i, t], roots[j, t])
    kept = np.empty_like(out)
    least = FEWEST_COMPLETE * _count_positive(out)
    for k in range(len(roots)):
        if not (selected[i, k] and selected[j, k]):
            continue
        for t in range(len(out)):
            kept[t] = out[t] * peers.known[k, t]
        before = _count_positive(out)
        after = _count_positive(kept)
        bias = abs(peers.slopes[i, k] * peers.slopes[j, k]) * (before - after) / np.sqrt(before)
        if bias > NEGLIGIBLE_BIAS and after >= least:
            for t in range(len(out)):
                out[t] = kept[t]
    return _count_positive(out) / max(shorter, 1)


@compiled
def _count_positive(series: Array) -> float:
    count = np.float32(0)
    for t in range(len(series)):
        count += np.float32(series[t] > 0)
    return float(count)


@compiled
def _without_partner(peers: Peers, node: int, partner: int, root: Array, out: Array) -> None:
    """Write what all but its partner leave of a node's residual, weighted and centred."""
    slope = np.float32(peers.slopes[node, partner])
    left = peers.models.residuals[node]
    other = peers.regression.responses[partner]
    for t in range(len(out)):
        out[t] = (left[t] + slope * other[t]) * root[t]
    add_multiple(out, -dot(out, root) / dot(root, root), root)


@compiled
def _correlation_statistic(pair: Array, root: Array, rows: float) -> float:
    """`score_statistics` for two series from which the rest has been taken out already."""
    for series in pair:
        clip_to_shocks(series, rows)
        add_multiple(series, -dot(series, root) / dot(root, root), root)
    usual = dot(pair[0], pair[0]) * dot(pair[1], pair[1]) / rows
    total = dot(pair[0], pair[1])
    products = pair[0]
    for t in range(len(root)):
        products[t] *= pair[1, t]
    return total**2 / max(dot(products, products), usual, 1e-30)


def _rest_of_groups(peers: Peers, loadings: Array, neighbours: Array) -> tuple[Array, Array]:
    """Each node's narrowest group with several members not linked to it, and their loadings."""
    groups = np.full(len(neighbours), -1)
    rest = np.zeros(neighbours.shape, np.float32)
    unlinked = ~neighbours & np.isfinite(peers.regression.handicaps)
    for candidates in peers.groups.T[::-1]:
        members = np.flatnonzero(candidates >= 0)
        others = loadings[candidates[members]] * unlinked[members]
        several = np.count_nonzero(others, axis=1) > 1
        groups[members[several]] = candidates[members[several]]
        rest[members[several]] = others[several]
    return groups, rest


@compiled
def _test_groups(
    regression: Regression, given: Array, groups: Array, sums: Array
) -> tuple[Array, Array]:
    """Each node against the sum of the rest of its group, given its neighbours."""
    statistics = np.zeros(len(groups))
    correlations = np.zeros(len(groups))
    for target in range(len(groups)):
        if groups[target] < 0 or regression.counts[target] < FEWEST_ROWS:
            continue
        terms = np.flatnonzero(given[target])
        widths = np.ones(len(terms), np.int64)
        root = regression.roots[target]
        design = make_design(regression, target, terms, widths, root, sums[target : target + 1])
        tested = design.starts[-1]
        sweep_in(design, 0, tested)
        rows = regression.counts[target]
        statistics[target] = score_statistics(design, tested, tested + 1, rows, 1.0)[0]
        if statistics[target] > 0:
            products = design.products
            norm = np.sqrt(products[tested, tested] * products[-1, -1])
            correlations[target] = products[tested, -1] / norm
    return statistics, correlations


@compiled
def _discount_colliders(
    regression: Regression, neighbours: Array, correlations: Array, statistics: Array
) -> None:
    """Two causes of one effect are dependent given it. So a link must hold given fewer nodes too.

    Its statistic falls to the least of those given all, given none, and given all but one of the
    pair's common neighbours.
    """
    nodes, rows = regression.roots.shape
    pair = np.empty((2, rows), np.float32)
    for i in range(nodes):
        for j in range(i):
            if not neighbours[i, j]:
                continue
            for t in range(rows):
                root = min(regression.roots[i, t], regression.roots[j, t])
                pair[0, t] = root * regression.responses[i, t]
                pair[1, t] = root * regression.responses[j, t]
            least = dot(pair[0], pair[1]) ** 2 / (dot(pair[0], pair[0]) * dot(pair[1], pair[1]))
            for k in range(nodes):
                if neighbours[i, k] and neighbours[j, k]:
                    covariance = correlations[i, j] + correlations[i, k] * correlations[j, k]
                    variances = (1 - correlations[i, k] ** 2) * (1 - correlations[j, k] ** 2)
                    least = min(least, covariance**2 / variances)
            statistics[i, j] *= min(least / correlations[i, j] ** 2, 1.0)
            statistics[j, i] = statistics[i, j]
