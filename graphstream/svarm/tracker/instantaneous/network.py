"""The network at lag 0: its links, their directions, and the causes that join the lagged models."""

from typing import NamedTuple

import numpy as np

from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.instantaneous.links import Links, test_links
from graphstream.svarm.tracker.instantaneous.orientation import (
    Arrows,
    curve_runs_this_way,
    orient,
    share_volatility,
)
from graphstream.svarm.tracker.instantaneous.peers import Peers, regress_on_peers
from graphstream.svarm.tracker.instantaneous.triangles import retest_triangles
from graphstream.svarm.tracker.prepare import Series
from graphstream.svarm.tracker.sources import Sources
from graphstream.svarm.tracker.stepwise.regression import Models, Regression, leak_of
from graphstream.svarm.tracker.stepwise.screen import screen
from graphstream.svarm.tracker.stepwise.selection import Selection, chi_squared_bars, select
from graphstream.svarm.tracker.stepwise.significance import p_values_of
from graphstream.typing import Array


class Present(NamedTuple):
    """All that is known of lag 0."""

    peers: Peers
    links: Links
    arrows: Arrows
    has_hidden_causes: bool  # so plainly that no direction was sought


def fit_present(
    series: Series,
    sources: Sources,
    regression: Regression,
    selection: Selection,
    prior: Array,
    *,
    forgets_changes: bool,
    seeks_curves: bool,
    mixed: bool,
) -> Present:
    """Find and orient the links among the lagged models' residuals.

    A curve at lag 0 acts on a value and not on a residual. So where one is found, it joins its
    target's lagged model, and the links are sought again in what is then left.
    """
    either_way = np.maximum(prior, prior.T)
    present = _fit(series, sources, selection.models, either_way, forgets_changes, mixed)
    if mixed or not seeks_curves:
        return present
    causes, effects = _find_curves(regression, present, prior)
    if len(causes):
        add_present_terms(selection.models, causes, effects, len(regression.features))
        select(regression, selection, np.unique(effects))
        either_way[causes, effects] = either_way[effects, causes] = 0
        present = _fit(series, sources, selection.models, either_way, forgets_changes, mixed)
    return present


def add_present_terms(models: Models, causes: Array, effects: Array, order: int) -> None:
    """Put each cause's present value into its effect's model, while there is room."""
    for cause, effect in zip(causes.tolist(), effects.tolist(), strict=True):
        place = np.count_nonzero(models.terms[effect] >= 0)
        if place < settings.MOST_TERMS:
            models.terms[effect, place] = cause  # the terms of lag 0 have their sources' numbers
            models.orders[effect, place] = order


def _fit(
    series: Series,
    sources: Sources,
    models: Models,
    prior: Array,
    forgets_changes: bool,
    mixed: bool,
) -> Present:
    peers, on_all_rows = regress_on_peers(
        series, models.residuals, sources.loadings, prior, forgets_changes
    )
    leaks = leak_of(models)
    links = test_links(peers, on_all_rows, sources.loadings, leaks)
    nodes = len(prior)
    clear = settings.CLEAR_LINKS / nodes
    [bar] = chi_squared_bars(1, min(clear, settings.LOOSEST_ENTRY))
    neighbours = links.statistics > bar
    if mixed:  # every link has a hidden cause, and so no direction
        no_arrows = Arrows(np.zeros_like(neighbours), np.ones(nodes, bool))
        return Present(peers, links, no_arrows, has_hidden_causes=True)
    confounded = p_values_of(links.group_statistics) < clear
    regression = peers.regression
    shocks = peers.models.residuals
    if confounded.mean() > settings.MOSTLY_CONFOUNDED or share_volatility(shocks, neighbours):
        confounded[:] = True
    arrows = orient(regression.responses, regression.roots > 0, neighbours, confounded)
    for _ in range(settings.RETESTS if arrows.causes.any() else 0):
        retest_triangles(peers, links, neighbours, arrows, leaks)
        if np.array_equal(links.statistics > bar, neighbours):
            break
        neighbours = links.statistics > bar
        links.dependent[neighbours] = True
        arrows = orient(regression.responses, regression.roots > 0, neighbours, confounded)
    return Present(peers, links, arrows, bool(confounded.all()))


def _find_curves(regression: Regression, present: Present, prior: Array) -> tuple[Array, Array]:
    """The causes and effects of the links that are curves, and not straight lines."""
    peers = present.peers
    nodes = len(prior)
    features = regression.features[:, :nodes, regression.lags :]
    if len(features) == 1 or present.has_hidden_causes:
        return np.zeros(0, int), np.zeros(0, int)

    bends = peers.regression._replace(features=features[1 : settings.GLANCED_FUNCTIONS].copy())
    z_scores = screen(bends, peers.models.residuals, np.arange(nodes))[:, 0]
    statistics = np.square(z_scores).sum(1).T * (prior > 0)
    bar = chi_squared_bars(len(bends.features), settings.FALSE_CURVES / nodes**2)[-1]
    candidates = np.argwhere(statistics > bar)
    strongest = np.argsort(-statistics[tuple(candidates.T)])[: settings.CURVES_FOR_A_NODE * nodes]

    found = []
    for pair in candidates[strongest]:
        rows = (peers.regression.roots[pair] > 0).all(0)
        of_pair = features[:, pair].transpose(1, 0, 2)[:, :, rows]
        if curve_runs_this_way(of_pair, peers.regression.responses[pair][:, rows]):
            found.append(pair)
    causes, effects = np.array(found, int).reshape(-1, 2).T
    return causes, effects
