"""Direction of instantaneous edges, from the non-Gaussian or nonlinear part of the residuals.

Of two models of a pair, the right one leaves residuals of lower entropy (Hyvärinen and Smith, 2013).
"""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.regression import combine, diagonal, dot, sweep, sweep_in
from graphstream.typing import Array

_MOST = 12  # neighbours of one node
_FEWEST = 190  # rows: on fewer, dependence between cause and noise would go unseen
_KEEP = 6.6  # the chi-squared statistic, at 1%, that keeps a neighbour
_NOISE = 0.5  # a log likelihood ratio that counts for nothing
_DECISIVE = (
    3.5  # a log likelihood ratio that decides a direction, if it is also this many standard errors:
)
_STEADY = 1.0
_CURVED = 12.0  # the log likelihood ratio by which a curve must beat the straight lines, and its own reverse
_BINS = np.array(
    [2 * v / (1 - abs(v)) for v in np.linspace(-0.85, 0.85, 45)]
)  # narrow in the middle
_INDEPENDENT = 3.5  # standard errors of dependence that may remain between cause and noise


def _contrasts() -> tuple[float, float, float, float]:
    """For √(1 + u²) and u / (1 + u²) under a normal law: a mean, a slope on u², and the variances that remain."""
    u, mass = np.polynomial.hermite_e.hermegauss(101)
    mass = mass / mass.sum()
    even, odd = np.sqrt(1 + u**2), u / (1 + u**2)
    mean, slope = mass @ even, mass @ (even * (u**2 - 1)) / 2
    return (
        mean,
        slope,
        mass @ even**2 - mean**2 - 2 * slope**2,
        mass @ odd**2 - (mass @ (odd * u)) ** 2,
    )


_EVEN_MEAN, _EVEN_SLOPE, _EVEN_VARIANCE, _ODD_VARIANCE = _contrasts()


@compiled
def _shape(u: Array) -> tuple[float, float]:
    """How far a standardised series is from normal, in its tails and in its skew."""
    even, odd, one = np.float32(0), np.float32(0), np.float32(1)
    for t in range(len(u)):
        square = one + u[t] * u[t]
        even += np.sqrt(square) - np.float32(_EVEN_MEAN)
        odd += u[t] / square
    return float(even) / len(u), float(odd) / len(u)


@compiled
def _negentropy(u: Array) -> float:
    even, odd = _shape(u)
    return (even**2 / _EVEN_VARIANCE + odd**2 / _ODD_VARIANCE) / 2


@compiled
def _dependence(a: Array, b: Array) -> float:
    """The correlation between the sizes of two series, in standard errors."""
    sum_a = sum_b = both = square_a = square_b = np.float32(0)
    for t in range(len(a)):
        x, y = abs(a[t]) - np.float32(0.8), abs(b[t]) - np.float32(0.8)
        sum_a, sum_b, both, square_a, square_b = (
            sum_a + x,
            sum_b + y,
            both + x * y,
            square_a + x * x,
            square_b + y * y,
        )
    spread = np.sqrt((square_a - sum_a**2 / len(a)) * (square_b - sum_b**2 / len(a)))
    return (both - sum_a * sum_b / len(a)) / max(spread, 1e-9) * np.sqrt(len(a))


@compiled
def _decided(pairs: Array, ratio: float) -> bool:
    """Whether the model with the (cause, noise) rows 0 and 1 beats, beyond doubt, that with rows 2 and 3."""
    rows = pairs.shape[1]
    if rows * ratio < _DECISIVE or rows < _FEWEST:
        return False
    influence, one = np.zeros(rows, np.float32), np.float32(1)
    for k in range(4):
        u, (even, odd), sign = pairs[k], _shape(pairs[k]), 1 if k < 2 else -1
        tails, skew = (
            np.float32(sign * even / _EVEN_VARIANCE),
            np.float32(sign * odd / _ODD_VARIANCE),
        )
        for t in range(rows):
            square = one + u[t] * u[t]
            influence[t] += (
                tails * (np.sqrt(square) - np.float32(_EVEN_SLOPE) * square) + skew * u[t] / square
            )
    mean = 0.0
    for t in range(rows):
        mean += influence[t] / rows
    error = np.sqrt(max(dot(influence, influence) / rows - mean**2, 0.0) / rows)
    return ratio > _STEADY * error


@compiled
def _complete(series: Array, usable: Array, members: Array) -> tuple[Array, Array]:
    """Some series, centred, on the rows where all are known; and their cross-products."""
    nodes, known = len(usable), usable[members[0] % len(usable)].copy()
    for member in members:
        for t in range(len(known)):
            known[t] &= usable[member % nodes, t]
    rows = 0
    for t in range(len(known)):
        rows += known[t]
    data, products = (
        np.empty((len(members), rows), np.float32),
        np.empty((len(members), len(members))),
    )
    for a in range(len(members)):
        line, source, at, total = data[a], series[members[a]], 0, np.float32(0)
        if rows == len(known):
            for t in range(rows):
                line[t] = source[t]
        for t in range(len(known) if rows < len(known) else 0):
            if known[t]:
                line[at] = source[t]
                at += 1
        for t in range(rows):
            total += line[t]
        for t in range(rows):
            line[t] -= total / np.float32(rows)
        for b in range(a + 1):
            products[a, b] = products[b, a] = dot(line, data[b])
    return data, products


@compiled
def _unexplained(data: Array, products: Array, swept: Array, k: int, out: Array) -> float:
    """Row k less what the other swept rows explain, standardised. Returns the variance that it had."""
    variance = (-1 / products[k, k] if swept[k] else products[k, k]) / data.shape[1]
    weights, sign = np.zeros(len(data)), -1 / products[k, k] if swept[k] else 1.0
    for a in range(len(data)):
        weights[a] = (1.0 if a == k else -sign * products[a, k] if swept[a] else 0.0) / np.sqrt(
            max(variance, 1e-12)
        )
    combine(data, weights, out)
    return max(variance, 1e-12)


@compiled
def _as_sink(
    series: Array, usable: Array, near: Array, j: int, verdicts: Array, enough: float
) -> float:
    """The evidence against node j being caused by all its neighbours, of which the needless are dropped first.

    The count stops once it is past `enough`. When that is infinite, the node is settled and its verdicts written.
    """
    settle = enough == np.inf
    members = np.array([k for k in range(len(near)) if near[j, k]] + [j])
    last = len(members) - 1
    data, products = _complete(series, usable, members)
    rows, swept = data.shape[1], np.zeros(len(members), np.bool_)
    if last == 0 or rows < 4 * len(members) + 8:
        return 0.0
    sweep_in(products, np.arange(len(members)) < last, diagonal(products), swept)
    for left in range(last, 0, -1):
        weakest, least = -1, np.inf
        for k in range(last):
            size = rows * products[k, last] ** 2 / -products[k, k] / products[last, last]
            if swept[k] and size < least:
                weakest, least = k, size
        if weakest < 0 or (least > _KEEP and left <= _MOST):
            break
        sweep(products, weakest)
        swept[weakest] = False
        if settle:
            verdicts[0, members[weakest], j] = least
    pairs, against = np.empty((4, rows), np.float32), 0.0
    noise = _unexplained(data, products, swept, last, pairs[1])
    base = _negentropy(pairs[1])
    for k in range(last):
        near[j, members[k]] = swept[k] or not settle
        if not swept[k] or against > enough:
            continue
        effect = products[k, last] * np.sqrt(_unexplained(data, products, swept, k, pairs[0]))
        sine, cosine = (
            np.float32(effect / np.hypot(effect, noise**0.5)),
            np.float32(noise**0.5 / np.hypot(effect, noise**0.5)),
        )
        spread = np.float32(0)
        for t in range(rows):  # the reverse model is a rotation of this one
            pairs[2, t] = sine * pairs[0, t] + cosine * pairs[1, t]
            pairs[3, t] = cosine * pairs[0, t] - sine * pairs[1, t]
            spread += (pairs[0, t] * pairs[2, t]) ** 2
        ratio = base + _negentropy(pairs[0]) - _negentropy(pairs[2]) - _negentropy(pairs[3])
        against += min(rows * ratio + _NOISE, 0.0) ** 2
        if settle:
            verdicts[0, members[k], j] = (rows * sine) ** 2 / spread * (1 - last / rows)
            verdicts[1, members[k], j] = ratio * _decided(pairs, ratio)
            verdicts[2, members[k], j] = _dependence(pairs[0], pairs[1])
            verdicts[3, members[k], j] = _dependence(pairs[2], pairs[3])
    return against


def straight_directions(
    series: Array, usable: Array, near: Array, bend: Array
) -> tuple[Array, Array]:
    """(cause, effect): each neighbour's chi-squared statistic given the earlier ones (or −1), and if it surely causes.

    A direction needs noise that is independent of the cause, and a likelihood that is better by more than `bend`:
    half of what a curve gains on each row in the reverse direction. Where the network as a whole shows shared
    volatility or a hidden factor, the method's premise fails, and no direction is given.
    """
    statistics, better, forward, backward = _peel(series, usable, near)
    judged = forward[forward != 0]
    if judged.sum() > _INDEPENDENT * np.sqrt(len(judged)):
        return statistics, np.zeros(near.shape, bool)
    return statistics, (better > bend) & (
        np.abs(forward) < np.maximum(_INDEPENDENT, np.abs(backward) / 2)
    )


@compiled
def _peel(series: Array, usable: Array, near: Array) -> Array:
    """Order the nodes by removing, again and again, the one most likely to cause none of its neighbours.

    Returns (4, cause, effect) verdicts: the statistic, this direction's log likelihood ratio a row if it is decisive,
    and the dependence between cause and noise in this direction and in the reverse.
    """
    nodes = len(near)
    verdicts, against, stale = (
        np.zeros((4, nodes, nodes)),
        np.zeros(nodes),
        np.ones(nodes, np.bool_),
    )
    verdicts[0].fill(-1)
    for _ in range(nodes):
        while (
            True
        ):  # the score of a stale node is a lower bound, so only the lowest needs a closer look
            sink, best = 0, 1e30
            for j in range(nodes):
                if against[j] < against[sink] or (
                    against[j] == against[sink] and stale[sink] and not stale[j]
                ):
                    sink = j
                best = best if stale[j] else min(best, against[j])
            if not stale[sink]:
                break
            against[sink] = _as_sink(series, usable, near, sink, verdicts, 4 * best)
            stale[sink] = against[sink] > 4 * best
        _as_sink(series, usable, near, sink, verdicts, np.inf)
        against[sink] = np.inf
        for j in range(nodes):
            if near[j, sink] and against[j] < np.inf:
                near[j, sink], stale[j], against[j] = False, True, 0.0
                for k in range(
                    nodes
                ):  # a common effect can hide the edge between two of its causes
                    near[j, k] |= k != j and verdicts[1, j, sink] > 0 and verdicts[1, k, sink] > 0
    return verdicts


@compiled
def curved_direction(series: Array, usable: Array, a: int, b: int) -> tuple[bool, int]:
    """Whether a curve beats both straight lines; and 1 if it surely runs from a to b, −1 if from b to a, else 0."""
    functions = len(series) // len(usable)
    members = np.array([d * len(usable) + node for node in (a, b) for d in range(functions)])
    data, products = _complete(series, usable, members)
    rows = data.shape[1]
    if rows < _FEWEST:
        return False, 0
    pair, costs, dependence = np.empty((2, rows), np.float32), np.zeros((2, 2)), np.zeros((2, 2))
    for side in range(2):
        cause, effect = side * functions, (1 - side) * functions
        matrix, swept = products.copy(), np.zeros(len(data), np.bool_)
        own = _entropy(data, matrix, swept, cause, pair[0])
        for curved in range(2):
            wanted = np.array(
                [cause <= k < cause + (functions if curved else 1) for k in range(len(data))]
            )
            sweep_in(matrix, wanted, diagonal(products), swept)
            costs[curved, side] = rows * (own + _entropy(data, matrix, swept, effect, pair[1]))
            dependence[curved, side] = abs(_dependence(pair[0], pair[1]))
    line, side = int(costs[0, 1] < costs[0, 0]), int(costs[1, 1] < costs[1, 0])
    better = costs[0, line] - costs[1, side] > _CURVED and dependence[1, side] < max(
        _INDEPENDENT, dependence[0, line] / 2
    )
    sure = costs[1, 1 - side] - costs[1, side] > _CURVED and dependence[1, side] < max(
        _INDEPENDENT, dependence[1, 1 - side] / 2
    )
    # A histogram blurs sharp edges, which a strongly non-Gaussian line has. So a clearer line sets a higher bar.
    better &= costs[0, line] - costs[1, side] > abs(costs[0, 0] - costs[0, 1]) / 3
    return better, (1 - 2 * side) * sure


@compiled
def _entropy(data: Array, products: Array, swept: Array, k: int, out: Array) -> float:
    """The entropy of what the swept rows leave of row k, from a histogram: a curve's output can be far from normal."""
    entropy, counts = (
        np.log(_unexplained(data, products, swept, k, out)) / 2,
        np.zeros(len(_BINS) - 1),
    )
    for u in out:
        counts[
            min(max(int((u / (2 + abs(u)) / 0.85 + 1) * len(counts) / 2), 0), len(counts) - 1)
        ] += 1 / len(out)
    for at in range(len(counts)):
        if counts[at]:
            entropy -= counts[at] * np.log(counts[at] / (_BINS[at + 1] - _BINS[at]))
    return entropy
