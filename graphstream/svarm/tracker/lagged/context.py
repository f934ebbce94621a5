"""Gathers, for the tests of the lagged terms, which terms to test and what to hold fixed."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.autoregression import propagate
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.fitting import Fits, Options
from graphstream.svarm.tracker.instantaneous.network import Present
from graphstream.svarm.tracker.instantaneous.peers import predictions_of
from graphstream.svarm.tracker.lagged.terms import Context
from graphstream.svarm.tracker.stepwise.margins import screened_p_values
from graphstream.svarm.tracker.stepwise.regression import (
    Models,
    chosen_terms,
    leak_of,
    terms_by_source,
)
from graphstream.svarm.tracker.stepwise.screen import screen
from graphstream.svarm.tracker.stepwise.selection import chi_squared_bars, count_terms, order_shares
from graphstream.typing import Array


class Expectations(NamedTuple):
    """What could be told of each row without its news."""

    values: Array  # (sources, lags + rows)
    from_peers: Array  # (nodes, rows): what its peers predict of each residual, standardised


def own_statistics(models: Models, own_slopes: Array) -> tuple[Array, Array]:
    """The (nodes, lags) slopes of each node's own first lags, and their chi-squared statistics."""
    lags = models.control_slopes.shape[1] - 2
    slopes = models.control_slopes[:, 1:-1].copy()
    slopes[:, : own_slopes.shape[1]] += own_slopes[:, :lags]  # the response has lost these already
    variances = models.control_variances[:, 1:-1]
    return slopes, np.square(slopes) / np.where(variances > 0, variances, np.inf)


def expected_values(fits: Fits) -> Expectations:
    """Each source's value without its own news.

    A node's news are its latest shocks, less what its peers had too, and what they have led to
    through its own dynamics. Whatever could be foreseen before them, such as a cycle, is none.
    """
    series = fits.series
    sources = fits.sources
    models = fits.models
    peers = fits.present.peers
    nodes, rows = series.values.shape
    from_peers = predictions_of(peers)
    shocks = series.innovations - from_peers * peers.spreads[:, None]
    targets, places, terms = chosen_terms(models)
    for at in np.flatnonzero(terms < len(sources.values)):  # causes at lag 0
        slopes = models.slopes[targets[at], places[at]]
        shocks[targets[at]] -= slopes @ sources.features[:, terms[at], -rows:]
    shocks *= series.known
    news = propagate(shocks, series.depth, series.own_slopes, settings.NEWS_ROWS)
    expected = sources.predicted.copy()
    expected[:nodes, -rows:] = series.values - news
    twins = fits.constraints.twins.ravel()
    expected[twins] = sources.values[twins]  # a twin has no news of its own
    return Expectations(expected, from_peers)


def screen_news(fits: Fits, expected: Array) -> Array:
    """The (targets, lags, nodes) z-scores of each node's news against each target's.

    With the market taken out of both, a straight link shows that is too faint for the selection.
    """
    nodes = len(fits.series.values)
    news = fits.sources.values[:nodes] - expected[:nodes]
    news *= fits.sources.known[:nodes]
    sizes = np.sqrt(np.einsum("it,it->i", news, news) / news.shape[1])
    news /= np.maximum(sizes, settings.NOISE_FLOOR**0.5)[:, None]
    # A node that had no part in the regression on peers has nothing there, and keeps its residual.
    peers = fits.present.peers
    residuals = peers.models.residuals.copy()
    left_out = peers.regression.counts <= 0
    residuals[left_out] = fits.models.residuals[left_out]
    on_news = fits.regression._replace(features=news[None])
    return screen(on_news, residuals, np.arange(nodes))[:, :, 0]


def shortlist(fits: Fits) -> tuple[Array, Array, Array]:
    """The (targets, terms) p-values and orders of the screen, and the widths to test.

    A term gets a test of its own if it was chosen, if the screen nearly asserts it, or if it is a
    group that holds a chosen source or lies inside one.
    """
    regression = fits.regression
    functions, count, _ = regression.features.shape
    nodes = len(regression.responses)
    bar = min(settings.FALSE_SHORTLISTED / count_terms(regression), settings.LOOSEST_SHORTLIST)
    bars = chi_squared_bars(functions, bar)
    p_values, orders = screened_p_values(fits.z_scores, bars, order_shares(functions))
    by_source = p_values.reshape(nodes, -1, count)
    by_source[:, :, nodes:] = 1
    prior = np.exp(-regression.handicaps / 2)[:, None]
    widths = orders * (by_source < bar * prior).reshape(nodes, -1)

    targets, places, terms = chosen_terms(fits.models)
    chosen_orders = fits.models.orders[targets, places]
    lags, chosen = np.divmod(terms, count)
    holds = fits.sources.holds
    related = holds.copy()
    related[:, nodes:] |= holds[:, nodes:].T
    groups, at = np.nonzero(related[:, chosen] & (lags > 0) & (chosen != targets))
    widths[targets[at], lags[at] * count + nodes + groups] = chosen_orders[at]
    widths[targets, terms] = chosen_orders
    own = np.arange(nodes)
    widths.reshape(nodes, -1, count)[own, :, own] = 0
    return p_values, orders, widths


def make_context(
    fits: Fits, options: Options, expectations: Expectations, widths: Array
) -> Context:
    """All that `test_terms` holds fixed."""
    sources = fits.sources
    models = fits.models
    present = fits.present
    nodes = len(widths)
    count = len(sources.values)
    chosen_groups = terms_by_source(models.terms, count)[:, nodes:]
    through_groups = chosen_groups.astype(np.float32) @ sources.holds.astype(np.float32) > 0
    may_drive = widths.reshape(nodes, -1, count).any(1) | through_groups
    np.fill_diagonal(may_drive, True)

    targets, places, terms = chosen_terms(models)
    strengths = np.zeros((count, nodes))
    np.fill_diagonal(strengths, own_statistics(models, fits.series.own_slopes)[1].max(1))
    np.maximum.at(strengths, (terms % count, targets), models.gains[targets, places].sum(1))

    mediators, surely_causes = _mediators(present, ~fits.constraints.bound & options.instantaneous)
    return Context(
        table=options.basis.table.astype(np.float32),
        known=sources.known,
        values=sources.values,
        leaks=leak_of(models),
        member_shares=sources.shares,
        expected=expectations.values,
        peer_residuals=present.peers.regression.responses,
        peer_slopes=present.peers.slopes,
        peer_predictions=expectations.from_peers,
        may_drive=np.ascontiguousarray(may_drive.T),
        holds=sources.holds,
        mediators=mediators,
        surely_causes=surely_causes,
        strengths=strengths,
    )


def _mediators(present: Present, mediated: Array) -> tuple[Array, Array]:
    """Each `mediated` target's neighbours that may be its causes, and whether each surely is.

    A neighbour that only shares a hidden cause with the target passes nothing on.
    """
    causes, confounded = present.arrows
    # A link that cancels out by itself is not asserted, and may pass an effect on all the same.
    possible = present.links.dependent & ~causes & ~confounded & ~confounded[:, None]
    mediators = np.full((len(possible), settings.MOST_MEDIATORS), -1)
    surely = np.zeros(mediators.shape, bool)
    for target in np.flatnonzero(possible.any(1) & mediated):
        found = np.flatnonzero(possible[target])
        nearest = np.argsort(-np.abs(present.links.correlations[target, found]), kind="stable")
        found = found[nearest[: settings.MOST_MEDIATORS]]
        mediators[target, : len(found)] = found
        surely[target, : len(found)] = causes[found, target]
    return mediators, surely
