"""The families of tests, each of which has a false discovery rate of its own."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.cells import cells_of
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.estimate import Evidence
from graphstream.svarm.tracker.fitting import Fits, Options
from graphstream.svarm.tracker.stepwise.regression import terms_by_source
from graphstream.svarm.tracker.stepwise.significance import (
    SMALLEST_P,
    p_values_of,
    weighted_q_values,
)
from graphstream.typing import Array


class Family(NamedTuple):
    """The p-values and q-values of one family of tests."""

    p: Array
    q: Array


def lagged_family(fits: Fits, evidence: Evidence, options: Options) -> tuple[Family, Family]:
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
    targets, groups = needless_groups(fits, p < settings.CLEAR_LINKS / prior.size)
    p[targets, :, groups] = 1
    q = weighted_q_values(p, prior[:, None] * lag_weights)
    of_pairs = (p[:, :, :nodes] * (lag_weights.sum() / lag_weights).astype(float)).min(1, initial=1)
    return Family(p, q), Family(of_pairs.T, q[:, :, :nodes].min(1).T)


def needless_groups(fits: Fits, passing: Array) -> tuple[Array, Array]:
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


def present_family(fits: Fits, evidence: Evidence, options: Options) -> tuple[Family, Family]:
    """The symmetric (nodes, nodes) tests at lag 0, and each node's test against its group."""
    nodes = len(options.prior)
    if not options.instantaneous:
        return Family(*np.ones((2, nodes, nodes))), Family(*np.ones((2, nodes)))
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
    pairs = Family(*np.ones((2, nodes, nodes)))
    for matrix, values in zip(pairs, (all_p, all_q), strict=True):
        matrix[upper] = matrix.T[upper] = values[:-nodes]
    return pairs, Family(of_groups, all_q[-nodes:])
