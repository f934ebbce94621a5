"""A forecast as a blend of three, each trusted as far as it has lately been right.

They are the last value, the series' own autoregression, and the network. Where the network has
nothing to add, the noise of its steps then costs nothing either.
"""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.svarm.features.innovations import OwnPast
from graphstream.svarm.features.table import REACH
from graphstream.svarm.gradient.buffer import Span
from graphstream.typing import Array

RIVALS = 3
_MEMORY = 256  # the rows over which they are compared
_SHARPNESS = 64  # a rival whose errors are 1% larger gets half the weight
_DECISIVE = 1e4  # a ratio of losses whose power does not overflow
_DOUBT = np.array([1e-9, 1.0, 1.0])  # added to the losses, so that the last value leads at first


def charge(losses: Array, own_past: OwnPast, span: Span, network: Array) -> Array:
    """The (nodes, rivals) fading sums of absolute errors, after these rows and forecasts."""
    rivals = _rivals(own_past, span, network)
    losses = losses * (1 - 1 / _MEMORY) ** len(network)
    _add_errors(losses, rivals, span.values[-len(network) :], own_past.spread)
    return losses


def blend(losses: Array, own_past: OwnPast, span: Span, network: Array) -> Array:
    """The (rows, nodes) forecasts in deviations, given the network's for its targets."""
    return _weighted_means(_rivals(own_past, span, network), losses)


def _rivals(own_past: OwnPast, span: Span, network: Array) -> Array:
    """The (rows, nodes, rivals) forecasts."""
    return _stack_rivals(
        span.values, span.depth, span.predicted, network, own_past.removed, own_past.spread
    )


@compiled
def _stack_rivals(
    values: Array, depth: Array, predicted: Array, network: Array, removed: Array, spread: Array
) -> Array:
    rows, nodes = network.shape
    lasts = _last_values(values, depth, removed)[len(values) - rows :]
    rivals = np.empty((rows, nodes, RIVALS))
    for t in range(rows):
        for i in range(nodes):
            taken_out = predicted[t, i] if removed[i] else 0.0
            rivals[t, i, 0] = lasts[t, i]
            rivals[t, i, 1] = predicted[t, i]
            rivals[t, i, 2] = taken_out + spread[i] * network[t, i]
    return rivals


@compiled
def _weighted_means(rivals: Array, losses: Array) -> Array:
    means = np.zeros(rivals.shape[:2])
    weights = np.empty(RIVALS)
    for i in range(len(losses)):
        total = 0.0
        for rival in range(RIVALS):
            ratio = (losses[i, 0] + _DOUBT[0]) / (losses[i, rival] + _DOUBT[rival])
            weights[rival] = min(ratio, _DECISIVE) ** _SHARPNESS
            total += weights[rival]
        for t in range(len(rivals)):
            for rival in range(RIVALS):
                means[t, i] += rivals[t, i, rival] * weights[rival] / total
    return means


@compiled
def _last_values(values: Array, depth: Array, has_memory: Array) -> Array:
    """The last known value before each row, or the centre just after a gap.

    A series with a memory that is missing in all the rows before has none, and so no forecast.
    """
    lasts = np.empty(values.shape)
    for i in range(len(has_memory)):
        last = np.nan if has_memory[i] else 0.0
        for t in range(len(values)):
            if depth[t] == 0:
                last = 0.0
            lasts[t, i] = last
            if np.isfinite(values[t, i]):
                last = values[t, i]
    return lasts


@compiled
def _add_errors(losses: Array, rivals: Array, values: Array, spread: Array) -> None:
    for t in range(len(values)):
        for i in range(len(spread)):
            if np.isnan(values[t, i] + rivals[t, i, 0] + rivals[t, i, RIVALS - 1]):
                continue
            for rival in range(RIVALS):
                error = abs(values[t, i] - rivals[t, i, rival]) / spread[i]
                losses[i, rival] += min(error, REACH)
