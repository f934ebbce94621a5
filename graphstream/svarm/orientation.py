"""Direction of instantaneous edges, from the non-Gaussian or nonlinear part of the residuals.

Of two models of a pair, the right one leaves residuals of lower entropy (Hyvärinen and Smith, 2013).
"""

import numpy as np

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.svarm.regression import combine, diagonal, dot, submatrix, sweep, sweep_in

_MOST = 12  # neighbours of one node
_KEEP = 6.6  # the chi-squared statistic, at 1%, that keeps a neighbour
_DECISIVE = 4.0  # a log likelihood ratio that decides a direction, if it is also this many standard errors:
_STEADY = 2.0
_CURVED = 10.0  # the log likelihood ratio by which a curve must beat every straight line
_INDEPENDENT = 3.5  # standard errors of dependence that may remain between cause and noise


def _contrasts() -> tuple[float, float, float, float]:
    """For √(1 + u²) and u / (1 + u²) under a normal law: a mean, a slope on u², and the variances that remain."""
    u, mass = np.polynomial.hermite_e.hermegauss(101)
    mass = mass / mass.sum()
    even, odd = np.sqrt(1 + u**2), u / (1 + u**2)
    mean, slope = mass @ even, mass @ (even * (u**2 - 1)) / 2
    return mean, slope, mass @ even**2 - mean**2 - 2 * slope**2, mass @ odd**2 - (mass @ (odd * u)) ** 2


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
        sum_a, sum_b, both, square_a, square_b = sum_a + x, sum_b + y, both + x * y, square_a + x * x, square_b + y * y
    spread = np.sqrt((square_a - sum_a**2 / len(a)) * (square_b - sum_b**2 / len(a)))
    return abs(both - sum_a * sum_b / len(a)) / max(spread, 1e-9) * np.sqrt(len(a))


@compiled
def _decided(pairs: Array, ratio: float) -> bool:
    """Whether the model with the (cause, noise) rows 0 and 1 beats, beyond doubt, that with rows 2 and 3."""
    rows = pairs.shape[1]
    if rows * ratio < _DECISIVE:
        return False
    influence, one = np.zeros(rows, np.float32), np.float32(1)
    for k in range(4):
        u, (even, odd), sign = pairs[k], _shape(pairs[k]), 1 if k < 2 else -1
        tails, skew = np.float32(sign * even / _EVEN_VARIANCE), np.float32(sign * odd / _ODD_VARIANCE)
        for t in range(rows):
            square = one + u[t] * u[t]
            influence[t] += tails * (np.sqrt(square) - np.float32(_EVEN_SLOPE) * square) + skew * u[t] / square
    mean = 0.0
    for t in range(rows):
        mean += influence[t] / rows
    error = np.sqrt(max(dot(influence, influence) / rows - mean**2, 0.0) / rows)
    allowed = max(_INDEPENDENT, _dependence(pairs[2], pairs[3]) / 2)
    return ratio > _STEADY * error and _dependence(pairs[0], pairs[1]) < allowed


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
    data, products = np.empty((len(members), rows), np.float32), np.empty((len(members), len(members)))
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
        weights[a] = (1.0 if a == k else -sign * products[a, k] if swept[a] else 0.0) / np.sqrt(max(variance, 1e-12))
    combine(data, weights, out)
    return max(variance, 1e-12)


@compiled
def _as_sink(series: Array, usable: Array, near: Array, j: int, verdicts: Array, settle: bool) -> float:
    """The evidence against node j being caused by all its neighbours, of which the needless are dropped first.

    With `settle`, the statistic of each neighbour goes to verdicts[0], and whether it is surely a cause to [1].
    """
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
        if not swept[k]:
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
        against += min(ratio, 0.0) ** 2
        if settle:
            verdicts[0, members[k], j] = (rows * sine) ** 2 / spread * (1 - last / rows)
            verdicts[1, members[k], j] = _decided(pairs, ratio)
    return against


@compiled
def peel(series: Array, usable: Array, near: Array) -> Array:
    """Order the nodes by removing, again and again, the one most likely to cause none of its neighbours.

    Returns (2, cause, effect): the chi-squared statistic of each neighbour given the other earlier ones
    (−1 where there is none), and whether its direction is decided.
    """
    nodes = len(near)
    verdicts, against, stale = np.zeros((2, nodes, nodes)), np.zeros(nodes), np.ones(nodes, np.bool_)
    verdicts[0].fill(-1)
    for _ in range(nodes):
        sink = 0
        for j in range(nodes):
            if stale[j]:
                against[j], stale[j] = _as_sink(series, usable, near, j, verdicts, np.bool_(False)), False
            if against[j] < against[sink]:
                sink = j
        _as_sink(series, usable, near, sink, verdicts, np.bool_(True))
        against[sink] = np.inf
        for j in range(nodes):
            if near[j, sink] and against[j] < np.inf:
                near[j, sink], stale[j] = False, True
                for k in range(nodes):  # a common effect can hide the edge between two of its causes
                    near[j, k] |= k != j and verdicts[1, j, sink] > 0 and verdicts[1, k, sink] > 0
    return verdicts


@compiled
def curved_direction(series: Array, usable: Array, a: int, b: int) -> int:
    """1 if a curve from a to b beats the reverse and both straight lines, −1 if the reverse does, else 0."""
    functions = len(series) // len(usable)
    members = np.array([d * len(usable) + node for node in (a, b) for d in range(functions)])
    data, products = _complete(series, usable, members)
    if data.shape[1] < 50:
        return 0
    pairs, fits = np.empty((2, 4, data.shape[1]), np.float32), np.zeros((2, 2))
    for side in range(2):
        cause, effect = side * functions, (1 - side) * functions
        matrix, swept = submatrix(products, np.arange(len(data))), np.zeros(len(data), np.bool_)
        own = _negentropy_of(data, matrix, swept, cause, pairs[side, 0])
        for curved in range(2):
            wanted = np.array([cause <= k < cause + (functions if curved else 1) for k in range(len(data))])
            sweep_in(matrix, wanted, diagonal(products), swept)
            fits[curved, side] = own + _negentropy_of(data, matrix, swept, effect, pairs[side, 1])
    side = 0 if fits[1, 0] > fits[1, 1] else 1
    for k in range(2):
        for t in range(data.shape[1]):
            pairs[side, 2 + k, t] = pairs[1 - side, k, t]
    curved = data.shape[1] * (fits[1, side] - max(fits[0, 0], fits[0, 1])) > _CURVED
    return 1 - 2 * side if curved and _decided(pairs[side], fits[1, side] - fits[1, 1 - side]) else 0


@compiled
def _negentropy_of(data: Array, products: Array, swept: Array, k: int, out: Array) -> float:
    """Minus the entropy, up to a constant, of what the swept rows leave of row k."""
    variance = _unexplained(data, products, swept, k, out)
    return _negentropy(out) - np.log(variance) / 2
