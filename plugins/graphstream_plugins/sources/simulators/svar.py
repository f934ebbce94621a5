"""Sparse structural VARs of any size, linear or not, that switch and drift."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from graphstream.errors import check_choice, check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.links import CURVED, LINE, Network, make_links
from graphstream_plugins.sources.simulators.simulator import BLOCK, Additive

_NOISES: dict[str, Callable[[np.random.Generator, tuple[int, int]], Array]] = {
    "gaussian": lambda random, size: random.standard_normal(size),
    "laplace": lambda random, size: random.laplace(0, math.sqrt(1 / 2), size),
    "uniform": lambda random, size: random.uniform(-math.sqrt(3), math.sqrt(3), size),
    "student": lambda random, size: random.standard_t(4, size) / math.sqrt(2),
}
_OWN_PAST = 0.2
_MOST_GAIN = 0.95  # the straight links into a node sum to less than 1, so no series can diverge


class StructuralVAR(Additive):
    """A random network in which every node has the same number of parents, and follows its own past a little.

    Parameters
    ----------
    nodes, rows, lags, seed
        The size of the stream, the longest lag, and the seed of both the network and the noise.
    parents
        The lagged links into each node.
    instantaneous
        The links at lag 0 into each node, as far as a random order of the nodes allows. They form no cycle.
    nonlinear
        The share of links that are a step, a wave or a V, and not a straight line.
    strength
        The typical deviation of a link's effect, in deviations of the noise. Straight links are capped for stability.
    noise
        "gaussian", "laplace", "uniform" or "student" (4 degrees of freedom), each of variance 1.
    switches, rewire
        The rows at which the network switches, and the share of nodes that get new parents there.
    drift, period
        Each weight swings by this share of itself, in its own phase, once in `period` rows.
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
        at = np.atleast_1d(switches).tolist()
        wiring = {"lags": lags, "parents": parents, "instantaneous": instantaneous, "nonlinear": nonlinear}
        motion = {"switches": at, "rewire": rewire, "drift": drift, "period": period}
        super().__init__(nodes, rows, seed, strength=strength, noise=noise, **wiring, **motion)
        self._instantaneous, self._nonlinear = (+v if isinstance(v, bool) else v for v in (instantaneous, nonlinear))
        check_number("lags", lags, 1, 1000, whole=True)
        check_number("parents", parents, 0, nodes - 1, whole=True)
        check_number("instantaneous", self._instantaneous, 0, whole=True)
        check_number("strength", strength, 0, 100, above=True)
        check_number("period", period, 0, above=True)
        check_choice("noise", noise, _NOISES)
        for name, share in (("nonlinear", self._nonlinear), ("rewire", rewire), ("drift", drift)):
            check_number(name, share, 0, 1)
        for row in at:
            check_number("switches", row, 1, whole=True)
        self._lags, self._parents, self._strength, self._noise, self._drift = lags, int(parents), strength, noise, drift
        self.network = Network(self._history(sorted(set(at)), rewire), 2 * math.pi / period)

    def _history(self, switches: list[int], rewire: float) -> Array:
        random = np.random.default_rng([self.seed, 0])
        order = random.permutation(len(self.nodes))
        links = np.concatenate([self._links_into(rank, order, random) for rank in range(len(order))])
        for row in switches:
            ranks = random.choice(len(order), math.ceil(rewire * len(order)), replace=False)
            links["stop"][np.isin(links["target"], order[ranks]) & (links["stop"] > row)] = row
            kept = len(links)
            links = np.concatenate([links, *(self._links_into(rank, order, random) for rank in ranks)])
            links["start"][kept:] = row
            self._mark_change(row, "Switch")
        return links[np.argsort(np.argsort(order)[links["target"]], kind="stable")]

    def _links_into(self, rank: int, order: Array, random: np.random.Generator) -> Array:
        target = order[rank]
        lagged = (target + 1 + random.choice(len(order) - 1, self._parents, replace=False)) % len(order)
        present = order[random.choice(rank, min(int(self._instantaneous), rank), replace=False)]
        source = np.concatenate([lagged, present])
        count = len(source)
        lag = np.where(np.arange(count) < len(lagged), random.integers(1, self._lags + 1, count), 0)
        shape = np.where(random.random(count) < self._nonlinear, random.choice(CURVED, count), LINE)
        weight = self._strength * random.uniform(0.8, 1.2, count) * random.choice([-1, 1], count)
        room = (_MOST_GAIN - _OWN_PAST) / (1 + self._drift)
        weight[shape == LINE] *= room / max(np.abs(weight[shape == LINE]).sum(), room)
        swing = self._drift * weight * np.exp(2j * np.pi * random.random(count))
        others = make_links(source, target, lag, weight, shape=shape, sine=swing.real, cosine=swing.imag)
        return np.concatenate([make_links(order[[rank]], target, 1, _OWN_PAST), others])

    def _shocks(self, random: np.random.Generator, start: int) -> Array:
        return _NOISES[self._noise](random, (BLOCK, len(self.nodes)))
