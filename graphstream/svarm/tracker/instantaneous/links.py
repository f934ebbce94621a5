"""Stage 4, second half. Links at lag 0: partial correlations of what the lags leave unexplained.

A pair is tested by the correlation of what their other peers leave of the two.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import erfc

from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.instantaneous.peers import Peers
from graphstream.svarm.tracker.regression import (
    Regression,
    add_multiple,
    clip_to_shocks,
    dot,
    make_design,
    shocks_of,
    sweep_in,
)
from graphstream.svarm.tracker.selection import chi_squared_bars
from graphstream.svarm.tracker.settings import FEWEST_COMPLETE, FEWEST_ROWS, NEGLIGIBLE_BIAS
from graphstream.svarm.tracker.significance import SMALLEST_P, score_statistics
from graphstream.typing import Array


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


def test_links(peers: Peers, on_all_rows: Peers, loadings: Array, leaks: Array) -> Links:
    """Test every pair given the rest, and every node against the rest of its group."""
    regression = peers.regression
    nodes = len(peers.slopes)
    statistics, correlations = _screen_pairs(peers)
    selected = _selected_pairs(peers)
    bar = chi_squared_bars(1, min(settings.FALSE_SHORTLISTED / nodes, settings.LOOSEST_SHORTLIST))
    changed = peers.starts > 0
    in_doubt = _selected_pairs(on_all_rows) & (changed | changed[:, None])
    shortlisted = selected | in_doubt | (statistics > bar)

    slopes = np.zeros((nodes, nodes))
    _test_pairs(peers, shortlisted, selected, statistics, correlations, slopes)
    if in_doubt.any():
        _keep_lasting_links(on_all_rows, in_doubt, statistics, correlations, slopes)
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


def _selected_pairs(peers: Peers) -> Array:
    """Whether either node of a pair is in the other's model."""
    selected = np.zeros(peers.slopes.shape, bool)
    targets, places = np.nonzero(peers.models.terms >= 0)
    selected[targets, peers.models.terms[targets, places]] = True
    either: Array = selected | selected.T
    return either


def _keep_lasting_links(
    on_all_rows: Peers, in_doubt: Array, statistics: Array, correlations: Array, slopes: Array
) -> None:
    """Give all its rows back to each link that has outlasted a change in one of its nodes."""
    whole = np.zeros((3, *statistics.shape))
    _test_pairs(on_all_rows, in_doubt, _selected_pairs(on_all_rows), whole[0], whole[1], whole[2])
    strength = correlations / np.where(whole[1] != 0, whole[1], np.inf)
    is_alike = (strength > 1 / settings.LASTING_RATIO) & (strength < settings.LASTING_RATIO)
    lasts = in_doubt & is_alike & (statistics > settings.LASTING_BAR)
    for recent, of_all_rows in zip((statistics, correlations, slopes), whole, strict=True):
        recent[lasts] = of_all_rows[lasts]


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
    known_rows = np.array([np.count_nonzero(known) for known in peers.known])
    with_holes = np.flatnonzero(known_rows < known_rows.max())
    for i in range(nodes):
        for j in range(i):
            if not shortlisted[i, j]:
                continue
            share = _shared_rows(peers, i, j, selected, with_holes, shared)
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
def _shared_rows(
    peers: Peers, i: int, j: int, selected: Array, with_holes: Array, out: Array
) -> float:
    """Write the roots of the weights of a pair's rows. Returns their share of the shorter series.

    Where a common neighbour is missing, the two would seem linked through it, so such rows go too.
    """
    roots = peers.regression.roots
    shorter = min(_count_positive(roots[i]), _count_positive(roots[j]))
    for t in range(len(out)):
        out[t] = min(roots[i, t], roots[j, t])
    kept = np.empty_like(out)
    least = FEWEST_COMPLETE * _count_positive(out)
    for k in with_holes:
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
