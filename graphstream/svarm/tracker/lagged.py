"""Stage 6. The p-value of every term.

A term is tested given the target's other terms, and given the value that its source was expected
to have, from its own past and from its peers. So only the source's own news can make an edge: not a
cycle that it shares with the target, and not the market that it moves with. What the target's
peers did at the same time is taken out as noise.
"""

from typing import NamedTuple

import numpy as np

from graphstream.numeric import cores
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.prepare import basis_at
from graphstream.svarm.tracker.regression import (
    Design,
    Models,
    Regression,
    add_multiple,
    copy_fit,
    dot,
    make_design,
    nested_gains,
    noise_variance,
    sweep_in,
    sweep_out,
)
from graphstream.svarm.tracker.selection import best_orders, order_shares
from graphstream.svarm.tracker.settings import (
    COLLIDER,
    CURVED_EXPECTATION,
    FEWEST_COMPLETE,
    MOST_TERMS,
)
from graphstream.svarm.tracker.significance import (
    best_p_value,
    chi_squared_tail,
    score_statistics,
)
from graphstream.typing import Array

_HOPELESS = 0.1  # a p-value this large is not worth a second test, given the mediators


class Context(NamedTuple):
    """What terms are tested against, besides their targets' other terms."""

    table: Array  # the basis, in single precision
    known: Array  # (sources, lags + rows)
    values: Array  # (sources, lags + rows)
    expected: Array  # (sources, lags + rows)
    peer_residuals: Array  # (nodes, rows)
    peer_slopes: Array  # (target, peer)
    peer_predictions: Array  # (nodes, rows): the product of those two
    may_drive: Array  # (sources, nodes): whether a source has, or nearly has, a term in a model
    holds: Array  # (groups, sources): whether a group holds a node, or a smaller group
    mediators: Array  # (nodes, MOST_MEDIATORS): neighbours that may pass an effect on, or −1
    surely_causes: Array  # (nodes, MOST_MEDIATORS): whether each is known to cause the target
    leaks: Array  # (nodes,)
    member_shares: Array  # (groups, nodes): a group's value is this sum of its members'
    strengths: Array  # (sources, nodes): the largest statistic of a source in each model


class Tests(NamedTuple):
    """Terms to test, in order of their targets, and the results."""

    targets: Array
    terms: Array
    widths: Array  # how many functions to try
    p_values: Array
    slopes: Array  # (tests, functions), by least squares, given the target's other terms
    gains: Array  # the usual chi-squared statistic of that fit


@compiled
def screened_p_values(z_scores: Array, bars: Array, shares: Array) -> tuple[Array, Array]:
    """The (targets, terms) p-values that the screen's z-scores give, and their orders."""
    targets, lags, _, sources = z_scores.shape
    p_values = np.ones((targets, lags * sources))
    orders = np.ones((targets, lags * sources), np.int32)
    for target in range(targets):
        margins, best = best_orders(z_scores[target], bars)
        for term in range(sources, len(margins)):
            order = best[term]
            statistic = max(margins[term] + bars[order - 1], 0.0)
            p_value = chi_squared_tail(statistic, order) / shares[order - 1]
            p_values[target, term] = min(p_value, 1.0)
            orders[target, term] = order
    return p_values, orders


def test_terms(regression: Regression, models: Models, context: Context, widths: Array) -> Tests:
    """Test on the rows each term whose entry in the (targets, terms) `widths` is not zero."""
    targets, terms = np.nonzero(widths)
    functions = len(regression.features)
    tests = Tests(
        targets=np.ascontiguousarray(targets),
        terms=np.ascontiguousarray(terms),
        widths=widths[targets, terms].astype(np.int64),
        p_values=np.ones(len(terms)),
        slopes=np.zeros((len(terms), functions)),
        gains=np.zeros(len(terms)),
    )
    bounds = np.searchsorted(targets, np.arange(len(widths) + 1))
    shares = order_shares(functions)

    def test_some(first: int, last: int) -> None:
        _test_targets(regression, models, context, tests, bounds[first : last + 1], shares)

    if len(terms):
        cores.share(test_some, len(widths))
    return tests


@compiled
def _test_targets(
    regression: Regression,
    models: Models,
    context: Context,
    tests: Tests,
    bounds: Array,
    shares: Array,
) -> None:
    for at in range(len(bounds) - 1):
        if bounds[at] < bounds[at + 1]:
            _test_target(regression, models, context, tests, bounds[at], bounds[at + 1], shares)


@compiled
def _test_target(
    regression: Regression,
    models: Models,
    context: Context,
    tests: Tests,
    first: int,
    last: int,
    shares: Array,
) -> None:
    """Run one target's tests. They share one design, which holds every column that any needs."""
    target = tests.targets[first]
    sources = regression.features.shape[1]
    nodes = len(regression.responses)
    leak = context.leaks[target]
    terms, widths, orders, places = _list_terms(models, tests, first, last)
    root, rows = _complete_rows(regression, context, target, terms, orders)
    others, bounds = _other_columns(regression, context, tests, first, last, models.terms[target])
    design = make_design(regression, target, terms, widths, root, others)
    starts = design.starts
    for k in range(len(terms)):
        sweep_in(design, starts[k], starts[k] + orders[k])

    for at in range(last - first):
        k = places[at]
        source = terms[k] % sources
        fit = copy_fit(design)
        sweep_out(fit, starts[k], starts[k + 1])
        # A group that holds the source gives way to the rest of it, among the test's own controls.
        # A group that was not chosen stands in for the sources that it holds.
        for other in range(len(terms)):
            rival = terms[other] % sources
            is_held = rival >= nodes and context.holds[rival - nodes, source]
            stands_in = source >= nodes and orders[k] == 0 and context.holds[source - nodes, rival]
            if is_held or stands_in:
                sweep_out(fit, starts[other], starts[other + 1])
        plain = copy_fit(fit)

        sweep_in(fit, starts[-1] + bounds[at], starts[-1] + bounds[at + 1])
        statistics = score_statistics(fit, starts[k], starts[k + 1], rows, leak)
        p_value, order = best_p_value(statistics, shares)
        if p_value < _HOPELESS and _add_mediators(context, fit, target, source):
            _drop_colliders(context, fit, target, starts[k], starts[k + 1])
            statistics = score_statistics(fit, starts[k], starts[k + 1], rows, leak)
            p_value = max(p_value, best_p_value(statistics, shares)[0])
        tests.p_values[first + at] = p_value
        stop = starts[k] + (orders[k] if orders[k] else order)
        tests.gains[first + at] = _fit_term(plain, starts[k], stop, rows, tests.slopes[first + at])


@compiled
def _list_terms(
    models: Models, tests: Tests, first: int, last: int
) -> tuple[Array, Array, Array, Array]:
    """The chosen and the tested terms, their widths and chosen orders, and each test's place."""
    target = tests.targets[first]
    terms = np.empty(MOST_TERMS + last - first, np.int64)
    widths = np.empty(len(terms), np.int64)
    orders = np.zeros(len(terms), np.int64)
    places = np.empty(last - first, np.int64)
    count = 0
    while count < MOST_TERMS and models.terms[target, count] >= 0:
        terms[count] = models.terms[target, count]
        widths[count] = orders[count] = models.orders[target, count]
        count += 1
    for test in range(first, last):
        place = 0
        while place < count and terms[place] != tests.terms[test]:
            place += 1
        if place == count:
            terms[place] = tests.terms[test]
            widths[place] = tests.widths[test]
            count += 1
        places[test - first] = place
    return terms[:count], widths[:count], orders[:count], places


@compiled
def _complete_rows(
    regression: Regression, context: Context, target: int, terms: Array, orders: Array
) -> tuple[Array, float]:
    """The roots and the count of a target's rows, less those on which a chosen source is missing.

    On such a row, the source's peers would stand in for it.
    """
    root = regression.roots[target].copy()
    usable = int(np.count_nonzero(root))
    kept = usable
    for k in range(len(terms)):
        lag, source = divmod(terms[k], regression.features.shape[1])
        known = context.known[source, regression.lags - lag :]
        complete = 0
        for t in range(len(root)):
            complete += known[t] & (root[t] > 0)
        if orders[k] and FEWEST_COMPLETE * usable <= complete < kept:
            kept = complete
            for t in range(len(root)):
                root[t] *= known[t]
    return root, regression.counts[target] * kept / max(usable, 1)


@compiled
def _other_columns(
    regression: Regression, context: Context, tests: Tests, first: int, last: int, chosen: Array
) -> tuple[Array, Array]:
    """Each test's own controls, then the target's mediators; and where each test's begin."""
    target = tests.targets[first]
    functions, sources, _ = regression.features.shape
    nodes, rows = regression.responses.shape
    mediators = context.mediators[target]
    groups = [term for term in chosen if term >= 0 and term % sources >= nodes]
    most = (last - first) * (functions + 2 + len(groups)) + len(mediators)
    columns = np.empty((most, rows), np.float32)
    bounds = np.zeros(last - first + 1, np.int64)
    count = 0
    for test in range(first, last):
        lag, source = divmod(tests.terms[test], sources)
        if lag > 0:
            expected = context.expected[source, regression.lags - lag :][:rows]
            variance = dot(expected, expected) / rows
            if variance > 0:
                _copy(expected, columns[count])
                count += 1
            if variance > CURVED_EXPECTATION and tests.widths[test] > 1:
                basis_at(context.table, expected, columns[count : count + functions])
                count += functions
        if lag > 0 and source < nodes and _peer_noise(context, target, source, columns[count]):
            count += 1
        for term in groups:
            group_lag, group = divmod(term, sources)
            if context.holds[group - nodes, source]:
                _rest_of_group(context, group, source, regression.lags - group_lag, columns[count])
                count += 1
        bounds[test - first + 1] = count
    for mediator in mediators:
        if mediator >= 0:
            _copy(context.values[mediator, regression.lags :], columns[count])
            count += 1
    return columns[:count], bounds


@compiled
def _rest_of_group(context: Context, group: int, source: int, start: int, out: Array) -> None:
    """Write a group's value from position `start`, without the node or the group that it holds."""
    nodes = len(context.peer_slopes)
    _copy(context.values[group, start:], out)
    for node, share in enumerate(context.member_shares[group - nodes]):
        if node == source or (source >= nodes and context.holds[source - nodes, node]):
            add_multiple(out, -share, context.values[node, start:])


@compiled
def _copy(series: Array, out: Array) -> None:
    for t in range(len(out)):
        out[t] = series[t]


@compiled
def _peer_noise(context: Context, target: int, source: int, out: Array) -> bool:
    """Write what its peers predict of a target's residual. Returns whether any peer counts.

    Peers that the source may drive too are left out: they would cancel an effect that all share.
    """
    _copy(context.peer_predictions[target], out)
    counted = 0
    for peer, slope in enumerate(context.peer_slopes[target]):
        if slope != 0 and context.may_drive[source, peer]:
            add_multiple(out, -slope, context.peer_residuals[peer])
        elif slope != 0:
            counted += 1
    return counted > 0


@compiled
def _add_mediators(context: Context, fit: Design, target: int, source: int) -> bool:
    """Bring in the present values that may pass the source's effect on. Returns whether any may.

    Neighbours of unknown direction count only if the source shows more clearly in one of them than
    in the target. An effect fades along a chain, and so the nearest of them all is never vetoed.
    """
    mediators = context.mediators[target]
    count = int(np.count_nonzero(mediators >= 0))
    strengths = context.strengths[source]
    passes_on = False
    for k in range(count):
        passes_on |= strengths[mediators[k]] > strengths[target]
    first = len(fit.columns) - 1 - count
    added = False
    for k in range(count):
        if passes_on or context.surely_causes[target, k]:
            sweep_in(fit, first + k, first + k + 1)
            added = True
    return added


@compiled
def _drop_colliders(context: Context, fit: Design, target: int, start: int, stop: int) -> None:
    """Take out each mediator that seems to create the dependence on a term: it is an effect."""
    count = int(np.count_nonzero(context.mediators[target] >= 0))
    first = len(fit.columns) - 1 - count
    share = nested_gains(fit, start, stop).sum() / fit.products[-1, -1]
    for k in range(count):
        if fit.swept[first + k] and not context.surely_causes[target, k]:
            sweep_out(fit, first + k, first + k + 1)
            without = nested_gains(fit, start, stop).sum() / fit.products[-1, -1]
            if without < COLLIDER * share:
                share = without
            else:
                sweep_in(fit, first + k, first + k + 1)


@compiled
def _fit_term(fit: Design, start: int, stop: int, rows: float, slopes: Array) -> float:
    """Add some columns to a fit. Writes their slopes, and returns their chi-squared statistic."""
    gain = nested_gains(fit, start, stop).sum()
    sweep_in(fit, start, stop)
    for column in range(start, stop):
        if fit.swept[column]:
            slopes[column - start] = fit.products[column, -1]
    return float(gain / noise_variance(fit, rows))
