"""Stage 3. Forget the rows of each target that come before a change in what drives it.

Each model, with any term that shows only in the latest rows, is fitted on both sides of a grid of
times, and its slopes are compared (Chow, 1960). Real effects wax and wane, so a difference counts
only if the effect all but vanishes on one side. Other targets keep their rows.
"""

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
    fit_controls,
    make_design,
    noise_variance,
    residuals_of,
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
    DRIFT_ROWS,
    FORGIVEN,
    MOST_TERMS,
    ROWS_FOR_A_COLUMN,
    SHORTEST_REGIME,
)
from graphstream.typing import Array


def forget_changes(regression: Regression, selection: Selection, ages: Array) -> Array:
    """Zero each target's weights before its last change, and select its terms again.

    Returns the first row that each target keeps.
    """
    starts = np.zeros(len(regression.counts), np.int64)
    targets = np.arange(len(starts))
    for _ in range(settings.MOST_CHANGES):
        targets = targets[regression.counts[targets] >= 2 * SHORTEST_REGIME]
        statistics, rows = find_breaks(regression, selection.models, targets)
        broken = statistics > settings.CHANGE_BAR
        _join_common_break(statistics, rows, broken)
        targets = targets[broken]
        if not len(targets):
            break
        starts[targets] = rows[broken]
        regression.roots[targets] *= np.arange(len(ages)) >= starts[targets, None]
        regression.counts[targets] = effective_rows(regression.roots[targets], ages)
        select(regression, selection, targets)
    return starts


def _join_common_break(statistics: Array, rows: Array, broken: Array) -> None:
    """When most of the network hints at a break at one time, all those hints count, at that time.

    When nearly all of it does, the rest has more likely changed unseen than stayed the same.
    """
    hinting = statistics > settings.CHANGE_HINT
    if broken.sum() < settings.FEWEST_CHANGED:
        return
    common = np.sort(rows[broken])[broken.sum() // 2]
    agreeing = hinting & (np.abs(rows - common) <= 2 * SHORTEST_REGIME)
    if agreeing.mean() > settings.NEARLY_ALL:
        agreeing[:] = True
    if agreeing.mean() > 0.5:
        broken |= agreeing
        rows[agreeing] = common


def find_breaks(regression: Regression, models: Models, targets: Array) -> tuple[Array, Array]:
    """Each target's largest chi-squared statistic of a break, and the first row after it."""
    recent_start = max(regression.roots.shape[1] - settings.RECENT_ROWS, 0)
    p_value = settings.FALSE_NOVELTIES / count_terms(regression)
    bars = chi_squared_bars(len(regression.features), p_value)
    statistics = np.zeros(len(targets))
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
            statistics[at], rows[at] = strongest_break(design, root, of_others)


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
def strongest_break(design: Design, root: Array, compared: Array) -> tuple[float, int]:
    """The evidence for the likeliest break in the `compared` terms, and the first row after it."""
    usable = np.flatnonzero(root)
    shortest = max(SHORTEST_REGIME, ROWS_FOR_A_COLUMN * len(design.columns))
    _bound_influence(design, len(usable))
    whole = cross_products(design.columns, 0, len(root))

    # The grid is fine near the end, where a change is news, and near the start.
    later = np.zeros_like(whole)
    stop = len(root)
    best_evidence = CHANGE_HINT / 2  # a break that lies between two times of the grid shows less
    best = 0
    after = shortest
    while after <= len(usable) - shortest:
        before = len(usable) - after
        later += cross_products(design.columns, usable[before], stop)
        stop = usable[before]
        sides = _fit_sides(design, whole, later)
        evidence = _compare(sides, before, after, compared)
        if evidence > best_evidence:
            best_evidence = evidence
            best = before
        after += int(CHANGE_GRID * min(after, before))
    if best == 0:
        return 0.0, 0

    # The break lies where changing from the earlier fit to the later one leaves the least error.
    later = cross_products(design.columns, usable[best], len(root))
    earlier_fit, later_fit = _fit_sides(design, whole, later)
    gains = residuals_of(earlier_fit) ** 2 - residuals_of(later_fit) ** 2
    total = best_total = 0.0
    for before in range(len(usable) - 1, shortest - 1, -1):
        total += gains[usable[before]]
        if total > best_total and len(usable) - before >= shortest:
            best_total = total
            best = before
    row = usable[best]
    if not (_is_steady(gains[row:]) and _is_steady(-gains[:row])):
        return 0.0, 0
    sides = _fit_sides(design, whole, cross_products(design.columns, row, len(root)))
    return _compare(sides, best, len(usable) - best, compared), row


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
def _fit_sides(design: Design, whole: Array, later: Array) -> tuple[Design, Design]:
    """The fits of all the terms before and after a time, from the rows' cross-products."""
    earlier_fit = fit_controls(design.columns, design.starts, whole - later)
    later_fit = fit_controls(design.columns, design.starts, later.copy())
    for fit in earlier_fit, later_fit:
        # A difference of sums is only as exact as the whole is.
        for column in range(len(whole)):
            fit.sizes[column] = max(fit.sizes[column], whole[column, column] / 16)
        sweep_in(fit, 0, design.starts[-1])
    return earlier_fit, later_fit


@compiled
def _compare(sides: tuple[Design, Design], before: int, after: int, compared: Array) -> float:
    """The Wald statistics, beyond chance, of the terms that all but vanish on one side."""
    earlier, later = sides
    earlier_noise = noise_variance(earlier, before)
    later_noise = noise_variance(later, after)
    inflation = max(before * after / (before + after) / DRIFT_ROWS, 1.0)
    evidence = 0.0
    for term in range(len(compared)):
        statistic = -FORGIVEN
        earlier_size = later_size = overlap = 0.0
        for k in range(earlier.starts[term], earlier.starts[term + 1]):
            if earlier.swept[k] and later.swept[k]:
                old = earlier.products[k, -1]
                new = later.products[k, -1]
                variance = -earlier.products[k, k] * earlier_noise
                variance -= later.products[k, k] * later_noise
                variance *= inflation
                statistic += (new - old) ** 2 / variance - 1
                earlier_size += old * old / variance
                later_size += new * new / variance
                overlap += old * new / variance
        vanishes = CHANGE_RATIO * overlap < max(earlier_size, later_size)
        if compared[term] and vanishes and statistic > 0:
            evidence += statistic
    return evidence


@compiled
def _is_steady(gains: Array) -> bool:
    """Whether one fit's gain over the other is spread over many rows, and not due to a wild few."""
    total = 0.0
    squares = 0.0
    for gain in gains:
        total += gain
        squares += gain * gain
    return total > CHANGE_SUPPORT * np.sqrt(squares)
