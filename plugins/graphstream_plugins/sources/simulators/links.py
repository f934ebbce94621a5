"""The links of a simulated network, and the loop that runs them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphstream import compiled
from graphstream.typing import Array

# The shapes of links. All but the line are bounded.
LINE, STEP, WAVE, VEE, BUMP = range(5)
CURVED = (STEP, WAVE, VEE)

# These give each shape but the bump mean 0 and deviation 1 on a standard normal input.
_STEP_DEVIATION = 0.797
_WAVE_DEVIATION = 0.707
_VEE_MEAN = 0.797
_VEE_DEVIATION = 0.6
_VEE_CAP = 3.0  # so that no cycle of links can diverge

ALWAYS = 2**62  # a row that no run reaches

_LINK = np.dtype(
    [(name, np.int64) for name in ("source", "target", "lag", "shape", "start", "stop")]
    + [(name, float) for name in ("weight", "shift", "sine", "cosine")]
)


def make_links(source: Array, target: Array, lag: Any, weight: Any, **more: Any) -> Array:
    """A structured array of links, which are straight and always act unless `more` says otherwise.

    On rows t from `start` to `stop`, a link adds to its target
    (weight + sine·sin ωt + cosine·cos ωt) · shape(source[t − lag] − shift).
    """
    links = np.zeros(len(source), _LINK)
    links["source"] = source
    links["target"] = target
    links["lag"] = lag
    links["weight"] = weight
    links["start"] = -ALWAYS
    links["stop"] = ALWAYS
    for name, column in more.items():
        links[name] = column
    return links


@dataclass(frozen=True)
class Network:
    """All the links that ever act, and ω. One at lag 0 comes after every link into its source."""

    links: Array
    frequency: float = 0.0

    def at(self, row: int) -> Array:
        """The links that act on one row, with the weights that they have there."""
        links = self.links[(self.links["start"] <= row) & (row < self.links["stop"])]
        angle = self.frequency * row
        links["weight"] += links["sine"] * math.sin(angle) + links["cosine"] * math.cos(angle)
        return links


@compiled
def _shape(shape: int, x: float) -> float:
    if shape == LINE:
        return x
    if shape == STEP:
        return math.tanh(2 * x) / _STEP_DEVIATION
    if shape == WAVE:
        return math.sin(2 * x) / _WAVE_DEVIATION
    if shape == VEE:
        return (min(abs(x), _VEE_CAP) - _VEE_MEAN) / _VEE_DEVIATION
    return math.exp(-x * x / 2)


@compiled
def effects(links: Array, values: Array) -> Array:
    """What each link adds to its target at each of its row of `values`."""
    added = np.empty_like(values)
    for at, link in enumerate(links):
        for point in range(values.shape[1]):
            added[at, point] = link.weight * _shape(link.shape, values[at, point] - link.shift)
    return added


@compiled
def propagate(links: Array, frequency: float, values: Array, past: int, first: int) -> None:
    """Add the links' effects to shocks, in place. `past` finished rows precede row `first`."""
    for at in range(past, len(values)):
        row = first + at - past
        sine = math.sin(frequency * row)
        cosine = math.cos(frequency * row)
        for link in links:
            if link.start <= row < link.stop:
                weight = link.weight + link.sine * sine + link.cosine * cosine
                cause = values[at - link.lag, link.source]
                values[at, link.target] += weight * _shape(link.shape, cause - link.shift)
