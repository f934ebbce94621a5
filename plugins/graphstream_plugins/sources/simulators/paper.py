"""The networks of Section 5 of Shen and Giannakis (2018)."""

import numpy as np

from graphstream.errors import check_choice, check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.links import BUMP, Network, make_links
from graphstream_plugins.sources.simulators.simulator import BLOCK, Additive

_LAGS, _CENTRES, _APPEAR, _VANISH, _TURNOVER = 2, 5, 800, 1500, 0.1


class PaperNetwork(Additive):
    """Erdős-Rényi graphs at lags 1 and 2, whose edges are sums of Gaussian kernels of width 1.

    The paper gives neither the kernels' centres nor their coefficients.
    Here each edge has five standard normal centres, with normal coefficients of deviation `strength`.
    The default gives the series a spread near the width of the kernel.

    Parameters
    ----------
    pattern
        "p1" adds 0.01·sin(t / 200) to every coefficient. With "p2", each absent edge appears at row 800 with
        probability 0.1, and each edge disappears at row 1,500 with probability 0.1.
    density
        The probability of each edge at the start.
    noise
        The deviation of the Gaussian noise.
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
        super().__init__(nodes, rows, seed, pattern=pattern, density=density, strength=strength, noise=noise)
        check_number("nodes", nodes, 2, 1000)
        check_choice("pattern", pattern, ("p1", "p2"))
        check_number("density", density, 0, 1)
        check_number("strength", strength, 0, 100, above=True)
        check_number("noise", noise, 0, 100, above=True)
        self._noise = noise
        random = np.random.default_rng([seed, 0])
        lag, source, target = np.nonzero(np.tile(~np.eye(nodes, dtype=bool), (_LAGS, 1, 1)))
        edges = make_links(source, target, lag + 1, 0.0, shape=BUMP, sine=0.01 * (pattern == "p1"))
        present, appears, vanishes = random.random((3, len(edges))) < [[density], [_TURNOVER], [_TURNOVER]]
        if pattern == "p2":
            edges["start"][~present] = _APPEAR
            edges["stop"][vanishes] = _VANISH
            present |= appears
            self._mark_change(_APPEAR, "Edges appear")
            self._mark_change(_VANISH, "Edges disappear")
        links = edges[present].repeat(_CENTRES)
        links["shift"], links["weight"] = random.standard_normal((2, len(links))) * [[1], [strength]]
        self.network = Network(links, 1 / 200)

    def _shocks(self, random: np.random.Generator, start: int) -> Array:
        return random.normal(0, self._noise, (BLOCK, len(self.nodes)))
