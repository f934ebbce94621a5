"""Stage 2. Choose each target's terms, and how many functions each needs.

This is iterated sure independence screening (Fan and Lv, 2008). One product of the features with
the residuals finds candidates for all targets at once. Stepwise least squares then decides among
them, and the targets whose models changed are screened again. No Gram matrix of all the features is
ever formed.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from graphstream.numeric import cores
from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.settings import (
    CANDIDATES,
    FEWEST_ROWS,
    MOST_TERMS,
    SCREEN_SLACK,
)
from graphstream.svarm.tracker.stepwise.design import (
    make_design,
    sweep_in,
    weighted_columns,
)
from graphstream.svarm.tracker.stepwise.margins import Margins, empty_margins, write_margins
from graphstream.svarm.tracker.stepwise.regression import Models, Regression, list_chosen, no_models
from graphstream.svarm.tracker.stepwise.screen import screen
from graphstream.svarm.tracker.stepwise.steps import Bars, grow, prune, record_fit
from graphstream.svarm.tracker.stepwise.vectors import add_multiple, copy_into
from graphstream.typing import Array


class Selection(NamedTuple):
    """The models, and the screen of their residuals."""

    models: Models
    z_scores: Array  # (targets, lags, functions, sources), from `first_lag` on


class _Candidates(NamedTuple):
    """The terms of one target's design."""

    terms: Array
    widths: Array  # the functions that are tried
    orders: Array  # and those that are in the model


def order_shares(functions: int) -> Array:
    """The share of a term's error rate that goes to the test of its first 1, 2, ... functions."""
    shares = settings.ORDER_SHARES[:functions].copy()
    shares[-1] = max(shares[-1], settings.ORDER_SHARES[-1])
    normalised: Array = shares / shares.sum()
    return normalised


@functools.lru_cache(maxsize=64)
def chi_squared_bars(functions: int, p_value: float) -> Array:
    """The statistics of 1, 2, ... functions at which a term has this p-value."""
    bars: Array = chdtri(np.arange(1, functions + 1), p_value * order_shares(functions))
    return bars


def count_terms(regression: Regression) -> int:
    """How many terms each target chooses from."""
    return max((regression.lags + 1 - regression.first_lag) * regression.features.shape[1], 1)


def start_selection(regression: Regression) -> Selection:
    """A selection without terms, for `select` to fill."""
    functions, sources, _ = regression.features.shape
    lags = regression.lags + 1 - regression.first_lag
    shape = len(regression.responses), lags, functions, sources
    return Selection(no_models(regression), np.zeros(shape, np.float32))


def select(regression: Regression, selection: Selection, targets: Array) -> None:
    """Choose these targets' terms, starting from the ones that they have."""
    functions = len(regression.features)
    entry = min(settings.LOOSEST_ENTRY, regression.false_entries / count_terms(regression))
    bars = Bars(chi_squared_bars(functions, entry), chi_squared_bars(functions, settings.KIN_ENTRY))

    def select_some(first: int, last: int) -> None:
        changing = targets[first:last]
        margins = empty_margins(selection.z_scores)
        _revise(regression, selection, changing, bars, margins, True)
        selection.z_scores[changing] = screen(regression, selection.models.residuals, changing)
        for _ in range(settings.ROUNDS):
            changing = changing[_revise(regression, selection, changing, bars, margins, False)]
            if not len(changing):
                break
            _screen_again(regression, selection, changing)

    cores.share(select_some, len(targets))


def _screen_again(regression: Regression, selection: Selection, targets: Array) -> None:
    """Renew the z-scores of changed models. A few faint lines leave those of the curves alone."""
    models = selection.models
    explained = models.gains[targets].sum((1, 2)) / regression.counts[targets]
    is_faint = (explained < settings.FAINT) & (models.orders[targets].max(1) == 1)
    if len(faint := targets[is_faint]):
        lines = regression._replace(features=regression.features[:1])
        selection.z_scores[faint, :, :1] = screen(lines, models.residuals, faint)
    if len(others := targets[~is_faint]):
        selection.z_scores[others] = screen(regression, models.residuals, others)


@compiled
def _revise(
    regression: Regression,
    selection: Selection,
    targets: Array,
    bars: Bars,
    margins: Margins,
    refit: bool,
) -> Array:
    """One round of stepwise selection. Returns whether each target's model has changed.

    With `refit`, no new terms are tried, since the screen is not yet of these models.
    """
    models = selection.models
    changed = np.zeros(len(targets), np.bool_)
    no_others = np.empty((0, regression.roots.shape[1]), np.float32)
    room = np.empty((3, MOST_TERMS + CANDIDATES), np.int64)
    listed = _Candidates(room[0], room[1], room[2])
    for at, target in enumerate(targets):
        if regression.counts[target] < FEWEST_ROWS:
            continue
        count = list_chosen(models, target, listed.terms, listed.orders)
        for k in range(count):
            listed.widths[k] = listed.orders[k]
        if not refit:
            write_margins(selection.z_scores[target], bars.new, margins)
            count = _add_candidates(regression, target, margins, bars, listed, count)
        terms = listed.terms[:count]
        widths = listed.widths[:count]
        orders = listed.orders[:count]
        if not refit and _same(widths, orders):
            continue
        root = regression.roots[target]
        columns, starts = weighted_columns(regression, target, terms, widths, root, no_others)
        design = make_design(columns, starts, slice(0, len(root)))
        for k in range(len(terms)):
            sweep_in(design, design.starts[k], design.starts[k] + orders[k])
        before = orders.copy()
        grow(regression, target, design, terms, orders, bars)
        prune(regression, target, design, terms, orders, bars)
        changed[at] = not _same(before, orders)
        if refit or changed[at]:
            record_fit(regression, target, design, terms, orders, models)
    return changed


@in_place
def _same(first: Array, second: Array) -> bool:
    for k in range(len(first)):  # noqa: SIM110, since numba has no generator expressions
        if first[k] != second[k]:
            return False
    return True


@in_place
def _add_candidates(
    regression: Regression, target: int, margins: Margins, bars: Bars, out: _Candidates, chosen: int
) -> int:
    """Widen the `chosen` terms that promise more, and list the most promising others after them.

    Returns how many terms there are in all.
    """
    functions, sources, _ = regression.features.shape
    first_term = regression.first_lag * sources  # the screen's numbers start there
    selected = 0
    for term in out.terms[:chosen]:
        selected += term >= first_term
    if selected >= regression.enough_terms:
        return chosen

    handicaps = margins.scratch
    copy_into(handicaps, regression.handicaps[target])
    kin_bonus = bars.new[0] - bars.kin[0]
    for term in out.terms[:chosen]:
        handicaps[term % sources] = regression.handicaps[target, term % sources] - kin_bonus
    for start in range(0, len(margins.best), sources):
        add_multiple(margins.best[start : start + sources], -1.0, handicaps)

    for k in range(chosen):
        at = out.terms[k] - first_term
        if at >= 0:
            if margins.best[at] > -SCREEN_SLACK:
                out.widths[k] = functions
            margins.best[at] = -np.inf
    count = chosen + _most_promising(margins.best, out.terms[chosen : chosen + CANDIDATES])
    for k in range(chosen, count):
        out.widths[k] = functions if margins.orders[out.terms[k]] > 1 else 1
        out.orders[k] = 0
        out.terms[k] += first_term
    return count


@in_place
def _most_promising(margins: Array, out: Array) -> int:
    """Write the positions of the best margins that earn a trial, best first. Returns how many."""
    count = 0
    bar = np.float32(-SCREEN_SLACK)
    for term in range(len(margins)):
        if margins[term] > bar:
            count = min(count + 1, len(out))
            place = count - 1
            while place > 0 and margins[out[place - 1]] < margins[term]:
                out[place] = out[place - 1]
                place -= 1
            out[place] = term
            if count == len(out):
                bar = margins[out[-1]]
    return count
