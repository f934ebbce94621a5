"""Runs the tracker's stages on a window of rows. The result depends on nothing else."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from graphstream.svarm.tracker import ranking
from graphstream.svarm.tracker.fitting import Fits, Options, fit_models
from graphstream.svarm.tracker.lagged import context, mixing
from graphstream.svarm.tracker.lagged.terms import Tests, test_terms
from graphstream.typing import Array


class Evidence(NamedTuple):
    """What is known of the lagged terms, before a false discovery rate says what to assert."""

    p_values: Array  # (targets, terms)
    orders: Array  # (targets, terms) the number of functions that shows each term best
    tests: Tests
    test_more: Callable[[Array], Tests]  # of further terms, by their (targets, terms) widths
    scores: Array  # (source, target)
    kernel_weights: Array


def estimate(values: Array, gaps: Array, options: Options) -> tuple[Fits, Evidence]:
    """Fit, test and rank."""
    fits = fit_models(values, gaps, options)
    evidence = _weigh_mixtures(fits, options) if options.mixed else _weigh(fits, options)
    evidence.scores[options.silent] = 0
    return fits, evidence


def _weigh(fits: Fits, options: Options) -> Evidence:
    nodes = len(options.prior)
    expectations = context.expected_values(fits)
    if options.basis.straight:
        fits.z_scores[:, :, 0, :nodes] = context.screen_news(fits, expectations.values)
    p_values, orders, widths = context.shortlist(fits)
    held = context.make_context(fits, options, expectations, widths)
    test = partial(test_terms, fits.regression, fits.models, held)
    tests = test(widths)
    p_values[tests.targets, tests.terms] = tests.p_values
    return Evidence(p_values, orders, tests, test, *ranking.rank(fits, tests, options))


def _weigh_mixtures(fits: Fits, options: Options) -> Evidence:
    """The screen and the usual ranking know nothing of mixing, so only the tests count."""
    nodes = len(options.prior)
    _, orders, widths = context.shortlist(fits)
    held = context.make_context(fits, options, context.expected_values(fits), widths)
    test = partial(test_terms, fits.regression, fits.models, held)
    tests = mixing.test_mixtures(fits, options.exogenous, widths, test)
    p_values = np.ones(widths.shape)
    p_values[tests.targets, tests.terms] = tests.p_values
    by_lag = p_values.reshape(nodes, options.lags + 1, -1)[:, 1:, :nodes]
    scores = np.abs(np.log(by_lag.min(1).T))
    _, kernel_weights = ranking.lagged_odds(fits, options)
    return Evidence(p_values, orders, tests, test, scores, kernel_weights)
