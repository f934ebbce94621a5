"""The likeliest break in the slopes of one regression, and the evidence for it.

Running sums of each slope's score point to a time. The model is then fitted on both sides of it,
and its slopes are compared (Chow, 1960). Real effects wax and wane, so a difference counts only if
the effect all but vanishes on one side.
"""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker.settings import (
    CHANGE_BAR,
    CHANGE_GRID,
    CHANGE_HINT,
    CHANGE_RATIO,
    CHANGE_REACH,
    CHANGE_SUPPORT,
    CORRELATION_TIMES,
    DRIFT_ROWS,
    EPISODE_ROWS,
    FORGIVEN,
    QUIETEST_SIDE,
    ROWS_FOR_A_COLUMN,
    SHORTEST_REGIME,
)
from graphstream.svarm.tracker.stepwise.design import (
    Design,
    make_design,
    noise_variance,
    residuals_of,
    sweep,
    sweep_in,
    unexplained,
)
from graphstream.svarm.tracker.stepwise.vectors import add_multiple, dot
from graphstream.typing import Array


class _Sums(NamedTuple):
    """Sums over the rows from each time of a grid on, for some series.

    These are the columns, each less the rest of the fit, and then each term's fitted curve. A curve
    that fades shows best as a whole: in turbulent rows, its functions are far from orthogonal.
    """

    times: Array  # which count usable rows, from the last to zero
    slopes: Array  # (series,) in the fit of all the rows
    scores: Array  # (times, series): the products with the residuals
    sizes: Array  # (times, series): the squares


@compiled
def strongest_break(
    columns: Array, starts: Array, root: Array, compared: Array, is_lagged: bool
) -> tuple[float, int]:
    """The evidence for the likeliest break in the `compared` terms, and the first row after it.

    `columns` and `starts` are those of a `Design`. The columns are used up.
    """
    usable = _usable_rows(root)
    shortest = _shortest_regime(columns, starts)
    _bound_influence(columns, starts[0], len(usable))
    whole = _fit_rows(columns, starts, slice(0, len(root)))
    # Links at lag 0 swell in every crisis, and are none the less there afterwards. So their
    # episodes are not sought, and their hints are not used.
    sums = _running_sums(whole, usable, _grid(len(usable), shortest, is_lagged))
    evidence, start, time = _likeliest_time(whole, sums, compared, is_lagged)
    # A break that lies between two times of the grid shows less.
    if evidence <= (CHANGE_HINT if is_lagged else CHANGE_BAR) / 2:
        return 0.0, 0

    earlier = _fit_rows(columns, starts, slice(usable[start], usable[time]))
    later = _fit_rows(columns, starts, slice(usable[time], len(root)))
    usable = usable[start:]
    before = _best_switch(earlier, later, usable, shortest)
    if before == 0:
        return 0.0, 0
    earlier = _fit_rows(columns, starts, slice(usable[0], usable[before]))
    later = _fit_rows(columns, starts, slice(usable[before], len(root)))
    return _compare(earlier, later, before, len(usable) - before, compared), usable[before]


@compiled
def _usable_rows(root: Array) -> Array:
    rows = np.empty(len(root), np.int64)
    count = 0
    for t in range(len(root)):
        if root[t] > 0:
            rows[count] = t
            count += 1
    return rows[:count]


@in_place
def _shortest_regime(columns: Array, starts: Array) -> int:
    """The rows that each side needs: enough for the fit, and for each source to cover its range.

    A smooth source keeps to a narrow range for long, where its effect may hide without having gone.
    """
    shortest = max(SHORTEST_REGIME, ROWS_FOR_A_COLUMN * len(columns))
    for start in starts[:-1]:
        column = columns[start]
        correlation = dot(column[1:], column[:-1]) / max(dot(column, column), 1e-30)
        correlation_time = (1 + correlation) / max(1 - correlation, 1e-6)
        shortest = max(shortest, int(CORRELATION_TIMES * correlation_time))
    return shortest


@compiled
def _bound_influence(columns: Array, first: int, rows: int) -> None:
    """Scale each row down until no value is wild, from column `first` on: no few make a break."""
    shares = np.empty(columns.shape[1], np.float32)
    for t in range(len(shares)):
        shares[t] = CHANGE_REACH
    for k in range(first, len(columns)):
        column = columns[k]
        scale = np.float32(np.sqrt(rows / max(dot(column, column), 1e-30)))
        for t in range(len(column)):
            shares[t] = max(shares[t], abs(column[t]) * scale)
    for t in range(len(shares)):
        shares[t] = np.float32(CHANGE_REACH) / shares[t]
    for k in range(len(columns)):
        for t in range(len(shares)):
            columns[k, t] *= shares[t]


@compiled
def _fit_rows(columns: Array, starts: Array, rows: slice) -> Design:
    """The fit of all the terms on a range of rows."""
    fit = make_design(columns, starts, rows)
    sweep_in(fit, starts[0], starts[-1])
    return fit


@compiled
def _grid(rows: int, shortest: int, seeks_episodes: bool) -> Array:
    """Times from `rows` down to zero: close near the end, where a change is news, and the start."""
    times = np.empty(rows // int(CHANGE_GRID * shortest) + 2, np.int64)
    times[0] = rows
    count = 1
    step = shortest
    while times[count - 1] > 0:
        time = times[count - 1] - step
        times[count] = time if time >= shortest else 0
        count += 1
        step = int(CHANGE_GRID * min(time, rows - time))
        step = min(step, max(EPISODE_ROWS, shortest // 2)) if seeks_episodes else step
    return times[:count]


@compiled
def _running_sums(fit: Design, usable: Array, times: Array) -> _Sums:
    count, rows = fit.columns.shape
    series = count + len(fit.starts) - 1
    shape = len(times), series
    sums = _Sums(times, np.ones(series), np.zeros(shape), np.zeros(shape))
    residuals = residuals_of(fit)
    _add_up(residuals, residuals, usable, sums, count - 1)
    part = np.empty(rows, np.float32)
    for column in range(fit.starts[0], fit.starts[-1]):
        if fit.swept[column]:
            sums.slopes[column] = fit.products[column, -1]
            unexplained(fit, column, part)
            _add_up(part, residuals, usable, sums, column)
    for term in range(len(fit.starts) - 1):
        if fit.starts[term + 1] - fit.starts[term] > 1:  # a line's curve is its one column
            curve = np.zeros(rows, np.float32)
            for column in range(fit.starts[term], fit.starts[term + 1]):
                if fit.swept[column]:
                    add_multiple(curve, sums.slopes[column], fit.columns[column])
            _add_up(curve, residuals, usable, sums, count + term)
    return sums


@in_place
def _add_up(series: Array, residuals: Array, usable: Array, sums: _Sums, place: int) -> None:
    stop = len(series)
    for at in range(1, len(sums.times)):
        first = usable[sums.times[at]]
        stretch = series[first:stop]
        sums.scores[at, place] = sums.scores[at - 1, place] + dot(stretch, residuals[first:stop])
        sums.sizes[at, place] = sums.sizes[at - 1, place] + dot(stretch, stretch)
        stop = first


@in_place
def _likeliest_time(
    fit: Design, sums: _Sums, compared: Array, seeks_episodes: bool
) -> tuple[float, int, int]:
    """The most evidence on the grid, and the times at which its earlier and its later side begin.

    The rows after a time are compared with all the rows before it. With `seeks_episodes` they are
    also compared with the rows just before it, or an effect that came and went would be diluted.
    """
    times = sums.times
    best = (0.0, 0, 0)
    for at in range(1, len(times) - 1):
        for start in range(at + 1, len(times)):
            before = times[at] - times[start]
            is_episode = seeks_episodes and EPISODE_ROWS / 2 < before < 2.5 * EPISODE_ROWS
            if times[start] == 0 or is_episode:
                evidence = _compare_sums(fit, sums, start, at, compared)
                if evidence > best[0]:
                    best = (evidence, times[start], times[at])
    return best


@in_place
def _compare_sums(fit: Design, sums: _Sums, start: int, at: int, compared: Array) -> float:
    """Nearly `_compare`: each side's slope is one step from the whole fit's, with the rest held."""
    before = sums.times[at] - sums.times[start]
    after = sums.times[0] - sums.times[at]
    response = len(fit.columns) - 1
    earlier_noise = (sums.sizes[start, response] - sums.sizes[at, response]) / before
    noises = _allowed_noises(earlier_noise, sums.sizes[at, response] / after, before, after)
    evidence = 0.0
    for term in range(len(fit.starts) - 1):
        if compared[term]:
            curve = len(fit.columns) + term
            first = fit.starts[term]
            of_slopes = _evidence_of(sums, start, at, noises, first, fit.starts[term + 1])
            evidence += max(of_slopes, _evidence_of(sums, start, at, noises, curve, curve + 1))
    return evidence


@in_place
def _evidence_of(
    sums: _Sums, start: int, at: int, noises: tuple[float, float], first: int, stop: int
) -> float:
    """For a change in the slopes of a range of the series."""
    earlier_noise, later_noise = noises
    earlier_size = later_size = overlap = 0.0
    degrees = 0
    for k in range(first, stop):
        earlier_squares = sums.sizes[start, k] - sums.sizes[at, k]
        later_squares = sums.sizes[at, k]
        if earlier_squares > 0 and later_squares > 0:
            earlier_score = sums.scores[start, k] - sums.scores[at, k]
            earlier = sums.slopes[k] + earlier_score / earlier_squares
            later = sums.slopes[k] + sums.scores[at, k] / later_squares
            variance = earlier_noise / earlier_squares + later_noise / later_squares
            earlier_size += earlier * earlier / variance
            later_size += later * later / variance
            overlap += earlier * later / variance
            degrees += 1
    return _beyond_chance(earlier_size, later_size, overlap, degrees)


@in_place
def _allowed_noises(earlier: float, later: float, before: int, after: int) -> tuple[float, float]:
    """The two sides' noise variances, with room for slow drift and for a side that stands still."""
    inflation = max(before * after / (before + after) / DRIFT_ROWS, 1.0)
    least = QUIETEST_SIDE * max(earlier, later)
    return inflation * max(earlier, least), inflation * max(later, least)


@in_place
def _beyond_chance(earlier_size: float, later_size: float, overlap: float, degrees: int) -> float:
    """A term's evidence, from the inner products of its old and new slopes in standard errors."""
    statistic = earlier_size + later_size - 2 * overlap
    all_but_vanishes = CHANGE_RATIO * overlap < max(earlier_size, later_size)
    return max(statistic - FORGIVEN * degrees, 0.0) if all_but_vanishes else 0.0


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
def _compare(earlier: Design, later: Design, before: int, after: int, compared: Array) -> float:
    """The Wald statistics, beyond chance, of the terms that all but vanish on one side."""
    earlier_noise, later_noise = _allowed_noises(
        noise_variance(earlier, float(before)), noise_variance(later, float(after)), before, after
    )
    evidence = 0.0
    for term in range(len(earlier.starts) - 1):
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
        if compared[term]:
            evidence += _beyond_chance(-block[-2, -2], -block[-1, -1], -block[-2, -1], degrees)
    return evidence
