"""Stages 1 to 5: from a window of rows to each target's lagged model and the network at lag 0."""

import statistics
from typing import NamedTuple

import numpy as np

from graphstream.numeric.cells import cells_of
from graphstream.svarm.constraints import Constraints, find_constraints
from graphstream.svarm.features.basis import Basis
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.instantaneous.network import Present, add_present_terms, fit_present
from graphstream.svarm.tracker.prepare import Series, prepare_series
from graphstream.svarm.tracker.sources import Sources, lagged_regression, prepare_sources
from graphstream.svarm.tracker.stepwise.changes import Changes, forget_changes, no_changes
from graphstream.svarm.tracker.stepwise.regression import Models, Regression
from graphstream.svarm.tracker.stepwise.selection import Selection, select, start_selection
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


class Fits(NamedTuple):
    """The models, before any lagged term is tested."""

    series: Series
    sources: Sources
    constraints: Constraints
    regression: Regression
    models: Models
    z_scores: Array  # the screen of the models' residuals
    changes: Changes
    present: Present

    @property
    def usual_count(self) -> float:
        """The median of the targets' effective numbers of rows, and at least 1."""
        return max(float(statistics.median(self.regression.counts.tolist())), 1.0)


def fit_models(values: Array, gaps: Array, options: Options) -> Fits:
    """Prepare, select, forget, and find and orient the links at lag 0."""
    series = prepare_series(values, gaps, options.lags, options.decay)
    constraints = find_constraints(values, series.centre, series.spread)
    sources = prepare_sources(
        series, options.lags, options.basis.table, options.prior, ~options.exogenous
    )
    regression = lagged_regression(series, sources, options.lags)
    if options.mixed:  # their tests use no sparse model, and more terms would only be unsteady
        regression = regression._replace(enough_terms=settings.STEADY_TERMS + 1)
    selection, changes = fit_lagged(regression, series.ages, options, options.exogenous)
    present = fit_present(
        series,
        sources,
        regression,
        selection,
        _present_prior(options, constraints),
        forgets_changes=options.forgets_changes,
        seeks_curves=options.instantaneous,
        mixed=options.mixed,
    )
    return Fits(series, sources, constraints, regression, *selection, changes, present)


def fit_lagged(
    regression: Regression, ages: Array, options: Options, controlled: Array
) -> tuple[Selection, Changes]:
    """Select each target's terms on the rows since its last change.

    The present values of the `controlled` nodes stand in the models of all that they may drive.
    """
    selection = start_selection(regression)
    causes, effects = cells_of((options.prior > 0) & controlled[:, None] & ~controlled)
    add_present_terms(selection.models, causes, effects, order=1)
    nodes = len(options.prior)
    select(regression, selection, np.arange(nodes))
    # Where it takes many terms to undo a mixing, their slopes trade off, and seem to change.
    terms = np.count_nonzero(selection.models.terms >= nodes, axis=1)
    unsteady = options.mixed and np.median(terms) > settings.STEADY_TERMS
    if options.forgets_changes and not unsteady:
        return selection, forget_changes(regression, selection, ages)
    return selection, no_changes(selection.models)


def _present_prior(options: Options, constraints: Constraints) -> Array:
    """The prior of the links among residuals. Without the redundant nodes, no fit is exact."""
    left_out = options.exogenous | constraints.redundant
    left_out[constraints.twins[:, 1]] = True
    prior: Array = options.prior * ~left_out * ~left_out[:, None]
    np.fill_diagonal(prior, 0)
    return prior
