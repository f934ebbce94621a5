"""Stage 4, second half. Links at lag 0: partial correlations of what the lags leave unexplained."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.cells import cells_of
from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.instantaneous.pairs import Pairs, test_pairs
from graphstream.svarm.tracker.instantaneous.peers import Peers
from graphstream.svarm.tracker.settings import FEWEST_ROWS
from graphstream.svarm.tracker.stepwise.design import weighted_columns
from graphstream.svarm.tracker.stepwise.regression import Regression, terms_by_source
from graphstream.svarm.tracker.stepwise.selection import chi_squared_bars
from graphstream.svarm.tracker.stepwise.significance import test_last_column
from graphstream.svarm.tracker.stepwise.vectors import (
    add_multiples,
    shocks_of,
)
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


def test_links(peers: Peers, on_all_rows: Peers, loadings: Array, leaks: Array) -> Links:
    """Test every pair given the rest, and every node against the rest of its group."""
    regression = peers.regression
    nodes = len(peers.slopes)
    statistics, correlations = _screen_pairs(peers)
    selected = _selected_pairs(peers)
    bar = chi_squared_bars(1, min(settings.FALSE_SHORTLISTED / nodes, settings.LOOSEST_SHORTLIST))
    changed = peers.starts > 0
    was_selected = _selected_pairs(on_all_rows)
    in_doubt = was_selected & (changed | changed[:, None])
    shortlisted = selected | in_doubt | (statistics > bar)

    first, second = cells_of(np.tril(shortlisted, -1))
    tested = test_pairs(peers, first, second, selected)
    doubted = in_doubt[first, second]
    if doubted.any():
        whole = test_pairs(on_all_rows, first[doubted], second[doubted], was_selected)
        tested[:, doubted] = _where_lasting(Pairs(*tested[:, doubted]), Pairs(*whole))
    pairs = Pairs(*tested)
    # A pair that was not looked at closely has its slope from its correlation.
    slopes = correlations.copy()
    slopes[first, second] = pairs.forward_slopes
    slopes[second, first] = pairs.backward_slopes
    slopes *= peers.spreads / np.where(peers.spreads > 0, peers.spreads, np.inf)[:, None]
    statistics[first, second] = statistics[second, first] = pairs.statistics
    correlations[first, second] = correlations[second, first] = pairs.correlations
    statistics /= np.maximum(leaks, leaks[:, None])
    neighbours = statistics > bar
    groups, rest = _rest_of_groups(peers, loadings, neighbours)
    group_statistics, group_correlations = _test_groups(
        regression.without_controls(), neighbours | selected, groups, rest
    )
    responses = regression.responses
    _discount_colliders(responses, regression.roots, neighbours, correlations, statistics)
    return Links(
        statistics, neighbours, correlations, slopes, groups, group_statistics, group_correlations
    )


def _selected_pairs(peers: Peers) -> Array:
    """Whether either node of a pair is in the other's model."""
    selected = terms_by_source(peers.models.terms, len(peers.slopes))
    either: Array = selected | selected.T
    return either


def _where_lasting(recent: Pairs, whole: Pairs) -> Array:
    """Give all its rows back to each link that has outlasted a change in one of its nodes."""
    strength = recent.correlations / np.where(whole.correlations != 0, whole.correlations, np.inf)
    is_alike = (strength > 1 / settings.LASTING_RATIO) & (strength < settings.LASTING_RATIO)
    return np.where(is_alike & (recent.statistics > settings.LASTING_BAR), whole, recent)


def _screen_pairs(peers: Peers) -> tuple[Array, Array]:
    """All pairs' statistics and partial correlations at once, by the correction of Liu (2013)."""
    regression = peers.regression
    residuals = peers.models.residuals
    shocks = shocks_of(residuals, regression.roots, regression.counts)
    products = shocks @ shocks.T
    squares = np.square(shocks)
    variances = squares @ squares.T  # about the number of rows that a pair shares
    variances = np.maximum(variances, FEWEST_ROWS)

    weighted = np.multiply(residuals, regression.roots, out=squares)
    totals = np.maximum(np.einsum("it,it->i", regression.roots, regression.roots), 1e-30)
    noise = np.maximum(np.sqrt(np.einsum("it,it->i", weighted, weighted) / totals), 1e-3)
    scaled_slopes = peers.slopes * noise / noise[:, None]
    correlations = (products / variances + scaled_slopes + scaled_slopes.T).astype(float)
    np.clip(correlations, -1, 1, out=correlations)
    correlations *= np.isfinite(regression.handicaps)
    return np.square(correlations) * variances, correlations


def _rest_of_groups(peers: Peers, loadings: Array, neighbours: Array) -> tuple[Array, Array]:
    """Each node's narrowest group with several members not linked to it, and the sum of those."""
    responses = peers.regression.responses
    groups = np.full(len(neighbours), -1)
    unlinked = ~neighbours & np.isfinite(peers.regression.handicaps)
    for candidates in peers.groups.T[::-1]:
        members = np.flatnonzero(candidates >= 0)
        others = (loadings != 0)[candidates[members]] & unlinked[members]
        members = members[others.sum(1) > 1]
        groups[members] = candidates[members]
    loadings = np.vstack([loadings, np.zeros(len(groups), np.float32)])  # for the group −1
    sums = (loadings @ responses)[groups]
    nodes, left_out = cells_of((loadings != 0)[groups] & ~unlinked)
    weights = -loadings[groups[nodes], left_out].astype(float)
    add_multiples(sums, nodes, weights, responses, left_out)
    return groups, sums


@compiled
def _test_groups(
    regression: Regression, given: Array, groups: Array, sums: Array
) -> tuple[Array, Array]:
    """Each node against the sum of the rest of its group, given its neighbours."""
    statistics = np.zeros(len(groups))
    correlations = np.zeros(len(groups))
    terms = np.empty(len(groups), np.int64)
    widths = np.ones(len(groups), np.int64)
    for target in range(len(groups)):
        if groups[target] < 0 or regression.counts[target] < FEWEST_ROWS:
            continue
        count = 0
        for node in range(len(groups)):
            terms[count] = node
            count += given[target, node]
        root = regression.roots[target]
        rest = sums[target : target + 1]
        columns, starts = weighted_columns(regression, target, terms[:count], widths, root, rest)
        rows = regression.counts[target]
        statistics[target], correlations[target] = test_last_column(columns, starts, rows)
    return statistics, correlations


@in_place
def _discount_colliders(
    responses: Array, roots: Array, neighbours: Array, correlations: Array, statistics: Array
) -> None:
    """Two causes of one effect are dependent given it. So a link must hold given fewer nodes too.

    Its statistic falls to the least of those given all, given none, and given all but one of the
    pair's common neighbours.
    """
    nodes, rows = roots.shape
    for i in range(nodes):
        for j in range(i):
            if not neighbours[i, j]:
                continue
            cross = size_i = size_j = np.float32(0)
            for t in range(rows):
                weight = min(roots[i, t], roots[j, t]) ** 2
                cross += weight * responses[i, t] * responses[j, t]
                size_i += weight * responses[i, t] ** 2
                size_j += weight * responses[j, t] ** 2
            least = float(cross) ** 2 / size_i / size_j
            for k in range(nodes):
                if neighbours[i, k] and neighbours[j, k]:
                    covariance = correlations[i, j] + correlations[i, k] * correlations[j, k]
                    variances = (1 - correlations[i, k] ** 2) * (1 - correlations[j, k] ** 2)
                    least = min(least, covariance**2 / variances)
            statistics[i, j] *= min(least / correlations[i, j] ** 2, 1.0)
            statistics[j, i] = statistics[i, j]
