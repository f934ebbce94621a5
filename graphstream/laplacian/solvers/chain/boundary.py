"""Steps that keep positive numbers positive.

Among many thousands of numbers, a few always meet zero early. Were they to set the length of the step,
the number of steps would grow with the chain. So they are held back one by one instead.
"""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

FIRST_BARRIER = 0.02
_HELD_BACK = 0.03  # the share of the numbers that may be


@compiled
def step_length(values: Array, step: Array) -> float:
    """The share of a step, at most 1, over which nearly all the values stay positive."""
    flat, moves, length = values.ravel(), step.ravel(), 1.0
    while length > 1e-6:
        blocked = alive = 0
        for at in range(len(flat)):
            blocked += flat[at] + length * moves[at] < 0
            alive += flat[at] > 0
        if blocked <= _HELD_BACK * alive:
            break
        length *= 0.8
    return length


def held(values: Array, step: Array) -> Array:
    """The step, cut wherever it would leave less than a tenth of a value."""
    return np.maximum(step, -0.9 * values)
