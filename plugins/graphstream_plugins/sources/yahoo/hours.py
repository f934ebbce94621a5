"""When an exchange trades, and so when its bars are final."""

import datetime
import functools
import zoneinfo
from dataclasses import dataclass
from typing import NamedTuple

from graphstream_plugins.sources.yahoo.span import DAY, HOUR, MINUTE

GRACE = 2  # seconds allowed for the last trades of a bar to arrive
DELAY = 30 * MINUTE  # by which Yahoo may trail an exchange, its closing auction included

# Yahoo shows US shares, coins and currencies as they trade.
_REAL_TIME_EXCHANGES = frozenset({"NMS", "NGM", "NCM", "NYQ", "ASE", "PCX", "BTS", "CCC", "CCY"})
_REAL_TIME_DELAY = MINUTE

_COINS = "CCC"
_SATURDAY = 5
# The exchanges that trade on Sundays.
_SUNDAY_ZONES = frozenset(
    {"Africa/Cairo", "Asia/Jerusalem", "Asia/Kuwait", "Asia/Qatar", "Asia/Riyadh"}
)

_ALL_DAY = 22.5 * HOUR  # a session this long never closes, though Yahoo ends it before midnight
_ONE_DAY = datetime.timedelta(days=1)
_EPOCH = datetime.date(1970, 1, 1)


class Session(NamedTuple):
    """One day's regular trading."""

    opens: float
    closes: float


@dataclass(frozen=True)
class TradingHours:
    """An exchange, with the session that Yahoo calls current.

    Other trading days are taken to keep the same local hours. The cache names these fields.
    """

    venue: str
    zone: str
    opens: int
    closes: int

    @property
    def closing(self) -> str:
        """The close, such as ``"16:00 America/New_York"``."""
        clock = f"{self.local(self.closes):%H:%M}"
        if clock == "00:00":  # which would be read as the start of the trading date
            clock = "23:59"
        return f"{clock} {self.zone}"

    def local(self, moment: float) -> datetime.datetime:
        """A moment on the exchange's wall clock."""
        return datetime.datetime.fromtimestamp(moment, zoneinfo.ZoneInfo(self.zone))

    def is_active(self, now: float) -> bool:
        """Whether bars of the current session may be arriving."""
        return self.opens <= now < self.closes + DELAY

    def session(self, moment: float) -> Session:
        """The session that holds this moment, or else the next."""
        day = self.local(moment).date()
        while not self._trades_on(day) or _session_on(self, day).closes <= moment:
            day += _ONE_DAY
        return _session_on(self, day)

    def next_trading(self, moment: float) -> float:
        """The first moment from this one on at which there can be a trade."""
        return max(moment, self.session(moment).opens)

    def next_bar(self, label: float, step: int) -> float:
        """The label of the first intraday bar after this label."""
        session = self.session(label)
        if label < session.opens:
            return session.opens
        following = label + step - (label - session.opens) % step
        return following if following < session.closes else self.session(session.closes).opens

    def next_day(self, label: float) -> int:
        """The label of the first daily bar after this label."""
        day = _date_of(label) + _ONE_DAY
        while not self._trades_on(day):
            day += _ONE_DAY
        return _label_of(day)

    def day_of(self, moment: float) -> int:
        """The label of the daily bar that holds this moment."""
        return _label_of(self.local(moment).date())

    def day_is_final_at(self, label: float) -> float:
        """The moment from which this daily bar can no longer change."""
        return _session_on(self, _date_of(label)).closes + DELAY

    def complete_until(self, last_trade: float, now: float) -> float:
        """The time up to which Yahoo has shown every trade, given the latest that it has shown.

        The clock alone cannot say: on a delayed exchange, a bar that ended ten minutes ago is
        still filling.
        """
        delay = _REAL_TIME_DELAY if self.venue in _REAL_TIME_EXCHANGES else DELAY
        shown = max(last_trade, now - delay)
        return min(self.next_trading(shown), now - GRACE)

    def last_final_day(self, now: float) -> int:
        """The label of the latest daily bar that can no longer change."""
        day = self.local(now).date()
        while _session_on(self, day).closes + DELAY > now:
            day -= _ONE_DAY
        return _label_of(day)

    def _trades_on(self, day: datetime.date) -> bool:
        """Whether there can be a session. Yahoo tells of no holiday beforehand."""
        if day.weekday() < _SATURDAY or self.venue == _COINS:
            return True
        if day == self.local(self.closes - 1).date():
            return True
        # Currencies and futures, which trade all day, start their week on Sunday evening.
        all_day = self.closes - self.opens >= _ALL_DAY
        return day.weekday() > _SATURDAY and (all_day or self.zone in _SUNDAY_ZONES)


def _label_of(day: datetime.date) -> int:
    return (day - _EPOCH).days * DAY


def _date_of(label: float) -> datetime.date:
    return _EPOCH + datetime.timedelta(days=int(label // DAY))


@functools.lru_cache(maxsize=256)  # every tick asks for its session
def _session_on(hours: TradingHours, day: datetime.date) -> Session:
    opens = hours.local(hours.opens)
    closes = hours.local(hours.closes)
    if hours.closes - hours.opens >= _ALL_DAY:
        closes = opens + _ONE_DAY
    # A session belongs to the date of its last second. The shift moves the wall clock, so the
    # local hours hold across a change of daylight saving.
    shift = day - hours.local(hours.closes - 1).date()
    return Session((opens + shift).timestamp(), (closes + shift).timestamp())
