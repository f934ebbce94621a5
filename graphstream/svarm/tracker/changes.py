"""Stage 3. Forget the rows of each target that come before a change in what drives it.

Each model, with any term that shows only in the latest rows, is fitted on both sides of a grid of
times, and its slopes are compared (Chow, 1960). Real effects wax and wane, so a difference counts
only if the effect all but vanishes on one side. Other targets keep their rows.
"""

from typing import NamedTuple

import numpy as np

from graphstream.numeric import cores
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.prepare import effective_rows
from graphstream.svarm.tracker.regression import (
    Design,
    Models,
    Regression,
    cross_products,
    dot,
    fit_controls,
    make_design,
    noise_variance,
    residuals_of,
    sweep,
    sweep_in,
)
from graphstream.svarm.tracker.selection import (
    Selection,
    best_orders,
    chi_squared_bars,
    count_terms,
    screen,
    select,
)
from graphstream.svarm.tracker.settings import (
    CHANGE_GRID,
    CHANGE_HINT,
    CHANGE_RATIO,
    CHANGE_REACH,
    CHANGE_SUPPORT,
    CORRELATION_TIMES,
    DRIFT_ROWS,
    EPISODE_ROWS,
    FORGIVEN,
    MOST_TERMS,
    QUIETEST_SIDE,
    ROWS_FOR_A_COLUMN,
    SHORTEST_REGIME,
)
from graphstream.typing import Array


class Changes(NamedTuple):
    """What was forgotten."""

    starts: Array  # (targets,) the first row that each keeps
    earlier_terms: Array  # (targets, MOST_TERMS): the terms that were chosen on all the rows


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
    bars = chi_squared_bars(len(regression.features), p_value)
    statistics = np.full(len(targets), np.nan)
    rows = np.zeros(len(targets), np.int64)

    def search(first: int, last: int) -> None:
        some = slice(first, last)
        recent = screen(regression, models.residuals, targets[some], recent_start)
        _search(regression, models, targets[some], recent, bars, statistics[some], rows[some])

    cores.share(search, len(targets))
    return statistics, rows


@compiled
def _search(
    regression: Regression,
    models: Models,
    targets: Array,
    recent: Array,
    bars: Array,
    statistics: Array,
    rows: Array,
) -> None:
    sources = regression.features.shape[1]
    no_others = np.empty((0, regression.roots.shape[1]), np.float32)
    terms = np.empty(MOST_TERMS + 1, np.int64)
    widths = np.empty(MOST_TERMS + 1, np.int64)
    for at, target in enumerate(targets):
        chosen = 0
        while chosen < MOST_TERMS and models.terms[target, chosen] >= 0:
            terms[chosen] = models.terms[target, chosen]
            widths[chosen] = models.orders[target, chosen]
            chosen += 1
        terms[chosen], widths[chosen] = _newest_term(
            regression, target, terms[:chosen], recent[at], bars
        )
        count = chosen + (terms[chosen] >= 0)
        of_others = terms[:count] % sources != target
        if of_others.any():
            root = regression.roots[target]
            design = make_design(regression, target, terms[:count], widths[:count], root, no_others)
            # Links at lag 0 swell in every crisis, and are none the less there afterwards.
            is_lagged = regression.lags > 0
            statistics[at], rows[at] = strongest_break(design, root, of_others, is_lagged)


@compiled
def _newest_term(
    regression: Regression, target: int, chosen: Array, recent: Array, bars: Array
) -> tuple[int, int]:
    """The term outside the model that shows best in the latest rows, or −1; and its order."""
    sources = regression.features.shape[1]
    margins, orders = best_orders(recent, bars)
    for term in chosen:
        margins[term] = -np.inf
    best = -1
    best_margin = 0.0
    for term in range(len(margins)):
        if margins[term] > best_margin and regression.handicaps[target, term % sources] < np.inf:
            best = term
            best_margin = margins[term]
    return best, int(orders[best])


@compiled
def strongest_break(
    design: Design, root: Array, compared: Array, seeks_episodes: bool
) -> tuple[float, int]:
    """The evidence for the likeliest break in the `compared` terms, and the first row after it.

    The rows after a time are compared with all the rows before it. With `seeks_episodes` they are
    also compared with the rows just before it, or an effect that came and went would be diluted.
    """
    usable = np.flatnonzero(root)
    shortest = _shortest_regime(design)
    _bound_influence(design, len(usable))

    # Times count usable rows. The grid is fine near the end, where a change is news, and the start.
    times = [len(usable)]
    later = [cross_products(design.columns, 0, 0)]  # of the rows from each time on
    while times[-1] > 0:
        step = int(CHANGE_GRID * min(times[-1], len(usable) - times[-1]))
        step = min(step, EPISODE_ROWS) if seeks_episodes else step
        time = times[-1] - (step if len(times) > 1 else shortest)
        time = time if time >= shortest else 0
        stop = usable[times[-1] - 1] + 1
        later.append(later[-1] + cross_products(design.columns, usable[time], stop))
        times.append(time)

    best_evidence = CHANGE_HINT / 2  # a break that lies between two times of the grid shows less
    best = best_start = 0
    for at in range(1, len(times) - 1):
        later_fit = _fit_rows(design, later[at].copy(), later[-1])
        for start in range(at + 1, len(times)):
            before = times[at] - times[start]
            is_episode = seeks_episodes and EPISODE_ROWS / 2 < before < 2.5 * EPISODE_ROWS
            if times[start] == 0 or is_episode:
                earlier_fit = _fit_rows(design, later[start] - later[at], later[-1])
                after = len(usable) - times[at]
                evidence = _compare(earlier_fit, later_fit, before, after, compared)
                if evidence > best_evidence:
                    best_evidence = evidence
                    best = at
                    best_start = start
    if best == 0:
        return 0.0, 0

    spanned = later[best_start]
    earlier_fit = _fit_rows(design, spanned - later[best], later[-1])
    later_fit = _fit_rows(design, later[best], later[-1])
    usable = usable[times[best_start] :]
    before = _best_switch(earlier_fit, later_fit, usable, shortest)
    if before == 0:
        return 0.0, 0
    since = cross_products(design.columns, usable[before], len(root))
    earlier_fit = _fit_rows(design, spanned - since, spanned)
    later_fit = _fit_rows(design, since, spanned)
    return _compare(earlier_fit, later_fit, before, len(usable) - before, compared), usable[before]


@compiled
def _shortest_regime(design: Design) -> int:
    """The rows that each side needs: enough for the fit, and for each source to cover its range.

    A smooth source keeps to a narrow range for long, where its effect may hide without having gone.
    """
    shortest = max(SHORTEST_REGIME, ROWS_FOR_A_COLUMN * len(design.columns))
    for start in design.starts[:-1]:
        column = design.columns[start]
        correlation = dot(column[1:], column[:-1]) / max(design.sizes[start], 1e-30)
        correlation_time = (1 + correlation) / max(1 - correlation, 1e-6)
        shortest = max(shortest, int(CORRELATION_TIMES * correlation_time))
    return shortest


@compiled
def _best_switch(earlier_fit: Design, later_fit: Design, rows: Array, shortest: int) -> int:
    """After how many of these rows a switch between two fits leaves the least error.

    It is 0 unless each fit's gain over the other is spread over many rows, not due to a wild few.
    """
    earlier_errors = residuals_of(earlier_fit)
    later_errors = residuals_of(later_fit)
    gains = np.zeros(len(rows) + 1)  # of the later fit, summed from each row on
    squares = np.zeros(len(rows) + 1)
    best = 0
    for at in range(len(rows) - 1, -1, -1):
        gain = earlier_errors[rows[at]] ** 2 - later_errors[rows[at]] ** 2
        gains[at] = gains[at + 1] + gain
        squares[at] = squares[at + 1] + gain * gain
        if shortest <= at <= len(rows) - shortest and gains[at] > gains[best]:
            best = at  # until then it is 0, whose sum is not yet written
    later_holds = gains[best] > CHANGE_SUPPORT * np.sqrt(squares[best])
    earlier_holds = gains[best] - gains[0] > CHANGE_SUPPORT * np.sqrt(squares[0] - squares[best])
    return best if later_holds and earlier_holds else 0


@compiled
def _bound_influence(design: Design, rows: int) -> None:
    """Scale each row down until none of its values is wild, so that no few rows make a break."""
    largest = np.full(design.columns.shape[1], CHANGE_REACH, np.float32)
    for k in range(design.starts[0], len(design.columns)):
        column = design.columns[k]
        scale = np.float32(np.sqrt(rows / max(design.sizes[k], 1e-30)))
        for t in range(len(column)):
            largest[t] = max(largest[t], abs(column[t]) * scale)
    shares = np.float32(CHANGE_REACH) / largest
    for column in design.columns:
        for t in range(len(column)):
            column[t] *= shares[t]


@compiled
def _fit_rows(design: Design, products: Array, whole: Array) -> Design:
    """The fit of all the terms on some rows, from their cross-products."""
    fit = fit_controls(design.columns, design.starts, products)
    for column in range(len(whole)):  # a difference of sums is only about as exact as the whole is
        fit.sizes[column] = max(fit.sizes[column], whole[column, column] / 16)
    sweep_in(fit, 0, design.starts[-1])
    return fit


@compiled
def _compare(earlier: Design, later: Design, before: int, after: int, compared: Array) -> float:
    """The Wald statistics, beyond chance, of the terms that all but vanish on one side."""
    inflation = max(before * after / (before + after) / DRIFT_ROWS, 1.0)
    noises = noise_variance(earlier, before), noise_variance(later, after)
    least_noise = QUIETEST_SIDE * max(noises)
    earlier_noise = inflation * max(noises[0], least_noise)
    later_noise = inflation * max(noises[1], least_noise)
    evidence = 0.0
    for term in range(len(compared)):
        # The covariance of the change in the term's slopes, bordered by the old and the new slopes.
        start = earlier.starts[term]
        width = earlier.starts[term + 1] - start
        block = np.zeros((width + 2, width + 2))
        for a in range(width):
            for b in range(width):
                block[a, b] = -earlier.products[start + a, start + b] * earlier_noise
                block[a, b] -= later.products[start + a, start + b] * later_noise
            block[a, -2] = block[-2, a] = earlier.products[start + a, -1]
            block[a, -1] = block[-1, a] = later.products[start + a, -1]
        degrees = 0
        for a in range(width):
            if earlier.swept[start + a] and later.swept[start + a] and block[a, a] > 0:
                sweep(block, a)
                degrees += 1
        earlier_size = -block[-2, -2]
        later_size = -block[-1, -1]
        overlap = -block[-2, -1]
        statistic = earlier_size + later_size - 2 * overlap
        if compared[term] and CHANGE_RATIO * overlap < max(earlier_size, later_size):
            evidence += max(statistic - FORGIVEN * degrees, 0.0)
    return evidence
