"""Stage 4, first half. Each node's residual, regressed on its groups and on its neighbours.

This is neighbourhood selection (Meinshausen and Bühlmann, 2006), with the same selection and
forgetting as the lags.
"""

from typing import NamedTuple

import numpy as np

from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.prepare import Series
from graphstream.svarm.tracker.sources import handicaps_of
from graphstream.svarm.tracker.stepwise.changes import forget_changes
from graphstream.svarm.tracker.stepwise.regression import (
    Models,
    Regression,
    chosen_terms,
    effective_rows,
)
from graphstream.svarm.tracker.stepwise.selection import select, start_selection
from graphstream.svarm.tracker.stepwise.vectors import add_multiples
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


def regress_on_peers(
    series: Series, residuals: Array, loadings: Array, prior: Array, forgets_changes: bool
) -> tuple[Peers, Peers]:
    """Fit each node's residual on the rows since its last change, and on all the rows.

    `prior` is symmetric, and a pair with zero there is never selected.
    """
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
    means, shares = _means_of_others(standardized, loadings, groups)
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
        enough_terms=settings.MOST_TERMS + 1,
        lags=0,
        first_lag=0,
    )
    selection = start_selection(regression)
    select(regression, selection, np.arange(nodes))
    models = selection.models
    starts = np.zeros(nodes, np.int64)
    peers = Peers(regression, models, known, spreads, _dense_slopes(models, shares), groups, starts)
    if not forgets_changes:
        return peers, peers
    on_all_rows = peers._replace(
        regression=regression._replace(roots=roots.copy(), counts=regression.counts.copy()),
        models=models._replace(terms=models.terms.copy(), residuals=models.residuals.copy()),
    )
    starts = forget_changes(regression, selection, series.ages).starts
    return peers._replace(slopes=_dense_slopes(models, shares), starts=starts), on_all_rows


def predictions_of(peers: Peers) -> Array:
    """The product of the slopes with the standardised residuals, by way of the few terms."""
    models = peers.models
    responses = peers.regression.responses
    narrowest, widest = peers.regression.nuisances.reshape(2, *responses.shape)
    of_groups = models.control_slopes[:, 1:].astype(np.float32)
    predictions: Array = of_groups[:, :1] * narrowest
    predictions += of_groups[:, 1:] * widest
    targets, places, terms = chosen_terms(models)
    add_multiples(predictions, targets, models.slopes[targets, places, 0], responses, terms)
    return predictions


def _means_of_others(residuals: Array, loadings: Array, groups: Array) -> tuple[Array, Array]:
    """For each of a node's two groups: the mean of the other members, and their shares in it."""
    nodes = len(residuals)
    loadings = np.vstack([loadings, np.zeros(nodes, np.float32)])  # for the group −1
    others = np.maximum(np.count_nonzero(loadings, axis=1) - 1, 1).astype(np.float32)
    of_groups = loadings / others[:, None]
    shares = of_groups[groups.T]
    means = (of_groups @ residuals)[groups.T]
    for of_side, share in zip(means, shares, strict=True):
        of_side -= share.diagonal()[:, None] * residuals
        np.fill_diagonal(share, 0)
    return means, shares


def _dense_slopes(models: Models, shares: Array) -> Array:
    slopes: Array = np.einsum("js,sji->ji", models.control_slopes[:, 1:].astype(np.float32), shares)
    targets, places, terms = chosen_terms(models)
    slopes[targets, terms] += models.slopes[targets, places, 0]
    return slopes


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
