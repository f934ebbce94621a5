"""Stage 3. Forget the rows of each target that come before a change in what drives it.

Each model is searched for a break, with any term that shows only in the latest rows. The targets
that have none keep their rows.
"""

from typing import NamedTuple

import numpy as np

from graphstream.numeric import cores
from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.settings import MOST_TERMS, SHORTEST_REGIME
from graphstream.svarm.tracker.stepwise.breaks import strongest_break
from graphstream.svarm.tracker.stepwise.design import weighted_columns
from graphstream.svarm.tracker.stepwise.margins import Margins, empty_margins, write_margins
from graphstream.svarm.tracker.stepwise.regression import (
    Models,
    Regression,
    effective_rows,
    list_chosen,
)
from graphstream.svarm.tracker.stepwise.screen import screen
from graphstream.svarm.tracker.stepwise.selection import (
    Selection,
    chi_squared_bars,
    count_terms,
    select,
)
from graphstream.typing import Array


class Changes(NamedTuple):
    """What was forgotten."""

    starts: Array  # (targets,) the first row that each keeps
    earlier_terms: Array  # (targets, MOST_TERMS): the terms that were chosen on all the rows


class _Terms(NamedTuple):
    """One term for each of some targets."""

    numbers: Array  # or −1 for none
    orders: Array


def forget_changes(regression: Regression, selection: Selection, ages: Array) -> Changes:
    """Zero each target's weights before its last change, and select its terms again."""
    changes = no_changes(selection.models)
    starts = changes.starts
    targets = np.arange(len(starts))
    for _ in range(settings.MOST_CHANGES):
        targets = targets[regression.counts[targets] >= 2 * SHORTEST_REGIME]
        statistics, rows = find_breaks(regression, selection.models, targets)
        broken = statistics > settings.CHANGE_BAR
        if regression.lags:  # at lag 0, every crisis gives hints everywhere
            _join_common_break(statistics, rows, broken)
        targets = targets[broken]
        if not len(targets):
            break
        starts[targets] = rows[broken]
        regression.roots[targets] *= np.arange(len(ages)) >= starts[targets, None]
        regression.counts[targets] = effective_rows(regression.roots[targets], ages)
        select(regression, selection, targets)
    return changes


def no_changes(models: Models) -> Changes:
    """Every target keeps all its rows."""
    return Changes(np.zeros(len(models.terms), np.int64), models.terms.copy())


def _join_common_break(statistics: Array, rows: Array, broken: Array) -> None:
    """When most driven targets hint at a break at one time, all those hints count, at that time.

    When nearly all do, the rest have more likely changed unseen than stayed the same.
    """
    driven = ~np.isnan(statistics)
    hinting = statistics > settings.CHANGE_HINT
    if hinting.sum() < settings.FEWEST_CHANGED or not broken.any():
        return
    common = np.sort(rows[hinting])[hinting.sum() // 2]
    agreeing = hinting & (np.abs(rows - common) <= SHORTEST_REGIME)
    if agreeing.sum() < max(settings.FEWEST_CHANGED, driven.sum() / 2):
        return
    if hinting.sum() > settings.NEARLY_ALL * driven.sum():
        agreeing = driven
    rows[agreeing & ~(broken & (rows > common + SHORTEST_REGIME))] = common  # a later one stands
    broken |= agreeing


def find_breaks(regression: Regression, models: Models, targets: Array) -> tuple[Array, Array]:
    """Each target's largest chi-squared statistic of a break, and the first row after it.

    The statistic is NaN for a target that no other series drives.
    """
    recent_start = max(regression.roots.shape[1] - settings.RECENT_ROWS, 0)
    p_value = settings.FALSE_NOVELTIES / count_terms(regression)
    smoothest = regression._replace(features=regression.features[: settings.GLANCED_FUNCTIONS])
    bars = chi_squared_bars(len(smoothest.features), p_value)
    statistics = np.full(len(targets), np.nan)
    rows = np.zeros(len(targets), np.int64)

    def search(first: int, last: int) -> None:
        some = slice(first, last)
        recent = screen(smoothest, models.residuals, targets[some], recent_start)
        newest = _Terms(np.full(len(recent), -1), np.ones(len(recent), np.int64))
        margins = empty_margins(recent)
        _write_newest(regression, models.terms, targets[some], recent, bars, margins, newest)
        _search(regression, models, targets[some], newest, statistics[some], rows[some])

    cores.share(search, len(targets))
    return statistics, rows


@compiled
def _search(
    regression: Regression,
    models: Models,
    targets: Array,
    newest: _Terms,
    statistics: Array,
    rows: Array,
) -> None:
    sources = regression.features.shape[1]
    no_others = np.empty((0, regression.roots.shape[1]), np.float32)
    terms = np.empty(MOST_TERMS + 1, np.int64)
    widths = np.empty(MOST_TERMS + 1, np.int64)
    of_others = np.empty(MOST_TERMS + 1, np.bool_)
    for at, target in enumerate(targets):
        count = list_chosen(models, target, terms, widths)
        terms[count] = newest.numbers[at]
        widths[count] = newest.orders[at]
        count += terms[count] >= 0
        is_driven = False
        for k in range(count):
            of_others[k] = terms[k] % sources != target
            is_driven |= of_others[k]
        if is_driven:
            root = regression.roots[target]
            columns, starts = weighted_columns(
                regression, target, terms[:count], widths[:count], root, no_others
            )
            is_lagged = regression.lags > 0
            statistics[at], rows[at] = strongest_break(columns, starts, root, of_others, is_lagged)


@in_place
def _write_newest(
    regression: Regression,
    chosen: Array,
    targets: Array,
    recent: Array,
    bars: Array,
    margins: Margins,
    out: _Terms,
) -> None:
    """Write the term outside each model that best passes the bars in the latest rows, if any."""
    sources = regression.features.shape[1]
    first_term = regression.first_lag * sources  # the screen's numbers start there
    for at, target in enumerate(targets):
        write_margins(recent[at], bars, margins)
        for term in chosen[target]:
            if term >= first_term:
                margins.best[term - first_term] = -np.inf
        best = np.float32(0)
        for term in range(len(margins.best)):
            if margins.best[term] > best and regression.handicaps[target, term % sources] < np.inf:
                best = margins.best[term]
                out.numbers[at] = first_term + term
                out.orders[at] = margins.orders[term]
