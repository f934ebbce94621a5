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
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.regression import (
    Design,
    Models,
    Regression,
    make_design,
    nested_gains,
    no_models,
    noise_variance,
    residuals_of,
    shocks_of,
    sweep_in,
    sweep_out,
)
from graphstream.svarm.tracker.settings import (
    CANDIDATES,
    FEWEST_ROWS,
    MOST_TERMS,
    NOISE_FLOOR,
    ROWS_FOR_A_COLUMN,
    SCREEN_SLACK,
    STAY_SLACK,
)
from graphstream.typing import Array

# A score's variance counts as at least this share of what independence would give. Series that
# seldom move would otherwise look linked because they never move together.
_LEAST_VARIANCE = 0.5


class Selection(NamedTuple):
    """The models, and the screen of their residuals."""

    models: Models
    z_scores: Array  # (targets, lags + 1, functions, sources)


class Bars(NamedTuple):
    """The chi-squared statistics that 1, 2, ... functions must reach to enter a model."""

    new: Array
    kin: Array  # for a source that is in already, or for the target itself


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
    shape = (len(regression.responses), regression.lags + 1, functions, sources)
    return Selection(no_models(regression), np.zeros(shape, np.float32))


def select(regression: Regression, selection: Selection, targets: Array) -> None:
    """Choose these targets' terms, starting from the ones that they have."""
    functions = len(regression.features)
    entry = min(settings.LOOSEST_ENTRY, regression.false_entries / count_terms(regression))
    bars = Bars(chi_squared_bars(functions, entry), chi_squared_bars(functions, settings.KIN_ENTRY))

    def select_some(first: int, last: int) -> None:
        changing = targets[first:last]
        selection.z_scores[changing] = 0
        _revise(regression, selection, changing, bars, True)
        for rounds_left in reversed(range(settings.ROUNDS + 1)):
            selection.z_scores[changing] = screen(regression, selection.models.residuals, changing)
            if rounds_left:
                changing = changing[_revise(regression, selection, changing, bars, False)]
            if not len(changing):
                break

    cores.share(select_some, len(targets))


def screen(regression: Regression, residuals: Array, targets: Array, start: int = 0) -> Array:
    """The (targets, lags + 1, functions, sources) z-scores of features against residuals.

    Only the rows from `start` on count. Every function of a term takes the first one's variance.
    """
    functions, sources, stop = regression.features.shape
    roots = regression.roots[targets, start:]
    counts = np.minimum(regression.counts[targets], np.count_nonzero(roots, axis=1))
    scores = shocks_of(residuals[targets, start:], roots, counts)
    scores *= roots
    squares = np.square(scores)
    floor = _LEAST_VARIANCE * squares.sum(1, keepdims=True)
    features = regression.features.reshape(functions * sources, stop)
    features = features[:, start:]
    first_squares = np.square(features[:sources])
    floor = floor * _row_means(first_squares) + np.float32(1e-30)

    z_scores = np.zeros((len(targets), regression.lags + 1, functions, sources), np.float32)
    for lag in range(regression.first_lag, regression.lags + 1):
        rows = slice(regression.lags - lag, stop - start - lag)
        totals = (scores @ features[:, rows].T).reshape(len(targets), functions, sources)
        variances = np.maximum(squares @ first_squares[:, rows].T, floor)
        np.divide(totals, np.sqrt(variances)[:, None], out=z_scores[:, lag])
    return z_scores


def _row_means(rows: Array) -> Array:
    """As a product, which is several times as fast as NumPy's mean."""
    means: Array = rows @ np.full(rows.shape[1], 1 / rows.shape[1], rows.dtype)
    return means


@compiled
def best_orders(z_scores: Array, bars: Array) -> tuple[Array, Array]:
    """For each term of one target, its best margin over the bars, and the order that has it."""
    lags, functions, sources = z_scores.shape
    margins = np.full(lags * sources, -np.inf, np.float32)
    orders = np.ones(lags * sources, np.int32)
    totals = np.empty(sources, np.float32)
    for lag in range(lags):
        totals.fill(0)
        best = margins[lag * sources :]
        order = orders[lag * sources :]
        for function in range(functions):
            bar = np.float32(bars[function])
            scores = z_scores[lag, function]
            for source in range(sources):
                totals[source] += scores[source] * scores[source]
                if totals[source] - bar > best[source]:
                    best[source] = totals[source] - bar
                    order[source] = function + 1
    return margins, orders


@compiled
def _revise(
    regression: Regression, selection: Selection, targets: Array, bars: Bars, refit: bool
) -> Array:
    """One round of stepwise selection. Returns whether each target's model has changed."""
    models = selection.models
    changed = np.zeros(len(targets), np.bool_)
    no_others = np.empty((0, regression.roots.shape[1]), np.float32)
    for at, target in enumerate(targets):
        if regression.counts[target] < FEWEST_ROWS:
            continue
        terms, widths, orders = _candidates(regression, selection, target, bars)
        if not refit and _same(widths, orders):
            continue
        design = make_design(regression, target, terms, widths, regression.roots[target], no_others)
        for k in range(len(terms)):
            sweep_in(design, design.starts[k], design.starts[k] + orders[k])
        before = orders.copy()
        _grow(regression, target, design, terms, orders, bars)
        _prune(regression, target, design, terms, orders, bars)
        changed[at] = not _same(before, orders)
        if refit or changed[at]:
            _record(regression, target, design, terms, orders, models)
    return changed


@compiled
def _same(first: Array, second: Array) -> bool:
    for k in range(len(first)):  # noqa: SIM110, since numba has no generator expressions
        if first[k] != second[k]:
            return False
    return True


@compiled
def _candidates(
    regression: Regression, selection: Selection, target: int, bars: Bars
) -> tuple[Array, Array, Array]:
    """The chosen terms and the most promising others: their numbers, widths and present orders."""
    functions, sources, _ = regression.features.shape
    margins, suggested = best_orders(selection.z_scores[target], bars.new)
    terms = np.empty(MOST_TERMS + CANDIDATES, np.int64)
    widths = np.empty(len(terms), np.int64)
    orders = np.zeros(len(terms), np.int64)
    count = 0

    kin_bonus = bars.new[0] - bars.kin[0]
    handicaps = regression.handicaps[target].copy()
    for term in selection.models.terms[target]:
        if term >= 0:
            handicaps[term % sources] = regression.handicaps[target, term % sources] - kin_bonus
    for lag in range(regression.lags + 1):
        for source in range(sources):
            allowed = lag >= regression.first_lag
            margins[lag * sources + source] -= handicaps[source] if allowed else np.inf

    for k, term in enumerate(selection.models.terms[target]):
        if term >= 0:
            terms[count] = term
            orders[count] = selection.models.orders[target, k]
            widths[count] = functions if margins[term] > -SCREEN_SLACK else orders[count]
            margins[term] = -np.inf
            count += 1
    for _ in range(CANDIDATES):
        term = margins.argmax()
        if not margins[term] > -SCREEN_SLACK:
            break
        terms[count] = term
        widths[count] = functions if suggested[term] > 1 else 1
        margins[term] = -np.inf
        count += 1
    return terms[:count], widths[:count], orders[:count]


@compiled
def _bars_of(
    regression: Regression, target: int, terms: Array, orders: Array, k: int, bars: Bars
) -> tuple[Array, float]:
    """The bars that apply to candidate k, and its handicap."""
    sources = regression.features.shape[1]
    source = terms[k] % sources
    kin = source == target
    for other in range(len(terms)):
        kin |= other != k and orders[other] > 0 and terms[other] % sources == source
    return bars.kin if kin else bars.new, float(regression.handicaps[target, source])


@compiled
def _grow(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, bars: Bars
) -> None:
    """Add the functions that clear their bar by the most, until none does."""
    rows = regression.counts[target]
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
            limits, handicap = _bars_of(regression, target, terms, orders, k, bars)
            if orders[k]:
                limits = bars.kin
                handicap = 0.0
            total = 0.0
            for more, gain in enumerate(nested_gains(design, start, design.starts[k + 1])):
                total += gain / noise
                margin = total - limits[more] - handicap
                if margin > best_margin and more < room:
                    best_margin = margin
                    best = k
                    best_order = orders[k] + more + 1
        if best < 0:
            return
        orders[best] = best_order
        sweep_in(design, design.starts[best], design.starts[best] + best_order)


@compiled
def _prune(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, bars: Bars
) -> None:
    """Drop the terms that later ones have made needless, the weakest first."""
    first_term = regression.first_lag * regression.features.shape[1]
    while True:
        noise = noise_variance(design, regression.counts[target])
        worst_margin = -STAY_SLACK
        worst = -1
        for k in range(len(terms)):
            if orders[k] == 0 or terms[k] < first_term:
                continue
            limits, handicap = _bars_of(regression, target, terms, orders, k, bars)
            best_margin = -np.inf
            total = 0.0
            start = design.starts[k]
            for function, gain in enumerate(nested_gains(design, start, start + orders[k])):
                total += gain / noise
                best_margin = max(best_margin, total - limits[function] - handicap)
            if best_margin < worst_margin:
                worst_margin = best_margin
                worst = k
        if worst < 0:
            return
        sweep_out(design, design.starts[worst], design.starts[worst + 1])
        orders[worst] = 0


@compiled
def _record(
    regression: Regression, target: int, design: Design, terms: Array, orders: Array, models: Models
) -> None:
    """Write down the fit."""
    products = design.products
    noise = noise_variance(design, regression.counts[target])
    models.terms[target].fill(-1)
    models.orders[target].fill(0)
    models.slopes[target].fill(0)
    models.gains[target].fill(0)
    count = 0
    for k in range(len(terms)):
        if orders[k] == 0:
            continue
        start = design.starts[k]
        models.terms[target, count] = terms[k]
        models.orders[target, count] = orders[k]
        for function, gain in enumerate(nested_gains(design, start, start + orders[k])):
            if design.swept[start + function]:
                models.slopes[target, count, function] = products[start + function, -1]
                models.gains[target, count, function] = gain / noise
        count += 1
    for k in range(design.starts[0]):
        swept = design.swept[k]
        models.control_slopes[target, k] = products[k, -1] if swept else 0.0
        models.control_variances[target, k] = -products[k, k] * noise if swept else np.inf

    # What is left of an exact relation is rounding error, which would correlate with anything.
    exact = products[-1, -1] < NOISE_FLOOR * design.sizes[-1]
    weighted = residuals_of(design)
    root = regression.roots[target]
    residuals = models.residuals[target]
    for t in range(len(root)):
        if root[t] > 0:
            residuals[t] = 0 if exact else weighted[t] / root[t]
