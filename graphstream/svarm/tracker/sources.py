"""Stage 1, second half. The groups, the features of all sources, and the lagged regression."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric import autoregression
from graphstream.numeric.compiled import compiled, in_place
from graphstream.numeric.groups import find_groups
from graphstream.svarm.features.table import REACH
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.prepare import Series
from graphstream.svarm.tracker.stepwise.regression import Regression, effective_rows
from graphstream.svarm.tracker.stepwise.vectors import add_multiple, dot, shocks_of
from graphstream.typing import Array

_DISTINCT = 1e-3  # a function with less of its variance left, as on a few values, adds nothing


class Sources(NamedTuple):
    """The nodes, followed by the means of groups of them. Series are led by `lags` zeros."""

    loadings: Array  # (groups, nodes): 1 or −1 for a member, else 0
    shares: Array  # (groups, nodes): the loadings over the size and the spread of their mean
    holds: Array  # (groups, sources): whether a group holds a node, or a smaller group
    prior: Array  # (target, source), with 1 where it is neutral
    known: Array  # (sources, lags + rows)
    values: Array
    predicted: Array
    features: Array  # (functions, sources, lags + rows)
    mixing: Array  # (sources, functions, functions + 1): each feature from the basis and a constant
    straightness: Array  # (sources, functions): each feature's correlation with the value


def prepare_sources(
    series: Series, lags: int, table: Array, prior: Array, candidates: Array
) -> Sources:
    """Find the groups among the `candidates` nodes, and expand nodes and groups in the basis.

    `prior` has a (source, target) weight for each pair of nodes.
    """
    loadings = _find_loadings(series, candidates)
    known = series.known.astype(np.float32)
    present = np.abs(loadings) @ known
    means = loadings @ (series.values * known) / np.maximum(present, 1)
    predicted_means = loadings @ (series.predicted * known) / np.maximum(present, 1)
    scales = np.sqrt(np.square(means).sum(1) / np.maximum((present > 0).sum(1), 1))
    scales = np.maximum(scales, 1e-6).astype(np.float32)[:, None]

    known = led_by_zeros(lags, series.known, present > 0)
    values = led_by_zeros(lags, series.values, means / scales)
    features, mixing, straightness = _expand(values, known, table.astype(np.float32))
    of_groups = [prior[members != 0].min(0) for members in loadings]  # as its least likely member
    return Sources(
        loadings=loadings,
        shares=loadings / np.abs(loadings).sum(1, keepdims=True) / scales,
        holds=_nesting(loadings),
        prior=np.vstack([prior, *of_groups]).T.copy(),
        known=known,
        values=values,
        predicted=led_by_zeros(lags, series.predicted, predicted_means / scales),
        features=features,
        mixing=mixing,
        straightness=straightness,
    )


def _find_loadings(series: Series, candidates: Array) -> Array:
    if not candidates.any():
        return np.zeros((0, len(candidates)), np.float32)
    counts = effective_rows(series.roots, series.ages)
    shocks = shocks_of(series.innovations, series.roots, counts)
    shocks[~candidates] = 0
    return find_groups(correlation_of(shocks), counts.max())


def _nesting(loadings: Array) -> Array:
    members = (loadings != 0).astype(np.float32)
    sizes = members.sum(1)
    holds_group = (members @ members.T > 0) & (sizes[:, None] > sizes)
    return np.hstack([members > 0, holds_group])


def correlation_of(shocks: Array) -> Array:
    """Of centred (series, rows) values."""
    products = shocks @ shocks.T
    norms = np.sqrt(np.maximum(products.diagonal(), 1e-30))
    correlation: Array = products / norms / norms[:, None]
    np.fill_diagonal(correlation, 1)
    return correlation


def led_by_zeros(lags: int, *parts: Array) -> Array:
    """The (series, rows) parts below each other, with `lags` zeros before each series."""
    count = sum(map(len, parts))
    stacked = np.zeros((count, lags + parts[0].shape[1]), parts[0].dtype)
    np.concatenate(parts, out=stacked[:, lags:])
    return stacked


@in_place
def basis_at(table: Array, values: Array, out: Array) -> None:
    """out[d, t] = the d-th tabulated function at values[t], by linear interpolation."""
    last = len(table) - 1
    cells_in_a_deviation = np.float32(last / (2 * REACH))
    reach = np.float32(REACH)
    for t in range(len(values)):
        position = (min(max(values[t], -reach), reach) + reach) * cells_in_a_deviation
        cell = min(np.uint32(position), np.uint32(last - 1))
        share = position - np.float32(cell)
        for d in range(len(out)):
            out[d, t] = table[cell, d] + share * (table[cell + 1, d] - table[cell, d])


@compiled
def _expand(values: Array, known: Array, table: Array) -> tuple[Array, Array, Array]:
    """Each source's basis functions, made orthonormal on its known rows by Gram and Schmidt."""
    sources, rows = values.shape
    functions = table.shape[1]
    features = np.zeros((functions, sources, rows), np.float32)
    mixing = np.zeros((sources, functions, functions + 1))
    straightness = np.zeros((sources, functions))
    raw = np.empty((functions, rows), np.float32)
    present = np.empty(rows, np.float32)
    for i in range(sources):
        for t in range(rows):
            present[t] = known[i, t]
        count = max(dot(present, present), 1.0)
        line = values[i] * present
        add_multiple(line, -dot(line, present) / count, present)
        line_norm = np.sqrt(max(count * dot(line, line), 1e-30))
        basis_at(table, values[i], raw)
        for d in range(functions):
            feature = raw[d]
            recipe = mixing[i, d]
            recipe[d] = 1
            recipe[functions] = -dot(feature, present) / count
            for t in range(rows):
                feature[t] = (feature[t] + np.float32(recipe[functions])) * present[t]
            size = max(dot(feature, feature), _DISTINCT * count)
            for earlier in range(d):
                overlap = dot(feature, features[earlier, i]) / count
                add_multiple(feature, -overlap, features[earlier, i])
                for k in range(functions + 1):
                    recipe[k] -= overlap * mixing[i, earlier, k]
            left = dot(feature, feature)
            scale = np.sqrt(count / left) if left > _DISTINCT * size else 0.0
            add_multiple(features[d, i], scale, feature)
            for k in range(functions + 1):
                recipe[k] *= scale
            straightness[i, d] = dot(features[d, i], line) / line_norm
    return features, mixing, straightness


def lagged_regression(series: Series, sources: Sources, lags: int) -> Regression:
    """Each node's innovations on the lagged features of all sources, given its own past.

    The own past is the first `lags` values, and one more column for all that lies further back.
    """
    nodes, rows = series.values.shape
    distant = series.predicted.copy()
    for lag in range(1, min(lags, autoregression.LONGEST_ORDER) + 1):
        slopes = series.own_slopes[:, lag - 1, None].astype(np.float32)
        distant -= slopes * sources.values[:nodes, lags - lag : lags - lag + rows]
    nuisances = np.concatenate([sources.values[:nodes], led_by_zeros(lags, distant)])

    controls = np.zeros((nodes, lags + 1, 2), np.int64)
    controls[:, :lags, 0] = np.arange(nodes)[:, None]
    controls[:, :lags, 1] = np.arange(1, lags + 1)
    # Where the first lags say it all, only rounding errors are left of the distant past.
    matters = np.abs(distant * series.roots).max(1, initial=0) > 1e-4
    controls[:, lags, 0] = np.where(matters, nodes + np.arange(nodes), -1)

    handicaps = handicaps_of(sources.prior)
    small = np.count_nonzero(sources.loadings, axis=1) < settings.SMALLEST_SOURCE_GROUP
    handicaps[:, nodes + np.flatnonzero(small)] = np.inf
    return Regression(
        features=sources.features,
        nuisances=nuisances,
        controls=controls,
        responses=series.innovations,
        roots=series.roots.copy(),
        counts=effective_rows(series.roots, series.ages),
        handicaps=handicaps,
        false_entries=settings.FALSE_ENTRIES,
        enough_terms=settings.MOST_TERMS + 1,
        lags=lags,
        first_lag=1,
    )


def handicaps_of(prior: Array) -> Array:
    """The chi-squared statistics that make up for prior odds."""
    with np.errstate(divide="ignore"):
        return np.ascontiguousarray(-2 * np.log(prior), np.float32)
