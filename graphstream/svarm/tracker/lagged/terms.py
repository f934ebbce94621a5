"""Stage 6. The p-value of every term.

A term is tested given the target's other terms, and given the value that its source was expected
to have, from its own past and from its peers. So only the source's own news can make an edge: not a
cycle that it shares with the target, and not the market that it moves with. What the target's
peers did at the same time is taken out as noise.
"""

from typing import NamedTuple

import numpy as np

from graphstream.numeric import cores
from graphstream.numeric.cells import cells_of
from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker.settings import (
    COLLIDER,
    CURVED_EXPECTATION,
    FEWEST_COMPLETE,
    MOST_TERMS,
)
from graphstream.svarm.tracker.sources import basis_at
from graphstream.svarm.tracker.stepwise.design import (
    Design,
    copy_fit,
    make_design,
    nested_gains,
    noise_variance,
    sweep_in,
    sweep_out,
    weighted_columns,
)
from graphstream.svarm.tracker.stepwise.regression import Models, Regression, list_chosen
from graphstream.svarm.tracker.stepwise.selection import order_shares
from graphstream.svarm.tracker.stepwise.significance import best_p_value, score_statistics
from graphstream.svarm.tracker.stepwise.vectors import add_multiple, copy_into, count_positive, dot
from graphstream.typing import Array

_HOPELESS = 0.1  # a p-value this large is not worth a second test, given the mediators
_TESTS_IN_A_DESIGN = 12  # each test copies the cross-products, which grow with the square of this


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


def test_terms(regression: Regression, models: Models, context: Context, widths: Array) -> Tests:
    """Test on the rows each term whose entry in the (targets, terms) `widths` is not zero."""
    targets, terms = cells_of(widths != 0)
    functions = len(regression.features)
    tests = Tests(
        targets=targets,
        terms=terms,
        widths=widths[targets, terms].astype(np.int64),
        p_values=np.ones(len(terms)),
        slopes=np.zeros((len(terms), functions)),
        gains=np.zeros(len(terms)),
    )
    places = np.arange(len(targets)) - np.searchsorted(targets, targets)  # among a target's tests
    bounds = np.append(np.flatnonzero(places % _TESTS_IN_A_DESIGN == 0), len(targets))
    shares = order_shares(functions)

    def test_some(first: int, last: int) -> None:
        _test_targets(regression, models, context, tests, bounds[first : last + 1], shares)

    if len(terms):
        cores.share(test_some, len(bounds) - 1)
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
    """Run the tests. Those between two bounds share a target, and a design with all they need."""
    sources = regression.features.shape[1]
    for part in range(len(bounds) - 1):
        first = bounds[part]
        last = bounds[part + 1]
        target = tests.targets[first]
        leak = context.leaks[target]
        terms, widths, orders, places = _list_terms(models, tests, first, last)
        root = regression.roots[target].copy()
        rows = regression.counts[target] * _keep_complete_rows(context.known, terms, orders, root)
        others, controls = _other_columns(context, tests, first, last, terms, orders)
        columns, starts = weighted_columns(regression, target, terms, widths, root, others)
        design = make_design(columns, starts, slice(0, len(root)))
        for k in range(len(terms)):
            sweep_in(design, starts[k], starts[k] + orders[k])

        for at in range(last - first):
            k = places[at]
            fit = copy_fit(design)
            _make_way(context.holds, fit, terms, orders, k)
            plain = copy_fit(fit)
            sweep_in(fit, starts[-1] + controls[at], starts[-1] + controls[at + 1])
            statistics = score_statistics(fit, starts[k], starts[k + 1], rows, leak)
            p_value, order = best_p_value(statistics, shares)
            if p_value < _HOPELESS and _add_mediators(context, fit, target, terms[k] % sources):
                _drop_colliders(context, fit, target, starts[k], starts[k + 1])
                statistics = score_statistics(fit, starts[k], starts[k + 1], rows, leak)
                p_value = max(p_value, best_p_value(statistics, shares)[0])
            tests.p_values[first + at] = p_value
            stop = starts[k] + (orders[k] if orders[k] else order)
            slopes = tests.slopes[first + at]
            tests.gains[first + at] = _fit_term(plain, starts[k], stop, rows, slopes)


@in_place
def _make_way(holds: Array, fit: Design, terms: Array, orders: Array, k: int) -> None:
    """Take term k out of the fit, and with it the terms that overlap it.

    A group that holds its source gives way to the rest of it, among the test's own controls.
    A group that was not chosen stands in for the sources that it holds.
    """
    groups, sources = holds.shape
    nodes = sources - groups
    source = terms[k] % sources
    for other in range(len(terms)):
        rival = terms[other] % sources
        is_held = rival >= nodes and holds[rival - nodes, source]
        stands_in = source >= nodes and orders[k] == 0 and holds[source - nodes, rival]
        if other == k or is_held or stands_in:
            sweep_out(fit, fit.starts[other], fit.starts[other + 1])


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
    count = list_chosen(models, target, terms, orders)
    for k in range(count):
        widths[k] = orders[k]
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


@in_place
def _keep_complete_rows(known: Array, terms: Array, orders: Array, root: Array) -> float:
    """Zero the weights of the rows on which a chosen source is missing. Returns the share kept.

    On such a row, the source's peers would stand in for it.
    """
    usable = count_positive(root)
    kept = usable
    for k in range(len(terms)):
        if orders[k] == 0:
            continue
        lag, source = divmod(terms[k], len(known))
        is_there = known[source, known.shape[1] - len(root) - lag :]
        complete = np.float32(0)
        for t in range(len(root)):
            complete += np.float32(is_there[t] & (root[t] > 0))
        if FEWEST_COMPLETE * usable <= complete < kept:
            kept = float(complete)
            for t in range(len(root)):
                root[t] *= is_there[t]
    return kept / max(usable, 1.0)


@compiled
def _other_columns(
    context: Context, tests: Tests, first: int, last: int, terms: Array, orders: Array
) -> tuple[Array, Array]:
    """Each test's own controls, then the target's mediators; and where each test's begin."""
    target = tests.targets[first]
    functions = context.table.shape[1]
    sources = len(context.values)
    nodes, rows = context.peer_residuals.shape
    lags = context.values.shape[1] - rows
    mediators = context.mediators[target]
    groups = 0
    for term in terms:
        groups += term % sources >= nodes
    most = (last - first) * (functions + 2 + groups) + len(mediators)
    columns = np.empty((most, rows), np.float32)
    bounds = np.zeros(last - first + 1, np.int64)
    count = 0
    for test in range(first, last):
        lag, source = divmod(tests.terms[test], sources)
        if lag > 0:
            expected = context.expected[source, lags - lag :][:rows]
            variance = dot(expected, expected) / rows
            if variance > 0:
                copy_into(columns[count], expected)
                count += 1
            if variance > CURVED_EXPECTATION and tests.widths[test] > 1:
                basis_at(context.table, expected, columns[count : count + functions])
                count += functions
        if lag > 0 and source < nodes and _peer_noise(context, target, source, columns[count]):
            count += 1
        for k in range(len(terms)):
            group_lag, group = divmod(terms[k], sources)
            if orders[k] and group >= nodes and context.holds[group - nodes, source]:
                _rest_of_group(context, group, source, lags - group_lag, columns[count])
                count += 1
        bounds[test - first + 1] = count
    for mediator in mediators:
        if mediator >= 0:
            copy_into(columns[count], context.values[mediator, lags:])
            count += 1
    return columns[:count], bounds


@in_place
def _rest_of_group(context: Context, group: int, source: int, start: int, out: Array) -> None:
    """Write a group's value from position `start`, without the node or the group that it holds."""
    nodes = len(context.peer_slopes)
    copy_into(out, context.values[group, start:])
    for node, share in enumerate(context.member_shares[group - nodes]):
        if node == source or (source >= nodes and context.holds[source - nodes, node]):
            add_multiple(out, -np.float64(share), context.values[node, start:])


@in_place
def _peer_noise(context: Context, target: int, source: int, out: Array) -> bool:
    """Write what its peers predict of a target's residual. Returns whether any peer counts.

    Peers that the source may drive too are left out: they would cancel an effect that all share.
    """
    copy_into(out, context.peer_predictions[target])
    counted = 0
    for peer, slope in enumerate(context.peer_slopes[target]):
        if slope != 0 and context.may_drive[source, peer]:
            add_multiple(out, -np.float64(slope), context.peer_residuals[peer])
        elif slope != 0:
            counted += 1
    return counted > 0


@in_place
def _count_mediators(mediators: Array) -> int:
    count = 0
    for mediator in mediators:
        count += mediator >= 0
    return count


@in_place
def _add_mediators(context: Context, fit: Design, target: int, source: int) -> bool:
    """Bring in the present values that may pass the source's effect on. Returns whether any may.

    Neighbours of unknown direction count only if the source shows more clearly in one of them than
    in the target. An effect fades along a chain, and so the nearest of them all is never vetoed.
    """
    mediators = context.mediators[target]
    count = _count_mediators(mediators)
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


@in_place
def _drop_colliders(context: Context, fit: Design, target: int, start: int, stop: int) -> None:
    """Take out each mediator that seems to create the dependence on a term: it is an effect."""
    count = _count_mediators(context.mediators[target])
    first = len(fit.columns) - 1 - count
    share = nested_gains(fit, start, stop) / fit.products[-1, -1]
    for k in range(count):
        if fit.swept[first + k] and not context.surely_causes[target, k]:
            sweep_out(fit, first + k, first + k + 1)
            without = nested_gains(fit, start, stop) / fit.products[-1, -1]
            if without < COLLIDER * share:
                share = without
            else:
                sweep_in(fit, first + k, first + k + 1)


@in_place
def _fit_term(fit: Design, start: int, stop: int, rows: float, slopes: Array) -> float:
    """Add some columns to a fit. Writes their slopes, and returns their chi-squared statistic."""
    gain = nested_gains(fit, start, stop)
    sweep_in(fit, start, stop)
    for column in range(start, stop):
        if fit.swept[column]:
            slopes[column - start] = fit.products[column, -1]
    return float(gain / noise_variance(fit, rows))
