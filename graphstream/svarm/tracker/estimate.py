"""Runs the tracker's stages on a window of rows. The result depends on nothing else."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphstream.svarm.constraints import Constraints, find_constraints
from graphstream.svarm.features.basis import Basis
from graphstream.svarm.tracker import context, mixing, ranking, settings
from graphstream.svarm.tracker.changes import Changes, forget_changes, no_changes
from graphstream.svarm.tracker.instantaneous.network import Present, add_present_terms, fit_present
from graphstream.svarm.tracker.lagged import Tests, test_terms
from graphstream.svarm.tracker.prepare import (
    Series,
    Sources,
    correlation_of,
    lagged_regression,
    prepare_series,
    prepare_sources,
)
from graphstream.svarm.tracker.regression import Models, Regression
from graphstream.svarm.tracker.selection import Selection, select, start_selection
from graphstream.typing import Array


class Options(NamedTuple):
    """The learner's parameters, as the stages need them."""

    lags: int
    basis: Basis
    decay: float  # of a row's weight, for each later row
    forgets_changes: bool
    instantaneous: bool
    prior: Array  # (source, target), with 1 on the diagonal
    exogenous: Array  # (nodes,)
    silent: Array  # (nodes,) the exogenous nodes that get no edges
    mixed: bool


class Estimate(NamedTuple):
    """All the evidence, before a false discovery rate says what to assert."""

    series: Series
    sources: Sources
    regression: Regression
    models: Models
    starts: Array  # (nodes,) the first row that each lagged model keeps
    constraints: Constraints
    present: Present
    p_values: Array  # (targets, terms)
    orders: Array  # (targets, terms) the number of functions that shows each term best
    tests: Tests
    test_more: Callable[[Array], Tests]  # of further terms, by their (targets, terms) widths
    scores: Array  # (source, target)
    kernel_weights: Array


def fit_lagged(
    series: Series, sources: Sources, options: Options, controlled: Array
) -> tuple[Regression, Selection, Changes]:
    """Select each target's terms on the rows since its last change.

    The present values of the `controlled` nodes stand in the models of all that they may drive.
    """
    regression = lagged_regression(series, sources, options.lags, options.prior)
    selection = start_selection(regression)
    causes, effects = np.nonzero((options.prior > 0) & controlled[:, None] & ~controlled)
    add_present_terms(selection.models, causes, effects, order=1)
    nodes = len(options.prior)
    select(regression, selection, np.arange(nodes))
    # Where it takes many terms to undo a mixing, their slopes trade off, and seem to change.
    terms = np.count_nonzero(selection.models.terms >= nodes, axis=1)
    unsteady = options.mixed and np.median(terms) > settings.STEADY_TERMS
    if options.forgets_changes and not unsteady:
        return regression, selection, forget_changes(regression, selection, series.ages)
    return regression, selection, no_changes(selection.models)


def estimate(values: Array, gaps: Array, options: Options) -> Estimate:
    """Prepare, select, forget, orient, test and rank."""
    series = prepare_series(values, gaps, options.lags, options.decay)
    constraints = find_constraints(values, series.centre, series.spread)
    sources = prepare_sources(series, options.lags, options.basis.table, ~options.exogenous)
    regression, selection, changes = fit_lagged(series, sources, options, options.exogenous)
    models = selection.models

    prior = _present_prior(options, constraints)
    present = fit_present(
        series,
        sources,
        regression,
        selection,
        prior,
        forgets_changes=options.forgets_changes,
        seeks_curves=options.instantaneous,
        mixed=options.mixed,
    )

    expectations = context.expected_values(series, sources, models, present, constraints.twins)
    z_scores = selection.z_scores
    nodes = len(prior)
    squares = _squared_z_scores(selection, nodes)
    if options.basis.straight and not options.mixed:
        z_scores[:, :, 0, :nodes] = context.screen_news(
            sources, regression, present, models, expectations[0]
        )
    p_values, orders, widths = context.shortlist(sources, regression, selection, z_scores)
    own = context.own_statistics(models, series.own_slopes)[1].max(1)
    held = context.make_context(options.basis, sources, models, present, expectations, widths, own)
    if not options.instantaneous:
        held.mediators.fill(-1)
    held.mediators[constraints.bound] = -1
    if options.mixed:  # straight lagged terms get a test of their own
        lagged_widths = widths[:, len(sources.values) :]
        lagged_widths[lagged_widths == 1] = 0
    tests = test_terms(regression, models, held, widths)
    if options.mixed:
        tests = mixing.test_mixtures(series, sources, regression, options.exogenous, tests)
        p_values.fill(1)  # the screen knows nothing of mixing
    p_values[tests.targets, tests.terms] = tests.p_values

    if options.mixed:  # the usual ranking knows nothing of mixing
        by_lag = p_values.reshape(nodes, options.lags + 1, -1)[:, 1:, :nodes]
        scores = np.abs(np.log(by_lag.min(1).T))
        rows = max(float(np.median(regression.counts)), 1.0)
        _, kernel_weights = ranking.sparse_odds(squares, options.basis.variances, rows)
    else:
        since = int(np.median(changes.starts))
        replaced = _replaced_pairs(models, changes, len(sources.values))
        scores, kernel_weights = _rank(
            regression, squares, since, replaced, present, tests, options
        )
    scores[options.silent] = 0
    return Estimate(
        series=series,
        sources=sources,
        regression=regression,
        models=models,
        starts=changes.starts,
        constraints=constraints,
        present=present,
        p_values=p_values,
        orders=orders,
        tests=tests,
        test_more=lambda more: test_terms(regression, models, held, more),
        scores=scores,
        kernel_weights=kernel_weights,
    )


def _present_prior(options: Options, constraints: Constraints) -> Array:
    """The prior of the links among residuals. Without the redundant nodes, no fit is exact."""
    left_out = options.exogenous | constraints.redundant
    left_out[constraints.twins[:, 1]] = True
    prior: Array = options.prior * ~left_out * ~left_out[:, None]
    np.fill_diagonal(prior, 0)
    return prior


def _squared_z_scores(selection: Selection, nodes: int) -> Array:
    """(target, lag, function, node): what each lagged term adds to the target's other terms."""
    squares = np.square(selection.z_scores[:, 1:, :, :nodes])
    targets, places, terms = context.chosen_terms(selection.models)
    lags, sources = np.divmod(terms, selection.z_scores.shape[-1])
    single = (lags > 0) & (sources < nodes)
    gains = selection.models.gains[targets[single], places[single]]
    squares[targets[single], lags[single] - 1, :, sources[single]] += gains.astype(np.float32)
    return squares


def _replaced_pairs(models: Models, changes: Changes, sources: int) -> Array:
    """(node, target): whether a node came into a model, or left it, when the target changed."""
    nodes = len(models.terms)
    chosen = np.zeros((2, sources, nodes), bool)
    for side, terms in zip(chosen, (changes.earlier_terms, models.terms), strict=True):
        targets, places = np.nonzero(terms >= 0)
        side[terms[targets, places] % sources, targets] = True
    replaced: Array = (chosen[0] != chosen[1])[:nodes] & (changes.starts > 0)
    return replaced


def _rank(
    regression: Regression,
    squares: Array,
    since: int,
    replaced: Array,
    present: Present,
    tests: Tests,
    options: Options,
) -> tuple[Array, Array]:
    rows = max(float(np.median(regression.counts)), 1.0)
    odds, kernel_weights = ranking.sparse_odds(squares, options.basis.variances, rows)
    # The weights that most targets give a row: a shared volatility counts, and a shared change.
    usable = regression.roots > 0
    middle = len(usable) - 1 - np.count_nonzero(usable, axis=0) // 2
    root = np.take_along_axis(np.sort(regression.roots, axis=0), middle[None], axis=0)[0]
    root *= np.sqrt(usable.mean(0, dtype=np.float32)) * (np.arange(len(root)) >= since)
    dense = ranking.dense_odds(regression, root, rows)
    # The dense reading shares its rows among all targets, so it is stale where a pair changed.
    share = np.where(replaced, 1, settings.SPARSE_SHARE)
    odds = share * odds + (1 - share) * dense

    peers = present.peers.regression
    alone = rows * np.square(correlation_of(peers.responses * peers.roots))
    evidence = np.stack([present.links.statistics, alone]) * options.instantaneous
    causes = present.arrows.causes.copy()
    at_once = tests.terms < len(odds)
    evidence[0, tests.terms[at_once], tests.targets[at_once]] = tests.gains[at_once]
    causes[tests.terms[at_once], tests.targets[at_once]] = True
    with np.errstate(divide="ignore"):
        odds += np.log(options.prior)
    scores = ranking.pooled_scores(odds, evidence, causes, rows)
    return scores * (options.prior > 0), kernel_weights
