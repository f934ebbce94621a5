"""When an exchange trades, and so when its bars are final."""

import datetime
import functools
import zoneinfo
from dataclasses import dataclass

from graphstream_plugins.sources.yahoo.span import DAY

SETTLE = 2  # seconds allowed for the last trades of a bar to arrive
DELAY = 1800  # seconds by which Yahoo may trail an exchange, its closing auction included
_PROMPT_DELAY = 60
_PROMPT = frozenset({"NMS", "NGM", "NCM", "NYQ", "ASE", "PCX", "BTS", "CCC", "CCY"})  # US shares, coins, currencies
_ALL_DAY = 22.5 * 3600
_EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Hours:
    """An exchange, with the session that Yahoo calls current. Every other day is taken to keep the same local hours."""

    venue: str
    zone: str
    opens: int
    closes: int

    @property
    def closing(self) -> str:
        """The close, such as ``"16:00 America/New_York"``. One at midnight is given as 23:59."""
        return f"{self._local(self.closes):%H:%M} {self.zone}".replace("00:00 ", "23:59 ")

    def active(self, now: float) -> bool:
        """Whether bars of the current session may be arriving."""
        return self.opens <= now < self.closes + DELAY

    def session(self, moment: float) -> tuple[float, float]:
        """The open and close of the session that holds this moment, or else of the next."""
        today = self._local(moment).date()
        opens, closes = _session(self, today)
        return (opens, closes) if moment < closes else _session(self, today + datetime.timedelta(1))

    def resumes(self, moment: float) -> float:
        """The first moment from this one on at which there can be a trade."""
        return max(moment, self.session(moment)[0])

    def complete_until(self, heard: float, now: float) -> float:
        """The time up to which Yahoo has shown every trade, if the latest that it has shown is at `heard`.

        The clock alone cannot say: on a delayed exchange, a bar that ended ten minutes ago is still filling.
        """
        delay = _PROMPT_DELAY if self.venue in _PROMPT else DELAY
        return min(self.resumes(max(heard, now - delay)), now - SETTLE)

    def last_final_day(self, now: float) -> int:
        """The label of the latest daily bar that can no longer change."""
        day = self._local(now).date()
        while _session(self, day)[1] + DELAY > now:
            day -= datetime.timedelta(1)
        return (day - _EPOCH).days * DAY

    def _local(self, moment: float) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(moment, zoneinfo.ZoneInfo(self.zone))


@functools.lru_cache(maxsize=256)
def _session(hours: Hours, day: datetime.date) -> tuple[float, float]:
    opens, closes = hours._local(hours.opens), hours._local(hours.closes)
    shift = day - hours._local(hours.closes - 1).date()  # added to the wall clock, so daylight saving is kept
    if hours.closes - hours.opens >= _ALL_DAY:
        closes = opens + datetime.timedelta(1)
    return (opens + shift).timestamp(), (closes + shift).timestamp()
