"""The links of a simulated network, and the loop that runs them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphstream import compiled
from graphstream.typing import Array

# But for the bump, each shape has mean 0 and deviation 1 on a standard normal input. All but the line are bounded.
LINE, STEP, WAVE, VEE, BUMP = range(5)
CURVED = (STEP, WAVE, VEE)
ALWAYS = 2**62

_LINK = np.dtype(
    [(name, np.int64) for name in ("source", "target", "lag", "shape", "start", "stop")]
    + [(name, float) for name in ("weight", "shift", "sine", "cosine")]
)


def make_links(source: Array, target: Array, lag: Any, weight: Any, **more: Any) -> Array:
    """Links that each add (weight + sine·sin ωt + cosine·cos ωt) · shape(source − shift) on rows `start` to `stop`."""
    links = np.zeros(len(source), _LINK)
    given = {"source": source, "target": target, "lag": lag, "weight": weight, "start": -ALWAYS, "stop": ALWAYS}
    for name, column in (given | more).items():
        links[name] = column
    return links


@dataclass(frozen=True)
class Network:
    """All the links that ever act, and ω. A link at lag 0 comes after every link into its source."""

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
        return math.tanh(2 * x) / 0.797
    if shape == WAVE:
        return math.sin(2 * x) / 0.707
    if shape == VEE:
        return (min(abs(x), 3.0) - 0.797) / 0.6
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
    """Add the links' effects to shocks, in place. `past` finished rows come before row number `first`."""
    for at in range(past, len(values)):
        row = first + at - past
        sine, cosine = math.sin(frequency * row), math.cos(frequency * row)
        for link in links:
            if link.start <= row < link.stop:
                weight = link.weight + link.sine * sine + link.cosine * cosine
                values[at, link.target] += weight * _shape(link.shape, values[at - link.lag, link.source] - link.shift)
