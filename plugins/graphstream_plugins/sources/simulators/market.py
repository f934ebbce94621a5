"""Daily returns of an invented stock market, with sectors, lead-lag links and a crisis."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.errors import check_choice, check_flag, check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.links import LINE, STEP, VEE, Network, make_links
from graphstream_plugins.sources.simulators.simulator import BLOCK, Additive

_SECTORS = {"Banks": "BANK", "Energy": "OIL", "Health": "MED", "Technology": "TECH"}
_FIRST_DAY = np.datetime64("2015-01-05")
_CRISIS = (900, 1150)
_CALM, _STRESSED = (0.45, 0.55, 0.7), (1.5, 0.7, 1.1)  # the market's, the sector's and a stock's own shock


class Market(Additive):
    """Returns on business days from 2015: a market factor, sector factors, Student-t shocks and lead-lag links.

    The first stock of each sector leads the next three by a day: one in proportion, one by its sign, and one by the
    size of its move. The last stock of each sector follows the second of the sector before. From row 900 to row 1,150,
    volatility and correlation jump, and BANK1 takes over: it alone leads, and leads every third stock.
    `truth` holds these lagged links. The factors also tie all stocks together within a day, through no edge.
    With `speed`, the days arrive live, that many a second.
    """

    every = 21
    unit = 0.01

    def __init__(
        self,
        *,
        nodes: int = 24,
        rows: int = 1500,
        crisis: bool = True,
        speed: float | None = None,
        seed: int = 0,
        values: str = "returns",
    ):
        super().__init__(nodes, rows, seed, crisis=crisis)
        check_number("nodes", nodes, 2 * len(_SECTORS))
        check_number("rows", rows, 1, 1_000_000)
        check_flag("crisis", crisis)
        check_choice("values", values, ("returns", "signal"))  # either leaves them as they are
        if speed is not None:
            check_number("speed", speed, 1)
            self.live, self.status = True, "simulated"
        self._speed = speed
        self._sector = np.arange(nodes) * len(_SECTORS) // nodes
        first = np.searchsorted(self._sector, self._sector)
        names = np.array(list(_SECTORS))[self._sector].tolist()
        self.nodes = tuple(f"{_SECTORS[name]}{at - first[at] + 1}" for at, name in enumerate(names))
        self.sectors = dict(zip(self.nodes, names, strict=True))
        self._crisis = _CRISIS if crisis else (0, 0)
        links = self._calm_links(first)
        if crisis:
            before, after, followers = links, links.copy(), np.arange(2, nodes, 3)
            before["stop"], after["start"] = start, stop = _CRISIS
            contagion = make_links(np.zeros_like(followers), followers, 1, 0.6, start=start, stop=stop)
            links = np.concatenate([before, contagion, after])
            self._mark_change(start, "Crisis begins")
            self._mark_change(stop, "Crisis ends")
        self.network = Network(links)

    def blocks(self) -> Iterator[gs.Block]:
        for block in super().blocks():
            if self._speed is None:
                yield block
                continue
            for at in range(len(block)):
                time.sleep(1 / self._speed)
                yield block[at : at + 1]

    def _calm_links(self, first: Array) -> Array:
        random = np.random.default_rng([self.seed, 0])
        place = np.arange(len(first)) - first
        near = np.flatnonzero((place >= 1) & (place <= 3))
        within = make_links(first[near], near, 1, 0.0, shape=np.array([LINE, STEP, VEE])[place[near] - 1])
        last = np.flatnonzero((place > 3) & (np.roll(place, -1) == 0))
        links = np.concatenate([within, make_links(first[first[last] - 1] + 1, last, 1, 0.0)])
        links["weight"] = random.uniform(0.45, 0.6, len(links))
        return links

    def _shocks(self, random: np.random.Generator, start: int) -> Array:
        row = np.arange(start, start + BLOCK)[:, None]
        stressed = (self._crisis[0] <= row) & (row < self._crisis[1])
        market, sector, own = np.where(stressed, _STRESSED, _CALM).T[..., None]
        draws = random.standard_t(5, (BLOCK, 1 + len(_SECTORS) + len(self.nodes))) * np.sqrt(3 / 5)
        return market * draws[:, :1] + sector * draws[:, 1 + self._sector] + own * draws[:, 1 + len(_SECTORS) :]

    def _times(self, start: int, stop: int) -> pd.Index:
        return pd.DatetimeIndex(np.busday_offset(_FIRST_DAY, np.arange(start, stop)).astype("datetime64[us]"))

    def _row(self, time: Any) -> int:
        if isinstance(time, int | np.integer):
            return super()._row(time)
        day = np.datetime64(pd.Timestamp(time).date())
        if day < _FIRST_DAY:
            raise gs.GraphstreamError(f"The market opens on {_FIRST_DAY}, after {day}. Ask for a later day.")
        return int(np.busday_count(_FIRST_DAY, day + 1)) - 1
