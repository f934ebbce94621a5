"""How unusual each row is, for regime alerts. It needs no solve, and costs O(nodes) a row."""

from dataclasses import dataclass, field

import numpy as np

from graphstream.core.rows import carry
from graphstream.numeric.compiled import compiled
from graphstream.state.schema import record
from graphstream.typing import Array

_KEPT = 512
_PARTNERS = 8  # each node's correlations with the next few nodes stand for all of them
_FAST, _SLOW = 0.04, 0.004
_SETTLED = 30  # rows before a running figure is used


@record("laplacian.misfit")
@dataclass
class Misfit:
    """Two levels in their own deviations, summed.

    One is how large a row is. The other is how far it repeats the correlations' recent departure
    from the usual.
    """

    # Each node's count, mean and mean deviation.
    scales: Array = field(default_factory=lambda: np.zeros((0, 3)))
    # The fast and slow means of the partners' products.
    products: Array = field(default_factory=lambda: np.zeros((2, _PARTNERS, 0)))
    sums: Array = field(default_factory=lambda: np.zeros(7))  # the running figures of `_judge`
    levels: Array = field(default_factory=lambda: np.zeros(0))

    def reindex(self, origin: Array) -> None:
        """Follow a change in the set of nodes. The partners' products start again."""
        self.scales = carry(self.scales, origin)
        self.products = np.zeros((2, _PARTNERS, len(origin)))
        self.sums[1] = 0

    def learn(self, values: Array) -> None:
        """Judge these rows, and add them to the running figures."""
        levels = _judge(values, self.scales, self.products, self.sums)
        self.levels = np.concatenate([self.levels, levels])[-_KEPT:]


@compiled
def _judge(values: Array, scales: Array, products: Array, sums: Array) -> Array:
    """Each row's level.

    `sums` holds the rows, the rows of the products, the mean size, two variances, the
    autocorrelation and the last level.
    """
    nodes = values.shape[1]
    levels, scores = np.zeros(len(values)), np.zeros(2 * nodes)
    for t in range(len(values)):
        squares, seen = _score(values[t], scales, scores)
        if squares == 0:
            continue
        sums[0] += 1
        sums[1] += 1
        rate, size = _rate(sums[0], _SLOW), np.log(squares / seen + 0.1) - sums[2]
        fast, slow, repeat = _rate(sums[1], _FAST), _rate(sums[1], _SLOW), 0.0
        for k in range(_PARTNERS if nodes > _PARTNERS else nodes - 1):
            for j in range(nodes):
                product = scores[j] * scores[j + k + 1] * seen / squares
                repeat += (products[0, k, j] - products[1, k, j]) * (product - products[1, k, j])
                products[0, k, j] += fast * (product - products[0, k, j])
                products[1, k, j] += slow * (product - products[1, k, j])
        sums[2] += rate * size
        sums[3] += rate * (size * size * (sums[0] > 1) - sums[3])
        sums[4] += max(rate, 0.01) * (repeat * repeat - sums[4])
        if sums[0] > _SETTLED:
            both = size / np.sqrt(sums[3] + 1e-12) + repeat / np.sqrt(sums[4] + 1e-12)
            level = both / np.sqrt(2.0)
            # The sums of an autocorrelated level spread wider.
            autocorrelation = min(max(sums[5], 0.0), 0.9)
            levels[t] = level * np.sqrt((1 - autocorrelation) / (1 + autocorrelation))
            sums[5] += _rate(sums[0], _SLOW / 4) * (level * sums[6] - sums[5])
            sums[6] = level
    return levels


@compiled
def _score(row: Array, scales: Array, scores: Array) -> tuple[float, int]:
    """Write the row's clipped standard scores twice over. Gives their sum of squares and number."""
    squares, seen = 0.0, 0
    for j in range(len(row)):
        count, deviation, distance, score = scales[j, 0], scales[j, 2], row[j] - scales[j, 1], 0.0
        if distance == distance:
            if count >= _SETTLED and deviation > 0:
                score = min(max(distance / deviation, -5.0), 5.0)
                distance, squares, seen = score * deviation, squares + score * score, seen + 1
            rate = _rate(count + 1, _SLOW)
            scales[j, 0] += 1
            scales[j, 1] += rate * distance
            scales[j, 2] += rate * (abs(distance) * (count > 0) - deviation)
        scores[j] = scores[j + len(row)] = score
    return squares, seen


@compiled
def _rate(count: float, least: float) -> float:
    return 1 / count if count * least < 1 else least
