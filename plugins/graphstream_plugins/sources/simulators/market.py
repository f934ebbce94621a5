"""Daily returns of an invented stock market, with sectors, lead-lag links and a crisis."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.errors import check_choice, check_flag, check_number
from graphstream.typing import Array
from graphstream_plugins.sources.simulators.links import LINE, STEP, VEE, Network, make_links
from graphstream_plugins.sources.simulators.simulator import BLOCK, NETWORK_STREAM, Additive

_SECTORS = {"Banks": "BANK", "Energy": "OIL", "Health": "MED", "Technology": "TECH"}
_FIRST_DAY = np.datetime64("2015-01-05")
_CRISIS = range(900, 1150)  # rows: about a year
_MOST_ROWS = 1_000_000  # keeps the dates within years of four digits

_FOLLOWER_SHAPES = np.array([LINE, STEP, VEE])  # of the stocks that follow a sector's first
_CALM_WEIGHTS = (0.45, 0.6)  # the range of a link's weight: strong enough to find in a short run
_CONTAGION_WEIGHT = 0.6
_DEGREES_OF_FREEDOM = 5  # of the shocks, whose tails are then heavy, with a finite kurtosis


class _Volatility(NamedTuple):
    """The deviations of the market's, a sector's and a stock's own daily shock, in per cent."""

    market: float
    sector: float
    own: float


_CALM = _Volatility(market=0.45, sector=0.55, own=0.7)
_STRESSED = _Volatility(market=1.5, sector=0.7, own=1.1)


class Market(Additive):
    """Returns on business days from 2015, with factors, Student-t shocks and lead-lag links.

    The first stock of each sector leads the next three by a day: one in proportion, one by its
    sign, and one by the size of its move. The last stock of each sector follows the second of the
    sector before. `truth` holds these lagged links. A market factor and sector factors also tie all
    stocks together within a day, through no edge.

    Parameters
    ----------
    nodes, rows, seed
        The stocks, the days, and the seed of both the links and the shocks.
    crisis
        Whether volatility and correlation jump from row 900 to row 1,150. BANK1 alone leads then,
        and it leads every third stock.
    speed
        Deliver the days live, this many a second.
    values
        "returns" or "signal". Either leaves the returns as they are.

    Examples
    --------
    >>> source = Market()
    >>> source.sectors["OIL1"]
    'Energy'
    >>> set(source.truth(source.changes[0]).edges().source)
    {'BANK1'}
    """

    every = 21  # a month of business days
    unit = 0.01  # the model works in per cent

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
        check_number("rows", rows, 1, _MOST_ROWS)
        check_flag("crisis", crisis)
        check_choice("values", values, ("returns", "signal"))
        if speed is not None:
            check_number("speed", speed, 1)
            self.live = True
            self.status = "simulated"
        self._speed = speed
        self._crisis = _CRISIS if crisis else range(0)

        self._sector = np.arange(nodes) * len(_SECTORS) // nodes
        leader = np.searchsorted(self._sector, self._sector)
        place = np.arange(nodes) - leader
        names = np.array(list(_SECTORS))[self._sector].tolist()
        self.nodes = tuple(f"{_SECTORS[name]}{place[at] + 1}" for at, name in enumerate(names))
        self.sectors = dict(zip(self.nodes, names, strict=True))

        links = self._calm_links(leader, place)
        if crisis:
            links = self._with_crisis(links)
            self._mark_change(_CRISIS.start, "Crisis begins")
            self._mark_change(_CRISIS.stop, "Crisis ends")
        self.network = Network(links)

    def blocks(self) -> Iterator[gs.Block]:
        """The days, at once or at `speed`."""
        if self._speed is None:
            return super().blocks()
        return gs.paced(super().blocks(), self._speed)

    def _calm_links(self, leader: Array, place: Array) -> Array:
        """The links, from the first stock of each stock's sector, and its place after that one."""
        followers = np.flatnonzero((place >= 1) & (place <= len(_FOLLOWER_SHAPES)))
        shapes = _FOLLOWER_SHAPES[place[followers] - 1]
        within = make_links(leader[followers], followers, 1, 0.0, shape=shapes)

        ends_sector = np.roll(place, -1) == 0
        last = np.flatnonzero(ends_sector & (place > len(_FOLLOWER_SHAPES)))
        previous_leader = leader[leader[last] - 1]
        across = make_links(previous_leader + 1, last, 1, 0.0)

        links = np.concatenate([within, across])
        random = np.random.default_rng([self.seed, NETWORK_STREAM])
        links["weight"] = random.uniform(*_CALM_WEIGHTS, len(links))
        return links

    def _with_crisis(self, calm: Array) -> Array:
        before = calm.copy()
        before["stop"] = _CRISIS.start
        after = calm.copy()
        after["start"] = _CRISIS.stop
        every_third = np.arange(2, len(self.nodes), 3)
        contagion = make_links(np.zeros_like(every_third), every_third, 1, _CONTAGION_WEIGHT)
        contagion["start"] = _CRISIS.start
        contagion["stop"] = _CRISIS.stop
        return np.concatenate([before, contagion, after])

    def _shocks(self, random: np.random.Generator, start: int) -> Array:
        rows = np.arange(start, start + BLOCK)
        stressed = (self._crisis.start <= rows) & (rows < self._crisis.stop)
        by_row = np.where(stressed[:, None], _STRESSED, _CALM)
        market_size, sector_size, own_size = np.hsplit(by_row, len(_CALM))

        factors = 1 + len(_SECTORS)
        draws = random.standard_t(_DEGREES_OF_FREEDOM, (BLOCK, factors + len(self.nodes)))
        draws *= np.sqrt((_DEGREES_OF_FREEDOM - 2) / _DEGREES_OF_FREEDOM)  # to variance 1
        market, sectors, own = np.hsplit(draws, [1, factors])
        return market_size * market + sector_size * sectors[:, self._sector] + own_size * own

    def _times(self, start: int, stop: int) -> pd.Index:
        days = np.busday_offset(_FIRST_DAY, np.arange(start, stop))
        return pd.DatetimeIndex(days.astype("datetime64[us]"))

    def _row(self, time: Any) -> int:
        if isinstance(time, int | np.integer):
            return super()._row(time)
        day = np.datetime64(pd.Timestamp(time).date())
        if day < _FIRST_DAY:
            raise gs.GraphstreamError(
                f"The market opens on {_FIRST_DAY}, after {day}. Ask for a later day."
            )
        return int(np.busday_count(_FIRST_DAY, day + 1)) - 1
