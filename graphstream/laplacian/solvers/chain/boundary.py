"""The fraction-to-the-boundary rule: steps that keep positive numbers positive.

Among many thousands of numbers, a few always meet zero early. Were they to set the length of the
step, the number of steps would grow with the chain. So they are held back one by one instead.
"""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

FIRST_BARRIER = 0.02
"""The barrier parameter μ at which the multipliers start."""

_FRACTION_TO_BOUNDARY = 0.9  # so a step leaves at least a tenth of each value
_MOST_HELD_BACK = 0.03  # the share of the numbers that a step may have to treat singly
_BACKTRACKING = 0.8
_SHORTEST_LENGTH = 1e-6


@compiled
def step_length(values: Array, step: Array) -> float:
    """The share of a step, at most 1, over which nearly all the values stay positive."""
    starts = values.ravel()
    moves = step.ravel()
    length = 1.0
    while length > _SHORTEST_LENGTH:
        crossing = 0
        positive = 0
        for at in range(len(starts)):
            crossing += starts[at] + length * moves[at] < 0
            positive += starts[at] > 0
        if crossing <= _MOST_HELD_BACK * positive:
            break
        length *= _BACKTRACKING
    return length


def clip_step(values: Array, step: Array) -> Array:
    """The step, cut wherever it would take a value too near to zero."""
    return np.maximum(step, -_FRACTION_TO_BOUNDARY * values)
