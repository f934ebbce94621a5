"""When a new bar can be final, and so when Yahoo is worth asking."""

from collections.abc import Mapping

from graphstream_plugins.cleanup.calendars import FEW
from graphstream_plugins.sources.yahoo.hours import DELAY, GRACE, TradingHours
from graphstream_plugins.sources.yahoo.span import MINUTE, Interval

STEADY_RATE = 1.0  # requests a second that polling may keep up; Yahoo publishes no limit

_OFFSET = GRACE + 1  # seconds after a round time, so that a bar that ends on it is final
_LONGEST_OPEN_WAIT = 5 * MINUTE  # between polls for an intraday bar that is overdue
_HOLIDAY_WAIT = 15 * MINUTE  # between polls, while Yahoo shows no session in the usual hours


def polling_keeps_up(n_tickers: int, interval: Interval) -> bool:
    """Whether each ticker can be asked for each bar."""
    return n_tickers <= STEADY_RATE * interval.step


class Schedule:
    """Works out times from the hours of each ticker, which may change between calls.

    In each method, `given` is the label up to which every bar has been given out.
    """

    def __init__(self, hours: Mapping[str, TradingHours], interval: Interval, end: float) -> None:
        self.hours = hours
        self.interval = interval
        self.end = end

    def is_trading(self, now: float) -> bool:
        """Whether Yahoo has shown a session that is running."""
        return any(hours.is_active(now) for hours in self._exchanges())

    def should_be_open(self, now: float) -> bool:
        """Whether this moment is within some exchange's usual hours."""
        return any(hours.next_trading(now) == now for hours in self._exchanges())

    def next_poll(self, given: float, last_poll: float) -> float:
        """Just after the next bar is final, and at round times if it was not there by then."""
        first_label = min(self._next_label(hours, given) for hours in self._exchanges())
        due = self._final_at(min(first_label, self.end - self.interval.step))
        if self.interval.daily:
            period = DELAY
        elif self.is_trading(last_poll) or self.is_trading(due):
            period = min(self.interval.step, _LONGEST_OPEN_WAIT)
        else:
            period = _HOLIDAY_WAIT
        periods_so_far = (last_poll - _OFFSET) // period
        return max(due, (periods_so_far + 1) * period) + _OFFSET

    def next_row(self, given: float) -> float:
        """When enough tickers will have had another bar for the clean-up to make a row of it."""
        label_of = {hours: self._next_label(hours, given) for hours in self._exchanges()}
        labels = sorted(label_of[hours] for hours in self.hours.values())
        return self._final_at(labels[int(FEW * (len(labels) - 1))]) + _OFFSET

    def without_news(self, given: float, now: float) -> set[str]:
        """The tickers whose exchange has been closed since the last bar."""
        closed = set()
        for hours in self._exchanges():
            if self._final_at(self._next_label(hours, given)) > now:
                closed.add(hours)
        return {ticker for ticker, hours in self.hours.items() if hours in closed}

    def _exchanges(self) -> set[TradingHours]:
        return set(self.hours.values())

    def _next_label(self, hours: TradingHours, given: float) -> float:
        if self.interval.daily:
            return hours.next_day(given)
        return hours.next_bar(given, self.interval.step)

    def _final_at(self, label: float) -> float:
        if self.interval.daily:
            return max(hours.day_is_final_at(label) for hours in self._exchanges())
        return label + self.interval.step
