"""Joins markets whose days and hours differ, by the rows so far."""

import itertools

import numpy as np
import pandas as pd

from graphstream import CLOSED, Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup.columns import widened
from graphstream_plugins.cleanup.reporting import report_rows

MINUTE = 60
DAY = 86_400
LONGEST_CLOSURE = 5 * DAY  # from Thursday's close to Tuesday's, over Easter
FEW = 1 / 3  # a row on which a smaller share of the series trades is no step

_DAILY = 0.8 * DAY  # the shortest step of daily rows, whose time of day may shift
# A weekend costs each series that rests a fifth of its returns, so a minority of them is enough.
_RESTING = 1 / 4
_SATURDAY = 5
_SLOT = 15 * MINUTE  # markets open and close on quarter hours
_SLOTS_A_DAY = DAY // _SLOT
_NEVER = -np.inf


def seconds_of(times: pd.DatetimeIndex) -> Array:
    """Seconds since 1970."""
    return times.asi8 / (np.timedelta64(1, "s") / np.timedelta64(1, times.unit))


class ThinRows:
    """Leaves out the rows on which few series trade, such as a coin's weekend beside stocks.

    A set of series is kept as the bits of an integer, since each row's fate depends on that of the
    rows before, and NumPy is slow on one row at a time.
    """

    def __init__(self, report: Report, additive: bool):
        self.report = report
        self.additive = additive  # whether the rows are returns, which join those of the next step
        self._on_last_step = 0
        self._regular = 0  # the series that traded on both of the last two steps
        self._on_weekends = 0  # those that have ever traded on one
        self._last_step = _NEVER
        self._last_row = _NEVER
        self._carried = np.zeros(0)
        self._gap_carried = False

    def skip(self, block: Block) -> Block:
        """The rows that are steps."""
        steps = self._find_steps(block)
        if steps.all() and not self._gap_carried and not self._carried.any():
            return block
        step = "Rows on which few of the series trade are skipped"
        report_rows(self.report, step, block.times[~steps])
        kept = block[steps]
        next_step = np.cumsum(steps) - steps  # the position in `kept` that each row joins
        values = self._carry_returns(block, steps, next_step) if self.additive else kept.values
        return Block(kept.times, kept.nodes, values, self._carry_gaps(block, len(kept), next_step))

    def _find_steps(self, block: Block) -> Array:
        packed = np.packbits(~np.isnan(block.values), axis=1, bitorder="little")
        weekends = np.asarray(block.times.day_of_week >= _SATURDAY)
        seconds = seconds_of(block.times)
        steps = np.ones(len(block), bool)
        changes = np.flatnonzero((packed[1:] != packed[:-1]).any(axis=1)) + 1
        for start, stop in itertools.pairwise([0, *changes.tolist(), len(block)]):
            trading = int.from_bytes(packed[start].tobytes(), "little")
            for row in range(start, stop):
                if self._regular == self._on_last_step == trading != 0:
                    # Just the regular series trade from here to the stop, so each row is a step.
                    if weekends[row:stop].any():
                        self._on_weekends |= trading
                    self._last_step = self._last_row = float(seconds[stop - 1])
                    break
                steps[row] = self._take_row(trading, float(seconds[row]), bool(weekends[row]))
        return steps

    def _take_row(self, trading: int, time: float, weekend: bool) -> bool:
        """Whether the next row is a step."""
        if weekend:
            self._on_weekends |= trading
        is_weekend_day = weekend and time - self._last_row >= _DAILY
        self._last_row = time
        if time - self._last_step < LONGEST_CLOSURE and self._is_thin(trading, is_weekend_day):
            return False
        is_first = self._last_step == _NEVER
        self._regular = trading if is_first else trading & self._on_last_step
        self._on_last_step = trading
        self._last_step = time
        return True

    def _is_thin(self, trading: int, is_weekend_day: bool) -> bool:
        n_regular = self._regular.bit_count()
        if trading.bit_count() < FEW * n_regular:
            return True
        resting = self._regular & ~self._on_weekends
        return is_weekend_day and resting.bit_count() > _RESTING * n_regular

    def _carry_returns(self, block: Block, steps: Array, next_step: Array) -> Array:
        values = block.values[steps]
        carried = np.zeros((len(values) + 1, len(block.nodes)))
        carried[0] = widened(self._carried, len(block.nodes), 0.0)
        np.add.at(carried, next_step[~steps], np.nan_to_num(block.values[~steps]))
        self._carried = carried[-1].copy()
        return values + carried[:-1]

    def _carry_gaps(self, block: Block, n_steps: int, next_step: Array) -> Array:
        gaps = np.zeros(n_steps + 1, bool)
        gaps[0] = self._gap_carried
        if block.gaps is not None:
            gaps[next_step[block.gaps]] = True
        self._gap_carried = bool(gaps[-1])
        return gaps[:-1]


class ClosedMarkets:
    """Tells, among intraday bars, a series whose market is closed from one that is absent.

    A missing series is closed at a time of day at which it has never traded. It is closed too while
    another that stopped on the same row is still missing, as on a holiday.
    """

    def __init__(self, shortest_bar: float):
        self.shortest_bar = shortest_bar  # in seconds; faster rows are no market's
        # By quarter hour, those of weekends after those of weekdays, and then by series.
        self._first_trades = np.zeros((2 * _SLOTS_A_DAY, 0))
        self._last_trades = np.zeros(0)
        self._last_row = _NEVER
        self._intraday = False

    def mark(self, rows: Block, cleaned: Block) -> Block:
        """Put `CLOSED` in `cleaned`, which was made of the last of these `rows`."""
        seconds = seconds_of(rows.times)
        steps = np.diff(seconds, prepend=self._last_row)
        self._last_row = seconds[-1]
        are_bars = (steps >= self.shortest_bar) & (steps < _DAILY)
        intraday = np.logical_or.accumulate(are_bars) | self._intraday
        self._intraday = bool(intraday[-1])

        present = ~np.isnan(rows.values)
        weekends = rows.times.day_of_week.to_numpy() >= _SATURDAY
        slots = (seconds % DAY // _SLOT).astype(int) + np.where(weekends, _SLOTS_A_DAY, 0)
        self._note_hours(present, seconds, slots)
        before = widened(self._last_trades, len(rows.nodes), _NEVER)
        self._last_trades = np.full(len(before), seconds[-1])
        columns = np.flatnonzero(~present.all(axis=0))
        if not len(columns):
            return cleaned

        now = seconds[:, None]
        trades = np.where(present[:, columns], now, before[columns])
        last_trades = np.maximum.accumulate(trades)
        self._last_trades[columns] = last_trades[-1]
        if not self._intraday:
            return cleaned
        paused = (last_trades < now) & (now - last_trades < LONGEST_CLOSURE)
        out_of_hours = self._first_trades[:, columns][slots] > now
        closed = paused & intraday[:, None] & (out_of_hours | _is_repeated(last_trades))

        values = cleaned.values.copy()
        closed = closed[len(rows) - len(cleaned) :]
        values[:, columns] = np.where(closed, CLOSED, values[:, columns])
        return Block(cleaned.times, cleaned.nodes, values, cleaned.gaps)

    def _note_hours(self, present: Array, seconds: Array, slots: Array) -> None:
        self._first_trades = widened(self._first_trades, present.shape[1], np.inf)
        for slot in np.unique(slots):
            rows = np.flatnonzero(slots == slot)
            traded = present[rows]
            first = np.where(traded.any(axis=0), seconds[rows][traded.argmax(axis=0)], np.inf)
            np.minimum(self._first_trades[slot], first, out=self._first_trades[slot])


def _is_repeated(values: Array) -> Array:
    """Which cells equal another of their row."""
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    same = ordered[:, 1:] == ordered[:, :-1]
    in_order = np.zeros(values.shape, bool)
    in_order[:, 1:] |= same
    in_order[:, :-1] |= same
    repeated = np.empty_like(in_order)
    np.put_along_axis(repeated, order, in_order, axis=1)
    return repeated
