"""The running sums behind the watch for changes. A row's level is standard normal in calm."""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_KEPT = 0.6  # edges count as changed once they keep less than this share of their strength
_ALLOWANCE = 0.3  # deviations that a row's level is forgiven
_CLIP = 3.0


@compiled
def follow_changes(
    values: Array,
    expected: Array,
    firm: Array,
    probed: Array,
    root: Array,
    noise: Array,
    sums: Array,
) -> Array:
    """Advance both tests, turn `values` into clipped errors, and return the sum of each row's two levels."""
    fading, margin, echoing = np.zeros(len(root)), np.zeros(len(root)), np.zeros(len(root))
    for j in range(len(values)):
        for t in range(len(root)):
            scale = (values[j, t] != 0) / noise[j]
            error = min(max((values[j, t] - root[t] * expected[j, t]) * scale, -4.0), 4.0)
            edge, values[j, t] = root[t] * firm[j, t] * scale, error
            fading[t] -= edge * error / (1 + edge * edge)
            margin[t] += (1 - _KEPT) * edge * edge / (1 + edge * edge)
            echoing[t] += probed[j, t] * error
    for t in range(len(root)):
        fading[t] = _advance(sums[0], fading[t], margin[t]) + _advance(
            sums[1], echoing[t], np.float64(0)
        )
    return fading


@compiled
def _advance(state: Array, sign: float, margin: float) -> float:
    """Add one row to a test, and return its level.

    `state` holds the sum, the rows since it was last zero, the signs' mean square, the rows seen,
    the levels' autocorrelation, which widens their sums, and the last level.
    """
    total, run, square, seen, echo, last = state
    if sign == 0:
        state[1] += total > 0
        return 0.0
    square += (sign * sign - square) * max(0.03, 1 / (seen + 1))
    level = min(max(sign / np.sqrt(square), -_CLIP), _CLIP)
    drag = np.sqrt((1 + max(echo, 0.0)) / (1 - min(max(echo, 0.0), 0.9)))
    total = max(total + level / drag - max(_ALLOWANCE, margin / np.sqrt(square) / drag), 0.0)
    state[0], state[1], state[2], state[3] = total, run + 1 if total > 0 else 0.0, square, seen + 1
    state[4], state[5] = echo + (level * last - echo) * max(0.002, 1 / (seen + 20)), level
    return level / drag


@compiled
def strain(errors: Array, root: Array, state: Array) -> Array:
    """How unusually large each row's errors are. `state` holds the mean and variance of their log, and a count."""
    levels = np.zeros(len(root))
    for t in range(len(root)):
        total, count = 0.0, 0
        for j in range(len(errors)):
            total += errors[j, t] ** 2
            count += errors[j, t] != 0
        if count:
            mean, square, seen = state
            rate, excess = (
                max(0.004, 1 / (seen + 1)),
                np.log(total / count / root[t] ** 2 + 0.1) - mean,
            )
            if seen > 20 and square > 0:
                levels[t] = min(max(excess / np.sqrt(square), -_CLIP), _CLIP)
                excess = levels[t] * np.sqrt(square)
            state[0], state[1], state[2] = (
                mean + rate * excess,
                (1 - rate) * (square + rate * excess**2),
                seen + 1,
            )
    return levels
