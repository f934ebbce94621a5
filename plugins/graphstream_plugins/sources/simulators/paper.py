"""The networks of Section 5 of Shen and Giannakis (2018)."""

import numpy as np

from graphstream.errors import check_choice, check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.links import BUMP, Network, make_links
from graphstream_plugins.sources.simulators.simulator import BLOCK, NETWORK_STREAM, Additive

_LAGS = 2
_CENTRES = 5  # kernels in each edge's function

# Pattern p1 adds _SWING·sin(_FREQUENCY·t) to each coefficient.
_SWING = 0.01
_FREQUENCY = 1 / 200

# Pattern p2 adds edges at one row and removes edges at another, each with this probability.
_APPEAR = 800
_VANISH = 1500
_TURNOVER = 0.1


class PaperNetwork(Additive):
    """Erdős-Rényi graphs at lags 1 and 2, whose edges are sums of Gaussian kernels of width 1.

    The paper gives neither the kernels' centres nor their coefficients. Here each edge has five
    standard normal centres, with normal coefficients.

    Parameters
    ----------
    pattern
        "p1" adds 0.01·sin(t / 200) to every coefficient. With "p2", each absent edge appears at
        row 800 with probability 0.1, and each edge disappears at row 1,500 with probability 0.1.
    nodes, rows, seed
        The size of the stream, and the seed of both the network and the noise.
    strength
        The deviation of the coefficients. The default gives the series a spread near the width
        of the kernel.
    density
        The probability of each edge at the start.
    noise
        The deviation of the Gaussian noise.

    Examples
    --------
    >>> PaperNetwork(pattern="p2").changes
    [800, 1500]
    """

    def __init__(
        self,
        *,
        pattern: str = "p1",
        nodes: int = 16,
        rows: int = 2000,
        density: float = 0.3,
        strength: float = 0.7,
        noise: float = 0.1,
        seed: int = 0,
    ):
        super().__init__(
            nodes, rows, seed, pattern=pattern, density=density, strength=strength, noise=noise
        )
        check_number("nodes", nodes, 2, 1000)
        check_choice("pattern", pattern, ("p1", "p2"))
        check_number("density", density, 0, 1)
        check_number("strength", strength, 0, 100, above=True)
        check_number("noise", noise, 0, 100, above=True)
        self._noise = noise

        random = np.random.default_rng([seed, NETWORK_STREAM])
        others = ~np.eye(nodes, dtype=bool)
        term, source, target = np.nonzero(np.tile(others, (_LAGS, 1, 1)))
        edges = make_links(source, target, term + 1, 0.0, shape=BUMP)
        # Both patterns make the same draws, so that one seed gives them the same first edges.
        present = random.random(len(edges)) < density
        appears = random.random(len(edges)) < _TURNOVER
        vanishes = random.random(len(edges)) < _TURNOVER
        if pattern == "p1":
            edges["sine"] = _SWING
        else:
            edges["start"][~present] = _APPEAR
            edges["stop"][vanishes] = _VANISH
            present |= appears
            self._mark_change(_APPEAR, "Edges appear")
            self._mark_change(_VANISH, "Edges disappear")
        links = edges[present].repeat(_CENTRES)
        links["shift"] = random.standard_normal(len(links))
        links["weight"] = strength * random.standard_normal(len(links))
        self.network = Network(links, _FREQUENCY)

    def _shocks(self, random: np.random.Generator, start: int) -> Array:
        return random.normal(0, self._noise, (BLOCK, len(self.nodes)))
