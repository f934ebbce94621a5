"""A forecast as a blend of three, each trusted as far as it has lately been right.

They are the last value, the series' own autoregression, and that with the network's part. Where
the network has nothing to add, the noise of its steps then costs nothing either.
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
    rivals = _rivals(span.values, span.depth, span.predicted, network, own_past.spread)
    losses = losses * (1 - 1 / _MEMORY) ** len(network)
    _add_errors(losses, rivals, span.values[-len(network) :], own_past.spread)
    return losses


def blend(losses: Array, own_past: OwnPast, span: Span, network: Array) -> Array:
    """The (rows, nodes) forecasts in deviations, given the network's for the innovations."""
    rivals = _rivals(span.values, span.depth, span.predicted, network, own_past.spread)
    return _weighted_means(rivals, losses)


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
def _rivals(values: Array, depth: Array, predicted: Array, network: Array, spread: Array) -> Array:
    """The (rows, nodes, rivals) forecasts of the last rows of `values`."""
    first = len(values) - len(network)
    rivals = np.empty((len(network), len(spread), RIVALS))
    for i in range(len(spread)):
        # A series with a memory that has long been missing has no forecast here.
        last = 0.0 if spread[i] == 1 else np.nan
        for t in range(len(values)):
            if depth[t] == 0:
                last = 0.0
            if t >= first:
                row = t - first
                rivals[row, i, 0] = last
                rivals[row, i, 1] = predicted[row, i]
                rivals[row, i, 2] = predicted[row, i] + spread[i] * network[row, i]
            if np.isfinite(values[t, i]):
                last = values[t, i]
    return rivals


@compiled
def _add_errors(losses: Array, rivals: Array, values: Array, spread: Array) -> None:
    for t in range(len(values)):
        for i in range(len(spread)):
            if np.isnan(values[t, i] + rivals[t, i, 0] + rivals[t, i, 2]):
                continue
            for rival in range(RIVALS):
                error = abs(values[t, i] - rivals[t, i, rival]) / spread[i]
                losses[i, rival] += min(error, REACH)
