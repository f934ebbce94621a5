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
    NOISE_FLOOR,
    ROWS_FOR_A_COLUMN,
    SCREEN_SLACK,
    STAY_SLACK,
)
from graphstream.svarm.tracker.stepwise.design import (
    Design,
    make_design,
    nested_gains,
    noise_variance,
    sweep_in,
    sweep_out,
    unexplained,
    weighted_columns,
)
from graphstream.svarm.tracker.stepwise.regression import Models, Regression, list_chosen, no_models
from graphstream.svarm.tracker.stepwise.screen import Margins, empty_margins, screen, write_margins
from graphstream.svarm.tracker.stepwise.vectors import add_multiple, copy_into
from graphstream.typing import Array


class Selection(NamedTuple):
    """The models, and the screen of their residuals."""

    models: Models
    z_scores: Array  # (targets, lags, functions, sources), from `first_lag` on


class Bars(NamedTuple):
    """The chi-squared statistics that 1, 2, ... functions must reach to enter a model."""

    new: Array
    kin: Array  # for a source that is in already, or for the target itself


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
    shape = (
        len(regression.responses),
        lags,
        functions,
        sources,
    )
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
    for some, functions in (targets[is_faint], slice(1)), (targets[~is_faint], slice(None)):
        if len(some):
            part = regression._replace(features=regression.features[functions])
            selection.z_scores[some, :, functions] = screen(part, models.residuals, some)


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
        _grow(regression, target, design, terms, orders, bars)
        _prune(regression, target, design, terms, orders, bars)
        changed[at] = not _same(before, orders)
        if refit or changed[at]:
            _record(regression, target, design, terms, orders, models)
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

    handicaps = margins.totals  # which are not needed any more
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


@in_place
def _is_kin(regression: Regression, target: int, terms: Array, orders: Array, k: int) -> bool:
    """Whether candidate k's source is the target itself, or has another term in the model."""
    sources = regression.features.shape[1]
    source = terms[k] % sources
    kin = source == target
    for other in range(len(terms)):
        kin |= other != k and orders[other] > 0 and terms[other] % sources == source
    return bool(kin)


@in_place
def _grow(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, bars: Bars
) -> None:
    """Add the functions that clear their bar by the most, until none does."""
    rows = regression.counts[target]
    handicaps = regression.handicaps[target]
    while True:
        noise = noise_variance(design, rows)
        room = rows / ROWS_FOR_A_COLUMN - design.starts[0]
        chosen = 0
        for order in orders:
            room -= order
            chosen += order > 0
        best_margin = 0.0
        best = -1
        best_order = 0
        for k in range(len(terms)):
            start = design.starts[k] + orders[k]
            if start == design.starts[k + 1] or (orders[k] == 0 and chosen == MOST_TERMS):
                continue
            is_kin = orders[k] > 0 or _is_kin(regression, target, terms, orders, k)
            limits = bars.kin if is_kin else bars.new
            handicap = 0.0 if orders[k] else handicaps[terms[k] % len(handicaps)]
            nested_gains(design, start, design.starts[k + 1])
            total = 0.0
            for more in range(design.starts[k + 1] - start):
                total += design.gains[more] / noise
                margin = total - limits[more] - handicap
                if margin > best_margin and more < room:
                    best_margin = margin
                    best = k
                    best_order = orders[k] + more + 1
        if best < 0:
            return
        orders[best] = best_order
        sweep_in(design, design.starts[best], design.starts[best] + best_order)


@in_place
def _prune(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, bars: Bars
) -> None:
    """Drop the terms that later ones have made needless, the weakest first."""
    handicaps = regression.handicaps[target]
    first_term = regression.first_lag * len(handicaps)
    while True:
        noise = noise_variance(design, regression.counts[target])
        worst_margin = -STAY_SLACK
        worst = -1
        for k in range(len(terms)):
            if orders[k] == 0 or terms[k] < first_term:
                continue
            is_kin = _is_kin(regression, target, terms, orders, k)
            limits = bars.kin if is_kin else bars.new
            handicap = handicaps[terms[k] % len(handicaps)]
            nested_gains(design, design.starts[k], design.starts[k] + orders[k])
            best_margin = -np.inf
            total = 0.0
            for function in range(orders[k]):
                total += design.gains[function] / noise
                best_margin = max(best_margin, total - limits[function] - handicap)
            if best_margin < worst_margin:
                worst_margin = best_margin
                worst = k
        if worst < 0:
            return
        sweep_out(design, design.starts[worst], design.starts[worst + 1])
        orders[worst] = 0


@in_place
def _record(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, models: Models
) -> None:
    """Write down the fit. The design is used up."""
    products = design.products
    noise = noise_variance(design, regression.counts[target])
    for place in range(MOST_TERMS):
        models.terms[target, place] = -1
        models.orders[target, place] = 0
        for function in range(models.slopes.shape[2]):
            models.slopes[target, place, function] = 0
            models.gains[target, place, function] = 0
    count = 0
    for k in range(len(terms)):
        if orders[k] == 0:
            continue
        start = design.starts[k]
        models.terms[target, count] = terms[k]
        models.orders[target, count] = orders[k]
        nested_gains(design, start, start + orders[k])
        for function in range(orders[k]):
            if design.swept[start + function]:
                models.slopes[target, count, function] = products[start + function, -1]
                models.gains[target, count, function] = design.gains[function] / noise
        count += 1
    for k in range(design.starts[0]):
        swept = design.swept[k]
        models.control_slopes[target, k] = products[k, -1] if swept else 0.0
        models.control_variances[target, k] = -products[k, k] * noise if swept else np.inf

    # What is left of an exact relation is rounding error, which would correlate with anything.
    exact = products[-1, -1] < NOISE_FLOOR * design.sizes[-1]
    weighted = design.columns[-1]
    unexplained(design, len(products) - 1, weighted)
    root = regression.roots[target]
    residuals = models.residuals[target]
    for t in range(len(root)):
        if root[t] > 0:
            residuals[t] = 0 if exact else weighted[t] / root[t]
