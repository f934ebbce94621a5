"""How badly a gradient learner fits each row, against how it fitted the rows before."""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_SHOWN = 512  # rows reported
_PAUSE = 32  # rows between a row and its baseline
_BASE = 256  # rows in the baseline
LOSSES = _SHOWN + _PAUSE + _BASE


@compiled
def row_losses(errors: Array) -> Array:
    """The mean size of each row's errors, NaN where it has none."""
    losses = np.empty(len(errors))
    for t in range(len(errors)):
        total = count = 0.0
        for error in errors[t]:
            if not np.isnan(error):
                total += abs(error)
                count += 1
        losses[t] = total / count
    return losses


def standardized_losses(losses: Array) -> Array:
    """The latest losses, in deviations from the mean of earlier ones; 0 where those are few."""
    known = ~np.isnan(losses)
    filled = np.where(known, losses, 0)
    sums = np.cumsum(np.pad([known, filled, filled**2], ((0, 0), (_PAUSE + _BASE, 0))), axis=1)
    count, total, squares = sums[:, _BASE : _BASE + len(losses)] - sums[:, : len(losses)]
    mean = total / np.maximum(count, 1)
    deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
    valid = known & (count >= _PAUSE) & (deviation > 1e-6 * mean)
    return np.divide(filled - mean, deviation, out=np.zeros(len(losses)), where=valid)[-_SHOWN:]
