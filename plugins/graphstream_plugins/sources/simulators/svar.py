"""Sparse structural VARs of any size, linear or not, that switch and drift."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from graphstream.errors import check_choice, check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.links import CURVED, LINE, Network, make_links
from graphstream_plugins.sources.simulators.simulator import BLOCK, NETWORK_STREAM, Additive

# Each has variance 1.
_NOISES: dict[str, Callable[[np.random.Generator, tuple[int, int]], Array]] = {
    "gaussian": lambda random, size: random.standard_normal(size),
    "laplace": lambda random, size: random.laplace(0, math.sqrt(1 / 2), size),
    "uniform": lambda random, size: random.uniform(-math.sqrt(3), math.sqrt(3), size),
    "student": lambda random, size: random.standard_t(4, size) / math.sqrt(2),
}
_OWN_PAST = 0.2  # the weight of each series on its own last value
_WEIGHT_RANGE = (0.8, 1.2)  # times the strength: no link is too weak to find
_MOST_GAIN = 0.95  # the straight links into a node sum to less than 1, so no series can diverge


class StructuralVAR(Additive):
    """A random network in which each node has as many parents, and follows its own past a little.

    Parameters
    ----------
    nodes, rows, lags, seed
        The size of the stream, the longest lag, and the seed of both the network and the noise.
    parents
        The lagged links into each node.
    instantaneous
        The links at lag 0 into each node, as far as a random order of the nodes allows. They
        form no cycle.
    nonlinear
        The share of links that are a step, a wave or a V, and not a straight line.
    strength
        The typical deviation of a link's effect, in deviations of the noise. Straight links are
        capped for stability.
    noise
        "gaussian", "laplace", "uniform" or "student" (4 degrees of freedom), each of variance 1.
    switches, rewire
        The rows at which the network switches, and the share of nodes that get new parents there.
    drift, period
        Each weight swings by this share of itself, in its own phase, once in `period` rows.

    Examples
    --------
    >>> source = StructuralVAR(nodes=4, rows=200, switches=100)
    >>> source.to_frame().shape, source.changes
    ((200, 4), [100])
    """

    def __init__(
        self,
        *,
        nodes: int = 16,
        rows: int = 1500,
        lags: int = 2,
        parents: int = 2,
        instantaneous: int = 0,
        nonlinear: float = 0.0,
        strength: float = 0.5,
        noise: str = "gaussian",
        switches: int | Sequence[int] = (),
        rewire: float = 1.0,
        drift: float = 0.0,
        period: float = 1000.0,
        seed: int = 0,
    ):
        switch_rows = np.atleast_1d(switches).tolist()
        super().__init__(
            nodes,
            rows,
            seed,
            strength=strength,
            noise=noise,
            lags=lags,
            parents=parents,
            instantaneous=instantaneous,
            nonlinear=nonlinear,
            switches=switch_rows,
            rewire=rewire,
            drift=drift,
            period=period,
        )
        # Users write these two as switches too: True is one link, or all of them.
        if isinstance(instantaneous, bool):
            instantaneous = int(instantaneous)
        if isinstance(nonlinear, bool):
            nonlinear = int(nonlinear)
        check_number("lags", lags, 1, 1000, whole=True)
        check_number("parents", parents, 0, nodes - 1, whole=True)
        check_number("instantaneous", instantaneous, 0, whole=True)
        check_number("strength", strength, 0, 100, above=True)
        check_number("period", period, 0, above=True)
        check_choice("noise", noise, _NOISES)
        check_number("nonlinear", nonlinear, 0, 1)
        check_number("rewire", rewire, 0, 1)
        check_number("drift", drift, 0, 1)
        for row in switch_rows:
            check_number("switches", row, 1, whole=True)
        self._lags = lags
        self._parents = int(parents)
        self._instantaneous = int(instantaneous)
        self._nonlinear = nonlinear
        self._strength = strength
        self._noise = noise
        self._drift = drift
        links = self._all_links(sorted(set(switch_rows)), rewire)
        self.network = Network(links, frequency=2 * math.pi / period)

    def _all_links(self, switches: list[int], rewire: float) -> Array:
        """The links of every regime. Those at lag 0 run forward in one random order of nodes."""
        count = len(self.nodes)
        random = np.random.default_rng([self.seed, NETWORK_STREAM])
        order = random.permutation(count)
        links = np.concatenate([self._links_into(rank, order, random) for rank in range(count)])
        for row in switches:
            ranks = random.choice(count, math.ceil(rewire * count), replace=False)
            ending = np.isin(links["target"], order[ranks]) & (links["stop"] > row)
            links["stop"][ending] = row
            earlier = len(links)
            fresh = [self._links_into(rank, order, random) for rank in ranks]
            links = np.concatenate([links, *fresh])
            links["start"][earlier:] = row
            self._mark_change(row, "Switch")
        rank_of_node = np.argsort(order)
        return links[np.argsort(rank_of_node[links["target"]], kind="stable")]

    def _links_into(self, rank: int, order: Array, random: np.random.Generator) -> Array:
        """New links into the node at this place in the order."""
        target = order[rank]
        offsets = 1 + random.choice(len(order) - 1, self._parents, replace=False)
        lagged = (target + offsets) % len(order)
        present = order[random.choice(rank, min(self._instantaneous, rank), replace=False)]
        source = np.concatenate([lagged, present])
        count = len(source)

        lag = random.integers(1, self._lags + 1, count)
        lag[len(lagged) :] = 0
        curved = random.random(count) < self._nonlinear
        shape = np.where(curved, random.choice(CURVED, count), LINE)
        size = self._strength * random.uniform(*_WEIGHT_RANGE, count)
        weight = size * random.choice([-1, 1], count)
        room = (_MOST_GAIN - _OWN_PAST) / (1 + self._drift)
        gain = np.abs(weight[~curved]).sum()
        weight[~curved] *= room / max(gain, room)

        others = make_links(source, target, lag, weight, shape=shape)
        phase = 2 * np.pi * random.random(count)
        others["sine"] = self._drift * weight * np.cos(phase)
        others["cosine"] = self._drift * weight * np.sin(phase)
        own_past = make_links(np.array([target]), target, 1, _OWN_PAST)
        return np.concatenate([own_past, others])

    def _shocks(self, random: np.random.Generator, start: int) -> Array:
        return _NOISES[self._noise](random, (BLOCK, len(self.nodes)))
