"""Gathers, for the tests of the lagged terms, which terms to test and what to hold fixed."""

import numpy as np

from graphstream.numeric.autoregression import propagate
from graphstream.svarm.features.basis import Basis
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.instantaneous.network import Present
from graphstream.svarm.tracker.lagged import Context, screened_p_values
from graphstream.svarm.tracker.prepare import Series, Sources
from graphstream.svarm.tracker.regression import Models, Regression, leak_of
from graphstream.svarm.tracker.selection import (
    Selection,
    chi_squared_bars,
    count_terms,
    order_shares,
    screen,
)
from graphstream.typing import Array


def chosen_terms(models: Models) -> tuple[Array, Array, Array]:
    """The target, the place in its model, and the number of every chosen term."""
    targets, places = np.nonzero(models.terms >= 0)
    return targets, places, models.terms[targets, places]


def own_statistics(models: Models, own_slopes: Array) -> tuple[Array, Array]:
    """The (nodes, lags) slopes of each node's own first lags, and their chi-squared statistics."""
    lags = models.control_slopes.shape[1] - 2
    slopes = models.control_slopes[:, 1:-1].copy()
    slopes[:, : own_slopes.shape[1]] += own_slopes[:, :lags]  # the response has lost these already
    variances = models.control_variances[:, 1:-1]
    return slopes, np.square(slopes) / np.where(variances > 0, variances, np.inf)


def expected_values(
    series: Series, sources: Sources, models: Models, present: Present, twins: Array
) -> tuple[Array, Array]:
    """Each source's value without its own news; and what peers predict of residuals, standardised.

    A node's news are its latest shocks, less what its peers had too, and what they have led to
    through its own dynamics. Whatever could be foreseen before them, such as a cycle, is none.
    """
    peers = present.peers
    nodes, rows = series.values.shape
    from_peers = peers.slopes @ peers.regression.responses
    shocks = series.innovations - from_peers * peers.spreads[:, None]
    targets, places, terms = chosen_terms(models)
    for at in np.flatnonzero(terms < len(sources.values)):  # causes at lag 0
        slopes = models.slopes[targets[at], places[at]]
        shocks[targets[at]] -= slopes @ sources.features[:, terms[at], -rows:]
    shocks *= series.known
    news = propagate(shocks, series.depth, series.own_slopes, settings.NEWS_ROWS)
    expected = sources.predicted.copy()
    expected[:nodes, -rows:] = series.values - news
    expected[twins.ravel()] = sources.values[twins.ravel()]  # a twin has no news of its own
    return expected, from_peers


def screen_news(
    sources: Sources, regression: Regression, present: Present, models: Models, expected: Array
) -> Array:
    """The (targets, lags + 1, nodes) z-scores of each node's news against each target's.

    With the market taken out of both, a straight link shows that is too faint for the selection.
    """
    nodes = len(regression.responses)
    news = (sources.values[:nodes] - expected[:nodes]) * sources.known[:nodes]
    sizes = np.sqrt(np.einsum("it,it->i", news, news) / news.shape[1])
    news /= np.maximum(sizes, np.sqrt(settings.NOISE_FLOOR))[:, None]
    # A node that had no part in the regression on peers has nothing there, and keeps its residual.
    peers = present.peers
    residuals = np.where(
        peers.regression.counts[:, None] > 0, peers.models.residuals, models.residuals
    )
    return screen(regression._replace(features=news[None]), residuals, np.arange(nodes))[:, :, 0]


def shortlist(
    sources: Sources, regression: Regression, selection: Selection, z_scores: Array
) -> tuple[Array, Array, Array]:
    """The (targets, terms) p-values and orders of the screen, and the widths to test.

    A term gets a test of its own if it was chosen, if the screen nearly asserts it, or if it is a
    group that holds a chosen source or lies inside one.
    """
    functions, count, _ = regression.features.shape
    nodes = len(regression.responses)
    bar = min(settings.FALSE_SHORTLISTED / count_terms(regression), settings.LOOSEST_SHORTLIST)
    bars = chi_squared_bars(functions, bar)
    p_values, orders = screened_p_values(z_scores, bars, order_shares(functions))
    by_source = p_values.reshape(nodes, -1, count)
    by_source[:, :, nodes:] = 1
    odds = np.exp(-regression.handicaps / 2)[:, None]
    widths = np.where((by_source < bar * odds).reshape(nodes, -1), orders, 0)

    targets, places, terms = chosen_terms(selection.models)
    chosen_orders = selection.models.orders[targets, places]
    lags, chosen = np.divmod(terms, count)
    holds = nesting_of(sources.loadings)
    related = holds.copy()
    related[:, nodes:] |= holds[:, nodes:].T
    groups, at = np.nonzero(related[:, chosen] & (lags > 0) & (chosen != targets))
    widths[targets[at], lags[at] * count + nodes + groups] = chosen_orders[at]
    widths[targets, terms] = chosen_orders
    own = np.arange(nodes)
    widths.reshape(nodes, -1, count)[own, :, own] = 0
    return p_values, orders, widths


def nesting_of(loadings: Array) -> Array:
    """(groups, sources): whether a group holds a node, or a smaller group."""
    members = (loadings != 0).astype(np.float32)
    sizes = members.sum(1)
    holds_group = (members @ members.T > 0) & (sizes[:, None] > sizes)
    return np.hstack([members > 0, holds_group])


def make_context(
    basis: Basis,
    sources: Sources,
    models: Models,
    present: Present,
    expectations: tuple[Array, Array],
    widths: Array,
    own_strengths: Array,
) -> Context:
    """All that `test_terms` holds fixed. `expectations` are from `expected_values`."""
    nodes = len(widths)
    count = len(sources.values)
    holds = nesting_of(sources.loadings)
    targets, places, terms = chosen_terms(models)
    chosen = np.zeros((count, nodes), np.float32)
    chosen[terms % count, targets] = 1
    through_groups = holds.T.astype(np.float32) @ chosen[nodes:] > 0
    tested = widths.reshape(nodes, -1, count).any(1).T
    may_drive = tested | through_groups | np.eye(count, nodes, dtype=bool)

    strengths = np.zeros((count, nodes))
    np.fill_diagonal(strengths, own_strengths)
    np.maximum.at(strengths, (terms % count, targets), models.gains[targets, places].sum(1))

    mediators, surely_causes = _mediators(present)
    return Context(
        table=basis.table.astype(np.float32),
        known=sources.known,
        values=sources.values,
        leaks=leak_of(models),
        member_shares=sources.shares,
        expected=expectations[0],
        peer_residuals=present.peers.regression.responses,
        peer_slopes=present.peers.slopes,
        peer_predictions=expectations[1],
        may_drive=np.ascontiguousarray(may_drive),
        holds=holds,
        mediators=mediators,
        surely_causes=surely_causes,
        strengths=strengths,
    )


def _mediators(present: Present) -> tuple[Array, Array]:
    """Each target's neighbours that may be its causes, and whether each surely is.

    A neighbour that only shares a hidden cause with the target passes nothing on.
    """
    causes, confounded = present.arrows
    # A link that cancels out by itself is not asserted, and may pass an effect on all the same.
    possible = present.links.dependent & ~causes & ~confounded & ~confounded[:, None]
    mediators = np.full((len(possible), settings.MOST_MEDIATORS), -1)
    surely = np.zeros(mediators.shape, bool)
    for target in np.flatnonzero(possible.any(1)):
        found = np.flatnonzero(possible[target])
        nearest = np.argsort(-np.abs(present.links.correlations[target, found]), kind="stable")
        found = found[nearest[: settings.MOST_MEDIATORS]]
        mediators[target, : len(found)] = found
        surely[target, : len(found)] = causes[found, target]
    return mediators, surely
